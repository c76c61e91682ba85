"""Who played whom, and when."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, GdlError, Note, Span
from gdl.io.plays.columns import Columns
from gdl.io.plays.numbering import first_clash, first_rows, numbered
from gdl.io.plays.problems import ASSUMED, BAD_COLUMNS, BAD_GROUP, BAD_VALUE, NO_PLAYS, REPEATED_ROUND
from gdl.io.plays.roles import BY_CHANCE, Roles
from gdl.io.plays.symmetry import is_one_move
from gdl.io.plays.treatments import treatment_of_plays
from gdl.io.plays.values import numbered_names, rounds_in
from gdl.model.arrays import Bools, Ints, starts_of
from gdl.model.game import GameTree
from gdl.text import counted, listed


@attrs.frozen(kw_only=True, eq=False)
class Roster:
    """`session`, `round`, `person`, `play` and `role` have an item for each row."""

    session: Ints
    round: Ints
    person: Ints
    """Numbered across sessions; -1 for chance."""
    play: Ints
    """Numbered in order of session, round and group."""
    role: Ints
    treatment: Ints
    """For each play."""
    seat_rows: Ints
    """Plays × players: the first row of the subject in each role, or -1."""
    has_groups: bool
    warnings: tuple[Diagnostic, ...]


def find_roster(columns: Columns, roles: Roles, games: Sequence[GameTree], treatment: Ints, header: Span) -> Roster:
    """`treatment` is each row's position in `games`, or -1."""
    count = len(treatment)
    is_human = np.ones(count, bool) if roles.of_row is None else roles.of_row != BY_CHANCE
    if not is_human.any():
        raise NO_PLAYS.error(header, "all the moves are chance's", "add the subjects' rows")
    _check_filled(columns, is_human)
    session = _names(columns, "session")
    round, warnings = _run_on(columns, session, rounds_in(columns.named["round"]))
    moment = numbered(session, numbered(round))
    person = np.full(count, -1)
    person[is_human] = numbered(session[is_human], _names(columns, "subject")[is_human])
    group = _groups(columns, roles, games, session, person, header)
    play = numbered(moment, person if group is None else group)
    _check_once(columns, roles, games, moment, person, play)
    of_play = treatment_of_plays(columns, treatment, play)
    role = _free_seats(play, games, of_play) if roles.of_row is None else roles.of_row
    for row in np.flatnonzero(role >= np.array([len(game.players) for game in games])[of_play[play]])[:1]:
        size = counted(len(games[of_play[play[row]]].players), "player")
        message = f"{columns.who(row)} is one too many in {columns.which_play(row)}: the game has {size}"
        fix = "give each group of a round its own number, or name the right column with `--column group=HEADING`"
        raise BAD_GROUP.error(columns.named["subject"].place(row), message, fix)
    return Roster(
        session=session,
        round=round,
        person=person,
        play=play,
        role=role,
        treatment=of_play,
        seat_rows=_seat_rows(columns, roles.players, play, role, person),
        has_groups=group is not None,
        warnings=warnings,
    )


def _names(columns: Columns, name: str) -> Ints:
    """Without the column, all rows have one name."""
    column = columns.named.get(name)
    return numbered_names(column) if column else np.zeros(len(columns.named["round"].codes), int)


def _check_filled(columns: Columns, is_human: Bools) -> None:
    for name in ("session", "group", "subject"):
        if (column := columns.named.get(name)) and "" in column.texts:
            is_blank = column.codes == column.texts.index("")
            for row in np.flatnonzero(is_blank & is_human if name == "subject" else is_blank)[:1]:
                fix = f"fill it in, even if it repeats the row above; or, for no such column, add `--column {name}=`"
                raise BAD_VALUE.error(column.place(row), f"this row has no {name}", fix)


def _run_on(columns: Columns, session: Ints, round: Ints) -> tuple[Ints, tuple[Diagnostic, ...]]:
    """z-Tree starts each treatment's periods again. A session's subjects stay, so its rounds are numbered on."""
    part = numbered(session, _names(columns, "treatment"))
    firsts = first_rows(part)
    later = np.flatnonzero(np.diff(session[firsts]) == 0) + 1
    if not len(later):
        return round, ()
    lowest, highest, shift = round[firsts], round[firsts], np.zeros(len(firsts), int)
    np.minimum.at(lowest, part, round)
    np.maximum.at(highest, part, round)
    for each in later:
        shift[each] = highest[each - 1] + shift[each - 1] + 1 - lowest[each]
    column, row = columns.named["treatment"], firsts[later[0]]
    message = f"z-Tree's treatments {listed(column.texts)} are read as one run of rounds, with what is learnt kept"
    fix = f"to read one alone, add `--where treatment={column[row]}`"
    return round + shift[part], (ASSUMED.at(column.place(row), message, fix),)


def _groups(
    columns: Columns, roles: Roles, games: Sequence[GameTree], session: Ints, person: Ints, header: Span
) -> Ints | None:
    """Each row's group within its round; None if that is unknown, and one simultaneous move does without."""
    size = len(roles.players)
    if size == 1 and person.min() >= 0:  # z-Tree and oTree put all those who play alone in one group
        return numbered(_names(columns, "group"), person)
    if "group" in columns.named:
        return _names(columns, "group")
    can_do_without = all(map(is_one_move, games)) and person.min() >= 0
    people = np.bincount(session[person >= 0][first_rows(person[person >= 0])])
    has_all_roles = roles.of_row is None or len(np.unique(roles.of_row)) == size
    if (people == size).all() and has_all_roles if can_do_without else (people <= size).all():
        return np.zeros_like(session)
    if can_do_without:
        return None
    fix = "add a `group` column, or name it with `--column group=HEADING`"
    raise BAD_COLUMNS.error(header, "the data do not say who played together in each round", fix)


def _check_once(
    columns: Columns, roles: Roles, games: Sequence[GameTree], moment: Ints, person: Ints, play: Ints
) -> None:
    """In a round a subject has one seat; and one row, if the game is one move."""
    rows = np.flatnonzero(person >= 0)
    has_one_row = roles.of_row is None or all(map(is_one_move, games))
    seat = rows if has_one_row or roles.of_row is None else numbered(play[rows], roles.of_row[rows])
    if clash := first_clash(numbered(moment[rows], person[rows]), seat):
        row, earlier = rows[list(clash)]
        in_two_roles = roles.of_row is not None and roles.of_row[row] != roles.of_row[earlier]
        raise played_twice(columns, row, earlier, bool(in_two_roles))


def played_twice(columns: Columns, row: int, earlier: int, in_two_roles: bool = False) -> GdlError:
    fix = "remove one of the rows, or correct its round"
    if in_two_roles:
        fix += "; if each role has its own subject 1, number them across the roles"
    elif "session" in columns.named:
        fix += "; if two files were joined, give their sessions different names"
    else:
        fix += "; if these are two sessions, name their column with `--column session=HEADING`"
    subject = columns.named["subject"]
    note = Note("the first time is here", subject.place(earlier))
    return REPEATED_ROUND.error(subject.place(row), f"{columns.who(row)} plays {columns.when(row)} twice", fix, [note])


def _free_seats(play: Ints, games: Sequence[GameTree], treatment: Ints) -> Ints:
    """The rows of a group take the seats of a symmetric game in turn."""
    order = np.argsort(play, kind="stable")
    turn = np.empty_like(play)
    turn[order] = np.arange(len(play)) - starts_of(np.bincount(play))[play[order]]
    size = max(len(game.players) for game in games)
    movers = np.array([[*game.infoset_player, *range(len(game.players), size + 1)] for game in games])
    seats: Ints = movers[treatment[play], np.minimum(turn, size)]
    return seats


def _seat_rows(columns: Columns, players: Sequence[str], play: Ints, role: Ints, person: Ints) -> Ints:
    rows = np.flatnonzero(person >= 0)
    seat = play[rows] * len(players) + role[rows]
    if clash := first_clash(seat, person[rows]):
        row, earlier = rows[list(clash)]
        both = f"{columns.who(earlier)} and {columns.who(row)}"
        message = f"{both} are both {players[role[row]]} in {columns.which_play(row)}"
        fix = "a group has one subject in each role: correct the group or the player"
        subject = columns.named["subject"]
        raise BAD_GROUP.error(subject.place(row), message, fix, [Note("the first is here", subject.place(earlier))])
    seat_rows = np.full((play.max() + 1, len(players)), -1)
    firsts = first_rows(seat)
    taken = np.flatnonzero(firsts < len(rows))
    seat_rows.flat[taken] = rows[firsts[taken]]
    return seat_rows
