"""The states of one rule, held as columns of whole numbers."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Sequence

import numpy as np

from gdl.build.columns import (
    LARGEST,
    LONGEST_LIST,
    Array,
    Coded,
    Lists,
    Scaled,
    codes_of,
    column,
    integers,
    list_of,
    tabled,
)
from gdl.build.limits import Meter
from gdl.build.steps import Rule
from gdl.build.values import Env, Value, check_exact, weight

ARGUMENT = "a state's argument"
WHOLE = -1
Shape = tuple[int, ...]
"""For each argument, the length of the list that is taken apart into *leaves*; or `WHOLE`, for one leaf."""
Form = Callable[[Array, Sequence[Value]], Value]
LARGEST_TABLE = 1 << 26
SLOTS_FOR_A_STATE = 128


def length_of(value: Value) -> int:
    parts = value.items if type(value) is Lists else value
    return len(parts) if isinstance(parts, tuple) and len(parts) <= LONGEST_LIST else WHOLE


def leaves_of(arguments: Env, shape: Shape) -> list[Value]:
    leaves = []
    for value, length in zip(arguments, shape, strict=True):
        if length == WHOLE:
            leaves.append(value)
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


class Axis:
    """One leaf of every state. Whole numbers stand for themselves until anything else comes; then all get codes."""

    def __init__(self) -> None:
        self.numbers = array("q")
        self.codes: dict[Value, int] | None = None
        self.values: list[Value] = []

    def encode(self, leaf: Value, size: int, meter: Meter) -> Scaled:
        if self.codes is None and type(leaf) is Scaled and leaf.bottom == 1:
            return leaf
        code, table = tabled(leaf, size)
        if self.codes is None and not all(map(_is_plain, table)):
            values, numbers = np.unique(self.numbers, return_inverse=True)
            self.values, self.numbers = values.tolist(), array("q", numbers.tolist())
            self.codes = {value: position for position, value in enumerate(self.values)}
        if self.codes is not None:
            table = [self._code(self.codes, value, meter) for value in table]
        return Scaled(np.array(table)[code], 1, min(table), max(table))

    def _code(self, codes: dict[Value, int], value: Value, meter: Meter) -> int:
        code = codes.get(value)
        if code is None:
            check_exact([value], ARGUMENT)
            meter.hold(weight(value), None)
            code = codes[value] = len(self.values)
            self.values.append(value)
        return code

    def find(self, value: Value) -> int | None:
        return self.codes.get(value) if self.codes is not None else value if _is_plain(value) else None

    def read(self, start: int, stop: int, form: Form) -> Value:
        numbers = integers(np.frombuffer(self.numbers[start:stop], np.int64))
        if self.codes is None:
            return numbers
        code, used = tabled(numbers, numbers.size)
        return form(code, [self.values[each] for each in used])


class Family:
    """The states of one rule whose arguments have one shape.

    While they fill enough of a box, a state is found by its place in that box, and otherwise in a dict.
    """

    def __init__(self, rule: Rule, shape: Shape, meter: Meter) -> None:
        self.rule, self.shape, self.meter = rule, shape, meter
        self.axes = [Axis() for length in shape for _ in range(abs(length))]
        self.ids = array("i")
        """The number of each of its states in the model. They ascend."""
        self._box: list[range] = []
        self._table: Array | None = None
        """One more than the id of the state at each place in the box, or 0."""
        self._sparse: dict[bytes, int] | None = None
        self._indexed = self._planned_for = 0

    def read(self, start: int, stop: int, form: Form = Coded) -> tuple[Array, Env]:
        """The ids and arguments of some of its states."""
        leaves = [axis.read(start, stop, form) for axis in self.axes[::-1]]
        arguments = [leaves.pop() if n == WHOLE else list_of([leaves.pop() for _ in range(n)]) for n in self.shape]
        return np.frombuffer(self.ids[start:stop], np.int32), tuple(arguments)

    def add(self, arguments: Env, ids: Array) -> None:
        """Take in states that are known to be new."""
        self._append([leaf.top for leaf in self._encode(arguments, len(ids))], ids)

    def find(self, arguments: Env) -> int | None:
        leaves = [axis.find(leaf) for axis, leaf in zip(self.axes, leaves_of(arguments, self.shape), strict=True)]
        if None in leaves:
            return None
        if self._indexed < len(self.ids):
            self._index([], 0)
        if self._table is None:
            return (self._sparse or {}).get(array("q", leaves).tobytes())  # type: ignore[type-var]
        place = 0
        for leaf, side in zip(leaves, self._box, strict=True):
            if leaf not in side:
                return None
            place = place * len(side) + leaf - side.start  # type: ignore[operator]
        return found - 1 if (found := self._table.item(place)) else None

    def number(self, arguments: Env, size: int, count: int) -> Array:
        """The id of each row's state. New ones are numbered from `count`, in the order of their rows."""
        if not self.axes:
            if not self.ids:
                self.ids.append(count)
            return np.full(size, self.ids[0])
        leaves = self._encode(arguments, size)
        self._index(leaves, size)
        tops = [leaf.top for leaf in leaves]
        ids, new = self._in_dict(leaves, count) if self._table is None else self._in_box(self._table, tops, count)
        self.meter.hold(len(new) * (len(tops) - len(self.shape)), self.rule.span)
        self._append([top[new] for top in tops], np.arange(count, count + len(new)))
        self._indexed = len(self.ids)
        return ids

    def _in_box(self, table: Array, tops: list[Array], count: int) -> tuple[Array, Array]:
        places = self._places(tops, len(tops[0]))
        ids = table.take(places)
        rows = (ids == 0).nonzero()[0]
        places = places[rows]
        table[places[::-1]] = rows[::-1]  # the last assignment stays
        first = table[places] == rows
        table[places[first]] = np.arange(count + 1, count + 1 + np.count_nonzero(first))
        ids[rows] = table[places]
        ids -= 1
        return ids, rows[first]

    def _in_dict(self, leaves: list[Scaled], count: int) -> tuple[Array, Array]:
        assert self._sparse is not None
        code, example = codes_of(leaves)
        order = np.argsort(example)
        known, shift = self._sparse, count - len(self._sparse)
        keys = _as_bytes([leaf.top[example[order]] for leaf in leaves])
        ids = np.empty(len(order), np.int32)
        ids[order] = [known.setdefault(key, len(known) + shift) for key in keys]
        return ids[code], example[order[ids[order] >= count]]

    def _encode(self, arguments: Env, size: int) -> list[Scaled]:
        encoded = []
        for axis, leaf in zip(self.axes, leaves_of(arguments, self.shape), strict=True):
            numbers = axis.numbers
            try:
                encoded.append(axis.encode(leaf, size, self.meter))
            finally:
                if axis.numbers is not numbers:  # it has begun to use codes
                    self._box, self._table, self._sparse, self._indexed, self._planned_for = [], None, None, 0, 0
        return encoded

    def _append(self, tops: list[Array], ids: Array) -> None:
        for axis, top in zip(self.axes, tops, strict=True):
            extend(axis.numbers, top)
        extend(self.ids, ids)

    def _places(self, tops: list[Array], size: int) -> Array:
        if not tops:
            return np.zeros(size, np.int64)
        places: Array = tops[0] - self._box[0].start
        for top, side in zip(tops[1:], self._box[1:], strict=True):
            places *= len(side)
            places += top - side.start if side.start else top
        return places

    def _index(self, coming: list[Scaled], size: int) -> None:
        """Make every state findable, with room for those to come."""
        waiting = self._indexed < len(self.ids)
        box = self._box
        for leaves in ([integers(top) for top in self._unindexed()] if waiting else [], coming):
            if leaves:
                box = [_widened(side, leaf) for side, leaf in zip(box or [range(0)] * len(leaves), leaves, strict=True)]
        wanted = len(self.ids) + size
        if box != self._box or (self._table is None and wanted > 4 * self._planned_for):
            self._box, self._planned_for, volume = box, wanted, math.prod(map(len, box))
            if volume <= min(SLOTS_FOR_A_STATE * (wanted + 256), LARGEST_TABLE):
                self._table, self._sparse, self._indexed = np.zeros(volume, np.int32), None, 0
            elif self._sparse is None:
                self._table, self._sparse, self._indexed = None, {}, 0
        if self._indexed < len(self.ids):
            ids = self.ids[self._indexed :]
            if self._table is not None:
                self._table[self._places(self._unindexed(), len(ids))] = np.frombuffer(ids, np.int32) + 1
            elif self._sparse is not None:
                self._sparse.update(zip(_as_bytes(self._unindexed()), ids, strict=True))
            self._indexed = len(self.ids)

    def _unindexed(self) -> list[Array]:
        return [np.frombuffer(axis.numbers[self._indexed :], np.int64) for axis in self.axes]


def _widened(side: range, leaf: Scaled) -> range:
    """A side of the box that holds a leaf too. It grows by half at least, so that it seldom has to."""
    if side.start <= leaf.low and leaf.high < side.stop:
        return side
    low, high, slack = int(leaf.top.min()), int(leaf.top.max()) + 1, len(side) // 2 if len(side) > 3 else 0
    if not side:
        return range(low, high)
    low = side.start if low >= side.start else max(min(low, side.start - slack), -LARGEST)
    return range(low, side.stop if high <= side.stop else min(max(high, side.stop + slack), LARGEST))


def _as_bytes(tops: list[Array]) -> list[bytes]:
    return np.stack(tops, 1).view(f"V{8 * len(tops)}").ravel().tolist()  # type: ignore[no-any-return]
