"""A two-player constant-sum game as one linear program over its sequence form (von Stengel, 1996)."""

from typing import Any

import numpy as np

import gdl
from gdl_equilibrium.action_values import centred
from gdl_equilibrium.paths import Array

_DUST = 1e-11


def minimax_policy(game: gdl.GameTree, context: gdl.Context) -> Array | None:
    """A Nash equilibrium, or None if the solver gives up. Where their own moves never lead, players reply best.

    The first player picks a plan x with E·x = e, and values v for the second's sets with Fᵀ·v ≤ Aᵀ·x, so as to make
    the value of the start largest. The second player's plan is the dual solution.
    """
    from scipy import optimize, sparse

    form = gdl.analysis.sequence_form(game)
    count = len(game.choice_label)
    first, second = (np.append(np.flatnonzero(game.infoset_player[game.choice_point] == i), count) for i in (0, 1))
    entries = gdl.analysis.sequence_form(centred(game)).end_payoffs[0]
    entries = entries / (abs(entries).max() or 1)  # HiGHS drops small coefficients
    payoffs = sparse.csr_array((entries, tuple(form.end_sequences)), (count + 1, count + 1))[first][:, second]
    own, other = _plan_equations(game, form, 0)[:, first], _plan_equations(game, form, 1)[:, second]
    values = other.shape[0]
    program = {
        "c": -np.eye(1, len(first) + values, len(first) + values - 1)[0],
        "A_ub": sparse.hstack([-payoffs.T, other.T]),
        "b_ub": np.zeros(len(second)),
        "A_eq": sparse.hstack([own, sparse.csr_array((own.shape[0], values))]),
        "b_eq": np.eye(1, own.shape[0], own.shape[0] - 1)[0],
        "bounds": np.repeat([[0, np.inf], [-np.inf, np.inf]], [len(first), values], axis=0),
        "options": {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    }
    solution = context.aside(lambda: optimize.linprog(**program))
    if not solution.success:
        return None
    plan = np.zeros(count + 1)
    plan[first], plan[second] = solution.x[: len(first)], -solution.ineqlin.marginals
    plan = np.where(plan > _DUST, plan, 0)[:-1]
    totals = np.bincount(game.choice_point, plan)[game.choice_point]
    policy = np.divide(plan, totals, out=game.uniform_policy(), where=totals > 0)
    replies = [gdl.analysis.best_response(game, policy, player) for player in game.players]
    return np.where(totals > 0, policy, np.choose(game.infoset_player[game.choice_point], replies))


def _plan_equations(game: gdl.GameTree, form: gdl.analysis.SequenceForm, player: int) -> Any:
    """A row for each of the player's sets, whose choices sum to the sequence before; and last the empty sequence."""
    from scipy import sparse

    count, sets = len(game.choice_label), len(game.points)
    rows = np.concatenate([game.choice_point, [sets], np.arange(sets)])
    columns = np.concatenate([np.arange(count + 1), form.set_sequence])
    signs = np.repeat([1.0, -1.0], [count + 1, sets])
    return sparse.csr_array((signs, (rows, columns)))[np.append(np.flatnonzero(game.infoset_player == player), sets)]
