"""What follows from which moves are possible, whatever their probabilities."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import NO_CHOICE, Array, Rows, marked
from gdl.analysis.mdps.equations import Equations
from gdl.jit.kernels import kernel
from gdl.model.arrays import items_of
from gdl.model.graph import UNREACHED, Arrivals, arrivals, distances_to


@attrs.frozen(eq=False)
class MdpGraph:
    """The graph of some `Equations`. `goals` is a mask of states, and `allowed` one of choices, or None for all."""

    equations: Equations
    """Those whose graph it is."""

    @cached_property
    def _nodes(self) -> Equations:
        return self.equations.with_lotteries_as_states()

    @cached_property
    def _arrivals(self) -> Arrivals:
        return arrivals(*self._nodes.rows[:3])

    def _loop(self, kernel: Any) -> Any:
        return kernel.for_work(10 * self.equations.transitions)

    def _with_lotteries(self, allowed: Array | None) -> Array:
        """A copy, in which each lottery's own choice is allowed too."""
        mask = np.ones(self._nodes.choices, bool)
        if allowed is not None:
            mask[: self.equations.choices] = allowed
        return mask

    def _distances(self, goals: Array, allowed: Array | None) -> Array:
        return distances_to(self._arrivals, np.flatnonzero(goals), self._with_lotteries(allowed))

    def distances(self, goals: Array, allowed: Array | None = None) -> Array:
        """The fewest allowed moves in which each state may reach a goal, or `UNREACHED`. A shared lottery is a move."""
        return self._distances(goals, allowed)[: self.equations.states]

    def reaching(self, goals: Array, allowed: Array | None = None) -> Array:
        """Which states may reach a goal."""
        return self.distances(goals, allowed) < UNREACHED

    def reached_from(self, starts: Array, allowed: Array | None = None) -> Array:
        """Which states may be reached from those with these numbers."""
        found = marked(self._nodes.states, starts)
        self._loop(_flood)(self._nodes.rows, self._with_lotteries(allowed), found)
        return found[: self.equations.states]

    def towards(self, goals: Array, allowed: Array | None = None) -> Array:
        """A policy that may reach a goal from every state that can. It has no choice at the others, nor at goals."""
        policy = np.full(self.equations.states, NO_CHOICE, np.int32)
        self._loop(_descend)(self._nodes.rows, self._with_lotteries(allowed), self._distances(goals, allowed), policy)
        return policy

    def safe_choices(self, goals: Array) -> Array:
        """The choices after which some policy reaches a goal with probability 1."""
        nodes, safe = self._nodes, self._with_lotteries(None)
        lost, listed = np.zeros(nodes.states, bool), np.flatnonzero(goals)
        while (lost != (now_lost := distances_to(self._arrivals, listed, safe) == UNREACHED)).any():
            lost = now_lost
            safe &= ~nodes.may_enter(lost)
            self._loop(_prune)(nodes.rows, self._arrivals, marked(nodes.states, listed), safe)
        return safe[: self.equations.choices]

    def _labels(self, allowed: Array) -> Array:
        nodes, label = self._nodes, np.empty(self._nodes.states, np.int32)
        self._loop(_components)(nodes.rows, allowed, False, label, np.empty(nodes.states, np.uint32))
        return label

    def components(self, allowed: Array | None = None) -> Array:
        """For each state, a label that it shares with those it may reach and return from by allowed choices."""
        return self._labels(self._with_lotteries(allowed))[: self.equations.states]

    def end_components(self, allowed: Array | None = None) -> tuple[Array, Array]:
        """The largest sets that allowed choices can stay in and roam for ever: a label a state, and those choices."""
        nodes, inside = self._nodes, self._with_lotteries(allowed)
        label, nowhere = np.arange(nodes.states, dtype=np.int32), np.zeros(nodes.states, bool)
        while inside.any():
            self._loop(_prune)(nodes.rows, self._arrivals, nowhere, inside)
            label = self._labels(inside)
            strays = label[nodes.target] != np.repeat(label[nodes.owner], nodes.lengths)
            leaving = inside & np.logical_or.reduceat(strays, nodes.branch_start[:-1])
            if not leaving.any():
                break
            inside &= ~leaving
        return label[: self.equations.states], inside[: self.equations.choices]

    def acyclic_order(self) -> Array | None:
        """The states, each after all those that it leads to, if the only cycles are branches from a state to itself."""
        nodes = self._nodes
        label, order = np.empty(nodes.states, np.int32), np.empty(nodes.states, np.uint32)
        if not self._loop(_components)(nodes.rows, self._with_lotteries(None), True, label, order):
            return None
        return order[order < self.equations.states] if self.equations.shared else order

    def neighbourly_order(self) -> Array:
        """The states in the order of a breadth-first search along and against the moves, so neighbours stay close."""
        order = np.empty(self._nodes.states, np.uint32)
        self._loop(_search_both_ways)(self._nodes.rows, self._arrivals, order)
        return order[order < self.equations.states] if self.equations.shared else order

    def ending(self, policy: Array, fallback: Array | None = None) -> Array:
        """`policy`, mended where it would never end by `fallback`, which surely ends, or else by heading for an end."""
        eq = self.equations
        stuck = ~MdpGraph(eq.keeping(marked(eq.choices, policy))).reaching(eq.terminal)
        if not stuck.any():
            return policy
        return np.where(stuck, self.towards(eq.terminal) if fallback is None else fallback, policy)

    def layers_from(self, starts: Array) -> Iterator[Array]:
        """Those states, then the ones first reached after one step, after two, and so on."""
        nodes, states = self._nodes, self.equations.states
        seen, layer = marked(nodes.states, starts), np.unique(starts)

        def new_after(frontier: Array) -> Array:
            found = nodes.target[items_of(nodes.branch_start, items_of(nodes.choice_start, frontier))]
            found = found[~seen[found]]
            found = np.flatnonzero(marked(len(seen), found)) if 64 * len(found) > len(seen) else np.unique(found)
            seen[found] = True
            return found

        while len(layer):
            yield layer
            found = [new_after(layer)]
            while len(lotteries := found[-1][found[-1] >= states]):
                found.append(new_after(lotteries))
            layer = np.concatenate(found)
            layer = layer[layer < states]

    @cached_property
    def first_layers(self) -> list[int]:
        """The sizes of up to 12 layers around three states; fewer if they soon hold a great many."""
        eq, sizes = self.equations, []
        for layer in islice(self.layers_from(np.arange(1, 6, 2) * eq.states // 6), 13):
            sizes.append(len(layer))
            if self._are_many(sizes):
                break
        return sizes

    def _are_many(self, sizes: list[int]) -> bool:
        eq = self.equations
        return sum(sizes) > min(eq.states / 2, 2_000) or sizes[-1] * eq.transitions > 200_000 * eq.states

    @property
    def is_wide(self) -> bool:
        """Whether a few steps lead to a great many states. Such models mix fast, and their LU factors fill in."""
        return self._are_many(self.first_layers)


@kernel
def _flood(rows: Rows, allowed: Array, found: Array) -> None:
    choice_start, starts, target, _ = rows
    stack, height = np.empty(len(found), np.uint32), 0
    for state in range(len(found)):
        if found[state]:
            stack[height] = state
            height += 1
    while height:
        height -= 1
        here = stack[height]
        for choice in range(choice_start[here], choice_start[here + 1]):
            for branch in range(starts[choice], starts[choice + 1]):
                if allowed[choice] and not found[target[branch]]:
                    found[target[branch]] = True
                    stack[height] = target[branch]
                    height += 1


@kernel
def _search_both_ways(rows: Rows, entering: Arrivals, order: Array) -> None:
    """Terminal states are not passed through, since all states may lead to one."""
    choice_start, starts, target, _ = rows
    entry_start, entries, owner = entering
    listed, head, tail = np.zeros(len(order), np.bool_), 0, 0
    for root in range(len(order)):
        if not listed[root]:
            listed[root], order[tail] = True, root
            tail += 1
        while head < tail:
            here = order[head]
            head += 1
            if choice_start[here] == choice_start[here + 1]:
                continue
            for branch in range(starts[choice_start[here]], starts[choice_start[here + 1]]):
                if not listed[target[branch]]:
                    listed[target[branch]], order[tail] = True, target[branch]
                    tail += 1
            for entry in range(entry_start[here], entry_start[here + 1]):
                source = owner[entries[entry]]
                if not listed[source]:
                    listed[source], order[tail] = True, source
                    tail += 1


@kernel
def _descend(rows: Rows, allowed: Array, distance: Array, policy: Array) -> None:
    """Of the choices that may come closer, take the closest on average: another might need ages to arrive."""
    choice_start, starts, target, probability = rows
    for state in range(len(policy)):
        if 0 < distance[state] < UNREACHED:
            least = np.inf
            for choice in range(choice_start[state], choice_start[state + 1]):
                mean, closer = 0.0, False
                if allowed[choice]:
                    for branch in range(starts[choice], starts[choice + 1]):
                        mean += probability[branch] * distance[target[branch]]
                        closer = closer or distance[target[branch]] < distance[state]
                if closer and mean < least:
                    least, policy[state] = mean, choice


@kernel
def _prune(rows: Rows, entering: Arrivals, spared: Array, alive: Array) -> None:
    """Strike out each choice that may lead to another state that, unless `spared`, has no live way out."""
    choice_start, starts, target, _ = rows
    entry_start, entries, owner = entering
    exits, queue, tail = np.zeros(len(spared), np.int32), np.empty(len(spared), np.uint32), 0
    for state in range(len(spared)):
        for choice in range(choice_start[state], choice_start[state + 1]):
            if alive[choice]:
                for branch in range(starts[choice], starts[choice + 1]):
                    if target[branch] != state:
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


@kernel
def _components(rows: Rows, allowed: Array, stop_at_cycle: bool, label: Array, order: Array) -> bool:
    """Tarjan's search. Label each state by a member of its strong component, and list states, sinks first."""
    choice_start, starts, target, _ = rows
    states = len(label)
    rank = np.zeros(states, np.int32)  # 0 before a state is met, and UNREACHED once it is labelled
    waiting = np.empty(states, np.int32)
    path = np.empty((states, 4), np.int32)  # state, choice, branch, lowest rank seen
    met = waited = listed = 0
    for root in range(states - 1, -1, -1):
        depth, entered = -1, root if rank[root] == 0 else NO_CHOICE
        while depth >= 0 or entered != NO_CHOICE:
            if entered != NO_CHOICE:
                met, depth, waited = met + 1, depth + 1, waited + 1
                rank[entered], waiting[waited - 1] = met, entered
                path[depth, 0], path[depth, 1] = entered, choice_start[entered]
                path[depth, 2], path[depth, 3] = starts[choice_start[entered]], met
            state, choice, branch, low = path[depth, 0], path[depth, 1], path[depth, 2], path[depth, 3]
            entered = NO_CHOICE
            while entered == NO_CHOICE and choice < choice_start[state + 1]:
                end = starts[choice + 1]
                while allowed[choice] and branch < end:
                    seen = rank[target[branch]]
                    if seen == 0:
                        entered = int(target[branch])
                        break
                    low = min(low, seen)
                    branch += 1
                if entered == NO_CHOICE:
                    choice, branch = choice + 1, end
            if stop_at_cycle and low < rank[state]:
                return False
            path[depth, 1], path[depth, 2], path[depth, 3] = choice, branch, low
            if entered == NO_CHOICE:
                depth -= 1
                if low < rank[state]:
                    path[depth, 3] = min(path[depth, 3], low)
                    continue
                while rank[state] != UNREACHED:
                    waited, listed = waited - 1, listed + 1
                    member = waiting[waited]
                    rank[member], label[member], order[listed - 1] = UNREACHED, state, member
    return True
