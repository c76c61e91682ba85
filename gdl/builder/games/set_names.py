"""The names of information sets."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from gdl.builder.games.information import Histories
from gdl.builder.games.sights import SHOWN, Event
from gdl.builder.labels import kept_apart
from gdl.builder.values import Values, spell
from gdl.model.arrays import Ints
from gdl.model.game import GameTree
from gdl.model.names import Names
from gdl.syntax.literals import write_string

LONGEST_IN_FULL = 30
RUNS_SHOWN = 8


class _Speller:
    """Spells histories, each in a time that does not grow with its length."""

    def __init__(self, histories: Histories, events: list[str]) -> None:
        self.before, self.event, self.length = (memoryview(np.ascontiguousarray(each)) for each in histories)  # type: ignore[arg-type]
        self.events = events
        self.short: dict[int, str] = {}

    @cached_property
    def before_run(self) -> list[int]:
        """For each history, the one before its last run of one event."""
        before_run = [0]
        for before, event in zip(self.before[1:], self.event[1:], strict=True):
            before_run.append(before_run[before] if before and self.event[before] == event else before)
        return before_run

    def __call__(self, history: int) -> str:
        if self.length[history] > LONGEST_IN_FULL:
            return self.abbreviated(history)
        before, last = self.before[history], self.events[self.event[history]]
        if not before:
            return last
        if before not in self.short:
            self.short[before] = self(before)
        return f"{self.short[before]}, {last}"

    def abbreviated(self, history: int) -> str:
        length, before_run = self.length, self.before_run
        parts: list[str] = []
        while history and len(parts) < RUNS_SHOWN:
            count, text = length[history] - length[before_run[history]], self.events[self.event[history]]
            parts.append(text if count == 1 else f"{text} ×{count}")
            history = before_run[history]
        return ", ".join([f"… {length[history]} more …"] * bool(history) + parts[::-1])


@attrs.define(eq=False, repr=False, slots=False)
class SetNames(Names):
    players: tuple[str, ...]
    labels: list[str]
    events: list[Event]
    knowledge: list[Values]
    histories: dict[int, Histories]
    player: Ints
    history: Ints
    knows: Ints
    never_clash: bool
    """Whether short names are sure to differ, so that one can be made without making them all."""

    def __len__(self) -> int:
        return len(self.player)

    def __getstate__(self) -> dict[str, Any]:
        return attrs.asdict(self, recurse=False)

    def name(self, position: int) -> str:
        return self._one(position, self._plain, str) if self._are_short else self._all[position]

    def tolist(self) -> list[str]:
        return list(self._all)

    @cached_property
    def _are_short(self) -> bool:
        return self.never_clash and all(each.length.max() <= LONGEST_IN_FULL for each in self.histories.values())

    @cached_property
    def _all(self) -> list[str]:
        spellers = self._spellers(self._event)
        columns = zip(self.player.tolist(), self.history.tolist(), self.knows.tolist(), strict=True)
        names = [self._spell(player, history, knows, spellers, str) for player, history, knows in columns]
        if self._are_short:
            return names
        spellers = self._spellers(self._event_in_full)
        return kept_apart(names, lambda position: self._one(position, spellers, write_string))

    @cached_property
    def _plain(self) -> dict[int, _Speller]:
        return self._spellers(self._event)

    def _spellers(self, event: Callable[[Event], str]) -> dict[int, _Speller]:
        texts = list(map(event, self.events))
        shared = {id(each): _Speller(each, texts) for each in self.histories.values()}
        return {player: shared[id(each)] for player, each in self.histories.items()}

    def _one(self, position: int, spellers: dict[int, _Speller], string: Callable[[str], str]) -> str:
        player, history, knows = (int(each[position]) for each in (self.player, self.history, self.knows))
        return self._spell(player, history, knows, spellers, string)

    def _spell(
        self, player: int, history: int, knows: int, spellers: dict[int, _Speller], string: Callable[[str], str]
    ) -> str:
        name = self.players[player]
        if knows >= 0:
            return f"{name} knows {', '.join([spell(value, string) for value in self.knowledge[knows]]) or '()'}"
        return f"{name} after {spellers[player](history)}" if history else name

    def _event(self, event: Event) -> str:
        return _joined([self.labels[label] for _, label in event])

    def _event_in_full(self, event: Event) -> str:
        movers = {GameTree.CHANCE: "chance", SHOWN: "show", **dict(enumerate(self.players))}
        return _joined([f"{movers[mover]}: {_guarded(self.labels[label])}" for mover, label in event])


def _joined(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"


def is_one_word(label: str) -> bool:
    """Whether a label cannot be read as several: its commas are all inside its one pair of parentheses."""
    word, bracket, inside = label.partition("(")
    closed = inside.find(")") == len(inside) - 1 >= 0
    return "," not in word and ")" not in word and (closed or not bracket)


def _guarded(label: str) -> str:
    return label if is_one_word(label) else write_string(label)
