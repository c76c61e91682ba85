"""Policy evaluation: x = b + γ P x, for the transitions P of a policy, by the method that suits their shape."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from gdl.analysis.mdps import equations
from gdl.analysis.mdps.arrays import NO_CHOICE, Array, largest, marked, zeros
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.model.arrays import items_of

Solver = Callable[[Array, Array], Array]
"""From a policy and b to x, or to NaNs if floats cannot find it."""

KRYLOV_STEPS = 300
FACTORABLE_STATES = 5_000
"""Factors of this size fit in memory even if they fill in completely."""
FEW_WAYS = 1.05
SERIES_TERMS = 200
SERIES_ACCURACY = 1e-2
SERIES_CYCLE = 6
"""Terms between extrapolations."""


def linear_solver(eq: Equations, *, direct: bool = False, forwards: bool = False) -> Solver:
    """A function from a policy and b to the x with x = b + γ P x, for the policy's transitions P.

    Unless it is `direct`, it may give only the first digits, and leave the rest to a further round.
    `forwards` puts Pᵀ in place of P, so that b is where play starts and x counts visits.
    """
    nodes = eq.states + len(eq.shared or ())
    if eq.exact:
        solve = _eliminate
    elif eq.small and nodes <= equations.SMALL_STATES:
        solve = _dense
    else:
        solve = _Sparse(eq, direct).solve
    linked = eq.with_lotteries_as_states()

    def whole(policy: Array, known: Array) -> Array:
        chain = _Chain.of(eq, linked, policy)
        found = solve(chain.reversed() if forwards else chain, np.append(known, zeros(nodes - eq.states, eq.exact)))
        return found[: eq.states] if forwards or eq.exact else np.where(eq.terminal, 0, found[: eq.states])

    by_series = eq.shared and solve not in (_eliminate, _dense) and not direct and not forwards
    return _Series(eq, whole).solve if by_series else whole


@attrs.frozen(eq=False)
class _Chain:
    """The entries of γP off its diagonal. A shared lottery is a further unknown, and is not discounted."""

    equations: Equations
    source: Array
    target: Array
    weight: Array
    diagonal: Array
    """That of I − γP, summed from the ways out: 1 − γp would lose a rare exit to rounding."""

    @classmethod
    def of(cls, eq: Equations, linked: Equations, policy: Array) -> _Chain:
        discount = np.append(np.where(policy == NO_CHOICE, 0, eq.discount), np.ones(linked.states - eq.states, int))
        policy = np.append(policy, np.arange(eq.choices, linked.choices))
        nodes = np.flatnonzero(policy != NO_CHOICE)
        branches = items_of(linked.branch_start, policy[nodes])
        source, target = np.repeat(nodes, linked.lengths[policy[nodes]]), linked.target[branches]
        away = source != target
        weight = discount[source[away]] * linked.probability[branches[away]]
        diagonal = zeros(linked.states, eq.exact) + (1 - discount)
        np.add.at(diagonal, source[away], weight)
        return cls(linked, source[away], target[away], weight, diagonal)

    def reversed(self) -> _Chain:
        return attrs.evolve(self, source=self.target, target=self.source)


def _dense(chain: _Chain, known: Array) -> Array:
    matrix = np.diag(chain.diagonal)
    np.subtract.at(matrix, (chain.source, chain.target), chain.weight)
    try:
        # The transpose needs no pivoting, so a state that can reach no reward is worth exactly 0.
        return np.asarray(known @ np.linalg.inv(matrix.T))
    except np.linalg.LinAlgError:
        return np.full(len(known), np.nan)


def _eliminate(chain: _Chain, known: Array) -> Array:
    """Sparse elimination in fractions. Each state in turn is replaced, wherever it occurs, by where it leads."""
    eq = chain.equations
    leads: list[dict[int, Fraction]] = [{} for _ in range(eq.states)]
    users: list[set[int]] = [set() for _ in range(eq.states)]
    stays, totals = (1 - chain.diagonal).tolist(), known.tolist()
    for source, target, weight in zip(chain.source.tolist(), chain.target.tolist(), chain.weight, strict=True):
        leads[source][target] = leads[source].get(target, 0) + weight
        users[target].add(source)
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


def extrapolation(steps: Array, *, endless: bool) -> Array:
    """Weights that sum to 1, for the mixture of successive sweeps x ← b + γPx that is nearest to their limit.

    `steps` is [sweeps, states]: what each added to x. The mixture of least squares cancels the few slow modes of P,
    such as the cycle of an inventory (reduced rank extrapolation). If play is `endless`, a constant step is no error.
    """
    steps = steps - endless * steps.mean(axis=1, keepdims=True)
    steps /= largest(steps[0]) or 1
    products = np.einsum("is,js->ij", steps, steps).astype(float)  # BLAS would start threads of its own
    ridge = 1e-7 * (products.trace() or 1) * np.eye(len(steps))
    weights = np.linalg.solve(products + ridge, np.ones(len(steps)))
    return np.asarray(weights / weights.sum(), steps.dtype)


@attrs.define
class _Series:
    """x = b + γPb + (γP)²b + …, for as long as that converges fast. P is never formed, so lotteries stay shared.

    If play never ends, the terms soon become nearly constant, and the rest of the series is geometric.
    """

    equations: Equations
    fallback: Solver
    is_slow: bool = False

    def solve(self, policy: Array, known: Array) -> Array:
        if not self.is_slow:
            eq = self.equations
            chain, deciding = eq.keeping(marked(eq.choices, policy)), policy != NO_CHOICE
            total, term, endless = known.copy(), known.copy(), deciding.all()
            enough = max(SERIES_ACCURACY * np.ptp(known), 1e-14 * largest(known))
            terms = np.empty((SERIES_CYCLE, eq.states))
            for made in range(SERIES_TERMS):
                if made and made % SERIES_CYCLE == 0:
                    weights = extrapolation(terms, endless=endless)
                    term = np.einsum("i,is->s", weights, terms)
                    total -= np.einsum("i,is->s", weights.cumsum()[:-1], terms[1:])  # what the earlier sums lack
                term[deciding], term[~deciding] = eq.discount * chain.expected(term), 0
                terms[made % SERIES_CYCLE] = term
                total += term
                if term.max() - term.min() <= enough:
                    return total + term.mean() * eq.discount / (1 - eq.discount) if endless else total
            self.is_slow = True
        return self.fallback(policy, known)


@attrs.define(slots=False)
class _Sparse:
    """BiCGSTAB for a wide model, for as long as it converges, and otherwise LU factors if they will fit."""

    equations: Equations
    direct: bool
    has_failed: bool = False

    @cached_property
    def is_wide(self) -> bool:
        return MdpGraph(self.equations).is_wide

    def solve(self, chain: _Chain, known: Array) -> Array:
        from scipy import sparse
        from scipy.sparse import linalg

        eq, source, target, weight = chain.equations, chain.source, chain.target, chain.weight
        diagonal = chain.diagonal
        factorable = self.equations.states <= FACTORABLE_STATES or not self.is_wide
        # Where each state has about one way on, the factors stay sparse, and iteration would crawl round the cycles.
        iterative = (
            len(weight) > FEW_WAYS * eq.states
            and self.is_wide
            and not (factorable and (self.direct or self.has_failed))
        )
        moves = sparse.csr_array((weight / diagonal[source], (source, target)), (eq.states, eq.states))
        matrix, scale = sparse.eye_array(eq.states, format="csr") - moves, largest(known / diagonal) or 1
        known = known / diagonal / scale

        def count(_: Any) -> None:
            eq.work.touched += 2 * len(weight)

        if iterative:
            steps = KRYLOV_STEPS if factorable else 20 * KRYLOV_STEPS
            solution, failed = linalg.bicgstab(matrix, known, rtol=1e-7, maxiter=steps, callback=count)
            if failed and not factorable:  # BiCGSTAB can break down, which this cannot
                solution, _ = linalg.lgmres(matrix, known, rtol=1e-7, maxiter=KRYLOV_STEPS)
            self.has_failed = bool(failed)
            iterative = not (failed and factorable)
        if not iterative:
            try:
                # The diagonal dominates, so pivoting would only spoil the ordering.
                factors = eq.work.threads.aside(lambda: linalg.splu(matrix.T, diag_pivot_thresh=0))
            except RuntimeError:  # singular, as far as floats can tell
                return np.full(eq.states, np.nan)
            eq.work.touched += 10 * factors.nnz
            solution = factors.solve(known, "T")
        return np.asarray(scale * solution)
