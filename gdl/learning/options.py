"""A learner's options: declared once, they give the command line its names, checks and help."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from numbers import Number
from typing import Any, Literal

import attrs

from gdl.diagnostics import suggest, usage_error

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
UNITS = {"": 0, "payoff": 1, "1/payoff": -1}
"""The power of the unit of payoff that an option is measured in."""


@attrs.frozen(kw_only=True)
class Option:
    default: Any
    help: str
    low: float | None
    high: float | None
    above: float | None
    words: tuple[str, ...]
    kind: Callable[[Any], Any]
    or_policy: bool
    fitted: bool
    unit: str

    @property
    def allowed(self) -> str:
        """What it takes, in words."""
        noun = {bool: "true or false", int: "a whole number", float: "a number"}.get(self.kind, "")  # type: ignore[call-overload]
        bounds = {"above": self.above, "at least": self.low, "at most": self.high}
        limits = " and ".join(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)
        others = [*(f"`{word}`" for word in self.words), "a policy" * self.or_policy]
        return " or ".join(filter(None, [f"{noun} {limits}".strip(), *others]))

    def convert(self, value: Any, field: attrs.Attribute[Any]) -> Any:
        if value is self.default or (isinstance(value, str) and value in self.words):
            # In a compiled rule, whole numbers wrap around, and 2 ** -1 is 0.
            return float(value) if self.kind is float and isinstance(value, int) else value
        if self.or_policy and _is_policy(value):
            return value
        try:
            return self._checked(value)
        except (ValueError, TypeError, KeyError, ArithmeticError):
            near = suggest(str(value), self.words) if self.kind is str else ""
            fix = near or f"give {self.allowed or 'another value'}"
            raise usage_error(f"the option `{field.name}` cannot be `{value}`", fix) from None

    def _checked(self, value: Any) -> Any:
        if self.kind is bool:
            return _TRUTHS[str(value).lower()]
        if self.kind is str and self.words:
            raise ValueError(value)
        if self.kind not in (int, float):
            return self.kind(value)
        number = whole_number(value) if self.kind is int else _real_number(value)
        if (
            (self.low is not None and number < self.low)
            or (self.high is not None and number > self.high)
            or (self.above is not None and number <= self.above)
        ):
            raise ValueError(value)
        return number


def _is_policy(value: Any) -> bool:
    if isinstance(value, str):
        return value.isidentifier() and value.lower() not in ("nan", "inf", "infinity")
    return not isinstance(value, Number | None)


def _real_number(value: Any) -> float:
    number = float(Fraction(value) if isinstance(value, str) and "/" in value else value)
    if not math.isfinite(number):
        raise ValueError(value)
    return number


def whole_number(value: Any) -> int:
    """An integer from itself, from `1e9`, or from the text of either."""
    if str(value).isdecimal():
        return int(value)
    number = _real_number(value)
    if not number.is_integer():
        raise ValueError(value)
    return int(number)


def count(name: str, value: Any, low: int, high: int = 2**63 - 1) -> int:
    """A `whole_number` that a user gave, within bounds."""
    try:
        if low <= (number := whole_number(value)) <= high:
            return number
    except (ValueError, TypeError, ArithmeticError):
        pass
    raise usage_error(f"{name} cannot be `{value}`", f"give a whole number from {low} to {high:.3g}")


def option(
    default: Any,
    help: str,
    *,
    low: float | None = None,
    high: float | None = None,
    above: float | None = None,
    words: Sequence[str] = (),
    kind: Callable[[Any], Any] | None = None,
    or_policy: bool = False,
    fitted: bool = False,
    unit: Literal["", "payoff", "1/payoff"] = "",
) -> Any:
    """A field of a learner that users set with `-o name=value`.

    `low` and `high` are inclusive bounds, and `above` an exclusive one. `words` are the texts it
    takes, beside numbers or alone. `kind` is `float`, `int`, `bool`, `str` or any function that
    converts a value or its text. It defaults to the field's annotation, else the default's type.
    With `or_policy`, it also takes a policy: its name, a dict or a result.

    `gdl fit` estimates a number that is `fitted`, unless the user sets it. `unit` is `"payoff"` for an amount,
    such as an initial weight, and `"1/payoff"` for a precision. The search then suits any unit of money.
    """
    if unit not in UNITS:
        raise ValueError(f'the unit of an option is "payoff" or "1/payoff", not {unit!r}')

    def convert(value: Any, field: attrs.Attribute[Any]) -> Any:
        return option_of(field).convert(value, field)

    declared = {"default": default, "help": help, "low": low, "high": high, "above": above, "kind": kind}
    declared |= {"words": tuple(words), "or_policy": or_policy, "fitted": fitted, "unit": unit}
    return attrs.field(
        default=default,
        converter=attrs.Converter(convert, takes_field=True),
        metadata={Option: declared},
    )


def option_of(field: attrs.Attribute[Any]) -> Option:
    """The option that a field declares. A plain attrs field is an option with no help or bounds."""
    declared = field.metadata.get(Option) or option(field.default, "").metadata[Option]
    annotation = getattr(field.type, "__name__", str(field.type)).replace(" ", "").split("|")
    annotated = next((kind for kind in (float, int, bool, str) if kind.__name__ in annotation), None)
    by_default = type(field.default) if isinstance(field.default, float | int | str) else _unchanged
    return Option(**declared | {"kind": declared["kind"] or annotated or by_default})


def _unchanged(value: Any) -> Any:
    return value
