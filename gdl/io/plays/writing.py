"""Plays as the table that `reading` reads: a row for each move."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from gdl.files import PathLike, check_writable, format_of
from gdl.io.results.columns import BLANK, TABLE_SUFFIXES, Column, Columns, frame_of, save_table
from gdl.io.writing import write_number
from gdl.model.arrays import Ints, starts_of
from gdl.model.plays import Plays, node_movers

if TYPE_CHECKING:
    import polars as pl


def check_log_path(path: PathLike, keep: Iterable[PathLike]) -> None:
    """Fail now, not after a long run, if `write_plays` would."""
    format_of(path, TABLE_SUFFIXES)
    check_writable(path, keep)


def write_plays(plays: Plays, path: PathLike) -> None:
    """Write a row for each move, as CSV or Parquet."""
    save_table(_columns(plays), path, {source for game in plays.games for source in game.sources})


def plays_frame(plays: Plays) -> pl.DataFrame:
    """A Polars frame with a row for each move."""
    return frame_of(_columns(plays))


def _columns(plays: Plays) -> Columns:
    play, mover, label = _moves(plays)
    treatment = plays.treatment[play]
    first_label = starts_of([len(game.labels) for game in plays.games])
    subject = np.where(mover >= 0, plays.seats[play, mover], BLANK)
    columns = {
        "session": Column(list(plays.sessions), str, plays.session[play]),
        "round": Column.of(plays.round[play]),
        "group": Column.of(_groups(plays)[play]),
        "subject": Column(list(plays.subjects), str, subject),
        "player": Column(["chance", *plays.players], str, mover + 1),
        "action": Column([each for game in plays.games for each in game.labels], str, first_label[treatment] + label),
    }
    for name in plays.games[0].params:
        cells = [_cell(game.params[name]) for game in plays.games]
        if None not in cells and name not in columns:
            columns[name] = Column(cells, str, treatment)
    if not plays.has_groups:
        del columns["group"]
    if plays.symmetric:
        del columns["player"]
    return columns


def _moves(plays: Plays) -> tuple[Ints, Ints, Ints]:
    """The play, mover and label of each row. Chance is the mover -1."""
    if plays.has_groups:
        play, index = plays.steps()
        movers = [node_movers(game)[game.parent] for game in plays.games]
        labels = [game.node_label for game in plays.games]
    else:
        play, index = plays.moves.play, plays.moves.choice
        movers = [game.infoset_player[game.choice_point] for game in plays.games]
        labels = [game.choice_label for game in plays.games]
    return play, plays.gather(movers, play, index), plays.gather(labels, play, index)


def _groups(plays: Plays) -> Ints:
    """Each play's place in its round, from 1."""
    numbers = np.arange(len(plays))
    goes_on = (plays.round == np.roll(plays.round, 1)) & (plays.session == np.roll(plays.session, 1))
    groups: Ints = 1 + numbers - np.maximum.accumulate(np.where(goes_on, 0, numbers))
    return groups


def _cell(value: Any) -> str | None:
    """A parameter's value, if a cell can hold it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Real):
        return write_number(value)  # type: ignore[arg-type]
    return value if isinstance(value, str) and value and value == value.strip() else None
