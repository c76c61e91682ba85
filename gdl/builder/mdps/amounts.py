"""Probabilities and rewards, which stay exact until they are stored."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from gdl.builder import problems
from gdl.builder.column_operations import apply
from gdl.builder.columns import Array, Coded, Scaled, by_distinct, column, scaled, tabled, take
from gdl.builder.limits import Fault
from gdl.builder.values import EXACT_IN_FLOATS, SMALLEST_FLOAT, Value, as_fraction, rounded
from gdl.text import counted

LONGEST_DENOMINATOR = 1 << 14


def _amount(value: Value) -> int | Fraction:
    if isinstance(value, tuple):
        if len(value) != 1:
            message = f"this pays {counted(len(value), 'amount')}, but there must be 1"
            raise Fault(problems.PAYOFF_COUNT, message, "an MDP's reward is one number")
        (value,) = value
    amount = as_fraction(value)
    rounded(amount)  # refused here, where its place is known, if no float can hold it
    return amount


def paid(so_far: Value | None, amount: Value) -> Value:
    """A reward after one more payment. None stands for no payment at all."""
    if type(amount) is not Scaled:
        amount = by_distinct(_amount, (amount,))
    return amount if so_far is None else apply("+", so_far, amount)


def times(a: Value, b: Value) -> Value:
    """The product of two probabilities."""
    return b if type(a) is int else a if type(b) is int else apply("*", a, b)


def gathered(numbers: Sequence[int | Fraction]) -> Value:
    """Numbers as a column. Most are the same few objects, and identity is far cheaper to hash than a fraction."""
    _, first, code = np.unique(np.fromiter(map(id, numbers), np.int64), return_index=True, return_inverse=True)
    return column(code, [numbers[position] for position in first.tolist()])


def totals(probability: Value, code: Array, example: Array) -> Value:
    """The total probability of the rows with each code. `example` has a row for each code."""
    if len(example) == len(code):
        return take([probability], example)[0]
    if small := scaled(probability):
        tops = np.zeros(len(example), np.int64)
        np.add.at(tops, code, small.top)
        return Scaled(tops, small.bottom, 0, int(tops.max()))
    which, table = tabled(probability, len(code))
    bottom = 1
    for denominator in {p.denominator for p in table}:
        bottom = math.lcm(bottom, denominator)
        if bottom.bit_length() > LONGEST_DENOMINATOR:
            bottom, terms = 1, table
            break
    else:
        terms = [p.numerator * (bottom // p.denominator) for p in table]
    twins = np.flatnonzero(np.bincount(code)[code] > 1)
    groups, group = np.unique(code[twins], return_inverse=True)
    sums = np.zeros(len(groups), object)
    np.add.at(sums, group, np.array(terms, object)[which[twins]])
    numbers: dict[Value, int] = {}
    result = which[example]
    result[groups] = [numbers.setdefault(top, len(table) + len(numbers)) for top in sums.tolist()]
    return Coded(result, table + [Fraction(top, bottom) for top in numbers])


def stored(value: Value, size: int, exact: bool) -> Array:
    """Exact numbers as a model holds them."""
    if not exact and type(value) is Scaled and max(value.bottom, value.high, -value.low) <= EXACT_IN_FLOATS:
        return value.top / value.bottom  # type: ignore[no-any-return]
    code, table = tabled(value, size)
    return (np.array(list(map(Fraction, table)), object) if exact else np.array(list(map(rounded, table))))[code]


def stored_odds(value: Value, size: int, exact: bool) -> Array:
    """`stored`, for probabilities that must stay above 0."""
    odds = stored(value, size, exact)
    return odds if exact or type(value) is Scaled else np.maximum(odds, SMALLEST_FLOAT)
