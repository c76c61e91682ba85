"""The greatest likelihood in a box, by SciPy from several starts."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import attrs
import numpy as np
from scipy.optimize import least_squares

from gdl.model.arrays import Floats

NEGLIGIBLE = 1e-6
"""A difference of log-likelihoods that is taken for none."""
IMPOSSIBLE = -1e4
"""What stands for the logarithm of 0 in a search, so that the search can back away from it."""
_TRIED = 10
"""How many points are tried for each option, to choose the starts."""
_STEP = 1e-7
_MOST_STEPS = 200


@attrs.frozen(eq=False)
class Peak:
    point: Floats
    height: float
    """The log-likelihood."""
    converged: bool = True


@attrs.frozen(eq=False)
class Surface:
    """The log-probability of each observation, as a function of a point between `low` and `high`."""

    log_probabilities: Callable[[Floats], Floats]
    low: Floats
    high: Floats

    def __call__(self, point: Floats) -> Floats:
        logs = self.log_probabilities(point)
        return logs if np.isfinite(logs.sum()) else np.where(np.isfinite(logs), logs, IMPOSSIBLE)

    def height(self, point: Floats) -> float:
        return float(self(point).sum())

    def scores(self, point: Floats, logs: Floats) -> Floats:
        """Options × observations: the derivatives of `logs`, which are those at the point."""
        scores = np.empty((len(point), len(logs)))
        for axis, row in enumerate(scores):
            step = _STEP if point[axis] + _STEP <= self.high[axis] else -_STEP
            np.subtract(self(moved(point, axis, point[axis] + step)), logs, out=row)
            row /= step
        return scores

    def starts(self) -> list[Floats]:
        """The most likely of some points that are spread evenly over the unit cube."""
        count = len(self.low)
        return sorted(_spread(_TRIED * count, count), key=self.height, reverse=True)[: 2 * count + 1]

    def climb(self, start: Floats) -> Peak:
        """The peak above a start, by the method of Berndt, Hall, Hall and Hausman in SciPy's trust region."""

        @lru_cache(1)  # SciPy asks for the Jacobian where it has just had the residuals
        def logs(*point: float) -> Floats:
            return self(np.array(point))

        found = least_squares(
            lambda point: 1 - logs(*point),
            start,
            lambda point: -self.scores(point, logs(*point)).T,
            (self.low, self.high),
            "dogbox",
            loss=_summed,
            ftol=0.1 * NEGLIGIBLE / len(logs(*start)),
            max_nfev=_MOST_STEPS,
        )
        return Peak(found.x, float(len(found.fun) - found.fun.sum()), found.success)

    def profile(self, peak: Peak, axis: int, coordinate: float) -> Peak:
        """The highest point near a peak, with one coordinate held at another value."""
        if len(peak.point) == 1:
            return Peak(np.array([coordinate]), self.height(np.array([coordinate])))

        def held(others: Floats) -> Floats:
            return self.log_probabilities(np.insert(others, axis, coordinate))

        rest = Surface(held, np.delete(self.low, axis), np.delete(self.high, axis)).climb(np.delete(peak.point, axis))
        return Peak(np.insert(rest.point, axis, coordinate), rest.height)

    def settled(self, peak: Peak) -> Peak:
        """The peak with each option at an end, where that is as likely. A climb only comes close."""
        for axis, score in enumerate(self.scores(peak.point, self(peak.point))):
            here = peak.point[axis]
            for end in sorted([self.low[axis], self.high[axis]], key=lambda end: abs(end - here)):
                # A far end may be costly to reach, so it is tried only where the likelihood has levelled off.
                if score @ score * min(abs(end - here), 1) ** 2 > 1:
                    break
                point = moved(peak.point, axis, end)
                if (height := self.height(point)) >= peak.height - NEGLIGIBLE:
                    peak = Peak(point, height, peak.converged)
                    break
        return peak


def moved(point: Floats, axis: int, coordinate: float) -> Floats:
    other = point.copy()
    other[axis] = coordinate
    return other


def _summed(squares: Floats) -> Floats:
    """A loss, with its two derivatives, that makes SciPy's cost the sum of the residuals.

    The second is not the true one. It leaves each row of the Jacobian its weight of 1, so that the curvature is the
    outer product of the scores, which estimates the information.
    """
    residuals = np.sqrt(squares)
    return np.array([2 * residuals, 1 / residuals, (1 - 1 / residuals) / (2 * squares)])


def _spread(count: int, dimensions: int) -> Floats:
    """Points of low discrepancy: multiples of the powers of a generalised golden ratio, modulo 1."""
    ratio = 2.0
    for _ in range(50):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    return np.asarray((0.5 + np.outer(np.arange(count), ratio ** -np.arange(1.0, dimensions + 1))) % 1)
