# mypy: disable-error-code="empty-body"
"""Who chose what in an experiment on a game tree, real or simulated."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, Span
from gdl.files import PathLike
from gdl.hooks import supplied
from gdl.model.arrays import Bools, Ints, frozen_ints, level_starts, row_of_each, starts_of
from gdl.model.game import GameTree
from gdl.text import counted


@attrs.frozen(kw_only=True, eq=False)
class Moves:
    """The subjects' decisions, by play, and within a play in the order of the tree. Chance's moves are left out."""

    play: Ints = attrs.field(converter=frozen_ints)
    subject: Ints = attrs.field(converter=frozen_ints)
    choice: Ints = attrs.field(converter=frozen_ints)
    """A choice of the play's game, at the seat in which it was made."""


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Plays:
    """A *play* is one group's game in one round. Plays come in order of session, round and group.

    Subjects are numbered across sessions. All the games that a subject plays have the same sets and choices, so
    one array by choice can be their memory, with a part of its own for each role.
    """

    games: tuple[GameTree, ...]
    """The game of each treatment. The players of each are the first so many of `players`."""
    sessions: Sequence[str] = ("1",)
    """The name of each session."""
    subjects: Sequence[str]
    """The name of each subject within their session."""
    symmetric: bool = False
    """Whether the game is one symmetric, simultaneous move, and each subject has one memory for all seats."""

    treatment: Ints = attrs.field(converter=frozen_ints)
    """For each play, its position in `games`."""
    session: Ints = attrs.field(converter=frozen_ints)
    """For each play, its position in `sessions`."""
    round: Ints = attrs.field(converter=frozen_ints)
    """For each play, the round as the data number it."""
    end: Ints = attrs.field(converter=frozen_ints)
    """For each play, the node at which it ended. All are -1 if the groups are unknown: each play is then one move."""
    seats: Ints = attrs.field(converter=frozen_ints)
    """Plays × players: the subject in each role. It may be -1 for a role that made no move."""

    known_moves: Moves | None = None
    """The `moves`, where they need not or cannot be found from `end`."""
    place: Callable[[int], Span | None] = lambda move: None
    """The cell of the data that holds the move with that number."""
    warnings: tuple[Diagnostic, ...] = ()
    """What was found while the data were read."""

    def __len__(self) -> int:
        return len(self.end)

    @property
    def players(self) -> tuple[str, ...]:
        """The players of the game that has the most."""
        return max((game.players for game in self.games), key=len)

    @property
    def has_groups(self) -> bool:
        """Whether it is known who played whom, and so how each play ended."""
        return bool((self.end >= 0).all())

    @cached_property
    def subject_session(self) -> Ints:
        """For each subject, their position in `sessions`."""
        sessions = np.zeros(len(self.subjects), int)
        plays, roles = np.nonzero(self.seats >= 0)
        sessions[self.seats[plays, roles]] = self.session[plays]
        return frozen_ints(sessions)

    @cached_property
    def moves(self) -> Moves:
        """Every observed decision."""
        if self.known_moves is not None:
            return self.known_moves
        play, node = self.steps()
        choice = self.gather([game.node_choice for game in self.games], play, node)
        play, choice = play[choice >= 0], choice[choice >= 0]
        role = self.gather([game.infoset_player[game.choice_point] for game in self.games], play, choice)
        return Moves(play=play, subject=self.seats[play, role], choice=choice)

    def steps(self) -> tuple[Ints, Ints]:
        """For every branch taken, chance's too, its play and the node that it leads to; in order of play."""
        depth = self.gather([_depths(game) for game in self.games], np.arange(len(self)), self.end)
        starts = starts_of(depth)
        nodes = np.empty(starts[-1], np.int32)
        play = np.flatnonzero(depth)
        node, slot = self.end[play], starts[play + 1] - 1
        while len(play):
            nodes[slot] = node
            node = self.gather([game.parent for game in self.games], play, node)
            going: Bools = node > 0
            play, node, slot = play[going], node[going], slot[going] - 1
        return row_of_each(starts), nodes

    def gather(self, arrays: Sequence[Ints], play: Ints, index: Ints) -> Ints:
        """`arrays[treatment[play]][index]` for each pair of `play` and `index`, given an array for each game."""
        if len(arrays) == 1:
            return arrays[0][index]
        starts = starts_of([len(array) for array in arrays])
        items: Ints = np.concatenate(arrays)[starts[self.treatment[play]] + index]
        return items

    def remembered(self, treatment: int) -> Ints:
        """For each choice of that game, the one that stands for it in a subject's memory.

        That is the choice itself; but if `symmetric`, it is the first set's choice with the same label.
        """
        game = self.games[treatment]
        if not self.symmetric:
            return np.arange(len(game.choice_label))
        first = np.array(game.choices(0))
        with_label = np.full(len(game.labels), -1)
        with_label[game.choice_label[first]] = first
        return with_label[game.choice_label]

    def select(self, kept: Bools) -> Plays:
        """The plays that a mask marks. Their games, sessions and subjects are numbered anew, in the same order."""
        games, treatment = np.unique(self.treatment[kept], return_inverse=True)
        sessions, session = np.unique(self.session[kept], return_inverse=True)
        seats = self.seats[kept]
        subjects = np.unique(seats[seats >= 0])
        moves, place = np.flatnonzero(kept[self.moves.play]), self.place
        return attrs.evolve(
            self,
            games=tuple(self.games[each] for each in games),
            sessions=[self.sessions[each] for each in sessions],
            subjects=[self.subjects[each] for each in subjects],
            treatment=treatment,
            session=session,
            round=self.round[kept],
            end=self.end[kept],
            seats=np.where(seats >= 0, np.searchsorted(subjects, seats), -1),
            known_moves=Moves(
                play=(np.cumsum(kept) - 1)[self.moves.play[moves]],
                subject=np.searchsorted(subjects, self.moves.subject[moves]),
                choice=self.moves.choice[moves],
            ),
            place=lambda move: place(int(moves[move])),
        )

    def describe(self, move: int) -> str:
        """A move in words, for a message."""
        play, subject = self.moves.play[move], self.subjects[self.moves.subject[move]]
        action = self.games[self.treatment[play]].action_name(self.moves.choice[move])
        session = f" of session {self.sessions[self.session[play]]}" if len(self.sessions) > 1 else ""
        return f"subject {subject}'s `{action}` in round {self.round[play]}{session}"

    @supplied
    def to_frame(self) -> Any:
        """A Polars frame with a row for each move."""

    @supplied
    def save(self, path: PathLike) -> None:
        """Write that table as CSV or Parquet."""

    def __repr__(self) -> str:
        sizes = [counted(len(self), "play"), counted(len(self.subjects), "subject")]
        return f"{' by '.join(sizes)} in {counted(len(self.sessions), 'session')}"


def node_movers(game: GameTree) -> Ints:
    """The player who moves at each node; -1 at lotteries and ends."""
    return np.append(game.infoset_player, [-1, -1])[game.node_infoset]


def _depths(game: GameTree) -> Ints:
    """How many branches lead to each node."""
    return row_of_each(np.array(level_starts(game.child_start[:-1])))
