"""Numbering distinct calls, whether they come one at a time or as columns."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence

import numpy as np

from gdl.builder.columns.kinds import LONGEST_LIST, Array, Coded, Ragged, any_column, integers, rows_of, take
from gdl.builder.columns.rows import codes_of, groups_of
from gdl.builder.graph.family import WHOLE, Family, Shape, check_arguments, leaf_column, length_of
from gdl.builder.limits import Meter
from gdl.builder.rules import Rule
from gdl.builder.values import Value, Values, weight

Call = tuple[Rule, Values]


class Calls:
    """The calls below `filed` are in families. The rest came one at a time since, and are `loose`."""

    def __init__(self, meter: Meter, inner: bool = False) -> None:
        self.meter, self.inner = meter, inner
        self.families: dict[tuple[Rule, Shape], Family] = {}
        self.filed = 0
        self.loose: list[Call] = []
        self._known: dict[Call, int] = {}

    def __getitem__(self, number: int) -> Call:
        return self.rows(number, number + 1)[0]

    def vertex(self, number: Value) -> Value:
        return ~number if self.inner else number

    def __len__(self) -> int:
        return self.filed + len(self.loose)

    def number(self, rule: Rule, arguments: Values) -> int:
        call = rule, arguments
        number = self._known.get(call)
        if number is None:
            if self.families and (family := self.families.get((rule, tuple(map(length_of, arguments))))):
                number = family.find(arguments)
            if number is None:
                check_arguments(rule, arguments)
                self.meter.hold(sum(map(weight, arguments)), rule.span)
                number = self.filed + len(self.loose)
                self.loose.append(call)
            self._known[call] = number
        return number

    def number_all(self, rule: Rule, arguments: Values, size: int) -> Array:
        self.file()
        groups = list(self._by_shape(rule, arguments, size))
        ids = np.empty(size if len(groups) > 1 else 0, np.int32)
        for family, rows, own in groups:
            before = len(family.ids)
            try:
                found = family.number(own, size if rows is None else len(rows), self.filed)
            finally:
                self.filed += len(family.ids) - before
            if rows is None:
                return found
            ids[rows] = found
        return ids

    def expect_repeats(self) -> None:
        """From now on, look up every call in the families so far."""
        for family in self.families.values():
            family.has_repeats = True

    def file(self) -> None:
        """Move the loose calls into families."""
        by_rule: dict[Rule, list[int]] = {}
        for position, (rule, _) in enumerate(self.loose):
            by_rule.setdefault(rule, []).append(position)
        for rule, positions in by_rule.items():
            ids, code = np.array(positions) + self.filed, np.arange(len(positions))
            tables = zip(*[self.loose[position][1] for position in positions], strict=True)
            arguments = tuple([leaf_column(code, table) for table in tables])
            for family, rows, own in self._by_shape(rule, arguments, len(ids)):
                family.add(own, ids if rows is None else ids[rows])
        self.filed, self.loose = len(self), []

    def between(self, start: int, stop: int) -> list[tuple[Family, int, int]]:
        """The rows of each family that hold those calls."""
        self.file()
        rows = [(each, bisect_left(each.ids, start), bisect_left(each.ids, stop)) for each in self.families.values()]
        return [(family, first, last) for family, first, last in rows if first < last]

    def rows(self, start: int, stop: int) -> list[Call]:
        if start >= self.filed:
            return self.loose[start - self.filed : stop - self.filed]
        found: dict[int, Call] = {}
        for family, first, last in self.between(start, stop):
            ids, arguments = family.read(first, last)
            found.update(zip(ids.tolist(), [(family.rule, row) for row in rows_of(arguments, len(ids))], strict=True))
        return [found[number] for number in range(start, stop)]

    def _by_shape(self, rule: Rule, arguments: Values, size: int) -> Iterator[tuple[Family, Array | None, Values]]:
        """Each family that some rows belong to, those rows (None for all), and their arguments."""
        lengths = list(map(_lengths, arguments))
        if not any_column(lengths):
            yield self._family(rule, tuple(lengths)), None, arguments
            return
        code, example = codes_of(lengths)
        groups: Sequence[Array | None] = groups_of(code) if len(example) > 1 else [None]
        for shape, rows in zip(rows_of(take(lengths, example), len(example)), groups, strict=True):
            yield self._family(rule, shape), rows, arguments if rows is None else take(arguments, rows)

    def _family(self, rule: Rule, shape: Shape) -> Family:
        if (rule, shape) not in self.families:
            self.families[rule, shape] = Family(rule, shape, self.meter)
        return self.families[rule, shape]


def _lengths(value: Value) -> Value:
    if type(value) is Ragged:
        return integers(np.where(value.length > LONGEST_LIST, WHOLE, value.length))
    if type(value) is Coded and any(isinstance(each, tuple) for each in value.table):
        return integers(np.array(list(map(length_of, value.table)))[value.code])
    return length_of(value)
