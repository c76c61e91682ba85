"""Which column of a table says what."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache

import attrs

from gdl.diagnostics import GdlError, suggest, usage_error
from gdl.io.plays.problems import BAD_COLUMNS
from gdl.io.plays.tables import Column, Table
from gdl.model.arrays import Bools
from gdl.model.game import GameTree
from gdl.syntax.literals import normal
from gdl.text import listed

CHANCE = "chance"
SPELLINGS = {
    "session": ("session", "session.code", "session_id"),
    "round": ("round", "subsession.round_number", "period", "round_number"),
    "group": ("group", "group.id_in_subsession", "group_id", "pair"),
    "subject": ("subject", "participant.code", "participant.id_in_session", "subject_id", "participant"),
    "player": ("player", "player.role", "role"),
    "action": ("action", "choice"),
}
"""The headings that each column is known by, the first preferred."""
_SEAT = "player.id_in_group"
_O_TREE_SCOPES = ("session.config.", "subsession.", "group.", "player.")
_O_TREE_OWN = re.compile(r"player\.(payoff|role|id_in_group)|group\.id_in_subsession")
_O_TREE_WIDE = re.compile(r"(\w+)\.[0-9]+\.player\.id_in_group")


@attrs.frozen(eq=False)
class Columns:
    named: Mapping[str, Column]
    """`round` and `subject`, and any of `session`, `group`, `player`, oTree's `seat` and z-Tree's `treatment`."""
    moves: list[tuple[str | None, Column]]
    """The columns of actions, each with its mover; with None, the mover is whoever the row belongs to."""
    params: Mapping[str, Column]

    def take(self, kept: Bools) -> Columns:
        return Columns(
            {name: column.take(kept) for name, column in self.named.items()},
            [(mover, column.take(kept)) for mover, column in self.moves],
            {name: column.take(kept) for name, column in self.params.items()},
        )

    def when(self, row: int) -> str:
        """A row's round, for a message."""
        parts = [name for name in ("round", "treatment", "session") if name in self.named]
        return " of ".join(f"{name} {self.named[name][row]}" for name in parts)

    def who(self, row: int) -> str:
        return f"subject {self.named['subject'][row]}"

    def which_play(self, row: int) -> str:
        group = f"group {self.named['group'][row]} in " if "group" in self.named else ""
        return group + self.when(row)


def is_shared(column: Column) -> bool:
    """Whether it is a field that oTree repeats for each member of a group."""
    return column.heading.casefold().startswith(("group.", "subsession.", "session."))


def key(heading: str) -> str:
    """A heading without its case, spacing and emphasis. R turns the spaces of a heading into points."""
    return re.sub(r"[\s_*`.-]+", "", normal(heading).casefold())


def known_keys(game: GameTree, given: Iterable[str]) -> set[str]:
    """The keys of all the headings that may be read."""
    spellings = [spelling for each in SPELLINGS.values() for spelling in each]
    named = [part for heading in given for part in (heading, *heading.split(","))]
    return set(map(key, [*spellings, _SEAT, *game.params, *named])) - {""}


def find_columns(table: Table, game: GameTree, given: Mapping[str, str]) -> Columns:
    """`given` has the headings that the user named; a blank one says that there is no such column."""
    _refuse_wide(table)
    for name in given:
        if name not in (known := [*SPELLINGS, *game.players, CHANCE, *game.params]):
            raise usage_error(f"`{name}` is not a column that is read, a player or a parameter", suggest(name, known))
    if table.is_z_tree:  # a variable `Round` is the experimenter's own
        given = {"round": "Period", **given}
    column = cache(table.column)
    movers = [name for name in given if name not in SPELLINGS and name not in game.params]
    moves = [(name, position) for name in movers for position in _several(table, given[name])]
    found = {name: _find(table, SPELLINGS[name], given.get(name)) for name in SPELLINGS if name != "action"}
    for name in ("round", "subject"):
        if found[name] is None:
            raise _missing(table, name)
    if "player" not in given:
        found["seat"] = _find(table, [_SEAT])
    if table.is_z_tree:
        found["treatment"] = table.headings.index("treatment")
    own = _actions(table, given, needed=set(movers) <= {CHANCE})
    used = {*found.values(), *own, *(position for _, position in moves)}
    params = {name: _parameter(table, name, given, used) for name in game.params if name not in SPELLINGS}
    return Columns(
        {name: column(position) for name, position in found.items() if position is not None},
        [*((None, column(position)) for position in own), *((name, column(position)) for name, position in moves)],
        {name: column(position) for name, position in params.items() if position is not None},
    )


def position_of(table: Table, heading: str) -> int:
    """The column that a user names."""
    position = _find(table, [heading])
    if position is None:
        fix = suggest(heading, filter(None, table.headings))
        raise BAD_COLUMNS.error(table.header, f"there is no column `{heading}`", fix)
    return position


def _find(table: Table, spellings: Iterable[str], given: str | None = None) -> int | None:
    if given is not None:
        return position_of(table, given) if given else None
    for spelling in spellings:
        alike = [position for position, heading in enumerate(table.headings) if key(heading) == key(spelling)]
        positions = [position for position in alike if table.headings[position] == spelling] or alike
        if len(positions) > 1:
            raise BAD_COLUMNS.error(table.header, f"two columns are headed `{spelling}`", "rename one of them")
        if positions:
            return positions[0]
    return None


def _several(table: Table, headings: str) -> list[int]:
    """The columns of a mover's moves, which are listed with commas."""
    parts = [headings] if headings in table.headings else headings.split(",")
    return [position_of(table, part.strip()) for part in parts if part]


def _actions(table: Table, given: Mapping[str, str], needed: bool) -> list[int]:
    if given.get("action"):
        return _several(table, given["action"])
    if not needed:
        return []
    position = _find(table, SPELLINGS["action"], given.get("action"))
    if position is None:
        raise _missing(table, "action")
    return [position]


def _parameter(table: Table, name: str, given: Mapping[str, str], used: set[int | None]) -> int | None:
    """Case counts in a name of one letter, since a column `t` is seldom the parameter `T`."""
    if name in given:
        return _find(table, [], given[name])
    fields = [scope + name for scope in _O_TREE_SCOPES if not _O_TREE_OWN.fullmatch(scope + name)]

    def may_be(position: int, heading: str) -> bool:
        is_alike = len(name) > 1 and key(heading) == key(name)
        return position not in used and (is_alike or heading == name or heading in fields)

    headings = [heading if may_be(position, heading) else "" for position, heading in enumerate(table.headings)]
    return _find(attrs.evolve(table, headings=headings), [name, *fields])


def _missing(table: Table, name: str) -> GdlError:
    taken = {key(spelling) for spellings in SPELLINGS.values() for spelling in spellings}
    others = [heading for heading in table.headings if heading and key(heading) not in taken]
    fields = [each for each in others if each.startswith(("player.", "group.")) and not _O_TREE_OWN.fullmatch(each)]
    choices = f", one of {listed(fields or others, 16)}" if others else ""
    fix = f"add it, or name it with `--column {name}=HEADING`{choices}"
    return BAD_COLUMNS.error(table.header, f"the data have no `{name}` column", fix)


def _refuse_wide(table: Table) -> None:
    apps = dict.fromkeys(match[1] for match in map(_O_TREE_WIDE.fullmatch, table.headings) if match)
    if apps:
        message = "this is oTree's wide export, with a row for each participant and all their rounds"
        fix = f'on oTree\'s Data page, download the file of one app ({listed(apps)}) in place of "All apps"'
        raise BAD_COLUMNS.error(table.header, message, fix)
