"""What one panel shows of a result: one player's values, or one player's play, by state."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from gdl.learning.result import Result
from gdl.model.arrays import Bools, Floats, Ints
from gdl.model.views import ActionSets, ByChoice, ByPoint
from gdl.report.actions import NONE, amounts, likeliest
from gdl.report.precision import Precision

FEW_AMOUNTS = 4
"""Up to this many amounts have a colour each, as other actions do."""


@attrs.frozen(eq=False)
class Values:
    view: ByPoint
    noun: str
    """What they are: `values`, `costs`."""
    precision: Precision | None
    """None for numbers that the result's error bound does not cover."""
    column: int | None = None
    """Whose they are, in a game."""

    @property
    def player(self) -> str:
        return "" if self.column is None else self.view.model.players[self.column]

    @property
    def title(self) -> str:
        return f"{self.noun} of {self.player}" if self.player else self.noun

    @cached_property
    def _precision(self) -> Precision:
        return self.precision or Precision.of(Result())

    @cached_property
    def numbers(self) -> Floats:
        """For each state; NaN where the result has none. If they differ only within the bound, they are made equal."""
        numbers = self._precision.values(self.view)
        numbers = numbers if self.column is None else numbers[:, self.column]
        finite = np.isfinite(numbers)
        if finite.any() and self._precision.bounds is None and np.ptp(numbers[finite]) <= self._precision.bound:
            return np.where(finite, numbers[finite][0], numbers)
        return numbers

    def text(self, state: int) -> str:
        value = self.view.at(state) if self.column is None else self.view.at(state)[self.column]
        return self._precision.at_entry(self.view, state).value(value, 3)


@attrs.frozen(eq=False)
class Play:
    policy: ByChoice
    optimal: ActionSets | None
    player: str
    points: Ints
    """For each state, the player's point there, or `NONE`."""

    @cached_property
    def _likeliest(self) -> Ints:
        return likeliest(self.policy)

    @cached_property
    def chosen(self) -> Ints:
        """For each state, the likeliest choice, or `NONE`."""
        return self._likeliest[self.points]

    @cached_property
    def labels(self) -> Ints:
        """For each state, the label of that choice, or `NONE`."""
        return np.append(self.policy.model.choice_label, NONE)[self.chosen]

    @cached_property
    def is_sure(self) -> bool:
        return bool((self.policy.array[self.chosen[self.chosen != NONE]] > 0.999).all())

    @property
    def title(self) -> str:
        return self.named("policy" if self.is_sure else "likeliest action")

    def named(self, what: str) -> str:
        return f"{what} of {self.player}" if self.player else what

    @cached_property
    def best(self) -> Bools:
        """The choices that are as likely as their point's likeliest, or that the result says are as good."""
        shares, top = self.policy.array, self._likeliest[self.policy.model.choice_point]
        best = abs(shares - shares[top]) <= 1e-9
        if self.optimal is not None:
            best |= self.optimal.array.astype(bool)
        return np.asarray(best & (top != NONE))

    @cached_property
    def tied(self) -> Bools:
        """For each state, whether several choices are `best`."""
        model = self.policy.model
        return np.bincount(model.choice_point[self.best], minlength=len(model.points) + 1)[self.points] > 1

    @cached_property
    def offered(self) -> Ints:
        """The labels of all the player's choices."""
        model = self.policy.model
        return np.flatnonzero(np.bincount(model.choice_label[np.isin(model.choice_point, self.points)]))

    @cached_property
    def amounts(self) -> tuple[str, Floats] | None:
        """If every action is like `stake(5)`: that word, and the number in each label, and then NaN for `NONE`."""
        found = amounts(self.policy.model, self.offered)
        return found and (found[0] or "action", np.append(found[1], np.nan))

    @property
    def has_many_amounts(self) -> bool:
        return bool(self.amounts) and len(np.unique(self.labels[self.labels != NONE])) > FEW_AMOUNTS
