from fractions import Fraction

import pytest

import gdl
from tests.stochastic_games import RandomGame, dilemma, make_game


@pytest.mark.parametrize("seed", range(10))
def test_random_turn_based_games(seed):
    drawn = RandomGame(seed, players=3, movers=1, states=8, acyclic=True, ties=seed % 2, discount=[1, 0.7][seed > 5])
    result = gdl.run(drawn.game, "backward-induction")
    assert drawn.one_shot_gain(result.policy) < 1e-13
    assert result.values.array == pytest.approx(drawn.values(result.policy))
    exact = gdl.run(drawn.game, "backward-induction", exact=True)
    assert exact.start_value == pytest.approx(result.start_value)
    assert {type(number) for number in [*exact.values.array.ravel(), *exact.policy.array]} == {Fraction}


def test_a_tie_that_floats_break_is_a_tie():
    states = {
        "s": ({"A": "lr"}, lambda a: [(1, (0.3, 1), "end") if a == "l" else (1, (0.1, 0), "t")]),
        "t": ({}, lambda: [(1, (0.2, 0), "end")]),
        "end": None,
    }
    result = gdl.run(make_game("AB", states, 1), "backward-induction")
    assert (result.optimal_actions["A at s"], result.unique, result.start_value) == (["l", "r"], False, [0.3, 1])


def test_a_cycle_needs_a_horizon():
    def game(**settings):
        waiting = {"s": ({"A": ["sell", "work"]}, lambda a: [(1, (5, 0), "end") if a == "sell" else (1, (1, 2), "s")])}
        return make_game("AB", waiting | {"end": None}, **settings)

    with pytest.raises(gdl.GdlError, match="loop through `s`"):
        gdl.run(game(discount=0.9), "backward-induction")
    result = gdl.run(game(discount=1, horizon=3), "backward-induction", exact=True)
    assert result.start_value == [7, 4]
    assert [stage["A at s"]["sell"] for stage in result.policy_by_stage] == [0, 0, 1]
    assert gdl.run(game(discount=1, horizon=3, final=[(9, 1), (0, 0)]), "backward-induction").start_value == [12, 7]


def test_moves_at_once_are_refused():
    with pytest.raises(gdl.GdlError, match="move at once"):
        gdl.run(dilemma(horizon=2), "backward-induction")
