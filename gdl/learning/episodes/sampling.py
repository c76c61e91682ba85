"""The small steps that all the loops share. They avoid branches that depend on random numbers."""

import math
from functools import partial
from typing import Any

import numpy as np

from gdl.jit.intrinsics import select
from gdl.jit.kernels import Kernel, kernel
from gdl.learning.episodes.streams import uniform
from gdl.model.arrays import Floats, Ints

LARGEST_TOTAL = 1e308
WIDTH = 0
"""Bound to the length of every menu, where they agree: the loops over it are then unrolled."""
ONLY_RAISED = False
"""Bound to true where weights that start sound must stay so."""


def by_weight(actions: Any, run: Any, opt: Any) -> int:
    """A position drawn in proportion to `weight`, or -1 if the weights allow no draw."""
    draw, width = uniform(run), WIDTH or len(actions)
    total = least = actions[0].weight
    for position in range(1, width):
        weight = actions[position].weight
        total += weight
        least = least if least < weight else weight
    if not (ONLY_RAISED or (least >= 0 and 0 < total < LARGEST_TOTAL)):
        return -1
    mark, passed, chosen = draw * total, actions[0].weight, 0
    for position in range(1, width):
        chosen += passed <= mark
        passed += actions[position].weight
    return chosen


def by_log_weight(actions: Any, run: Any, opt: Any) -> int:
    """A position drawn in proportion to exp(`log_weight`), or -1 if they allow no draw."""
    largest = largest_log_weight(actions)
    chosen, total = -1, 0.0
    for position in range(len(actions)):
        if actions[position].log_weight != -math.inf:
            gap = actions[position].log_weight - largest
            weight = math.exp(gap) if gap else 1.0
            total += weight
            chosen = select(uniform(run) * total < weight, position, chosen)
    return chosen if total >= 1 else -1


@partial(Kernel, forceinline=True)
def largest_log_weight(actions: Any) -> float:
    largest = -math.inf
    for position in range(len(actions)):
        if actions[position].log_weight > largest:
            largest = actions[position].log_weight
    return largest


def weights_from_logs(starts: Ints, logs: Floats) -> Floats:
    """Runs × items: weights in proportion to exp(`logs`), of which the largest in each row is 1."""
    if not logs.size:
        return logs
    with np.errstate(all="ignore"):
        largest = np.maximum.reduceat(logs, starts[:-1], axis=1)
        return np.asarray(np.exp(logs - np.repeat(largest, np.diff(starts), axis=1)))


def outcome(before: Floats, first: Any, count: Any, run: Any) -> int:
    """One of the `count` outcomes from `first` on, given the probability `before` each."""
    return last_within(before, first, count, uniform(run), count)


def last_within(rising: Any, first: Any, count: Any, mark: Any, most: Any) -> int:
    """The last of the `count` places of `rising`, from `first` on, whose number is at most `mark`; else `first`.

    It takes as many halvings as `most` places would. Give `count`, or a constant that is never less, which
    makes the loop predictable.
    """
    found = np.uint64(first)
    while most > 1:
        middle = np.uint64(found + np.uint64(count >> 1))
        found = select(rising[middle] <= mark, middle, found)
        count, most = count - (count >> 1), most - (most >> 1)
    return int(np.int64(found))


def cumulative(starts: Ints, probability: Floats) -> Floats:
    """For each outcome, the sum of the probabilities before it in its row."""
    before = np.zeros(len(probability))
    _sum_before.for_work(len(probability))(starts, probability, before)
    return before


@kernel
def _sum_before(starts: Ints, probability: Floats, before: Floats) -> None:
    for row in range(len(starts) - 1):
        last = starts[row + 1] - 1
        for item in range(starts[row], last):
            before[item + 1] = before[item] + probability[item]
        while last > starts[row] and probability[last] == 0:  # rounding must not leave room for these
            before[last] = np.inf
            last -= 1


def shares(starts: Ints, weights: Floats) -> Floats:
    """Runs × items: each weight over the total of its row, and even shares where that is 0."""
    parts = np.empty(weights.shape)
    _divide.for_work(weights.size)(starts.astype(np.uint32), weights, parts)
    return parts


@kernel
def _divide(starts: Ints, weights: Floats, parts: Floats) -> None:
    for run in range(len(weights)):
        for row in range(len(starts) - 1):
            items = range(starts[row], starts[row + 1])
            total = 0.0
            for item in items:
                total += weights[run, item]
            for item in items:
                parts[run, item] = weights[run, item] / total if total else 1 / len(items)


def first_unplayable(starts: Ints, weights: Floats) -> tuple[int, int] | None:
    """The first run and row whose weights allow no draw."""
    run, row = _find_unplayable.for_work(weights.size)(starts.astype(np.uint32), weights)
    return None if run < 0 else (run, row)


@kernel
def _find_unplayable(starts: Ints, weights: Floats) -> tuple[int, int]:
    for run in range(len(weights)):
        for row in range(len(starts) - 1):
            total = 0.0
            for item in range(starts[row], starts[row + 1]):
                total += float(weights[run, item]) if weights[run, item] >= 0 else np.nan
            if not 0 < total < LARGEST_TOTAL:
                return run, row
    return -1, -1
