"""What makes one way of playing better than another."""

from __future__ import annotations

import math

import attrs

from gdl.model.arrays import Number, Numbers, frozen_numbers, to_fraction, to_fractions
from gdl.text import show_number


@attrs.frozen(kw_only=True, eq=False)
class Objective:
    """The expected sum of rewards, the first in full and each later one discounted once more."""

    discount: Number
    """From 0 to 1: a float, or a `Fraction` in an exact model."""
    horizon: int | None = None
    """The number of steps, or None for no limit."""
    final_values: Numbers | None = attrs.field(default=None, converter=attrs.converters.optional(frozen_numbers))
    """What each state is worth when it is reached at the horizon, or None if all are worth 0."""

    @property
    def is_finite(self) -> bool:
        """Whether play stops at a horizon."""
        return self.horizon is not None

    @property
    def is_total(self) -> bool:
        """Whether rewards add up undiscounted and without a horizon, so that a value can be infinite."""
        return self.discount == 1 and self.horizon is None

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
        return f"{discount}, horizon {self.horizon:,}" if self.is_finite else discount
