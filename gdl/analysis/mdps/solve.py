"""From a model to proven values: reduce, guess, enclose, and finish in fractions where floats fall short."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress

import attrs
import numpy as np

from gdl.analysis.mdps import bounds
from gdl.analysis.mdps.arrays import NO_CHOICE, UNIT, Array, finite, largest, marked
from gdl.analysis.mdps.bounds import EXACT, Enclosure, enclose, optimal_choices, written
from gdl.analysis.mdps.equations import Appraisal, Equations
from gdl.analysis.mdps.methods import Goal, Guess, Watcher, first_of_the_best, policy_iteration
from gdl.analysis.mdps.plateaus import bracket
from gdl.analysis.mdps.problems import TOO_LARGE
from gdl.analysis.mdps.solution import Solution, Task, covering_q, undefined
from gdl.analysis.mdps.total import NeedsFractionsError, UndefinedError, reduced
from gdl.analysis.mdps.work import TooCostlyError
from gdl.diagnostics import GdlError
from gdl.model.mdp import Mdp

# Operations on fractions, of a few microseconds each, that may be spent unasked.
FOR_TIES = 100_000
FOR_TOLERANCE = 1_000_000
# Transitions.
FINISHABLE = 30_000
BOUNDED_BY_STATE = 3_000_000
MODEST = 500_000
"""Up to this many transitions, more digits than the tolerance asks for cost next to nothing."""
MODEST_TOLERANCE = 1e-10


def solve(task: Task) -> Solution:
    """For a model without a horizon."""
    with np.errstate(all="ignore"):
        try:
            solution = _solve(task)
        except UndefinedError as error:
            raise undefined(task.mdp, error.states, error.breaks_even) from None
    if solution.error_bound == math.inf and 0 < 1 - task.mdp.discount <= UNIT:
        message = "the discount is too near 1 for floating point"
        raise TOO_LARGE.error(task.mdp.span, message, "use --exact, a discount of 1, or one further from it")
    return solution


def _solve(task: Task) -> Solution:
    own, posed = task.equations()
    try:
        solution = _prove(task, own, posed)
    except NeedsFractionsError:
        return _finish(task, own, None, math.inf)
    if own.exact or task.method.verbatim or own.transitions > FINISHABLE:
        return solution
    missed = solution.error_bound > task.allowed(solution.values, solution.error_bound)
    tied = task.policy is None and own.small and _has_ties(own, solution.optimal)
    allowance = FOR_TOLERANCE if missed else FOR_TIES if tied else 0
    if allowance and (solution.error_bound == math.inf or has_exact_meaning(task.mdp)):
        with suppress(TooCostlyError):
            return _finish(task, own, solution.optimal if task.policy is None else None, allowance)
    return solution


def _has_ties(eq: Equations, optimal: Array) -> bool:
    return bool(optimal.sum() > (~eq.terminal).sum())


def has_exact_meaning(mdp: Mdp) -> bool:
    """Floats that were computed, such as 0.1 + 0.2, may stand for many fractions. The float bound covers them all."""
    if mdp.build_exact:
        with suppress(GdlError):
            return mdp.exact().is_exact
        return False
    numbers = np.unique(np.concatenate([mdp.branch_probability, mdp.branch_reward, [mdp.discount]]))
    return all(float(f"{number:.12g}") == number for number in numbers)


def _prove(task: Task, own: Equations, posed: Equations) -> Solution:
    reduction = reduced(posed, task.method, lambda: task.in_fractions().equations()[1])
    eq, errors = reduction.equations, None

    def watch(seen: Appraisal) -> None:
        if task.watch:
            task.watch(lambda: reduction.lift_values(seen.values), abs(seen.improvement).max())

    if eq.exact:
        start, watcher = task.method.exact_start(eq, watch)
        seen = policy_iteration(eq, Goal(), start, watch=watcher).seen
        guess, enclosure = Guess(seen, seen.best), EXACT
    else:
        search = Search(task, eq, lambda values: task.start_size(reduction.lift_values(values)))
        guess, enclosure, errors = search.run(watch)
    seen, shift = guess.seen, enclosure.shift
    values = reduction.lift_values(seen.values + shift)
    if eq is not own:
        seen = own.appraise(finite(reduction.lift_values(seen.values)))
    optimal = optimal_choices(own, seen.advantage, seen.slack, enclosure)
    if errors is not None:
        errors = finite(reduction.lift_values(errors))
        optimal &= seen.advantage + seen.slack >= -1.001 * (own.each_choice(errors) + own.expected(errors))
    q_values = own.each_choice(seen.values + own.discount * shift)
    q_values += seen.advantage
    if own.discount == 1:
        _mark_infinite(own, values, q_values, optimal)
    choices = reduction.lift_policy(guess.policy)
    solution = Solution(mdp=task.mdp, values=values, q_values=q_values, choices=choices, optimal=optimal, error_bound=0)
    return solution if own.exact else _bounded(task, own, solution, seen, enclosure.radius, errors)


@attrs.frozen
class Search:
    """The steps in floats, on reduced equations. Every threshold is a share of a value, so no unit matters."""

    task: Task
    eq: Equations
    start_size: Callable[[Array], float]

    def run(self, watch: Watcher) -> tuple[Guess, Enclosure, Array | None]:
        """The guess, its proof, and a bound for each state if the start value needs one."""
        eq, method = self.eq, self.task.method
        guess, enclosure = self._within_tolerance(watch)
        if method.verbatim:
            return guess, enclosure, None
        size = largest(guess.seen.values)
        if enclosure.radius > self.task.tolerance * size and eq.discount == 1 and eq.decides:
            other = bracket(eq, method, size, self.task.tolerance * size)
            if other[1].radius < enclosure.radius:
                return *other, None
        if eq.decides:
            guess, enclosure = self._with_ties_settled(guess, enclosure)
        is_dwarfed = self._allowed(guess, enclosure.shift) < enclosure.radius <= self.task.tolerance * size
        if is_dwarfed and eq.transitions <= BOUNDED_BY_STATE:
            sharp = bounds.sharpened(eq, guess, method)
            sharp = Guess.of(eq, sharp.seen, first_of_the_best(eq, sharp.seen), sharp.policy)
            if (errors := bounds.errors_by_state(eq, sharp, method)) is not None:
                return sharp, Enclosure(-largest(errors), largest(errors)), errors
        return guess, enclosure, None

    def _allowed(self, guess: Guess, shift: float = 0) -> float:
        return self.task.tolerance * abs(self.start_size(guess.seen.values) + shift)

    def _enclose(self, guess: Guess) -> Enclosure:
        enclosure = enclose(self.eq, guess, self.task.method, self._allowed(guess))
        return enclosure.unshifted() if self.task.method.verbatim else enclosure

    def _goal(self) -> Goal:
        eq, tolerance = self.eq, self.task.tolerance
        if eq.transitions <= MODEST and not self.task.method.verbatim:
            tolerance = 0 if eq.small else min(tolerance, MODEST_TOLERANCE)
        endless = not eq.terminal.any()

        def start_value(values: Array, improvement: Array) -> float:
            """If play never ends, the mean improvement recurs for ever."""
            return self.start_size(values) + (float(improvement.mean()) / (1 - eq.discount) if endless else 0)

        return Goal(share=0.9 * tolerance * (1 - eq.discount or 1e-4), start_value=start_value)

    def _within_tolerance(self, watch: Watcher) -> tuple[Guess, Enclosure]:
        """At discount 1, what residual is small enough only shows once the length of an episode is known."""
        goal, start = self._goal(), None
        for _ in range(4):
            guess = self.task.method.guess(self.eq, goal, start, watch)
            seen, enclosure = guess.seen, self._enclose(guess)
            allowed = self._allowed(guess, enclosure.shift)
            if enclosure.radius <= allowed or seen.residual <= seen.floor or not goal.is_met(seen):
                break
            goal, start = Goal(absolute=seen.residual * max(allowed / enclosure.radius / 4, 1e-4)), guess.onwards()
        return guess, enclosure

    def _with_ties_settled(self, guess: Guess, enclosure: Enclosure) -> tuple[Guess, Enclosure]:
        """Take the first of the actions that tie. In a modest model, first go as far as floats allow to part them."""
        eq, seen, closer = self.eq, guess.seen, guess
        if eq.transitions <= MODEST:
            if not _has_ties(eq, optimal_choices(eq, seen.advantage, seen.slack, enclosure)):
                return guess, enclosure
            if seen.residual > seen.floor:
                closer = self.task.method.search(eq, Goal(), guess.onwards())
        policy = first_of_the_best(eq, closer.seen)
        if closer is guess and np.array_equal(policy, guess.policy):
            return guess, enclosure
        closer = Guess.of(eq, closer.seen, policy, closer.policy)
        proof, allowed = self._enclose(closer), self._allowed(guess, enclosure.shift)
        if enclosure.radius > allowed:
            allowed = max(enclosure.radius, self.task.tolerance * largest(seen.values))
        return (closer, proof) if proof.radius <= allowed else (guess, enclosure)


def _finish(task: Task, own: Equations, candidates: Array | None, allowance: float) -> Solution:
    """Solve in fractions, among the candidate choices if there are any, and round."""
    precise = task.in_fractions(allowance)
    whole, posed = precise.equations()
    if candidates is None:
        exact, kept = _prove(precise, whole, posed), np.arange(own.choices)
    else:
        part = whole.keeping(candidates)
        exact, kept = _prove(precise, part, part), np.flatnonzero(candidates)
    try:
        values, known = exact.values.astype(float), exact.q_values.astype(float)
    except OverflowError:
        raise TOO_LARGE.error(task.mdp.span, "the values are too large for floats", "use --exact") from None
    seen = own.appraise(finite(values))
    q_values, optimal = own.each_choice(seen.values) + seen.advantage, marked(own.choices, kept[exact.optimal])
    _mark_infinite(own, values, q_values, optimal)
    q_values[kept] = known
    choices = np.append(kept, NO_CHOICE)[exact.choices]
    solution = Solution(mdp=task.mdp, values=values, q_values=q_values, choices=choices, optimal=optimal, error_bound=0)
    return _bounded(task, own, solution, seen, 0, UNIT * abs(seen.values))


def _bounded(
    task: Task, own: Equations, solution: Solution, seen: Appraisal, radius: float, errors: Array | None
) -> Solution:
    """With its bound, which covers Q too, unless a huge penalty's own rounding would swamp it."""
    bound = written(radius, solution.values)
    with_q = bound + 2 * largest(seen.slack)
    if with_q <= max(task.allowed(solution.values, bound), 16 * bound):
        bound = with_q
    solution = attrs.evolve(solution, error_bound=bound)
    if errors is None or bound <= task.tolerance * abs(task.start_size(solution.values)):
        return solution
    return attrs.evolve(solution, error_bounds=covering_q(own, errors, solution, seen.slack))


def _mark_infinite(eq: Equations, values: Array, q_values: Array, optimal: Array) -> None:
    rich, ruined = values == math.inf, values == -math.inf
    if rich.any() or ruined.any():
        wins, loses = eq.may_enter(rich), eq.may_enter(ruined)
        q_values[wins], q_values[loses], q_values[wins & loses] = math.inf, -math.inf, math.nan
        optimal[:] = np.where(rich[eq.owner], wins & ~loses, ruined[eq.owner] | (optimal & ~loses))
