"""Gauss–Seidel sweeps, for models in which value flows a long way in one direction."""

from __future__ import annotations

import numpy as np

import gdl
from gdl_bellman.arrays import Array, Rows, starts_of
from gdl_bellman.equations import Equations
from gdl_bellman.graph import UNREACHED, Graph
from gdl_bellman.work import PIECE

WINDOW = 64
"""A wave updates each state about this many times at most."""


def sweep(eq: Equations, order: Array, values: Array) -> None:
    """Update the states once, in that order."""
    for piece in np.array_split(order, 1 + eq.transitions // PIECE):
        _relax.compiled(0, len(piece), eq.rows, eq.reward, eq.discount, piece, values, 0.0)
    eq.work.touched += eq.transitions


def layers_from_goals(eq: Equations) -> Array:
    """Each state's distance from an end, or, if it has none, from the best reward among such states."""
    graph = Graph(eq)
    distance = graph.distances(eq.terminal)
    if (endless := distance == UNREACHED).any():
        goal = eq.owner[np.where(endless[eq.owner], eq.reward, -np.inf).argmax()]
        distance = graph.distances(eq.terminal | (np.arange(eq.states) == goal))
        distance[distance == UNREACHED] = distance[distance < UNREACHED].max() + 1
    return distance


def layers_by_value(values: Array) -> Array:
    """Layers of equal size, best first: on the way to a goal, values rise."""
    layer = np.empty(len(values), np.int32)
    layer[np.argsort(-values, kind="stable")] = np.arange(len(values)) // int(len(values) ** 0.5)
    return layer


def wave(eq: Equations, layer: Array, values: Array, settled: float) -> None:
    """Sweep a window of layers that moves away from the goals. A NaN among `values` is not yet known.

    Layers join at the front, and drop out at the back once they change by less than `settled`. Whole sweeps
    would spend most of their work on far states, whose values rest on near ones that are still moving.
    """
    order, starts = np.argsort(layer, kind="stable").astype(np.uint32), starts_of(np.bincount(layer))
    window = np.zeros(3, np.int64)  # the back, the front, and sweeps made since the front reached the last layer
    each = eq.transitions / eq.states
    while updated := _roll.compiled(
        eq.rows, eq.reward, eq.discount, order, starts, values, settled, window, PIECE / each
    ):
        eq.work.touched += int(updated * each)
        eq.work.advance(0.8 * starts[window[0]] / eq.states)
    np.nan_to_num(values, copy=False)


def _update(
    first: int, last: int, rows: Rows, reward: Array, discount: float, order: Array, values: Array, settled: float
) -> int:
    """Update a stretch of `order`, solving for self-loops. Give the first position whose value moved."""
    choice_start, starts, target, odds = rows
    moved = last
    for position in range(first, last):
        state = order[position]
        top, top_leaves = -np.inf, 1.0
        for choice in range(choice_start[state], choice_start[state + 1]):
            total = away = 0.0
            for outcome in range(starts[choice], starts[choice + 1]):
                value = values[target[outcome]]
                # A state that is not yet known is taken to be as good as this one.
                if target[outcome] != state and value == value:
                    total += odds[outcome] * value
                    away += odds[outcome]
            earned, leaves = reward[choice] + discount * total, 1 - discount + discount * away
            if leaves > 0 and earned * top_leaves > top * leaves:
                top, top_leaves = earned, leaves
        if top > -np.inf:
            top /= top_leaves
            if moved == last and not abs(top - values[state]) <= settled + 1e-15 * abs(top):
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
    settled: float,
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
