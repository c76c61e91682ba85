"""Information sets, from what each player has seen."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gdl.builder.games.graph import EVERYONE, Edge, Event, Sights
from gdl.builder.games.unfolding import WIDE, Tree
from gdl.model.arrays import Ints, items_of, starts_of


class Histories(NamedTuple):
    """History `h` is history `before[h]` and then `event[h]`. History 0 is empty, and shorter ones come first."""

    before: Ints
    event: Ints


class Sets(NamedTuple):
    """`of_node` is each decision's set. The other arrays have an entry for each set."""

    of_node: Ints
    first_node: Ints
    history: Ints
    histories: dict[int, Histories]
    """By player."""


class Observer:
    """Works out who has seen what in a tree."""

    def __init__(self, edges: Sequence[Edge]) -> None:
        kinds: dict[Sights, int] = {}
        self._kind = np.array([kinds.setdefault(edge.sights, len(kinds)) for edge in edges], np.int32)
        self._kinds = list(kinds)
        self.events: dict[Event, int] = {}
        self.sees_just_the_play = (
            not edges[0].sights
            and all(len(sights) == 1 and sights[0][0] == EVERYONE for sights in self._kinds[1:])
            and np.count_nonzero(self._kind == 0) == 1
        )

    def _seen_by(self, player: int) -> list[list[int]]:
        number = self.events.setdefault
        return [[number(event, len(self.events)) for who, event in each if who >> player & 1] for each in self._kinds]

    def sets(self, tree: Tree, mover: Ints, knows: Ints) -> Sets:
        """Number the sets in the order of their first nodes. `mover` and `knows` have an entry for each node."""
        decisions = np.flatnonzero(mover >= 0).astype(np.int32)
        movers, kind = mover[decisions], self._kind[tree.edge]
        players = np.flatnonzero(np.bincount(movers)).tolist()
        of_node, history = mover.copy(), decisions.copy()
        if self.sees_just_the_play:
            event = np.array([0, *(events[0] for events in self._seen_by(0)[1:])], np.int32)[kind]
            histories = dict.fromkeys(players, Histories(tree.parent, event))
            if knows.max() < 0:
                of_node[decisions] = np.arange(len(decisions))
                return Sets(of_node, decisions, history, histories)
        else:
            histories = {}
            for player in players:
                histories[player], at_node = _observe(tree, kind, self._seen_by(player))
                history[movers == player] = at_node[decisions[movers == player]]
        known = knows[decisions].astype(np.int64)
        key = np.where(known < 0, history, -1 - known) * (max(players, default=0) + 1) + movers
        _, first, which = np.unique(key, return_index=True, return_inverse=True)
        order = np.argsort(first)
        of_node[decisions] = np.argsort(order)[which]
        return Sets(of_node, decisions[first[order]], history[first[order]], histories)


def _observe(tree: Tree, kind: Ints, seen: list[list[int]]) -> tuple[Histories, Ints]:
    """One player's distinct histories, and which they have at each node. `seen` has the events of each kind of edge."""
    starts = starts_of([len(events) for events in seen])
    counts = np.diff(starts)[kind]
    # Every sighting in the tree gets a number from 1, in the order of nodes.
    event = np.array([0, *(each for events in seen for each in events)])[np.append(0, 1 + items_of(starts, kind))]
    last = np.cumsum(counts)
    at_node = last[tree.nearest(counts > 0)]
    seeing = np.flatnonzero(counts)
    before = np.maximum(np.arange(len(event)) - 1, 0)
    before[(last - counts + 1)[seeing]] = np.where(seeing > 0, at_node[tree.parent[seeing]], 0)
    length = np.append(0, (tree.sums(counts) - last).repeat(counts)) + np.arange(len(event))
    same = _merge(before, event, length)
    kept = same == np.arange(len(same))
    number = (np.cumsum(kept) - 1)[same]
    order = np.argsort(length[kept], kind="stable")
    number = np.argsort(order)[number]
    histories = Histories(number[before[kept][order]].astype(np.int32), event[kept][order].astype(np.int32))
    return histories, number[at_node]


def _merge(before: Ints, event: Ints, length: Ints) -> Ints:
    """For each sighting, the first one that ends the same history. Only histories of one length can be equal."""
    same, order, radix = np.arange(len(event)), np.argsort(length, kind="stable"), int(event.max()) + 1
    for start, stop in pairwise(starts_of(np.bincount(length)).tolist()):
        if stop - start > 1:
            level = order[start:stop]
            keys = same[before[level]] * radix + event[level]
            if stop - start < WIDE:
                first: dict[int, int] = {}
                same[level] = list(map(first.setdefault, keys.tolist(), level.tolist()))
            else:
                _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
                same[level] = level[firsts[which]]
    return same
