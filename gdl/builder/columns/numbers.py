"""Operations on columns of floats and of ratios. One that returns None leaves the work to single values."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gdl.builder.columns.kinds import (
    LARGEST,
    Array,
    Floats,
    Ratios,
    Truths,
    as_floats,
    extent,
    fractional,
    integers,
)
from gdl.builder.columns.rows import FLOATING
from gdl.builder.operations import COMPARISONS
from gdl.builder.values import Truth, Value

WORTH_REDUCING = 1 << 26


def _round(x: Array) -> Any:
    """Halves go away from 0."""
    whole = np.trunc(x)
    return whole + np.trunc(2 * (x - whole))


def _normal_cdf(x: Array, mean: Array, sd: Array) -> Any:
    # NumPy has no error function, and importing SciPy would take longer than most models do.
    distances = (mean - x) / (np.where(sd > 0, sd, np.nan) * math.sqrt(2))
    return np.fromiter(map(math.erfc, distances.tolist()), float) / 2


ON_FLOATS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "normal_cdf": _normal_cdf,
}
TO_WHOLE: dict[str, Callable[..., Any]] = {"floor": np.floor, "ceil": np.ceil, "round": _round, "sign": np.sign}


def on_floats(name: str, values: Sequence[Value]) -> Value:
    numbers = list(map(as_floats, values))
    if any(each is None for each in numbers):
        return None
    if name in ON_FLOATS:
        with np.errstate(all="ignore"):
            result = ON_FLOATS[name](*numbers)
        return Floats(result) if np.isfinite(result).all() else None
    if name in TO_WHOLE and np.abs(numbers[0]).max() < LARGEST:
        return integers(TO_WHOLE[name](numbers[0]).astype(np.int64))
    if name in COMPARISONS and {Truth, Truths}.isdisjoint(map(type, values)):
        # A fraction may equal a float only after it is rounded.
        is_rounded = any(exact and extent(exact)[1] > 1 for exact in map(fractional, values))
        return None if is_rounded and np.equal(*numbers).any() else Truths(COMPARISONS[name](*numbers))
    if name in ("min", "max") and len(values) == 2 and FLOATING.issuperset(map(type, values)):
        return Floats((np.minimum if name == "min" else np.maximum)(*numbers))
    return None


def on_ratios(name: str, values: Sequence[Value]) -> Value:
    """For exact numbers, of which at least one is a column."""
    x, y = fractional(values[0]), fractional(values[-1])
    if x is None or y is None or len(values) != 2:
        return None
    (x_top, x_bottom), (y_top, y_bottom) = extent(x), extent(y)
    if max(x_top * y_bottom + y_top * x_bottom, x_bottom * y_bottom, x_top * y_top * (name == "*")) >= LARGEST:
        return None
    if name == "*":
        return _ratios(x.top * y.top, x.bottom * y.bottom)
    left, right = x.top * y.bottom, y.top * x.bottom
    if name in ("+", "-"):
        return _ratios(left + right if name == "+" else left - right, x.bottom * y.bottom)
    if name == "/" and np.all(right):
        return _ratios(left * np.sign(right), abs(right))
    if name in COMPARISONS and {Truth, Truths}.isdisjoint(map(type, values)):
        return Truths(COMPARISONS[name](left, right))
    return None


def _ratios(top: Any, bottom: Any) -> Ratios:
    result = Ratios(*np.broadcast_arrays(top, bottom))
    return result.in_lowest_terms() if max(extent(result)) > WORTH_REDUCING else result
