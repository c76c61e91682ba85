"""Array types, and operations on ragged rows."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = tuple[Array, Array, Array, Array]
"""For kernels: where each state's choices start, where each choice's outcomes start, next states, probabilities."""

NONE = -1
"""The choice of a state that has none."""
UNIT = 2.0**-53
"""The most that one rounding changes a number, as a share of it."""


def starts_of(counts: Array) -> Array:
    starts = np.zeros(len(counts) + 1, np.int32)
    np.cumsum(counts, out=starts[1:])
    return starts


def items_of(starts: Array, rows: Array) -> tuple[Array, Array]:
    """The items of those rows in order, and where each row starts among them."""
    counts = starts[rows + 1] - starts[rows]
    packed = starts_of(counts)
    return np.arange(packed[-1]) + np.repeat(starts[rows] - packed[:-1], counts), packed


def marked(size: int, positions: Array) -> Array:
    """A mask that is true at those positions, other than `NONE`."""
    mask = np.zeros(size + 1, bool)
    mask[positions] = True
    return mask[:-1]


def picked(per_choice: Array, policy: Array) -> Array:
    """Each state's entry under a policy; 0 where it has no choice."""
    if not len(per_choice):
        return zeros(len(policy), per_choice.dtype == object)
    entries: Array = per_choice.take(policy)
    entries[policy == NONE] = Fraction(0) if per_choice.dtype == object else 0
    return entries


def zeros(size: int, exact: bool) -> Array:
    return np.full(size, Fraction(0), object) if exact else np.zeros(size)


def largest(numbers: Array) -> float:
    """The greatest magnitude."""
    return float(max(numbers.max(initial=0), -numbers.min(initial=0)))


def for_kernel(array: Array) -> Array:
    """A read-only view, so that each kernel is compiled once. Unsigned indices spare it a test at each use."""
    view = array.view(np.uint32 if array.dtype == np.int32 else array.dtype)
    view.flags.writeable = False
    return view
