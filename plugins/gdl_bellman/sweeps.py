"""Gauss–Seidel sweeps, for models in which value flows a long way in one direction."""

from __future__ import annotations

import numpy as np

import gdl
from gdl import analysis
from gdl_bellman.arrays import Array, Rows

WINDOW = 64
"""A wave updates each state about this many times at most."""


def sweep(eq: analysis.Equations, order: Array, values: Array) -> None:
    """Update the states once, in that order."""
    for piece in np.array_split(order, 1 + eq.transitions // eq.work.PIECE):
        _relax.compiled(0, len(piece), eq.rows, eq.reward, eq.discount, piece, values, (0.0, 0.0))
    eq.work.touched += eq.transitions


def waves(
    eq: analysis.Equations, goal: analysis.Goal, start: analysis.Start | None, has_goal: bool
) -> analysis.Appraisal:
    """Waves from the goals, until the residual is small enough or they stop paying."""
    values = start.values.copy() if start else np.where(eq.terminal, 0, np.nan)
    layers = _layers_from_goals(eq)
    # With no goal for value to flow from, more waves pay only where factors are costly: on a broad, deep lattice.
    promising = has_goal or 16 < layers.max() < eq.states / 16
    # The start value is not known yet, so each state's own stands for it.
    _wave(eq, layers, values, (goal.absolute / 4, goal.share / 4))
    residuals = []
    while not goal.is_met(seen := eq.appraise(values)):
        residuals.append(seen.residual)
        enough = goal.span(values, seen.improvement)
        eq.work.converge(seen.residual, enough)
        if not promising or (len(residuals) > 2 and not residuals[-1] < residuals[-3] / 8):
            break
        del seen
        _wave(eq, _layers_by_value(values), values, (enough / 4, 0.0))
    return seen


def _layers_from_goals(eq: analysis.Equations) -> Array:
    """Each state's distance from an end, or, if it has none, from the best reward among such states."""
    graph = analysis.MdpGraph(eq)
    distance = graph.distances(eq.terminal)
    if (endless := distance == analysis.UNREACHED).any():
        goal = eq.owner[np.where(endless[eq.owner], eq.reward, -np.inf).argmax()]
        distance = graph.distances(eq.terminal | (np.arange(eq.states) == goal))
        distance[distance == analysis.UNREACHED] = distance[distance < analysis.UNREACHED].max() + 1
    return distance


def _layers_by_value(values: Array) -> Array:
    """Layers of equal size, best first: on the way to a goal, values rise."""
    layer = np.empty(len(values), np.int32)
    layer[np.argsort(-values, kind="stable")] = np.arange(len(values)) // int(len(values) ** 0.5)
    return layer


def _wave(eq: analysis.Equations, layer: Array, values: Array, settled: tuple[float, float]) -> None:
    """Sweep a window of layers that moves away from the goals. A NaN among `values` is not yet known.

    Layers join at the front, and drop out at the back once they change by less than `settled`: an amount, plus a
    share of the value. Whole sweeps would spend most of their work on far states, whose values rest on near ones
    that are still moving.
    """
    order, starts = np.argsort(layer, kind="stable").astype(np.uint32), analysis.starts_of(np.bincount(layer))
    window = np.zeros(3, np.int64)  # the back, the front, and sweeps made since the front reached the last layer
    each = eq.transitions / eq.states
    while updated := _roll.compiled(
        eq.rows, eq.reward, eq.discount, order, starts, values, settled, window, eq.work.PIECE / each
    ):
        eq.work.touched += int(updated * each)
        eq.work.advance(0.8 * starts[window[0]] / eq.states)
    np.nan_to_num(values, copy=False)


def _update(
    first: int,
    last: int,
    rows: Rows,
    reward: Array,
    discount: float,
    order: Array,
    values: Array,
    settled: tuple[float, float],
) -> int:
    """Update a stretch of `order`, solving for self-loops. Give the first position whose value moved."""
    choice_start, starts, target, probability = rows
    (amount, share), moved = settled, last
    for position in range(first, last):
        state = order[position]
        top, top_leaves = -np.inf, 1.0
        for choice in range(choice_start[state], choice_start[state + 1]):
            total = away = 0.0
            for branch in range(starts[choice], starts[choice + 1]):
                value = values[target[branch]]
                # A state that is not yet known is taken to be as good as this one.
                if target[branch] != state and value == value:
                    total += probability[branch] * value
                    away += probability[branch]
            earned, leaves = reward[choice] + discount * total, 1 - discount + discount * away
            if leaves > 0 and earned * top_leaves > top * leaves:
                top, top_leaves = earned, leaves
        if top > -np.inf:
            top /= top_leaves
            if moved == last and not abs(top - values[state]) <= amount + (share + 1e-15) * abs(top):
                moved = position
            values[state] = top
    return moved


_relax = gdl.kernel(_update)


@gdl.kernel
def _roll(
    rows: Rows,
    reward: Array,
    discount: float,
    order: Array,
    starts: Array,
    values: Array,
    settled: tuple[float, float],
    window: Array,
    budget: float,
) -> int:
    back, front, overtime = window[0], window[1], window[2]
    layers, updated = len(starts) - 1, 0
    while back < layers and overtime < WINDOW and updated < budget:
        overtime += front == layers
        front = min(layers, front + 1 + (front - back) // WINDOW)
        moved = _update(starts[back], starts[front], rows, reward, discount, order, values, settled)
        updated += starts[front] - starts[back] + 1
        # The layer before the first that moved stays in, since it may lead there.
        while back < front and starts[min(back + 2, front)] <= moved:
            back += 1
    window[0], window[1], window[2] = back, front, overtime
    return updated
