"""Guess at a Markov perfect equilibrium. Nothing is checked here.

The game is solved backwards, one strongly connected component at a time. A state that play cannot come back to by way
of another is a one-shot game. A larger component gets policy iteration, and if that fails, the logit path.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import chain, islice

import attrs
import numpy as np

import gdl
from gdl_equilibrium import one_shot
from gdl_equilibrium.markov.homotopy import SETTLED, Guess, Homotopy
from gdl_equilibrium.markov.linear import Linear
from gdl_equilibrium.markov.matrix_games import minimax
from gdl_equilibrium.markov.parts import Array, Part
from gdl_equilibrium.markov.stages import TIE, rivals_sweep, sweep, turns_sweep

NODES_AT_ONCE = 1 << 16
"""So that Ctrl-C is heard."""
MOST_ROUNDS = 300
MOST_SETBACKS = 6
RESTARTS = 10
LONGEST_REACH = 1e9
GENERAL_SWEEPS = (50, 200)
COMPETITIVE_SWEEPS = tuple(10 * 2**doublings for doublings in range(14))
"""How many sweeps of value iteration follow each failure of policy iteration. Between two rivals they must converge."""


class NeedsFloatsError(Exception):
    """A one-shot game has no equilibrium that is easily found in fractions."""


@attrs.define
class Solver:
    game: gdl.StochasticGame
    context: gdl.Context
    tolerance: float = 1e-9
    starts: int = 20
    _in_turns: bool = attrs.field(init=False)
    _competitive: bool = attrs.field(init=False)
    _done: float = attrs.field(default=0, init=False)

    @_in_turns.default
    def _is_in_turns(self) -> bool:
        return not (np.diff(self.game.point_start) > 1).any()

    @_competitive.default
    def _is_competitive(self) -> bool:
        return not self._in_turns and is_competitive(self.game)

    def policies(self) -> list[Array]:
        """A policy for each stage, or one for all if there is no horizon."""
        return self.staged() if self.game.objective.is_finite else [self.stationary()[0]]

    def stationary(self) -> tuple[Array, Array]:
        """A policy, and its values, for a game with no horizon."""
        part = Part.of(self.game)
        order, start = gdl.analysis.strong_components(self.game)
        values, policy, done = part.zeros(), np.zeros(part.choices, part.weight.dtype), 0
        sweeper = _Sweeper(self, part, policy)
        for component in np.flatnonzero(np.diff(start) > 1):
            first, last = start[component : component + 2]
            sweeper.sweep(order[done:first], values, values, settling=True)
            nodes, done = np.array(order[first:last]), last
            inner, choices = part.within(nodes, values)
            policy[choices], values[nodes] = self._cyclic(inner, self._progress(first, last, len(order)))
        sweeper.sweep(order[done:], values, values, settling=True)
        return policy, values[: len(self.game.states)]

    def staged(self) -> list[Array]:
        """A policy for each stage before the horizon."""
        part, game = Part.of(self.game), self.game
        states, lotteries = np.split(np.arange(part.nodes), [len(game.states)])
        later, policies, stages = part.zeros(), [], game.horizon or 0
        if game.objective.final_values is not None:
            later[states] = game.objective.final_values
        sweeper = _Sweeper(self, part, np.zeros(part.choices, part.weight.dtype))
        for stage in range(stages):
            self._progress(0, 1, 1)(stage / stages)
            now, sweeper.policy[:] = part.zeros(), 0
            sweeper.sweep(lotteries, later, later)
            sweeper.sweep(states, later, now)
            policies.append(sweeper.policy.copy())
            later = now
        return policies[::-1]

    def _progress(self, first: int, last: int, total: int) -> Callable[[float], None]:
        def tell(share: float) -> None:
            self._done = max(self._done, 0.9 * (first + share * (last - first)) / total)
            self.context.progress(self._done)

        return tell

    def pulse(self, _: float = 0) -> None:
        self.context.progress(self._done)

    def _cyclic(self, part: Part, progress: Callable[[float], None]) -> tuple[Array, Array]:
        policy, values, linear = np.zeros(part.choices), part.zeros(), Linear(part, self.context)
        sweeper, nodes = _Sweeper(self, part, policy), np.arange(part.nodes)
        random = np.random.default_rng(0)
        for attempt, sweeps in enumerate(COMPETITIVE_SWEEPS if self._competitive else GENERAL_SWEEPS):
            values, has_settled = self._policy_iteration(sweeper, linear, values, progress)
            if has_settled:
                return policy, values
            # Players who mirror each other can swap their plans for ever. Sweeps in random order part them.
            is_shuffled = self._in_turns and attempt == 0
            if (
                not (self._competitive or is_shuffled)
                and (guess := Homotopy(part, self.context).finish(policy)).regret <= SETTLED
            ):
                return guess.policy, linear.values(guess.policy)
            for _ in range(sweeps):
                sweeper.sweep(random.permutation(nodes) if is_shuffled else nodes, values, values)
        policy = self.by_path(part, progress)
        return policy, linear.values(policy)

    def _policy_iteration(
        self, sweeper: _Sweeper, linear: Linear, values: Array, progress: Callable[[float], None]
    ) -> tuple[Array, bool]:
        """Solve each one-shot game, and value the policy so found, in turn (Pollatschek and Avi-Itzhak, 1969).

        That is Newton's method, which can overshoot for ever. So a valuation looks only some steps ahead: further
        while the residual falls, and less far when it rises (Bertsekas and Ioffe's λ-policy iteration, 1996).
        It gives the values that came nearest to a solution, and whether they are one.
        """
        nodes, ahead, before = np.arange(len(values)), np.empty_like(values), sweeper.policy.copy()
        ranges = linear.part.ranges()
        best, least, last, reach, setbacks = values, np.inf, np.inf, 1.0, 0
        for _ in range(MOST_ROUNDS):
            sweeper.sweep(nodes, values, ahead)
            residuals = (ahead - values) / ranges
            changes, sizes = abs(ahead - values).max(axis=0), abs(ahead).max(axis=0)
            error, norm = (changes / np.maximum(sizes, 1e-300)).max(), np.sqrt((residuals**2).sum())
            if error <= 4 * TIE or (error <= 256 * TIE and norm > least / 2):
                return ahead, True
            progress(np.log(min(error, 1)) / np.log(TIE))
            has_risen = not norm < 1.02 * last  # with great patience, it hardly falls until the reach is long
            setbacks = 0 if norm < 0.9 * least else setbacks + (has_risen or reach > LONGEST_REACH)
            if norm < least:
                best, least = values, norm
            if setbacks > MOST_SETBACKS + np.log2(len(nodes)):
                break
            reach = max(1, reach / 4 if has_risen else 2 * reach)
            foresight = 1 if np.array_equal(before, sweeper.policy) else 1 - 1 / reach
            values = values + linear.correction(sweeper.policy, ahead - values, foresight)
            before, last = sweeper.policy.copy(), norm
        return best, False

    def by_path(self, part: Part, progress: Callable[[float], None]) -> Array:
        """The end of the logit path; or if that is not found, the nearest that any of several paths came."""
        homotopy, random = Homotopy(part, self.context), np.random.default_rng(0)
        best = Guess(np.inf, 1 / np.diff(part.choice_start)[part.choice_point])
        for start in range(self.starts):
            # A prior drawn at random breaks the symmetries and ties at which paths cross.
            path = homotopy.guesses(random.normal(size=part.choices) if start else None, progress)
            for guess in chain(path, self._from_random_policies(part, homotopy, random)):
                best = guess if guess.regret < best.regret else best
                if best.regret <= SETTLED:
                    return best.policy
            if best.regret * homotopy.duration <= self.tolerance / 10:
                break
        return best.policy

    def _from_random_policies(self, part: Part, homotopy: Homotopy, random: np.random.Generator) -> Iterator[Guess]:
        """Where patience folds the path too sharply to follow, policy iteration may still succeed from elsewhere."""
        linear = Linear(part, self.context)
        for _ in range(RESTARTS if len(part.target) else 0):
            weights = random.random(part.choices) ** 8 + 1e-9
            policy = weights / np.bincount(part.choice_point, weights)[part.choice_point]
            self._policy_iteration(_Sweeper(self, part, policy), linear, linear.values(policy), self.pulse)
            yield homotopy.finish(policy)


class _Sweeper:
    """Runs `stages.sweep`, and takes over at the nodes where that gives up."""

    def __init__(self, solver: Solver, part: Part, policy: Array) -> None:
        self._solver, self._part, self.policy = solver, part, policy
        self._scratch = np.empty_like(part.reward), np.empty_like(policy)
        self._exact = policy.dtype == object
        self._kernel = turns_sweep if solver._in_turns else rivals_sweep if solver._competitive else sweep

    def sweep(self, nodes: Array, later: Array, now: Array, *, settling: bool = False) -> None:
        part, done, nodes = self._part, 0, nodes.astype(np.int64, copy=False)
        rules = 0 if self._exact else TIE, settling
        while done < len(nodes):
            piece = nodes[done : done + NODES_AT_ONCE]
            loop = self._kernel.for_work(3 * part.steps * len(piece) / part.nodes, self._exact)
            with np.errstate(all="ignore"):
                solved = loop(part, piece, later, now, self.policy, self._scratch, rules)
            done += solved
            if solved < len(piece):
                self._take_over(nodes[done : done + 1], later, now, settling)
                done += 1
            self._solver.pulse()

    def _take_over(self, node: Array, later: Array, now: Array, settling: bool) -> None:
        if self._exact:
            raise NeedsFloatsError
        solver = self._solver
        inner, choices = self._part.within(node, later, closed=not settling)
        if len(inner.target):
            self.policy[choices], now[node] = solver._cyclic(inner, solver.pulse)
            return
        policy = _exact_saddle(inner) if solver._competitive else _one_shot(inner, solver)
        self.policy[choices] = policy
        now[node] = policy[inner.row_choice].prod(axis=1, where=inner.row_choice >= 0) @ inner.reward


def _one_shot(part: Part, solver: Solver) -> Array:
    """Lemke and Howson's pivoting, if the kernel confirms what it finds; else the logit path."""
    shape, values = np.diff(part.choice_start), part.zeros()
    payoffs = [(part.reward / part.ranges())[:, player].reshape(shape) for player in part.point_player]
    scratch, node = (np.empty_like(part.reward), np.empty(part.choices)), np.zeros(1, np.int64)
    for policy in islice(one_shot.guesses(payoffs, solver.pulse), 3):
        with np.errstate(all="ignore"):
            if sweep.for_work(part.steps)(part, node, values, values, policy, scratch, (TIE, False)):
                return policy
    return solver.by_path(part, solver.pulse)


def _exact_saddle(part: Part) -> Array:
    """For a matrix game so nearly degenerate that floats lose their way."""
    height = part.choice_start[1]
    paid = np.array([Fraction(each) for each in part.reward[:, part.point_player[0]]]).reshape(height, -1)
    policy = np.zeros(part.choices, object)
    minimax(paid, policy[:height], policy[height:], 0)
    return policy.astype(float)


def is_competitive(game: gdl.StochasticGame) -> bool:
    """Whether two players share a constant sum, so that every equilibrium has the same values."""
    return len(game.players) == 2 and gdl.properties.constant_sum.holds(game)
