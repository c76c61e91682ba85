"""The long-run average where one gain holds throughout: relative values h with g + h = Th, by vanishing discount.

Whatever h is, advantages r + Ph − h have the same long-run average as the rewards. So the best gain is at most the
greatest advantage, and a policy earns at least the least of its own (Odoni's bounds), periodic or not.

At a discount of 1 − ε, the values are g/ε + h, but for an error that shrinks with ε. Each round solves such a problem
with the advantages so far as its rewards. That mends the last round's rounding too, even where h is huge.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import UNIT, Array, largest, marked, picked
from gdl.analysis.mdps.equations import Appraisal, Equations
from gdl.analysis.mdps.methods import Goal, Method, Start

RESTS = 2.0**-33, 2.0**-40, 2.0**-46
"""1 − γ. Each is used until a round fails to halve the residual."""
MOST_ROUNDS = 40


@attrs.frozen
class Accuracy:
    """How close a gain should be: within `absolute`, plus `share` of itself. 0 asks for all that rounding allows."""

    share: float = 0
    absolute: float = 0

    def of(self, gains: Any) -> float:
        return self.absolute + self.share * largest(np.asarray(gains))


@attrs.frozen(eq=False)
class Parts:
    """Sets of states, none of which leads to another."""

    label: Array | None = None
    """Each state's part, from 0; None if there is only one."""

    def greatest(self, per_state: Array) -> Any:
        """For each state, the greatest entry in its part; one number if there is one part."""
        if self.label is None:
            return per_state.max()
        found = np.full(self.label.max() + 1, -np.inf)
        np.maximum.at(found, self.label, per_state)
        return found[self.label]


WHOLE = Parts()


@attrs.frozen(eq=False)
class Relative:
    """Relative values, and what they show."""

    equations: Equations
    parts: Parts
    values: Array
    seen: Appraisal
    """The advantages under `values`. They are more precise than `values` could give."""
    gain: Any
    """An estimate, as `Parts.greatest` gives it."""
    residual: float
    """The most by which Th − h differs from the gain."""
    is_settled: bool
    """Whether that is as small as was asked, or as rounding allows."""

    def floor(self, policy: Array) -> Any:
        """The policy earns at least this."""
        return -self.parts.greatest(picked(self.seen.slack, policy) - picked(self.seen.advantage, policy))

    def ceiling(self) -> Any:
        """No policy earns more."""
        eq, seen = self.equations, self.seen
        if self.parts.label is None and not eq.terminal.any():
            return seen.ceiling
        return self.parts.greatest(eq.greatest(seen.advantage + seen.slack))

    def tied(self) -> Array:
        """The choices that are best, as far as can be told."""
        seen = self.seen
        margin = 4 * picked(seen.slack, seen.best) + (2 * self.residual if self.is_settled else 0)
        return np.asarray(~(seen.advantage < self.equations.each_choice(seen.improvement - margin)))


def relative_values(
    eq: Equations, method: Method, accuracy: Accuracy, parts: Parts = WHOLE, *, gain: float | None = None
) -> Relative:
    """For equations at discount 1 whose best gain is one number in each part. `gain` is that number, if it is known."""
    found = _by_rounds(eq, method.relative, accuracy, parts, gain)
    assert found
    return found


def relative_values_at_once(eq: Equations, method: Method, accuracy: Accuracy) -> Relative | None:
    """For equations that never end, and may have several gains: None unless one gain is soon found for all."""
    found = _by_rounds(eq, lambda near, goal, _: method.relative_at_once(near, goal), accuracy, WHOLE, None)
    return found if found and found.is_settled else None


def _by_rounds(
    eq: Equations,
    search: Callable[[Equations, Goal, Start | None], Array | None],
    accuracy: Accuracy,
    parts: Parts,
    gain: float | None,
) -> Relative | None:
    ends, rests = eq.terminal.any(), list(RESTS)
    level = 0.0 if ends else parts.greatest(eq.greatest(eq.reward)) if gain is None else gain
    shaped, values, least = eq, np.zeros(eq.states), np.inf
    found: Relative | None = None
    for _ in range(MOST_ROUNDS):
        near, goal = _discounted(shaped, accuracy, level, rests[0])
        if (step := search(near, goal, Start.afresh(near, found.seen.best) if found and ends else None)) is None:
            break
        step = np.nan_to_num(step, nan=0, posinf=0, neginf=0)
        if not ends:
            step -= parts.greatest(step)
        seen, values = shaped.appraise(step), values + step
        level = 0.0 if ends else parts.greatest(seen.improvement)
        off = abs(seen.improvement - level)
        enough = accuracy.of(level) / 4 + 4 * UNIT * abs(level) + UNIT**2 * largest(values)
        is_settled = bool((off <= enough + picked(seen.slack, seen.best)).all())
        latest = Relative(eq, parts, values, seen, level, float(off.max()), is_settled)
        if is_settled:
            return latest
        if not latest.residual < least / 2:
            rests.pop(0)
        if found is None or latest.residual < least:
            found, least = latest, latest.residual
        if not rests or not np.isfinite(latest.residual):
            break
        shaped = attrs.evolve(eq, reward=seen.advantage, noise=seen.slack + 2 * UNIT * abs(seen.advantage))
    return found


def _discounted(eq: Equations, accuracy: Accuracy, level: Any, rest: float) -> tuple[Equations, Goal]:
    """With `level` taken off each reward, since what is left of the gain is multiplied by 1 / `rest`."""
    reward, typical = eq.reward - (eq.each_choice(level) if np.ndim(level) else level), float(np.mean(level))

    def gain(values: Array, improvement: Array) -> float:
        return typical + float(improvement.mean()) + rest * float(values.mean())

    goal = Goal(absolute=accuracy.absolute / 5, share=accuracy.share / 5, start_value=gain)
    return attrs.evolve(eq, reward=reward, discount=1 - rest), goal


def gain_radius(found: Relative, method: Method, allowed: float, policy: Array) -> float:
    """How far from `found.gain` the best gain, and that of the policy, can be.

    Where rounding is large only in states that are seldom visited, such as the far end of a queue, Odoni's bounds
    are coarse. So they are applied again, to the models that pay the most and the least that each advantage can be.
    """

    def radius(floor: Any, ceiling: Any) -> float:
        found_radius = float(np.max(np.maximum(ceiling - found.gain, found.gain - floor)))
        return found_radius + 2 * UNIT * largest(np.asarray(found.gain)) if found_radius >= 0 else np.inf

    plain = radius(found.floor(policy), found.ceiling())
    if plain <= allowed or not found.is_settled or largest(np.asarray(found.gain)) <= plain:
        return plain
    eq, seen = found.equations, found.seen

    def paying(moves: Equations, reward: Array) -> Relative:
        moves = attrs.evolve(moves, reward=reward, noise=4 * UNIT * abs(reward))
        return relative_values(moves, method, Accuracy(absolute=allowed / 4), found.parts)

    taken = marked(eq.choices, policy)
    lower = paying(eq.keeping(taken), (seen.advantage - seen.slack)[taken])
    return min(plain, radius(lower.floor(lower.seen.best), paying(eq, seen.advantage + seen.slack).ceiling()))
