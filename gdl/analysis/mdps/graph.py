"""What follows from which moves are possible, whatever their probabilities."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import attrs
import numpy as np

from gdl.analysis.mdps import searches
from gdl.analysis.mdps.arrays import NO_CHOICE, Array, marked
from gdl.analysis.mdps.equations import Equations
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
        self._loop(searches.flood)(self._nodes.rows, self._with_lotteries(allowed), found)
        return found[: self.equations.states]

    def towards(self, goals: Array, allowed: Array | None = None) -> Array:
        """A policy that may reach a goal from every state that can. It has no choice at the others, nor at goals."""
        policy = np.full(self.equations.states, NO_CHOICE, np.int32)
        self._loop(searches.descend)(
            self._nodes.rows, self._with_lotteries(allowed), self._distances(goals, allowed), policy
        )
        return policy

    def safe_choices(self, goals: Array) -> Array:
        """The choices after which some policy reaches a goal with probability 1."""
        nodes, safe = self._nodes, self._with_lotteries(None)
        lost, listed = np.zeros(nodes.states, bool), np.flatnonzero(goals)
        while (lost != (now_lost := distances_to(self._arrivals, listed, safe) == UNREACHED)).any():
            lost = now_lost
            safe &= ~nodes.may_enter(lost)
            self._loop(searches.prune)(nodes.rows, self._arrivals, marked(nodes.states, listed), safe)
        return safe[: self.equations.choices]

    def _labels(self, allowed: Array) -> Array:
        nodes, label = self._nodes, np.empty(self._nodes.states, np.int32)
        self._loop(searches.components)(nodes.rows, allowed, False, label, np.empty(nodes.states, np.uint32))
        return label

    def components(self, allowed: Array | None = None) -> Array:
        """For each state, a label that it shares with those it may reach and return from by allowed choices."""
        return self._labels(self._with_lotteries(allowed))[: self.equations.states]

    def end_components(self, allowed: Array | None = None) -> tuple[Array, Array]:
        """The largest sets that allowed choices can stay in and roam for ever: a label a state, and those choices."""
        nodes, inside = self._nodes, self._with_lotteries(allowed)
        label, nowhere = np.arange(nodes.states, dtype=np.int32), np.zeros(nodes.states, bool)
        while inside.any():
            self._loop(searches.prune)(nodes.rows, self._arrivals, nowhere, inside)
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
        if not self._loop(searches.components)(nodes.rows, self._with_lotteries(None), True, label, order):
            return None
        return order[order < self.equations.states] if self.equations.shared else order

    def neighbourly_order(self) -> Array:
        """The states in the order of a breadth-first search along and against the moves, so neighbours stay close."""
        order = np.empty(self._nodes.states, np.uint32)
        self._loop(searches.breadth_first)(*self._loop(searches.neighbours_of)(self._nodes.rows), order)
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
