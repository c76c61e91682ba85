"""`equilibrium` in a stochastic game: guess, check in every state, and report."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np

import gdl
from gdl_equilibrium.markov.parts import Array
from gdl_equilibrium.markov.results import Stages, described, payoff_ranges
from gdl_equilibrium.markov.solving import NeedsFloatsError, Solver, is_competitive

DENOMINATORS = (10**3, 10**6)


def checked(game: gdl.StochasticGame, context: gdl.Context, tolerance: float, starts: int) -> tuple[Stages, float]:
    """The best guess in floats, and the most that its players gain in any state, as parts of their ranges."""
    stages = check(game, Solver(game, context, tolerance, starts).policies(), context)
    ranges = payoff_ranges(game, stages)
    gain = max((stage.gains / ranges).sum(axis=1).max() for stage in stages)
    # Values that rounding has left in doubt prove nothing.
    doubt = stages[0].error_bound / max(ranges.min(), abs(stages[0].values).max())
    return stages, float(max(gain, doubt))


def check(game: gdl.StochasticGame, policies: list[Array], context: gdl.Context) -> Stages:
    return gdl.analysis.deviations(game, policies, lambda share: context.progress(0.9 + 0.09 * share))


def in_fractions(game: gdl.StochasticGame, near: Stages, context: gdl.Context) -> Stages | None:
    """An exact equilibrium of an exact game, if one is easily found."""
    for policies in _rational_guesses(game, near, context):
        stages = check(game, policies, context)
        if not any(stage.gains.any() for stage in stages):
            return stages
    return None


def _rational_guesses(game: gdl.StochasticGame, near: Stages, context: gdl.Context) -> Iterator[list[Array]]:
    if game.objective.is_finite or not gdl.analysis.cycle(game):
        with suppress(NeedsFloatsError):
            yield Solver(game, context).policies()
    for most in DENOMINATORS:
        rounded = [np.array([Fraction(p).limit_denominator(most) for p in stage.policy], object) for stage in near]
        if all((np.add.reduceat(policy, game.choice_start[:-1]) == 1).all() for policy in rounded):
            yield rounded


def result(game: gdl.StochasticGame, stages: Stages) -> gdl.Result:
    if not is_competitive(game):
        note = "A Markov perfect equilibrium: in no state can a player gain by any change of plan. Others may exist."
        return gdl.Result(**described(game, stages, [note]))
    # The game's value lies between what each player's policy assures them, which is the other's best response.
    gap = max(stage.gains.sum(axis=1).max() for stage in stages)
    note = "A Markov perfect equilibrium. Others may exist, all with these values."
    return gdl.Result(**described(game, stages, [note]), error_bound=gap + 3 * stages[0].error_bound)
