"""A finite horizon: backward induction over the stages."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import UNIT, Array, largest, picked, zeros
from gdl.analysis.mdps.bounds import written
from gdl.analysis.mdps.equations import Appraisal, Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.methods import first_of_the_best
from gdl.analysis.mdps.problems import TOO_LARGE
from gdl.analysis.mdps.solution import Solution, Stages, Task, covering_q
from gdl.diagnostics import Diagnostic
from gdl.model.mdp import Mdp

MOST_STAGES = 1_000_000
MOST_ENTRIES = 250_000_000
"""Of stages × (states + choices)."""
BRIEF = 5_000_000
"""Up to this many stages × transitions, NumPy is done before Numba could be imported."""


def horizon_refusals(mdp: Mdp) -> Iterator[Diagnostic]:
    """The error that `optimal_values` and `policy_values` raise if the stages are too many to hold."""
    stages = mdp.horizon or 0
    entries = stages * (len(mdp.states) + len(mdp.choice_label))
    if stages > MOST_STAGES or entries > MOST_ENTRIES:
        message = (
            f"{stages:,} stages would hold {entries:,} values and choices, "
            f"and the limits are {MOST_STAGES:,} stages and {MOST_ENTRIES:,} entries"
        )
        yield TOO_LARGE.at(mdp.span, message, "shorten the horizon, or use a discount in its place")


def induct(task: Task) -> Solution:
    """V_H is the final values, and V_t = T V_(t+1)."""
    own, eq = task.equations()
    stages, final = task.mdp.horizon or 0, task.mdp.objective.final_values
    values, choices = np.empty((stages, eq.states), eq.reward.dtype), np.empty((stages, eq.states), np.int32)
    later = now = final = zeros(eq.states, eq.exact) if final is None else final.copy()
    error: Any = 0 if eq.exact else UNIT * largest(final)
    compiled = stages * eq.transitions > BRIEF
    for stage in reversed(range(stages)):
        later, seen = now, eq.appraise(now, compiled=compiled)
        now = values[stage] = np.where(eq.terminal, 0 * later, later + seen.improvement)
        choices[stage] = _choose(eq, seen)
        if not eq.exact:
            lost = largest(_doubt(eq, seen)) + largest(seen.improvement - picked(seen.advantage, choices[stage]))
            error = (eq.discount * error + lost + UNIT * largest(now)) * (1 + 8 * UNIT)
        task.work.advance(1 - stage / stages)
    seen = own.appraise(later, compiled=compiled)
    lowest = own.each_choice(seen.improvement - picked(seen.slack, seen.best))
    solution = Solution(
        mdp=task.mdp,
        values=now,
        q_values=own.each_choice(later) + seen.advantage if stages else zeros(own.choices, own.exact),
        choices=_choose(own, seen),
        optimal=(seen.advantage + seen.slack + 2 * error >= lowest) | (stages == 0),
        error_bound=0 if eq.exact else written(error, now),
        stages=Stages(values, choices, _reachable(own, task.mdp.start_state, stages)),
    )
    if eq.exact or not stages or solution.error_bound <= task.tolerance * abs(task.start_size(now)):
        return solution
    errors, earlier_errors = _errors_by_state(eq, [final, *values[:0:-1]], compiled)
    errors = covering_q(own, np.maximum(errors, earlier_errors), solution, seen.slack)
    rivals = seen.advantage + seen.slack + 2 * own.each_choice(errors) >= lowest
    return attrs.evolve(solution, error_bounds=errors, optimal=solution.optimal & rivals)


def _choose(eq: Equations, seen: Appraisal) -> Array:
    return seen.best if eq.exact else first_of_the_best(eq, seen)


def _doubt(eq: Equations, seen: Appraisal) -> Array:
    """The slack of each choice that may be the best, and 0 for the others."""
    return np.where(seen.advantage + seen.slack >= eq.each_choice(seen.improvement), seen.slack, 0)


def _errors_by_state(eq: Equations, backwards: list[Array], compiled: bool) -> tuple[Array, Array]:
    """The error of each state's value at stages 0 and 1, from the values at the horizon and back to stage 1."""
    later = errors = UNIT * abs(backwards[0])
    for values in backwards:
        seen, later = eq.appraise(values, compiled=compiled), errors
        errors = eq.greatest(_doubt(eq, seen) + eq.discount * eq.expected(later))
        errors = (errors + UNIT * abs(values + seen.improvement)) * (1 + 1e-9)
    return errors, later


def _reachable(eq: Equations, starts: Array, stages: int) -> list[Array]:
    found, reachable = np.zeros(eq.states, bool), []
    for layer in islice(MdpGraph(eq).layers_from(starts), max(stages, 1)):
        found[layer] = True
        reachable.append(np.flatnonzero(found))
    return reachable + reachable[-1:] * (stages - len(reachable))
