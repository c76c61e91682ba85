# mypy: disable-error-code="empty-body"
"""A finite Markov decision process."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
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
    row_of_each,
    to_fractions,
)
from gdl.model.base import NOT_IN_MODEL, Model
from gdl.model.names import Names
from gdl.model.objective import Objective
from gdl.model.outcomes import Branches, flattened
from gdl.text import counted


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
    start_state: Ints = attrs.field(converter=frozen_ints)
    start_probability: Numbers = attrs.field(converter=frozen_numbers)
    branch_start: Ints = attrs.field(converter=frozen_ints)
    branch_target: Ints = attrs.field(converter=frozen_ints)
    branch_probability: Numbers = attrs.field(converter=frozen_numbers)
    branch_reward: Numbers = attrs.field(converter=frozen_numbers)
    policies: Mapping[str, Numbers] = attrs.Factory(dict)
    """The named policies, each a probability for every choice."""

    @property
    def discount(self) -> Number:
        return self.objective.discount

    @property
    def horizon(self) -> int | None:
        return self.objective.horizon

    @property
    def is_exact(self) -> bool:
        return bool(self.branch_probability.dtype == object)

    def _with_fractions(self) -> Self:
        return attrs.evolve(
            self,
            objective=self.objective.with_fractions(),
            start_probability=_summing_to_one(self.start_probability, np.array([0, len(self.start_state)])),
            branch_probability=_summing_to_one(self.branch_probability, self.branch_start),
            branch_reward=to_fractions(self.branch_reward),
            policies={name: _summing_to_one(policy, self.choice_start) for name, policy in self.policies.items()},
        )

    @property
    def shared_lotteries(self) -> int:
        """How many there are."""
        return len(self.branch_start) - 1 - len(self.choice_label)

    def flattened(self, choices: Ints | None = None, *, mean_rewards: bool = False) -> Branches:
        """The outcomes of those choices, or of all, as rows of `(start, target, probability, reward)`.

        Every target is a state. With `mean_rewards`, a row has each state once, with its expected reward.
        """
        stored = Branches(self.branch_start, self.branch_target, self.branch_probability, self.branch_reward)
        if choices is None and not (self.shared_lotteries or mean_rewards):
            return stored
        rows = np.arange(len(self.choice_label)) if choices is None else np.asarray(choices)
        return flattened(stored, rows, len(self.points), len(self.choice_label), mean_rewards=mean_rewards)

    @cached_property
    def _outcomes(self) -> Branches:
        return self.flattened()

    @cached_property
    def outcome_start(self) -> Ints:
        """The outcomes of choice `c` are `outcome_start[c]` up to `outcome_start[c + 1]`."""
        return frozen_ints(self._outcomes.start)

    @cached_property
    def outcome_state(self) -> Ints:
        """Two outcomes of a choice have the same next state only if their rewards differ."""
        return frozen_ints(self._outcomes.target)

    @cached_property
    def outcome_probability(self) -> Numbers:
        return frozen_numbers(self._outcomes.probability)

    @cached_property
    def outcome_reward(self) -> Numbers:
        return frozen_numbers(self._outcomes.reward)

    @property
    def states(self) -> Names:
        return self.points

    @cached_property
    def is_terminal(self) -> Bools:
        return np.equal(np.diff(self.choice_start), 0)

    def outcomes(self, choice: int) -> range:
        return range(self.outcome_start[choice], self.outcome_start[choice + 1])

    def transitions(self, state: object, action: object) -> dict[str, Number]:
        """The probability of each next state."""
        odds: dict[str, Number] = {}
        for outcome in self.outcomes(self.choice(state, action)):
            name = self.states[self.outcome_state[outcome]]
            odds[name] = odds.get(name, 0) + self.outcome_probability.item(outcome)
        return odds

    def reward(self, state: object, action: object, next_state: object = None) -> Number:
        """The expected reward of a step, given its next state if one is named; 0 at a terminal state."""
        if self.is_terminal[self.point(state)]:
            return 0
        outcomes = np.array(self.outcomes(self.choice(state, action)))
        if next_state is not None:
            outcomes = outcomes[self.outcome_state[outcomes] == self.point(next_state)]
            if not len(outcomes):
                fix = suggest(str(next_state), self.transitions(state, action))
                raise NOT_IN_MODEL.error(None, f"`{action}` never leads from `{state}` to `{next_state}`", fix)
        odds = self.outcome_probability[outcomes]
        mean: Number = (odds / odds.sum() * self.outcome_reward[outcomes]).sum(keepdims=True).item()
        return mean

    @staticmethod
    @supplied
    def from_rows(rows: Iterable[Iterable[Any]], discount: Number | None = None, **settings: Any) -> Mdp:
        """From rows of `[state, next, action, probability, reward]`, or a data frame with a table's columns.

        `settings` are `terminal` (states), `start` (a state, or a dict of probabilities), `horizon` and `title`.
        """

    @supplied
    def to_rows(self) -> list[list[Any]]:
        """A row of `[state, next, action, probability, reward]` for each outcome. Whole-number names are ints."""

    @staticmethod
    @supplied
    def from_quantecon(
        R: Any, Q: Any, beta: Number, s_indices: Any = None, a_indices: Any = None, **settings: Any
    ) -> Mdp:
        """From the arguments of QuantEcon's `DiscreteDP`, in either of its forms. `settings` are as in `from_rows`."""

    @supplied
    def to_quantecon(self, *, sparse: bool = False) -> tuple[Any, ...]:
        """The arguments of `DiscreteDP`: `(R, Q, beta)`, and if sparse also `s_indices` and `a_indices`."""

    @staticmethod
    @supplied
    def from_mdptoolbox(P: Any, R: Any, discount: Number | None = None, **settings: Any) -> Mdp:
        """From pymdptoolbox's `P[action][state, next]` and `R`, dense or sparse. `settings` are as in `from_rows`."""

    @supplied
    def to_mdptoolbox(self, *, sparse: bool = False) -> tuple[Any, ...]:
        """The first arguments of pymdptoolbox's solvers: `(P, R, discount)`."""

    @staticmethod
    @supplied
    def from_gymnasium(env: Any, discount: Number | None = None, **settings: Any) -> Mdp:
        """From a Gymnasium environment that has a table `P`, or from that table. `settings` are as in `from_rows`."""

    def __repr__(self) -> str:
        facts = [
            counted(len(self.states), "state"),
            counted(len(self.branch_target), "transition"),
            str(self.objective),
        ]
        return f"{self.title or 'Untitled'}: an MDP with {', '.join(facts)}"


def _summing_to_one(odds: Numbers, starts: Ints) -> Numbers:
    """Lotteries as fractions, rescaled so that three times 0.3333333333333333 becomes thirds."""
    fractions, lottery = to_fractions(odds), row_of_each(starts)
    totals = np.zeros(len(starts), object)
    np.add.at(totals, lottery, fractions)
    scaled: Numbers = fractions / totals[lottery]
    return scaled
