"""From the data of an experiment to `Plays`."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import Span, suggest, usage_error
from gdl.io.plays.columns import CHANCE, Columns, find_columns, key, known_keys, position_of
from gdl.io.plays.entries import Entries, find_entries, is_blank
from gdl.io.plays.numbering import first_rows, numbered
from gdl.io.plays.problems import BAD_VALUE, NO_PLAYS
from gdl.io.plays.roles import find_roles
from gdl.io.plays.roster import Roster, find_roster
from gdl.io.plays.sources import open_table
from gdl.io.plays.tables import Table
from gdl.io.plays.treatments import Build, build_games, layouts
from gdl.io.plays.values import LAST_ROUND, is_missing, name_in, names_by_number, numbered_names, rounds_in
from gdl.io.plays.walking import Walk, Walked
from gdl.io.plays.words import Codes
from gdl.model.arrays import Bools
from gdl.model.game import GameTree
from gdl.model.plays import Moves, Plays
from gdl.text import shortened


def read_plays(
    data: Any,
    game: GameTree,
    *,
    build: Build | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Mapping[Any, Any] | None = None,
    where: Mapping[str, Any] | None = None,
) -> Plays:
    """The plays of a game in a CSV, z-Tree or Parquet file, or in a pandas or Polars frame.

    `build(values)` makes the game again with the parameters that columns give. `columns` has the headings of
    columns that are called otherwise, `labels` the actions that codes stand for, and `where` the value that a
    column must have in the rows to be read. Warnings are not issued, but left in the result.
    """
    if not isinstance(game, GameTree):
        raise usage_error(f"the data of an experiment need a game tree, and this is {game.noun}")
    given, where, codes = _headings(columns or {}), where or {}, Codes.of(labels or {})
    known = known_keys(game, [*given.values(), *where])
    table = open_table(data, lambda headings: len(known.intersection(map(key, headings))))
    found = find_columns(table, game, given)
    found = found.take(_chosen(table, where, len(found.named["round"].codes)))
    found = _played(found, codes, set(game.labels), table.header)
    games, treatment = build_games(found, table.separator, game, build)
    roles = find_roles(found, games, codes, table.header)
    roster = find_roster(found, roles, games, treatment, table.header)
    offered = {label for each in games for label in each.labels}
    codes.check(offered, roles.players)
    entries = find_entries(found, roster, roles.players, codes, offered, table.separator)
    # z-Tree has no blanks: a variable that was never set is 0.
    walked = Walk(found, roster, entries, codes, games).run(unset="0" if table.is_z_tree else None)
    if not walked.is_whole.any():
        raise NO_PLAYS.error(table.header, "a blank action cuts every play short", "check the column of actions")
    plays = _plays(found, games, roster, entries, walked, symmetric=roles.of_row is None)
    return attrs.evolve(plays.select(walked.is_whole), warnings=roles.warnings + roster.warnings + walked.warnings)


def _headings(columns: Mapping[str, Any]) -> dict[str, str]:
    """From Python, several headings may come as a list, and none as None."""
    return {name: ",".join(map(str, _items(headings))) for name, headings in columns.items()}


def _items(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set | range) else [] if value is None else [value]


def _chosen(table: Table, where: Mapping[str, Any], count: int) -> Bools:
    kept = np.ones(count, bool)
    for heading, values in where.items():
        column = table.column(position_of(table, heading))
        names = np.array([name_in(text).casefold() for text in column.texts], object)
        wanted = [str(each) for each in _items(values)]
        if isinstance(values, str) and values not in column.texts:
            wanted = values.split(",")
        matches = np.zeros(len(names), bool)
        for value in wanted:
            is_value = names == name_in(value.strip()).casefold()
            if not is_value.any():
                message = f"no row has `{value}` in the column `{column.heading}`"
                raise NO_PLAYS.error(table.header, message, suggest(value, filter(None, column.texts)))
            matches |= is_value
        kept &= matches[column.codes]
    return kept


def _played(columns: Columns, codes: Codes, labels: Container[str], header: Span) -> Columns:
    """The rows that have a move, and the other rows of their groups, whose members may have had none to make."""
    has_move = ~np.all([is_blank(column, codes, labels) for _, column in columns.moves], axis=0)
    if not has_move.any():
        raise NO_PLAYS.error(
            header, "no row has an action", "write a row for each move, or check the column of actions"
        )
    round = rounds_in(columns.named["round"])
    for row in np.flatnonzero(has_move & (round > LAST_ROUND))[:1]:
        column = columns.named["round"]
        message = (
            f"the round `{shortened(column[row])}` is not a whole number" if column[row] else "this row has no round"
        )
        raise BAD_VALUE.error(
            column.place(row), message, "write its number, or remove the row if it is a total or note"
        )
    if has_move.all():
        return columns
    keys = [numbered_names(columns.named[name]) for name in ("session", "treatment", "group") if name in columns.named]
    group = numbered(round, *keys)
    is_member = ~columns.named["subject"].where(is_missing)
    if "player" in columns.named:
        is_member |= columns.named["player"].where(lambda text: text.casefold() == CHANCE)
    return columns.take(has_move | (is_member & np.isin(group, group[has_move])))


def _plays(
    columns: Columns, games: Sequence[GameTree], roster: Roster, entries: Entries, walked: Walked, symmetric: bool
) -> Plays:
    """A person who plays games with other sets or choices is a new subject in each, with a new memory."""
    is_human = roster.person >= 0
    subject = np.full(len(is_human), -1)
    subject[is_human] = numbered(roster.person[is_human], layouts(games)[roster.treatment[roster.play[is_human]]])
    seats = np.where(roster.seat_rows >= 0, subject[roster.seat_rows], -1)
    row = first_rows(roster.play)
    session = columns.named.get("session")

    def place(move: int) -> Span:
        if walked.entry[move] >= 0:
            return entries.place(walked.entry[move])
        return columns.named["subject"].place(roster.seat_rows[walked.play[move], walked.role[move]])

    return Plays(
        games=tuple(games),
        sessions=names_by_number(session, roster.session) if session else ["1"],
        subjects=names_by_number(columns.named["subject"].take(is_human), subject[is_human]),
        symmetric=symmetric,
        treatment=roster.treatment,
        session=roster.session[row],
        round=roster.round[row],
        end=walked.end,
        seats=seats,
        known_moves=Moves(play=walked.play, subject=seats[walked.play, walked.role], choice=walked.choice),
        place=place,
    )
