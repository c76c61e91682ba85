"""`for`, `if` and `let` among branches and in comprehensions: each runs its body for some environments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gdl.builder import problems
from gdl.builder.columns.kinds import (
    LARGEST,
    MAX_CELLS,
    Array,
    Column,
    Lists,
    Ragged,
    Scaled,
    Unfit,
    ragged,
    scaled,
    take,
    take_env,
    take_one,
)
from gdl.builder.columns.operations import apply
from gdl.builder.columns.rows import as_ragged, concatenate, distinct, inverse, split, tabled
from gdl.builder.limits import MAX_ITEMS, Fault, Meter
from gdl.builder.operations import interval
from gdl.builder.values import FALSE, TRUE, Env, Value, check_count, describe, items
from gdl.diagnostics import Span
from gdl.model.arrays import starts_of
from gdl.syntax import nodes
from gdl.text import counted

# A loop over a fixed list is folded into the columns only if that saves many passes over few rows.
FEWEST_TO_FOLD = 6
ROWS_FOR_A_PASS = 256


class Fold(NamedTuple):
    """A loop that was folded into the columns, so that each row became one row for each item."""

    entries_before: int
    position: Array
    longest: int


class Rows(NamedTuple):
    """Which of a block's rows an entry applies to: `parent` has one of them for each of its own, or is None for all."""

    size: int
    parent: Array | None = None
    folds: tuple[Fold, ...] = ()

    def take(self, rows: Array) -> Rows:
        parent = rows if self.parent is None else self.parent[rows]
        return Rows(len(rows), parent, tuple([fold._replace(position=fold.position[rows]) for fold in self.folds]))


Evaluate = Callable[[Env], Value]
Entry = tuple[Any, Env, Any]
"""What is written inside a block, the variables that it sees, and its `Rows`, which are None on single values."""
Gather = Callable[[Env, Rows | None, list[Entry]], None]
"""Appends a block's entries to the list."""


class Pairs:
    """Every pair of a row and an entry that applies to it, entry by entry."""

    def __init__(self, entries: Sequence[Entry], size: int) -> None:
        self.rows: list[Rows] = [rows for _, _, rows in entries]
        self.sizes = [rows.size for rows in self.rows]
        self.size = sum(self.sizes)
        if self.size > MAX_CELLS and size > 1:  # one row cannot be split, and would take more on single values
            raise Unfit
        self.parents = [np.arange(size) if rows.parent is None else rows.parent for rows in self.rows]
        self.parent = np.concatenate(self.parents) if len(entries) > 1 else self.parents[0]
        self.counts = np.bincount(self.parent, minlength=size)
        self.starts = starts_of(self.counts)

    @cached_property
    def position(self) -> Array:
        """Where each pair stands among those of its row, as they are written."""
        if len(self.rows) == 1:
            return np.arange(self.size) - self.starts[self.parent]
        if any(rows.folds for rows in self.rows):
            return inverse(np.lexsort((self._written_order(), self.parent))) - self.starts[self.parent]
        filled, positions = np.zeros(len(self.counts), np.int64), []
        for parent in self.parents:
            positions.append(filled[parent])
            filled[parent] += 1
        return np.concatenate(positions)

    def _written_order(self) -> Array:
        keys, radix = [np.zeros(size, np.int64) for size in self.sizes], 1
        for depth in range(max(len(rows.folds) for rows in self.rows) + 1):
            longest = max((rows.folds[depth].longest for rows in self.rows if depth < len(rows.folds)), default=1)
            radix *= len(keys) * longest
            if radix >= LARGEST:
                raise Unfit
            for entry, rows in enumerate(self.rows):
                before, position, _ = rows.folds[depth] if depth < len(rows.folds) else (entry, 0, 1)
                keys[entry] = (keys[entry] * len(keys) + before) * longest + position
        return np.concatenate(keys)

    def join(self, values: Sequence[Value]) -> Value:
        """A value for each entry, as one for the pairs."""
        return concatenate(values, self.sizes)

    def split(self, value: Value) -> list[Value]:
        return [take_one(value, part) for part in self.slices()]

    def slices(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(starts_of(self.sizes).tolist())]

    def lists(self, value: Value) -> Ragged:
        """Each row's list of its pairs' values."""
        if len(self.rows) > 1:
            value = take_one(value, inverse(self.starts[self.parent] + self.position))
        return Ragged(value, self.starts[:-1], self.counts)


class Interval(NamedTuple):
    """A range whose ends differ between rows."""

    first: Value
    last: Value
    step: Value


def bound(env: Env, pattern: nodes.Pattern, value: Value) -> Env:
    """An environment with a pattern's names added."""
    if type(pattern) is nodes.Name:
        return {**env, id(pattern): value}
    env, pending = dict(env), [(pattern, value)]
    while pending:
        pattern, value = pending.pop()
        if isinstance(pattern, nodes.Name):
            env[id(pattern)] = value
        else:
            pending += reversed(list(zip(pattern.items, _unpacked(pattern, value), strict=True)))
    return env


def _unpacked(pattern: nodes.Unpack, value: Value) -> Sequence[Value]:
    if isinstance(value, Column) and type(value) is not Lists:
        code, table = tabled(value, value.size)
        lists = ragged(code, [_unpacked(pattern, each) for each in table])
        return [lists.at(position) for position in range(len(pattern.items))]
    inner = value.items if type(value) is Lists else value
    if not isinstance(inner, tuple) or len(inner) != len(pattern.items):
        message = f"this unpacks a list of {counted(len(pattern.items), 'item')}, but gets {describe(value)}"
        raise problems.UNPACK_COUNT.error(pattern.span, message, "give one name for each item")
    return inner


def sides_of(condition: Value, span: Span) -> bool | tuple[Array, Array]:
    """The rows where a condition holds and those where it does not, or a bool if all rows agree."""
    if condition is TRUE or condition is FALSE:
        return condition is TRUE
    try:
        return split(condition)
    except Fault as fault:
        raise fault.at(span) from None


def entry(thing: object) -> Gather:
    return lambda env, rows, out: out.append((thing, env, rows))


def when(condition: Evaluate, span: Span, body: Gather) -> Gather:
    def gather(env: Env, rows: Rows | None, out: list[Entry]) -> None:
        sides = sides_of(condition(env), span)
        if sides is True:
            body(env, rows, out)
        elif sides:
            assert rows
            body(take_env(env, sides[0]), rows.take(sides[0]), out)

    return gather


def loop(source: Evaluate, node: nodes.Loop, body: Gather, meter: Meter, has_branches: bool = False) -> Gather:
    pattern, span = node.pattern, node.items.span

    def gather(env: Env, rows: Rows | None, out: list[Entry]) -> None:
        values = source(env)
        try:
            if type(values) is Lists:
                # Each branch is a pass through all the rest of the step.
                if has_branches and rows and rows.size <= ROWS_FOR_A_PASS * len(values.items):
                    return fold(as_ragged(values, rows.size), env, rows, out)
                values = values.items
            elif rows and _is_folded(values, rows.size):
                return fold(values, env, rows, out)
            elif type(values) is not tuple:
                values = items(values)
            if len(out) > MAX_ITEMS:
                check_count(len(out))
        except Fault as fault:
            raise fault.at(span) from None
        meter.spend(len(values), span)
        for value in values:
            body(bound(env, pattern, value), rows, out)
        return None

    def fold(values: Value, env: Env, rows: Rows, out: list[Entry]) -> None:
        """Repeat each row once for each of its items, and run the body once."""
        counts, item_at = _lengths_and_items(values, rows.size)
        longest = int(counts.max())
        if longest > MAX_CELLS or counts.sum() > MAX_CELLS // 2:
            raise Unfit
        if longest:
            repeated = np.arange(rows.size).repeat(counts)
            meter.spend(len(repeated) >> 6, span)
            position = np.arange(len(repeated)) - starts_of(counts)[repeated]
            inner = rows.take(repeated)
            inner = inner._replace(folds=(*inner.folds, Fold(len(out), position, longest)))
            item = item_at(repeated, Scaled(position, 1, 0, longest - 1))
            body(bound(take_env(env, repeated), pattern, item), inner, out)

    return gather


def _is_folded(values: Value, size: int) -> bool:
    if type(values) is Interval or isinstance(values, Column):
        return True
    length = len(items(values))
    return length >= FEWEST_TO_FOLD and size <= min(ROWS_FOR_A_PASS * length, 16 * ROWS_FOR_A_PASS)


def _lengths_and_items(values: Value, size: int) -> tuple[Array, Callable[[Array, Scaled], Value]]:
    """The length of each row's list, and a function that gives the items of some rows at some positions."""
    if type(values) is range:
        values = Interval(values.start, values.stop - values.step, values.step)
    if type(values) is Interval:
        first, last, step = values
        if all(map(scaled, values)) and (steps := scaled(apply("//", apply("-", last, first), step))):

            def nth(rows: Array, position: Scaled) -> Value:
                start, stride = take([first, step], rows)
                return apply("+", position if stride == 1 else apply("*", position, stride), start)

            return np.maximum(np.broadcast_to(steps.top, size) + 1, 0), nth
        code, ends = distinct([*values, Scaled(np.zeros(size, np.int64), 1, 0, 0)])
        values = ragged(code, [interval(first, last, step) for first, last, step, _ in ends])
    elif type(values) is not Ragged:
        code, table = tabled(values, size)
        values = ragged(code, list(map(items, table)))
    return values.length, lambda rows, position: values.take(rows).at(position.top)
