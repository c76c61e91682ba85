"""The optimal values of an MDP, and those of a given policy."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import attrs

from gdl.analysis.mdps.arrays import Array
from gdl.analysis.mdps.average import solve_average, with_best_gain
from gdl.analysis.mdps.horizon import horizon_refusals, induct
from gdl.analysis.mdps.methods import Method
from gdl.analysis.mdps.solution import TOLERANCE, Solution, Task
from gdl.analysis.mdps.solve import solve
from gdl.analysis.mdps.work import Work
from gdl.analysis.policies import read_policy
from gdl.diagnostics import GdlError
from gdl.model.mdp import Mdp


def optimal_values(
    mdp: Mdp,
    *,
    tolerance: float = TOLERANCE,
    method: Method | None = None,
    work: Work | None = None,
    watch: Callable[[Callable[[], Array], Any], None] | None = None,
) -> Solution:
    """V*(s) = max over a of Q*(s, a), where Q*(s, a) = Σ p(s′ | s, a) · (r + γ V*(s′)), and a policy that earns it.

    `method` guesses, by policy iteration unless another is given, and the bound is proved afterwards. With a
    horizon it is backward induction from the final values. `tolerance` is the error to reach, as a share of the
    start value. An exact model gives fractions. `watch` is told of each step that the method shows: a function
    that gives the values, and the largest |Tv − v|. Raises a `GdlError` of `UNDEFINED_TOTAL` or `TOO_LARGE`.

    Under `average` the values are the gains, the solution also has `bias`, and `watch` is not called. `method` then
    searches at discounts very near 1.
    """
    return _answer(Task(mdp=mdp, tolerance=tolerance, method=method or Method(), work=work or Work(), watch=watch))


def policy_values(
    mdp: Mdp,
    policy: Any,
    *,
    tolerance: float = TOLERANCE,
    method: Method | None = None,
    work: Work | None = None,
    watch: Callable[[Callable[[], Array], Any], None] | None = None,
) -> Solution:
    """V(s) = Σ π(a | s) Q(s, a), for a policy π in any form that `read_policy` takes; else as `optimal_values`."""
    if policy is None:
        read_policy(mdp, policy)  # refuse it, since to a task it means the optimum
    task = Task(
        mdp=mdp, policy=policy, tolerance=tolerance, method=method or Method(), work=work or Work(), watch=watch
    )
    return _answer(task)


def _answer(task: Task) -> Solution:
    if refusals := list(horizon_refusals(task.mdp)):
        raise GdlError(*refusals)
    objective = task.mdp.objective
    solution = induct(task) if objective.is_finite else solve_average(task) if objective.average else solve(task)
    if objective.is_total and task.policy is None and (abs(solution.values) == math.inf).any():
        solution = with_best_gain(task, solution)
    bound = solution.error_bound
    met = bound == 0 or bound <= task.allowed(solution.values, bound)
    return attrs.evolve(solution, given=task.weights, meets_tolerance=bool(met))
