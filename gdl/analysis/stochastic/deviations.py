"""The check of an equilibrium: in every state, what each player earns, and what a best response would earn them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import rounding
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.stochastic.graph import joint_mdp
from gdl.analysis.stochastic.responses import q_values, respond, state_values
from gdl.model.arrays import Bools, Numbers
from gdl.model.stochastic import StochasticGame


@attrs.frozen(kw_only=True, eq=False)
class Deviations:
    """A policy beside each player's best response to it. With a horizon, this is one stage."""

    policy: Numbers
    """A probability for each choice."""
    values: Numbers
    """States × players: what the policy earns."""
    q_values: Numbers
    """For each choice, what it earns its mover if everyone follows the policy afterwards."""
    best_values: Numbers
    """States × players: what a best response earns."""
    best_q_values: Numbers
    """For each choice, what it earns its mover if they go on with a best response."""
    error_bound: Any
    """How far any of those numbers can be from the truth."""
    possible: Bools
    """For each state, whether it counts: with a horizon, whether some play can have reached it by this stage."""

    @property
    def gains(self) -> Numbers:
        """States × players: what a best response gains. All are 0 just at a subgame-perfect equilibrium."""
        gains: Numbers = (np.maximum(self.best_values, self.values) - self.values) * self.possible[:, None]
        return gains


def deviations(
    game: StochasticGame, policies: Sequence[Numbers], progress: Callable[[float], None] = lambda share: None
) -> list[Deviations]:
    """An entry for each stage before the horizon, or a single one if there is none.

    `policies` has an array for each of those stages, or one for all. Each player's best-response MDP is solved.
    """
    if game.objective.is_finite:
        return _staged(game, list(policies) * ((game.horizon or 0) if len(policies) == 1 else 1), progress)
    (policy,) = policies
    values, bound = state_values(game, policy)
    best = np.empty_like(values)
    for player in range(len(game.players)):
        progress(player / len(game.players))
        response = respond(game, policy, player, values[:, player])
        best[:, player], bound = response.values, max(bound, response.error_bound)
    return [
        Deviations(
            policy=policy,
            values=values,
            q_values=q_values(game, policy, values),
            best_values=best,
            best_q_values=q_values(game, policy, best),
            error_bound=bound,
            possible=np.ones(len(values), bool),
        )
    ]


def _staged(game: StochasticGame, policies: list[Numbers], progress: Callable[[float], None]) -> list[Deviations]:
    """Backward induction, on the policy's chain and on each best-response MDP side by side."""
    final = game.objective.final_values
    values = best = np.zeros((len(game.states), len(game.players)), game.row_reward.dtype) if final is None else final
    stages: list[Deviations] = []
    step_error, bound = _step_error(game), 0.0
    for policy, possible in zip(policies[::-1], _possible(game)[::-1], strict=True):
        progress(len(stages) / len(policies))
        bound = 0 if game.is_exact else game.discount * bound + step_error(max(abs(values).max(), abs(best).max()))
        q, best_q = q_values(game, policy, values), q_values(game, policy, best)
        values, best = backed_up(game, policy, values), backed_up(game, policy, best)
        best[game.point_state, game.point_player] = np.maximum.reduceat(best_q, game.choice_start[:-1])
        found = {"values": values, "q_values": q, "best_values": best, "best_q_values": best_q}
        stages.append(Deviations(policy=policy, **found, error_bound=bound, possible=possible))
    return stages[::-1]


def backed_up(game: StochasticGame, policy: Numbers, values: Numbers) -> Numbers:
    """States × players: what one step by the policy earns, if the next state is worth `values`."""
    returns = game.row_probability(policy)[:, None] * (game.row_reward + game.discount * game.expected(values))
    found = np.zeros(values.shape, returns.dtype)
    found[~game.is_terminal] = np.add.reduceat(returns, game.row_start[:-1][~game.is_terminal])
    return found


def _step_error(game: StochasticGame) -> Callable[[float], float]:
    """From the size of the next values to the most that rounding changes one step's."""
    lengths = np.diff(game.branch_start)
    terms = lengths.max(initial=0) + lengths[game.row_count :].sum() + np.diff(game.row_start).max() + len(game.players)
    paid = attrs.evolve(game, branch_reward=abs(game.branch_reward)).row_reward.max(initial=0)
    return lambda size: float(rounding(terms) * (paid + size))


def _possible(game: StochasticGame) -> list[Bools]:
    stages, found = game.horizon or 0, [np.zeros(len(game.states), bool)]
    for layer in islice(MdpGraph(Equations.of(joint_mdp(game).rounded())).layers_from(game.start_state), stages):
        found.append(found[-1].copy())
        found[-1][layer] = True
    return found[1:] + found[-1:] * (stages + 1 - len(found))
