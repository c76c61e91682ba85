"""Values backed up through the lotteries that an MDP's choices share."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from gdl.analysis.mdps import arrays
from gdl.analysis.mdps.arrays import UNDERFLOW, Array, add_means, for_kernel, indices, rounding, zeros
from gdl.model.arrays import items_of, starts_of

MOST_LEVELS = 32
"""Lotteries that nest deeper are taken one by one."""


@attrs.frozen(eq=False, kw_only=True)
class Lotteries:
    """A *node* is a state, or `states + k` for lottery `k`. Lottery `k` leads only to nodes before its own."""

    states: int
    start: Array = attrs.field(converter=indices)
    target: Array = attrs.field(converter=indices)
    probability: Array

    def __len__(self) -> int:
        return len(self.start) - 1

    @property
    def exact(self) -> bool:
        return bool(self.probability.dtype == object)

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.start)

    @cached_property
    def _levels(self) -> list[tuple[Array, Array, Array, Array]] | None:
        """For NumPy: groups that lead only to earlier groups, as nodes, row starts, targets and probabilities."""
        if self.exact or len(self.target) > arrays.SMALL_TRANSITIONS:
            return None
        known = np.arange(self.states + len(self)) < self.states
        levels: list[tuple[Array, Array, Array, Array]] = []
        while not known.all():
            if len(levels) == MOST_LEVELS:
                return None
            ready = np.logical_and.reduceat(known[self.target], self.start[:-1])
            rows = np.flatnonzero(ready & ~known[self.states :])
            branches, starts = items_of(self.start, rows), starts_of(self.lengths[rows])[:-1]
            levels.append((self.states + rows, starts, self.target[branches].astype(int), self.probability[branches]))
            known[self.states + rows] = True
        return levels

    def means(self, values: Array, extra: Array | None = None) -> Array:
        """From a number for each state to one for each node: a lottery has the mean of its targets, plus `extra`."""
        nodes = np.concatenate([values, zeros(len(self), self.exact) if extra is None else extra])
        if self._levels is None:
            start, target, probability = map(for_kernel, (self.start, self.target, self.probability))
            loop = add_means.for_work(10 * len(self.target), self.exact)
            loop(start, target, probability, nodes, nodes[self.states :])
            return nodes
        for members, starts, target, probability in self._levels:
            nodes[members] += np.add.reduceat(probability * nodes.take(target), starts)
        return nodes

    def totals(self, extra: Array) -> Array:
        """For each node, the expected sum of a number for each lottery, on the way to a state."""
        return self.means(zeros(self.states, self.exact), extra)

    def errors(self, nodes: Array) -> Array:
        """The most by which each of those `means` differs from the exact model's.

        A lottery's own error is Σ p (x′ − x), since exact probabilities sum to 1, and it inherits its targets' errors.
        """
        terms = self.probability * (nodes.take(self.target) - np.repeat(nodes[self.states :], self.lengths))
        residual, size = np.add.reduceat(terms, self.start[:-1]), np.add.reduceat(abs(terms), self.start[:-1])
        return 1.001 * self.totals(abs(residual) + rounding(self.lengths) * size + UNDERFLOW)

    def paths(self, weights: Array) -> Array:
        """For each node, the sum of the states' weights over all its ways to a state, however unlikely."""
        with np.errstate(over="ignore"):
            return attrs.evolve(self, probability=np.ones(len(self.target))).means(weights.astype(float))

    def rounded(self) -> Lotteries:
        return attrs.evolve(self, probability=self.probability.astype(float))
