"""A finite Markov decision process."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from gdl.diagnostics import suggest
from gdl.model.arrays import (
    Bools,
    Ints,
    Number,
    Numbers,
    frozen_ints,
    frozen_numbers,
    row_of_each,
    to_fraction,
    to_fractions,
)
from gdl.model.base import NOT_IN_MODEL, Model
from gdl.model.names import Names
from gdl.text import counted, show_number


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Mdp(Model):
    """The outcomes of choice `c` are `outcome_start[c]` up to `outcome_start[c + 1]`.

    Every choice has outcomes, each with a positive probability. Two of them have the same next
    state only if their rewards differ. A state with no choices is terminal, or is first reached at
    the horizon.
    """

    kind: ClassVar[str] = "mdp"
    point_noun: ClassVar[str] = "state"

    discount: Number
    """A float, or a `Fraction` in an exact model."""
    horizon: int | None = None
    start_state: Ints = attrs.field(converter=frozen_ints)
    start_probability: Numbers = attrs.field(converter=frozen_numbers)
    outcome_start: Ints = attrs.field(converter=frozen_ints)
    outcome_state: Ints = attrs.field(converter=frozen_ints)
    outcome_probability: Numbers = attrs.field(converter=frozen_numbers)
    outcome_reward: Numbers = attrs.field(converter=frozen_numbers)
    policies: Mapping[str, Numbers] = attrs.Factory(dict)
    """The named policies, each a probability for every choice."""

    @property
    def is_exact(self) -> bool:
        return bool(self.outcome_probability.dtype == object)

    def _with_fractions(self) -> Self:
        return attrs.evolve(
            self,
            discount=to_fraction(self.discount),
            start_probability=_summing_to_one(self.start_probability, np.array([0, len(self.start_state)])),
            outcome_probability=_summing_to_one(self.outcome_probability, self.outcome_start),
            outcome_reward=to_fractions(self.outcome_reward),
            policies={name: _summing_to_one(policy, self.choice_start) for name, policy in self.policies.items()},
        )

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

    # The formats are imported on use, since they are built on this class.

    @staticmethod
    def from_rows(rows: Iterable[Iterable[Any]], discount: Number | None = None, **settings: Any) -> Mdp:
        """From rows of `[state, next, action, probability, reward]`, or a data frame with a table's columns.

        `settings` are `terminal` (states), `start` (a state, or a dict of probabilities), `horizon` and `title`.
        """
        from gdl.formats.records import from_records

        return from_records(rows, discount=discount, **settings)

    def to_rows(self) -> list[list[Any]]:
        """A row of `[state, next, action, probability, reward]` for each outcome. Whole-number names are ints."""
        from gdl.formats.records import to_records

        return to_records(self)

    @staticmethod
    def from_quantecon(
        R: Any, Q: Any, beta: Number, s_indices: Any = None, a_indices: Any = None, **settings: Any
    ) -> Mdp:
        """From the arguments of QuantEcon's `DiscreteDP`, in either of its forms. `settings` are as in `from_rows`."""
        from gdl.formats.arrays import from_quantecon

        return from_quantecon(R, Q, s_indices, a_indices, discount=beta, **settings)

    def to_quantecon(self, *, sparse: bool = False) -> tuple[Any, ...]:
        """The arguments of `DiscreteDP`: `(R, Q, beta)`, and if sparse also `s_indices` and `a_indices`."""
        from gdl.formats.arrays import to_quantecon

        return to_quantecon(self, sparse)

    @staticmethod
    def from_mdptoolbox(P: Any, R: Any, discount: Number | None = None, **settings: Any) -> Mdp:
        """From pymdptoolbox's `P[action][state, next]` and `R`, dense or sparse. `settings` are as in `from_rows`."""
        from gdl.formats.arrays import from_mdptoolbox

        return from_mdptoolbox(P, R, discount=discount, **settings)

    def to_mdptoolbox(self, *, sparse: bool = False) -> tuple[Any, ...]:
        """The first arguments of pymdptoolbox's solvers: `(P, R, discount)`."""
        from gdl.formats.arrays import to_mdptoolbox

        return to_mdptoolbox(self, sparse)

    @staticmethod
    def from_gymnasium(env: Any, discount: Number | None = None, **settings: Any) -> Mdp:
        """From a Gymnasium environment that has a table `P`, or from that table. `settings` are as in `from_rows`."""
        from gdl.formats.records import from_gymnasium

        return from_gymnasium(env, discount=discount, **settings)

    def __repr__(self) -> str:
        facts = [counted(len(self.states), "state"), counted(len(self.outcome_state), "transition")]
        facts.append(f"discount {show_number(self.discount, 15)}")
        if self.horizon is not None:
            facts.append(f"horizon {self.horizon:,}")
        return f"{self.title or 'Untitled'}: an MDP with {', '.join(facts)}"


def _summing_to_one(odds: Numbers, starts: Ints) -> Numbers:
    """Lotteries as fractions, rescaled so that three times 0.3333333333333333 becomes thirds."""
    fractions, lottery = to_fractions(odds), row_of_each(starts)
    totals = np.zeros(len(starts), object)
    np.add.at(totals, lottery, fractions)
    scaled: Numbers = fractions / totals[lottery]
    return scaled
