"""The long-run average in fractions, by policy iteration for any chain structure (Puterman, sections 9.2 and 10.3).

As the discount nears 1, a policy's values expand in a series whose first terms are its gain g, its bias h, and w.
Choices are compared by each term in turn, so the policy found has the best gain, and then the best bias.
"""

from __future__ import annotations

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import NO_CHOICE, Array, marked, picked, zeros
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.linear import linear_solver


class _Chain:
    """A policy's Markov chain, cut at one state, the head, of each recurrent class."""

    def __init__(self, eq: Equations, policy: Array) -> None:
        self._moves = moves = eq.keeping(marked(eq.choices, policy))
        label, recurrent = MdpGraph(moves).end_components()
        states = moves.owner[recurrent]
        self._heads = states[np.unique(label[states], return_index=True)[1]]
        self._is_cut = marked(eq.states, self._heads) | eq.terminal
        self._policy = np.where(self._is_cut, NO_CHOICE, moves.choice_start[:-1])
        self._solve = linear_solver(moves)
        self._return_times = self._over_a_cycle(zeros(eq.states, exact=True) + 1)

    def _until_a_head(self, reward: Array) -> Array:
        return self._solve(self._policy, np.where(self._is_cut, 0 * reward, reward))

    def _over_a_cycle(self, reward: Array) -> Array:
        later = self._moves.expected(self._until_a_head(reward))
        return np.asarray(reward[self._heads] + later[self._moves.choice_start[self._heads]])

    def average(self, reward: Array) -> Array:
        """P* r, for a reward in each state."""
        at_heads = zeros(len(reward), exact=True)
        at_heads[self._heads] = self._over_a_cycle(reward) / self._return_times
        if len(self._heads) == 1 and not self._moves.terminal.any():
            return np.full(len(reward), at_heads[self._heads[0]])
        return self._solve(self._policy, at_heads)

    def deviation(self, reward: Array) -> Array:
        """The x with x = r + Px and P* x = 0, for a reward whose average is 0."""
        relative = self._until_a_head(reward)
        return np.asarray(relative - self.average(relative))


@attrs.frozen(eq=False)
class ExactAverage:
    policy: Array
    gain: Array
    bias: Array
    optimal: Array
    """The choices that attain both optimality equations."""


def exact_average(eq: Equations, policy: Array) -> ExactAverage:
    """Improve that policy until it is the best."""
    while True:
        chain, reward = _Chain(eq, policy), picked(eq.reward, policy)
        gain = chain.average(reward)
        better, conserving = _improved(eq, policy, eq.expected(gain), np.ones(eq.choices, bool))
        if better is None:
            bias = chain.deviation(reward - gain)
            better, optimal = _improved(eq, policy, eq.reward + eq.expected(bias), conserving)
            if better is None and optimal.sum() > (~eq.terminal).sum():
                better, _ = _improved(eq, policy, eq.expected(chain.deviation(-bias)), optimal)
            if better is None:
                return ExactAverage(policy, gain, bias, optimal)
        policy = better


def _improved(eq: Equations, policy: Array, worth: Array, allowed: Array) -> tuple[Array | None, Array]:
    """A policy with allowed choices of greater worth, if there are any, and the allowed choices of greatest worth."""
    eq.work.spend(3 * eq.transitions)
    held = eq.each_choice(picked(worth, policy))
    best = allowed & (worth == eq.each_choice(eq.greatest(np.where(allowed, worth, held))))
    is_beaten = ~picked(best, policy) & ~eq.terminal
    return np.where(is_beaten, eq.first_of(best), policy) if is_beaten.any() else None, best
