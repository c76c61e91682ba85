"""Short cuts for operations on columns. One that returns None leaves the work to the single-value operation."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from gdl.builder.columns import (
    LARGEST,
    LONGEST_LIST,
    Lists,
    Scaled,
    Truths,
    aligned,
    any_column,
    by_distinct,
    either,
    list_of,
    mask_of,
    scaled,
    width,
)
from gdl.builder.operations import COMPARISONS, OPERATIONS, Operation
from gdl.builder.values import Truth, Value


def apply(name: str, *values: Value) -> Value:
    """The operator or function with that name, on single values or columns."""
    if not any_column(values):
        return OPERATIONS[name](*values)
    result = SHORT_CUTS[name](*values) if name in SHORT_CUTS else None
    return by_distinct(OPERATIONS[name], values) if result is None else result


def _items(value: Value) -> Sequence[Value] | None:
    if type(value) is Lists:
        return value.items
    return value if isinstance(value, tuple) and len(value) <= LONGEST_LIST else None


def _fitting(top: Any, bottom: int, low: int, high: int) -> Scaled | None:
    """A result, unless it may have overflowed."""
    return Scaled(top, bottom, low, high) if low > -LARGEST and high < LARGEST > bottom else None


def _add(a: Value, b: Value) -> Value:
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
    return None if any_column([b]) else _multiply(a, OPERATIONS["/"](1, b))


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


def _comparison(test: Callable[[Any, Any], Any]) -> Operation:
    def compare(a: Value, b: Value) -> Value:
        if (type(a) in (Truth, Truths)) != (type(b) in (Truth, Truths)):
            return None
        parts = aligned((a, b))
        return Truths(test(parts[0].top, parts[1].top)) if parts else None

    return compare


def _extreme(name: str, pick: Callable[..., int], picks: Callable[[Any, Any], Any]) -> Operation:
    def extreme(*values: Value) -> Value:
        if len(values) != 2:
            among = values if len(values) > 2 else _items(values[0])
            return reduce(lambda a, b: apply(name, a, b), among) if among and len(among) > 1 else None
        if parts := aligned(values):
            x, y = parts
            return Scaled(picks(x.top, y.top), x.bottom, pick(x.low, y.low), pick(x.high, y.high))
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
    parts = aligned((low, high))
    if parts and np.all(parts[0].top <= parts[1].top) and scaled(value):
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
    if type(among) is not Lists:
        return None
    return apply("any", list_of([apply("==", value, item) for item in among.items]))


def _is_index(index: Value, sequence: Sequence[Value]) -> bool:
    if type(index) is Scaled:
        return bool(index.bottom == 1 and index.top.min() >= 0 and index.top.max() < len(sequence))
    return type(index) is int and 0 <= index < len(sequence)


def _item_at(sequence: Value, index: Value) -> Value:
    if type(sequence) is not Lists or not _is_index(index, sequence.items):
        return None
    if type(index) is int:
        return sequence.items[index]
    result = sequence.items[0]
    for position, item in enumerate(sequence.items[1:], 1):
        result = _where(index.top == position, item, result)
    return result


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
    return either(Truths(mask), (a, b), operator.itemgetter(0), operator.itemgetter(1))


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
    "//": _floor_divide,
    "%": _remainder,
    **{sign: _comparison(test) for sign, test in COMPARISONS.items()},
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
