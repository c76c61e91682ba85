"""Ways to come close to the solution. None is trusted: `bounds` proves how close they came.

At discount 1 they take equations in which some policy ends, and every other loses without limit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count

import attrs
import numpy as np

from gdl_bellman.arrays import NONE, UNIT, Array, largest, picked, zeros
from gdl_bellman.equations import Appraisal, Equations
from gdl_bellman.graph import Graph, ending
from gdl_bellman.linear import Shape, solver_for
from gdl_bellman.modified import modified_policy_iteration
from gdl_bellman.sweeps import layers_by_value, layers_from_goals, sweep, wave

Watcher = Callable[[Appraisal], None]
PLAIN_ROUNDS = 6
"""After this many rounds of policy iteration, sweeps help improvements to travel."""


@attrs.frozen
class Guess:
    seen: Appraisal
    policy: Array
    """Nearly greedy. At discount 1, it surely ends."""


def greedy(eq: Equations, seen: Appraisal) -> Guess:
    return Guess(seen, ending(eq, seen.best) if eq.discount == 1 and eq.decides else seen.best)


def first_policy(eq: Equations) -> Array:
    """The first action listed, unless at discount 1 that would never end."""
    policy = np.where(eq.terminal, NONE, eq.choice_start[:-1])
    return ending(eq, policy) if eq.discount == 1 and eq.decides else policy


def fastest(eq: Equations, goal: float, start: Guess | None = None) -> Guess:
    """Reach a residual of `goal`, or what rounding allows, by the methods that suit the model."""
    shape = Shape(eq)
    if eq.small:
        return policy_iteration(shape, 0, start or _opening(eq))
    if start is None and (order := Graph(eq).acyclic_order()) is not None:
        values = np.zeros(eq.states)
        sweep(eq, order, values)
        start = greedy(eq, eq.appraise(values))
    elif start is None and shape.wide:
        start = greedy(eq, eq.appraise(modified_policy_iteration(eq, 0.9 * goal)))
    elif not shape.wide and not shape.thin:
        start = greedy(eq, _waves(eq, goal, start))
    if start and start.seen.meets(goal):
        return start
    return policy_iteration(shape, goal, start or _opening(eq), hurry=True)


def _opening(eq: Equations) -> Guess:
    seen = eq.appraise(np.zeros(eq.states))
    if not eq.decides or (eq.discount < 1 and not (eq.small and eq.terminal.any())):
        return Guess(seen, seen.best)
    homeward = Graph(eq).towards(eq.terminal)
    return Guess(seen, np.where(homeward == NONE, seen.best, homeward))


def _waves(eq: Equations, goal: float, start: Guess | None) -> Appraisal:
    values = start.seen.values.copy() if start else np.where(eq.terminal, 0, np.nan)
    wave(eq, layers_from_goals(eq), values, goal / 4)
    residuals = []
    while not (seen := eq.appraise(values)).meets(goal):
        residuals.append(seen.residual)
        eq.work.converge(seen.residual, goal)
        if len(residuals) > 3 and not residuals[-1] < residuals[-4] / 8:
            break
        del seen
        wave(eq, layers_by_value(values), values, goal / 4)
    return seen


def policy_iteration(
    shape: Shape, goal: float, start: Guess, watch: Watcher | None = None, *, hurry: bool = False
) -> Guess:
    """Howard's method. Each round solves for the change in the values, which also mends the last one's rounding."""
    eq, solve = shape.equations, solver_for(shape)
    seen, policy = start.seen, start.policy
    least, most, stalls = np.inf, -np.inf, 0
    for rounds in count(1):
        values = seen.values + solve(policy, picked(seen.advantage, policy))
        if not eq.exact and not np.isfinite(values).all():
            break
        if hurry and rounds > PLAIN_ROUNDS and stalls == 0:
            order = np.arange(eq.states, dtype=np.uint32)
            sweep(eq, np.concatenate([order, order[::-1]]), values)
        seen = eq.appraise(values)
        if watch:
            watch(seen)
        better = improvable(seen, policy)
        if better.any():
            improved = np.where(better, seen.best, policy)
            policy = ending(eq, improved, policy) if eq.discount == 1 else improved
        if eq.exact:
            if not better.any():
                break
            continue
        if seen.residual <= goal or (seen.meets(goal) and not better.any()):
            break
        eq.work.converge(seen.residual, goal)
        total = values.sum()
        gaining = seen.residual < least / 2 or total > most + 8 * UNIT * abs(total)
        least, most, stalls = min(least, seen.residual), max(most, total), 0 if gaining else stalls + 1
        if stalls == 3:
            break
    return Guess(seen, policy)


def improvable(seen: Appraisal, policy: Array) -> Array:
    """The states where the best choice beats the policy's by more than rounding."""
    lead = seen.gain - picked(seen.advantage, policy)
    if lead.dtype == object:
        return np.asarray(lead > 0)
    return np.asarray(lead > picked(seen.slack, policy) + 2 * UNIT * abs(seen.values))


def from_policy(eq: Equations, policy: Array) -> Guess:
    """A start for policy iteration. With values of 0, the advantages are the rewards."""
    values = zeros(eq.states, eq.exact)
    return Guess(Appraisal(values, eq.reward, eq.noise, policy, picked(eq.reward, policy), np.inf), policy)


def value_iteration(eq: Equations, goal: float, start: Guess | None, sweeps: Iterator[int], watch: Watcher) -> Guess:
    """v ← Tv, from 0. If `sweeps` runs out, the bound shows how far it came."""
    seen = start.seen if start else eq.appraise(np.zeros(eq.states))
    while (change := largest(seen.gain)) > max(goal, seen.floor) / 2 and next(sweeps, None) is not None:
        eq.work.converge(change, goal)
        seen = eq.appraise(seen.values + seen.gain)
        watch(seen)
    return greedy(eq, seen)
