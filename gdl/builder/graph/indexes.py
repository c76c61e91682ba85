"""Two ways to find a call from its leaves, which are whole numbers. Each leaf comes as an array, a row a call."""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence

import numpy as np

from gdl.builder.columns.kinds import LARGEST, Array, Scaled, integers
from gdl.builder.columns.rows import codes_of

MIXER = 0x9E3779B97F4A7C15
"""2^64 over the golden ratio."""


def widened(side: range, leaf: Scaled) -> range:
    """A side of a box that holds a leaf too. It grows by half at least, so that it seldom has to."""
    if side.start <= leaf.low and leaf.high < side.stop:
        return side
    low, high, slack = int(leaf.top.min()), int(leaf.top.max()) + 1, len(side) // 2 if len(side) > 3 else 0
    if not side:
        return range(low, high)
    low = side.start if low >= side.start else max(min(low, side.start - slack), -LARGEST)
    return range(low, side.stop if high <= side.stop else min(max(high, side.stop + slack), LARGEST))


class Box:
    """A table with a place for every combination of leaves. It holds one more than a call's id, or 0."""

    def __init__(self, sides: list[range], ids: array[int]) -> None:
        self.sides, self.ids = sides, ids
        self.table = np.zeros(math.prod(map(len, sides)), np.int32)

    def insert(self, leaves: list[Array], first_row: int) -> None:
        self.table[self._places(leaves)] = np.asarray(self.ids[first_row : first_row + len(leaves[0])]) + 1

    def find(self, leaves: Sequence[int]) -> int | None:
        place = 0
        for leaf, side in zip(leaves, self.sides, strict=True):
            if leaf not in side:
                return None
            place = place * len(side) + leaf - side.start
        return found - 1 if (found := self.table.item(place)) else None

    def number(self, leaves: list[Array], count: int) -> tuple[Array, Array]:
        """Each row's id, and the first row of each new call. Those are numbered from `count`, and taken in."""
        table, places = self.table, self._places(leaves)
        ids = table.take(places)
        rows = (ids == 0).nonzero()[0]
        places = places[rows]
        table[places[::-1]] = rows[::-1]  # the last assignment stays
        first = (table.take(places) == rows).nonzero()[0]
        table[places[first]] = np.arange(count + 1, count + 1 + len(first))
        ids[rows] = table.take(places)
        ids -= 1
        return ids, rows[first]

    def _places(self, leaves: list[Array]) -> Array:
        places: Array = leaves[0] - self.sides[0].start
        for leaf, side in zip(leaves[1:], self.sides[1:], strict=True):
            places *= len(side)
            places += leaf - side.start if side.start else leaf
        return places


class Hashed:
    """A hash table with linear probing. It holds one more than a call's row in `known` and `ids`, or 0."""

    def __init__(self, count: int, known: list[array[int]], ids: array[int]) -> None:
        self.bits, self.known, self.ids = (3 * count).bit_length(), known, ids
        self.table = np.zeros(1 << self.bits, np.int32)
        self.capacity = len(self.table) // 2

    def insert(self, leaves: list[Array], first_row: int) -> None:
        table, slots = self.table, self._slots(leaves)
        entries = np.arange(first_row + 1, first_row + 1 + len(slots))
        while len(slots):
            free = (table.take(slots) == 0).nonzero()[0]
            table[slots[free]] = entries[free]
            lost = (table.take(slots) != entries).nonzero()[0]
            entries, slots = entries[lost], slots[lost] + 1 & len(table) - 1

    def find(self, leaves: Sequence[int]) -> int | None:
        mixed = 0
        for leaf in leaves:
            mixed = (mixed ^ mixed >> 32 ^ leaf) * MIXER % (1 << 64)
        slot = mixed >> 64 - self.bits
        while entry := self.table.item(slot):
            if [numbers[entry - 1] for numbers in self.known] == leaves:
                return int(self.ids[entry - 1])
            slot = slot + 1 & len(self.table) - 1
        return None

    def number(self, leaves: list[Array], count: int) -> tuple[Array, Array]:
        """As for a `Box`."""
        ids = np.full(len(leaves[0]), -1, np.int32)
        rows, slots = np.arange(len(ids)), self._slots(leaves)
        while len(filled := (entries := self.table.take(slots)).nonzero()[0]):
            rows, slots, held = rows[filled], slots[filled], entries[filled] - 1
            same = np.ones(len(rows), bool)
            for numbers, leaf in zip(self.known, leaves, strict=True):
                same &= np.asarray(numbers).take(held) == leaf.take(rows)
            hits, misses = same.nonzero()[0], (~same).nonzero()[0]
            ids[rows[hits]] = np.asarray(self.ids).take(held[hits])
            rows, slots = rows[misses], slots[misses] + 1 & len(self.table) - 1
        rows = (ids < 0).nonzero()[0]
        if not len(rows):
            return ids, rows
        code, example = codes_of([integers(leaf[rows]) for leaf in leaves])
        order = np.argsort(example)
        ids[rows], new = np.argsort(order)[code] + count, rows[example[order]]
        self.insert([leaf[new] for leaf in leaves], len(self.ids))
        return ids, new

    def _slots(self, leaves: list[Array]) -> Array:
        return (hashes(leaves) >> 64 - self.bits).view(np.int64)


def hashes(leaves: list[Array]) -> Array:
    mixed = np.zeros(len(leaves[0]), np.uint64)
    for leaf in leaves:
        mixed ^= mixed >> 32
        mixed ^= np.asarray(leaf, np.int64).view(np.uint64)
        mixed *= np.uint64(MIXER)
    return mixed
