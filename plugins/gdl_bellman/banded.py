"""Policy evaluation by Gaussian elimination, where each state leads only to those close by in some order."""

from __future__ import annotations

import attrs
import numpy as np

import gdl
from gdl import analysis
from gdl_bellman.arrays import NO_CHOICE, Array, Rows


@attrs.frozen(eq=False)
class Band:
    equations: analysis.Equations
    order: Array
    position: Array
    """Of each state in `order`."""
    below: int
    """How far before a state its next states may lie."""
    above: int

    @classmethod
    def of(cls, eq: analysis.Equations, order: Array) -> Band:
        position = np.empty(eq.states, np.int32)
        position[order] = np.arange(eq.states, dtype=np.int32)
        reaches = eq.work.split(_reach.compiled, eq.states, eq.transitions, eq.rows, position)
        return cls(eq, order, position, max(below for below, _ in reaches), max(above for _, above in reaches))

    @property
    def is_thin(self) -> bool:
        """Whether elimination costs no more than a few sweeps, nor more memory than the model."""
        eq = self.equations
        each = eq.transitions / eq.states
        return self.below * self.above <= 32 * each and self.below + self.above <= max(each, 2e6 / eq.states)

    def solve(self, policy: Array, known: Array) -> Array:
        """The x with x = known + γ P x."""
        eq, cells = self.equations, (self.below + 1) * (self.above + 1)
        upper, leak, solution = np.empty((eq.states, self.above)), np.empty(eq.states), known.take(self.order)
        given = eq.rows, eq.discount, policy, self.order, self.position, self.below
        stride = max(1, 10 * eq.work.PIECE // cells)
        for first in range(0, eq.states, stride):
            _eliminate.compiled(first, min(first + stride, eq.states), *given, upper, leak, solution)
        _substitute.compiled(upper, solution)
        eq.work.touched += eq.states * cells
        return solution.take(self.position, out=leak, mode="clip")


@gdl.kernel
def _reach(first: int, last: int, rows: Rows, position: Array) -> tuple[int, int]:
    choice_start, starts, target, _ = rows
    below = above = 0
    for state in range(first, last):
        for branch in range(starts[choice_start[state]], starts[choice_start[state + 1]]):
            following = target[branch]
            step = int(position[following]) - int(position[state])
            # A terminal state is worth 0, so it may lie anywhere.
            if (step > above or -step > below) and choice_start[following] < choice_start[following + 1]:
                below, above = max(below, -step), max(above, step)
    return below, above


@gdl.kernel
def _eliminate(
    first: int,
    last: int,
    rows: Rows,
    discount: float,
    policy: Array,
    order: Array,
    position: Array,
    below: int,
    upper: Array,
    leak: Array,
    x: Array,
) -> None:
    """Rewrite each row in terms of later states. Pivots are sums of the ways out, so nothing cancels."""
    _, starts, target, probability = rows
    above = upper.shape[1]
    row = np.empty(below + 1 + above)
    for place in range(first, last):
        for column in range(len(row)):
            row[column] = 0.0
        lost, total = 1.0, x[place]
        choice = policy[order[place]]
        if choice != NO_CHOICE:
            lost = 1 - discount
            for branch in range(starts[choice], starts[choice + 1]):
                column = int(position[target[branch]]) - place + below
                if 0 <= column < len(row):
                    row[column] += discount * probability[branch]
                else:
                    lost += discount * probability[branch]
        for column in range(max(0, below - place), below):
            share, earlier = row[column], place - below + column
            if share != 0:
                lost += share * leak[earlier]
                total += share * x[earlier]
                for step in range(above):
                    row[np.uint64(column + 1 + step)] += share * upper[earlier, step]
        pivot = lost
        for step in range(above):
            pivot += row[below + 1 + step]
        for step in range(above):
            upper[place, step] = row[below + 1 + step] / pivot
        leak[place], x[place] = lost / pivot, total / pivot


@gdl.kernel
def _substitute(upper: Array, x: Array) -> None:
    for place in range(len(x) - 1, -1, -1):
        total = x[place]
        for step in range(min(upper.shape[1], len(x) - 1 - place)):
            total += upper[place, step] * x[place + 1 + step]
        x[place] = total
