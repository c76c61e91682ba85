"""Small experiments whose likelihood is known."""

import numpy as np

import gdl
from gdl.model.plays import Plays

LOTTERY = "game\nparam prize = 1\nplayers A\nstart A { high -> (prize); low -> (0) }"
"""One person's choice, in which the logit equilibrium has a closed form."""


def plays_of(games, *histories, sessions=1):
    """Each history is one subject's plays, round by round; in several games, each subject has the next."""
    games = games if isinstance(games, list) else [games]
    rows = sorted(
        (subject % sessions, round, subject % len(games), games[subject % len(games)].node(*play.split()), subject)
        for subject, history in enumerate(histories)
        for round, play in enumerate(history, 1)
    )
    session, round, treatment, end, subject = np.array(rows).T
    return Plays(
        games=tuple(games),
        sessions=[str(each + 1) for each in range(sessions)],
        subjects=[str(each + 1) for each in range(len(histories))],
        treatment=treatment,
        session=session,
        round=round,
        end=end,
        seats=subject[:, None],
    )


def lottery(*highs, rounds=10, sessions=1, prize=1):
    """Subjects who chose `high` so many times."""
    histories = [["high"] * count + ["low"] * (rounds - count) for count in highs]
    return plays_of(gdl.loads(LOTTERY, prize=prize), *histories, sessions=sessions)


def fit(plays, learner, **settings):
    return gdl.fit(plays.games[0], plays, learner, **settings)
