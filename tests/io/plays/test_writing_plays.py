import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import gdl
from gdl.io.plays import plays_frame, read_plays, write_plays
from gdl.model.plays import Plays
from tests.io.plays.laboratory import DILEMMA, DILEMMA_TEXT, PENNIES, told
from tests.random_games import games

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


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_a_log_reads_back(plays, tmp_path, name):
    write_plays(plays, tmp_path / name)
    assert told(read_plays(tmp_path / name, plays.games[0])) == ["1 p+q: hi go y", "1 -+-: lo", "2 r+-: hi =1+1"]


@pytest.mark.parametrize(
    ("game", "text"),
    [
        (
            DILEMMA,
            "session,round,group,subject,action,temptation / 1,1,1,b,C,5 / 1,1,1,a,D,5 / 2,1,1,a,D,4 / 2,1,1,b,D,4",
        ),
        (DILEMMA, "session,round,subject,action,temptation / 1,1,a,C,5 / 1,1,b,D,5 / 1,1,c,D,5"),
        (PENNIES, "session,round,subject,player,action / 1,1,a,B,H / 1,1,b,A,H / 1,1,c,A,T"),
    ],
)
def test_a_table_is_written_as_it_was_read(read, tmp_path, game, text):
    write_plays(read(game, text, build=lambda values: gdl.loads(DILEMMA_TEXT, values)), tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text().splitlines() == text.split(" / ")


@settings(max_examples=25)
@given(games(), st.integers(0, 2**32))
def test_random_plays_read_back_in_any_order_of_movers(tmp_path_factory, game, seed):
    assume(len(game.points))
    random, size = np.random.default_rng(seed), len(game.players)
    session, round, _ = np.indices((2, 11, 3)).reshape(3, -1)
    seats = random.permuted(np.tile(np.arange(3 * size), (22, 1)), axis=1).reshape(-1, size)
    plays = Plays(
        games=(game,),
        sessions=["am", "pm"],
        subjects=[f"s{each}" for each in range(3 * size)] * 2,
        treatment=0 * session,
        session=session,
        round=round,
        end=random.choice(game.ends, len(round)),
        seats=seats + 3 * size * session[:, None],
    )
    assume(len(plays.moves.play))
    path = tmp_path_factory.mktemp("plays") / "log.csv"
    write_plays(plays, path)
    by_mover = plays_frame(plays).sort("subject", "player", maintain_order=True)
    for data in (path, by_mover):
        back = read_plays(data, game)
        assert (back.end.tolist(), back.round.tolist()) == (plays.end.tolist(), plays.round.tolist())
        assert back.moves.choice.tolist() == plays.moves.choice.tolist()
        assert list(map(back.describe, range(len(back.moves.play)))) == list(
            map(plays.describe, range(len(plays.moves.play)))
        )
