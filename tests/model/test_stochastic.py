import csv
import pickle
from fractions import Fraction

import numpy as np
import pytest

import gdl
from gdl import analysis, properties
from tests.stochastic_games import RandomGame, dilemma, make_game


def with_shared_lotteries(**settings):
    states = {
        "s": ({"B": "xy", "A": "lmr"}, lambda b, a: [(1, ("lmr".index(a), "xy".index(b)), 1)]),
        "t": ({}, lambda: [(1, (0, 7), "end")]),
        "end": None,
    }
    shared = [[(0.5, (2, 0), "s"), (0.5, (0, 0), "t")], [(0.5, (0, 4), 0), (0.5, (0, 0), "t")]]
    return make_game(["A", "B"], states, 0.5, shared=shared, **settings)


def test_look_ups():
    game = with_shared_lotteries()
    assert list(game.points) == ["B at s", "A at s"]
    assert (game.movers("s"), game.movers("t"), game.player("A at s")) == (["B", "A"], [], "A")
    assert game.actions("A at s") == ["l", "m", "r"]
    assert [game.row_name(row) for row in range(7)] == ["x, l", "x, m", "x, r", "y, l", "y, m", "y, r", ""]
    assert game.row_choice[[1, 5, 6]].tolist() == [[3, 0], [4, 1], [-1, -1]]
    assert game.transitions("s", "y", "r") == {"s": 0.25, "t": 0.75}
    assert game.reward("s", "y", "r") == [2.5, 3]
    assert game.reward("t") == [0, 7]
    assert sorted(game.outcome_reward[game.outcomes(5)].tolist()) == [[2, 1], [2, 5], [4, 5]]
    assert game.is_terminal.tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("asked", "message"),
    [(["s", "x"], "2 movers"), (["s", "l", "x"], "no action `l`"), (["end"], "ends"), (["u"], "no state")],
)
def test_a_wrong_look_up_says_why(asked, message):
    with pytest.raises(gdl.GdlError, match=message):
        with_shared_lotteries().transitions(*asked)


def test_exact_rounded_and_pickled():
    game = pickle.loads(pickle.dumps(with_shared_lotteries())).exact()
    assert game.reward("s", "y", "r") == [Fraction(5, 2), 3]
    assert game.rounded().reward("s", "y", "r") == [2.5, 3]
    # V = r + (V / 4 + 3 V(t) / 4) / 2, with r = (3/2, 5/2) under uniform play
    assert analysis.state_values(game, "uniform").values[0].tolist() == [Fraction(12, 7), Fraction(41, 7)]


def test_fix_makes_lotteries_of_the_covered_moves():
    game = dilemma().fix("column_is_grim")
    assert list(game.points)[:2] == ["Row at last(C, C)", "Row at last(C, D)"]
    assert game.transitions("last(C, D)", "C") == {"last(C, D)": 1}
    assert game.reward("last(C, C)", "D") == [5, 0]
    assert analysis.expected_payoffs(game, "grim") == pytest.approx([30, 30])
    assert analysis.expected_payoffs(game.fix("grim").exact(), "uniform").tolist() == [30, 30]


def test_fix_mixes_through_shared_lotteries():
    game = with_shared_lotteries(policies={"p": [0.25, 0.75, *[np.nan] * 3]}).fix("p")
    assert game.reward("s", "r") == [2.5, 2.75]


def one_state(paid, goes_on=1, discount=0.9, **settings):
    def step(a):
        return [(1, paid[a], "s" if a < goes_on else "end")]

    states = {"s": ({"A": range(len(paid))}, step)} | ({"end": None} if goes_on < len(paid) else {})
    return make_game(["A", "B"], states, discount, **settings)


@pytest.mark.parametrize(
    ("game", "zero", "constant"),
    [
        (one_state([(1, -1), (0.1 + 0.2, -0.3)]), True, True),
        (one_state([(1, 0), (0, 1)], goes_on=2), False, True),
        (one_state([(1, 0), (0, 1)]), False, False),
        (one_state([(1, 0), (0, 10)]), False, True),
        (one_state([(1, -1), (0, 1), (1, 0)], discount=1), False, True),
        (one_state([(1, -1)], horizon=2, final=[(1, 0)]), False, True),
        (one_state([(1, -1), (2, -2)], horizon=2, final=[(1, 0), (0, 0)]), False, False),
        (dilemma(), False, False),
    ],
)
def test_sums(game, zero, constant):
    assert (properties.zero_sum.holds(game), properties.constant_sum.holds(game)) == (zero, constant)


def test_other_properties():
    found = properties.of_model(dilemma())
    assert "Row, Column" in found["perfect_information"].text
    assert "last(C, C)" in found["episodic"].text
    assert properties.perfect_information.holds(RandomGame(0, movers=1).game)
    assert properties.episodic.holds(with_shared_lotteries())


def test_values_are_by_state_in_json_and_csv(tmp_path):
    game = with_shared_lotteries()
    values = gdl.ByState(game, [[1.0, 2], [3, 4], [0, 0]])
    policy = gdl.ByChoice(game, game.uniform_policy())
    result = gdl.Result(model=game, values=values, policy=policy, error_bound=1e-9)
    assert result.to_dict()["values"] == {"s": [1, 2], "t": [3, 4], "end": [0, 0]}
    result.save(tmp_path / "r.csv")
    rows = [list(row.values())[1:] for row in csv.DictReader((tmp_path / "r.csv").read_text().splitlines())]
    assert len(rows) == 7
    assert rows[0] == ["B", "s", "x", "0.5", "1.0", "2.0"]
    assert rows[5] == ["", "t", "", "", "3.0", "4.0"]
