"""Following all the groups' moves down the tree together, a level at a time."""

from __future__ import annotations

import re
from collections.abc import Sequence

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, GdlError, Note, Span, suggest
from gdl.io.plays.columns import Columns
from gdl.io.plays.entries import ANYONE, Entries
from gdl.io.plays.numbering import first_rows, numbered, rows_by_number
from gdl.io.plays.problems import BAD_GROUP, ILLEGAL_MOVE, UNFINISHED, WRONG_LENGTH
from gdl.io.plays.roles import BY_CHANCE
from gdl.io.plays.roster import Roster, played_twice
from gdl.io.plays.values import name_in
from gdl.io.plays.words import Codes, Word
from gdl.io.writing import is_simultaneous
from gdl.model.arrays import Bools, Ints
from gdl.model.game import GameTree
from gdl.model.plays import node_movers
from gdl.text import counted, listed, shortened


@attrs.frozen(kw_only=True, eq=False)
class Walked:
    """`is_whole` and `end` have an item for each play; the other arrays for each decision, in order of play."""

    is_whole: Bools
    end: Ints
    play: Ints
    role: Ints
    choice: Ints
    entry: Ints
    """-1 for a move that was the only one on offer, and that the data leave out."""
    warnings: tuple[Diagnostic, ...]


class Walk:
    """Whoever is to move makes the next move in their own queue, so the order of different movers' rows is free."""

    def __init__(self, columns: Columns, roster: Roster, entries: Entries, codes: Codes, games: Sequence[GameTree]):
        self.columns, self.roster, self.entries, self.codes, self.games = columns, roster, entries, codes, games
        self.next = entries.starts[:-1].copy()
        """Each queue's first entry that has not been played."""
        self.node = np.zeros(len(roster.treatment), int)
        self.blank_row = np.full(len(roster.treatment), -1)
        """For each play, the row whose blank action cut it short, or -1."""
        self.decisions: list[tuple[Ints, ...]] = [(np.empty(0, int),) * 4]
        """Plays, roles, choices and entries."""

    def run(self, unset: str | None) -> Walked:
        """`unset` is what a cell holds when nothing was put in it, if that is not a blank."""
        for game, plays in zip(self.games, rows_by_number(self.roster.treatment), strict=False):
            if self.roster.has_groups:
                self._follow(game, plays)
            else:
                self._single_moves(game, plays)
        is_whole = self.blank_row < 0
        self._check_nothing_is_left(is_whole, unset)
        play, role, choice, entry = map(np.concatenate, zip(*self.decisions, strict=True))
        order = np.argsort(play, kind="stable")
        return Walked(
            is_whole=is_whole,
            end=self.node if self.roster.has_groups else np.full_like(self.node, -1),
            play=play[order],
            role=role[order],
            choice=choice[order],
            entry=entry[order],
            warnings=self._unfinished(is_whole),
        )

    def _follow(self, game: GameTree, plays: Ints) -> None:
        movers = node_movers(game)
        while len(plays := plays[game.node_infoset[self.node[plays]] != game.END]):
            plays = self._step(game, plays, movers[self.node[plays]])

    def _single_moves(self, game: GameTree, plays: Ints) -> None:
        """With no groups, each row is a move at its player's one set."""
        mover = self.roster.seat_rows[plays].argmax(axis=1)
        self.node[plays] = game.infoset_node[np.argsort(game.infoset_player)][mover]
        self._step(game, plays, mover)

    def _step(self, game: GameTree, plays: Ints, mover: Ints) -> Ints:
        """Make each play's next move, and return the plays that had one."""
        node, entries = self.node[plays], self.entries
        own, common = entries.queue(plays, mover), entries.queue(plays, ANYONE)
        queue = np.where(self._has_more(own), own, common)
        has_entry, entry = self._has_more(queue), self.next[queue]
        branch = np.full(len(plays), -1)
        branch[has_entry] = self._branches(game, node[has_entry], mover[has_entry], entry[has_entry])
        is_forced = game.child_start[node + 1] - game.child_start[node] == 1
        is_stuck = ~has_entry & ~is_forced
        blank_row = np.maximum(entries.blank_row[own], entries.blank_row[common])
        for at in np.flatnonzero((mover != BY_CHANCE) & (self.roster.seat_rows[plays, mover] < 0))[:1]:
            raise self._missing_member(game, plays[at], mover[at])
        for at in np.flatnonzero(has_entry & (branch < 0) & ~is_forced)[:1]:
            raise self._illegal(game, plays[at], mover[at], entry[at])
        # A mover who is blank throughout has not dropped out: the column is the wrong one.
        has_dropped_out = (blank_row >= 0) & (np.isin(mover, entries.ever_moving) | (ANYONE in entries.ever_moving))
        for at in np.flatnonzero(is_stuck & ~has_dropped_out)[:1]:
            raise self._stops_short(game, plays[at], mover[at])
        self.blank_row[plays[is_stuck]] = blank_row[is_stuck]
        self.next[queue[branch >= 0]] += 1
        child = game.child_start[node] + np.maximum(branch, 0)
        decides = ~is_stuck & (mover != BY_CHANCE)
        made = plays, mover, game.node_choice[child], np.where(branch >= 0, entry, -1)
        self.decisions.append(tuple(each[decides] for each in made))
        self.node[plays] = child
        going: Ints = plays[~is_stuck]
        return going

    def _has_more(self, queue: Ints) -> Bools:
        more: Bools = self.next[queue] < self.entries.starts[queue + 1]
        return more

    def _branches(self, game: GameTree, node: Ints, mover: Ints, entry: Ints) -> Ints:
        """The branch that each entry names, or -1. A word is looked up once at each set or lottery."""
        word = self.entries.word[entry]
        point = np.where(mover == BY_CHANCE, len(game.points) + node, game.node_infoset[node])
        case = numbered(point, word)
        branches, labels, last_point = [], tuple[str, ...](), -1
        for at in first_rows(case):
            if point[at] != last_point:
                labels, last_point = _offered(game, node[at]), point[at]
            branches.append(self._branch(self.entries.words[word[at]], self.entries.movers[mover[at]], labels))
        return np.array(branches, int)[case]

    def _branch(self, word: Word, mover: str, labels: tuple[str, ...]) -> int:
        """A code stands for its label where that is on offer, and elsewhere for itself."""
        meaning = self.codes.meaning(word.text, mover)
        coded = Word.typed(meaning).position(labels) if meaning else -1
        return coded if coded >= 0 else word.position(labels)

    def _check_nothing_is_left(self, is_whole: Bools, unset: str | None) -> None:
        entries = self.entries
        is_left = np.arange(len(entries.row)) >= np.repeat(self.next, np.diff(entries.starts))
        is_set = np.array([word.text != unset for word in entries.words], bool)[entries.word]
        left = np.flatnonzero(is_left & is_set & is_whole[entries.play])
        if len(left):
            raise self._runs_on(left[np.argmin(entries.row[left])])

    def _unfinished(self, is_whole: Bools) -> tuple[Diagnostic, ...]:
        """A warning, if some subject's move is lost with its play."""
        entries = self.entries
        lost = entries.play[(entries.mover != BY_CHANCE) & ~is_whole[entries.play]]
        if not len(lost):
            return ()
        row = self.blank_row[lost].min()
        moves, plays = counted(len(lost), "move"), counted(len(np.unique(lost)), "play")
        message = f"left out: {moves} in {plays} that a blank action cuts short, as in {self.columns.which_play(row)}"
        return (UNFINISHED.at(self._place(row), message, "fill in any move that was made"),)

    def _place(self, row: int) -> Span:
        return self.columns.named["subject"].place(row)

    def _last_row(self, play: int) -> int:
        return int(np.flatnonzero(self.roster.play == play)[-1])

    def _after(self, game: GameTree, play: int) -> str:
        """Where a play stands, unless all move at once."""
        return "" if is_simultaneous(game) else f" {game.describe_play(self.node[play])}"

    def _missing_member(self, game: GameTree, play: int, mover: int) -> GdlError:
        row = self._last_row(play)
        found = counted(int((self.roster.seat_rows[play] >= 0).sum()), "subject")
        message = f"{self.columns.which_play(row)} has {found}, and nobody to move as {game.players[mover]}"
        fix = "add the missing member's row, or correct its group; for one who dropped out, leave the action blank"
        if game.policies:
            fix += "; if a policy played that role, name it with --fix"
        return BAD_GROUP.error(self._place(row), message + self._after(game, play), fix)

    def _illegal(self, game: GameTree, play: int, mover: int, entry: int) -> GdlError:
        text, labels = self.entries.text(entry), _offered(game, self.node[play])
        name = self.entries.movers[mover]
        message = f"{name} has no move `{shortened(text)}`{self._after(game, play)}"
        fix = suggest(text, labels)
        if not fix.endswith("?") and re.fullmatch(r"[-.\w]+", text):
            fix += f"; if it is a code, say what for, as in `--label {shortened(name_in(text))}=ACTION`"
        notes = [Note(f"the moves there are {listed(labels, 16)}")] if fix.endswith("?") else []
        return ILLEGAL_MOVE.error(self.entries.place(entry), message, fix, notes)

    def _stops_short(self, game: GameTree, play: int, mover: int) -> GdlError:
        row, name = self._last_row(play), self.entries.movers[mover]
        message = f"{self.columns.which_play(row)} stops short: {name} is to move{self._after(game, play)}"
        fix = f"add that move, one of {listed(_offered(game, self.node[play]))}"
        if mover not in self.entries.ever_moving:
            fix += f"; if {name}'s moves are in another column, name it with `--column {name}=HEADING`"
        return WRONG_LENGTH.error(self._place(row), message, fix)

    def _is_repeat(self, entry: int, earlier: int) -> bool:
        """Whether two rows have one subject make the same move in one play."""
        row, other = self.entries.row[[entry, earlier]]
        is_same = (
            self.entries.word[entry] == self.entries.word[earlier] and self.roster.play[row] == self.roster.play[other]
        )
        return bool(is_same and self.roster.person[row] == self.roster.person[other] >= 0)

    def _runs_on(self, entry: int) -> GdlError:
        play, row = self.entries.play[entry], self.entries.row[entry]
        game, earlier = self.games[self.roster.treatment[play]], entry - 1
        if entry and self._is_repeat(entry, earlier):
            return played_twice(self.columns, row, self.entries.row[earlier])
        ended = f"the game is over {game.describe_play(self.node[play])}"
        message = (
            f"`{shortened(self.entries.text(entry))}` is a move too many in {self.columns.which_play(row)}: {ended}"
        )
        fix = "remove the row if it repeats a round, or leave the action blank if no move was made"
        return WRONG_LENGTH.error(self.entries.place(entry), message, fix)


def _offered(game: GameTree, node: int) -> tuple[str, ...]:
    return tuple(game.labels[label] for label in game.node_label[game.child_start[node] : game.child_start[node + 1]])
