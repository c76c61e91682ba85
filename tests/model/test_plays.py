import gdl
from gdl.model.plays import Plays

ENTRY = """game
players Entrant, Incumbent
start Entrant { out -> (0, 2); enter -> Incumbent { fight -> (-1, -1); share -> (1, 1) } }"""
CROSSED = "game\nplayers A, B\nstart together A, B { c, d -> (0, 3); c, c -> (2, 2); d, d -> (1, 1); d, c -> (3, 0) }"


def plays_of(game, ends, seats, **others):
    zeros = [0] * len(ends)
    rounds = range(1, len(ends) + 1)
    return Plays(
        games=(game,), subjects="xyz", treatment=zeros, session=zeros, round=rounds, end=ends, seats=seats, **others
    )


def test_moves_follow_from_the_ends():
    game = gdl.loads(ENTRY)
    plays = plays_of(game, [game.node("enter", "share"), game.node("out")], [[2, 0], [1, -1]])
    assert plays.moves.play.tolist() == [0, 0, 1]
    assert plays.moves.subject.tolist() == [2, 0, 1]
    assert [game.action_name(choice) for choice in plays.moves.choice] == ["enter", "share", "out"]
    assert plays.describe(2) == "subject y's `out` in round 2"
    assert repr(plays) == "2 plays by 3 subjects in 1 session"


def test_seats_of_a_symmetric_game_share_choices_by_label():
    game = gdl.loads(CROSSED)
    plays = plays_of(game, [game.node("c", "d")], [[0, 1]], symmetric=True)
    assert [game.action_name(choice) for choice in range(4)] == ["c", "d", "d", "c"]
    assert plays.remembered(0).tolist() == [0, 1, 1, 0]


def test_a_selection_numbers_its_subjects_anew():
    game = gdl.loads(ENTRY)
    plays = plays_of(game, [game.node("out"), game.node("enter", "fight")], [[1, -1], [2, 0]], place=str)
    last = plays.select(plays.round == 2)
    assert (last.subjects, last.seats.tolist(), last.moves.subject.tolist()) == (["x", "z"], [[1, 0]], [1, 0])
    assert (last.moves.play.tolist(), last.place(0)) == ([0, 0], "1")
