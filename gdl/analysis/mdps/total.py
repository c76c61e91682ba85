"""Discount 1: cut a model down to one in which some policy ends, and all that do not end lose without limit.

Only then does Bellman's equation have a single solution.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import NO_CHOICE, UNIT, Array, largest, marked, picked, zeros
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.linear import linear_solver
from gdl.analysis.mdps.methods import Goal, Method, improvable
from gdl.model.arrays import starts_of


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

    def then(self, inner: Reduction) -> Reduction:
        return Reduction(
            inner.equations,
            lambda values: self.lift_values(inner.lift_values(values)),
            lambda policy: self.lift_policy(inner.lift_policy(policy)),
        )


def reduced(eq: Equations, method: Method, exact: Callable[[], Equations]) -> Reduction:
    """`exact` gives the same equations in fractions, in case the sign of a reward is in doubt."""
    if eq.discount < 1:
        return Reduction(eq)
    eq = _with_true_signs(eq, exact)
    nodes = _without_lotteries(eq)
    merged = _merge_free_loops(nodes.equations)
    try:
        inner = merged.then(_drop_infinite(merged.equations, method))
    except UndefinedError as error:
        named = merged.lift_values(marked(merged.equations.states, error.states))
        states = np.flatnonzero(named[: eq.states])
        if not len(states):  # the gamble is a shared lottery, so name a state that plays it
            states = MdpGraph(nodes.equations).distances(named)[: eq.states].argmin(0, keepdims=True)
        raise UndefinedError(states, error.breaks_even) from None
    return Reduction(eq) if inner.equations is nodes.equations else nodes.then(inner)


def gaining_policy(eq: Equations, method: Method, most_weighed: float) -> Array:
    """A policy for some of the states. Each of its loops that has a reward gains on average."""
    nodes = _without_lotteries(eq)
    merged = nodes.then(_merge_free_loops(nodes.equations))
    return merged.lift_policy(_gaining_loops(MdpGraph(merged.equations), method, most_weighed)[0])


def _without_lotteries(eq: Equations) -> Reduction:
    states = slice(eq.states)
    return Reduction(eq.with_lotteries_as_states(), lambda values: values[states], lambda policy: policy[states])


def _with_true_signs(eq: Equations, exact: Callable[[], Equations]) -> Equations:
    """A fair bet may round to a gain, which a loop would turn into infinity."""
    doubtful = (abs(eq.reward) <= eq.noise) & (eq.noise > 0)
    if not doubtful.any() or not (doubtful & MdpGraph(eq).end_components()[1]).any():
        return eq
    reward = exact().reward.astype(float)
    return attrs.evolve(eq, reward=reward, noise=UNIT * abs(reward))


def _merge_free_loops(eq: Equations) -> Reduction:
    """Make each end component of unpaid choices one state, whose last choice is to stay for ever, worth 0."""
    graph = MdpGraph(eq)
    label, free = graph.end_components(eq.reward == 0)
    if not free.any():
        return Reduction(eq)
    heads, added_end = np.unique(label[eq.owner[free]]), eq.states
    merged = np.where(marked(eq.states, eq.owner[free]), label, np.arange(eq.states))
    nothing = zeros(len(heads), eq.exact)
    extended = attrs.evolve(
        eq,
        branch_start=np.append(eq.branch_start, eq.transitions + 1 + np.arange(len(heads))),
        target=np.append(merged[eq.target], np.full(len(heads), added_end)),
        probability=np.append(eq.probability, nothing + 1),
        reward=np.append(eq.reward, nothing),
        noise=np.append(eq.noise, np.zeros(len(heads))),
    )
    kept = np.flatnonzero(np.append(~free, np.ones(len(heads), bool)))
    owner = np.append(merged[eq.owner], heads)[kept]
    origin = kept[np.argsort(owner, kind="stable")]

    def lift_policy(policy: Array) -> Array:
        chosen = origin[policy[policy != NO_CHOICE]]
        lifted = eq.first_of(marked(eq.choices, chosen[chosen < eq.choices]))
        walk = graph.towards(lifted != NO_CHOICE, free)
        return np.where(lifted != NO_CHOICE, lifted, np.where(walk != NO_CHOICE, walk, eq.first_of(free)))

    choice_start = starts_of(np.bincount(owner, minlength=eq.states + 1))
    return Reduction(extended.rearranged(origin, choice_start), lambda values: values[merged], lift_policy)


def _drop_infinite(eq: Equations, method: Method) -> Reduction:
    """A state is worth +∞ if it can safely reach a loop that gains, and −∞ if it must risk one that loses."""
    graph = MdpGraph(eq)
    looping, even = _gaining_loops(graph, method)
    on_loop = looping != NO_CHOICE
    safe = graph.safe_choices(eq.terminal | on_loop)
    if safe.all() and not on_loop.any() and not even.any():
        return Reduction(eq)
    rich = graph.reaching(on_loop, safe)
    if (even := even & ~rich[eq.owner]).any():
        label, _ = graph.end_components(even)
        raise UndefinedError(np.flatnonzero(label == label[eq.owner[even.argmax()]]), breaks_even=True)
    if (torn := graph.reaching(on_loop) & ~rich).any():
        forks = eq.owner[eq.may_enter(rich) & torn[eq.owner]]
        raise UndefinedError(forks[:1], breaks_even=False)
    ruined = ~eq.terminal & ~marked(eq.states, eq.owner[safe])
    kept = safe & ~rich[eq.owner]
    infinite = np.where(on_loop, looping, np.where(rich, graph.towards(on_loop, safe), eq.choice_start[:-1]))
    origin = np.append(np.flatnonzero(kept), NO_CHOICE)
    return Reduction(
        eq.keeping(kept),
        lambda values: np.where(rich, np.inf, np.where(ruined, -np.inf, values)),
        lambda policy: np.where(rich | ruined, infinite, origin[policy]),
    )


def _gaining_loops(graph: MdpGraph, method: Method, most_weighed: float = math.inf) -> tuple[Array, Array]:
    """A policy on a loop that gains in each end component that has one, and the choices of loops that break even."""
    eq = graph.equations
    looping, even = np.full(eq.states, NO_CHOICE), np.zeros(eq.choices, bool)
    if not (eq.reward > 0).any():
        return looping, even
    label, inside = graph.end_components()
    if not (paying := inside & (eq.reward > 0)).any():
        return looping, even

    def around(choices: Array) -> Array:
        """All the choices of the end components that hold those."""
        return np.asarray(inside & marked(eq.states, label[eq.owner[choices]])[label[eq.owner]])

    _, lossless = graph.end_components(inside & (eq.reward >= 0))
    looping = eq.first_of(lossless & paying)
    looping = np.where(looping != NO_CHOICE, looping, graph.towards(looping != NO_CHOICE, lossless))
    mixed = around(paying) & ~around(lossless & paying)
    if 0 < mixed.sum() <= most_weighed:
        gaining, even = _weigh_exactly(graph, mixed, around) if eq.exact else _weigh(graph, mixed, around, method)
        looping = np.where(looping != NO_CHOICE, looping, eq.first_of(gaining))
    return looping, even


def _weigh(graph: MdpGraph, mixed: Array, around: Callable[[Array], Array], method: Method) -> tuple[Array, Array]:
    """The loops that gain, among end components with rewards of both signs.

    Round any loop, advantages have the same mean as rewards, whatever values they are taken from. From the
    values at a discount near 1, the best advantages are all near the best mean, and so show its sign.
    """
    eq, gaining = graph.equations, np.zeros(len(mixed), bool)
    for rest in 1e-3, 1e-6, 1e-9:
        part = eq.keeping(mixed)
        goal = Goal(absolute=rest * 1e-3 * largest(part.reward))
        values = method.search(attrs.evolve(part, discount=1 - rest), goal).seen.values
        seen = eq.appraise(values)
        gaining |= graph.end_components(mixed & (seen.advantage > seen.slack))[1]
        mixed = around(mixed & ~(seen.advantage < -seen.slack)) & ~around(gaining)
        if not mixed.any():
            return gaining, mixed
    raise NeedsFractionsError


def _weigh_exactly(graph: MdpGraph, mixed: Array, around: Callable[[Array], Array]) -> tuple[Array, Array]:
    """The same, and the loops that break even, by policy iteration in which every state may also stop.

    An improvement that closes a loop has found one that gains. If none does, only tied choices can break even.
    """
    eq, gaining = graph.equations, np.zeros(len(mixed), bool)
    while True:
        part, origin = eq.keeping(mixed), np.append(np.flatnonzero(mixed), NO_CHOICE)
        solve, policy = linear_solver(part), np.full(eq.states, NO_CHOICE)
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
