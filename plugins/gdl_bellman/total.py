"""Discount 1: cut a model down to one in which some policy ends, and all that do not end lose without limit.

Only then does Bellman's equation have a single solution.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

import attrs
import numpy as np

from gdl_bellman.arrays import NONE, UNIT, Array, largest, marked, picked, starts_of, zeros
from gdl_bellman.equations import Equations
from gdl_bellman.graph import Graph
from gdl_bellman.linear import Shape, solver_for
from gdl_bellman.methods import fastest, improvable


class NeedsFractionsError(Exception):
    """Floats cannot tell whether a loop gains or loses."""


@attrs.define
class UndefinedError(Exception):
    """The `states` of a loop that breaks even, or else one state that may win or lose without limit."""

    states: Array
    breaks_even: bool


@attrs.frozen(eq=False)
class Reduction:
    """Equations to solve in place of a model's own, and the way back."""

    equations: Equations
    lift_values: Callable[[Array], Array] = lambda values: values
    lift_policy: Callable[[Array], Array] = lambda policy: policy


def reduced(eq: Equations, exact: Callable[[], Equations]) -> Reduction:
    if eq.discount < 1:
        return Reduction(eq)
    outer = _merge_free_loops(_with_true_signs(eq, exact))
    try:
        inner = _drop_infinite(outer.equations)
    except UndefinedError as error:
        shared = outer.lift_values(marked(outer.equations.states, error.states))
        raise UndefinedError(np.flatnonzero(shared), error.breaks_even) from None
    return Reduction(
        inner.equations,
        lambda values: outer.lift_values(inner.lift_values(values)),
        lambda policy: outer.lift_policy(inner.lift_policy(policy)),
    )


def _with_true_signs(eq: Equations, exact: Callable[[], Equations]) -> Equations:
    """A fair bet may round to a gain, which a loop would turn into infinity."""
    doubtful = (abs(eq.reward) <= eq.noise) & (eq.noise > 0)
    if not doubtful.any() or not (doubtful & Graph(eq).end_components(np.ones(eq.choices, bool))[1]).any():
        return eq
    reward = exact().reward.astype(float)
    return attrs.evolve(eq, reward=reward, noise=UNIT * abs(reward))


def _merge_free_loops(eq: Equations) -> Reduction:
    """Make each end component of unpaid choices one state, whose last choice is to stay for ever, worth 0."""
    graph = Graph(eq)
    label, free = graph.end_components(eq.reward == 0)
    if not free.any():
        return Reduction(eq)
    heads, added_end = np.unique(label[eq.owner[free]]), eq.states
    merged = np.where(marked(eq.states, eq.owner[free]), label, np.arange(eq.states))
    nothing = zeros(len(heads), eq.exact)
    extended = attrs.evolve(
        eq,
        outcome_start=np.append(eq.outcome_start, eq.transitions + 1 + np.arange(len(heads))),
        target=np.append(merged[eq.target], np.full(len(heads), added_end)),
        probability=np.append(eq.probability, nothing + 1),
        reward=np.append(eq.reward, nothing),
        noise=np.append(eq.noise, np.zeros(len(heads))),
    )
    kept = np.flatnonzero(np.append(~free, np.ones(len(heads), bool)))
    owner = np.append(merged[eq.owner], heads)[kept]
    origin = kept[np.argsort(owner, kind="stable")]

    def lift_policy(policy: Array) -> Array:
        chosen = origin[policy[policy != NONE]]
        lifted = eq.first_of(marked(eq.choices, chosen[chosen < eq.choices]))
        walk = graph.towards(lifted != NONE, free)
        return np.where(lifted != NONE, lifted, np.where(walk != NONE, walk, eq.first_of(free)))

    choice_start = starts_of(np.bincount(owner, minlength=eq.states + 1))
    return Reduction(extended.rearranged(origin, choice_start), lambda values: values[merged], lift_policy)


def _drop_infinite(eq: Equations) -> Reduction:
    """A state is worth +∞ if it can safely reach a loop that gains, and −∞ if it must risk one that loses."""
    graph = Graph(eq)
    pumping, even = _gaining_loops(graph)
    pumps = pumping != NONE
    safe = graph.safe_choices(eq.terminal | pumps)
    if safe.all() and not pumps.any() and not even.any():
        return Reduction(eq)
    rich = graph.reaching(pumps, safe)
    if (even := even & ~rich[eq.owner]).any():
        label, _ = graph.end_components(even)
        raise UndefinedError(np.flatnonzero(label == label[eq.owner[even.argmax()]]), breaks_even=True)
    if (torn := graph.reaching(pumps) & ~rich).any():
        forks = eq.owner[eq.may_enter(rich) & torn[eq.owner]]
        raise UndefinedError(forks[:1], breaks_even=False)
    ruined = ~eq.terminal & ~marked(eq.states, eq.owner[safe])
    kept = safe & ~rich[eq.owner]
    infinite = np.where(pumps, pumping, np.where(rich, graph.towards(pumps, safe), eq.choice_start[:-1]))
    origin = np.append(np.flatnonzero(kept), NONE)
    return Reduction(
        eq.keeping(kept),
        lambda values: np.where(rich, np.inf, np.where(ruined, -np.inf, values)),
        lambda policy: np.where(rich | ruined, infinite, origin[policy]),
    )


def _gaining_loops(graph: Graph) -> tuple[Array, Array]:
    """A policy on a loop that gains in each end component that has one, and the choices of loops that break even."""
    eq = graph.equations
    pumping, even = np.full(eq.states, NONE), np.zeros(eq.choices, bool)
    if not (eq.reward > 0).any():
        return pumping, even
    label, inside = graph.end_components(np.ones(eq.choices, bool))
    if not (paying := inside & (eq.reward > 0)).any():
        return pumping, even

    def around(choices: Array) -> Array:
        """All the choices of the end components that hold those."""
        return np.asarray(inside & marked(eq.states, label[eq.owner[choices]])[label[eq.owner]])

    _, lossless = graph.end_components(inside & (eq.reward >= 0))
    pumping = eq.first_of(lossless & paying)
    pumping = np.where(pumping != NONE, pumping, graph.towards(pumping != NONE, lossless))
    mixed = around(paying) & ~around(lossless & paying)
    if mixed.any():
        gaining, even = (_weigh_exactly if eq.exact else _weigh)(graph, mixed, around)
        pumping = np.where(pumping != NONE, pumping, eq.first_of(gaining))
    return pumping, even


def _weigh(graph: Graph, mixed: Array, around: Callable[[Array], Array]) -> tuple[Array, Array]:
    """The loops that gain, among end components with rewards of both signs.

    Round any loop, advantages have the same mean as rewards, whatever values they are taken from. From the
    values at a discount near 1, the best advantages are all near the best mean, and so show its sign.
    """
    eq, gaining = graph.equations, np.zeros(len(mixed), bool)
    for rest in 1e-3, 1e-6, 1e-9:
        part = eq.keeping(mixed)
        values = fastest(attrs.evolve(part, discount=1 - rest), rest * 1e-3 * largest(part.reward)).seen.values
        seen = eq.appraise(values)
        gaining |= graph.end_components(mixed & (seen.advantage > seen.slack))[1]
        mixed = around(mixed & ~(seen.advantage < -seen.slack)) & ~around(gaining)
        if not mixed.any():
            return gaining, mixed
    raise NeedsFractionsError


def _weigh_exactly(graph: Graph, mixed: Array, around: Callable[[Array], Array]) -> tuple[Array, Array]:
    """The same, and the loops that break even, by policy iteration in which every state may also stop.

    An improvement that closes a loop has found one that gains. If none does, only tied choices can break even.
    """
    eq, gaining = graph.equations, np.zeros(len(mixed), bool)
    while True:
        part, origin = eq.keeping(mixed), np.append(np.flatnonzero(mixed), NONE)
        solve, policy = solver_for(Shape(part)), np.full(eq.states, NONE)
        seen, closed = part.appraise(zeros(eq.states, exact=True)), np.zeros(eq.choices, bool)
        while not closed.any() and (better := improvable(seen, policy)).any():
            policy = np.where(better, seen.best, policy)
            _, closed = graph.end_components(marked(eq.choices, origin[policy]))
            if not closed.any():
                seen = part.appraise(solve(policy, picked(part.reward, policy)))
        if not closed.any():
            tied = marked(eq.choices, origin[:-1][seen.advantage == Fraction(0)])
            return gaining, graph.end_components(tied)[1]
        gaining |= closed
        mixed = mixed & ~around(closed)
