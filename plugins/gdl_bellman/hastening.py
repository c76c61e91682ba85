"""Help for policy iteration where an improvement has far to travel, since alone it moves one step a round."""

from __future__ import annotations

from collections.abc import Callable

import attrs
import numpy as np

from gdl import analysis
from gdl_bellman.arrays import NO_CHOICE, Array
from gdl_bellman.structure import Structure
from gdl_bellman.sweeps import sweep

ROUNDS_BEFORE_SWEEPS = 6
ROUNDS_BEFORE_LEAPS = 16
SHORTEST_LEAP = 8


@attrs.define
class Hastener:
    """Both steps only raise values to what some way of playing earns, so policy iteration still converges."""

    structure: Structure
    solve: Callable[[Array, Array], Array]
    rounds: int = 0
    reach: int = 64 * SHORTEST_LEAP
    """How many moves away a leap looks; 0 once leaps are given up."""
    first: Array | None = None
    latest: Array | None = None

    def hasten(self, values: Array, policy: Array) -> None:
        eq, self.rounds = self.structure.equations, self.rounds + 1
        if self.rounds == 1:
            self.first = policy
        if self.rounds > ROUNDS_BEFORE_LEAPS and self.reach and (switched := policy != self.latest).any():
            self._leap(values, policy, switched)
        if self.rounds > ROUNDS_BEFORE_SWEEPS and self.rounds % 2 and not eq.shared:
            sweep(eq, np.concatenate([self.structure.order, self.structure.order[::-1]]), values)
        self.latest = policy

    def _leap(self, values: Array, policy: Array, switched: Array) -> None:
        """Value a policy that sends nearby states to those that have just improved, and keep the better values.

        Only states that the improvements have yet to touch are sent: they have their first choice still, and it
        does not lead there. In a stopping problem these are the ones that stop too soon. The reach grows while
        that pays, so a boundary crosses n states in about log n rounds.
        """
        eq = self.structure.equations
        graph, taken = analysis.MdpGraph(eq), np.zeros(eq.choices, bool)
        taken[policy[policy != NO_CHOICE]] = True
        untouched = (policy == self.first) & ~graph.reaching(switched, taken)
        distance = graph.distances(switched)
        if not (untouched & (distance < analysis.UNREACHED)).any():
            self.reach = 0
            return
        sent = untouched & (distance <= self.reach)
        trial = np.where(sent, graph.towards(switched), policy)
        trial = graph.ending(trial, policy) if eq.discount == 1 else trial
        earned = self.solve(trial, np.where(trial == NO_CHOICE, 0, eq.reward.take(trial)))
        paid_off = 2 * (earned > values)[sent].sum() > sent.sum()
        self.reach = min(4 * self.reach, eq.states) if paid_off else max(self.reach // 4, SHORTEST_LEAP)
        np.fmax(values, earned, out=values)
