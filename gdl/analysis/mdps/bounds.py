"""Proofs of how far a guess is from the exact model's solution."""

from __future__ import annotations

import math

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import NO_CHOICE, UNIT, Array, largest, marked, picked
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.methods import Goal, Guess, Method, improvable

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


def enclose(eq: Equations, guess: Guess, method: Method, allowed: float) -> Enclosure:
    """A cheap proof will do if it is within `allowed`."""
    if not eq.choices:
        return EXACT
    assured = picked(guess.seen.advantage, guess.policy) - picked(guess.seen.slack, guess.policy)
    found = _by_discount(eq, guess, assured) if eq.discount < 1 else _by_steps(eq, guess, assured, method, allowed)
    return found if math.isfinite(found.high - found.low) else UNKNOWN


def _by_discount(eq: Equations, guess: Guess, assured: Array) -> Enclosure:
    """MacQueen's bounds: a residual d that recurs for ever adds up to d / (1 − γ)."""
    ceiling = max(guess.seen.ceiling, 0) if eq.terminal.any() else guess.seen.ceiling
    rest = 1 - eq.discount
    if rest <= UNIT:  # the last float below 1 stands for every discount above it
        return UNKNOWN
    low, high = float(assured.min()) / rest, float(ceiling) / rest
    doubt = 0.5 * UNIT / (rest - 0.5 * UNIT) + 8 * UNIT  # the exact 1 − γ is not quite `rest`
    return Enclosure(low - doubt * abs(low), high + doubt * abs(high))


def _by_steps(eq: Equations, guess: Guess, assured: Array, method: Method, allowed: float) -> Enclosure:
    """Any U with TU ≤ U is above V*, and any L with T_π L ≥ L is below the value of a policy π that ends.

    Try v ± εw, for weights w that fall by about 1 at each step of every choice that is nearly best.
    """
    hoped = guess.seen.advantage + guess.seen.slack
    if (cheapest := -eq.reward.max()) > 0:  # every step costs, so the cost to go will do for w
        found, _ = _try_weights(eq, guess.policy, assured, hoped, guess.seen.values / -cheapest)
        if found.radius <= allowed:
            return found
    near = marked(eq.choices, guess.policy)
    for _ in range(MOST_ROUNDS):
        longest = method.search(eq.keeping(near).paying(1), Goal(absolute=0.1)).seen.values
        found, missed = _try_weights(eq, guess.policy, assured, hoped, longest)
        if not (missed & ~near).any():
            return found
        near |= missed
        if MdpGraph(eq).end_components(near)[1].any():
            break
    return UNKNOWN


def _try_weights(eq: Equations, policy: Array, assured: Array, hoped: Array, weights: Array) -> tuple[Enclosure, Array]:
    """The enclosure that those weights prove, and the choices that stand in its way."""
    moved = eq.paying(0).appraise(weights)
    fall, deciding = -(moved.advantage + moved.slack), policy != NO_CHOICE
    steep = fall >= 0.25
    if not steep[policy[deciding]].all():
        return UNKNOWN, np.zeros(eq.choices, bool)
    up = 1.01 * float((hoped[steep] / fall[steep]).max(initial=0))
    down = 1.01 * float((-assured[deciding] / fall[policy[deciding]]).max(initial=0))
    missed = ~steep & ~(hoped <= up * fall * np.where(fall < 0, 1.01, 0.99))
    if missed.any():
        return UNKNOWN, missed | (hoped >= 0)
    return Enclosure(-down * largest(weights), up * largest(weights)), missed


def sharpened(eq: Equations, guess: Guess, method: Method) -> Guess:
    """Policy iteration until each state's choice is right, however small its value is beside the others'."""
    solve, seen, policy, steady = method.solver(eq), guess.seen, guess.policy, 0
    for _ in range(MOST_ROUNDS):
        values = seen.values + solve(policy, picked(seen.advantage, policy))
        if not np.isfinite(values).all():
            break
        values[abs(values) < 64 * UNIT * abs(seen.values)] = 0  # all that is left of those is rounding
        seen = eq.appraise(values)
        better = improvable(seen, policy)
        steady = 0 if better.any() else steady + 1
        if steady == 2:
            break
        policy = Guess.of(eq, seen, np.where(better, seen.best, policy), policy).policy
    return Guess(seen, policy)


def errors_by_state(eq: Equations, guess: Guess, method: Method) -> Array | None:
    """A w for which V* and the value of the guess's policy π lie between v − w and v + w, if one is found.

    That holds if w(s) ≥ d(c) + γ Σ p w(s′) for each choice c of s, where d is the advantage, or its size for a
    choice of π. So w is a little above the values of an MDP that pays d, and is small where only small values follow.
    """
    seen, policy = guess.seen, guess.policy
    doubt = np.where(marked(eq.choices, policy), abs(seen.advantage), seen.advantage) + seen.slack
    doubts = attrs.evolve(eq, reward=doubt, noise=4 * UNIT * abs(doubt))
    solve, margin = method.solver(eq), picked(doubt, policy)
    for _ in range(MOST_ROUNDS):
        errors = solve(policy, picked(doubt, policy) + margin)
        if not np.isfinite(errors).all():
            break
        check = doubts.appraise(errors)
        if check.ceiling <= 0:
            return abs(errors)
        margin = margin + 1e-9 * abs(errors)
        policy = Guess.of(eq, check, np.where(check.improvement > 0, check.best, policy), policy).policy
    return None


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
