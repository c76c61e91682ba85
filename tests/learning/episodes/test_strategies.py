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
