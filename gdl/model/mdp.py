# mypy: disable-error-code="empty-body"
"""A finite Markov decision process."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

from gdl.diagnostics import suggest
from gdl.hooks import supplied
from gdl.model.arrays import Ints, Number, frozen_ints
from gdl.model.base import NOT_IN_MODEL
from gdl.model.markov import MarkovModel
from gdl.model.names import Names
from gdl.text import counted


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Mdp(MarkovModel):
    """One player, who has no name. Each state is a point, and each choice is a row of the `branch_*` arrays."""

    kind: ClassVar[str] = "mdp"
    noun: ClassVar[str] = "an MDP"
    point_noun: ClassVar[str] = "state"
    point_key: ClassVar[str] = "state"

    @property
    def states(self) -> Names:
        """The name of each state: the same as `points`."""
        return self.points

    @property
    def row_start(self) -> Ints:
        """The same as `choice_start`."""
        return self.choice_start

    @cached_property
    def point_state(self) -> Ints:
        """For each point, its own number."""
        return frozen_ints(np.arange(len(self.points)))

    def row_name(self, row: int) -> str:
        return self.action_name(row)

    def transitions(self, state: object, action: object) -> dict[str, Number]:
        """The probability of each next state."""
        return self._transitions(self.choice(state, action))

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

    def __repr__(self) -> str:
        facts = [
            counted(len(self.states), "state"),
            counted(len(self.branch_target), "transition"),
            str(self.objective),
        ]
        return f"{self.title or 'Untitled'}: an MDP with {', '.join(facts)}"
