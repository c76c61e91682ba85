from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pyspiel
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl import analysis
from tests import brute_force
from tests.open_spiel_games import matching_sets
from tests.random_games import games, policies


@given(games(forgetful=True), st.data())
def test_expected_payoffs_hold_with_any_recall(game, data):
    policy = data.draw(policies(game))
    expected = brute_force.value(game.exact(), policy)
    assert list(analysis.expected_payoffs(game.exact(), policy)) == expected
    assert analysis.expected_payoffs(game, [policy])[0] == pytest.approx(expected)


@given(games(decisions=7) | games(decisions=7, hidden=False), st.data())
def test_gains_are_those_of_the_best_pure_strategy(game, data):
    policy, exact = data.draw(policies(game)), game.exact()
    gains = brute_force.gains(exact, policy)
    assert list(analysis.deviation_gains(exact, policy)) == gains
    assert analysis.nash_conv(game, [policy, policy]) == pytest.approx([sum(gains)] * 2)
    for player, name in enumerate(game.players):
        response = analysis.best_response(exact, policy, name)
        earned = brute_force.value(exact, response)[player] - brute_force.value(exact, policy)[player]
        assert earned == gains[player]


@pytest.mark.parametrize("name", ["kuhn", "leduc"])
def test_nash_conv_matches_open_spiel(examples, name):
    game, theirs = gdl.load(examples / f"{name}.game"), pyspiel.load_game(f"{name}_poker")
    weights = np.random.default_rng(0).random((40, len(game.choice_label)))
    batch = weights / np.add.reduceat(weights, game.choice_start[:-1], axis=1)[:, game.choice_point]
    table = {
        state: list(zip(actions, batch[-1, game.choices(infoset)], strict=True))
        for state, (infoset, actions) in matching_sets(game, theirs.new_initial_state()).items()
    }
    assert analysis.nash_conv(game, batch)[-1] == pytest.approx(pyspiel.nash_conv(theirs, table), abs=1e-12)


def test_threads_share_a_game(examples):
    game = gdl.load(examples / "chain_store.game")
    enter, share = np.random.default_rng(0).random((2, 200_000))
    batch = np.stack([1 - enter, enter, 1 - share, share], axis=1)
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda part: analysis.nash_conv(game, part), np.split(batch, 4))
    entering = 1 + 2 * share
    gains = np.maximum(2, entering) - (2 * (1 - enter) + enter * entering) + 2 * enter * (1 - share)
    np.testing.assert_allclose(np.concatenate(list(parts)), gains, atol=1e-14)


def test_an_exact_game_answers_in_fractions(examples):
    game = gdl.load(examples / "kuhn.game").exact()
    assert list(analysis.expected_payoffs(game, game.uniform_policy())) == [Fraction(1, 8), Fraction(-1, 8)]
    assert analysis.nash_conv(game, game.uniform_policy()) == Fraction(11, 12)


def test_refusals(examples):
    game = gdl.load(examples / "absent_minded.game")
    with pytest.raises(gdl.GdlError, match="needs perfect recall, but Driver"):
        analysis.nash_conv(game, game.uniform_policy())
    with pytest.raises(gdl.GdlError, match="the model has 2 choices"):
        analysis.expected_payoffs(game, [0.2, 0.3, 0.5])
    with pytest.raises(gdl.UsageError, match="did you mean `Driver`"):
        analysis.best_response(game, game.uniform_policy(), "driver")
