"""Array types and small operations that the analyses of MDPs share."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl.jit.kernels import kernel
from gdl.model.arrays import starts_of as starts_of

Array = NDArray[Any]
Rows = tuple[Array, Array, Array, Array]
"""For kernels: where each state's choices start, where each choice's branches start, targets, probabilities."""

NO_CHOICE = -1
"""In an array with a choice for each state, the entry of a state that has none."""
UNIT = 2.0**-53
"""The most that one rounding changes a number, as a share of it."""
UNDERFLOW = 1e-300
"""More than a sum can lose through terms that are too small for a float."""
SMALL_TRANSITIONS = 100_000
"""Up to this many, NumPy is done before Numba could be imported."""


def indices(values: Array) -> Array:
    return np.asarray(values, np.int32)


def marked(size: int, positions: Array) -> Array:
    """A mask that is true at those positions, other than `NO_CHOICE`."""
    mask = np.zeros(size + 1, bool)
    mask[positions] = True
    return mask[:-1]


def picked(per_choice: Array, policy: Array) -> Array:
    """Each state's entry under a policy; 0 where it has no choice."""
    if not len(per_choice):
        return zeros(len(policy), per_choice.dtype == object)
    entries: Array = per_choice.take(policy)
    entries[policy == NO_CHOICE] = Fraction(0) if per_choice.dtype == object else 0
    return entries


def zeros(size: int, exact: bool) -> Array:
    return np.full(size, Fraction(0), object) if exact else np.zeros(size)


def largest(numbers: Array) -> float:
    """The greatest magnitude."""
    return float(max(numbers.max(initial=0), -numbers.min(initial=0)))


def finite(values: Array) -> Array:
    """With 0 in place of each infinity."""
    return np.where(abs(values) == np.inf, 0, values)


def rounding(length: Any) -> Any:
    """The relative error of a sum of that many products, counting the rounding and rescaling of its inputs."""
    return (2.0 * length + 8) * UNIT


def for_kernel(array: Array) -> Array:
    """A read-only view, so that each kernel is compiled once. Unsigned indices spare it a test at each use."""
    view = array.view(np.uint32 if array.dtype == np.int32 else array.dtype)
    view.flags.writeable = False
    return view


def row_means(starts: Array, target: Array, probability: Array, values: Array) -> Array:
    """Σ probability · values[target], for each row."""
    if len(target) <= SMALL_TRANSITIONS or probability.dtype == object:
        return np.add.reduceat(probability * values.take(target), starts[:-1])
    means = np.zeros(len(starts) - 1)
    add_means.compiled(for_kernel(starts), for_kernel(target), for_kernel(probability), values, means)
    return means


@kernel
def add_means(starts: Array, target: Array, probability: Array, values: Array, sums: Array) -> None:
    """Add each row's mean to `sums`, in order. If that is a part of `values`, later rows see the earlier sums."""
    for row in range(len(sums)):
        total = sums[row]
        for branch in range(starts[row], starts[row + 1]):
            total += probability[branch] * values[target[branch]]
        sums[row] = total
