"""Which digits of a result's numbers are known, and so may be shown."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from gdl.learning.result import Result, Table
from gdl.model.arrays import Floats
from gdl.model.base import Model
from gdl.model.markov import MarkovModel
from gdl.model.outcomes import along
from gdl.model.views import ByPoint
from gdl.text import listed, show_number

UNKNOWN = "?"
ROUNDING = 1e-12
"""The part of a number that rounding errors may add up to."""
NEGLIGIBLE = 1e-3
"""The part of the largest value that a bound may be, if a number within it is to be called 0."""
NEVER_PLAYED = 5e-7
"""A policy's probability that is 0 to six places."""
BLOCK = 1 << 16


class Numeral(str):
    """A number as text, which a table sets to the right."""


class Scale:
    """The sizes against which a result's numbers are small. Each takes a pass over the model, on demand."""

    def __init__(self, result: Result) -> None:
        self._result = result

    @cached_property
    def _payoffs(self) -> Floats:
        """The least and the greatest of each sign, block by block: a copy of them all takes as long as a solve."""
        payoffs = self._result.model.all_payoffs if self._result.model else ()
        blocks = (_nonzero(payoffs[first : first + BLOCK]) for first in range(0, len(payoffs), BLOCK))
        signed = (own for block in blocks for own in (block[block < 0], block[block > 0]) if len(own))
        return np.array([extreme for own in signed for extreme in (own.min(), own.max())])

    @cached_property
    def largest(self) -> float:
        """The size of the largest payoff or value."""
        values = _nonzero(self._result.values.array if self._result.values else self._result.start_value or ())
        return float(max(abs(self._payoffs).max(initial=0), abs(values).max(initial=0)))

    @cached_property
    def rounding(self) -> float:
        """It goes by the smallest payoff, since one huge penalty says nothing of the other sums."""
        return float(ROUNDING * abs(self._payoffs).min()) if len(self._payoffs) else 0

    @cached_property
    def value_dust(self) -> float:
        """A value smaller than this is what rounding left of 0. Payoffs of one sign cannot cancel."""
        return self.rounding if (self._payoffs < 0).any() and (self._payoffs > 0).any() else 0

    @property
    def dust(self) -> float:
        """The same for any other number, which may not be in the payoffs' unit."""
        return min(self.rounding, ROUNDING)


@attrs.frozen(eq=False)
class Precision:
    scale: Scale
    bound: float = 0
    """The error bound of values, or 0 if they have none."""
    bounds: Floats | None = None
    """A tighter bound for each point."""

    @classmethod
    def of(cls, result: Result) -> Precision:
        bounds = None if result.error_bounds is None else result.error_bounds.array.astype(float)
        return cls(Scale(result), float(result.error_bound or 0), bounds)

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
        if not self.bound:
            return Numeral(show_number(_without(value, self.scale.value_dust), digits))
        text = show_number(value, digits, within=self.bound)
        return Numeral(UNKNOWN if text == "0" and self.bound > NEGLIGIBLE * self.scale.largest > 0 else text)

    def at_entry(self, values: ByPoint, point: int) -> Precision:
        """The bound does not touch a state in which play is over."""
        model = values.model
        is_over = isinstance(model, MarkovModel) and values.noun == "state" and model.is_terminal[point]
        return Precision(self.scale) if is_over else self.at(point)

    def value_at(self, values: ByPoint, point: int, digits: int = 6) -> str:
        return self.at_entry(values, point).value(values.at(point), digits)

    def values(self, view: ByPoint) -> Floats:
        """A float for every point of the model, to plot: NaN where the view has none."""
        shown = np.full(view.array.shape, np.nan)
        shown[view.points] = view.array[view.points]
        bounds = self.bound if self.bounds is None else along(self.bounds, shown)
        dust = np.minimum(bounds, NEGLIGIBLE * self.scale.largest) if self.bound else self.scale.value_dust
        return np.where(abs(shown) <= dust, 0, shown)

    def figure(self, number: Any) -> Any:
        """A metric or a table's cell, without dust."""
        if isinstance(number, list | tuple):
            return [self.figure(each) for each in number]
        return _without(number, self.scale.dust) if isinstance(number, float | np.floating) else number

    def figure_text(self, number: Any, digits: int = 6) -> str:
        if isinstance(number, list):
            return f"({listed(self.figure_text(each, digits) for each in number)})"
        if isinstance(number, bool):
            return "yes" if number else "no"
        return Numeral(show_number(self.figure(number), digits) if number == number else "-")

    def table(self, table: Table) -> Table:
        return attrs.evolve(table, rows=[self.figure(list(row)) for row in table.rows])

    def digits_to_rank(self, values: Iterable[Any]) -> int:
        """How many digits tell the largest value from the next that does not tie with it."""
        finite = [float(value) for value in values if abs(value) < np.inf]
        best = max(finite, default=0)
        margin = 2 * self.bound or ROUNDING * abs(best)
        second = max((value for value in finite if value < best - margin), default=-np.inf)
        return next((digits for digits in range(6, 17) if show_number(best, digits) != show_number(second, digits)), 17)


def mean_and_error(mean: Any, error: Any) -> str:
    """The mean stops at its standard error's second digit, but keeps its units."""
    last_place = min(10 ** (np.floor(np.log10(float(error))) - 1), 1)
    return f"{show_number(mean, 15, within=0.4 * last_place)} ± {show_number(error, 2)}"


def rounded_up(bound: Any) -> str:
    """Two digits of a bound that still holds."""
    text = f"{float(bound):.2g}"
    return text if float(text) >= bound else f"{float(text) + 10.0 ** (np.floor(np.log10(float(bound))) - 1):.2g}"


def _without(number: Any, dust: float) -> Any:
    return 0.0 if not isinstance(number, Fraction) and abs(number) < dust else number


def _nonzero(numbers: Any) -> Floats:
    array = np.asarray(numbers).ravel()
    if array.dtype == object:  # a fraction may be past the range of floats
        array = np.array([each for each in array if each is not None and abs(each) < 1e300])
    array = array.astype(float, copy=False)
    return np.asarray(array[np.isfinite(array) & (array != 0)])
