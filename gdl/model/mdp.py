# mypy: disable-error-code="empty-body"
"""A finite Markov decision process."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from gdl.diagnostics import suggest
from gdl.hooks import supplied
from gdl.model.arrays import (
    Bools,
    Ints,
    Number,
    Numbers,
    frozen_ints,
    frozen_numbers,
    summing_to_one,
    to_fractions,
)
from gdl.model.base import NOT_IN_MODEL, Model
from gdl.model.names import Names
from gdl.model.objective import Objective
from gdl.model.outcomes import Branches, Flattener
from gdl.text import counted, listed, show_number


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Mdp(Model):
    """Each choice is a lottery, and a lottery that many choices lead to is stored once.

    With S states and C choices, row `c` of the `branch_*` arrays is the lottery of choice `c`, and row `C + k` is
    shared lottery `k`. The branches of row `r` are `branch_start[r]` up to `branch_start[r + 1]`; there is at least
    one, and each has a positive probability. A target below S is a state, and `S + k` is shared lottery `k`. A shared
    lottery leads only to states and to earlier shared lotteries, takes no time, and is not discounted. The rewards on
    the way from a choice to a state add up.

    The `outcome_*` arrays say the same with nothing shared. They are made on demand, and can be far larger.
    A state with no choices is terminal, or is first reached at the horizon.
    """

    kind: ClassVar[str] = "mdp"
    noun: ClassVar[str] = "an MDP"
    point_noun: ClassVar[str] = "state"
    point_key: ClassVar[str] = "state"
    drawn_as = "states"

    objective: Objective
    """The criterion, with its discount, horizon and final values, and whether the answer is wanted as a cost."""
    start_state: Ints = attrs.field(converter=frozen_ints)
    """The states where play can start."""
    start_probability: Numbers = attrs.field(converter=frozen_numbers)
    """The probability of each of `start_state`."""
    branch_start: Ints = attrs.field(converter=frozen_ints)
    """Choices + shared lotteries + 1: each row's first branch, and then the number of branches."""
    branch_target: Ints = attrs.field(converter=frozen_ints)
    """For each branch, the state or shared lottery that it leads to."""
    branch_probability: Numbers = attrs.field(converter=frozen_numbers)
    """For each branch, its probability within its row."""
    branch_reward: Numbers = attrs.field(converter=frozen_numbers)
    """For each branch, what it pays."""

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

    @property
    def shared_lotteries(self) -> int:
        """How many lotteries are stored once for the choices that lead to them."""
        return len(self.branch_start) - 1 - len(self.choice_label)

    def flattened(self, choices: Ints | None = None, *, mean_rewards: bool = False) -> Branches:
        """The outcomes of those choices, or of all, as rows of `(start, target, probability, reward)`.

        Every target is a state. With `mean_rewards`, a row has each state once, with its expected reward.
        A `GdlError` refuses work that takes more than 5×10⁷ outcomes, and more than the model stores.
        """
        stored = Branches(self.branch_start, self.branch_target, self.branch_probability, self.branch_reward)
        if not self.shared_lotteries and not mean_rewards:
            return stored if choices is None else stored.rows(np.asarray(choices, np.int64))
        count = len(self.choice_label)
        flattener = Flattener(stored=stored, states=len(self.points), choices=count, mean_rewards=mean_rewards)
        return flattener.outcomes(np.arange(count) if choices is None else np.asarray(choices, np.int64))

    def compact_outcomes(self, choices: Ints | None = None) -> Branches:
        """`flattened` in its cheapest form, for work that needs only the expected reward of each next state."""
        return self.flattened(choices, mean_rewards=self.shared_lotteries > 0)

    @cached_property
    def _outcomes(self) -> Branches:
        return self.flattened()

    @cached_property
    def outcome_start(self) -> Ints:
        """The outcomes of choice `c` are `outcome_start[c]` up to `outcome_start[c + 1]`."""
        return frozen_ints(self._outcomes.start)

    @cached_property
    def outcome_state(self) -> Ints:
        """For each outcome, its next state. Two outcomes of a choice have the same one only if their rewards differ."""
        return frozen_ints(self._outcomes.target)

    @cached_property
    def outcome_probability(self) -> Numbers:
        """For each outcome, its probability given its choice."""
        return frozen_numbers(self._outcomes.probability)

    @cached_property
    def outcome_reward(self) -> Numbers:
        """For each outcome, all that is paid on the way to it."""
        return frozen_numbers(self._outcomes.reward)

    @property
    def states(self) -> Names:
        """The name of each state."""
        return self.points

    @cached_property
    def is_terminal(self) -> Bools:
        """For each state, whether it has no choices."""
        return np.equal(np.diff(self.choice_start), 0)

    def outcomes(self, choice: int) -> range:
        """The positions of a choice's outcomes in the `outcome_*` arrays."""
        return range(self.outcome_start[choice], self.outcome_start[choice + 1])

    def transitions(self, state: object, action: object) -> dict[str, Number]:
        """The probability of each next state."""
        outcomes = self.compact_outcomes(np.array([self.choice(state, action)]))
        probabilities: dict[str, Number] = {}
        for target, probability in zip(outcomes.target.tolist(), outcomes.probability.tolist(), strict=True):
            name = self.states[target]
            probabilities[name] = probabilities.get(name, 0) + probability
        return probabilities

    def reward(self, state: object, action: object, next_state: object = None) -> Number:
        """The expected reward of a step, given its next state if one is named; 0 at a terminal state."""
        if self.is_terminal[self.point(state)]:
            return 0
        _, target, probability, reward = self.compact_outcomes(np.array([self.choice(state, action)]))
        if next_state is not None:
            leads_there = target == self.point(next_state)
            if not leads_there.any():
                fix = suggest(str(next_state), self.transitions(state, action))
                raise NOT_IN_MODEL.error(None, f"`{action}` never leads from `{state}` to `{next_state}`", fix)
            probability, reward = probability[leads_there], reward[leads_there]
        mean: Number = (probability / probability.sum() * reward).sum(keepdims=True).item()
        return mean

    @staticmethod
    @supplied
    def from_rows(rows: Iterable[Iterable[Any]], discount: Number | None = None, **settings: Any) -> Mdp:
        """From rows of `[state, next, action, probability, reward]`, or a data frame with a table's columns.

        `settings` are `terminal` (states, or a dict of their values), `start` (a state, or a dict of probabilities),
        `horizon`, `title`, `average=True` in place of a discount, and `minimize=True`, which reads each amount
        given as a cost. A data frame with `cost` in place of `reward` is minimised.
        """

    @supplied
    def to_rows(self) -> list[list[Any]]:
        """A row of `[state, next, action, probability, reward]` for each outcome. Whole-number names are ints.

        Rows hold nothing of the `objective`, the start or the policies. Their amounts are always rewards.
        """

    @staticmethod
    @supplied
    def from_quantecon(
        R: Any, Q: Any, beta: Number | None = None, s_indices: Any = None, a_indices: Any = None, **settings: Any
    ) -> Mdp:
        """From the arguments of QuantEcon's `DiscreteDP`, in either of its forms. `settings` are as in `from_rows`."""

    @supplied
    def to_quantecon(self, *, sparse: bool = False, final_values: bool = False) -> tuple[Any, ...]:
        """The arguments of `DiscreteDP`: `(R, Q, beta)`, and if sparse also `s_indices` and `a_indices`.

        `final_values` adds each state's value at the horizon, as a last item. A model that has any needs it.
        `R` always holds rewards. `DiscreteDP` has no long-run average, so that is refused.
        """

    @staticmethod
    @supplied
    def from_mdptoolbox(P: Any, R: Any, discount: Number | None = None, **settings: Any) -> Mdp:
        """From pymdptoolbox's `P[action][state, next]` and `R`, dense or sparse. `settings` are as in `from_rows`."""

    @supplied
    def to_mdptoolbox(self, *, sparse: bool = False, final_values: bool = False) -> tuple[Any, ...]:
        """The first arguments of pymdptoolbox's solvers: `(P, R, discount)`. See also `to_quantecon`.

        Under `average` they are `(P, R)`, for `RelativeValueIteration`.
        """

    @staticmethod
    @supplied
    def from_gymnasium(env: Any, discount: Number | None = None, **settings: Any) -> Mdp:
        """From a Gymnasium environment that has a table `P`, or from that table.

        `settings` are as in `from_rows`, but its rewards stay rewards: `minimize=True` only shows them as costs.
        """

    @property
    def all_payoffs(self) -> Numbers:
        return self.branch_reward

    @property
    def start_points(self) -> tuple[Ints, Numbers]:
        return self.start_state, self.start_probability

    def lottery(self, choice: int) -> tuple[Ints, Numbers, Numbers]:
        """One choice's next states, probabilities and rewards. Past a shared lottery, a state's reward is its mean."""
        stored = slice(*self.branch_start[choice : choice + 2])
        if (self.branch_target[stored] < len(self.states)).all():
            return self.branch_target[stored], self.branch_probability[stored], self.branch_reward[stored]
        return self.flattened(np.array([choice]), mean_rewards=True)[1:]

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
            "start": listed(name if p == 1 else f"{name} {show_number(p)}" for name, p in start),
            "terminal": listed(self.states[state] for state in terminal[:6]) + more,
            "shared lotteries": f"{self.shared_lotteries:,}" if self.shared_lotteries else "",
            "policies": listed(self.policies),
        }

    def details(self, points: Iterable[int]) -> Iterator[dict[str, Any]]:
        name, noun, shown = cache(self.states.name), self.objective.amount_noun, self.objective.shown
        for point in points:
            outcomes = [
                {"action": self.action_name(choice), "next": name(state), "prob": probability, noun: shown(reward)}
                for choice in self.choices(point)
                for state, probability, reward in zip(*(each.tolist() for each in self.lottery(choice)), strict=True)
            ]
            yield {"name": name(point), "outcomes": outcomes}

    def __repr__(self) -> str:
        facts = [
            counted(len(self.states), "state"),
            counted(len(self.branch_target), "transition"),
            str(self.objective),
        ]
        return f"{self.title or 'Untitled'}: an MDP with {', '.join(facts)}"
