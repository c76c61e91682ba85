"""Where play spends its time under a policy: the flow of probability forwards from the start."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

from gdl.analysis.mdps import solve
from gdl.analysis.mdps.arrays import NO_CHOICE, UNIT, Array, for_kernel, marked, zeros
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.horizon import horizon_refusals
from gdl.analysis.mdps.linear import linear_solver
from gdl.analysis.mdps.problems import TOO_LARGE
from gdl.analysis.mdps.solution import Solution, Task
from gdl.analysis.mdps.work import TooCostlyError, Work
from gdl.diagnostics import GdlError
from gdl.jit.kernels import kernel
from gdl.model.mdp import Mdp

TRUSTED, USELESS = 1e-7, 1e-2
"""Of `Occupancy.doubt`: above the first, fractions are tried, and above the second there is no answer."""
REFINEMENTS = 4


@attrs.frozen(kw_only=True, eq=False)
class Occupancy:
    """From the start, for each of S states."""

    visits: Array
    """The expected discounted number of visits. A terminal state counts once. It is infinite where play recurs
    undiscounted."""
    long_run: Array
    """The long-run share of time. A terminal state keeps what reaches it. With a horizon, where play is by then."""
    stages: Array | None = None
    """[H + 1, S]: with a horizon H, the distribution at each stage."""
    doubt: float = 0
    """An estimate of the rounding error, summed over the states, as a share of the total."""


def state_occupancy(mdp: Mdp, policy: Any, *, work: Work | None = None) -> Occupancy:
    """Under a `Solution`'s policy, which may change with the stage, or one in any form that `read_policy` takes."""
    if refusals := list(horizon_refusals(mdp)):
        raise GdlError(*refusals)
    plan = policy.stages.choices if isinstance(policy, Solution) and policy.stages and policy.given is None else None
    task = Task(mdp=mdp, policy=policy.policy if isinstance(policy, Solution) else policy, work=work or Work())
    if mdp.objective.is_finite:
        return _by_stage(task, plan)
    with np.errstate(all="ignore"):
        found = _without_horizon(task)
    if not found.doubt <= TRUSTED and len(mdp.branch_target) <= solve.FINISHABLE:
        with suppress(TooCostlyError, OverflowError):
            exact = _without_horizon(task.in_fractions(solve.FOR_TOLERANCE))
            return Occupancy(visits=exact.visits.astype(float), long_run=exact.long_run.astype(float))
    if not found.doubt <= USELESS:
        message = "play moves between some states so seldom that floating point cannot follow it"
        raise TOO_LARGE.error(mdp.span, message, "use --exact")
    return found


def _start(mdp: Mdp) -> Array:
    start = zeros(len(mdp.states), mdp.is_exact)
    np.add.at(start, mdp.start_state, mdp.start_probability)
    return start


def _by_stage(task: Task, plan: Array | None) -> Occupancy:
    mdp, (eq, _) = task.mdp, task.equations()
    step, arrived = _stepper(eq), _start(mdp)
    stages, visits = [arrived], zeros(eq.states, eq.exact)
    for stage in range(mdp.horizon or 0):
        visits += eq.discount**stage * arrived
        arrived = step(stages[-1][eq.owner] * (task.weights if plan is None else marked(eq.choices, plan[stage])))
        stages.append(arrived + stages[-1] * eq.terminal)
        task.work.advance(stage / (mdp.horizon or 1))
    return Occupancy(visits=visits, long_run=stages[-1], stages=np.array(stages))


def _without_horizon(task: Task) -> Occupancy:
    mdp, (_, discounted) = task.mdp, task.equations()
    chain, start = attrs.evolve(discounted, discount=1), _start(mdp)
    graph = MdpGraph(chain)
    reached = graph.reached_from(mdp.start_state)
    label, looping = graph.end_components(reached[chain.owner])
    recurrent = marked(chain.states, chain.owner[looping])
    # Until play recurs. A recurrent or terminal state then has the chance of being the first one met.
    passing, doubt = _visits(chain, reached & ~recurrent, start)
    long_run = passing * chain.terminal
    if recurrent.any():
        part = np.unique(label[recurrent], return_inverse=True)[1]
        cycle, cycle_doubt = _visits_in_a_cycle(chain, recurrent, part)
        long_run[recurrent] = cycle * (_sums(part, passing[recurrent]) / _sums(part, cycle))[part]
        doubt += cycle_doubt
    if discounted.discount == 1:
        return Occupancy(visits=np.where(recurrent, math.inf, passing), long_run=long_run, doubt=doubt)
    visits, more_doubt = _visits(discounted, reached, start)
    return Occupancy(visits=visits, long_run=long_run, doubt=doubt + more_doubt)


def _sums(part: Array, numbers: Array) -> Array:
    sums = zeros(part.max() + 1, numbers.dtype == object)
    np.add.at(sums, part, numbers)
    return sums


def _visits_in_a_cycle(chain: Equations, recurrent: Array, part: Array) -> tuple[Array, float]:
    """Of each recurrent state, from one return to a head of its class to the next.

    The head is a state that is often visited, since the way back to another may be too long for floats.
    """
    states = np.flatnonzero(recurrent)
    often = np.zeros(len(states))
    if not chain.exact:
        patient = attrs.evolve(chain, discount=1 - 1e-9)
        often = linear_solver(patient, forwards=True)(_moving(chain, recurrent), recurrent.astype(float))[states]
    order = np.argsort(-often, kind="stable")
    is_head = marked(chain.states, states[order[np.unique(part[order], return_index=True)[1]]])
    first_step = _stepper(chain)(zeros(chain.choices, chain.exact) + is_head[chain.owner].astype(int))
    visits, doubt = _visits(chain, recurrent & ~is_head, first_step)
    return visits[states], doubt


def _moving(chain: Equations, states: Array) -> Array:
    """The policy that stops at all but those states."""
    return np.where(states & ~chain.terminal, chain.choice_start[:-1], NO_CHOICE)


def _visits(chain: Equations, moving: Array, start: Array) -> tuple[Array, float]:
    """x = start + γ Pᵀx, where play stops at a state that is not `moving`, and the doubt about it."""
    policy = _moving(chain, moving)
    if (policy == NO_CHOICE).all():
        return start, 0
    forwards = linear_solver(chain, forwards=True)
    visits = forwards(policy, start)
    if chain.exact:
        return visits, 0
    step = _stepper(chain)
    for round_ in range(REFINEMENTS + 1):
        residual = start + chain.discount * step((visits * moving)[chain.owner]) - visits
        if round_ == REFINEMENTS or not abs(residual).sum() > 64 * UNIT * abs(visits).sum():
            break
        visits = visits + forwards(policy, residual)
    # What is wrong at a state stays wrong for as many steps as follow it.
    steps = 1 + linear_solver(chain)(policy, (policy != NO_CHOICE).astype(float))
    doubt = float((abs(residual) + 4 * UNIT * abs(visits)) @ steps / abs(visits).sum())
    return np.maximum(visits, 0), doubt if steps.min() > 0.5 and doubt >= 0 else math.inf


def _stepper(eq: Equations) -> Callable[[Array], Array]:
    """A function from the chance of each choice to that of each next state."""
    nodes = eq.with_lotteries_as_states()
    rows = for_kernel(nodes.branch_start), for_kernel(nodes.target), for_kernel(nodes.probability)

    def step(flow: Array) -> Array:
        arrived = zeros(nodes.states, eq.exact)
        _push.for_work(10 * eq.transitions, eq.exact)(*rows, flow, arrived)
        return arrived[: eq.states]

    return step


@kernel
def _push(starts: Array, target: Array, probability: Array, flow: Array, arrived: Array) -> None:
    """The choices' rows, then the lotteries' from the last, since each leads only to earlier ones."""
    rows, choices = len(starts) - 1, len(flow)
    for turn in range(rows):
        row = turn if turn < choices else rows - 1 - (turn - choices)
        mass = flow[row] if row < choices else arrived[len(arrived) - (rows - row)]
        if mass != 0:
            for branch in range(starts[row], starts[row + 1]):
                arrived[target[branch]] += mass * probability[branch]
