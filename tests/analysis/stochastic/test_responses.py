import numpy as np
import pytest

import gdl
from gdl import analysis
from tests.stochastic_games import RandomGame, dilemma, make_game


def random_policy(game, seed):
    weights = np.random.default_rng(seed).random(len(game.choice_label)) + 1e-3
    return weights / np.bincount(game.choice_point, weights)[game.choice_point]


@pytest.mark.parametrize("seed", range(12))
def test_values_and_gains_are_those_of_dense_algebra(seed):
    drawn = RandomGame(seed, players=1 + seed % 3, discount=[0.8, 1][seed % 2])
    game, policy = drawn.game, random_policy(drawn.game, seed)
    named = gdl.ByChoice(game, policy)
    values, best = drawn.values(named), drawn.best_values(named)
    assert analysis.state_values(game, policy).values == pytest.approx(values)
    assert analysis.expected_payoffs(game, np.array([policy] * 2)) == pytest.approx(values[[0, 0]])
    assert analysis.deviation_gains(game, policy) == pytest.approx(best[0] - values[0], abs=1e-6)
    assert analysis.optimal_values(analysis.chain(game, policy)[0]).values == pytest.approx(values[:, 0])
    assert analysis.optimal_values(analysis.response_mdp(game, policy, 0)).values == pytest.approx(best[:, 0])
    response = gdl.ByChoice(game, analysis.best_response(game, policy, "P0"))
    assert drawn.values(response)[:, 0] == pytest.approx(best[:, 0])
    earned = np.bincount(game.choice_point, policy * analysis.q_values(game, policy, values))
    assert earned == pytest.approx(values[game.point_state, game.point_player])


def test_grim_trigger_needs_patience():
    assert analysis.nash_conv(dilemma(0.9), "grim") == pytest.approx(0)
    assert analysis.deviation_gains(dilemma(0.4), "grim") == pytest.approx([2 / 3, 2 / 3])


def test_endless_play_and_cycles():
    def game(stay):
        states = {
            "a": ({"A": ["out", "on"]}, lambda x: [(1, (0, 0), "end" if x == "out" else "b")]),
            "b": ({"B": ["back"]}, lambda _: stay),
            "end": None,
        }
        return make_game(["A", "B"], states, 1)

    loop = analysis.endless_play(game([(1, (0, 0), "a")]))
    assert [note.text for note in loop.notes] == ["at `a`: on", "at `b`: back"]
    leaking = game([(0.5, (0, 0), "b"), (0.5, (0, 0), "end")])
    assert analysis.endless_play(leaking) is None
    assert analysis.cycle(leaking).text.endswith("through `b`")
    assert analysis.cycle(game([(1, (0, 0), "end")])) is None


def test_start_values_through_shared_lotteries_and_with_great_patience():
    states = {"s": ({"A": "lr", "B": "x"}, lambda a, _: [(1, (a == "r", 0), 1)]), "t": ({}, lambda: [(1, (0, 0), "s")])}
    shared = [[(1, (0, 2), "t")], [(1, (1, 0), 0)]]
    for discount in 0, 0.5, 0.9999:
        game, rounds = make_game("AB", states, discount, shared=shared), 1 / (1 - discount**2)
        assert analysis.expected_payoffs(game, "uniform") == pytest.approx([1.5 * rounds, 2 * rounds], 1e-10)
        assert analysis.deviation_gains(game, "uniform") == pytest.approx([0.5 * rounds, 0], 1e-10, 1e-6)
