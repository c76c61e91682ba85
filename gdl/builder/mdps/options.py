"""The branches of a move on columns, where each row can have branches of its own."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from gdl.builder.blocks import Rows
from gdl.builder.columns import (
    LARGEST,
    MAX_CELLS,
    Array,
    Column,
    Scaled,
    Unfit,
    any_column,
    by_distinct,
    column,
    compress,
    concatenate,
    integers,
    scaled,
    spread,
    tabled,
    take,
)
from gdl.builder.mdps.store import sort
from gdl.builder.steps import Branch, Move, Option
from gdl.builder.values import REST, Env, Value
from gdl.model.arrays import starts_of

Taken = tuple[Branch, Env, Array | None, Value, Value]
"""A branch, its variables, the rows that it applies to (None for all), and two values that depend on the move."""


class _Flat:
    """Every pair of a row and one of its branches, option by option."""

    def __init__(self, options: Sequence[Option], size: int) -> None:
        self.rows: list[Rows] = [rows for _, _, rows in options]
        self.sizes = [rows.size for rows in self.rows]
        if sum(self.sizes) > MAX_CELLS:
            raise Unfit
        self.parent = np.concatenate([np.arange(size) if rows.parent is None else rows.parent for rows in self.rows])
        self.counts = np.bincount(self.parent, minlength=size)
        if not self.counts.all():
            raise Unfit

    def slots(self) -> Array:
        """Small numbers that grow along each row's branches, as they are written."""
        keys: list[Array] = [np.zeros(size, np.int64) for size in self.sizes]
        radix = 1
        for depth in range(max(len(rows.loops) for rows in self.rows) + 1):
            loops = [rows.loops[depth] if depth < len(rows.loops) else (k, 0, 1) for k, rows in enumerate(self.rows)]
            longest = max(most for _, _, most in loops)
            if (radix := radix * len(loops) * longest) >= LARGEST:
                raise Unfit
            keys = [(key * len(loops) + k) * longest + at for key, (k, at, _) in zip(keys, loops, strict=True)]
        return compress(np.concatenate(keys), radix)[0]

    def split(self, value: Value) -> list[Value]:
        starts = starts_of(self.sizes).tolist()
        return [take([value], slice(*ends))[0] for ends in pairwise(starts)]  # type: ignore[arg-type]


def actions(move: Move, env: Env, size: int) -> list[Taken]:
    """The branches of a `choose`, with their slots and labels."""
    options = move.options(env, Rows(size))
    labels = [branch.labels[0](inner) for branch, inner, _ in options]
    slots: Sequence[Value] = range(len(options))
    plain = not any_column(labels) and len(set(labels)) == len(labels) and not any(o[2].loops for o in options)
    if not (plain and any(rows.parent is None for _, _, rows in options)):
        flat = _Flat(options, size)
        label = spread(concatenate(labels, flat.sizes), len(flat.parent))
        if not np.diff(np.sort(flat.parent * (label.max() + 1) + label)).all():
            raise Unfit
        slots = slots if plain else flat.split(integers(flat.slots()))
    taken = zip(options, slots, labels, strict=True)
    return [(branch, inner, rows.parent, slot, label) for (branch, inner, rows), slot, label in taken]


def draws(move: Move, env: Env, size: int) -> list[tuple[Branch, Env, Array | None, Value]]:
    """The branches of a lottery, each with the rows where it can happen (None for all), and its probability."""
    options = move.options(env, Rows(size))
    written = tuple([branch.probability and branch.probability(inner) for branch, inner, _ in options])
    if not any_column(written) and all(rows.parent is None for _, _, rows in options):
        return [(option[0], option[1], None, p) for option, p in zip(options, move.settle(written), strict=True) if p]
    flat, found = _Flat(options, size), []
    if written[0] is None:
        odds = take([by_distinct(lambda count: Fraction(1, count), [integers(flat.counts)])], flat.parent)[0]
    else:
        odds = _summing_exactly(written, flat) or _settled(move, written, flat)
    for (branch, inner, rows), p in zip(options, flat.split(odds), strict=True):
        parent, possible = rows.parent, _possible(p, rows.size)
        if 0 < len(possible) < rows.size:
            inner, (p,), parent = take(inner, possible), take([p], possible), rows.take(possible).parent
        if len(possible):
            found.append((branch, inner, parent, p))
    return found


def _possible(p: Value, size: int) -> Array:
    if isinstance(p, Column):
        return np.flatnonzero(
            p.top if type(p) is Scaled else spread(by_distinct(lambda each: int(each > 0), [p]), size)
        )
    return np.arange(size if p else 0)


def _summing_exactly(written: Env, flat: _Flat) -> Scaled | None:
    """The probabilities, if they are small fractions that need no rescaling and have no fault."""
    has_rest = written[-1] is REST and flat.rows[-1].parent is None
    odds = scaled(concatenate([*written[:-1], 0] if has_rest else written, flat.sizes))
    if odds is None or odds.high * int(flat.counts.max()) >= LARGEST:
        return None
    tops, size = np.array(np.broadcast_to(odds.top, len(flat.parent))), len(flat.counts)
    left = np.full(size, odds.bottom)
    np.subtract.at(left, flat.parent, tops)
    if has_rest:
        tops[-size:] = left
    return Scaled(tops, odds.bottom, 0, odds.bottom) if tops.min() >= 0 and (has_rest or not left.any()) else None


def _settled(move: Move, written: Env, flat: _Flat) -> Value:
    """The probabilities, with each distinct lottery settled on single values."""
    size, longest = len(flat.counts), int(flat.counts.max())
    if size * longest > MAX_CELLS:
        raise Unfit
    code, table = tabled(concatenate(written, flat.sizes), len(flat.parent))
    slots = flat.slots()
    _, order = sort(flat.parent * (slots.max() + 1) + slots)
    position = np.empty(len(order), np.int64)
    position[order] = np.arange(len(order)) - starts_of(flat.counts)[flat.parent[order]]
    lotteries = np.zeros((size, longest), np.int32)
    lotteries[flat.parent, position] = code + 1
    rows = lotteries.view(f"V{4 * longest}").ravel()
    _, first, which = np.unique(rows, return_index=True, return_inverse=True)
    odds = [move.settle(tuple([table[k - 1] for k in row if k])) for row in lotteries[first].tolist()]
    return column(starts_of(flat.counts[first])[which[flat.parent]] + position, [p for each in odds for p in each])
