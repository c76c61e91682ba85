"""Small games, and plays in words."""

import gdl

DILEMMA_TEXT = """game
param temptation = 5
players Row, Column
start together Row, Column { C, C -> (3, 3); C, D -> (0, temptation); D, C -> (temptation, 0); D, D -> (1, 1) }"""
ULTIMATUM_TEXT = """game
param pie = 4
players Proposer, Responder
start Proposer { for x in 0..pie { x -> Responder { accept -> (pie - x, x); reject -> (0, 0) } } }"""
DILEMMA, ULTIMATUM = gdl.loads(DILEMMA_TEXT), gdl.loads(ULTIMATUM_TEXT)
PENNIES = gdl.loads(
    "game\nplayers A, B\nstart together A, B { H, H -> (1, -1); H, T -> (-1, 1); T, H -> (-1, 1); T, T -> (1, -1) }"
)
ENTRY = gdl.loads(
    "game\nplayers Entrant, Incumbent\n"
    "start Entrant { out -> (0, 2); enter -> Incumbent { fight -> (-1, -1); share -> (1, 1) } }"
)
SIGNALS = gdl.loads(
    """game
players Sender, Receiver
start chance seen by Sender { weak: 1/2 -> say(0); strong: 1/2 -> say(1) }
node say(t) = Sender { for m in ["beer", "quiche"] { m -> Receiver { duel -> (0, 1 - t); pass -> (2, t) } } }"""
)


def told(plays):
    """Each play as `round subject+subject: label label`, with `-` for an empty seat."""
    return [
        f"{round} {'+'.join(plays.subjects[each] if each >= 0 else '-' for each in seats)}: "
        + " ".join(plays.games[treatment].play(end))
        for treatment, round, seats, end in zip(plays.treatment, plays.round, plays.seats, plays.end, strict=True)
    ]
