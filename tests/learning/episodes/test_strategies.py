"""Reduced strategies against a plain list of the full ones."""

from collections import Counter
from itertools import product

import attrs
import numpy as np
import pytest
from hypothesis import assume, given, settings

import gdl
from gdl.learning.episodes import strategies
from gdl.learning.episodes.strategies import Strategies
from tests.random_games import games


def reachable_choices(game, player, strategy, node=0):
    infoset = game.node_infoset[node]
    if infoset < 0 or game.infoset_player[infoset] != player:
        return frozenset().union(*(reachable_choices(game, player, strategy, child) for child in game.children(node)))
    (child,) = (child for child in game.children(node) if game.node_choice[child] in strategy)
    return reachable_choices(game, player, strategy, child) | {game.node_choice[child]}


@given(games(decisions=7))
def test_each_reduced_strategy_stands_for_the_full_ones_that_play_alike(game):
    layout = Strategies(game)
    plays = layout.by_choice(np.eye(layout.size))
    for player in range(len(game.players)):
        full = product(*map(game.choices, np.flatnonzero(game.infoset_player == player)))
        own = range(layout.start[player], layout.start[player + 1])
        found = {frozenset(np.flatnonzero(plays[record])): layout.stands_for[record] for record in own}
        assert len(found) == len(own)
        assert found == Counter(reachable_choices(game, player, strategy) for strategy in full)


def pure_payoffs(game, choices, node=0):
    followed = [child for child in game.children(node) if game.node_choice[child] in {-1, *choices}]
    if not followed:
        return game.payoffs[node]
    return sum(game.node_probability[child] * pure_payoffs(game, choices, child) for child in followed)


@given(games(decisions=6, forgetful=True))
def test_the_start_value_is_what_the_mixtures_earn_with_any_recall(game):
    result, layout = gdl.run(game, "s-cpr", shift="auto", episodes=5, seed=1, debug=True), Strategies(game)
    plays, (weights,) = layout.by_choice(np.eye(layout.size)), result.each_run["weight"]
    shares = weights / np.bincount(layout.player, weights)[layout.player]
    expected = sum(
        shares[list(profile)].prod() * pure_payoffs(game, np.flatnonzero(plays[list(profile)].sum(axis=0)))
        for profile in product(*map(range, layout.start[:-1], layout.start[1:]))
    )
    assert result.start_value == pytest.approx(expected)


def test_no_mixture_of_strategies_takes_the_absent_minded_driver_home(examples):
    """Only one who exits at the second junction but not the first gets 4. Otherwise exiting pays 0, and going on 1."""
    result = gdl.run(gdl.load(examples / "absent_minded.game"), "s-cpr", episodes=10, seed=1, debug=True)
    assert result.start_value == pytest.approx([result.policy.array.max()])


@attrs.frozen
class Fixed(gdl.StrategyLearner):
    """Always plays one strategy, and keeps the last payoff."""

    pick: int = gdl.option(0, "")

    def initial_memory(self, layout):
        firsts, widths = layout.start[:-1], np.diff(layout.start)
        return {"weight": np.isin(np.arange(layout.size), firsts + self.pick % widths), "paid": 0}

    @staticmethod
    def update(actions, chosen, payoff, opt):
        actions[chosen].paid = payoff


@settings(max_examples=60)
@given(games(decisions=7, chance=False, forgetful=True))
def test_both_loops_play_a_profile_as_its_policy_does(game):
    assume(len(game.points))
    for written_out, pick in product([0, 128], [0, 5, 11]):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(strategies, "SMALL_MENUS", written_out)
            result = gdl.run(game, Fixed(pick), episodes=1, debug=True)
        assert result.each_run["paid"][result.each_run["weight"] > 0].tolist() == result.start_value
