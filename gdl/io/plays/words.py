"""Matching actions as people write them with a game's labels."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

import attrs

from gdl.diagnostics import suggest, usage_error
from gdl.io.plays.columns import CHANCE
from gdl.io.plays.values import TRUTHS, name_in
from gdl.io.tables.reading import undefused
from gdl.syntax.literals import NUMERAL, normal, numeral_value

_ONE_ARGUMENT = re.compile(r"\w+\(([^,()]+)\)")
_NEGATION = re.compile(r"not?|non|never")


@attrs.frozen
class Codes:
    """What the user says that cells mean: `1` → `rock`, or for one mover `Row.1` → `up`. Blank means no move."""

    meanings: Mapping[str, str]

    @classmethod
    def of(cls, labels: Mapping[object, object]) -> Codes:
        return cls({name_in(str(code)): "" if label is None else str(label) for code, label in labels.items()})

    def check(self, labels: Iterable[str], players: Sequence[str]) -> None:
        """A slip in a label would leave its code to be read as itself."""
        actions = tuple(sorted(labels))
        for code, meaning in self.meanings.items():
            known = (*players, CHANCE) if code.startswith("player.") else actions
            if meaning and not any(Word.typed(meaning).position([each]) == 0 for each in known):
                noun = "player" if code.startswith("player.") else "action"
                raise usage_error(
                    f"`{code}` is to mean `{meaning}`, but there is no such {noun}", suggest(meaning, known)
                )

    def meaning(self, text: str, scope: str = "") -> str | None:
        code = name_in(text)
        return self.meanings.get(f"{scope}.{code}", self.meanings.get(code))


@attrs.frozen
class Word:
    """An action as a cell has it."""

    text: str
    number: Fraction | None = None
    heading: str = ""

    @classmethod
    def typed(cls, text: str, heading: str = "") -> Word:
        """One that is spelt as the language spells labels, whatever a file's decimal mark."""
        return cls(text, _number(text), heading)

    def position(self, labels: Sequence[str]) -> int:
        """The one label that it stands for, by the strictest reading that fits any; or -1."""
        text = normal(self.text)
        readings = [
            (_same, text),
            (_same, undefused(text)),
            (_number, self.number),
            (_loose, _loose(undefused(text))),
            (_argument, self.number),
            (_rounded, _digits(self.number)),
            (_truth, _truth(text)),
        ]
        for reading, value in readings:
            if value is not None and (positions := _index(tuple(labels), reading).get(value)):
                return positions[0] if len(positions) == 1 else -1
        return self._answer(labels)

    def _answer(self, labels: Sequence[str]) -> int:
        """Under a heading such as `accepted`, true is the action `accept`, and false is the only other one."""
        truth = _truth(self.text)
        words = re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", self.heading.rpartition(".")[2]).casefold())
        if truth is None or len(labels) != 2 or any(map(_NEGATION.fullmatch, words)):
            return -1
        named = [
            position
            for position, label in enumerate(map(str.casefold, labels))
            if len(label) > 1 and {label, label + "s", label + "d", label + "ed"} & set(words[-1:])
        ]
        return -1 if len(named) != 1 else named[0] if truth else 1 - named[0]


@lru_cache(maxsize=256)
def _index(labels: tuple[str, ...], reading: Callable[[str], object]) -> dict[object, list[int]]:
    positions: dict[object, list[int]] = {}
    for position, label in enumerate(labels):
        positions.setdefault(reading(label), []).append(position)
    return positions


def _same(label: str) -> str:
    return label


def _loose(label: str) -> str:
    return "".join(label.casefold().split())


def _number(label: str) -> Fraction | None:
    value = numeral_value(label) if len(label) < 200 and NUMERAL.fullmatch(label) and "e" not in label.lower() else None
    return None if value is None else Fraction(value)


def _argument(label: str) -> Fraction | None:
    """The 5 of `send(5)`."""
    call = _ONE_ARGUMENT.fullmatch(label)
    return _number(call[1]) if call else None


def _rounded(label: str) -> str | None:
    return _digits(_number(label) or _argument(label))


def _digits(number: Fraction | None) -> str | None:
    """As much of a fraction as is left when a program has written it as a decimal."""
    return None if number is None or number.denominator == 1 else f"{float(number):.6g}"


def _truth(label: str) -> bool | None:
    return TRUTHS.get(name_in(label).casefold())
