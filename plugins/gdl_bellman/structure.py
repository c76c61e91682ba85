"""What the choice of a method depends on. None of it depends on how the states happen to be numbered."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from gdl import analysis
from gdl_bellman.arrays import Array
from gdl_bellman.banded import Band


@attrs.define(slots=False)
class Structure:
    equations: analysis.Equations

    @cached_property
    def _surroundings(self) -> tuple[bool, list[int]]:
        graph = analysis.MdpGraph(self.equations)
        return graph.is_wide, graph.first_layers

    @property
    def is_wide(self) -> bool:
        return self._surroundings[0]

    @property
    def is_line(self) -> bool:
        """Around a state on a line, layers keep their size. In a plane they double with the distance."""
        is_wide, layers = self._surroundings
        return not is_wide and sum(layers[9:]) <= 1.4 * sum(layers[4:8])

    @cached_property
    def order(self) -> Array:
        """The states, with neighbours close together."""
        return self.band.order if self.band else analysis.MdpGraph(self.equations).neighbourly_order()

    @cached_property
    def band(self) -> Band | None:
        """An order in which each state leads only to those close by, as in a queue, if one is found."""
        eq = self.equations
        if eq.shared:
            return None
        if (band := Band.of(eq, np.arange(eq.states, dtype=np.uint32))).is_thin:
            return band
        if not self.is_line:
            return None
        band = Band.of(eq, analysis.MdpGraph(eq).neighbourly_order())
        return band if band.is_thin else None

    @cached_property
    def has_goal(self) -> bool:
        """Whether play can end, or can stay put on the best reward."""
        eq = self.equations
        if eq.terminal.any():
            return True
        best = eq.reward.argmax()
        state = np.searchsorted(eq.choice_start, best, "right") - 1
        return bool((eq.target[eq.branch_start[best] : eq.branch_start[best + 1]] == state).all())
