"""What makes one way of playing better than another."""

from __future__ import annotations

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

    def with_fractions(self) -> Objective:
        final = None if self.final_values is None else to_fractions(self.final_values)
        return attrs.evolve(self, discount=to_fraction(self.discount), final_values=final)

    def rounded(self) -> Objective:
        final = None if self.final_values is None else self.final_values.astype(float)
        return attrs.evolve(self, discount=float(self.discount), final_values=final)

    def __str__(self) -> str:
        discount = f"discount {show_number(self.discount, 15)}"
        return f"{discount}, horizon {self.horizon:,}" if self.is_finite else discount
