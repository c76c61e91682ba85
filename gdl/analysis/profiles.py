"""The questions about a policy that have one meaning in a tree and in a stochastic game."""

from typing import Any

import numpy as np

from gdl.analysis.games import payoffs
from gdl.analysis.games.tree import like
from gdl.analysis.policies import read_policy
from gdl.analysis.stochastic import responses
from gdl.diagnostics import suggest, usage_error
from gdl.model.arrays import Numbers
from gdl.model.game import GameTree
from gdl.model.stochastic import StochasticGame

_ROUNDING = 1e-13
"""The part of a value by which two ways of summing it over many steps may differ."""


def expected_payoffs(game: GameTree | StochasticGame, policies: Any) -> Any:
    """Runs × players, from the start. It holds with any information and recall."""
    if isinstance(game, GameTree):
        return payoffs.expected_payoffs(game, policies)
    return like(policies, responses.start_values(game, policies, responding=False))


def deviation_gains(game: GameTree | StochasticGame, policies: Any) -> Any:
    """Runs × players: what each player gains, from the start, by a best response. It needs perfect recall."""
    if isinstance(game, GameTree):
        return payoffs.deviation_gains(game, policies)
    earned, best = (responses.start_values(game, policies, responding=each) for each in (False, True))
    rounding = 0 if game.is_exact else _ROUNDING * np.maximum(abs(best), abs(earned))
    return like(policies, np.where(best - earned > rounding, best, earned) - earned)


def nash_conv(game: GameTree | StochasticGame, policies: Any) -> Any:
    """For each run, the sum of `deviation_gains`: 0 exactly at a Nash equilibrium."""
    return deviation_gains(game, policies).sum(axis=-1)


def best_response(game: GameTree | StochasticGame, policy: Any, player: str) -> Numbers:
    """One policy, with that player's part replaced by a pure best response to the rest. It needs perfect recall.

    The policy may leave that player out. With a horizon, it is the response at stage 0.
    """
    if isinstance(game, GameTree):
        return payoffs.best_response(game, policy, player)
    if player not in game.players:
        raise usage_error(f"there is no player `{player}`", suggest(str(player), game.players))
    number = game.players.index(player)
    others = read_policy(game, policy, apart_from=number)
    return responses.response_policy(game, others, number, responses.respond(game, others, number).policy)
