"""Policy evaluation by Gaussian elimination, where each state leads only to those close by in some order."""

from __future__ import annotations

import attrs
import numpy as np

import gdl
from gdl import analysis
from gdl_bellman.arrays import NO_CHOICE, Array, Rows

FAR = 256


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
        reaches = eq.work.split(_reach.compiled, eq.states, eq.transitions, eq.rows, position, _widest(eq))
        return cls(eq, order, position, max(below for below, _ in reaches), max(above for _, above in reaches))

    @property
    def is_thin(self) -> bool:
        """Whether elimination costs no more than a few sweeps, nor more memory than the model."""
        eq = self.equations
        return self.below * self.above <= 32 * eq.transitions / eq.states and self.below + self.above <= _widest(eq)

    @property
    def is_scattered(self) -> bool:
        """Whether most states lie `FAR` in the order from the one with the next number."""
        return bool((abs(np.diff(self.position)) > FAR).sum() > len(self.position) / 2)

    def solve(self, policy: Array, known: Array) -> Array:
        """The x with x = known + γ P x."""
        eq, cells = self.equations, (self.below + 1) * (self.above + 1)
        table = np.zeros((eq.states, self.below + self.above + 3))
        _fill.compiled(eq.rows, eq.discount, policy, known, self.position, self.below, table)
        stride = max(1, 10 * eq.work.PIECE // cells)
        for first in range(0, eq.states, stride):
            _eliminate.compiled(first, min(first + stride, eq.states), self.below, table)
        eq.work.touched += eq.states * cells
        return np.asarray(_substitute.compiled(self.below, table, self.position))


def _widest(eq: analysis.Equations) -> float:
    """A transition holds more bytes than two cells, and a search from mid-line makes a band twice as wide."""
    return max(2 * eq.transitions / eq.states, 2e6 / eq.states, 8)


@gdl.kernel
def _reach(first: int, last: int, rows: Rows, position: Array, widest: float) -> tuple[int, int]:
    """How far before and after a state its next states lie. It gives up past `widest`."""
    choice_start, starts, target, _ = rows
    below = above = 0
    for state in range(first, last):
        for branch in range(starts[choice_start[state]], starts[choice_start[state + 1]]):
            following = target[branch]
            step = int(position[following]) - int(position[state])
            # A terminal state is worth 0, so it may lie anywhere.
            if (step > above or -step > below) and choice_start[following] < choice_start[following + 1]:
                below, above = max(below, -step), max(above, step)
                if below + above > widest:
                    return below, above
    return below, above


@gdl.kernel
def _fill(rows: Rows, discount: float, policy: Array, known: Array, position: Array, below: int, table: Array) -> None:
    """A row of `table` is the band of γP around a state, then what that lacks of 1, then the state's known term."""
    _, starts, target, probability = rows
    width = table.shape[1] - 2
    for state in range(len(policy)):
        place, choice, leak = position[state], policy[state], 1.0
        if choice != NO_CHOICE:
            leak = 1 - discount
            for branch in range(starts[choice], starts[choice + 1]):
                column = position[target[branch]] - place + below
                if 0 <= column < width:
                    table[place, column] += discount * probability[branch]
                else:  # only a terminal state lies outside
                    leak += discount * probability[branch]
        table[place, width], table[place, width + 1] = leak, known[state]


@gdl.kernel
def _eliminate(first: int, last: int, below: int, table: Array) -> None:
    """Rewrite each row in terms of later states. Pivots are sums of the ways out, so nothing cancels."""
    width = table.shape[1] - 2
    for place in range(first, last):
        leak, total = table[place, width], table[place, width + 1]
        for column in range(max(0, below - place), below):
            share, earlier = table[place, column], np.uint64(place - below + column)
            if share != 0:
                leak += share * table[earlier, width]
                total += share * table[earlier, width + 1]
                for step in range(1, width - below):
                    table[place, np.uint64(column + step)] += share * table[earlier, np.uint64(below + step)]
        pivot = leak
        for column in range(below + 1, width):
            pivot += table[place, column]
        for column in range(below + 1, width):
            table[place, column] /= pivot
        table[place, width], table[place, width + 1] = leak / pivot, total / pivot


@gdl.kernel
def _substitute(below: int, table: Array, position: Array) -> Array:
    states, width = len(table), table.shape[1] - 2
    for place in range(states - 1, -1, -1):
        total = table[place, width + 1]
        for step in range(1, min(width - below, states - place)):
            total += table[place, below + step] * table[place + step, width + 1]
        table[place, width + 1] = total
    solution = np.empty(states)
    for state in range(states):
        solution[state] = table[position[state], width + 1]
    return solution
