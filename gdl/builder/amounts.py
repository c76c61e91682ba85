"""Probabilities and rewards. Exact ones stay exact until they are stored."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from gdl.builder.columns.kinds import (
    LARGEST,
    Array,
    Coded,
    Column,
    Floats,
    Mixed,
    Ratios,
    Scaled,
    as_floats,
    scaled,
    take_one,
)
from gdl.builder.columns.operations import apply
from gdl.builder.columns.rows import by_distinct, concatenate, tabled
from gdl.builder.values import SMALLEST_FLOAT, Inexact, Value, as_fraction, from_number, number, rounded

LONGEST_DENOMINATOR = 1 << 14


def amount(value: Value) -> Value:
    """A value as a reward. One that no float can hold is refused here, where its place is known."""
    if type(value) in (Scaled, Ratios, Floats) or (type(value) is int and -LARGEST < value < LARGEST):
        return value
    if type(value) is Mixed:
        return Mixed(value.is_float, value.floats, amount(value.exact))
    if isinstance(value, Column):
        return scaled(value) or by_distinct(amount, [value])
    result = from_number(number(value))
    rounded(result)
    return result


def times(a: Value, b: Value) -> Value:
    """The product of two probabilities, neither of which is 0."""
    return b if type(a) is int else a if type(b) is int else apply("*", a, b)


def over_one_denominator(numbers: Sequence[Value]) -> tuple[Array, int]:
    """Numerators, as objects that add faster than fractions do. A float counts as the fraction that it is."""
    fractions, bottom = list(map(as_fraction, numbers)), 1
    for denominator in {each.denominator for each in fractions}:
        bottom = math.lcm(bottom, denominator)
        if bottom.bit_length() > LONGEST_DENOMINATOR:
            return np.array(fractions, object), 1
    return np.array([each.numerator * (bottom // each.denominator) for each in fractions], object), bottom


def totals(probability: Value, code: Array, example: Array) -> Value:
    """The total probability of the rows with each code. `example` has a row for each code."""
    if len(example) == len(code):
        return take_one(probability, example)
    if type(probability) is Mixed and probability.is_float.all():
        probability = probability.floats
    if type(probability) in (Floats, Inexact):
        return Floats(np.bincount(code, np.broadcast_to(as_floats(probability), len(code))))
    if small := scaled(probability):
        tops = np.zeros(len(example), np.int64)
        np.add.at(tops, code, small.top)
        return Scaled(tops, small.bottom, 0, int(tops.max()))
    which, table = tabled(probability, len(code))
    terms, bottom = over_one_denominator(table)
    sums = np.zeros(len(example), object)
    np.add.at(sums, code, terms[which])
    found: dict[Value, int] = {}
    codes = [found.setdefault(top, len(found)) for top in sums.tolist()]
    return Coded(np.array(codes), [Fraction(top, bottom) for top in found])


def joined(values: Sequence[Value], sizes: Sequence[int]) -> Value:
    """Numbers as one column that is about to be stored. If some are floating-point columns, all become so."""
    if Floats in map(type, values):
        return Floats(np.concatenate([stored(value, size, False) for value, size in zip(values, sizes, strict=True)]))
    return concatenate(values, sizes)


def stored(value: Value, size: int, exact: bool) -> Array:
    """Numbers as a model holds them."""
    if type(value) is Mixed:
        return np.where(value.is_float, stored(value.floats, size, exact), stored(value.exact, size, exact))
    if not exact and (numbers := as_floats(value)) is not None:
        if type(value) in (Floats, Inexact):
            numbers = numbers + 0.0  # no -0.0
        return numbers if isinstance(value, Column) else np.full(size, numbers)
    code, table = tabled(value, size)
    return (np.array(list(map(Fraction, table)), object) if exact else np.array(list(map(rounded, table))))[code]


def stored_probabilities(value: Value, size: int, exact: bool) -> Array:
    """`stored`, for numbers that must stay above 0."""
    numbers = stored(value, size, exact)
    return numbers if exact or type(value) is Scaled else np.maximum(numbers, SMALLEST_FLOAT)
