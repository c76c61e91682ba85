"""`for`, `if` and `let` among branches and in comprehensions: each runs its body for some environments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gdl.builder import problems
from gdl.builder.column_operations import apply
from gdl.builder.columns import (
    MAX_CELLS,
    Array,
    Column,
    Lists,
    Scaled,
    Unfit,
    column,
    distinct,
    scaled,
    split,
    take,
)
from gdl.builder.limits import MAX_ITEMS, Fault, Meter
from gdl.builder.operations import interval
from gdl.builder.values import FALSE, TRUE, Env, Value, check_count, describe, items
from gdl.diagnostics import Span
from gdl.model.arrays import starts_of
from gdl.syntax import nodes
from gdl.text import counted

# A loop over a fixed list is folded into the columns only if that saves many passes over few rows.
FEWEST_TO_FOLD = 6
WIDEST_TO_FOLD = 4096


class Rows(NamedTuple):
    """Which rows of a move's columns a branch applies to, and where it stands among their branches.

    `loops` has, for each loop folded into the columns, how many branches came before it, each row's
    position in it, and its greatest length.
    """

    size: int
    parent: Array | None = None
    loops: tuple[tuple[int, Array, int], ...] = ()

    def take(self, rows: Array) -> Rows:
        parent = rows if self.parent is None else self.parent[rows]
        return Rows(len(rows), parent, tuple((before, at[rows], most) for before, at, most in self.loops))


Evaluate = Callable[[Env], Value]
Gather = Callable[[Env, Rows | None, list[Any]], None]
"""Appends what it makes to the list. Without `Rows`, control flow must not differ between rows."""
Unpack = Callable[[Value], Env]


class Interval(NamedTuple):
    """A range whose ends differ between rows."""

    first: Value
    last: Value
    step: Value


def unpacker(pattern: nodes.Pattern) -> Unpack:
    """A function from a value to the values of the pattern's names."""
    if isinstance(pattern, nodes.Name):
        return lambda value: (value,)
    parts = [unpacker(item) for item in pattern.items]

    def unpack(value: Value) -> Env:
        if isinstance(value, Column) and type(value) is not Lists:
            code, rows = distinct([value])
            return tuple([column(code, each) for each in zip(*[unpack(row[0]) for row in rows], strict=True)])
        inner = value.items if type(value) is Lists else value
        if not isinstance(inner, tuple) or len(inner) != len(parts):
            message = f"this unpacks a list of {counted(len(parts), 'item')}, but gets {describe(value)}"
            raise problems.UNPACK_COUNT.error(pattern.span, message, "give one name for each item")
        return tuple([each for part, item in zip(parts, inner, strict=True) for each in part(item)])

    return unpack


def in_turn(parts: Sequence[Gather]) -> Gather:
    if len(parts) == 1:
        return parts[0]

    def gather(env: Env, rows: Rows | None, out: list[Any]) -> None:
        for part in parts:
            part(env, rows, out)

    return gather


def let(value: Evaluate, unpack: Unpack, body: Gather) -> Gather:
    return lambda env, rows, out: body(env + unpack(value(env)), rows, out)


def sides_of(condition: Value, span: Span) -> bool | tuple[Array, Array]:
    try:
        return split(condition)
    except Fault as fault:
        raise fault.at(span) from None


def when(condition: Evaluate, span: Span, body: Gather) -> Gather:
    def gather(env: Env, rows: Rows | None, out: list[Any]) -> None:
        value = condition(env)
        if value is FALSE:
            return
        sides = True if value is TRUE else sides_of(value, span)
        if sides is True:
            body(env, rows, out)
        elif sides:
            if rows is None:
                raise Unfit
            body(take(env, sides[0]), rows.take(sides[0]), out)

    return gather


def loop(source: Evaluate, node: nodes.Loop, body: Gather, meter: Meter) -> Gather:
    unpack, plain, span = unpacker(node.pattern), isinstance(node.pattern, nodes.Name), node.items.span

    def gather(env: Env, rows: Rows | None, out: list[Any]) -> None:
        values = source(env)
        try:
            if type(values) is Lists:
                values = values.items
            elif type(values) is Interval or isinstance(values, Column):
                return fold(values, env, rows, out)
            elif type(values) is not tuple:
                values = items(values)
            elif rows and rows.size <= WIDEST_TO_FOLD and len(values) >= FEWEST_TO_FOLD:
                return fold(values, env, rows, out)
            if rows and type(values) is range and rows.size <= WIDEST_TO_FOLD and len(values) >= FEWEST_TO_FOLD:
                return fold(values, env, rows, out)
            if len(out) > MAX_ITEMS:
                check_count(len(out))
        except Fault as fault:
            raise fault.at(span) from None
        meter.left -= len(values)
        if meter.left < 0:
            raise meter.exhausted(span)
        for value in values:
            body(env + ((value,) if plain else unpack(value)), rows, out)
        return None

    def fold(values: Value, env: Env, rows: Rows | None, out: list[Any]) -> None:
        """Repeat each row once for each of its items, and run the body once."""
        if rows is None:
            raise Unfit
        counts, item_at = _ragged(values, rows.size)
        longest = int(counts.max())
        if longest > MAX_CELLS or counts.sum() > MAX_CELLS // 2:
            raise Unfit
        if longest:
            repeated = np.arange(rows.size).repeat(counts)
            position = np.arange(len(repeated)) - starts_of(counts)[repeated]
            inner = rows.take(repeated)
            inner = inner._replace(loops=(*inner.loops, (len(out), position, longest)))
            body(take(env, repeated) + unpack(item_at(repeated, Scaled(position, 1, 0, longest - 1))), inner, out)

    return gather


def _ragged(values: Value, size: int) -> tuple[Array, Callable[[Array, Scaled], Value]]:
    """The length of each row's list, and a function that gives the items of some rows at some positions."""
    if type(values) is Interval:
        first, last, step = values
        steps = scaled(apply("//", apply("-", last, first), step))
        if steps is not None and all(map(scaled, values)):

            def nth(rows: Array, position: Scaled) -> Value:
                start, stride = take([first, step], rows)
                return apply("+", apply("*", position, stride), start)

            return np.maximum(np.broadcast_to(steps.top, size) + 1, 0), nth
        code, ends = distinct(values)
        lists = [interval(*each) for each in ends]
    elif isinstance(values, Column):
        code, found = distinct([values])
        lists = [items(row[0]) for row in found]
    else:
        code, lists = np.zeros(size, np.int64), [values]
    starts = starts_of([len(each) for each in lists])
    if starts[-1] > MAX_CELLS:
        raise Unfit
    table = [item for each in lists for item in each]
    return np.diff(starts)[code], lambda rows, position: column(starts[code[rows]] + position.top, table)
