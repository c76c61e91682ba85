"""The logit path of a stochastic game (Eibelshäuser and Poensgen, 2019), and Newton's method to finish it.

The equations are those of `gdl_equilibrium.logit`, with each player's value of each node as further unknowns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

import gdl
from gdl_equilibrium.logit import normalised
from gdl_equilibrium.markov.linear import Linear
from gdl_equilibrium.markov.parts import Array, Part
from gdl_equilibrium.paths import follow

SETTLED = 1e-14
_FIRST_FINISH, _LAST_FINISH = np.log(20), np.log(1e18)
_BETWEEN_FINISHES = np.log(2.5)
_MOST_NEWTON_STEPS = 30
_MOST_SETBACKS = 5


class Guess(NamedTuple):
    regret: float
    """The most that anyone gains by changing one action, as a share of the size of their values."""
    policy: Array


class Homotopy:
    """It works on the game with each player's rewards scaled to a range of 1."""

    def __init__(self, part: Part, context: gdl.Context) -> None:
        self._part = part._replace(reward=part.reward / part.ranges())
        self._linear = Linear(self._part, context)
        self._point, self._count = part.choice_point, part.choices
        self._own = self._count + len(part.point_player)
        self._log_prior = normalised(self._point, np.zeros(self._count))
        # On the path, values are in units of the length of play, so that they too have a range of about 1.
        self.duration = float(self._linear.correction(np.exp(self._log_prior), np.ones((part.nodes, 1))).max())

    def guesses(self, log_prior: Array | None, progress: Callable[[float], None]) -> Iterator[Guess]:
        """Follow the path from the prior, or from uniform play. Try to finish whenever the precision has grown."""
        self._log_prior = normalised(self._point, np.zeros(self._count) if log_prior is None else log_prior)
        values = self._linear.values(np.exp(self._log_prior)).ravel() / self.duration
        start = np.concatenate([np.arcsinh(-self._log_prior), np.zeros(self._own - self._count), values, [0]])
        due = _FIRST_FINISH + np.log(self.duration) / 2
        accuracy = 1e-3 if log_prior is None else 1e-6  # a lost path may have jumped to another
        for point in islice(follow(self._system, start, accuracy=accuracy, longest=1.5), 500 + 5 * len(start)):
            reached = point.position[-1]
            progress(min(max(reached, 0) / np.log(1e9), 0.99))
            if reached >= due and point.tangent[-1] > 0:
                yield self.finish(np.exp(normalised(self._point, -np.sinh(point.position[: self._count]))))
                due = reached + _BETWEEN_FINISHES
            if not -1e-3 < reached < _LAST_FINISH:
                return

    def _system(self, position: Array) -> tuple[Array, Any]:
        w, normalisers, k = position[: self._count], position[self._count : self._own], np.exp(-position[-1])
        values = self.duration * position[self._own : -1].reshape(self._part.nodes, -1)
        logs, log_slopes = -np.sinh(w), -np.cosh(w)
        policy, tilt = np.exp(logs), logs - self._log_prior
        advantages, q, means = self._linear.appraise(policy, values)
        q /= self.duration
        residuals = [k * tilt - (1 - k) * q + normalisers[self._point], self._sums(policy) - 1, means.ravel()]
        by_precision = np.append(-k * (tilt + q), np.zeros(len(position) - 1 - self._count))

        def solve(last_row: Array, sides: Array) -> Array:
            terms = k * log_slopes, policy * log_slopes, (1 - k) / self.duration
            found = self._linear.newton(policy, advantages, terms, np.column_stack([sides[:-1], by_precision]))
            found[self._own :] /= self.duration
            plain, drift = found[:, :-1], found[:, -1]
            last = (sides[-1] - last_row[:-1] @ plain) / (last_row[-1] - last_row[:-1] @ drift)
            return np.vstack([plain - np.outer(drift, last), last])

        return np.concatenate(residuals), solve

    def _sums(self, per_choice: Array) -> Array:
        return np.add.reduceat(per_choice, self._part.choice_start[:-1])

    def _shortfalls(self, policy: Array, q: Array) -> Array:
        return np.asarray(self._sums(policy * q)[self._point] - q)

    @np.errstate(all="ignore")
    def finish(self, policy: Array) -> Guess:
        """The best policy that Newton's method meets on its way from this one.

        A choice's unknown is its probability if it is positive, and otherwise what the choice falls short of the best.
        """
        best, setbacks = Guess(np.inf, policy), 0
        mover = self._part.point_player[self._point]
        with suppress(np.linalg.LinAlgError):
            for step in range(_MOST_NEWTON_STEPS):
                values = self._linear.values(policy)
                advantages, q, means = self._linear.appraise(policy, values)
                shortfalls, sizes = self._shortfalls(policy, q), abs(values).max(axis=0)
                regret = float((-shortfalls / np.maximum(sizes, 1e-6)[mover]).max())
                setbacks += not regret < best.regret / 2
                best = Guess(regret, policy) if regret < best.regret else best
                if setbacks > _MOST_SETBACKS or (regret <= SETTLED and (step or (policy % 1 == 0).all())):
                    return Guess(regret, policy) if regret <= SETTLED else best
                if step == 0:
                    is_played = policy > np.maximum(shortfalls, 0)
                    unknowns = np.where(is_played, policy, -np.maximum(shortfalls, 0))
                is_played = unknowns > 0
                errors = shortfalls + np.minimum(unknowns, 0)
                damping = max(abs(errors).max() / 4, 1e-9)  # it keeps the step short where solutions are not isolated
                # The step also takes away what is left of the probabilities that are to vanish.
                dropped = np.where(is_played, 0, policy)
                if dropped.any():
                    policy = self._normalised(policy - dropped)
                    unknowns = np.where(is_played, policy, unknowns)
                    continue
                sides = np.concatenate([errors, np.zeros(self._own - self._count), means.ravel()])
                terms = np.where(is_played, damping, 1.0), is_played * 1.0, 1.0
                change = self._linear.newton(policy, advantages, terms, sides[:, None])[: self._count, 0]
                unknowns = unknowns - change / max(1, 2 * abs(change).max())
                policy = self._normalised(np.maximum(unknowns, 0))
                unknowns = np.where(unknowns > 0, policy, unknowns)
        return best

    def _normalised(self, weights: Array) -> Array:
        return np.asarray(weights / self._sums(weights)[self._point])
