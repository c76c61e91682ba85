"""Policy evaluation: x = b + γ P x, for the transitions P of a policy, by the method that suits their shape."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_bellman.arrays import NONE, Array, Rows, items_of, largest, zeros
from gdl_bellman.equations import Equations
from gdl_bellman.graph import spread
from gdl_bellman.work import PIECE, interruptibly

Solver = Callable[[Array, Array], Array]
"""From a policy and b to x."""

KRYLOV_STEPS = 300
FACTORABLE_STATES = 5_000
"""Factors of this size fit in memory even if they fill in completely."""


@attrs.define(slots=False)
class Shape:
    """What the choice of a method depends on."""

    equations: Equations

    @cached_property
    def band(self) -> tuple[int, int]:
        """How far below and above a state's number those of its next states lie."""
        eq = self.equations
        reaches = eq.work.split(_reach.compiled, eq.states, eq.transitions, eq.rows)
        return max(below for below, _ in reaches), max(above for _, above in reaches)

    @property
    def thin(self) -> bool:
        """Whether elimination within the band costs no more than a few sweeps, nor more memory than the model."""
        (below, above), eq = self.band, self.equations
        each = eq.transitions / eq.states
        return below * above <= 32 * each and below + above <= max(each, 2e6 / eq.states)

    @cached_property
    def has_goal(self) -> bool:
        """Whether play can end, or can stay put on the best reward."""
        eq = self.equations
        if eq.terminal.any():
            return True
        best = eq.reward.argmax()
        state = np.searchsorted(eq.choice_start, best, "right") - 1
        return bool((eq.target[eq.outcome_start[best] : eq.outcome_start[best + 1]] == state).all())

    @cached_property
    def wide(self) -> bool:
        """Whether a few steps lead to a great many states. Such models mix fast, and their factors fill in."""
        eq, seen = self.equations, np.zeros(self.equations.states, bool)
        frontier, reached = np.arange(1, 6, 2) * eq.states // 6, 0
        for _ in range(12):
            frontier = spread(eq, frontier, seen)
            reached += len(frontier)
            if reached > min(eq.states / 2, 2_000) or len(frontier) * eq.transitions > 200_000 * eq.states:
                return True
        return False


def solver_for(shape: Shape) -> Solver:
    eq = shape.equations
    if eq.exact:
        return lambda policy, known: _eliminate(eq, policy, known)
    if eq.small:
        return lambda policy, known: _dense(eq, policy, known)
    if shape.thin:
        return lambda policy, known: _banded(eq, policy, known, *shape.band)
    return _Sparse(eq, factorable=eq.states <= FACTORABLE_STATES or not shape.wide, iterative=shape.wide).solve


def _moves(eq: Equations, policy: Array) -> tuple[Array, Array, Array]:
    """The rows, columns and entries of γP, without its diagonal."""
    states = np.flatnonzero(policy != NONE)
    outcomes, starts = items_of(eq.outcome_start, policy[states])
    source, target = np.repeat(states, np.diff(starts)), eq.target[outcomes]
    away = source != target
    return source[away], target[away], eq.discount * eq.probability[outcomes[away]]


def _diagonal(eq: Equations, source: Array, weight: Array) -> Array:
    """That of I − γP, summed from the ways out: 1 − γp would lose a rare exit to rounding."""
    return np.where(eq.terminal, 1, 1 - eq.discount + np.bincount(source, weight, eq.states))


def _dense(eq: Equations, policy: Array, known: Array) -> Array:
    source, target, weight = _moves(eq, policy)
    matrix = np.diag(_diagonal(eq, source, weight))
    np.subtract.at(matrix, (source, target), weight)
    try:
        # The transpose needs no pivoting, so a state that can reach no reward is worth exactly 0.
        return np.where(eq.terminal, 0, known @ np.linalg.inv(matrix.T))
    except np.linalg.LinAlgError:
        return np.full(eq.states, np.nan)


def _eliminate(eq: Equations, policy: Array, known: Array) -> Array:
    """Sparse elimination in fractions. Each state in turn is replaced, wherever it occurs, by where it leads."""
    leads: list[dict[int, Fraction]] = [{} for _ in range(eq.states)]
    users: list[set[int]] = [set() for _ in range(eq.states)]
    stays, totals = [eq.discount * (choice != NONE) for choice in policy.tolist()], known.tolist()
    for source, target, weight in zip(*(column.tolist() for column in _moves(eq, policy)), strict=True):
        leads[source][target] = leads[source].get(target, 0) + weight
        users[target].add(source)
        stays[source] -= weight
    for state in reversed(range(eq.states)):
        leaves = 1 - Fraction(stays[state])
        row = leads[state] = {target: weight / leaves for target, weight in leads[state].items()}
        totals[state] /= leaves
        earlier = [user for user in users[state] if user < state]
        bits = max(leaves.denominator.bit_length(), totals[state].denominator.bit_length())
        eq.work.spend(2 * (len(earlier) + 1) * (len(row) + 1) * (1 + bits / 500) ** 2)
        for user in earlier:
            share = leads[user].pop(state)
            totals[user] += share * totals[state]
            for target, weight in row.items():
                if target == user:
                    stays[user] += share * weight
                else:
                    leads[user][target] = leads[user].get(target, 0) + share * weight
                    users[target].add(user)
    solution = zeros(eq.states, exact=True)
    for state, row in enumerate(leads):
        solution[state] = totals[state] + sum(weight * solution[target] for target, weight in row.items())
    return solution


def _banded(eq: Equations, policy: Array, known: Array, below: int, above: int) -> Array:
    upper, leak, solution = np.empty((eq.states, above)), np.empty(eq.states), known.copy()
    stride = max(1, 10 * PIECE // ((below + 1) * (above + 1)))
    for first in range(0, eq.states, stride):
        last = min(first + stride, eq.states)
        _eliminate_band.compiled(first, last, eq.rows, eq.discount, policy, below, upper, leak, solution)
    _substitute.compiled(upper, solution)
    eq.work.touched += eq.states * (below + 1) * (above + 1)
    return solution


@attrs.define
class _Sparse:
    """BiCGSTAB for as long as it converges, and then LU factors if they will fit."""

    equations: Equations
    factorable: bool
    iterative: bool

    def solve(self, policy: Array, known: Array) -> Array:
        from scipy import sparse
        from scipy.sparse import linalg

        eq = self.equations
        source, target, weight = _moves(eq, policy)
        diagonal = _diagonal(eq, source, weight)
        moves = sparse.csr_array((weight / diagonal[source], (source, target)), (eq.states, eq.states))
        matrix, scale = sparse.eye_array(eq.states, format="csr") - moves, largest(known / diagonal) or 1
        known = known / diagonal / scale

        def count(_: Any) -> None:
            eq.work.touched += 2 * len(weight)

        if self.iterative:
            steps = KRYLOV_STEPS if self.factorable else 20 * KRYLOV_STEPS
            solution, failed = linalg.bicgstab(matrix, known, rtol=1e-7, maxiter=steps, callback=count)
            if failed and not self.factorable:  # BiCGSTAB can break down, which this cannot
                solution, _ = linalg.lgmres(matrix, known, rtol=1e-7, maxiter=KRYLOV_STEPS)
            self.iterative = not (failed and self.factorable)
        if not self.iterative:
            try:
                # The diagonal dominates, so pivoting would only spoil the ordering.
                factors = interruptibly(lambda: linalg.splu(matrix.T, diag_pivot_thresh=0))
            except RuntimeError:  # singular, as far as floats can tell
                return np.full(eq.states, np.nan)
            eq.work.touched += 10 * factors.nnz
            solution = factors.solve(known, "T")
        return np.where(eq.terminal, 0, scale * solution)


@gdl.kernel
def _reach(first: int, last: int, rows: Rows) -> tuple[int, int]:
    choice_start, starts, target, _ = rows
    below = above = 0
    for state in range(first, last):
        for outcome in range(starts[choice_start[state]], starts[choice_start[state + 1]]):
            step = int(target[outcome]) - state
            # A terminal state is worth 0, so it may lie anywhere.
            if (step > above or -step > below) and choice_start[state + step] < choice_start[state + step + 1]:
                below, above = max(below, -step), max(above, step)
    return below, above


@gdl.kernel
def _eliminate_band(
    first: int, last: int, rows: Rows, discount: float, policy: Array, below: int, upper: Array, leak: Array, x: Array
) -> None:
    """Rewrite each row in terms of later states. Pivots are sums of the ways out, so nothing cancels."""
    _, starts, target, odds = rows
    above = upper.shape[1]
    row = np.empty(below + 1 + above)
    for state in range(first, last):
        for column in range(len(row)):
            row[column] = 0.0
        lost, total = 1.0, x[state]
        if policy[state] != NONE:
            lost = 1 - discount
            for outcome in range(starts[policy[state]], starts[policy[state] + 1]):
                column = int(target[outcome]) - state + below
                if 0 <= column < len(row):
                    row[column] += discount * odds[outcome]
                else:
                    lost += discount * odds[outcome]
        for column in range(max(0, below - state), below):
            share, earlier = row[column], state - below + column
            if share != 0:
                lost += share * leak[earlier]
                total += share * x[earlier]
                for step in range(above):
                    row[np.uint64(column + 1 + step)] += share * upper[earlier, step]
        pivot = lost
        for step in range(above):
            pivot += row[below + 1 + step]
        for step in range(above):
            upper[state, step] = row[below + 1 + step] / pivot
        leak[state], x[state] = lost / pivot, total / pivot


@gdl.kernel
def _substitute(upper: Array, x: Array) -> None:
    for state in range(len(x) - 1, -1, -1):
        total = x[state]
        for step in range(min(upper.shape[1], len(x) - 1 - state)):
            total += upper[state, step] * x[state + 1 + step]
        x[state] = total
