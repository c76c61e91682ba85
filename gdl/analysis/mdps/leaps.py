"""Help for policy iteration where an improvement has far to travel, since alone it moves one step a round."""

from __future__ import annotations

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import Array, marked, picked
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.linear import Solver
from gdl.model.graph import UNREACHED

ROUNDS_BEFORE_LEAPS = 12
SHORTEST_LEAP = 8


@attrs.define
class Leaps:
    """A leap only raises values to what some policy earns, so policy iteration still converges."""

    equations: Equations
    solve: Solver
    first: Array
    """The policy that the rounds began with."""
    latest: Array | None = None
    rounds: int = 0
    reach: int = 64 * SHORTEST_LEAP
    """How many moves away a leap looks; 0 once leaps are given up."""

    def hasten(self, values: Array, policy: Array) -> None:
        self.rounds += 1
        if self.rounds > ROUNDS_BEFORE_LEAPS and self.reach and (switched := policy != self.latest).any():
            self._leap(values, policy, switched)
        self.latest = policy

    def _leap(self, values: Array, policy: Array, switched: Array) -> None:
        """Value a policy that sends nearby states to those that have just improved, and keep the better values.

        Only states that the improvements have yet to touch are sent: they have their first choice still, and it
        does not lead there. In a stopping problem these are the ones that stop too soon. The reach grows while
        that pays, so a boundary crosses n states in about log n rounds.
        """
        eq = self.equations
        graph, taken = MdpGraph(eq), marked(eq.choices, policy)
        untouched = (policy == self.first) & ~graph.reaching(switched, taken)
        distance = graph.distances(switched)
        if not (untouched & (distance < UNREACHED)).any():
            self.reach = 0
            return
        sent = untouched & (distance <= self.reach)
        trial = np.where(sent, graph.towards(switched), policy)
        trial = graph.ending(trial, policy) if eq.discount == 1 else trial
        earned = self.solve(trial, picked(eq.reward, trial))
        paid_off = 2 * (earned > values)[sent].sum() > sent.sum()
        self.reach = min(4 * self.reach, eq.states) if paid_off else max(self.reach // 4, SHORTEST_LEAP)
        np.fmax(values, earned, out=values)
