"""Proofs of how far a guess is from the exact model's solution."""

from __future__ import annotations

import math

import attrs
import numpy as np

from gdl_bellman.arrays import NONE, UNIT, Array, largest, marked, picked
from gdl_bellman.equations import Equations
from gdl_bellman.graph import Graph
from gdl_bellman.methods import Guess, fastest

MOST_ROUNDS = 20


@attrs.frozen
class Enclosure:
    """In every state, both V* and the value of the guess's policy lie between v + `low` and v + `high`."""

    low: float
    high: float

    @property
    def shift(self) -> float:
        """What to add to v: nothing, unless it is known to be off."""
        return 0 if self.low <= 0 <= self.high else (self.low + self.high) / 2

    @property
    def radius(self) -> float:
        return max(self.high - self.shift, self.shift - self.low)

    def unshifted(self) -> Enclosure:
        """Widened to hold v itself."""
        return Enclosure(min(self.low, 0), max(self.high, 0))


EXACT = Enclosure(0, 0)
UNKNOWN = Enclosure(-math.inf, math.inf)


def enclose(eq: Equations, guess: Guess, tolerance: float) -> Enclosure:
    if not eq.choices:
        return EXACT
    assured = picked(guess.seen.advantage, guess.policy) - picked(guess.seen.slack, guess.policy)
    found = _by_discount(eq, guess, assured) if eq.discount < 1 else _by_steps(eq, guess, assured, tolerance)
    return found if math.isfinite(found.high - found.low) else UNKNOWN


def _by_discount(eq: Equations, guess: Guess, assured: Array) -> Enclosure:
    """MacQueen's bounds: a residual d that recurs for ever adds up to d / (1 − γ)."""
    ceiling = max(guess.seen.ceiling, 0) if eq.terminal.any() else guess.seen.ceiling
    rest = 1 - eq.discount
    low, high = float(assured.min()) / rest, float(ceiling) / rest
    doubt = 0.5 * UNIT / (rest - 0.5 * UNIT) + 8 * UNIT  # the exact 1 − γ is not quite `rest`
    return Enclosure(low - doubt * abs(low), high + doubt * abs(high))


def _by_steps(eq: Equations, guess: Guess, assured: Array, tolerance: float) -> Enclosure:
    """Any U with TU ≤ U is above V*, and any L with T_π L ≥ L is below the value of a policy π that ends.

    Try v ± εw, for weights w that fall by about 1 at each step of every choice that is nearly best.
    """
    hoped = guess.seen.advantage + guess.seen.slack
    if (cheapest := -eq.reward.max()) > 0:  # every step costs, so the cost to go will do for w
        found, _ = _try_weights(eq, guess.policy, assured, hoped, guess.seen.values / -cheapest)
        if found.radius <= tolerance:
            return found
    near = marked(eq.choices, guess.policy)
    for _ in range(MOST_ROUNDS):
        longest = fastest(eq.keeping(near).paying(1), 0.1).seen.values
        found, missed = _try_weights(eq, guess.policy, assured, hoped, longest)
        if not (missed & ~near).any():
            return found
        near |= missed
        if Graph(eq).end_components(near)[1].any():
            break
    return UNKNOWN


def _try_weights(eq: Equations, policy: Array, assured: Array, hoped: Array, weights: Array) -> tuple[Enclosure, Array]:
    """The enclosure that those weights prove, and the choices that stand in its way."""
    moved = eq.paying(0).appraise(weights)
    fall, deciding = -(moved.advantage + moved.slack), policy != NONE
    steep = fall >= 0.25
    if not steep[policy[deciding]].all():
        return UNKNOWN, np.zeros(eq.choices, bool)
    up = 1.01 * float((hoped[steep] / fall[steep]).max(initial=0))
    down = 1.01 * float((-assured[deciding] / fall[policy[deciding]]).max(initial=0))
    missed = ~steep & ~(hoped <= up * fall * np.where(fall < 0, 1.01, 0.99))
    if missed.any():
        return UNKNOWN, missed | (hoped >= 0)
    return Enclosure(-down * largest(weights), up * largest(weights)), missed


def optimal_choices(eq: Equations, advantage: Array, slack: Array, enclosure: Enclosure) -> Array:
    """The choices that are not proved worse. Q* − V* is 0 at the best, and at most advantage + γ·high − low."""
    if enclosure == UNKNOWN:
        return np.ones(eq.choices, bool)
    margin = eq.discount * enclosure.high - enclosure.low
    if not eq.exact:
        margin += 4 * UNIT * (abs(enclosure.high) + abs(enclosure.low))
    return np.asarray(advantage + slack >= -margin)


def written(bound: float, numbers: Array) -> float:
    """A bound that also covers the last few roundings of those numbers."""
    finite = largest(numbers) if np.isfinite(largest(numbers)) else largest(numbers[np.isfinite(numbers)])
    return (bound + 6 * UNIT * finite) * (1 + 8 * UNIT)
