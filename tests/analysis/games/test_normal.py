from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given

import gdl
from gdl import analysis
from tests import brute_force
from tests.random_games import games


@given(games(decisions=6, forgetful=True))
def test_each_cell_is_what_its_profile_earns(game):
    exact = game.exact()
    form, rounded = analysis.normal_form(exact), analysis.normal_form(game)
    strategies = [brute_force.strategies(game, player) for player in range(len(game.players))]
    assert list(form.counts) == analysis.strategy_counts(game) == list(map(len, strategies))
    assert [len(set(form.names(player))) for player in range(len(game.players))] == list(form.counts)
    for number, profile in enumerate(product(*strategies)):
        policy = brute_force.playing(game, exact.uniform_policy(), sum(profile, ()))
        assert list(form.policy(number)) == policy
        assert list(form.payoffs[number]) == brute_force.value(exact, policy)
        for truth, near, bound in zip(
            form.payoffs[number], rounded.payoffs[number], rounded.errors[number], strict=True
        ):
            assert abs(truth - Fraction(near)) <= bound


@given(games(forgetful=True))
def test_subgame_roots(game):
    subgames = brute_force.subgames(game)
    smallest = [
        max(root for root in subgames if node in brute_force.subtree(game, root)) for node in range(game.node_count)
    ]
    assert list(analysis.subgame_roots(game)) == smallest


def test_names_stay_distinct_when_labels_have_spaces():
    game = gdl.loads('game\nplayers A, B\nstart A { "a b" -> (1, 0); a -> A { c -> (2, 0); "b c" -> (3, 0) } }')
    form = analysis.normal_form(game)
    assert form.names(0) == ['"a b" c', '"a b" "b c"', "a c", 'a "b c"']
    assert form.names(1) == ["-"]


def test_a_large_form_matches_backward_induction(examples):
    game = gdl.load(examples / "centipede.game", rounds=16)
    form, equilibrium = analysis.normal_form(game), analysis.subgame_perfect(game)
    actions = form.actions(np.arange(len(form.payoffs)))
    (profile,) = np.flatnonzero((actions == equilibrium.action[game.infoset_node]).all(axis=1))
    assert list(form.payoffs[profile]) == list(equilibrium.values[0])
    for profile in range(0, len(form.payoffs), 4999):
        assert list(form.payoffs[profile]) == brute_force.value(game, form.policy(profile))


def test_the_limit_gives_the_count(examples):
    with pytest.raises(gdl.GdlError, match=r"4,096 strategy profiles \(64 × 64\), and the limit is 100"):
        analysis.normal_form(gdl.load(examples / "kuhn.game"), limit=100)
    with pytest.raises(gdl.GdlError, match=r"about 10\^6021 strategy profiles"):
        analysis.normal_form(gdl.load(examples / "centipede.game", rounds=20_000))
