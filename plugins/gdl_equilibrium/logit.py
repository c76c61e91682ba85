"""The equations of logit equilibrium in agent form, scaled so that their path can be followed far (Turocy, 2010).

At the precision λ an action's probability is proportional to prior · exp(λ · q). The unknowns are w for each choice,
whose log-probability is y = −sinh w; a normaliser v for each set; and t = log(1 + λ). With k = exp(−t):

    k · (y − log prior) − (1 − k) · q + v = 0   for each choice
    Σ exp(y) = 1                                for each set
"""

from typing import Any

import numpy as np

from gdl_equilibrium.action_values import ActionValues
from gdl_equilibrium.paths import Array, Point, jacobian


class Logit:
    """A `System` for `paths.follow`. `log_prior` need not be normalised; without it play starts uniform."""

    def __init__(self, values: ActionValues, log_prior: Array | None = None) -> None:
        self._values = values
        self._set = values.game.choice_point
        self._count = count = len(self._set)
        self._size = count + len(values.game.points)
        self._orders = np.zeros(count)
        self._log_prior = normalised(self._set, np.zeros(count) if log_prior is None else log_prior)
        choices, normalisers = np.arange(count), count + self._set
        self._rows = np.concatenate([values.rows, choices, choices, choices, normalisers])
        self._columns = np.concatenate([values.columns, choices, normalisers, np.full(count, self._size), choices])

    @property
    def start(self) -> Array:
        """The solution at λ = 0."""
        return np.concatenate([np.arcsinh(-self._log_prior), np.zeros(self._size - self._count + 1)])

    def logs(self, point: Point) -> Array:
        """Each choice's log-probability."""
        return normalised(self._set, -np.sinh(point.position[: self._count]))

    def decay(self, point: Point) -> Array:
        """For each choice, the power of 1/λ at which its probability is falling."""
        return np.asarray(np.cosh(point.position[: self._count]) * point.tangent[: self._count] / point.tangent[-1])

    def __call__(self, position: Array) -> tuple[Array, Any]:
        w, normalisers, k = position[: self._count], position[self._count : -1], np.exp(-position[-1])
        logs, log_slopes = -np.sinh(w), -np.cosh(w)
        policy, tilt = np.exp(logs), logs - self._log_prior
        q, q_slopes, _ = self._values(logs, self._orders)
        residuals = [k * tilt - (1 - k) * q + normalisers[self._set], np.bincount(self._set, policy) - 1]
        entries = [
            (k - 1) * q_slopes * log_slopes[self._values.columns],
            k * log_slopes,
            np.ones(self._count),
            -k * (tilt + q),
            policy * log_slopes,
        ]
        return np.concatenate(residuals), jacobian(self._rows, self._columns, np.concatenate(entries), self._size)


def normalised(sets: Array, logs: Array) -> Array:
    """Shift logarithms, of which none is large, so that the probabilities in each set sum to 1."""
    return np.asarray(logs - np.log(np.bincount(sets, np.exp(logs)))[sets])
