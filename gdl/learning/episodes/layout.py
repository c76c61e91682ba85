"""What the records of a run's memory stand for."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from gdl.analysis.policies import read_proportions
from gdl.diagnostics import Span
from gdl.model.arrays import Floats, Ints, row_of_each


@attrs.frozen(eq=False)
class Layout:
    """One record for each choice of the model. A *menu* is the records that a rule is handed together."""

    model: Any
    """The game, MDP or stochastic game."""
    only: tuple[int, ...] = attrs.field(default=(), kw_only=True)
    """The numbers of the players who learn by this rule, if others have another. Their records are then left unused."""

    @property
    def start(self) -> Ints:
        """The records of menu `m` are `start[m]` up to `start[m + 1]`."""
        return np.asarray(self.model.choice_start)

    @property
    def size(self) -> int:
        """The number of records in a run."""
        return int(self.start[-1])

    @cached_property
    def menu(self) -> Ints:
        """Each record's menu."""
        return row_of_each(self.start)

    @property
    def player(self) -> Ints:
        """Each record's player, in a game."""
        return np.asarray(self.model.point_player[self.menu])

    @property
    def stands_for(self) -> Floats:
        """How many full strategies each record stands for; 1 for an action."""
        return np.ones(self.size)

    def by_choice(self, numbers: Floats) -> Floats:
        """Runs × records to runs × choices: the sum over the records that play each choice."""
        return numbers

    def by_record(self, policy: Floats) -> Floats:
        """The probability of each record within its menu, if play follows that policy."""
        return policy

    def shares(self, policy: Any) -> Floats:
        """`by_record` of a policy as users give it: by name, or as a dict of proportions. Sets left out are even."""
        return self.by_record(read_proportions(self.model, policy))

    def describe(self, menu: int) -> str:
        """Where a menu is, in words for a message."""
        return f"at the {self.model.point_noun} `{self.model.points[menu]}`"

    def place(self, menu: int) -> Span | None:
        """Where a menu is in the model's text."""
        span: Span | None = self.model.point_place(menu)
        return span

    def name(self, record: int) -> str:
        """What a record stands for, such as an action's name."""
        return str(self.model.action_name(record))
