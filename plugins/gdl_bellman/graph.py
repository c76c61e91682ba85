"""What follows from which moves are possible, whatever their probabilities."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_bellman.arrays import NONE, Array, Rows, items_of, marked
from gdl_bellman.equations import Equations

UNREACHED = 2**30


@attrs.frozen(eq=False)
class Graph:
    equations: Equations

    def _loop(self, kernel: Any) -> Any:
        return kernel.for_work(10 * self.equations.transitions)

    @cached_property
    def _entering(self) -> tuple[Array, Array, Array]:
        """For each state, the choices of other states that may lead to it; and each choice's state."""
        eq = self.equations
        starts, choices = np.zeros(eq.states + 2, np.uint32), np.empty(eq.transitions, np.uint32)
        self._loop(_reverse)(eq.rows, starts, choices)
        return starts, choices, eq.owner.view(np.uint32)

    def _all(self, allowed: Array | None) -> Array:
        return np.ones(self.equations.choices, bool) if allowed is None else allowed

    def distances(self, goals: Array, allowed: Array | None = None) -> Array:
        """The fewest allowed steps in which each state may reach a goal, or `UNREACHED`."""
        distance = np.where(goals, 0, UNREACHED).astype(np.int32)
        self._loop(_search_back)(self._entering, self._all(allowed), distance)
        return distance

    def reaching(self, goals: Array, allowed: Array | None = None) -> Array:
        return self.distances(goals, allowed) < UNREACHED

    def towards(self, goals: Array, allowed: Array | None = None) -> Array:
        """A policy that may reach a goal from every state that can. It is `NONE` at the others, and at goals."""
        eq, policy = self.equations, np.full(self.equations.states, NONE, np.int32)
        self._loop(_descend)(eq.rows, self._all(allowed), self.distances(goals, allowed), policy)
        return policy

    def safe_choices(self, goals: Array) -> Array:
        """The choices after which some policy reaches a goal with probability 1."""
        eq, safe = self.equations, self._all(None)
        lost = np.zeros(eq.states, bool)
        while (lost != (now_lost := ~self.reaching(goals, safe))).any():
            lost = now_lost
            safe &= ~eq.may_enter(lost)
            self._loop(_prune)(eq.rows, self._entering, goals, safe)
        return safe

    def components(self, allowed: Array) -> Array:
        """For each state, a label that it shares with those it may reach and return from by allowed choices."""
        eq, label = self.equations, np.empty(self.equations.states, np.int32)
        self._loop(_components)(eq.rows, allowed, False, label, np.empty(eq.states, np.uint32))
        return label

    def end_components(self, allowed: Array) -> tuple[Array, Array]:
        """The largest sets that allowed choices can stay in and roam for ever: a label a state, and those choices."""
        eq, inside = self.equations, allowed.copy()
        label, nowhere = np.arange(eq.states, dtype=np.int32), np.zeros(eq.states, bool)
        while inside.any():
            self._loop(_prune)(eq.rows, self._entering, nowhere, inside)
            label = self.components(inside)
            strays = label[eq.target] != np.repeat(label[eq.owner], eq.lengths)
            leaving = inside & np.logical_or.reduceat(strays, eq.outcome_start[:-1])
            if not leaving.any():
                break
            inside &= ~leaving
        return label, inside

    def acyclic_order(self) -> Array | None:
        """The states, each after all those that it leads to, if the only cycles are self-loops."""
        eq = self.equations
        label, order = np.empty(eq.states, np.int32), np.empty(eq.states, np.uint32)
        return order if self._loop(_components)(eq.rows, self._all(None), True, label, order) else None


def ending(eq: Equations, policy: Array, fallback: Array | None = None) -> Array:
    """`policy`, mended where it would never end by `fallback`, which surely ends."""
    stuck = ~Graph(eq.keeping(marked(eq.choices, policy))).reaching(eq.terminal)
    if not stuck.any():
        return policy
    return np.where(stuck, Graph(eq).towards(eq.terminal) if fallback is None else fallback, policy)


def spread(eq: Equations, frontier: Array, seen: Array) -> Array:
    """One step of a search forwards: the next states that are not yet `seen`, which it marks."""
    outcomes, _ = items_of(eq.outcome_start, items_of(eq.choice_start, frontier)[0])
    found = eq.target[outcomes]
    found = found[~seen[found]]
    found = np.flatnonzero(marked(eq.states, found)) if 64 * len(found) > eq.states else np.unique(found)
    seen[found] = True
    return found


@gdl.kernel
def _reverse(rows: Rows, entry_start: Array, entries: Array) -> None:
    choice_start, starts, target, _ = rows
    states = len(choice_start) - 1
    for state in range(states):
        for outcome in range(starts[choice_start[state]], starts[choice_start[state + 1]]):
            if target[outcome] != state:
                entry_start[target[outcome] + 2] += 1
    for state in range(states):
        entry_start[state + 2] += entry_start[state + 1]
    for state in range(states):
        for choice in range(choice_start[state], choice_start[state + 1]):
            for outcome in range(starts[choice], starts[choice + 1]):
                if target[outcome] != state:
                    entries[entry_start[target[outcome] + 1]] = choice
                    entry_start[target[outcome] + 1] += 1


@gdl.kernel
def _search_back(entering: tuple[Array, Array, Array], allowed: Array, distance: Array) -> None:
    entry_start, entries, owner = entering
    queue, head, tail = np.empty(len(distance), np.uint32), 0, 0
    for state in range(len(distance)):
        if distance[state] == 0:
            queue[tail] = state
            tail += 1
    while head < tail:
        here = queue[head]
        head += 1
        for entry in range(entry_start[here], entry_start[here + 1]):
            source = owner[entries[entry]]
            if distance[source] == UNREACHED and allowed[entries[entry]]:
                distance[source] = distance[here] + 1
                queue[tail] = source
                tail += 1


@gdl.kernel
def _descend(rows: Rows, allowed: Array, distance: Array, policy: Array) -> None:
    """Of the choices that may come closer, take the closest on average: another might need ages to arrive."""
    choice_start, starts, target, odds = rows
    for state in range(len(policy)):
        if 0 < distance[state] < UNREACHED:
            least = np.inf
            for choice in range(choice_start[state], choice_start[state + 1]):
                mean, closer = 0.0, False
                if allowed[choice]:
                    for outcome in range(starts[choice], starts[choice + 1]):
                        mean += odds[outcome] * distance[target[outcome]]
                        closer = closer or distance[target[outcome]] < distance[state]
                if closer and mean < least:
                    least, policy[state] = mean, choice


@gdl.kernel
def _prune(rows: Rows, entering: tuple[Array, Array, Array], spared: Array, alive: Array) -> None:
    """Strike out each choice that may lead to another state that, unless `spared`, has no live way out."""
    choice_start, starts, target, _ = rows
    entry_start, entries, owner = entering
    exits, queue, tail = np.zeros(len(spared), np.int32), np.empty(len(spared), np.uint32), 0
    for state in range(len(spared)):
        for choice in range(choice_start[state], choice_start[state + 1]):
            if alive[choice]:
                for outcome in range(starts[choice], starts[choice + 1]):
                    if target[outcome] != state:
                        exits[state] += 1
                        break
        if exits[state] == 0 and not spared[state]:
            queue[tail] = state
            tail += 1
    while tail:
        tail -= 1
        trap = queue[tail]
        for entry in range(entry_start[trap], entry_start[trap + 1]):
            if alive[entries[entry]]:
                alive[entries[entry]] = False
                source = owner[entries[entry]]
                exits[source] -= 1
                if exits[source] == 0 and not spared[source]:
                    queue[tail] = source
                    tail += 1


@gdl.kernel
def _components(rows: Rows, allowed: Array, stop_at_cycle: bool, label: Array, order: Array) -> bool:
    """Tarjan's search. Label each state by a member of its strong component, and list states, sinks first."""
    choice_start, starts, target, _ = rows
    states = len(label)
    rank = np.zeros(states, np.int32)  # 0 before a state is met, and UNREACHED once it is labelled
    waiting = np.empty(states, np.int32)
    path = np.empty((states, 4), np.int32)  # state, choice, outcome, lowest rank seen
    met = waited = listed = 0
    for root in range(states - 1, -1, -1):
        depth, entered = -1, root if rank[root] == 0 else NONE
        while depth >= 0 or entered != NONE:
            if entered != NONE:
                met, depth, waited = met + 1, depth + 1, waited + 1
                rank[entered], waiting[waited - 1] = met, entered
                path[depth, 0], path[depth, 1] = entered, choice_start[entered]
                path[depth, 2], path[depth, 3] = starts[choice_start[entered]], met
            state, choice, outcome, low = path[depth, 0], path[depth, 1], path[depth, 2], path[depth, 3]
            entered = NONE
            while entered == NONE and choice < choice_start[state + 1]:
                end = starts[choice + 1]
                while allowed[choice] and outcome < end:
                    seen = rank[target[outcome]]
                    if seen == 0:
                        entered = int(target[outcome])
                        break
                    low = min(low, seen)
                    outcome += 1
                if entered == NONE:
                    choice, outcome = choice + 1, end
            if stop_at_cycle and low < rank[state]:
                return False
            path[depth, 1], path[depth, 2], path[depth, 3] = choice, outcome, low
            if entered == NONE:
                depth -= 1
                if low < rank[state]:
                    path[depth, 3] = min(path[depth, 3], low)
                    continue
                while rank[state] != UNREACHED:
                    waited, listed = waited - 1, listed + 1
                    member = waiting[waited]
                    rank[member], label[member], order[listed - 1] = UNREACHED, state, member
    return True
