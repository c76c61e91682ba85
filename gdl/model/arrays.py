"""The array types of models, and the few operations on ragged rows that everything uses."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Number = int | Fraction | float
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Numbers = NDArray[Any]
"""float64, or `Fraction` objects in an exact model."""


def _frozen(values: ArrayLike, dtype: Any) -> NDArray[Any]:
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def frozen_ints(values: ArrayLike) -> Ints:
    return _frozen(values, np.int32)


def frozen_numbers(values: ArrayLike) -> Numbers:
    """Object arrays stay exact; all else becomes float64."""
    exact = isinstance(values, np.ndarray) and values.dtype == object
    return _frozen(values, object if exact else np.float64)


def to_fraction(number: Any) -> Fraction:
    """A float means the decimal that it prints as."""
    return Fraction(str(number)) if isinstance(number, float | np.floating) else Fraction(number)


def to_fractions(numbers: ArrayLike) -> Numbers:
    array = np.asarray(numbers)
    return np.array([to_fraction(x) for x in array.ravel().tolist()], object).reshape(array.shape)


def to_whole_numbers(fractions: Numbers) -> tuple[Numbers, int]:
    """Python integers, and the least denominator over which they are those fractions."""
    flat = fractions.ravel().tolist()
    denominator = math.lcm(*{each.denominator for each in flat})
    wholes = [each.numerator * (denominator // each.denominator) for each in flat]
    return np.array(wholes, object).reshape(fractions.shape), denominator


def starts_of(counts: ArrayLike, first: int = 0) -> Ints:
    """Where each row of those lengths starts, and where the last one ends."""
    return np.cumsum(np.append(first, counts), dtype=np.int64)


def row_of_each(starts: Ints) -> Ints:
    """The row that each item belongs to."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def items_of(starts: Ints, rows: Ints) -> Ints:
    """The items of those rows, in order."""
    counts = starts[rows + 1] - starts[rows]
    offsets = starts_of(counts)
    items: Ints = np.arange(offsets[-1]) + np.repeat(starts[rows] - offsets[:-1], counts)
    return items


def level_starts(first_child: Ints) -> list[int]:
    """Where each depth of a tree starts, and where the last one ends. Its nodes are numbered breadth first."""
    starts = [0, 1]
    while starts[-1] < len(first_child):
        starts.append(int(first_child[starts[-1]]))
    return starts


def summing_to_one(probabilities: Numbers, starts: Ints) -> Numbers:
    """Lotteries as fractions, rescaled so that three times 0.3333333333333333 becomes thirds. NaN stays."""
    known = np.equal(probabilities, probabilities).astype(bool)
    fractions, lottery = to_fractions(probabilities[known]), row_of_each(starts)[known]
    totals = np.zeros(len(starts), object)
    np.add.at(totals, lottery, fractions)
    scaled = np.full(len(known), np.nan, object)
    scaled[known] = fractions / totals[lottery]
    return scaled


def first_rows(codes: Ints, count: int) -> Ints:
    """Where each code from 0 up to `count` first stands; past the end if it never does."""
    first = np.full(count, len(codes), np.int32)
    first[codes[::-1]] = np.arange(len(codes) - 1, -1, -1, dtype=np.int32)  # the last assignment stays
    return first
