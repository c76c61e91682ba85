"""Columns: one value for each of many rows. A single value stands for the same value in every row."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl.builder.values import (
    EXACT_IN_FLOATS,
    FALSE,
    LISTS,
    TRUE,
    Env,
    Inexact,
    Truth,
    Value,
    Values,
    from_number,
    make_list,
)
from gdl.model.arrays import Bools, starts_of

Array = NDArray[Any]
Digits = list[tuple[Array, int]]
LARGEST = 1 << 60
"""Whole numbers below this are held in int64, which leaves room for one addition."""
MAX_CELLS = 1 << 22
LONGEST_LIST = 32
"""A longer list is not split into a column for each item."""


class Unfit(Exception):
    """These rows cannot be evaluated as columns, or not so many at once."""


class Column:
    __slots__ = ("size",)
    size: int

    def take(self, rows: Array | slice) -> Column:
        raise NotImplementedError

    def tolist(self) -> list[Value]:
        raise NotImplementedError

    def digits(self) -> Digits:
        """Arrays of numbers, each from 0 up to its radix, that tell different values apart."""
        raise NotImplementedError


class Scaled(Column):
    """Exact numbers `top / bottom`. Every top lies from `low` to `high`, which is how overflow is ruled out."""

    __slots__ = ("bottom", "high", "low", "top")

    def __init__(self, top: Any, bottom: int, low: int, high: int) -> None:
        self.top, self.bottom, self.low, self.high = top, bottom, low, high
        self.size = 0 if type(top) is int else len(top)

    def take(self, rows: Array | slice) -> Scaled:
        return Scaled(self.top[rows], self.bottom, self.low, self.high)

    def tolist(self) -> list[Value]:
        tops, bottom = self.top.tolist(), self.bottom
        return [Fraction(top, bottom) if top % bottom else top // bottom for top in tops] if bottom > 1 else tops

    def digits(self) -> Digits:
        return [(self.top - self.low if self.low else self.top, self.high - self.low + 1)]


class Floats(Column):
    """Floating-point numbers, all finite."""

    __slots__ = ("numbers",)

    def __init__(self, numbers: Array) -> None:
        self.numbers, self.size = numbers, len(numbers)

    def take(self, rows: Array | slice) -> Floats:
        return Floats(self.numbers[rows])

    def tolist(self) -> list[Value]:
        return list(map(Inexact, self.numbers.tolist()))

    def digits(self) -> Digits:
        found, code = np.unique(self.numbers, return_inverse=True)
        return [(code, len(found))]


class Ratios(Column):
    """Exact numbers with a denominator for each row, such as `1 / x`. They need not be in lowest terms."""

    __slots__ = ("bottom", "top")

    def __init__(self, top: Array, bottom: Array) -> None:
        self.top, self.bottom, self.size = top, bottom, len(top)

    def take(self, rows: Array | slice) -> Ratios:
        return Ratios(self.top[rows], self.bottom[rows])

    def in_lowest_terms(self) -> Ratios:
        common = np.gcd(self.top, self.bottom)
        return Ratios(self.top // common, self.bottom // common)

    def tolist(self) -> list[Value]:
        return list(map(from_number, map(Fraction, self.top.tolist(), self.bottom.tolist())))

    def digits(self) -> Digits:
        lowest = self.in_lowest_terms()
        return [*integers(lowest.top).digits(), *integers(lowest.bottom).digits()]


class Mixed(Column):
    """Floating-point numbers in the rows of a mask, and exact ones in the rest. Each part is 0 in the other's rows."""

    __slots__ = ("exact", "floats", "is_float")

    def __init__(self, is_float: Bools, floats: Value, exact: Value) -> None:
        self.is_float, self.floats, self.exact, self.size = is_float, floats, exact, len(is_float)

    def take(self, rows: Array | slice) -> Mixed:
        return Mixed(self.is_float[rows], *take([self.floats, self.exact], rows))

    def tolist(self) -> list[Value]:
        rows = rows_of([self.exact, self.floats], self.size)
        return [row[is_float] for row, is_float in zip(rows, self.is_float.tolist(), strict=True)]

    def digits(self) -> Digits:
        parts = [Truths(self.is_float), self.floats, self.exact]
        return [digit for part in parts if isinstance(part, Column) for digit in part.digits()]


class Truths(Column):
    __slots__ = ("mask",)

    def __init__(self, mask: Bools) -> None:
        self.mask, self.size = mask, len(mask)

    def take(self, rows: Array | slice) -> Truths:
        return Truths(self.mask[rows])

    def tolist(self) -> list[Value]:
        return [TRUE if each else FALSE for each in self.mask.tolist()]

    def digits(self) -> Digits:
        return [(self.mask.astype(np.int64), 2)]


class Coded(Column):
    """Values of any kind, as positions in a table."""

    __slots__ = ("code", "table")

    def __init__(self, code: Array, table: Sequence[Value]) -> None:
        self.code, self.table, self.size = code, table, len(code)

    def take(self, rows: Array | slice) -> Coded:
        return Coded(self.code[rows], self.table)

    def tolist(self) -> list[Value]:
        return list(map(self.table.__getitem__, self.code.tolist()))

    def digits(self) -> Digits:
        return [(self.code, len(self.table))]


class Lists(Column):
    """Lists of one length, as a list of values of which at least one is a column."""

    __slots__ = ("cells", "items")

    def __init__(self, items: Sequence[Value], size: int) -> None:
        self.items, self.size = tuple(items), size
        self.cells: int = sum([item.cells if type(item) is Lists else 1 for item in items])
        if self.cells * size > MAX_CELLS:
            raise Unfit

    def take(self, rows: Array | slice) -> Lists:
        items = take(self.items, rows)
        return Lists(items, width(items))

    def tolist(self) -> list[Value]:
        return [make_list(row) for row in rows_of(self.items, self.size)]

    def digits(self) -> Digits:
        return [digit for item in self.items if isinstance(item, Column) for digit in item.digits()]


class Ragged(Column):
    """Lists of any lengths. A row's list is `length` rows of `items`, from `start`."""

    __slots__ = ("items", "length", "start")

    def __init__(self, items: Value, start: Array, length: Array) -> None:
        self.items, self.start, self.length, self.size = items, start, length, len(start)

    def take(self, rows: Array | slice) -> Ragged:
        return Ragged(self.items, self.start[rows], self.length[rows])

    def at(self, position: Array | int) -> Value:
        return take_one(self.items, self.start + position)

    def packed(self) -> tuple[Value, Array]:
        """The items of all rows in turn, and where each row starts."""
        starts = starts_of(self.length)
        if starts[-1] > MAX_CELLS:
            raise Unfit
        rows = np.arange(starts[-1]) + np.repeat(self.start - starts[:-1], self.length)
        return take_one(self.items, rows), starts

    def tolist(self) -> list[Value]:
        items, starts = self.packed()
        values = items.tolist() if isinstance(items, Column) else [items] * int(starts[-1])
        ends = zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True)
        return [make_list(values[start:stop]) for start, stop in ends]

    def digits(self) -> Digits:
        longest = int(self.length.max())
        if longest * self.size > MAX_CELLS:
            raise Unfit
        digits = [(self.length, longest + 1)]
        for digit, radix in self.items.digits() if isinstance(self.items, Column) else ():
            for position in range(longest):
                digits.append((digit.take(self.start + position, mode="clip") * (position < self.length), radix))
        return digits


COLUMNS = frozenset({Scaled, Ratios, Floats, Mixed, Truths, Coded, Lists, Ragged})
COMPOUND = COLUMNS | LISTS


def any_column(values: Any) -> bool:
    return not COLUMNS.isdisjoint(map(type, values))


def width(values: Any) -> int:
    return next(value.size for value in values if isinstance(value, Column))


def list_of(values: Sequence[Value]) -> Value:
    if COMPOUND.isdisjoint(map(type, values)):
        return tuple(values)
    return Lists(values, width(values)) if any_column(values) else make_list(values)


def take_one(value: Value, rows: Array | slice) -> Value:
    return value.take(rows) if isinstance(value, Column) else value


def take(values: Sequence[Value], rows: Array | slice) -> Values:
    return tuple([value.take(rows) if isinstance(value, Column) else value for value in values])


def take_env(env: Env, rows: Array) -> Env:
    return {variable: value.take(rows) if isinstance(value, Column) else value for variable, value in env.items()}


def rows_of(values: Sequence[Value], size: int) -> list[Values]:
    """Each row as single values."""
    columns = [value.tolist() if isinstance(value, Column) else [value] * size for value in values]
    return list(zip(*columns, strict=True)) or [()] * size


def integers(array: Array) -> Scaled:
    return Scaled(array, 1, int(array.min()), int(array.max()))


def int_array(value: Value, size: int) -> Array:
    """A whole number, or a column of them, as an array."""
    return value.top if type(value) is Scaled else np.full(size, value)


def scaled(value: Value) -> Scaled | None:
    """An exact number or a column of them, in one form. A single number has an int for its `top`."""
    kind = type(value)
    if kind is Scaled:
        return value  # type: ignore[no-any-return]
    if kind is int:
        return Scaled(value, 1, value, value) if -LARGEST < value < LARGEST else None
    if kind is Fraction:
        top, bottom = value.as_integer_ratio()
        return Scaled(top, bottom, top, top) if max(abs(top), bottom) < LARGEST else None
    if kind is Truths:
        return Scaled(value.mask.astype(np.int64), 1, 0, 1)
    return scaled(int(value is TRUE)) if kind is Truth else None


def aligned(values: Sequence[Value]) -> list[Scaled] | None:
    """Exact numbers over one denominator, if they fit."""
    parts: list[Any] = [value if type(value) is Scaled else scaled(value) for value in values]
    bottom = 1
    for part in parts:
        if part is None or (bottom := math.lcm(bottom, part.bottom)) >= LARGEST:
            return None
    if bottom > 1:
        for position, part in enumerate(parts):
            factor = bottom // part.bottom
            if max(-part.low, part.high) * factor >= LARGEST:
                return None
            if factor > 1:
                parts[position] = Scaled(part.top * factor, bottom, part.low * factor, part.high * factor)
    return parts


def fractional(value: Value) -> Scaled | Ratios | None:
    """Exact numbers, in a form that has a `top` and a `bottom`."""
    return value if type(value) is Ratios else scaled(value)


def extent(numbers: Scaled | Ratios) -> tuple[int, int]:
    """Bounds on the size of the tops, and of the bottoms."""
    if isinstance(numbers, Scaled):
        return max(numbers.high, -numbers.low), numbers.bottom
    return int(np.abs(numbers.top).max(initial=0)), int(numbers.bottom.max(initial=1))


def as_floats(value: Value) -> Any:
    """Numbers correctly rounded, as an array or one float; None if that cannot be done all at once."""
    if type(value) is Floats:
        return value.numbers
    if type(value) is Inexact:
        return value.value
    if type(value) is Mixed:
        others = as_floats(value.exact)
        return None if others is None else np.where(value.is_float, as_floats(value.floats), others)
    exact = fractional(value)
    return None if exact is None or max(extent(exact)) > EXACT_IN_FLOATS else exact.top / exact.bottom


def mixed_parts(numbers: Value) -> tuple[Any, Value, Value]:
    """What a `Mixed` would hold for some numbers."""
    if type(numbers) is Mixed:
        return numbers.is_float, numbers.floats, numbers.exact
    return (True, numbers, 0) if type(numbers) in (Floats, Inexact) else (False, Inexact(0.0), numbers)


def column(code: Array, table: Sequence[Value]) -> Value:
    """The values `table[code]`, in the form that is quickest to work on."""
    if len(table) == 1:
        return table[0]
    kinds = set(map(type, table))
    if kinds == {int} and (low := min(table)) > -LARGEST and (high := max(table)) < LARGEST:
        return low if low == high else Scaled(np.array(table)[code], 1, low, high)
    if kinds == {Truth}:
        return Truths(np.array([value is TRUE for value in table])[code])
    if kinds == {Inexact}:
        return Floats(np.array([each.value for each in table])[code])
    if Inexact in kinds and kinds <= {Inexact, int, Fraction}:
        is_float, floats, exact = zip(*map(mixed_parts, table), strict=True)
        return Mixed(np.array(is_float)[code], column(code, floats), column(code, exact))
    if kinds <= {int, Fraction} and (parts := aligned(table)):
        tops = [part.top for part in parts]
        return Scaled(np.array(tops)[code], parts[0].bottom, min(tops), max(tops))
    if kinds <= LISTS and len(set(map(len, table))) == 1 and len(table[0]) <= LONGEST_LIST and _are_small(table):
        return list_of([column(code, position) for position in zip(*table, strict=True)])
    numbers: dict[Value, int] = {}
    codes = [numbers.setdefault(value, len(numbers)) for value in table]
    return table[0] if len(numbers) == 1 else Coded(np.array(codes)[code], list(numbers))


def _are_small(lists: Sequence[Value]) -> bool:
    return all(type(each) is tuple or each.size <= LONGEST_LIST for each in lists)


def listed(values: Sequence[Value]) -> Value:
    """Single values as a column. Most are the same few objects, and identity is far cheaper to hash than a fraction."""
    if {int}.issuperset(map(type, values)):
        return column(np.arange(len(values)), values)
    _, first, code = np.unique(np.fromiter(map(id, values), np.int64), return_index=True, return_inverse=True)
    return column(code, [values[position] for position in first.tolist()])


def ragged(code: Array, lists: Sequence[Sequence[Value]]) -> Ragged:
    """The lists `lists[code]`."""
    starts = starts_of([len(each) for each in lists])
    if starts[-1] > MAX_CELLS:
        raise Unfit
    items = [item for each in lists for item in each]
    return Ragged(column(np.arange(len(items)), items) if items else 0, starts[code], np.diff(starts)[code])
