"""Which digits of a result's numbers are known, and so may be shown."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from gdl.learning.result import Result, Table
from gdl.model.arrays import Floats
from gdl.model.base import Model
from gdl.model.views import ByPoint
from gdl.text import listed, show_number

UNKNOWN = "?"
ROUNDING = 1e-12
"""The part of a number that rounding errors may add up to."""
NEGLIGIBLE = 1e-3
"""The part of the largest value that a bound may be, if a number within it is to be called 0."""
NEVER_PLAYED = 5e-7
"""A policy's probability that is 0 to six places."""


class Numeral(str):
    """A number as text, which a table sets to the right."""


@attrs.frozen(eq=False)
class Precision:
    bound: float = 0
    """The error bound of values, or 0 if they have none."""
    largest: float = 0
    """The size of the largest payoff or value."""
    value_dust: float = 0
    """A value smaller than this is what rounding left of 0."""
    dust: float = 0
    """The same for any other number, which may not be in the payoffs' unit."""
    bounds: Floats | None = None
    """A tighter bound for each point."""

    @classmethod
    def of(cls, result: Result) -> Precision:
        payoffs = _nonzero(result.model.all_payoffs if result.model else ())
        values = _nonzero(result.values.array if result.values is not None else result.start_value or ())
        bound = float(result.error_bound or 0)
        # The smallest payoff sets the scale, since one huge penalty says nothing of the other sums.
        dust = ROUNDING * abs(payoffs).min() if len(payoffs) else 0
        can_cancel = (payoffs < 0).any() and (payoffs > 0).any()
        largest = max(abs(payoffs).max(initial=0), abs(values).max(initial=0))
        bounds = None if result.error_bounds is None else result.error_bounds.array.astype(float)
        return cls(bound, largest, dust if can_cancel and not bound else 0, min(dust, ROUNDING), bounds)

    @classmethod
    def of_model(cls, model: Model) -> Precision:
        return cls.of(Result(model=model))

    def at(self, point: int) -> Precision:
        return self if self.bounds is None else attrs.evolve(self, bound=self.bounds.item(point))

    def at_start(self, model: Model | None) -> Precision:
        if self.bounds is None or model is None or model.start_points is None:
            return self
        points, probabilities = model.start_points
        return attrs.evolve(self, bound=float(self.bounds[points] @ probabilities))

    def value(self, value: Any, digits: int = 6) -> str:
        """A value, or one for each player, to the digits that are known."""
        if isinstance(value, list):
            return f"({listed(self.value(each, digits) for each in value)})"
        if value is None or value != value:
            return Numeral("-")
        text = show_number(_without(value, self.value_dust), digits, within=self.bound)
        return Numeral(UNKNOWN if text == "0" and self.bound > NEGLIGIBLE * self.largest > 0 else text)

    def value_at(self, values: ByPoint, point: int, digits: int = 6) -> str:
        """The bound does not touch a point at which play is over."""
        precision = self.at(point) if values.model.choices(point) else Precision()
        return precision.value(values.at(point), digits)

    def values(self, view: ByPoint) -> Floats:
        """A float for every point of the model, to plot: NaN where the view has none."""
        shown = np.full(len(view.array), np.nan)
        shown[view.points] = view.array[view.points]
        bounds = self.bound if self.bounds is None else self.bounds
        dust = np.maximum(self.value_dust, np.minimum(bounds, NEGLIGIBLE * self.largest))
        return np.where(abs(shown) <= dust, 0, shown)

    def figure(self, number: Any) -> Any:
        """A metric or a table's cell, without dust."""
        if isinstance(number, list | tuple):
            return [self.figure(each) for each in number]
        return _without(number, self.dust)

    def table(self, table: Table) -> Table:
        return attrs.evolve(table, rows=[self.figure(list(row)) for row in table.rows])

    def digits_to_rank(self, values: Iterable[Any]) -> int:
        """How many digits tell the largest value from the next that does not tie with it."""
        finite = [float(value) for value in values if abs(value) < np.inf]
        best = max(finite, default=0)
        margin = 2 * self.bound or ROUNDING * abs(best)
        second = max((value for value in finite if value < best - margin), default=-np.inf)
        return next((digits for digits in range(6, 17) if show_number(best, digits) != show_number(second, digits)), 17)


def _without(number: Any, dust: float) -> Any:
    return 0.0 if isinstance(number, float | np.floating) and abs(number) < dust else number


def _nonzero(numbers: Any) -> Floats:
    array = np.asarray(numbers).ravel()
    if array.dtype == object:  # a fraction may be past the range of floats
        array = np.array([each for each in array if each is not None and abs(each) < 1e300])
    array = array.astype(float, copy=False)
    return array[np.isfinite(array) & (array != 0)]
