"""The small steps that all the loops share. They avoid branches that depend on random numbers."""

from functools import cache
from typing import Any

import numpy as np

from gdl.jit.kernels import Intrinsic, kernel
from gdl.learning.episodes.streams import uniform
from gdl.model.arrays import Floats, Ints


@cache
def _unchecked_window() -> Any:
    from numba import types
    from numba.core.imputils import impl_ret_borrowed
    from numba.extending import intrinsic

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = signature.return_type
        view = context.make_array(kind)(context, builder, arguments[0])
        view.data = builder.gep(view.data, [arguments[1]])
        view.nitems, view.shape = arguments[2], builder.insert_value(view.shape, arguments[2], 0)
        return impl_ret_borrowed(context, builder, kind, view._getvalue())

    def typed(context: Any, array: Any, start: Any, count: Any) -> Any:
        return array(array, types.intp, types.intp), generate

    return intrinsic(typed)


window = Intrinsic(lambda array, start, count: array[start : start + count], _unchecked_window)
"""`count` items of a contiguous vector. A compiled slice clamps its ends, which costs as much as a whole step."""


@cache
def _unpredictable_select() -> Any:
    from numba.extending import intrinsic

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        picked = builder.select(*arguments)
        picked.set_metadata("unpredictable", builder.module.add_metadata([]))
        return picked

    def typed(context: Any, condition: Any, yes: Any, no: Any) -> Any:
        kind = context.unify_types(yes, no)
        return kind(condition, kind, kind), generate

    return intrinsic(typed)


select = Intrinsic(lambda condition, yes, no: yes if condition else no, _unpredictable_select)
"""One of two numbers, with no branch. The compiler would make one of an `if`, or of a product with a condition."""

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


def outcome(cumulative: Floats, first: Any, count: Any, run: Any) -> int:
    """One of the `count` outcomes from `first` on."""
    return last_within(cumulative, first, count, uniform(run), count)


def last_within(cumulative: Floats, first: Any, count: Any, mark: float, most: Any) -> int:
    """The last of the `count` places from `first` on whose number is at most `mark`.

    It takes as many halvings as `most` places would, so a constant there makes the loop predictable.
    """
    found = np.uint64(first)
    while most > 1:
        middle = np.uint64(found + np.uint64(count >> 1))
        found = select(cumulative[middle] <= mark, middle, found)
        count, most = count - (count >> 1), most - (most >> 1)
    return int(np.int64(found))


def odds_before(starts: Ints, odds: Floats) -> Floats:
    """For each outcome, the sum of the probabilities before it in its row."""
    before = np.zeros(len(odds))
    _sum_before.for_work(len(odds))(starts, odds, before)
    return before


@kernel
def _sum_before(starts: Ints, odds: Floats, before: Floats) -> None:
    for row in range(len(starts) - 1):
        last = starts[row + 1] - 1
        for item in range(starts[row], last):
            before[item + 1] = before[item] + odds[item]
        while last > starts[row] and odds[last] == 0:  # rounding must not leave room for these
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
