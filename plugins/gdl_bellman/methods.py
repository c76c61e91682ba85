"""Ways to come close to the solution. None is trusted: `bounds` proves how close they came.

At discount 1 they take equations in which some policy ends, and every other loses without limit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import attrs
import numpy as np

from gdl_bellman.arrays import NONE, UNIT, Array, largest, picked, zeros
from gdl_bellman.equations import Appraisal, Equations
from gdl_bellman.graph import Graph, ending
from gdl_bellman.linear import Shape, solver_for
from gdl_bellman.modified import BRISK, modified_policy_iteration
from gdl_bellman.sweeps import layers_by_value, layers_from_goals, sweep, wave

Watcher = Callable[[Appraisal], None]
PLAIN_ROUNDS = 6
"""After this many rounds of policy iteration, sweeps help improvements to travel."""


@attrs.frozen
class Start:
    """Where to go on from. It holds nothing per choice, so that two appraisals are never in memory at once."""

    values: Array
    policy: Array
    lag: Array
    """The advantage of each state's choice."""

    @classmethod
    def afresh(cls, eq: Equations, policy: Array) -> Start:
        return cls(zeros(eq.states, eq.exact), policy, picked(eq.reward, policy))


@attrs.frozen
class Guess:
    seen: Appraisal
    policy: Array
    """Nearly greedy. At discount 1, it surely ends."""

    def onwards(self) -> Start:
        return Start(self.seen.values, self.policy, picked(self.seen.advantage, self.policy))


def greedy(eq: Equations, seen: Appraisal) -> Guess:
    return Guess(seen, ending(eq, seen.best) if eq.discount == 1 and eq.decides else seen.best)


def first_policy(eq: Equations) -> Array:
    """The first action listed, unless at discount 1 that would never end."""
    policy = np.where(eq.terminal, NONE, eq.choice_start[:-1])
    return ending(eq, policy) if eq.discount == 1 and eq.decides else policy


def fastest(eq: Equations, goal: float, start: Start | None = None) -> Guess:
    """Reach a residual of `goal`, or what rounding allows, by the methods that suit the model."""
    shape = Shape(eq)
    if eq.small:
        return policy_iteration(shape, 0, start or _opening(eq))
    if (seen := _by_sweeping(shape, goal, start)) is not None:
        guess = greedy(eq, seen)
        if seen.meets(goal):
            return guess
        start = guess.onwards()
        del seen, guess
    return policy_iteration(shape, goal, start or _opening(eq), hurry=True)


def _by_sweeping(shape: Shape, goal: float, start: Start | None) -> Appraisal | None:
    """The outcome of a method that solves no linear system, if one is promising."""
    eq = shape.equations
    if start is None and (order := Graph(eq).acyclic_order()) is not None:
        values = np.zeros(eq.states)
        sweep(eq, order, values)
        return eq.appraise(values)
    if shape.wide or (eq.discount <= BRISK and not shape.has_goal and not shape.thin):
        return None if start else eq.appraise(modified_policy_iteration(eq, 0.9 * goal))
    return None if shape.thin else _waves(shape, goal, start)


def _opening(eq: Equations) -> Start:
    """Heading for an end saves many rounds in mazes, and at discount 1 is the only safe start."""
    if not eq.decides:
        return Start.afresh(eq, first_policy(eq))
    policy = eq.appraise(np.zeros(eq.states)).best
    if eq.discount == 1 or (eq.small and eq.terminal.any()):
        homeward = Graph(eq).towards(eq.terminal)
        policy = np.where(homeward == NONE, policy, homeward)
    return Start.afresh(eq, policy)


def _waves(shape: Shape, goal: float, start: Start | None) -> Appraisal:
    eq = shape.equations
    values = start.values.copy() if start else np.where(eq.terminal, 0, np.nan)
    layers = layers_from_goals(eq)
    # With no goal for value to flow from, more waves pay only where factors are costly: on a broad, deep lattice.
    promising = shape.has_goal or 16 < layers.max() < eq.states / 16
    wave(eq, layers, values, goal / 4)
    residuals = []
    while not (seen := eq.appraise(values)).meets(goal):
        residuals.append(seen.residual)
        eq.work.converge(seen.residual, goal)
        if not promising or (len(residuals) > 2 and not residuals[-1] < residuals[-3] / 8):
            break
        del seen
        wave(eq, layers_by_value(values), values, goal / 4)
    return seen


def policy_iteration(
    shape: Shape, goal: float, start: Start, watch: Watcher | None = None, *, hurry: bool = False
) -> Guess:
    """Howard's method. Each round solves for the change in the values, which also mends the last one's rounding."""
    eq, solve = shape.equations, solver_for(shape)
    least, most, stalls, rounds = np.inf, -np.inf, 0, 0
    while True:
        rounds, policy = rounds + 1, start.policy
        values = start.values + solve(policy, start.lag)
        if not eq.exact:
            if not np.isfinite(values).all():
                return Guess(eq.appraise(start.values), policy)
            values[abs(values) < 64 * UNIT * abs(start.values)] = 0  # all that is left of those is rounding
        if hurry and rounds > PLAIN_ROUNDS and rounds % 2 and stalls == 0:
            order = np.arange(eq.states, dtype=np.uint32)
            sweep(eq, np.concatenate([order, order[::-1]]), values)
        seen = eq.appraise(values)
        if watch:
            watch(seen)
        better = improvable(seen, policy)
        if not (stable := not better.any()):
            improved = np.where(better, seen.best, policy)
            policy = ending(eq, improved, policy) if eq.discount == 1 else improved
        if eq.exact:
            done = stable
        else:
            eq.work.converge(seen.residual, goal)
            total = values.sum()
            gaining = seen.residual < least / 2 or total > most + 8 * UNIT * abs(total)
            least, most, stalls = min(least, seen.residual), max(most, total), 0 if gaining else stalls + 1
            done = seen.residual < goal or (stable and seen.meets(goal)) or stalls == 3
        if done:
            return Guess(seen, policy)
        start = Guess(seen, policy).onwards()
        del seen


def improvable(seen: Appraisal, policy: Array) -> Array:
    """The states where the best choice beats the policy's by more than rounding."""
    lead = seen.gain - picked(seen.advantage, policy)
    if lead.dtype == object:
        return np.asarray(lead > 0)
    return np.asarray(lead > picked(seen.slack, policy) + 2 * UNIT * abs(seen.values))


def value_iteration(eq: Equations, goal: float, start: Start | None, sweeps: Iterator[int], watch: Watcher) -> Guess:
    """v ← Tv, from 0. If `sweeps` runs out, the bound shows how far it came."""
    seen = eq.appraise(start.values if start else np.zeros(eq.states))
    while (change := largest(seen.gain)) > max(goal, seen.floor) / 2 and next(sweeps, None) is not None:
        eq.work.converge(change, goal)
        seen = eq.appraise(seen.values + seen.gain)
        watch(seen)
    return greedy(eq, seen)
