"""What MDPs and stochastic games share: states, and a lottery over the next one for whatever is done in each."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import attrs
import numpy as np

from gdl.diagnostics import Span
from gdl.jit.kernels import kernel
from gdl.model.arrays import (
    Bools,
    Ints,
    Number,
    Numbers,
    frozen_ints,
    frozen_numbers,
    row_of_each,
    summing_to_one,
    to_fractions,
)
from gdl.model.base import Model, position_of
from gdl.model.names import Names
from gdl.model.objective import Objective
from gdl.model.outcomes import Branches, Flattener, along
from gdl.text import listed, show_number


@attrs.frozen(kw_only=True, eq=False, repr=False)
class MarkovModel(Model):
    """A *row* is what can be done in a state: a choice in an `Mdp`, and a joint action in a `StochasticGame`.

    The rows of state `s` are `row_start[s]` up to `row_start[s + 1]`. A state with no rows is terminal, or is first
    reached at the horizon.

    Each row is a lottery, and a lottery that many rows lead to is stored once. With S states and R rows, row `r` of the
    `branch_*` arrays is the lottery of row `r`, and row `R + k` is shared lottery `k`. The branches of row `r` are
    `branch_start[r]` up to `branch_start[r + 1]`; there is at least one, and each has a positive probability. A target
    below S is a state, and `S + k` is shared lottery `k`. A shared lottery leads only to states and to earlier shared
    lotteries, takes no time, and is not discounted. The rewards on the way from a row to a state add up.

    The `outcome_*` arrays say the same with nothing shared. They are made on demand, and can be far larger.
    A reward is a number in an MDP, and has an amount for each player in a game.
    """

    kind: ClassVar[str] = "mdp"
    noun: ClassVar[str] = "an MDP or a stochastic game"
    drawn_as = "states"

    objective: Objective
    """The criterion, with its discount, horizon and final values, and whether the answer is wanted as a cost."""
    start_state: Ints = attrs.field(converter=frozen_ints)
    """The states where play can start."""
    start_probability: Numbers = attrs.field(converter=frozen_numbers)
    """The probability of each of `start_state`."""
    branch_start: Ints = attrs.field(converter=frozen_ints)
    """Rows + shared lotteries + 1: the first branch of each, and then the number of branches."""
    branch_target: Ints = attrs.field(converter=frozen_ints)
    """For each branch, the state or shared lottery that it leads to."""
    branch_probability: Numbers = attrs.field(converter=frozen_numbers)
    """For each branch, its probability within its row."""
    branch_reward: Numbers = attrs.field(converter=frozen_numbers)
    """For each branch, what it pays: branches × players in a game."""

    if TYPE_CHECKING:  # each kind stores or derives these in its own way

        @property
        def states(self) -> Names:
            """The name of each state."""

        @property
        def row_start(self) -> Ints:
            """States + 1: each state's first row, and then the number of rows."""

        @property
        def point_state(self) -> Ints:
            """For each point, its state."""

    @abstractmethod
    def row_name(self, row: int) -> str:
        """The actions of a row, as text."""

    @property
    def discount(self) -> Number:
        """The objective's discount, from 0 to 1. It is 1 under `average`."""
        return self.objective.discount

    @property
    def horizon(self) -> int | None:
        """The objective's number of steps, or None for no limit."""
        return self.objective.horizon

    @property
    def is_exact(self) -> bool:
        return bool(self.branch_probability.dtype == object)

    def _with_fractions(self) -> Self:
        return attrs.evolve(
            self,
            objective=self.objective.with_fractions(),
            start_probability=summing_to_one(self.start_probability, np.array([0, len(self.start_state)])),
            branch_probability=summing_to_one(self.branch_probability, self.branch_start),
            branch_reward=to_fractions(self.branch_reward),
            policies={name: summing_to_one(policy, self.choice_start) for name, policy in self.policies.items()},
        )

    def state(self, name: object) -> int:
        """The number of the state with that name."""
        return position_of(name, self.states, "state")

    @property
    def row_count(self) -> int:
        """How many rows the states have in all."""
        return int(self.row_start[-1])

    def rows(self, state: int) -> range:
        """The rows of the state with that number."""
        return range(self.row_start[state], self.row_start[state + 1])

    @cached_property
    def row_state(self) -> Ints:
        """For each row, its state."""
        return frozen_ints(row_of_each(self.row_start))

    @cached_property
    def is_terminal(self) -> Bools:
        """For each state, whether it has no rows."""
        return np.equal(np.diff(self.row_start), 0)

    @property
    def shared_lotteries(self) -> int:
        """How many lotteries are stored once for the rows that lead to them."""
        return len(self.branch_start) - 1 - self.row_count

    @property
    def branches(self) -> Branches:
        """The four `branch_*` arrays, as `(start, target, probability, reward)`."""
        return Branches(self.branch_start, self.branch_target, self.branch_probability, self.branch_reward)

    def expected(self, values: Numbers) -> Numbers:
        """For each row, the mean of the next state's entry in `values`: a number, or several, for each state."""
        return self._means(values, None)

    @cached_property
    def row_reward(self) -> Numbers:
        """For each row, the expected reward on the way to the next state."""
        nothing = np.zeros((len(self.states), *self.branch_reward.shape[1:]), self.branch_reward.dtype)
        return frozen_numbers(self._means(nothing, self.branch_reward))

    def _means(self, values: Numbers, paid: Numbers | None) -> Numbers:
        start, target, probability, _ = self.branches
        rows, states = self.row_count, len(self.states)
        nodes = np.zeros((states + self.shared_lotteries, *values.shape[1:]), probability.dtype)
        nodes[:states] = values
        own = 0 if paid is None else np.add.reduceat(along(probability, paid) * paid, start[:-1])
        if self.shared_lotteries:
            nodes[states:] = 0 if paid is None else np.asarray(own)[rows:]
            back_up = _back_up.for_work(nodes[:1].size * int(start[-1] - start[rows]), self.is_exact)
            back_up(start[rows:], target, probability, nodes.reshape(len(nodes), -1))
        later = nodes[target[: start[rows]]]
        means: Numbers = np.add.reduceat(along(probability[: start[rows]], later) * later, start[:rows])
        return means if paid is None else means + np.asarray(own)[:rows]

    def flattened(self, choices: Ints | None = None, *, mean_rewards: bool = False) -> Branches:
        """The outcomes of those rows, or of all, as `(start, target, probability, reward)`.

        Every target is a state. With `mean_rewards`, a row has each state once, with its expected reward.
        A `GdlError` refuses work that takes more than 5×10⁷ outcomes, and more than the model stores.
        """
        stored, count = self.branches, self.row_count
        if not self.shared_lotteries and not mean_rewards:
            return stored if choices is None else stored.rows(np.asarray(choices, np.int64))
        flattener = Flattener(stored=stored, states=len(self.states), choices=count, mean_rewards=mean_rewards)
        return flattener.outcomes(np.arange(count) if choices is None else np.asarray(choices, np.int64))

    def compact_outcomes(self, choices: Ints | None = None) -> Branches:
        """`flattened` in its cheapest form, for work that needs only the expected reward of each next state."""
        return self.flattened(choices, mean_rewards=self.shared_lotteries > 0)

    @cached_property
    def _outcomes(self) -> Branches:
        return self.flattened()

    @cached_property
    def outcome_start(self) -> Ints:
        """The outcomes of row `r` are `outcome_start[r]` up to `outcome_start[r + 1]`."""
        return frozen_ints(self._outcomes.start)

    @cached_property
    def outcome_state(self) -> Ints:
        """For each outcome, its next state. Two outcomes of a row have the same one only if their rewards differ."""
        return frozen_ints(self._outcomes.target)

    @cached_property
    def outcome_probability(self) -> Numbers:
        """For each outcome, its probability given its row."""
        return frozen_numbers(self._outcomes.probability)

    @cached_property
    def outcome_reward(self) -> Numbers:
        """For each outcome, all that is paid on the way to it."""
        return frozen_numbers(self._outcomes.reward)

    def outcomes(self, choice: int) -> range:
        """The positions of a row's outcomes in the `outcome_*` arrays."""
        return range(self.outcome_start[choice], self.outcome_start[choice + 1])

    def lottery(self, choice: int) -> tuple[Ints, Numbers, Numbers]:
        """One row's next states, probabilities and rewards. Past a shared lottery, a state's reward is its mean."""
        stored = slice(*self.branch_start[choice : choice + 2])
        if (self.branch_target[stored] < len(self.states)).all():
            return self.branch_target[stored], self.branch_probability[stored], self.branch_reward[stored]
        return self.flattened(np.array([choice]), mean_rewards=True)[1:]

    def _transitions(self, row: int) -> dict[str, Number]:
        outcomes = self.compact_outcomes(np.array([row]))
        probabilities: dict[str, Number] = {}
        for target, probability in zip(outcomes.target.tolist(), outcomes.probability.tolist(), strict=True):
            name = self.states[target]
            probabilities[name] = probabilities.get(name, 0) + probability
        return probabilities

    @property
    def all_payoffs(self) -> Numbers:
        return self.branch_reward.ravel()

    @property
    def start_points(self) -> tuple[Ints, Numbers]:
        return self.start_state, self.start_probability

    def point_place(self, point: int) -> Span | None:
        return self.place(self.point_state[point])

    def facts(self) -> dict[str, Any]:
        start = zip(self.start_state, self.start_probability.tolist(), strict=True)
        return {
            "states": len(self.states),
            "terminal_states": int(self.is_terminal.sum()),
            "choices": len(self.choice_label),
            "transitions": len(self.branch_target),
            "shared_lotteries": self.shared_lotteries,
            "criterion": self.objective.criterion,
            "minimize": self.objective.minimize,
            "discount": None if self.objective.average else self.discount,
            "horizon": self.horizon,
            "start": {self.states[state]: probability for state, probability in start},
            "policies": list(self.policies),
        }

    def summary(self, show_value: Callable[[Any], str]) -> dict[str, str]:
        start = self.facts()["start"].items()
        terminal = np.flatnonzero(self.is_terminal & (not self.objective.is_finite))
        more = f" and {len(terminal) - 6:,} more" if len(terminal) > 6 else ""
        return {
            "players": listed(self.players),
            "start": listed(name if p == 1 else f"{name} {show_number(p)}" for name, p in start),
            "terminal": listed(self.states[state] for state in terminal[:6]) + more,
            "shared lotteries": f"{self.shared_lotteries:,}" if self.shared_lotteries else "",
            "policies": listed(self.policies),
        }

    def details(self, points: Iterable[int]) -> Iterator[dict[str, Any]]:
        return self.state_details(dict.fromkeys(self.point_state.item(point) for point in points))

    def state_details(self, states: Iterable[int]) -> Iterator[dict[str, Any]]:
        """The `name` and the `outcomes` of each of those states."""
        name, noun, shown = cache(self.states.name), self.objective.amount_noun, self.objective.shown
        for state in states:
            outcomes = [
                {"action": self.row_name(row), "next": name(target), "prob": probability, noun: shown(reward)}
                for row in self.rows(state)
                for target, probability, reward in zip(*(each.tolist() for each in self.lottery(row)), strict=True)
            ]
            yield {"name": name(state), "outcomes": outcomes}


@kernel
def _back_up(start: Ints, target: Ints, probability: Numbers, nodes: Numbers) -> None:
    """Add to each shared lottery, in the last rows of `nodes`, the mean of its targets."""
    first = len(nodes) - (len(start) - 1)
    for lottery in range(len(start) - 1):
        for branch in range(start[lottery], start[lottery + 1]):
            for column in range(nodes.shape[1]):
                nodes[first + lottery, column] += probability[branch] * nodes[target[branch], column]
