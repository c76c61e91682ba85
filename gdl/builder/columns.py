"""Columns: one value for each row of a frontier. A single value stands for the same value in every row."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl.builder.values import FALSE, LISTS, TRUE, Env, Truth, Value, holds, make_list, weight
from gdl.model.arrays import Bools

Array = NDArray[Any]
LARGEST = 1 << 60
"""Whole numbers below this are held in int64, which leaves room for one addition."""
MAX_CELLS = 1 << 22
LONGEST_LIST = 32


class Unfit(Exception):
    """These rows cannot be evaluated as columns, or not so many at once."""


class Column:
    __slots__ = ("size",)
    size: int

    def take(self, rows: Array) -> Column:
        raise NotImplementedError

    def tolist(self) -> list[Value]:
        raise NotImplementedError

    def digits(self) -> list[tuple[Array, int]]:
        """Arrays of numbers, each from 0 up to its radix, that tell different values apart."""
        raise NotImplementedError


class Scaled(Column):
    """Exact numbers `top / bottom`. Every top lies from `low` to `high`, which is how overflow is ruled out."""

    __slots__ = ("bottom", "high", "low", "top")

    def __init__(self, top: Any, bottom: int, low: int, high: int) -> None:
        self.top, self.bottom, self.low, self.high = top, bottom, low, high
        self.size = 0 if type(top) is int else len(top)

    def take(self, rows: Array) -> Scaled:
        return Scaled(self.top[rows], self.bottom, self.low, self.high)

    def tolist(self) -> list[Value]:
        tops, bottom = self.top.tolist(), self.bottom
        return [Fraction(top, bottom) if top % bottom else top // bottom for top in tops] if bottom > 1 else tops

    def digits(self) -> list[tuple[Array, int]]:
        return [(self.top - self.low, self.high - self.low + 1)]


class Truths(Column):
    __slots__ = ("mask",)

    def __init__(self, mask: Bools) -> None:
        self.mask, self.size = mask, len(mask)

    def take(self, rows: Array) -> Truths:
        return Truths(self.mask[rows])

    def tolist(self) -> list[Value]:
        return [TRUE if each else FALSE for each in self.mask.tolist()]

    def digits(self) -> list[tuple[Array, int]]:
        return [(self.mask.astype(np.int64), 2)]


class Coded(Column):
    """Values of any kind, as positions in a table."""

    __slots__ = ("code", "table")

    def __init__(self, code: Array, table: Sequence[Value]) -> None:
        self.code, self.table, self.size = code, table, len(code)

    def take(self, rows: Array) -> Coded:
        return Coded(self.code[rows], self.table)

    def tolist(self) -> list[Value]:
        return list(map(self.table.__getitem__, self.code.tolist()))

    def digits(self) -> list[tuple[Array, int]]:
        return [(self.code, len(self.table))]


class Lists(Column):
    """Lists of one length, as a list of values of which at least one is a column."""

    __slots__ = ("cells", "items")

    def __init__(self, items: Sequence[Value], size: int) -> None:
        self.items, self.size = tuple(items), size
        self.cells: int = sum([item.cells if type(item) is Lists else 1 for item in items])
        if self.cells * size > MAX_CELLS:
            raise Unfit

    def take(self, rows: Array) -> Lists:
        return Lists(take(self.items, rows), len(rows))

    def tolist(self) -> list[Value]:
        return [make_list(row) for row in rows_of(self.items, self.size)]

    def digits(self) -> list[tuple[Array, int]]:
        return [digit for item in self.items if isinstance(item, Column) for digit in item.digits()]


COLUMNS = frozenset({Scaled, Truths, Coded, Lists})
COMPOUND = COLUMNS | LISTS


def any_column(values: Sequence[Value]) -> bool:
    return not COLUMNS.isdisjoint(map(type, values))


def width(values: Sequence[Value]) -> int:
    return next(value.size for value in values if isinstance(value, Column))


def list_of(values: Sequence[Value]) -> Value:
    if COMPOUND.isdisjoint(map(type, values)):
        return tuple(values)
    return Lists(values, width(values)) if any_column(values) else make_list(values)


def take(values: Sequence[Value], rows: Array) -> Env:
    return tuple([value.take(rows) if isinstance(value, Column) else value for value in values])


def rows_of(values: Sequence[Value], size: int) -> list[Env]:
    """Each row as single values."""
    return list(zip(*[v.tolist() if isinstance(v, Column) else [v] * size for v in values], strict=True)) or [()] * size


def integers(array: Array) -> Scaled:
    return Scaled(array, 1, int(array.min()), int(array.max()))


def scaled(value: Value) -> Scaled | None:
    """An exact number or a column of them, in one form. A single number has an int for its `top`."""
    kind = type(value)
    if kind is Scaled:
        return value  # type: ignore[no-any-return]
    if kind is int:
        return Scaled(value, 1, value, value) if -LARGEST < value < LARGEST else None
    if kind is Fraction:
        top, bottom = value.as_integer_ratio()
        return Scaled(top, bottom, top, top) if abs(top) < LARGEST > bottom else None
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


def column(code: Array, table: Sequence[Value]) -> Value:
    """The values `table[code]`, in the form that is quickest to work on."""
    if len(table) == 1:
        return table[0]
    kinds = set(map(type, table))
    if kinds == {int} and min(table) > -LARGEST and max(table) < LARGEST:
        return Scaled(np.array(table)[code], 1, min(table), max(table))
    if kinds == {Truth}:
        return Truths(np.array([value is TRUE for value in table])[code])
    if kinds <= {int, Fraction} and (parts := aligned(table)):
        tops = [part.top for part in parts]
        return Scaled(np.array(tops)[code], parts[0].bottom, min(tops), max(tops))
    if kinds == {tuple} and len(set(map(len, table))) == 1 and len(table[0]) <= LONGEST_LIST:
        return list_of([column(code, position) for position in zip(*table, strict=True)])
    numbers: dict[Value, int] = {}
    return Coded(np.array([numbers.setdefault(value, len(numbers)) for value in table])[code], list(numbers))


def compress(key: Array, radix: int) -> tuple[Array, Array]:
    """A code from 0 for each key, equal for equal keys, and a row that has each code."""
    if radix > 8 * len(key) + 4096:
        keys, code = np.unique(key, return_inverse=True)
        count = len(keys)
    else:
        table = np.zeros(radix, np.int64)
        table[key] = 1
        present = table.nonzero()[0]
        count = len(present)
        table[present] = np.arange(count)
        code = table[key]
    example = np.empty(count, np.int64)
    example[code] = np.arange(len(key))
    return code, example


def codes_of(values: Sequence[Value]) -> tuple[Array, Array]:
    """`compress` for the rows of some values."""
    digits = [digit for value in values if isinstance(value, Column) for digit in value.digits()]
    key, radix = digits[0]
    for digit, base in digits[1:]:
        if radix * base >= LARGEST:
            (key, keys), (digit, others) = compress(key, radix), compress(digit, base)
            radix, base = len(keys), len(others)
        key, radix = key * base + digit, radix * base
    return compress(key, radix)


def distinct(values: Sequence[Value]) -> tuple[Array, list[Env]]:
    """The distinct rows of some values, and which of them each row is."""
    code, example = codes_of(values)
    return code, rows_of(take(values, example), len(example))


def tabled(value: Value, size: int) -> tuple[Array, list[Value]]:
    """Any value as `table[code]`."""
    if not isinstance(value, Column):
        return np.zeros(size, np.int64), [value]
    code, example = codes_of([value])
    return code, value.take(example).tolist()


def spread(value: Value, size: int) -> Array:
    """A whole number, or a column of them, as an array."""
    return value.top if type(value) is Scaled else np.full(size, value)


def by_distinct(operation: Callable[..., Value], values: Sequence[Value]) -> Value:
    """Any operation on single values, done once for each distinct row."""
    if not any_column(values):
        return operation(*values)
    code, rows = distinct(values)
    results, room = [], MAX_CELLS
    for row in rows:
        results.append(result := operation(*row))
        if (room := room - weight(result)) < 0:
            raise Unfit
    return column(code, results)


def concatenate(values: Sequence[Value], sizes: Sequence[int]) -> Value:
    """One value whose rows are those of all the values, in turn."""
    kinds = set(map(type, values))
    if COLUMNS.isdisjoint(kinds):
        if values.count(values[0]) == len(values):
            return values[0]
        return column(np.arange(len(values)).repeat(sizes), values)
    if len(values) == 1:
        return values[0]
    if kinds <= {Scaled, int, Fraction} and (parts := aligned(values)):
        top = np.concatenate([p.top if p.size else np.full(n, p.top) for p, n in zip(parts, sizes, strict=True)])
        return Scaled(top, parts[0].bottom, min([p.low for p in parts]), max([p.high for p in parts]))
    if kinds <= {Truths, Truth}:
        return Truths(np.concatenate([mask_of(value, size) for value, size in zip(values, sizes, strict=True)]))
    if kinds <= {Lists, tuple}:
        lists = [value.items if type(value) is Lists else value for value in values]
        if len(set(map(len, lists))) == 1:
            return list_of([concatenate(position, sizes) for position in zip(*lists, strict=True)])
    codes: list[Array] = []
    table: list[Value] = []
    for value, size in zip(values, sizes, strict=True):
        code, found = tabled(value, size)
        codes.append(code + len(table))
        table += found
    return column(np.concatenate(codes), table)


def mask_of(condition: Value, size: int) -> Bools:
    if type(condition) is Truths:
        return condition.mask
    if isinstance(condition, Column):
        code, rows = distinct([condition])
        return np.array([holds(row[0]) for row in rows])[code]
    return np.full(size, holds(condition))


def split(condition: Value) -> bool | tuple[Array, Array]:
    """The rows where a condition holds and those where it does not, or a bool if all rows agree."""
    if not isinstance(condition, Column):
        return holds(condition)
    mask = mask_of(condition, condition.size)
    count = np.count_nonzero(mask)
    return (mask.nonzero()[0], (~mask).nonzero()[0]) if 0 < count < len(mask) else bool(count)


def either(condition: Value, env: Env, then: Callable[[Env], Value], otherwise: Callable[[Env], Value]) -> Value:
    """`then` in the rows where the condition holds and `otherwise` in the rest, each evaluated only there."""
    sides = split(condition)
    if isinstance(sides, bool):
        return then(env) if sides else otherwise(env)
    yes, no = sides
    joined = concatenate([then(take(env, yes)), otherwise(take(env, no))], [len(yes), len(no)])
    position = np.empty(condition.size, np.int64)
    position[np.concatenate(sides)] = np.arange(condition.size)
    return take([joined], position)[0]
