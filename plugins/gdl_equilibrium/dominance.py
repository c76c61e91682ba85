"""Dominance of one pure strategy by another."""

from typing import NamedTuple

import numpy as np

import gdl
from gdl_equilibrium.preferences import Array

_STRATEGIES_AT_ONCE = 1000


class Dominators(NamedTuple):
    """For each strategy, one that dominates it, or -1. Strict dominance counts as weak too."""

    weak: Array
    strict: Array


def dominators(rank: Array, axis: int) -> Dominators:
    """Who dominates whom among the strategies on that axis of their player's ranks."""
    rows = _rows(rank, axis)
    best = rows == 0
    return _search(rows, spared=(best & (best.sum(axis=0) == 1)).any(axis=1))  # an only best response is undominated


def _strictly_dominated(rank: Array, axis: int) -> Array:
    rows = _rows(rank, axis)
    spared = (rows == rows.min(axis=0)).any(axis=1)  # no best response is strictly dominated
    return np.asarray(_search(rows, spared).strict >= 0)


def _rows(rank: Array, axis: int) -> Array:
    """The player's strategies × the profiles of the others."""
    return np.ascontiguousarray(np.moveaxis(rank, axis, 0).reshape(rank.shape[axis], -1))


def _search(rows: Array, spared: Array) -> Dominators:
    """Find the dominators of the strategies that are not spared."""
    tried, size = np.flatnonzero(~spared), int(spared.sum())
    order = tried[np.argsort(rows[tried].sum(axis=1), kind="stable")]  # a strategy comes after any that dominates it
    front = np.argsort(~spared, kind="stable")
    found = Dominators(np.full(len(rows), -1), np.full(len(rows), -1))
    compare = _compare.for_work(rows.size * min(len(order), rows.shape[1]))
    for start in range(0, len(order), _STRATEGIES_AT_ONCE):
        size = compare(rows, order[start : start + _STRATEGIES_AT_ONCE], front, size, *found)
    return found


@gdl.kernel
def _compare(rows: Array, strategies: Array, front: Array, size: int, weak: Array, strict: Array) -> int:
    """Try each strategy against `front[:size]`, the spared and undominated ones so far, and return its new size."""
    columns = rows.shape[1]
    for strategy in strategies:
        undominated, refuting = True, 0
        for rival in front[:size]:
            if rows[rival, refuting] > rows[strategy, refuting]:  # what refuted one rival tends to refute the next
                continue
            wins = 0
            for column in range(columns):
                if rows[rival, column] > rows[strategy, column]:
                    refuting = column
                    break
                wins += int(rows[rival, column] < rows[strategy, column])
            else:
                undominated = False
                if wins and weak[strategy] < 0:
                    weak[strategy] = rival
                if wins == columns:
                    strict[strategy] = rival
                    break
        if undominated:
            front[size] = strategy
            size += 1
    return size


def survivors(ranks: dict[int, Array]) -> dict[int, Array]:
    """Player → the strategies left when strictly dominated ones are deleted until there are none."""
    left = {player: np.arange(rank.shape[axis]) for axis, (player, rank) in enumerate(ranks.items())}
    deleting = True
    while deleting:
        deleting = False
        for axis, (player, rank) in enumerate(ranks.items()):
            kept = ~_strictly_dominated(rank[np.ix_(*left.values())], axis)
            left[player] = left[player][kept]
            deleting |= not kept.all()
    return left
