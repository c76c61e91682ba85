"""The filled cells of the columns of actions, in a queue for each mover of each play."""

from __future__ import annotations

from collections.abc import Container, Sequence
from functools import cached_property

import attrs
import numpy as np

from gdl.diagnostics import Note, Span
from gdl.io.plays.columns import CHANCE, Columns, is_shared
from gdl.io.plays.numbering import first_clash, first_rows
from gdl.io.plays.problems import BAD_GROUP
from gdl.io.plays.roles import BY_CHANCE
from gdl.io.plays.roster import Roster
from gdl.io.plays.tables import Column
from gdl.io.plays.values import is_missing, numbers_in
from gdl.io.plays.words import Codes, Word
from gdl.model.arrays import Bools, Ints, starts_of

ANYONE = -2
"""The mover of a group's field, which belongs to whoever is to move."""


@attrs.frozen(kw_only=True, eq=False)
class Entries:
    """`row`, `word`, `play` and `mover` have an item for each entry; by queue, and then in order of play."""

    row: Ints
    word: Ints
    play: Ints
    mover: Ints
    words: list[Word]
    word_column: list[Column]
    movers: Sequence[str]
    """The players' names and then chance's, which is thus at `BY_CHANCE`."""
    starts: Ints
    """Queues + 1: each queue's first entry."""
    blank_row: Ints
    """For each queue, a row in which its mover's action is blank, or -1."""

    def queue(self, play: Ints, mover: Ints | int) -> Ints:
        return _queue(play, mover, len(self.movers))

    @cached_property
    def ever_moving(self) -> Ints:
        """The movers who have any entry."""
        return np.unique(self.mover)

    def text(self, entry: int) -> str:
        return self.words[int(self.word[entry])].text

    def place(self, entry: int) -> Span:
        return self.word_column[int(self.word[entry])].place(self.row[entry])


def _queue(play: Ints, mover: Ints | int, movers: int) -> Ints:
    return play * (movers + 1) + mover - ANYONE


def is_blank(column: Column, codes: Codes, labels: Container[str], mover: str = "") -> Bools:
    """Whether each cell says that no move was made."""
    return column.where(lambda text: is_missing(text, labels) or codes.meaning(text, mover) == "")


def find_entries(
    columns: Columns, roster: Roster, players: Sequence[str], codes: Codes, labels: Container[str], separator: str
) -> Entries:
    """A mover's entries come in the order of their columns, and then of their rows."""
    movers = [*players, CHANCE]
    role_named = {name: role for role, name in enumerate(players)} | {CHANCE: BY_CHANCE}
    with_own_column = [role_named[name] for name, _ in columns.moves if name]
    blank_row = np.full(len(roster.treatment) * (len(movers) + 1), -1)
    words: list[Word] = []
    word_column: list[Column] = []
    parts = []
    for name, column in columns.moves:
        blank = _blanks(column, roster.role, movers, codes, labels, name)
        mover = roster.role if name is None else np.full(len(blank), role_named[name])
        if is_shared(column) or (name == CHANCE and _is_common(column, roster.play, blank)):
            rows = _one_for_each_group(columns, column, roster.play, blank)
            mover = np.full(len(blank), ANYONE) if name is None else mover
        elif name == CHANCE:
            rows = np.argsort(roster.role, kind="stable")
        else:
            rows = np.flatnonzero(roster.role == mover if name else ~np.isin(mover, with_own_column))
        queues, filled = _queue(roster.play[rows], mover[rows], len(movers)), ~blank[rows]
        blank_row[queues[~filled]] = rows[~filled]
        parts.append((queues[filled], rows[filled], len(words) + column.codes[rows[filled]]))
        numbers = numbers_in(column, separator, skipped=labels)
        words += [
            Word.typed(text, column.heading) if text in labels else Word(text, number, column.heading)
            for text, number in zip(column.texts, numbers, strict=True)
        ]
        word_column += [column] * len(column.texts)
    queue, row, word = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(queue, kind="stable")
    return Entries(
        row=row[order],
        word=word[order],
        play=roster.play[row[order]],
        mover=queue[order] % (len(movers) + 1) + ANYONE,
        words=words,
        word_column=word_column,
        movers=movers,
        starts=starts_of(np.bincount(queue, minlength=len(blank_row))),
        blank_row=blank_row,
    )


def _blanks(
    column: Column, role: Ints, movers: Sequence[str], codes: Codes, labels: Container[str], mover: str | None
) -> Bools:
    if mover or "" not in codes.meanings.values():
        return is_blank(column, codes, labels, mover or "")
    by_mover = np.array([is_blank(column, codes, labels, name) for name in movers])
    blank: Bools = by_mover[role, np.arange(len(role))]
    return blank


def _is_common(column: Column, play: Ints, blank: Bools) -> bool:
    """Whether a column of chance's has one draw for a group, and not one for each member."""
    return not column.heading.startswith("player.") and not first_clash(play[~blank], column.codes[~blank])


def _one_for_each_group(columns: Columns, column: Column, play: Ints, blank: Bools) -> Ints:
    """A row of each group; one with the field filled, if any has."""
    filled = np.flatnonzero(~blank)
    if clash := first_clash(play[filled], column.codes[filled]):
        row, earlier = filled[list(clash)]
        message = f"`{column.heading}` is both {column[earlier]} and {column[row]} for {columns.which_play(row)}"
        note = Note("the other is here", column.place(earlier))
        raise BAD_GROUP.error(column.place(row), message, "give all the members of a group one value", [note])
    rows = first_rows(play)
    firsts = first_rows(play[filled])
    known = np.flatnonzero(firsts < len(filled))
    rows[known] = filled[firsts[known]]
    return rows
