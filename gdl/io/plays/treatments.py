"""The game that each row's parameters make."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import GdlError, Note, usage_error
from gdl.io.plays.columns import Columns
from gdl.io.plays.numbering import first_clash, first_rows, numbered
from gdl.io.plays.problems import BAD_GROUP, BAD_VALUE
from gdl.io.plays.values import is_missing, parameter_values
from gdl.model.arrays import Ints, to_fraction
from gdl.model.game import GameTree

Build = Callable[[dict[str, Any]], GameTree]
MOST_TREATMENTS = 1000


def build_games(columns: Columns, separator: str, game: GameTree, build: Build | None) -> tuple[list[GameTree], Ints]:
    """The games in rising order of their parameters, and each row's; -1 where a parameter is blank."""
    count = len(columns.named["round"].codes)
    values, ranks = {}, {}
    for name, column in columns.params.items():
        cells = parameter_values(name, column, separator, game.params[name])
        values[name] = sorted(set(cells) - {None})
        rank = {value: rank for rank, value in enumerate(values[name])}
        ranks[name] = np.array([rank.get(cell, -1) for cell in cells])[column.codes]
    if not ranks:
        return [game], np.zeros(count, int)
    rows = np.flatnonzero(np.min(list(ranks.values()), axis=0) >= 0)
    treatment = np.full(count, -1)
    treatment[rows] = numbered(*(each[rows] for each in ranks.values()))
    firsts = rows[first_rows(treatment[rows])]
    column = next(iter(columns.params.values()))
    if len(firsts) > MOST_TREATMENTS:
        message = f"the parameters have {len(firsts):,} different values, past the limit of {MOST_TREATMENTS:,} games"
        raise BAD_VALUE.error(column.place(firsts[-1]), message, "round them, or leave one out: `--column PARAMETER=`")
    games = []
    for row in firsts:
        try:
            games.append(_built(game, {name: values[name][ranks[name][row]] for name in values}, build))
        except GdlError as error:
            note = Note("the parameters are those of this row", column.place(row))
            raise type(error)(*(attrs.evolve(each, notes=(*each.notes, note)) for each in error.diagnostics)) from None
    return games or [game], treatment


def _built(game: GameTree, values: Mapping[str, Any], build: Build | None) -> GameTree:
    others = [name for name, value in values.items() if not _is_equal(value, game.params[name])]
    if not others:
        return game
    if build is None:
        message = f"the data give `{others[0]}` the value {values[others[0]]}, and the game was built with another"
        raise usage_error(message, "give the game's file in place of the model")
    return build(dict(values))


def _is_equal(value: Any, default: Any) -> bool:
    return bool(value == (to_fraction(default) if isinstance(value, Fraction) else default))


def treatment_of_plays(columns: Columns, treatment: Ints, play: Ints) -> Ints:
    """A group has one game, which any of its rows may give."""
    rows = np.flatnonzero(treatment >= 0)
    if clash := first_clash(play[rows], treatment[rows]):
        row, earlier = rows[list(clash)]
        name, column = next((name, each) for name, each in columns.params.items() if each[row] != each[earlier])
        message = f"`{name}` is both {column[earlier]} and {column[row]} for {columns.which_play(row)}"
        fix = f"give a group one value; or, if the column is not the game's parameter, add `--column {name}=`"
        raise BAD_GROUP.error(column.place(row), message, fix, [Note("the other is here", column.place(earlier))])
    of_play = np.full(play.max() + 1, -1)
    of_play[play[rows]] = treatment[rows]
    for row in np.flatnonzero(of_play[play] < 0)[:1]:
        name, column = min(columns.params.items(), key=lambda named: not is_missing(named[1][row]))
        fix = f"fill it in; or add `--column {name}=` to keep the game's own value in all rows"
        raise BAD_VALUE.error(column.place(row), f"`{name}` has no value for {columns.which_play(row)}", fix)
    return of_play


def layouts(games: Sequence[GameTree]) -> Ints:
    """A number for each game, the same for those with the same sets and choices."""
    numbers: dict[object, int] = {}
    keys = [
        (game.infoset_player.tobytes(), game.choice_start.tobytes(), *np.array(game.labels, object)[game.choice_label])
        for game in games
    ]
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
