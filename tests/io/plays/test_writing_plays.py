import pytest

import gdl
from gdl.io.plays import plays_frame, write_plays
from gdl.model.plays import Plays

GAME = """game
param stake = 1/2
players A, B
start chance { hi: 1/2 -> A { "=1+1" -> (stake, 0); go -> B { x -> (0, 0); y -> (1, 1) } }; lo: 1/2 -> (0, 0) }"""


@pytest.fixture
def plays():
    game = gdl.loads(GAME)
    ends = [game.node("hi", "go", "y"), game.node("lo"), game.node("hi", "=1+1")]
    seats = [[0, 1], [2, 3], [2, 1]]
    return Plays(
        games=(game,), subjects="pqrs", treatment=[0] * 3, session=[0] * 3, round=[1, 1, 2], end=ends, seats=seats
    )


def test_a_row_for_each_move_with_no_formula(plays, tmp_path):
    write_plays(plays, tmp_path / "log.csv")
    assert (tmp_path / "log.csv").read_text().splitlines() == [
        "session,round,group,subject,player,action,stake",
        "1,1,1,,chance,hi,0.5",
        "1,1,1,p,A,go,0.5",
        "1,1,1,q,B,y,0.5",
        "1,1,2,,chance,lo,0.5",
        "1,2,1,,chance,hi,0.5",
        "1,2,1,r,A,'=1+1,0.5",
    ]
    assert plays_frame(plays).row(-1) == ("1", 2, 1, "r", "A", "=1+1", "0.5")


def test_an_unknown_format_is_refused(plays, tmp_path):
    with pytest.raises(gdl.GdlError, match=r"\.csv or \.parquet"):
        write_plays(plays, tmp_path / "log.xlsx")
    assert not list(tmp_path.iterdir())
