"""Discount 1, where play can linger for ages at next to no loss, as on a frozen lake.

Rounding, added up over such an episode, swamps the usual bound. So the model is put between two tamer
ones: below it, one that charges a trifle for each step; above it, one with each plateau of values made one state.
"""

from __future__ import annotations

import math
from contextlib import suppress
from typing import NoReturn

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import NO_CHOICE, UNIT, Array, largest, picked
from gdl.analysis.mdps.bounds import UNKNOWN, Enclosure, enclose
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.methods import Goal, Guess, Method
from gdl.analysis.mdps.total import NeedsFractionsError, UndefinedError, reduced

# As shares of the largest value.
TOLL = 1e-13
FLAT = 1e-11, 1e-9, 1e-7, 1e-5


def bracket(posed: Equations, method: Method, size: float, allowed: float) -> tuple[Guess, Enclosure]:
    """Solve reduced equations whose values are of about that size, to within `allowed` if possible."""
    eq, toll = posed.with_lotteries_as_states(), TOLL * size
    hurried = method.search(attrs.evolve(eq, reward=eq.reward - toll), Goal(absolute=toll / 4))
    seen, policy, high = eq.appraise(hurried.seen.values), hurried.policy, math.inf
    # A policy that gains on v at every step cannot loop, since loops lose. So it ends, and earns at least v.
    if (picked(seen.advantage - seen.slack, policy)[policy != NO_CHOICE] > 0).all():
        rises = abs(seen.values[eq.target] - np.repeat(seen.values[eq.owner], eq.lengths))
        steepest = np.maximum(np.maximum.reduceat(rises, eq.branch_start[:-1]), abs(eq.reward))
        for flat in FLAT:
            with suppress(NeedsFractionsError, UndefinedError):
                above = _merged_values(eq, method, MdpGraph(eq).components(steepest <= flat * size), toll, allowed)
                high = min(high, float((above - seen.values).max()) + 4 * UNIT * largest(above))
            if high <= allowed:
                break
    guess = Guess(posed.appraise(seen.values[: posed.states]), policy[: posed.states])
    return guess, Enclosure(0, high) if high < math.inf else UNKNOWN


def _merged_values(eq: Equations, method: Method, label: Array, goal: float, allowed: float) -> Array:
    """A bound on V* from above: it can only help to move freely among states with the same label."""
    owner, target = label[eq.owner], label[eq.target]
    leaves = np.logical_or.reduceat(target != np.repeat(owner, eq.lengths), eq.branch_start[:-1])
    kept = np.flatnonzero(leaves | (eq.reward + eq.noise > 0))
    reduction = reduced(eq.merged(kept, label, eq.states), method, _no_fractions)
    guess = method.search(reduction.equations, Goal(absolute=goal))
    high = enclose(reduction.equations, guess, method, allowed).high
    return np.asarray(reduction.lift_values(guess.seen.values)[label] + high)


def _no_fractions() -> NoReturn:
    raise NeedsFractionsError
