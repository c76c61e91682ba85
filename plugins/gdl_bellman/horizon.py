"""A finite horizon: backward induction over the stages."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_bellman.arrays import UNIT, Array, largest, marked, picked, zeros
from gdl_bellman.bounds import written
from gdl_bellman.equations import Equations
from gdl_bellman.graph import spread
from gdl_bellman.problems import TOO_LARGE
from gdl_bellman.solve import Solution, Task

MOST_STAGES = 1_000_000
MOST_ENTRIES = 250_000_000
"""Of stages × (states + choices)."""
BRIEF = 5_000_000
"""Up to this many stages × transitions, NumPy is done before Numba could be imported."""


@attrs.frozen(eq=False)
class Staged(Solution):
    """Stage 0's solution, and a row for each stage."""

    stage_values: Array
    stage_policies: Array
    reachable: list[Array]
    """The states that can be reached by each stage. The model may not hold enough to value any others."""


def refusals(mdp: gdl.Mdp) -> Iterator[gdl.Diagnostic]:
    stages = mdp.horizon or 0
    entries = stages * (len(mdp.states) + len(mdp.choice_label))
    if stages > MOST_STAGES or entries > MOST_ENTRIES:
        message = (
            f"{stages:,} stages would hold {entries:,} values and choices, "
            f"and the limits are {MOST_STAGES:,} stages and {MOST_ENTRIES:,} entries"
        )
        yield TOO_LARGE.at(mdp.span, message, "shorten the horizon, or use a discount in its place")


def induct(task: Task) -> Staged:
    own, eq = task.equations()
    stages = task.mdp.horizon or 0
    values, policies = np.empty((stages, eq.states), eq.reward.dtype), np.empty((stages, eq.states), np.int32)
    later = now = zeros(eq.states, eq.exact)
    error: Any = 0
    appraise = Equations.appraise_in_numpy if stages * eq.transitions <= BRIEF else Equations.appraise
    for stage in reversed(range(stages)):
        later, seen = now, appraise(eq, now)
        now = values[stage] = later + seen.gain
        policies[stage] = seen.best
        if not eq.exact:
            contending = seen.advantage + seen.slack >= eq.each_choice(seen.gain)
            error = (eq.discount * error + largest(seen.slack[contending]) + UNIT * largest(now)) * (1 + 8 * UNIT)
        task.work.advance(1 - stage / stages)
    seen = appraise(own, later)
    q_values = own.each_choice(later) + seen.advantage if stages else zeros(own.choices, own.exact)
    lowest = own.each_choice(seen.gain - picked(seen.slack, seen.best))
    optimal = (seen.advantage + seen.slack + 2 * error >= lowest) | (stages == 0)
    bound = 0 if eq.exact else written(error, now)
    reachable = [np.unique(task.mdp.start_state)]
    frontier, found = reachable[0], marked(own.states, reachable[0])
    while len(reachable) < stages:
        frontier = spread(own, frontier, found) if len(frontier) else frontier
        reachable.append(np.flatnonzero(found) if len(frontier) else reachable[-1])
    return Staged(now, q_values, seen.best, optimal, bound, values, policies, reachable)
