"""What makes one way of playing better than another."""

from __future__ import annotations

import math
from typing import Any

import attrs

from gdl.model.arrays import Number, Numbers, frozen_numbers, to_fraction, to_fractions
from gdl.text import show_number

CRITERIA = {
    "discounted": "a discount below 1",
    "total": "a total reward at discount 1",
    "horizon": "a horizon",
    "final": "final values at a horizon",
    "average": "the long-run average",
}
"""Each criterion, and how a sentence names it."""


@attrs.frozen(kw_only=True, eq=False)
class Objective:
    """The expected sum of rewards, each discounted once more than the one before; or their long-run average."""

    discount: Number = 1
    """From 0 to 1: a float, or a `Fraction` in an exact model. It is 1 under `average`."""
    horizon: int | None = None
    """The number of steps, or None for no limit."""
    final_values: Numbers | None = attrs.field(default=None, converter=attrs.converters.optional(frozen_numbers))
    """What each state is worth when it is reached at the horizon, or None if all are worth 0."""
    average: bool = attrs.field(default=False, converter=bool)
    """Whether a value is the long-run reward a step, its *gain*. There is then no discount and no horizon."""
    minimize: bool = attrs.field(default=False, converter=bool)
    """Whether the answer is wanted as a cost. The model's arrays, and `final_values`, hold rewards all the same."""

    def __attrs_post_init__(self) -> None:
        if self.average and (self.discount != 1 or self.is_finite):
            raise ValueError("a long-run average has no discount and no horizon")

    @property
    def criterion(self) -> str:
        """`discounted`, `total`, `horizon`, `final` (a horizon with final values) or `average`."""
        if self.is_finite:
            return "final" if self.has_final_values else "horizon"
        return "average" if self.average else "total" if self.is_total else "discounted"

    @property
    def amount_noun(self) -> str:
        """What the user calls a step's amount: `reward`, or under `minimize`, `cost`."""
        return "cost" if self.minimize else "reward"

    def shown(self, reward: Any) -> Any:
        """An amount of reward, or an array of them, as the user wants it: under `minimize`, as a cost."""
        return 0 - reward if self.minimize else reward  # a bare minus would give -0.0

    @property
    def is_finite(self) -> bool:
        """Whether play stops at a horizon."""
        return self.horizon is not None

    @property
    def is_total(self) -> bool:
        """Whether rewards add up undiscounted and without a horizon, so that a value can be infinite."""
        return self.discount == 1 and self.horizon is None and not self.average

    @property
    def has_final_values(self) -> bool:
        """Whether some state is worth anything at the horizon."""
        return self.is_finite and self.final_values is not None and bool((self.final_values != 0).any())

    def with_fractions(self) -> Objective:
        """With each float as the decimal that it prints as."""
        final = None if self.final_values is None else to_fractions(self.final_values)
        return attrs.evolve(self, discount=to_fraction(self.discount), final_values=final)

    def rounded(self) -> Objective:
        """With floats. A discount below 1 stays below 1, since at 1 a value can be infinite."""
        final = None if self.final_values is None else self.final_values.astype(float)
        discount = 1.0 if self.discount == 1 else min(float(self.discount), math.nextafter(1, 0))
        return attrs.evolve(self, discount=discount, final_values=final)

    def __str__(self) -> str:
        shown = show_number(self.discount, 15)
        discount = "discount just below 1" if shown == "1" and self.discount < 1 else f"discount {shown}"
        parts = ["long-run average" if self.average else discount]
        if self.is_finite:
            parts.append(f"horizon {self.horizon:,}")
        if self.has_final_values:
            parts.append("final values")
        if self.minimize:
            parts.append("costs minimised")
        return ", ".join(parts)
