import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, softmax

import gdl
from tests import brute_force
from tests.plugins.test_random_equilibria import random_game


def logit_reply(game, policy, precision):
    reach = {0: 1.0}
    for node in range(game.node_count):
        if game.node_infoset[node] != game.END:
            reach |= {child: reach[node] * p for child, p in brute_force.branches(game, node, policy)}
    reply = []
    for infoset, player in enumerate(game.infoset_player):
        nodes = np.flatnonzero(game.node_infoset == infoset)
        values = [[brute_force.value(game, policy, child)[player] for child in game.children(node)] for node in nodes]
        reply += softmax(precision * np.average(values, axis=0, weights=[reach[node] for node in nodes])).tolist()
    return reply


def test_it_is_its_own_logit_reply_in_the_games_units():
    for seed in range(60):
        game = random_game(seed).rounded()
        if game.node_probability.all() and (span := np.ptp(game.payoffs[game.ends], axis=0).max()):
            precision = (0.5, 8, 30)[seed % 3] / span
            policy = gdl.run(game, "qre", precision=precision).policy.array
            assert policy == pytest.approx(logit_reply(game, policy, precision), abs=1e-8)


def test_no_precision_is_uniform_play_and_a_large_one_is_nash(examples):
    game = gdl.load(examples / "kuhn.game")
    assert gdl.run(game, "qre", precision=0).policy.array == pytest.approx(0.5)
    result = gdl.run(game, "qre", precision=1e7)
    assert result.start_value[0] == pytest.approx(-1 / 18, abs=1e-5) and np.isfinite(result.q_values.array).all()


def test_a_branch_that_passes_close_to_another_keeps_to_itself():
    """With a slight edge for the first action, its probability p solves p = expit(λ · (1.001 p − (1 − p)))."""
    payoffs = [[1.001, 0], [0, 1]]
    expected = brentq(lambda p: expit(5 * (1.001 * p - (1 - p))) - p, 0.6, 1)
    result = gdl.run(gdl.GameTree.from_arrays(payoffs, payoffs), "qre", precision=5)
    assert result.policy.array[0] == pytest.approx(expected)


def test_a_branch_that_bends_back():
    game = gdl.GameTree.from_arrays([[5, 9, 6], [5, 2, 7], [7, 5, 0]], [[2, 2, 8], [8, 0, 5], [7, 9, 0]])
    whole = gdl.run(game, "qre")
    curve = whole.curves["probability"]
    precisions = np.array(curve["precision"])
    assert "bends back" in whole.notes[-1] and precisions[0] == 0
    for precision, policy in zip(precisions, curve["mean"], strict=True):
        assert policy == pytest.approx(logit_reply(game, policy, precision), abs=1e-7)
    turn = np.flatnonzero(np.diff(precisions) < 0)[0]
    inside = (precisions[turn] + precisions[turn:].min()) / 2
    result = gdl.run(game, "qre", precision=inside)
    assert "3 times" in result.notes[0]
    before = np.flatnonzero(precisions > inside)[0] - 1
    low, high = np.sort(curve["mean"][before : before + 2], axis=0)
    assert (low - 1e-3 <= result.policy.array).all() and (result.policy.array <= high + 1e-3).all()


def test_the_curve_goes_on_until_small_payoffs_have_told():
    result = gdl.run(gdl.loads("game\nplayers A\nstart A { ruin -> (-1000000); fair -> (0); good -> (1) }"), "qre")
    assert result.policy["A"]["good"] > 0.99


def test_a_game_with_no_decisions_has_no_branch(tmp_path):
    result = gdl.run(gdl.loads("game\nplayers A, B\nstart chance { h: 1/4 -> (4, 0); t: _ -> (0, 4) }"), "qre")
    assert result.start_value == [1, 3] and not result.curves
    gdl.plot(result, tmp_path / "plot.svg")
