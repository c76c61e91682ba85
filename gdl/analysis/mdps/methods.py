"""Ways to come close to the solution. None is trusted: `bounds` proves how close they came."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import attrs
import numpy as np

from gdl.analysis.mdps import arrays
from gdl.analysis.mdps.arrays import NO_CHOICE, UNIT, Array, picked, zeros
from gdl.analysis.mdps.equations import Appraisal, Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.leaps import Leaps
from gdl.analysis.mdps.linear import Solver, linear_solver
from gdl.jit.kernels import kernel

Watcher = Callable[[Appraisal], None]
TIE = 64 * UNIT
"""Actions whose values differ by less than this share are taken as equal in choosing a policy."""


@attrs.frozen(kw_only=True)
class Goal:
    """The span of Tv − v at which a search may stop. `Goal()` asks for all that rounding allows."""

    absolute: float = 0.0
    """A span in units of reward."""
    share: float = 0.0
    """A further span, as a share of the start value."""
    start_value: Callable[[Array, Array], float] = lambda values, improvement: 0
    """Estimates the start value from v and Tv − v."""

    def span(self, values: Array, improvement: Array) -> float:
        """The span to reach, as it looks from v and Tv − v."""
        return self.absolute + self.share * abs(self.start_value(values, improvement))

    def is_met(self, seen: Appraisal) -> bool:
        """Whether the residual is within it, or is all rounding."""
        return seen.residual <= self.span(seen.values, seen.improvement) or seen.residual <= seen.floor


@attrs.frozen
class Start:
    """Where a search goes on from. It holds nothing per choice, so that two appraisals are never in memory at once."""

    values: Array
    """For each state."""
    policy: Array
    """A choice for each state."""
    advantage: Array
    """That of each state's choice, under those values."""

    @classmethod
    def afresh(cls, eq: Equations, policy: Array | None = None) -> Start:
        """From values of 0, and that policy or else each state's first action, mended to end at discount 1."""
        if policy is None:
            policy = np.where(eq.terminal, NO_CHOICE, eq.choice_start[:-1])
            policy = MdpGraph(eq).ending(policy) if eq.discount == 1 and eq.decides else policy
        return cls(zeros(eq.states, eq.exact), policy, picked(eq.reward, policy))

    @classmethod
    def promising(cls, eq: Equations) -> Start:
        """From the best rewards. Heading for an end saves rounds in mazes, and at discount 1 is a safe start."""
        if not eq.decides:
            return cls.afresh(eq)
        policy = eq.best_paid()
        if eq.discount == 1 or (eq.terminal.any() and not (eq.small and eq.shared)):
            homeward = MdpGraph(eq).towards(eq.terminal)
            policy = np.where(homeward == NO_CHOICE, policy, homeward)
        return cls.afresh(eq, policy)


@attrs.frozen
class Guess:
    """What a search found."""

    seen: Appraisal
    """Its values, appraised."""
    policy: Array
    """A choice for each state, nearly greedy. At discount 1, it surely ends."""

    @classmethod
    def of(cls, eq: Equations, seen: Appraisal, policy: Array | None = None, fallback: Array | None = None) -> Guess:
        """With that policy or else the greedy one. At discount 1 it is mended as by `MdpGraph.ending`."""
        policy = seen.best if policy is None else policy
        return cls(seen, MdpGraph(eq).ending(policy, fallback) if eq.discount == 1 and eq.decides else policy)

    def onwards(self) -> Start:
        """The start of a further search."""
        return Start(self.seen.values, self.policy, picked(self.seen.advantage, self.policy))


class Method:
    """How to search for the solution: here by policy iteration. A subclass may guess in any way, as all is checked.

    At discount 1 it is given equations in which some policy ends, and every other loses without limit.
    """

    verbatim: ClassVar[bool] = False
    """Whether the values of `guess` are the answer as they stand, to be bounded but not improved."""

    def solver(self, eq: Equations) -> Solver:
        """A function from a policy and b to the x with x = b + γ P x, as accurate in each state as floats allow."""
        return linear_solver(eq, direct=True)

    def search(self, eq: Equations, goal: Goal, start: Start | None = None) -> Guess:
        """Come within the goal, in floats. The proof calls this too, for equations of its own."""
        return policy_iteration(eq, goal, start or Start.promising(eq))

    def relative(self, eq: Equations, goal: Goal, start: Start | None) -> Array:
        """For `average`: values at a discount very near 1. Unless play can end, they may all lack one constant."""
        return self.search(eq, goal, start).seen.values

    def relative_at_once(self, eq: Equations, goal: Goal) -> Array | None:
        """`relative`, for equations that may have several gains, if a short try reaches the goal; else None."""
        return None

    def guess(self, eq: Equations, goal: Goal, start: Start | None, watch: Watcher) -> Guess:
        """`search` for the answer itself. It may show `watch` the appraisal of each step."""
        return self.search(eq, goal, start)

    def exact_start(self, eq: Equations, watch: Watcher) -> tuple[Start, Watcher | None]:
        """Where policy iteration in fractions begins, and who watches it: from the policy that floats find best."""
        return Start.afresh(eq, self.search(eq.rounded(), Goal()).policy if eq.decides else None), None


def policy_iteration(
    eq: Equations,
    goal: Goal,
    start: Start,
    *,
    solve: Solver | None = None,
    watch: Watcher | None = None,
    hasten: Callable[[Array, Array], None] | None = None,
) -> Guess:
    """Howard's method: value the policy, take the best choices under those values, and repeat.

    Each round solves for the change in the values, which also mends the last one's rounding. `solve` is as
    `Method.solver` gives. `hasten(values, policy)` may raise the policy's values in place, up to the optimum.
    Unless it is watched or exact, it also leaps ahead where improvements would crawl along a chain of states.
    """
    solve = solve or linear_solver(eq)
    leaps = None if watch or eq.exact else Leaps(eq, solve, start.policy)
    least, most, stalls = np.inf, -np.inf, 0
    while True:
        policy = start.policy
        values = start.values + solve(policy, start.advantage)
        if not eq.exact:
            if not np.isfinite(values).all():
                return Guess(eq.appraise(start.values), policy)
            values[abs(values) < 64 * UNIT * abs(start.values)] = 0  # all that is left of those is rounding
        if leaps and stalls == 0:
            leaps.hasten(values, policy)
        if hasten and stalls == 0:
            hasten(values, policy)
        seen = eq.appraise(values)
        if watch:
            watch(seen)
        better = improvable(seen, policy)
        stable = not better.any()
        guess = Guess(seen, policy) if stable else Guess.of(eq, seen, np.where(better, seen.best, policy), policy)
        if eq.exact:
            done = stable
        else:
            span, total = goal.span(values, seen.improvement), values.sum()
            eq.work.converge(seen.residual, span)
            advancing = seen.residual < least / 2 or total > most + 8 * UNIT * abs(total)
            least, most, stalls = min(least, seen.residual), max(most, total), 0 if advancing else stalls + 1
            done = seen.residual < span or (stable and goal.is_met(seen)) or stalls == 3
        if done:
            return guess
        start = guess.onwards()
        del seen, guess


def improvable(seen: Appraisal, policy: Array) -> Array:
    """The states where the best choice beats the policy's by more than rounding."""
    lead = seen.improvement - picked(seen.advantage, policy)
    if lead.dtype == object:
        return np.asarray(lead > 0)
    return np.asarray(lead > picked(seen.slack, policy) + 2 * UNIT * abs(seen.values))


def first_of_the_best(eq: Equations, seen: Appraisal) -> Array:
    """Each state's first choice that is best but for rounding, which would otherwise settle ties."""
    if eq.transitions <= arrays.SMALL_TRANSITIONS:
        bar = _bar(seen.improvement, picked(seen.slack, seen.best), seen.values)
        return eq.first_of(~(seen.advantage + seen.slack < eq.each_choice(bar)))
    policy = seen.best.copy()
    given = eq.rows[0], seen.values, seen.improvement, seen.advantage, seen.slack
    eq.work.split(_prefer_earlier.compiled, eq.states, eq.choices, *given, policy)
    return policy


def _bar(improvement: Any, slack: Any, value: Any) -> Any:
    """The advantage that ties with the best choice's, which has that slack."""
    return improvement - slack - TIE * abs(value)


@kernel
def _prefer_earlier(
    first: int,
    last: int,
    choice_start: Array,
    values: Array,
    improvement: Array,
    advantage: Array,
    slack: Array,
    best: Array,
) -> None:
    for state in range(first, last):
        leader = best[state]
        if leader > choice_start[state]:
            bar = _bar(improvement[state], slack[leader], values[state])
            for choice in range(np.int64(choice_start[state]), np.int64(leader)):
                if advantage[choice] + slack[choice] >= bar:
                    best[state] = choice
                    break
