"""Which player each row belongs to."""

from collections.abc import Sequence

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, Span, suggest
from gdl.io.plays.columns import CHANCE, Columns
from gdl.io.plays.problems import ASSUMED, BAD_VALUE, NOT_SYMMETRIC
from gdl.io.plays.symmetry import asymmetry
from gdl.io.plays.tables import Column
from gdl.io.plays.values import is_missing, name_in
from gdl.io.plays.words import Codes, Word
from gdl.model.arrays import Ints
from gdl.model.game import GameTree
from gdl.text import listed

BY_CHANCE = -1
_UNKNOWN = -2


@attrs.frozen(eq=False)
class Roles:
    players: tuple[str, ...]
    of_row: Ints | None
    """Each row's position in `players`, or `BY_CHANCE`. None if the game is symmetric and seats do not matter."""
    warnings: tuple[Diagnostic, ...] = ()


def find_roles(columns: Columns, games: Sequence[GameTree], codes: Codes, header: Span) -> Roles:
    players = max((game.players for game in games), key=len)
    if any(game.players != players[: len(game.players)] for game in games):
        raise BAD_VALUE.error(header, "the parameters change the players' names", "fit each treatment by itself")
    player, seat = columns.named.get("player"), columns.named.get("seat")
    if player and not player.where(is_missing).all():
        roles = _roles(player, players, codes)
        if seat and (roles == _UNKNOWN).all():
            return _by_seat(player, seat, games[0], players)
        return Roles(players, _checked(player, roles, games[0], players))
    has_own_columns = any(mover in players for mover, _ in columns.moves)
    reason = "each has their own column" if has_own_columns else next(filter(None, map(asymmetry, games)), None)
    if reason is None:
        return Roles(players, None)
    if seat:
        return Roles(players, _checked(seat, _roles(seat, players, codes), games[0], players))
    if len(players) == 1:  # chance's rows are then those with no subject
        return Roles(players, np.where(columns.named["subject"].where(is_missing), BY_CHANCE, 0))
    fix = f"add a `player` column that holds {listed(players)}; or name it with `--column player=HEADING`"
    raise NOT_SYMMETRIC.error(header, f"the data give no roles, and the players are not alike: {reason}", fix)


def _roles(column: Column, players: Sequence[str], codes: Codes) -> Ints:
    """A player is given by name, or by their place from 1."""

    def role(text: str) -> int:
        text = codes.meanings.get(f"player.{name_in(text)}", text)
        places = [str(place) for place in range(1, len(players) + 1)]
        if (position := Word(name_in(text)).position(players)) >= 0:
            return position
        if text.casefold() in (CHANCE, "nature"):
            return BY_CHANCE
        return places.index(name_in(text)) if name_in(text) in places else _UNKNOWN

    return np.array(list(map(role, column.texts)))[column.codes]


def _checked(column: Column, roles: Ints, game: GameTree, players: Sequence[str]) -> Ints:
    """The moves of a player whose policy is fixed have become chance's."""
    for row in np.flatnonzero(roles == _UNKNOWN)[:1]:
        text, fix = column[row], suggest(column[row], [*players, CHANCE])
        if text:
            fix += f" (`--label player.{name_in(text)}=PLAYER` says whom a code stands for)"
        message = f"the game has no player `{text}`" if text else "this row has no player"
        raise BAD_VALUE.error(column.place(row), message, fix)
    fixed = [players.index(name) for names in game.fixed.values() for name in names]
    return np.where(np.isin(roles, fixed), BY_CHANCE, roles)


def _by_seat(player: Column, seat: Column, game: GameTree, players: tuple[str, ...]) -> Roles:
    """For an oTree app whose roles have other names than the game's players."""
    roles = _checked(seat, _roles(seat, players, Codes({})), game, players)
    pairs = [f"`{player[int(np.argmax(roles == role))]}` is {players[role]}" for role in np.unique(roles[roles >= 0])]
    message = f"the roles are not the game's players, so they go by `{seat.heading}`: {listed(pairs)}"
    fix = f"if that is wrong, say who each is, as in `--label player.{player[0]}=PLAYER`"
    return Roles(players, roles, (ASSUMED.at(player.place(0), message, fix),))
