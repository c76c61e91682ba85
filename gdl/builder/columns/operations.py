"""Short cuts for operations on columns. One that returns None leaves the work to the single-value operation."""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np

from gdl.builder.columns.kinds import (
    COLUMNS,
    LARGEST,
    LONGEST_LIST,
    Coded,
    Lists,
    Mixed,
    Ragged,
    Ratios,
    Scaled,
    Truths,
    aligned,
    column,
    integers,
    list_of,
    scaled,
    take,
    take_one,
    width,
)
from gdl.builder.columns.numbers import on_floats, on_ratios
from gdl.builder.columns.rows import (
    FLOATING,
    NUMBERS,
    SMALL_TABLE,
    by_distinct,
    codes_of,
    concatenate,
    even,
    groups_of,
    mask_of,
    merge,
)
from gdl.builder.limits import Fault
from gdl.builder.operations import COMPARISONS, OPERATIONS, Operation
from gdl.builder.values import Truth, Value

FEW_DIVISORS = 32
"""So few are likely to have a common multiple that fits."""
HIGHEST_POWER = 8


def apply(name: str, *values: Value) -> Value:
    """The operator or function with that name, on single values or columns."""
    if COLUMNS.isdisjoint(map(type, values)):
        return OPERATIONS[name](*values)
    result = SHORT_CUTS[name](*values) if name in SHORT_CUTS else None
    if result is None:
        kinds = set(map(type, values))
        if Ragged in kinds:
            result = _on_ragged(name, values)
        elif Mixed in kinds:
            result = _on_mixed(name, values)
        elif not FLOATING.isdisjoint(kinds) or name in ("sqrt", "exp", "log", "normal_cdf"):
            result = on_floats(name, values)
        elif Ratios in kinds:
            result = on_ratios(name, values)
    return by_distinct(OPERATIONS[name], values) if result is None else result


def _on_mixed(name: str, values: Sequence[Value]) -> Value:
    """The rows with floats are taken apart from those with exact numbers."""
    position = list(map(type, values)).index(Mixed)
    mixed, own = values[position], list(values)
    groups, results = groups_of(mixed.is_float.astype(np.int64)), []
    for rows in groups:
        own[position] = mixed.floats if mixed.is_float[rows[0]] else mixed.exact
        results.append(apply(name, *take(own, rows)))
    return merge(results, groups)


def _on_ragged(name: str, values: Sequence[Value]) -> Value:
    """Lists that differ in length are taken one length at a time, unless there is a quicker way."""
    position = list(map(type, values)).index(Ragged)
    lists = values[position]
    if name == "len":
        return integers(lists.length)
    if name == "[]" and position == 0 and (index := _whole(values[1])):
        return lists.at(index.top) if np.all((index.top >= 0) & (index.top < lists.length)) else None
    if len(values) == 1 and (result := _reduced(name, lists)) is not None:
        return result
    groups, results = groups_of(lists.length), []
    for rows in groups:
        own = list(take(values, rows))
        own[position] = even(own[position])
        results.append(apply(name, *own))
    return merge(results, groups)


def _reduced(name: str, lists: Ragged) -> Value:
    if name not in ("sum", "any", "all", "min", "max") or type(lists.items) not in (Scaled, Truths):
        return None
    items, starts = lists.packed()
    numbers, longest = scaled(items), int(lists.length.max())
    assert numbers
    if name in ("min", "max"):
        if not lists.length.all():
            return None
        tops = (np.minimum if name == "min" else np.maximum).reduceat(numbers.top, starts[:-1])
        return Scaled(tops, numbers.bottom, numbers.low, numbers.high)
    sums = np.diff(np.append(0, numbers.top.cumsum())[starts])  # right even if the running sum wraps around
    if name == "sum":
        return _fitting(sums, numbers.bottom, min(numbers.low, 0) * longest, max(numbers.high, 0) * longest)
    return Truths(sums > 0 if name == "any" else sums == lists.length) if type(items) is Truths else None


def _whole(value: Value) -> Scaled | None:
    number = scaled(value)
    return number if number and number.bottom == 1 else None


def _items(value: Value) -> Sequence[Value] | None:
    if type(value) is Lists:
        return value.items
    return value if isinstance(value, tuple) and len(value) <= LONGEST_LIST else None


def _fitting(top: Any, bottom: int, low: int, high: int) -> Scaled | None:
    """A result, unless it may have overflowed."""
    return Scaled(top, bottom, low, high) if low > -LARGEST and high < LARGEST and bottom < LARGEST else None


def _add(a: Value, b: Value) -> Value:
    if type(a) is int:
        a, b = b, a
    if type(a) is Scaled and type(b) is int and abs(shift := b * a.bottom) < LARGEST:
        return _fitting(a.top + shift, a.bottom, a.low + shift, a.high + shift) if b else a
    if parts := aligned((a, b)):
        x, y = parts
        return _fitting(x.top + y.top, x.bottom, x.low + y.low, x.high + y.high)
    left, right = _items(a), _items(b)
    return None if left is None or right is None else list_of([*left, *right])


def _subtract(a: Value, b: Value) -> Value:
    if type(a) is Scaled and type(b) is int:
        return _add(a, -b)
    if parts := aligned((a, b)):
        x, y = parts
        return _fitting(x.top - y.top, x.bottom, x.low - y.high, x.high - y.low)
    return None


def _multiply(a: Value, b: Value) -> Value:
    x, y = scaled(a), scaled(b)
    if x is None or y is None:
        return None
    corners = x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high
    return _fitting(x.top * y.top, x.bottom * y.bottom, min(corners), max(corners))


def _divide(a: Value, b: Value) -> Value:
    if not (scaled(a) and scaled(b)):
        return None
    if type(b) is Scaled and b.high - b.low >= FEW_DIVISORS and len(codes_of([b])[1]) > FEW_DIVISORS:
        return on_ratios("/", (a, b))
    return apply("*", a, by_distinct(OPERATIONS["/"], (1, b)))


def _power(base: Value, exponent: Value) -> Value:
    if type(base) not in (Scaled, Ratios):
        return None
    if type(exponent) is Fraction:
        return on_floats("^", (base, exponent))
    if type(exponent) is not int or not 0 < abs(exponent) <= HIGHEST_POWER:
        return None
    result = reduce(partial(apply, "*"), [base] * abs(exponent))
    return result if exponent > 0 else apply("/", 1, result)


def _sign(value: Value) -> Value:
    return Scaled(np.sign(value.top), 1, -1, 1) if type(value) in (Scaled, Ratios) else None


def _floor(value: Value) -> Value:
    return integers(value.top // value.bottom) if type(value) in (Scaled, Ratios) else None


def _ceil(value: Value) -> Value:
    return integers(-(-value.top // value.bottom)) if type(value) in (Scaled, Ratios) else None


def _round(value: Value) -> Value:
    if type(value) not in (Scaled, Ratios):
        return None
    return integers(np.sign(value.top) * ((2 * np.abs(value.top) + value.bottom) // (2 * value.bottom)))


def _floor_divide(a: Value, b: Value) -> Value:
    if (parts := aligned((a, b))) and np.all(parts[1].top):
        x, y = parts
        size = max(-x.low, x.high)
        low, high = (min(x.low // y.low, 0), max(x.high // y.low, 0)) if y.low > 0 else (-size, size)
        return Scaled(x.top // y.top, 1, low, high)
    return None


def _remainder(a: Value, b: Value) -> Value:
    if (parts := aligned((a, b))) and np.all(parts[1].top):
        x, y = parts
        return Scaled(x.top % y.top, x.bottom, min(y.low + 1, 0), max(y.high - 1, 0))
    return None


def _comparison(sign: str) -> Operation:
    test = COMPARISONS[sign]

    def compare(a: Value, b: Value) -> Value:
        if type(a) is Scaled and type(b) is int:
            return Truths(test(a.top, b * a.bottom))
        if (type(a) in (Truth, Truths)) != (type(b) in (Truth, Truths)):
            return None
        if type(a) is Coded and type(b) is str and len(a.table) <= SMALL_TABLE and {str} == set(map(type, a.table)):
            return Truths(np.array([test(text, b) for text in a.table])[a.code])
        if (left := _items(a)) is not None and (right := _items(b)) is not None:
            return _compare_lists(sign, left, right, width((a, b)))
        parts = aligned((a, b))
        return Truths(test(parts[0].top, parts[1].top)) if parts else None

    return compare


def _compare_lists(sign: str, left: Sequence[Value], right: Sequence[Value], size: int) -> Value:
    """Lists go by their first difference, and then by length."""
    holds = np.full(size, COMPARISONS[sign](len(left), len(right)))
    try:
        for a, b in reversed(list(zip(left, right, strict=False))):
            there = sign == "!=" if sign in ("==", "!=") else mask_of(apply(sign, a, b), size)
            holds = np.where(mask_of(apply("==", a, b), size), holds, there)
    except Fault:  # items after the first difference need not be of one kind
        return None
    return Truths(holds)


def _extreme(name: str, pick: Callable[..., int], picks: Callable[[Any, Any], Any]) -> Operation:
    def extreme(*values: Value) -> Value:
        if len(values) != 2:
            among = values if len(values) > 2 else _items(values[0])
            return reduce(lambda a, b: apply(name, a, b), among) if among and len(among) > 1 else None
        if parts := aligned(values):
            x, y = parts
            return Scaled(picks(x.top, y.top), x.bottom, pick(x.low, y.low), pick(x.high, y.high))
        kinds, (a, b) = set(map(type, values)), values
        if kinds <= NUMBERS and not kinds <= FLOATING:  # each row keeps the kind of number that it picks
            return _where(mask_of(apply("<" if name == "min" else ">", b, a), width(values)), b, a)
        return None

    return extreme


def _clamp(value: Value, low: Value, high: Value) -> Value:
    if type(value) is Scaled and value.bottom == 1 and type(low) is int is type(high):
        if not -LARGEST < low <= high < LARGEST:
            return None
        if value.low < low:
            value = Scaled(np.maximum(value.top, low), 1, low, max(value.high, low))
        if value.high > high:
            value = Scaled(np.minimum(value.top, high), 1, min(value.low, high), high)
        return value
    values = value, low, high
    if NUMBERS.issuperset(map(type, values)) and mask_of(apply("<=", low, high), width(values)).all():
        return apply("min", apply("max", value, low), high)
    return None


def _abs(value: Value) -> Value:
    x = scaled(value)
    return x and Scaled(np.abs(x.top), x.bottom, 0, max(-x.low, x.high))


def _fold(name: str, start: int) -> Operation:
    return lambda xs: reduce(lambda a, b: apply(name, a, b), xs.items, start) if type(xs) is Lists else None


def _quantifier(join: Callable[[Any, Any], Any]) -> Operation:
    return lambda xs: Truths(reduce(join, [mask_of(x, xs.size) for x in xs.items])) if type(xs) is Lists else None


def _contains(value: Value, among: Value) -> Value:
    if type(among) is Lists:
        return apply("any", list_of([apply("==", item, value) for item in among.items]))
    if not isinstance(among, tuple) or not among or type(value) not in (Scaled, Lists):
        return None
    count = len(among)
    both = concatenate([column(np.arange(count), among), value], [count, value.size])
    leaves = both.items if type(both) is Lists else [both]
    if not {Scaled, int}.issuperset(map(type, leaves)):
        return None
    code, _ = codes_of(leaves)
    return Truths(np.isin(code[count:], code[:count]))


def _is_index(index: Value, sequence: Sequence[Value]) -> bool:
    if type(index) is Scaled:
        return bool(index.bottom == 1 and index.top.min() >= 0 and index.top.max() < len(sequence))
    return type(index) is int and 0 <= index < len(sequence)


def _item_at(sequence: Value, index: Value) -> Value:
    if type(sequence) is not Lists or not _is_index(index, sequence.items):
        return None
    if type(index) is int:
        return sequence.items[index]
    groups = groups_of(index.top)
    return merge([take_one(sequence.items[index.top[rows[0]]], rows) for rows in groups], groups)


def _replace(sequence: Value, index: Value, value: Value) -> Value:
    old = _items(sequence)
    if old is None or not _is_index(index, old):
        return None
    if type(index) is int:
        return list_of([*old[:index], value, *old[index + 1 :]])
    return list_of([_where(index.top == position, value, item) for position, item in enumerate(old)])


def _where(mask: Any, a: Value, b: Value) -> Value:
    if type(a) in (Scaled, int) and type(b) in (Scaled, int) and (parts := aligned((a, b))):
        x, y = parts
        return Scaled(np.where(mask, x.top, y.top), x.bottom, min(x.low, y.low), max(x.high, y.high))
    if mask.all() or not mask.any():
        return a if mask[0] else b
    yes, no = mask.nonzero()[0], (~mask).nonzero()[0]
    return merge([take_one(a, yes), take_one(b, no)], [yes, no])


def _sorted(sequence: Value) -> Value:
    if type(sequence) is not Lists or not {Scaled, int}.issuperset(map(type, sequence.items)):
        return None
    if parts := aligned(sequence.items):
        size, low, high = width(sequence.items), min(p.low for p in parts), max(p.high for p in parts)
        tops = np.sort([np.broadcast_to(part.top, size) for part in parts], axis=0)
        return Lists([Scaled(top, parts[0].bottom, low, high) for top in tops], size)
    return None


SHORT_CUTS: dict[str, Operation] = {
    "+": _add,
    "-": _subtract,
    "*": _multiply,
    "/": _divide,
    "^": _power,
    "sign": _sign,
    "floor": _floor,
    "ceil": _ceil,
    "round": _round,
    "//": _floor_divide,
    "%": _remainder,
    **{sign: _comparison(sign) for sign in COMPARISONS},
    "in": _contains,
    "not in": lambda value, among: apply("not", apply("in", value, among)),
    "not": lambda condition: Truths(~mask_of(condition, condition.size)),
    "[]": _item_at,
    "min": _extreme("min", min, np.minimum),
    "max": _extreme("max", max, np.maximum),
    "clamp": _clamp,
    "abs": _abs,
    "sum": _fold("+", 0),
    "product": _fold("*", 1),
    "len": lambda xs: len(xs.items) if type(xs) is Lists else None,
    "any": _quantifier(operator.or_),
    "all": _quantifier(operator.and_),
    "sorted": _sorted,
    "replace": _replace,
}
