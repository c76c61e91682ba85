"""The names and arguments of states, made on demand from columns."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdl.builder.columns.kinds import Array, Scaled, rows_of, take
from gdl.builder.columns.rows import codes_of, tabled
from gdl.builder.graph.calls import Calls
from gdl.builder.labels import kept_apart
from gdl.builder.values import Value, Values, spell, spell_call, to_python
from gdl.diagnostics import Span
from gdl.model.families import Argument, Family
from gdl.model.names import Names
from gdl.syntax.literals import write_string

LARGEST_GROUP = 1 << 16
PLAIN_STRING = re.compile(r"(?!true$|false$|-?\d)[^,()\[\]]+(\[\d+\])?")
"""Even without its quotes, such a string reads like no other value. A player's name is one."""


class Group(NamedTuple):
    """Some states of one rule."""

    word: str
    parameters: tuple[str, ...]
    span: Span | None
    ids: Array
    arguments: Values


def names_of(states: Calls) -> StateNames:
    groups, may_clash = [], False
    for family, _, size in states.between(0, len(states)):
        rule = family.rule
        parameters = tuple(each.name for each in rule.parameters)
        for start in range(0, size, LARGEST_GROUP):
            groups.append(Group(rule.name, parameters, rule.span, *family.read(start, start + LARGEST_GROUP)))
        may_clash |= "(" in rule.name or any(_has_odd_string(axis.values) for axis in family.axes)
    return StateNames(groups, len(states), may_clash)


def _has_odd_string(values: Sequence[Value]) -> bool:
    strings = {value for value in values if type(value) is str}
    items = [item for value in values if isinstance(value, tuple) for item in value]
    return not all(map(PLAIN_STRING.fullmatch, strings)) or (bool(items) and _has_odd_string(items))


class StateNames(Names):
    def __init__(self, groups: list[Group], count: int, may_clash: bool) -> None:
        self.groups, self._count, self._may_clash = groups, count, may_clash

    def __len__(self) -> int:
        return self._count

    @cached_property
    def _group(self) -> Array:
        group = np.empty(self._count, np.int32)
        for number, each in enumerate(self.groups):
            group[each.ids] = number
        return group

    def place(self, position: int) -> Span | None:
        return self.groups[int(self._group[position])].span

    def name(self, position: int) -> str:
        return self._all[position] if self._may_clash else self._spell(position, str)

    def _spell(self, position: int, string: Callable[[str], str]) -> str:
        group = self.groups[int(self._group[position])]
        word = group.word if "(" not in group.word else string(group.word)
        row = group.ids.searchsorted(np.array([position], np.int32))
        return spell_call(word, rows_of(take(group.arguments, row), 1)[0], string)

    def tolist(self) -> list[str]:
        names = np.empty(self._count, object)
        for word, _, _, ids, arguments in self.groups:
            texts = []
            for value in arguments:
                code, table = tabled(value, len(ids))
                texts.append(np.array(list(map(spell, table)), object)[code].tolist())
            names[ids] = [f"{word}({inside})" for inside in map(", ".join, zip(*texts, strict=True))] or [word]
        plain: list[str] = names.tolist()
        return kept_apart(plain, lambda position: self._spell(position, write_string)) if self._may_clash else plain

    @property
    def are_calls(self) -> bool:
        return not self._may_clash

    @cached_property
    def families(self) -> list[Family]:
        return [
            Family(word, ids, [_argument(*each, len(ids)) for each in zip(parameters, arguments, strict=True)])
            for word, parameters, _, ids, arguments in self.groups
        ]


def _argument(parameter: str, value: Value, size: int) -> Argument:
    if type(value) is Scaled:
        code, example = codes_of([value])
        return Argument(parameter, code.astype(np.int32), value.top[example].astype(np.int64))
    code, table = tabled(value, size)
    texts = list(map(spell, table))
    values = [text if isinstance(each, tuple) else to_python(each) for each, text in zip(table, texts, strict=True)]
    return Argument(parameter, code.astype(np.int32), np.array(values, object), texts)
