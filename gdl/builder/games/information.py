"""Information sets, from what each player has seen."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from gdl.builder.columns.kinds import Array, integers
from gdl.builder.columns.rows import codes_of, compress, inverse
from gdl.builder.games.sights import Event, Sight
from gdl.builder.games.unfolding import Tree, sums_along_paths
from gdl.builder.graph.order import WIDE
from gdl.builder.players import EVERYONE
from gdl.model.arrays import Ints, first_rows, starts_of
from gdl.model.game import GameTree


class Histories(NamedTuple):
    """History `h` is history `before[h]` and then `event[h]`, and has `length[h]` events. History 0 is empty."""

    before: Ints
    event: Ints
    length: Ints


class Sets(NamedTuple):
    """`of_node` is each decision's set. The other arrays have an entry for each set."""

    of_node: Ints
    first_node: Ints
    history: Ints
    histories: dict[int, Histories]
    """By player."""


class Observer:
    """Works out who has seen what in a tree. `sights` has what is seen along each `kind` of edge."""

    def __init__(self, kind: Array, sights: Sequence[Sequence[Sight]]) -> None:
        self._kind, self._sights = kind, sights
        self.events: dict[Event, int] = {}
        moves = [seen for number, seen in enumerate(sights) if number not in (0, kind[0])]
        self.sees_just_the_play = not sights[kind[0]] and all(
            len(seen) == 1 and seen[0][0] == EVERYONE for seen in moves
        )

    def _seen_by(self, player: int) -> list[list[int]]:
        number = self.events.setdefault
        return [[number(event, len(self.events)) for to, event in seen if to >> player & 1] for seen in self._sights]

    def sets(self, tree: Tree, mover: Ints, knows: Ints) -> Sets:
        """Number the sets in the order of their first nodes. `mover` and `knows` have an entry for each node."""
        decisions = np.flatnonzero(mover >= 0).astype(np.int32)
        movers, known = mover[decisions], knows[decisions]
        players = np.flatnonzero(np.bincount(movers)).tolist()
        of_node, history = mover.copy(), decisions.copy()
        if self.sees_just_the_play:
            event = np.array([events[0] if events else 0 for events in self._seen_by(0)], np.int32)
            histories = dict.fromkeys(players, Histories(tree.parent, event[self._kind][tree.edge], tree.depth))
            if known.max(initial=-1) < 0:
                of_node[decisions] = np.arange(len(decisions))
                return Sets(of_node, decisions, history, histories)
        else:
            histories = {}
            inner = np.flatnonzero(mover != GameTree.END)
            number = np.empty(len(mover), np.int32)
            number[inner] = np.arange(len(inner))
            parent, kind = number[tree.parent[inner]], self._kind[tree.edge[inner]]
            levels = inner.searchsorted(tree.level_start).tolist()
            is_public = all(to == EVERYONE for seen in self._sights for to, _ in seen)
            for alike in [players] if is_public and players else [[player] for player in players]:
                own = np.arange(len(movers)) if is_public else np.flatnonzero(movers == alike[0])
                places, memory = number[decisions[own]], _Memory(self._seen_by(alike[0]))
                history[own] = memory.at_nodes(parent[: places[-1] + 1], kind, levels)[places]
                histories |= dict.fromkeys(alike, memory.histories())
        if not len(decisions):
            return Sets(of_node, decisions, history, histories)
        key = np.where(known < 0, history, -1 - known).astype(np.int64)
        which, example = codes_of([integers(key), integers(movers)])
        first = first_rows(which, len(example))
        order = np.argsort(first)
        of_node[decisions] = inverse(order)[which]
        return Sets(of_node, decisions[first[order]], history[first[order]], histories)


class _Memory:
    """One player's distinct histories. `seen` has the events that they see along each kind of edge."""

    def __init__(self, seen: list[list[int]]) -> None:
        self.seen = seen
        self.numbers = {-1: 0}
        """The number of each history, by `before << 32 | event`."""

    def after(self, history: int, kind: int) -> int:
        for event in self.seen[kind]:
            history = self.numbers.setdefault(history << 32 | event, len(self.numbers))
        return history

    def _after_each(self, history: Array, kind: Array) -> Array:
        """`after` for many pairs. It changes `history`."""
        numbers, (starts, events) = self.numbers, self._seen_in_turn
        rows, next_event, stop = np.arange(len(kind)), starts[kind], starts[kind + 1]
        while len(rows := rows[next_event[rows] < stop[rows]]):
            keys = history[rows] << 32 | events[next_event[rows]]
            history[rows] = [numbers.setdefault(key, len(numbers)) for key in keys.tolist()]
            next_event[rows] += 1
        return history

    @cached_property
    def _seen_in_turn(self) -> tuple[Ints, Ints]:
        return starts_of(list(map(len, self.seen))), np.fromiter(chain.from_iterable(self.seen), np.int64)

    def at_nodes(self, parent: Array, kind: Array, levels: list[int]) -> Array:
        """The history at each node of a tree, level by level."""
        history, kinds = np.zeros(len(parent), np.int64), len(self.seen)
        for start, stop in pairwise(levels):
            level = slice(start, min(stop, len(parent)))
            if level.stop - start < WIDE:
                for node in range(start, level.stop):
                    history[node] = self.after(history.item(parent.item(node)), kind.item(node))
                continue
            before, own = history[parent[level]], kind[level]
            code, example = compress(before * kinds + own, len(self.numbers) * kinds)
            history[level] = self._after_each(before[example], own[example])[code]
        return history

    def histories(self) -> Histories:
        keys = np.fromiter(self.numbers, np.int64)
        before, event = np.maximum(keys >> 32, 0).astype(np.int32), keys.astype(np.int32)
        return Histories(before, event, sums_along_paths(before, (keys >= 0).astype(np.int32)))
