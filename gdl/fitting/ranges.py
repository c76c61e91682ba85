"""The values that a free option may take, along a coordinate that is the same in any unit of money."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from gdl.learning.options import UNITS, Option
from gdl.model.game import GameTree

REACH = 1e9
"""How many times its usual size an option may be, or how many times nearer to an open bound, before it is there."""
_SMALL, _GROWTH = 0.1, 8
"""From 0 to 1, a coordinate goes from this part of the usual size through this many powers of e."""


@attrs.frozen
class Range:
    """Likely values lie between the coordinates 0 and 1.

    Between two bounds the coordinate is linear. Towards infinity it is logarithmic.
    """

    low: float
    high: float
    is_open: bool
    """Whether `low` itself is ruled out."""
    size: float
    """The usual size of a value, or of its distance from a single bound."""

    @classmethod
    def of(cls, option: Option, games: Sequence[GameTree]) -> Range:
        low = next((bound for bound in (option.above, option.low) if bound is not None), -math.inf)
        high = math.inf if option.high is None else option.high
        return cls(float(low), float(high), option.above is not None, _usual_size(option, games))

    def value(self, coordinate: float) -> float:
        if math.isfinite(self.high - self.low):
            return min(self.low * (1 - coordinate) + self.high * coordinate, self.high)
        if self.is_open:
            return self.low + self.size * _SMALL * math.exp(_GROWTH * coordinate)
        origin, turned = self._origin(coordinate)
        return origin + self.size * _SMALL * math.sinh(_GROWTH * turned)

    def _origin(self, coordinate: float) -> tuple[float, float]:
        """The value from which the others fan out, and the coordinate's distance from it."""
        if math.isfinite(self.low):
            return self.low, coordinate
        return (self.high, coordinate - 1) if math.isfinite(self.high) else (0, coordinate - 0.5)

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest coordinate."""
        if math.isfinite(self.high - self.low):
            return self.is_open / REACH, 1
        far = math.log(REACH) / _GROWTH
        return (0 if math.isfinite(self.low) and not self.is_open else -far), (1 if math.isfinite(self.high) else far)

    def limit(self, coordinate: float) -> float | None:
        """The value that is approached and never reached, if the coordinate is at an end that stands for one."""
        least, greatest = self.ends
        if coordinate <= least and (self.is_open or math.isinf(self.low)):
            return self.low
        return self.high if coordinate >= greatest and math.isinf(self.high) else None

    def narrowed(self, accepts: Callable[[float], bool]) -> Range:
        """The part that a learner accepts for these games, which is taken to be an interval that has an end of this."""
        least, greatest = map(self.value, self.ends)
        if accepts(least) == accepts(greatest):
            return self
        if accepts(greatest):
            return attrs.evolve(self, low=self._boundary(greatest, least, accepts), is_open=False)
        return attrs.evolve(self, high=self._boundary(least, greatest, accepts))

    def _boundary(self, inside: float, outside: float, accepts: Callable[[float], bool]) -> float:
        for _ in range(80):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if accepts(middle) else (inside, middle)
        tidy = round(inside, 12 - round(math.log10(self.size))) + 0.0
        return tidy if accepts(tidy) else inside


def _usual_size(option: Option, games: Sequence[GameTree]) -> float:
    power = UNITS[option.unit]
    if not power:
        return abs(option.default) if isinstance(option.default, int | float) and option.default else 1.0
    payoffs = np.concatenate([game.payoffs[game.ends] for game in games])
    # A precision multiplies differences of payoffs, and an amount is added to the payoffs themselves.
    size = np.ptp(payoffs, axis=0).max() if power < 0 else abs(payoffs).max()
    return float(size or 1) ** power
