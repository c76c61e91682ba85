"""The memories of a run's subjects, where players have different rules or roles have many subjects."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import GdlError
from gdl.learning.episodes import health
from gdl.learning.episodes.minds import Mind, united
from gdl.learning.episodes.training import Records, Training
from gdl.model.arrays import Bools, Floats
from gdl.model.game import GameTree
from gdl.model.views import ByChoice, View
from gdl.text import listed


@attrs.frozen(eq=False)
class Part:
    """Players who learn by one rule. Each table has a whole memory of that rule, of which they use their own menus."""

    mind: Mind
    players: tuple[int, ...]
    offset: int
    """Where that memory starts among a table's records."""

    @property
    def records(self) -> slice:
        return slice(self.offset, self.offset + self.mind.layout.size)

    @cached_property
    def points(self) -> Bools:
        return np.isin(self.mind.layout.model.point_player, self.players)

    @cached_property
    def choices(self) -> Bools:
        return np.asarray(self.points[self.mind.layout.model.choice_point])

    @property
    def names(self) -> list[str]:
        return [self.mind.layout.model.players[player] for player in self.players]


def parts_of(roles: Sequence[tuple[Mind, tuple[int, ...]]]) -> list[Part]:
    """For a tree, from each rule and its players."""
    parts: list[Part] = []
    for mind, players in roles:
        for sharing in [(player,) for player in players] if mind.is_personal else [players]:
            parts.append(Part(mind, sharing, parts[-1].records.stop if parts else 0))
    return parts


@attrs.frozen(eq=False)
class Room:
    """A `Reader`. Each rule's methods see every subject as a run, and what they give is pooled by role.

    In a tree, the parts' memories lie side by side. In a stochastic game they share one, choice by choice.
    """

    model: Any
    parts: Sequence[Part]
    tables: int = 1

    @property
    def minds(self) -> list[Mind]:
        """The distinct rules. A seat's `seat_rule` is a place in this."""
        return list(dict.fromkeys(part.mind for part in self.parts))

    @property
    def _is_shared(self) -> bool:
        return not isinstance(self.model, GameTree)

    @cached_property
    def first(self) -> Records:
        """The records that a table starts with. They have the fields of all the rules."""
        kinds = [part.mind.first.dtype for part in self.parts]
        fields = united((name, kind[name]) for kind in kinds for name in kind.names or ())
        first = np.zeros(max(part.records.stop for part in self.parts), fields)
        for part in self.parts:
            own = part.choices if self._is_shared else slice(None)
            for name in part.mind.first.dtype.names or ():
                first[name][part.records][own] = part.mind.first[name][own]
        return first

    def first_seats(self, record: np.dtype[np.void]) -> Records:
        """Those that a table starts with. A player who never moves has no say in when a run ends."""
        seats = np.zeros(len(self.model.players), record)
        seats["done"] = 1
        for part in self.parts:
            for name, value in {"done": 0, "seat_rule": self.minds.index(part.mind), **part.mind.kept}.items():
                seats[name][list(part.players)] = value
        return seats

    def views(self, memory: Records, seats: Records) -> Iterator[tuple[Part, Records, Records]]:
        """Each part, with subjects × its own records, and subjects × seats. A run's subjects are together."""
        rows = len(memory) * self.tables
        memory, seats = memory.reshape(rows, -1), seats.reshape(rows, -1)
        for part in self.parts:
            own, first = memory, part.mind.first
            if len(self.parts) > 1:
                own = np.empty((rows, len(first)), first.dtype)
                for name in first.dtype.names or ():
                    own[name] = memory[name][:, part.records]
            if self._is_shared:
                own[:, ~part.choices] = first[~part.choices]
            yield part, own, seats if self._is_shared else seats[:, part.players[0], None]

    def require_unstuck(self, training: Training) -> None:
        if stuck := training.stuck():
            run = slice(stuck.run, stuck.run + 1)
            self.require_sound(training.memory(run), training.seats[run], stuck.run)
            seat = self.model.choice_player[stuck.record] if self._is_shared else stuck.seat
            mind = self.minds[training.seats["seat_rule"][stuck.run, seat]]
            raise health.bad_choice(mind.layout, mind.rules, stuck.record)

    def require_sound(self, memory: Records, seats: Records, first_run: int) -> None:
        for part, own, own_seats in self.views(memory, seats):
            try:
                part.mind.require_sound(own, own_seats, first_run)
            except GdlError:
                for row in range(len(own)):  # to name the run, and not the subject's row
                    part.mind.require_sound(own[row, None], own_seats[row, None], first_run + row // self.tables)

    def measure(self, memory: Records, seats: Records) -> Mapping[str, Floats]:
        pooled: dict[str, Floats] = {}
        for part, own, own_seats in self.views(memory, seats):
            for name, rows in part.mind.measure(own, own_seats).items():
                means = _known_mean(rows.reshape(len(memory), self.tables, *rows.shape[1:]))
                if rows.ndim > 1:
                    pooled[name] = np.where(part.choices, means, pooled.get(name, np.nan))
                else:
                    pooled["_".join([name, *part.names]) if len(self.parts) > 1 else name] = means
        return pooled

    def report(self, memory: Records, seats: Records) -> Mapping[str, Any]:
        found: dict[str, dict[Part, Any]] = {}
        for part, own, own_seats in self.views(memory, seats):
            for key, entry in part.mind.report(own, own_seats).items():
                found.setdefault(key, {})[part] = entry
        if len(self.parts) == 1:
            return {key: entries[self.parts[0]] for key, entries in found.items()}
        return {key: self._merged(entries) for key, entries in found.items()}

    def _merged(self, entries: Mapping[Part, Any]) -> Any:
        """Numbers by choice make one view, and anything else is listed by player."""
        if all(isinstance(entry, ByChoice) for entry in entries.values()):
            numbers = np.select([part.choices for part in entries], [view.array for view in entries.values()], np.nan)
            points = np.flatnonzero(np.any([part.points for part in entries], axis=0))
            view = next(iter(entries.values()))
            return ByChoice(self.model, numbers, points, title=view.title, column=view.column)
        return {name: self._own(entry, name) for part, entry in entries.items() for name in part.names}

    def _own(self, entry: Any, player: str) -> Any:
        is_by_player = isinstance(entry, Mapping) and not isinstance(entry, View) and player in entry
        return entry[player] if is_by_player and set(entry) <= set(self.model.players) else entry

    def fields(self, memory: Records, seats: Records) -> Mapping[str, NDArray[Any]]:
        fields: dict[str, NDArray[Any]] = {}
        for part, own, own_seats in self.views(memory, seats):
            for name, rows in part.mind.fields(own, own_seats).items():
                by_run = rows.reshape(len(memory), self.tables, *rows.shape[1:]) if self.tables > 1 else rows
                keys = [f"{player}.{name}" for player in part.names] if len(self.parts) > 1 else [name]
                fields |= dict.fromkeys(keys, by_run)
        return fields

    def notes(self) -> list[str]:
        """Where the rules differ, a note that names none of its players says whose it is."""
        notes = []
        for mind in self.minds:
            names = [name for part in self.parts if part.mind is mind for name in part.names]
            for note in mind.notes():
                is_clear = len(self.minds) == 1 or f" {names[0]} " in note
                notes.append(note if is_clear else f"For {listed(names)}, {note}")
        return notes


def _known_mean(numbers: Floats) -> Floats:
    """Over the second axis, leaving out NaN."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(numbers, axis=1) / (~np.isnan(numbers)).sum(axis=1))
