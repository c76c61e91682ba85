"""Single values: int, Fraction, `Inexact`, `Truth`, str and tuple.

Values of different kinds are never equal in Python either, so any value can key a dict.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import attrs
import numpy as np

from gdl.builder import problems
from gdl.builder.limits import MAX_ITEMS, MAX_LIST_DEPTH, Fault, how_many
from gdl.diagnostics import Note, Span
from gdl.model.arrays import Number, to_fraction
from gdl.syntax.literals import normal, spell_number, write_string

Value = Any
"""A single value, or a column of them."""
Values = tuple[Value, ...]
Env = dict[int, Value]
"""The local variables in scope. Each is keyed by the `id` of the name that binds it."""


class Truth:
    """`true` or `false`. Python's own would equal 1 and 0."""

    __slots__ = ()

    def __reduce__(self) -> str:
        return "TRUE" if self is TRUE else "FALSE"


TRUE, FALSE = Truth(), Truth()


@attrs.frozen
class Inexact:
    """A floating-point number."""

    value: float


class Nested(tuple[Any, ...]):
    """A list that holds lists. It knows its full size, which sharing can make far larger than its memory."""

    size: int
    depth: int


EXACT_IN_FLOATS = 1 << 53
SMALLEST_FLOAT = 5e-324
LISTS = frozenset({tuple, Nested})
KINDS: dict[type, str] = {
    int: "number",
    Fraction: "number",
    Inexact: "number",
    Truth: "truth value",
    str: "string",
    tuple: "list",
    Nested: "list",
}


def make_list(items: Sequence[Value]) -> tuple[Value, ...]:
    if LISTS.isdisjoint(map(type, items)):
        return tuple(items)
    nested = Nested(items)
    inner = [item for item in items if isinstance(item, tuple)]
    nested.size = len(items) + sum(map(weight, inner))
    nested.depth = 1 + max(getattr(item, "depth", 1) for item in inner)
    check_count(nested.size)
    if nested.depth > MAX_LIST_DEPTH:
        raise Fault(problems.TOO_MANY_ITEMS, f"lists are nested more than {MAX_LIST_DEPTH} deep", "join them with `+`")
    return nested


def check_count(count: int) -> None:
    if count > MAX_ITEMS:
        message = f"this makes {how_many(count)} items, and the most is {MAX_ITEMS:,}"
        raise Fault(problems.TOO_MANY_ITEMS, message, "use a shorter list or loop")


def weight(value: Value) -> int:
    """Roughly the machine words that a value holds beyond its first."""
    kind = type(value)
    if kind is tuple:
        return len(value)
    if kind is int:
        return int(value.bit_length() >> 6)
    if kind is Fraction:
        return int(value.numerator.bit_length() + value.denominator.bit_length() >> 6)
    return int(value.size) if kind is Nested else 0


def number(value: Value) -> Any:
    """The Python number that a value counts as."""
    kind = type(value)
    if kind is int or kind is Fraction:
        return value
    if kind is Inexact:
        return value.value
    if kind is Truth:
        return int(value is TRUE)
    raise wrong("a number", value)


def whole(value: Value) -> int:
    result = number(value)
    if type(result) is not int:
        raise wrong("a whole number", value, "round it with `floor`, `ceil` or `round`, or divide with `//`")
    return result


def items(value: Value) -> Sequence[Value]:
    if not isinstance(value, tuple | range):
        raise wrong("a list", value, "write one as `[1, 2, 3]` or `1..3`")
    return value


def holds(value: Value) -> bool:
    if type(value) is not Truth:
        message = f"a condition must be true or false, but this is {describe(value)}"
        raise Fault(problems.NOT_A_CONDITION, message, "compare it with something, as in `x != 0`")
    return value is TRUE


def wrong(wanted: str, value: Value, fix: str = "") -> Fault:
    return Fault(problems.WRONG_VALUE, f"{wanted} is needed here, not {describe(value)}", fix)


def check_exact(values: Sequence[Value], role: str) -> None:
    for value in values:
        if type(value) is Inexact:
            message = f"{role} cannot be a floating-point number, and this is {value.value!r}"
            raise Fault(problems.INEXACT_VALUE, message, "make it exact, as in `round(100 * x) / 100`")
        if type(value) is Nested or (type(value) is tuple and Inexact in map(type, value)):
            check_exact(value, role)


def as_fraction(value: Value) -> int | Fraction:
    """A number with no rounding at all, so that sums of it do not depend on their order."""
    result = number(value)
    return Fraction(result) if type(result) is float else result


def rounded(value: Value) -> float:
    """A number as a model stores it."""
    try:
        return value.value + 0.0 if type(value) is Inexact else value.numerator / value.denominator + 0.0
    except OverflowError:
        raise too_large() from None


def too_large() -> Fault:
    return Fault(problems.PAST_FLOAT, "this number is too large for floating point", "keep it below 1e308")


def spell(value: Value, string: Callable[[str], str] = str) -> str:
    """A value as it stands in a name. `string` spells each string in it."""
    kind = type(value)
    if kind is str:
        return string(value)
    if kind is int and value.bit_length() < 64:
        return str(value)
    if kind is Truth:
        return "true" if value is TRUE else "false"
    if kind in LISTS:
        return f"[{', '.join([spell(item, string) for item in value])}]"
    return repr(value.value) if kind is Inexact else spell_number(value)


def spell_call(word: str, arguments: Sequence[Value], string: Callable[[str], str] = str) -> str:
    return f"{word}({', '.join([spell(value, string) for value in arguments])})" if arguments else word


def brief(value: Value) -> str:
    """A value for a message, cut short."""
    if isinstance(value, tuple | range):
        shown = [brief(item) for item in value[: 12 if weight(value) < 200 or type(value) is tuple else 1]]
        text = f"[{', '.join(shown + ['…'] * (len(value) > len(shown)))}]"
    else:
        text = spell(value, write_string) if type(value) in KINDS else "…"
    return text if len(text) <= 80 else f"{text[:60]}…{text[-10:]}"


def brief_call(word: str, arguments: Sequence[Value]) -> str:
    return f"{word}({', '.join(map(brief, arguments))})" if arguments else word


def in_call(word: str, arguments: Sequence[Value], span: Span | None) -> Note:
    return Note(f"in `{brief_call(word, arguments)}`", span)


def describe(value: Value) -> str:
    return f"the {KINDS.get(type(value), 'list')} {brief(value)}"


def from_python(thing: Any) -> Value:
    """The value of a parameter set from Python."""
    if isinstance(thing, bool | np.bool_):
        return TRUE if thing else FALSE
    if isinstance(thing, str):
        return normal(str(thing))
    if type(thing).__module__.partition(".")[0] in ("pandas", "polars") and hasattr(thing, "shape"):
        return from_python(_cells(thing))
    if isinstance(thing, np.ndarray) and not thing.ndim:
        return from_python(thing[()])
    if isinstance(thing, list | tuple | range | np.ndarray):
        check_count(len(thing))
        return make_list([from_python(item) for item in thing])
    if isinstance(thing, int | np.integer):
        return int(thing)
    try:
        fraction = to_fraction(thing)
    except (TypeError, ValueError, OverflowError):
        message = f"{thing!r} is not a finite number, a truth value, a string or a list"
        raise Fault(problems.WRONG_VALUE, message) from None
    return fraction.numerator if fraction.denominator == 1 else fraction


def _cells(data: Any) -> list[Any]:
    """The items of a series, or the rows of a frame. Each column keeps its own type."""
    if len(data.shape) == 1:
        return list(data.to_numpy())
    columns = data.get_columns() if hasattr(data, "get_columns") else [each for _, each in data.items()]
    return list(zip(*map(_cells, columns), strict=True))


def to_python(value: Value) -> Any:
    if isinstance(value, tuple):
        return [to_python(item) for item in value]
    if type(value) is Truth:
        return value is TRUE
    return value.value if type(value) is Inexact else value


def from_number(result: Number) -> Value:
    if type(result) is float:
        if not math.isfinite(result):
            raise too_large()
        return Inexact(result)
    return result.numerator if result.denominator == 1 else result  # type: ignore[union-attr]
