"""Relative values on a lattice, such as several queues, where LU factors fill in: Gauss–Seidel sweeps of each policy.

The sweeps run outwards from where play drifts to, which is first taken to be the best reward. They need the gain,
since a state that is solved for takes no fixed time. It is steered so that the first state's value stops moving.
"""

from __future__ import annotations

import attrs
import numpy as np

import gdl
from gdl import analysis
from gdl_bellman.arrays import Array, Rows
from gdl_bellman.modified import ONE

MOST_SWEEPS = 25
"""Times the side of a square lattice with as many states. By then, factors would have been cheaper."""
SHORT_ROUND, LONG_ROUND = 16, 64
"""Sweeps between improvements: while the policy changes, since that may move one state a round, and afterwards."""
SETTLING = 16
"""Sweeps after which the policy is trusted to show where play drifts."""
WALK = 50
"""Steps of the walk that finds out, again times the side."""
STEERING = 0.2
OVERRELAXATION = 1.2
"""A state moves up to this much of the way to its new value. That can diverge, so it ends if the residual soars."""
SOARING = 1_000
"""Times the least residual so far."""
LEAST_PACE = 0.1
"""A state that is left more seldom is only partly solved for, or its value would run away."""


def outward_sweeps(near: analysis.Equations, goal: analysis.Goal) -> tuple[Array, bool]:
    """Relative values for equations with no terminal state, and whether they meet the goal."""
    eq, side = attrs.evolve(near, discount=1), near.states**0.5
    graph, seen = analysis.MdpGraph(eq), eq.appraise(np.zeros(eq.states))
    order, position = _outwards(graph, eq.owner[eq.reward.argmax()])
    policy, gain, made = np.zeros(0), seen.improvement[order[0]], 0
    draws = np.random.default_rng(0).random(int(WALK * side))
    relaxation, least = OVERRELAXATION, seen.residual
    while made < MOST_SWEEPS * side and not goal.is_met(seen):
        eq.work.converge(seen.residual, goal.span(seen.values, seen.improvement))
        is_changing = made <= SETTLING or not np.array_equal(policy, seen.best)
        sweeps = min(made or 2, SHORT_ROUND if is_changing else LONG_ROUND)
        if is_changing:
            policy = seen.best
            if made >= SETTLING:
                haunt = _haunt.compiled(eq.rows, policy, int(order[0]), draws)
                if position[haunt] > eq.states / 16:
                    order, position = _outwards(graph, haunt)
                    gain = seen.improvement[haunt]
            chain, bearable = _chain.compiled(eq.rows, policy, order, position)
        relaxations, gain_before = np.minimum(bearable, relaxation), gain
        change, improvement = np.zeros(eq.states), seen.improvement[order]
        for _ in range(sweeps // 2):
            gain = _sweep_twice.compiled(chain, improvement, gain, relaxations, change)
        eq.work.touched += sweeps * len(chain[1])
        made, latest = made + sweeps, eq.appraise(seen.values + (change - change[0])[position])
        if relaxation > 1 and not latest.residual < SOARING * least:
            relaxation, gain = 1.0, gain_before
        elif np.isfinite(change).all():
            seen, least = latest, min(least, latest.residual)
        else:
            break
    return seen.values, goal.is_met(seen)


def _outwards(graph: analysis.MdpGraph, first: int) -> tuple[Array, Array]:
    """The states by their distance to the first, and the position of each."""
    order = np.argsort(graph.distances(np.arange(graph.equations.states) == first), kind="stable").astype(np.uint32)
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    return order, position


@gdl.kernel
def _haunt(rows: Rows, policy: Array, state: int, draws: Array) -> int:
    """The state that a walk by those draws visits most in its second half."""
    _, starts, target, probability = rows
    visits = np.zeros(len(policy), np.int32)
    for step, draw in enumerate(draws):
        branch, last = np.int64(starts[policy[state]]), np.int64(starts[policy[state] + 1]) - 1
        while branch < last and draw >= probability[branch]:
            draw -= probability[branch]
            branch += 1
        state = int(target[branch])
        visits[state] += 2 * step > len(draws)
    return int(visits.argmax())


@gdl.kernel
def _chain(rows: Rows, policy: Array, order: Array, position: Array) -> tuple[Rows, Array]:
    """A policy's rows in that order, each given that the state is left, and the steps that leaving takes.

    With them comes the most overrelaxation that each state bears: more would amplify what it takes from earlier states.
    """
    _, starts, target, probability = rows
    room = len(order)
    for choice in policy:
        room += starts[choice + 1] - starts[choice]
    start, ends, share = np.zeros(len(order) + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)
    steps, bearable, count = np.empty(len(order)), np.empty(len(order)), 0
    for place, state in enumerate(order):
        leaving = 0.0
        for branch in range(starts[policy[state]], starts[policy[state] + 1]):
            if target[branch] != state:
                ends[count], share[count] = position[target[branch]], probability[branch]
                leaving += probability[branch]
                count += 1
        if leaving < LEAST_PACE:
            ends[count], share[count], leaving = place, LEAST_PACE - leaving, LEAST_PACE
            count += 1
        start[place + 1], steps[place] = count, 1 / leaving
        earlier = 1e-9
        for entry in range(start[place], count):
            share[entry] /= leaving
            earlier += share[entry] * (ends[entry] < place)
        bearable[place] = 1 / earlier
    return (start, ends[:count], share[:count], steps), bearable


@gdl.kernel
def _sweep_twice(chain: Rows, improvement: Array, gain: float, relaxations: Array, change: Array) -> float:
    start, target, share, steps = chain
    for _ in range(2):
        before, at = change[0], np.uint64(0)
        for place in range(len(change)):
            total, end = steps[place] * (improvement[place] - gain), start[place + 1]
            while at < end:
                total += share[at] * change[target[at]]
                at += ONE
            change[place] += relaxations[place] * (total - change[place])
        gain += STEERING * (change[0] - before) / steps[0]
    return gain
