"""From a model to proven values: reduce, guess, enclose, and finish in fractions where floats fall short."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_bellman import methods
from gdl_bellman.arrays import NONE, UNIT, Array, largest, marked
from gdl_bellman.bounds import EXACT, Enclosure, enclose, optimal_choices, written
from gdl_bellman.equations import LARGEST_REWARD, Appraisal, Equations
from gdl_bellman.linear import Shape
from gdl_bellman.methods import Guess, Watcher
from gdl_bellman.plateaus import bracket
from gdl_bellman.problems import TOO_LARGE, UNDEFINED_TOTAL
from gdl_bellman.total import NeedsFractionsError, UndefinedError, reduced
from gdl_bellman.work import TooCostlyError, Work

# Operations on fractions, of a few microseconds each, that may be spent unasked.
FOR_TIES = 100_000
FOR_TOLERANCE = 1_000_000
FINISHABLE = 30_000
"""Transitions."""


@attrs.frozen(kw_only=True)
class Task:
    """The optimum of a model, or the value of the policy that `weights` gives for it or for its exact twin."""

    mdp: gdl.Mdp
    work: Work
    weights: Callable[[gdl.Mdp], Array] | None = None
    tolerance: float = 1e-6
    method: str = "auto"
    sweeps: int = 1_000_000
    watch: Callable[[Callable[[], Array], Any], None] = lambda values, change: None
    """Told of each sweep of a named method: how to get the values, and the largest |Tv − v|."""

    def equations(self) -> tuple[Equations, Equations]:
        """The model's own, and those to solve."""
        own = Equations.of(self.mdp, self.work)
        if not own.exact and not largest(own.noise) < LARGEST_REWARD * UNIT:
            message = "the rewards are so large that their sums may overflow"
            raise TOO_LARGE.error(self.mdp.span, message, "scale them down, or use --exact")
        return own, own.mixed(self.weights(self.mdp)) if self.weights else own

    def in_fractions(self, allowance: float = math.inf) -> Task:
        try:
            exact = self.mdp.exact()
        except gdl.GdlError:  # it has irrational numbers, so their decimals must do
            exact = attrs.evolve(self.mdp, build_exact=None).exact()
        return Task(mdp=exact, work=Work(allowance=allowance), weights=self.weights)


@attrs.frozen(eq=False)
class Solution:
    """`policy` and `optimal` are about the choices of the equations solved: for a given policy, they say nothing."""

    values: Array
    q_values: Array
    policy: Array
    optimal: Array
    bound: Any


def solve(task: Task) -> Solution:
    with np.errstate(all="ignore"):
        try:
            return _solve(task)
        except UndefinedError as error:
            raise undefined(task.mdp, error) from None


def _solve(task: Task) -> Solution:
    own, posed = task.equations()
    try:
        solution = _prove(task, own, posed)
    except NeedsFractionsError:
        return _finish(task, own, None, math.inf)
    if own.exact or task.method == "value-iteration":
        return solution
    missed = solution.bound > task.tolerance
    tied = not task.weights and own.small and solution.optimal.sum() > (~own.terminal).sum()
    allowance = FOR_TOLERANCE if missed else FOR_TIES if tied else 0
    if allowance and own.transitions <= FINISHABLE and (solution.bound == math.inf or _has_exact_meaning(task.mdp)):
        with suppress(TooCostlyError):
            return _finish(task, own, None if task.weights else solution.optimal, allowance)
    return solution


def _has_exact_meaning(mdp: gdl.Mdp) -> bool:
    """Floats that were computed, such as 0.1 + 0.2, may stand for many fractions. The float bound covers them all."""
    if mdp.build_exact:
        with suppress(gdl.GdlError):
            return mdp.exact().is_exact
        return False
    numbers = np.unique(np.concatenate([mdp.outcome_probability, mdp.outcome_reward, [mdp.discount]]))
    return all(float(f"{number:.12g}") == number for number in numbers)


def _prove(task: Task, own: Equations, posed: Equations) -> Solution:
    reduction = reduced(posed, lambda: task.in_fractions().equations()[1])
    eq = reduction.equations

    def watch(seen: Appraisal) -> None:
        task.watch(lambda: reduction.lift_values(seen.values), abs(seen.gain).max())

    guess, enclosure = (_exactly if eq.exact else _closely)(task, eq, watch)
    seen, shift = guess.seen, enclosure.shift
    values = reduction.lift_values(seen.values + shift)
    if eq is not own:
        seen = own.appraise(np.where(abs(values) == math.inf, 0, reduction.lift_values(seen.values)))
    optimal = optimal_choices(own, seen.advantage, seen.slack, enclosure)
    q_values = own.each_choice(seen.values + own.discount * shift)
    q_values += seen.advantage
    if own.discount == 1:
        _mark_infinite(own, values, q_values, optimal)
    bound = 0 if own.exact else _covering(enclosure.radius, values, seen, task.tolerance)
    return Solution(values, q_values, reduction.lift_policy(guess.policy), optimal, bound)


def _closely(task: Task, eq: Equations, watch: Watcher) -> tuple[Guess, Enclosure]:
    """At discount 1, what residual is small enough only shows once the length of an episode is known."""
    if task.method == "policy-iteration":
        final = _howard(eq, methods.first_policy(eq), watch)
        return final, enclose(eq, final, task.tolerance)
    goal, start, sweeps = 0.9 * task.tolerance * (1 - eq.discount or 1e-4), None, iter(range(task.sweeps))
    for _ in range(4):
        if task.method == "value-iteration":
            guess = methods.value_iteration(eq, goal, start, sweeps, watch)
            enclosure = enclose(eq, guess, task.tolerance).unshifted()  # a class wants the sweeps' own numbers
        else:
            guess = methods.fastest(eq, goal, start)
            enclosure = enclose(eq, guess, task.tolerance)
        residual = guess.seen.residual
        if enclosure.radius <= task.tolerance or not guess.seen.floor < residual <= goal:
            break
        goal, start = residual * max(task.tolerance / enclosure.radius / 4, 1e-4), guess.onwards()
    if enclosure.radius > task.tolerance and eq.discount == 1 and eq.decides and task.method == "auto":
        other = bracket(eq, largest(guess.seen.values), task.tolerance)
        return min((guess, enclosure), other, key=lambda found: found[1].radius)
    return guess, enclosure


def _exactly(task: Task, eq: Equations, watch: Watcher) -> tuple[Guess, Enclosure]:
    """Policy iteration, from the policy that floats find best unless it is to be watched."""
    if task.method == "policy-iteration":
        guess = _howard(eq, methods.first_policy(eq), watch)
    else:
        rough = eq.rounded()
        if task.method == "value-iteration":
            _closely(task, rough, watch)
        policy = methods.fastest(rough, 0).policy if eq.decides else methods.first_policy(eq)
        guess = _howard(eq, policy)
    return Guess(guess.seen, guess.seen.best), EXACT


def _howard(eq: Equations, policy: Array, watch: Watcher | None = None) -> Guess:
    return methods.policy_iteration(Shape(eq), 0, methods.Start.afresh(eq, policy), watch)


def _finish(task: Task, own: Equations, candidates: Array | None, allowance: float) -> Solution:
    """Solve in fractions, among the candidate choices if there are any, and round."""
    precise = task.in_fractions(allowance)
    if candidates is None:
        exact, kept = _prove(precise, *precise.equations()), np.arange(own.choices)
    else:
        part = Equations.of(precise.mdp, precise.work, candidates)
        exact, kept = _prove(precise, part, part), np.flatnonzero(candidates)
    try:
        values, known = exact.values.astype(float), exact.q_values.astype(float)
    except OverflowError:
        raise TOO_LARGE.error(task.mdp.span, "the values are too large for floats", "use --exact") from None
    seen = own.appraise(np.where(np.isinf(values), 0, values))
    q_values, optimal = own.each_choice(seen.values) + seen.advantage, marked(own.choices, kept[exact.optimal])
    _mark_infinite(own, values, q_values, optimal)
    q_values[kept] = known
    bound = _covering(0, values, seen, task.tolerance)
    return Solution(values, q_values, np.append(kept, NONE)[exact.policy], optimal, bound)


def _covering(radius: float, values: Array, seen: Appraisal, tolerance: float) -> float:
    """The bound on the values. It covers Q too, unless a huge penalty's own rounding would swamp it."""
    bound = written(radius, values)
    with_q = bound + 2 * largest(seen.slack)
    return with_q if with_q <= max(tolerance, 16 * bound) else bound


def _mark_infinite(eq: Equations, values: Array, q_values: Array, optimal: Array) -> None:
    rich, ruined = values == math.inf, values == -math.inf
    if rich.any() or ruined.any():
        gains, loses = eq.may_enter(rich), eq.may_enter(ruined)
        q_values[gains], q_values[loses], q_values[gains & loses] = math.inf, -math.inf, math.nan
        optimal[:] = np.where(rich[eq.owner], gains & ~loses, ruined[eq.owner] | (optimal & ~loses))


def start_value(mdp: gdl.Mdp, values: Array) -> Any:
    shares = mdp.start_probability * values[mdp.start_state]
    if math.inf in shares and -math.inf in shares:
        raise undefined(mdp, UndefinedError(mdp.start_state[:0], breaks_even=False))
    return sum(shares) if mdp.is_exact else math.fsum(shares)


def undefined(mdp: gdl.Mdp, error: UndefinedError) -> gdl.GdlError:
    names = [f"`{mdp.states[state]}`" for state in error.states[:6].tolist()]
    where = ", ".join(names + ["…"] * (len(error.states) > 6)) or "the start"
    if error.breaks_even:
        cause = f"the loop through {where} has gains and losses that cancel on average, so their sum never settles"
    else:
        cause = f"from {where}, chance may lead both to endless gains and to endless losses"
    span = mdp.place(error.states[0]) if names else mdp.span
    return UNDEFINED_TOTAL.error(
        span, f"the total reward is undefined: {cause}", "set a discount below 1, or a horizon"
    )
