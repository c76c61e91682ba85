"""The best gain of every state, for any chain structure, with a proof.

Play ends, or stays for ever in an end component, where one gain is the best throughout. So a state's gain is the
value of a problem that surely ends: each end component is one state, in which one may stop and collect its gain.
"""

from __future__ import annotations

from collections.abc import Iterator

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import Array, largest, marked
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.relative import (
    WHOLE,
    Accuracy,
    Parts,
    Relative,
    gain_radius,
    relative_values,
    relative_values_at_once,
)
from gdl.analysis.mdps.solution import Task
from gdl.analysis.mdps.solve import Search
from gdl.model.arrays import items_of, starts_of

MOST_BATCHED = 200
"""End components of up to this many states are solved together, since their LU factors stay small."""


@attrs.frozen(eq=False)
class Gains:
    values: Array
    """For each state."""
    radius: float
    """No best gain is further from these."""
    relative: Relative | None = None
    """The relative values of all the states, if finding the gains gave them."""

    @property
    def is_constant(self) -> bool:
        return bool(self.values.min() == self.values.max())

    def conserving(self, eq: Equations) -> Array:
        """The choices that are not proved to give up some gain."""
        if self.is_constant:
            return np.ones(eq.choices, bool)
        seen = eq.paying(0).appraise(self.values)
        return np.asarray(seen.advantage + seen.slack >= -2 * self.radius) | marked(eq.choices, seen.best)


def best_gains(eq: Equations, task: Task, accuracy: Accuracy, *, proven: bool = True) -> Gains:
    """For equations at discount 1, in floats. Unless `proven`, no work goes into making the radius small."""

    def proved(found: Relative) -> Gains:
        allowed = task.tolerance * largest(np.asarray(found.gain)) if proven else np.inf
        radius = gain_radius(found, task.method, allowed, found.seen.best)
        return Gains(found.gain + np.zeros(len(found.values)), radius, found)

    graph = MdpGraph(eq)
    # A model that mixes fast is solved sooner than its graph is searched, and mostly has one gain.
    mixes = not eq.small and not eq.terminal.any() and graph.is_wide
    if mixes and (whole := relative_values_at_once(eq, task.method, accuracy)):
        return proved(whole)
    label, inside = graph.end_components()
    member = marked(eq.states, eq.owner[inside])
    if not member.any():
        return Gains(np.zeros(eq.states), 0)
    heads, part = np.unique(label[member], return_inverse=True)
    if len(heads) == 1 and inside.all() and member.all():
        return proved(relative_values(eq, task.method, accuracy))
    prizes, radius = np.zeros(len(heads)), 0.0
    for batch, own_parts in _batches(eq, inside, np.flatnonzero(member), part):
        numbers, renumbered = np.unique(own_parts, return_inverse=True)
        inner = proved(relative_values(batch, task.method, accuracy, Parts(renumbered) if len(numbers) > 1 else WHOLE))
        prizes[own_parts], radius = inner.values, max(radius, inner.radius)
    possible = np.append(prizes, 0) if eq.terminal.any() else prizes
    if possible.min() == possible.max():
        return Gains(np.full(eq.states, possible[0]), radius)
    number = len(heads) + np.cumsum(~member) - 1
    number[member] = part
    stopping = _with_stops(eq.paying(0).merged(np.flatnonzero(~inside), number, number.max() + 2), prizes)
    guess, enclosure, _ = Search(task, stopping, largest).run(lambda seen: None)
    values = np.clip(np.nan_to_num(guess.seen.values + enclosure.shift), possible.min(), possible.max())
    return Gains(values[number], radius + min(enclosure.radius, float(np.ptp(possible))))


def _batches(eq: Equations, inside: Array, members: Array, part: Array) -> Iterator[tuple[Equations, Array]]:
    """Each large end component alone, then all the others together: their equations, and each state's component."""
    batch = np.where(np.bincount(part)[part] > MOST_BATCHED, part, len(part))
    order = np.argsort(batch, kind="stable")
    number = np.zeros(eq.states, np.int32)
    for positions in np.split(order, 1 + np.flatnonzero(np.diff(batch[order]))):
        states = members[positions]
        choices = items_of(eq.choice_start, states)
        number[states] = np.arange(len(states))
        yield eq.merged(choices[inside[choices]], number, len(states)), part[positions]
        number[states] = 0


def _with_stops(eq: Equations, prizes: Array) -> Equations:
    """Each of the first states also has a choice that pays its prize and leads to the last state, which is terminal."""
    count = len(prizes)
    extended = attrs.evolve(
        eq,
        branch_start=np.append(eq.branch_start, len(eq.target) + 1 + np.arange(count)),
        target=np.append(eq.target, np.full(count, eq.states - 1)),
        probability=np.append(eq.probability, np.ones(count)),
        reward=np.append(eq.reward, prizes),
        noise=np.zeros(eq.choices + count),
    )
    owner = np.append(eq.owner, np.arange(count))
    return extended.rearranged(np.argsort(owner, kind="stable"), starts_of(np.bincount(owner, minlength=eq.states)))
