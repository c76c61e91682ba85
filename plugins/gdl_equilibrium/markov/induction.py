"""`backward-induction` in a stochastic game, on its graph."""

from __future__ import annotations

from collections.abc import Iterator

import attrs
import numpy as np

import gdl
from gdl_equilibrium.markov import results
from gdl_equilibrium.markov.equilibrium import check
from gdl_equilibrium.markov.parts import Array
from gdl_equilibrium.markov.solving import Solver
from gdl_equilibrium.markov.stages import TIE

CYCLIC = gdl.Problem("EQ041", "cyclic-game", "Backward induction has no last move to start from.")


def refusals(game: gdl.StochasticGame) -> Iterator[gdl.Diagnostic]:
    if game.objective.is_finite:
        yield from results.refusals(game)
    elif loop := gdl.analysis.cycle(game):
        message = f"this learner needs a game with no cycles, but {loop.text}"
        yield CYCLIC.at(loop.span, message, "use `equilibrium`, or give the game a `horizon`", loop.notes)


def solve(game: gdl.StochasticGame, context: gdl.Context) -> gdl.Result:
    solver = Solver(_with_ints(game) if game.is_exact else game, context)
    stages = check(solver.game, solver.staged(), context) if game.objective.is_finite else _checked(game, solver)
    optimal = [_optimal(game, stage) for stage in stages]
    tied = [np.flatnonzero(np.bincount(game.choice_point[each]) > 1) for each in optimal]
    ties = np.unique(np.concatenate(tied))
    keys = results.described(game, stages, [ties_note(game, ties)] if len(ties) else [], unique=not len(ties))
    best = gdl.ActionSets(game, optimal[0], keys["policy"].points)
    return gdl.Result(**keys, optimal_actions=best)


def _with_ints(game: gdl.StochasticGame) -> gdl.StochasticGame:
    """Python's ints are far quicker than its fractions. They stay exact as long as nothing is divided."""
    if (np.diff(game.point_start) > 1).any():
        return game
    simple = np.frompyfunc(lambda number: number.numerator if number.denominator == 1 else number, 1, 1)
    return attrs.evolve(
        game,
        branch_probability=simple(game.branch_probability),
        branch_reward=simple(game.branch_reward),
        objective=attrs.evolve(game.objective, discount=simple(game.discount)),
    )


def _checked(game: gdl.StochasticGame, solver: Solver) -> results.Stages:
    """If no change of one action gains anything at all, no plan does, and no MDP need be solved."""
    policy, values = solver.stationary()
    q = gdl.analysis.q_values(solver.game, policy, values)
    is_best = (q <= values[game.point_state, game.point_player][game.choice_point]).all()
    if not (is_best and np.array_equal(gdl.analysis.backed_up(solver.game, policy, values), values)):
        return check(game, [policy], solver.context)
    found = {"values": values, "q_values": q, "best_values": values, "best_q_values": q}
    return [gdl.analysis.Deviations(policy=policy, **found, error_bound=0, possible=np.ones(len(values), bool))]


def _optimal(game: gdl.StochasticGame, stage: gdl.analysis.Deviations) -> Array:
    q, best = stage.q_values, np.maximum.reduceat(stage.q_values, game.choice_start[:-1])[game.choice_point]
    is_best = q == best if game.is_exact else best - q <= 2 * TIE * (abs(best) + abs(q))
    return np.asarray(is_best & stage.possible[game.point_state[game.choice_point]], bool)


def ties_note(game: gdl.GameTree | gdl.StochasticGame, tied: Array) -> str:
    others = f", and there are ties at {len(tied) - 1:,} more" if len(tied) > 1 else ""
    return (
        f"Other equilibria exist: {game.players[game.point_player[tied[0]]]} is indifferent at "
        f"`{game.points[tied[0]]}`{others}. This one takes the first of the best actions."
    )
