"""Finding equal rows of columns, and splitting and joining rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from gdl.builder.columns.kinds import (
    COLUMNS,
    LARGEST,
    MAX_CELLS,
    Array,
    Coded,
    Column,
    Floats,
    Lists,
    Mixed,
    Ragged,
    Ratios,
    Scaled,
    Truths,
    Unfit,
    aligned,
    any_column,
    as_floats,
    column,
    fractional,
    list_of,
    mixed_parts,
    ragged,
    rows_of,
    take,
    take_one,
)
from gdl.builder.values import LISTS, Inexact, Truth, Value, Values, holds, weight
from gdl.model.arrays import Bools, starts_of

EXACT, FLOATING = frozenset({Scaled, Ratios, int, Fraction}), frozenset({Floats, Inexact})
NUMBERS = EXACT | FLOATING | {Mixed}
SMALL_TABLE = 16
"""An operation is tried on the whole of a table this small, without finding which entries are in use."""


def sort(key: Array) -> tuple[Array, Array]:
    """Keys from 0 in order, and where each stood. Sorting numbers is several times faster than `argsort`."""
    bits = len(key).bit_length()
    if int(key.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(key, kind="stable")
        return key[order], order
    packed = np.left_shift(key, bits, dtype=np.int64)
    packed |= np.arange(len(key))
    packed.sort()
    return packed >> bits, packed & (1 << bits) - 1


def inverse(order: Array) -> Array:
    """The permutation that undoes one."""
    place = np.empty(len(order), np.int64)
    place[order] = np.arange(len(order))
    return place


def compress(key: Array, radix: int) -> tuple[Array, Array]:
    """A code from 0 for each key, in the order of the keys, and a row that has each code."""
    if radix > 8 * len(key) + 4096:
        keys, order = sort(key)
        is_first = np.append(True, keys[1:] != keys[:-1])
        code = np.empty(len(key), np.int64)
        code[order] = is_first.cumsum() - 1
        return code, order[is_first]
    table = np.full(radix, -1)
    table[key] = np.arange(len(key))
    present = (table >= 0).nonzero()[0]
    example = table[present]
    table[present] = np.arange(len(present))
    return table[key], example


def codes_of(values: Sequence[Value]) -> tuple[Array, Array]:
    """`compress` for the rows of some values, of which at least one is a column."""
    digits = [digit for value in values if isinstance(value, Column) for digit in value.digits()]
    key, radix = digits[0]
    for digit, base in digits[1:]:
        if radix * base >= LARGEST:
            (key, keys), (digit, others) = compress(key, radix), compress(digit, base)
            radix, base = len(keys), len(others)
        key, radix = np.multiply(key, base, dtype=np.int64), radix * base
        key += digit
    return compress(key, radix)


def distinct(values: Sequence[Value]) -> tuple[Array, list[Values]]:
    """The distinct rows of some values, and which of them each row is."""
    code, example = codes_of(values)
    return code, rows_of(take(values, example), len(example))


def tabled(value: Value, size: int) -> tuple[Array, list[Value]]:
    """Any value as `table[code]`."""
    if not isinstance(value, Column):
        return np.zeros(size, np.int64), [value]
    code, example = codes_of([value])
    return code, value.take(example).tolist()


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


def groups_of(code: Array) -> list[Array]:
    """The rows that have each code, for the codes that are in use."""
    codes, order = sort(code)
    return np.split(order, np.flatnonzero(codes[1:] != codes[:-1]) + 1)


def merge(values: Sequence[Value], groups: Sequence[Array]) -> Value:
    """One value that is each of those values in its group of rows."""
    joined = concatenate(values, list(map(len, groups)))
    return joined.take(inverse(np.concatenate(groups))) if isinstance(joined, Column) else joined


def even(lists: Ragged) -> Value:
    """Lists that all have one length, with a column for each item."""
    return list_of([lists.at(position) for position in range(lists.length[0])])


def as_ragged(value: Value, size: int) -> Ragged:
    """Values that are all lists."""
    if type(value) is Ragged:
        return value
    if type(value) is not Lists:
        return ragged(*tabled(value, size))
    length = len(value.items)
    by_position = concatenate(value.items, [size] * length)
    by_row = np.arange(size * length).reshape(length, size).T.ravel()
    return Ragged(take_one(by_position, by_row), np.arange(size) * length, np.full(size, length))


def concatenate(values: Sequence[Value], sizes: Sequence[int]) -> Value:
    """One value whose rows are those of all the values, in turn."""
    if len(values) == 1:
        return values[0]
    kinds = set(map(type, values))
    if COLUMNS.isdisjoint(kinds):
        if values.count(values[0]) == len(values):
            return values[0]
        return column(np.arange(len(values)).repeat(sizes), values)
    sized = list(zip(values, sizes, strict=True))
    if kinds <= {Scaled, int, Fraction} and (parts := aligned(values)):
        low, high = min([part.low for part in parts]), max([part.high for part in parts])
        return Scaled(_joined([part.top for part in parts], sizes), parts[0].bottom, low, high)
    if kinds <= FLOATING:
        return Floats(_joined(list(map(as_floats, values)), sizes))
    if Ratios in kinds and kinds <= EXACT and all(fractions := list(map(fractional, values))):
        return Ratios(*[_joined([getattr(each, field) for each in fractions], sizes) for field in ("top", "bottom")])
    if kinds <= NUMBERS and not kinds <= EXACT:
        is_float, floats, exact = zip(*map(mixed_parts, values), strict=True)
        return Mixed(_joined(is_float, sizes), concatenate(floats, sizes), concatenate(exact, sizes))
    if kinds <= {Truths, Truth}:
        return Truths(np.concatenate([mask_of(value, size) for value, size in sized]))
    if kinds <= {Lists, Ragged, *LISTS}:
        return _concatenate_lists(values, sizes)
    codes: list[Array] = []
    table: list[Value] = []
    for value, size in sized:
        is_small = type(value) is Coded and len(value.table) <= SMALL_TABLE
        code, found = (value.code, value.table) if is_small else tabled(value, size)
        codes.append(code + len(table))
        table += found
    return column(np.concatenate(codes), table)


def _joined(parts: Sequence[Any], sizes: Sequence[int]) -> Array:
    """Arrays in turn. A single number among them is repeated."""
    sized = zip(parts, sizes, strict=True)
    return np.concatenate([part if type(part) is np.ndarray else np.full(size, part) for part, size in sized])


def _concatenate_lists(values: Sequence[Value], sizes: Sequence[int]) -> Value:
    if Ragged not in map(type, values):
        lists = [value.items if type(value) is Lists else value for value in values]
        if len(set(map(len, lists))) == 1:
            return list_of([concatenate(position, sizes) for position in zip(*lists, strict=True)])
    parts = [as_ragged(value, size) for value, size in zip(values, sizes, strict=True)]
    length = np.concatenate([part.length for part in parts])
    filled = [(items, int(starts[-1])) for items, starts in map(Ragged.packed, parts) if starts[-1]]
    if not filled:
        return ()
    return Ragged(concatenate(*zip(*filled, strict=True)), starts_of(length)[:-1], length)


def mask_of(condition: Value, size: int) -> Bools:
    if type(condition) is Truths:
        return condition.mask
    if isinstance(condition, Column):
        code, table = tabled(condition, size)
        return np.array(list(map(holds, table)))[code]
    return np.full(size, holds(condition))


def split(condition: Value) -> bool | tuple[Array, Array]:
    """The rows where a condition holds and those where it does not, or a bool if all rows agree."""
    if not isinstance(condition, Column):
        return holds(condition)
    mask = mask_of(condition, condition.size)
    count = np.count_nonzero(mask)
    return (mask.nonzero()[0], (~mask).nonzero()[0]) if 0 < count < len(mask) else bool(count)
