"""The calls of one rule, held as columns of whole numbers."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from gdl.builder.columns.kinds import (
    LARGEST,
    LONGEST_LIST,
    Array,
    Coded,
    Lists,
    Ragged,
    Scaled,
    column,
    integers,
    list_of,
)
from gdl.builder.columns.rows import tabled
from gdl.builder.graph.indexes import Box, Hashed, hashes, widened
from gdl.builder.limits import Meter
from gdl.builder.rules import Rule
from gdl.builder.values import Value, Values, check_exact, weight

WHOLE = -1
Shape = tuple[int, ...]
"""For each argument, the length of the list that is taken apart into *leaves*; or `WHOLE`, for one leaf."""
Form = Callable[[Array, Sequence[Value]], Value]
ROWS_AT_ONCE = 1 << 16
WORDS_IN_A_VALUE = 24
FEWEST_TO_TRUST = 256
LARGEST_BOX = 1 << 26
SLOTS_FOR_A_CALL = 128


def check_arguments(rule: Rule, arguments: Values) -> None:
    if rule.is_state:
        check_exact(arguments, "a state's argument")


def length_of(value: Value) -> int:
    parts = value.items if type(value) is Lists else value
    return len(parts) if isinstance(parts, tuple) and len(parts) <= LONGEST_LIST else WHOLE


def leaves_of(arguments: Values, shape: Shape) -> list[Value]:
    leaves = []
    for value, length in zip(arguments, shape, strict=True):
        if length == WHOLE:
            leaves.append(value)
        elif type(value) is Ragged:
            leaves += map(value.at, range(length))
        elif type(value) is Coded:
            code, lists = tabled(value, value.size)
            leaves += [leaf_column(code, position) for position in zip(*lists, strict=True)]
        else:
            leaves += value.items if type(value) is Lists else value
    return leaves


def leaf_column(code: Array, table: Sequence[Value]) -> Value:
    """`table[code]`, with only whole numbers given a quicker form."""
    return column(code, table) if {int}.issuperset(map(type, table)) else Coded(code, table)


def extend(buffer: array[int] | array[float], values: Array) -> None:
    buffer.frombytes(np.ascontiguousarray(values, buffer.typecode).data.cast("B"))


def _is_plain(value: Value) -> bool:
    return type(value) is int and -LARGEST < value < LARGEST


def _are_plain(leaf: Value) -> bool:
    return type(leaf) is Scaled and leaf.bottom == 1


class Axis:
    """One leaf of every call. Whole numbers stand for themselves until anything else comes; then all get codes."""

    def __init__(self) -> None:
        self.numbers = array("q")
        self.codes: dict[Value, int] | None = None
        self.values: list[Value] = []

    def prepare_for(self, leaf: Value, size: int) -> bool:
        """Begin to use codes if the leaf needs them. Returns whether that changed the numbers."""
        if self.codes is not None or _are_plain(leaf) or all(map(_is_plain, tabled(leaf, size)[1])):
            return False
        values, numbers = np.unique(self.numbers, return_inverse=True)
        self.values, self.numbers = values.tolist(), array("q", numbers.tolist())
        self.codes = {value: position for position, value in enumerate(self.values)}
        return True

    def encode(self, leaf: Value, size: int, admit: Callable[[Value], None]) -> Scaled:
        if self.codes is None and _are_plain(leaf):
            return leaf  # type: ignore[no-any-return]
        code, table = tabled(leaf, size)
        if self.codes is not None:
            for position, value in enumerate(table):
                if (number := self.codes.get(value)) is None:
                    admit(value)
                    number = self.codes[value] = len(self.values)
                    self.values.append(value)
                table[position] = number
        return Scaled(np.array(table)[code], 1, min(table), max(table))

    def find(self, value: Value) -> int | None:
        return self.codes.get(value) if self.codes is not None else value if _is_plain(value) else None

    def read(self, start: int, stop: int, form: Form) -> Value:
        numbers = integers(np.asarray(self.numbers[start:stop]))
        if self.codes is None:
            return numbers.low if form is column and numbers.low == numbers.high else numbers
        code, used = tabled(numbers, numbers.size)
        return form(code, [self.values[each] for each in used])


class Family:
    """The calls of one rule whose arguments have one shape."""

    def __init__(self, rule: Rule, shape: Shape, meter: Meter) -> None:
        self.rule, self.shape, self.meter = rule, shape, meter
        self.axes = [Axis() for length in shape for _ in range(abs(length))]
        self.ids = array("i")
        """The number of each of its calls in the graph. They ascend."""
        self._sides = [range(0)] * len(self.axes)
        self._index: Box | Hashed | None = None
        self._indexed = 0
        self.has_repeats = False
        """Whether a call is known to come more than once."""

    def read(self, start: int, stop: int, form: Form = Coded) -> tuple[Array, Values]:
        """The ids and arguments of some of its calls."""
        leaves = [axis.read(start, stop, form) for axis in self.axes[::-1]]
        arguments = [leaves.pop() if n == WHOLE else list_of([leaves.pop() for _ in range(n)]) for n in self.shape]
        return np.asarray(self.ids[start:stop]), tuple(arguments)

    def add(self, arguments: Values, ids: Array) -> None:
        """Take in calls that are known to be sound and new."""
        self._append([leaf.top for leaf in self._encode(arguments, len(ids), lambda value: None)], ids)

    def find(self, arguments: Values) -> int | None:
        if not self.axes:
            return self.ids[0] if self.ids else None
        leaves: list[Any] = list(map(Axis.find, self.axes, leaves_of(arguments, self.shape)))
        if None in leaves or not self.ids:
            return None
        index = self._index if self._index and self._indexed == len(self.ids) else self._complete_index([])
        return index.find(leaves)

    def number(self, arguments: Values, size: int, count: int) -> Array:
        """The id of each row's call. New ones are numbered from `count`."""
        if not self.axes:
            if not self.ids:
                self.ids.append(count)
            return np.full(size, self.ids[0])
        leaves = self._encode(arguments, size, self._admit)
        tops = [leaf.top for leaf in leaves]
        before = len(self.ids)
        if self._seem_new(tops):
            self._append(tops, ids := np.arange(count, count + size))
        else:
            ids, new = self._complete_index(leaves).number(tops, count)
            self._append([top[new] for top in tops], np.arange(count, count + len(new)))
            self._indexed = len(self.ids)
            self.has_repeats |= len(new) < size
        self.meter.hold((len(self.ids) - before) * (len(tops) - len(self.shape)), self.rule.span)
        return ids

    def _seem_new(self, tops: list[Array]) -> bool:
        """Calls that carry their history never repeat, and are not worth looking up. A node's may be evaluated twice.

        This holds only while the family grows fast, so a cycle is still found.
        """
        if self.rule.is_state or self.has_repeats or len(tops[0]) < max(FEWEST_TO_TRUST, len(self.ids) // 16):
            return False
        return bool(np.diff(np.sort(hashes(tops))).all())

    def _admit(self, value: Value) -> None:
        check_arguments(self.rule, (value,))
        self.meter.hold(weight(value) + WORDS_IN_A_VALUE, self.rule.span)

    def _encode(self, arguments: Values, size: int, admit: Callable[[Value], None]) -> list[Scaled]:
        encoded = []
        for axis, leaf in zip(self.axes, leaves_of(arguments, self.shape), strict=True):
            if axis.prepare_for(leaf, size):
                self._sides, self._index, self._indexed = [range(0)] * len(self.axes), None, 0
            encoded.append(axis.encode(leaf, size, admit))
        return encoded

    def _append(self, tops: list[Array], ids: Array) -> None:
        for axis, top in zip(self.axes, tops, strict=True):
            extend(axis.numbers, top)
        extend(self.ids, ids)

    def _complete_index(self, coming: list[Scaled]) -> Box | Hashed:
        """An index of every call, with room for those to come: a box, while they fill enough of one."""
        index, sides, wanted = self._index, self._sides, len(self.ids) + (coming[0].size if coming else 0)
        for leaves in self._unindexed():
            sides = list(map(widened, sides, map(integers, leaves)))
        self._sides = sides = list(map(widened, sides, coming)) or sides
        if not index or (index.sides != sides if isinstance(index, Box) else wanted > index.capacity):
            index = self._index = None  # freed before the next is made
            if math.prod(map(len, sides)) <= min(SLOTS_FOR_A_CALL * (wanted + 256), LARGEST_BOX):
                index = Box(sides, self.ids)
            else:
                index = Hashed(wanted, [axis.numbers for axis in self.axes], self.ids)
            self._index, self._indexed = index, 0
        for leaves in self._unindexed():
            index.insert(leaves, self._indexed)
            self._indexed += len(leaves[0])
        return index

    def _unindexed(self) -> Iterator[list[Array]]:
        for start in range(self._indexed, len(self.ids), ROWS_AT_ONCE):
            yield [np.asarray(axis.numbers[start : start + ROWS_AT_ONCE]) for axis in self.axes]
