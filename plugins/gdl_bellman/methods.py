"""The methods that `-o method` names. They only guess: `gdl.analysis` proves how close they came."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count

import attrs
import numpy as np

from gdl import analysis
from gdl_bellman.arrays import NO_CHOICE, Array
from gdl_bellman.banded import Band
from gdl_bellman.lattices import outward_sweeps
from gdl_bellman.modified import BRISK, modified_policy_iteration
from gdl_bellman.structure import Structure
from gdl_bellman.sweeps import sweep, waves

Watcher = Callable[[analysis.Appraisal], None]
ROUNDS_BEFORE_SWEEPS = 6
PATIENT = 0.98
"""So near a discount of 1, linear solves are hard enough for sweeps to pay until each leaves this share of the span."""
FLATTENING = 4
"""Lotteries are written out if that makes at most this many times the branches, since more methods then apply."""


class Fastest(analysis.Method):
    """Whichever method suits the model's structure."""

    def solver(self, eq: analysis.Equations) -> Callable[[Array, Array], Array]:
        band = None if eq.small else Structure(eq).band
        return band.solve if band else super().solver(eq)

    def search(
        self, eq: analysis.Equations, goal: analysis.Goal, start: analysis.Start | None = None
    ) -> analysis.Guess:
        if eq.small:
            return super().search(eq, goal, start)
        if eq.shared and (flat := _flattened(eq)):
            guess = self.search(flat, goal, start)
            return analysis.Guess(eq.appraise(guess.seen.values), guess.policy)
        structure = Structure(eq)
        if eq.discount == 1 and start is None and structure.band and structure.band.is_scattered:
            return self._in_order(structure.band, goal)
        if not eq.shared and (seen := _by_sweeping(structure, goal, start)):
            guess = analysis.Guess.of(eq, seen)
            if goal.is_met(seen):
                return guess
            start = guess.onwards()
            del seen, guess
        return _by_solving(structure, goal, start)

    def _in_order(self, band: Band, goal: analysis.Goal) -> analysis.Guess:
        """Search a copy whose states are numbered along the line. Its many graph searches then stay in the cache."""
        eq, position = band.equations, band.position
        lined = eq.merged(np.arange(eq.choices), position, eq.states)
        lined_goal = attrs.evolve(goal, start_value=lambda *each: goal.start_value(*(x[position] for x in each)))
        guess = self.search(lined, lined_goal)
        policy = guess.policy[position] - lined.choice_start[position] + eq.choice_start[:-1]
        return analysis.Guess(eq.appraise(guess.seen.values[position]), np.where(eq.terminal, NO_CHOICE, policy))

    def relative(self, eq: analysis.Equations, goal: analysis.Goal, start: analysis.Start | None) -> Array:
        if eq.small or eq.terminal.any():
            return super().relative(eq, goal, start)
        if eq.shared:
            flat = _flattened(eq)
            return self.relative(flat, goal, start) if flat else super().relative(eq, goal, start)
        structure = Structure(eq)
        if structure.band:
            return super().relative(eq, goal, start)
        if structure.is_line:  # too thick for a band, or with jumps, but its factors stay sparse
            return _by_solving(structure, goal, start).seen.values
        values, is_found = (
            modified_policy_iteration(eq, goal, PATIENT) if structure.is_wide else outward_sweeps(eq, goal)
        )
        if is_found:
            return values
        return analysis.policy_iteration(eq, goal, analysis.Guess.of(eq, eq.appraise(values)).onwards()).seen.values

    def relative_at_once(self, eq: analysis.Equations, goal: analysis.Goal) -> Array | None:
        if eq.shared:
            return None
        values, is_found = modified_policy_iteration(eq, goal, PATIENT)
        return values if is_found else None


class PolicyIteration(Fastest):
    """Howard's method from each state's first action, with every round shown."""

    def guess(
        self, eq: analysis.Equations, goal: analysis.Goal, start: analysis.Start | None, watch: Watcher
    ) -> analysis.Guess:
        start = start or analysis.Start.afresh(eq)
        return analysis.policy_iteration(eq, analysis.Goal(), start, solve=self.solver(eq), watch=watch)

    def exact_start(self, eq: analysis.Equations, watch: Watcher) -> tuple[analysis.Start, Watcher | None]:
        return analysis.Start.afresh(eq), watch


@attrs.frozen
class ValueIteration(Fastest):
    """v ← Tv, from 0. If `sweeps` runs out, the bound shows how far it came."""

    verbatim = True  # a class wants the sweeps' own numbers
    sweeps: Iterator[int]
    tolerance: float

    def guess(
        self, eq: analysis.Equations, goal: analysis.Goal, start: analysis.Start | None, watch: Watcher
    ) -> analysis.Guess:
        seen = eq.appraise(start.values if start else np.zeros(eq.states))
        while True:
            change, enough = abs(seen.improvement).max(), goal.span(seen.values, seen.improvement)
            if not change > max(enough, seen.floor) / 2 or next(self.sweeps, None) is None:
                return analysis.Guess.of(eq, seen)
            eq.work.converge(change, enough)
            seen = eq.appraise(seen.values + seen.improvement)
            watch(seen)

    def exact_start(self, eq: analysis.Equations, watch: Watcher) -> tuple[analysis.Start, Watcher | None]:
        """The sweeps that are shown are in floats."""
        rough = eq.rounded()
        share = self.tolerance * (1 - rough.discount or 1e-4)
        self.guess(rough, analysis.Goal(share=share, start_value=lambda values, _: abs(values).max()), None, watch)
        return super().exact_start(eq, watch)


def _by_sweeping(structure: Structure, goal: analysis.Goal, start: analysis.Start | None) -> analysis.Appraisal | None:
    """The outcome of a method that solves no linear system, if one is promising."""
    eq = structure.equations
    if start is None and (order := analysis.MdpGraph(eq).acyclic_order()) is not None:
        values = np.zeros(eq.states)
        sweep(eq, order, values)
        return eq.appraise(values)
    if structure.is_wide or (eq.discount <= BRISK and not structure.has_goal and not structure.band):
        return None if start else eq.appraise(modified_policy_iteration(eq, goal)[0])
    return None if structure.band else waves(eq, goal, start, structure.has_goal)


def _by_solving(structure: Structure, goal: analysis.Goal, start: analysis.Start | None) -> analysis.Guess:
    eq = structure.equations
    solve = structure.band.solve if structure.band else None
    hasten = None if eq.shared else _sweeper(structure)
    return analysis.policy_iteration(eq, goal, start or analysis.Start.promising(eq), solve=solve, hasten=hasten)


def _sweeper(structure: Structure) -> Callable[[Array, Array], None]:
    """In the later rounds of policy iteration, every other one, a sweep each way helps improvements to travel."""
    rounds = count(1)

    def hasten(values: Array, policy: Array) -> None:
        if (done := next(rounds)) > ROUNDS_BEFORE_SWEEPS and done % 2:
            sweep(structure.equations, np.concatenate([structure.order, structure.order[::-1]]), values)

    return hasten


def _flattened(eq: analysis.Equations) -> analysis.Equations | None:
    """With each way through the shared lotteries as one branch, unless those are too many."""
    assert eq.shared
    lotteries, ways = eq.shared, eq.shared.paths(np.ones(eq.states))
    if ways.take(eq.target).sum() > FLATTENING * eq.transitions:
        return None
    # Row `n` of these holds what stands for node `n`: a state itself, or a lottery's branches.
    row_start = np.append(np.arange(eq.states), eq.states + lotteries.start)
    row_target = np.append(np.arange(eq.states), lotteries.target)
    row_probability = np.append(np.ones(eq.states), lotteries.probability)
    starts, target, probability = eq.branch_start, eq.target, eq.probability
    for _ in range(2 * FLATTENING):
        counts = row_start[target + 1] - row_start[target]
        packed = analysis.starts_of(counts)
        branches = np.arange(packed[-1]) + np.repeat(row_start[target] - packed[:-1], counts)
        starts, target = packed[starts], row_target[branches]
        probability = np.repeat(probability, counts) * row_probability[branches]
        if target.max() < eq.states:
            return attrs.evolve(eq, branch_start=starts, target=target, probability=probability, shared=None)
    return None
