"""The states of one rule, such as `cell(x, y)`, as columns. One can be found without making the others' names."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.model.arrays import Floats, Ints
from gdl.model.spelling import items_in, natural_key, number_of

_WHOLE = re.compile("0|-?[1-9][0-9]{0,18}")


@attrs.frozen(eq=False)
class Argument:
    """One argument of each state in a family, as `values[codes]`."""

    parameter: str
    codes: Ints
    values: NDArray[Any]
    """Distinct: int64 in rising order, or objects. A list is its text."""
    texts: Sequence[str] | None = None
    """How each of the objects is spelt in a name."""

    @cached_property
    def _code_of(self) -> dict[str, int]:
        return {text: code for code, text in enumerate(self.texts or ())}

    def code(self, text: str) -> int | None:
        if self.texts is not None:
            return self._code_of.get(text)
        if not _WHOLE.fullmatch(text):
            return None
        code = int(self.values.searchsorted(int(text)))
        return code if code < len(self.values) and self.values.item(code) == int(text) else None

    def distances(self, text: str) -> Floats:
        """How far each state's argument is from that one: 1 for any other, unless they are numbers or lists of them."""
        if (wanted := items_in(text)) and (table := items_table(self.values)).shape[1] == len(wanted):
            return np.asarray(abs(table - wanted).sum(axis=1)[self.codes])
        numbers = self.values if self.texts is None else np.array(list(map(number_of, self.texts)), float)
        if (number := number_of(text)) is not None and not np.isnan(numbers).any():
            return np.asarray(abs(numbers - number)[self.codes])
        return np.asarray(self.codes != self.code(text), float)


@attrs.frozen(eq=False)
class Family:
    """Some states of one rule. A large rule has several families."""

    word: str
    positions: Ints
    """The number of each of its states."""
    arguments: Sequence[Argument]

    @cached_property
    def _order(self) -> Ints:
        return np.lexsort([self.positions, *(argument.codes for argument in reversed(self.arguments))])

    def _codes(self, row: int) -> list[Any]:
        return [argument.codes.item(row) for argument in self.arguments]

    def find(self, texts: Sequence[str]) -> int | None:
        """The number of the state whose arguments are spelt so."""
        wanted = list(map(Argument.code, self.arguments, texts))
        if len(texts) != len(self.arguments) or None in wanted:
            return None
        at = bisect_left(self._order, wanted, key=self._codes)
        is_found = at < len(self._order) and self._codes(self._order[at]) == wanted
        return int(self.positions[self._order[at]]) if is_found else None

    def nearest(self, texts: Sequence[str]) -> tuple[float, int]:
        """How far the nearest of its states is from those arguments, and its number."""
        distances = sum(map(Argument.distances, self.arguments, texts), np.zeros(len(self.positions)))
        return distances.min(), int(self.positions[distances.argmin()])


def items_table(values: NDArray[Any]) -> Floats:
    """A row for each of an argument's values. It has no columns unless all are lists of as many numbers."""
    rows: list[list[float]] = []
    for value in values:
        row = items_in(value) if isinstance(value, str) else None
        if row is None or (rows and len(row) != len(rows[0])):
            return np.zeros((len(values), 0))
        rows.append(row)
    return np.array(rows)


def sorted_positions(families: Sequence[Family]) -> Ints:
    """All their states: each rule's in order of their arguments, and last those of rules that have none."""
    rules: dict[tuple[str, int], list[Family]] = {}
    for family in sorted(families, key=lambda family: (not family.arguments, family.positions[0])):
        rules.setdefault((family.word, len(family.arguments)), []).append(family)
    parts = []
    for own in rules.values():
        positions = np.concatenate([family.positions for family in own])
        keys = [_sort_key(arguments) for arguments in zip(*(family.arguments for family in own), strict=True)]
        parts.append(positions[np.lexsort(keys[::-1])] if keys else positions)
    return np.concatenate(parts)


def _sort_key(arguments: Sequence[Argument]) -> Ints:
    """Numbers come before text, in which `[2, 0]` comes before `[10, 0]`."""
    if all(argument.texts is None for argument in arguments):
        return np.concatenate([argument.values[argument.codes] for argument in arguments])
    distinct = {value for argument in arguments for value in argument.values.tolist()}
    in_order = sorted(
        distinct, key=lambda value: (1, natural_key(value), value) if isinstance(value, str) else (0, value)
    )
    place = {value: place for place, value in enumerate(in_order)}
    return np.concatenate(
        [np.array([place[value] for value in each.values.tolist()])[each.codes] for each in arguments]
    )


def call_parts(name: str) -> tuple[str, list[str]]:
    """The word and the arguments of `cell(0, [1, 2])`."""
    word, bracket, inside = name.partition("(")
    if not (bracket and inside.endswith(")")):
        return name, []
    texts: list[str] = []
    for piece in inside[:-1].split(", "):
        if texts and texts[-1].count("[") > texts[-1].count("]"):
            texts[-1] += f", {piece}"
        else:
            texts.append(piece)
    return word, texts
