"""What is really played: tallies for the curves of `--every`, and each play for `--log`.

A *table* is where one group plays. A run has one, or one for each subject of a role if they are matched at random.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import attrs
import numpy as np

from gdl.diagnostics import usage_error
from gdl.jit.kernels import Kernel
from gdl.learning.episodes.curves import estimate
from gdl.learning.episodes.training import Loop, Records
from gdl.model.arrays import Floats, Ints
from gdl.model.game import GameTree
from gdl.model.plays import Plays
from gdl.text import counted

MOST_MOVES = 10**7
ROWS = [("watch_run", np.int32), ("watch_table", np.int32)]
"""More fields for the record of a run that is watched: its rows in the arrays of `Watch`."""


class Watch(NamedTuple):
    """The threads share it, and each writes the rows of its own runs. What is not asked for has no columns."""

    origin: Ints
    """The game's node that each end of the loop's tree stands for."""
    parent: Ints
    node_choice: Ints
    payoffs: Floats
    tally: Floats
    """Runs × (choices + players + 1): the uses of each choice, each player's total payoff, and the number of plays."""
    ends: Ints
    """Tables × episodes: where each play ended."""
    seated: Ints
    """Tables × episodes × players: which of each role's subjects played there, if they are matched at random."""
    logged: Ints
    """For each table, how many of its episodes are filled in."""


@partial(Kernel, forceinline=True)
def note_play(watch: Watch | None, table: Any, reached: Any) -> None:
    """With no watch, this compiles to nothing."""
    if watch is None:
        return
    end = watch.origin[reached]
    if watch.ends.shape[1]:
        watch.ends[table.watch_table, watch.logged[table.watch_table]] = end
        watch.logged[table.watch_table] += 1
    if watch.tally.shape[1]:
        row, last, players = np.uint32(table.watch_run), watch.tally.shape[1] - 1, watch.payoffs.shape[1]
        watch.tally[row, last] += 1
        for player in range(players):
            watch.tally[row, last - players + player] += watch.payoffs[end, player]
        node = end
        while node:
            if watch.node_choice[node] >= 0:
                watch.tally[row, watch.node_choice[node]] += 1
            node = watch.parent[node]


@partial(Kernel, forceinline=True)
def note_subject(watch: Watch | None, table: Any, player: int, subject: int) -> None:
    """Who is about to play that role at the table."""
    if watch is None:
        return
    if watch.seated.size:
        watch.seated[table.watch_table, watch.logged[table.watch_table], player] = subject


class Watcher:
    """Tallies the choices in an MDP or a stochastic game, for one study."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self.tally: Floats | None = None
        """What each run has played since this was last set to 0. None unless it was asked for."""
        self._order: Ints | None = None

    def start(self, loop: Loop, seats: Records, tables: int, tallies: bool, logged: int) -> Loop:
        """The loop, made to note the play of those runs × seats. `logged` is how many episodes to keep."""
        seats["watch_run"] = np.arange(len(seats))[:, None]
        self.tally, self._order = np.zeros((len(seats), len(self._model.choice_label))), loop.order
        return attrs.evolve(loop, world=loop.world._replace(tally=self.tally))

    def estimates(self, tally: Floats, by_choice: bool) -> dict[str, dict[str, Any]]:
        """From a tally with runs on its first axis, and what is tallied on its last."""
        choices, menus = len(self._model.choice_label), np.unique(self._model.choice_start)
        if not (by_choice and choices):
            return {}
        uses = tally[..., :choices] if self._order is None else tally[..., np.argsort(self._order)]
        visits = np.repeat(np.add.reduceat(uses, menus[:-1], axis=-1), np.diff(menus), axis=-1)
        return {"frequency": _ratio(uses, visits)}


class TreeWatcher(Watcher):
    """Tallies payoffs too, and logs plays. `origin` gives the game's node for each end of the loop's tree."""

    def __init__(self, game: GameTree, origin: Callable[[], Ints] | None = None) -> None:
        super().__init__(game)
        self._origin = origin or partial(np.arange, game.node_count)

    def start(self, loop: Loop, seats: Records, tables: int, tallies: bool, logged: int) -> Loop:
        game, runs, players = self._model, len(seats), len(self._model.players)
        seats["watch_run"] = np.arange(runs)[:, None]
        seats["watch_table"] = np.arange(runs * tables).repeat(seats.shape[1] // tables).reshape(seats.shape)
        watch = self._watch = Watch(
            np.array(self._origin(), np.uint32),
            game.parent.astype(np.uint32),
            np.array(game.node_choice),
            np.array(game.payoffs, float, order="C"),
            np.zeros((runs, len(game.choice_label) + players + 1 if tallies else 0)),
            np.zeros((runs * tables, logged), np.int32),
            np.zeros((runs * tables, logged, players if tables > 1 else 0), np.int32),
            np.zeros(runs * tables, np.int64),
        )
        self.tally = watch.tally if tallies else None
        return attrs.evolve(loop, new_scratch=lambda: loop.new_scratch()._replace(watch=watch))

    def estimates(self, tally: Floats, by_choice: bool) -> dict[str, dict[str, Any]]:
        paid, plays = tally[..., len(self._model.choice_label) : -1], tally[..., -1:]
        return super().estimates(tally, by_choice) | {"payoff": _ratio(paid, plays)}

    def plays(self, sessions: int) -> Plays:
        """The tables are shared evenly among the sessions."""
        watch, episodes = self._watch, self._watch.ends.shape[1]
        groups = len(watch.ends) // sessions
        session, round_, group = np.nonzero(np.arange(episodes)[:, None] < watch.logged.reshape(sessions, 1, groups))
        table = session * groups + group
        within_role = watch.seated[table, round_] if watch.seated.size else group[:, None]
        return simulated_plays(self._model, groups, session, round_, watch.ends[table, round_], within_role)


def check_log(game: GameTree, sessions: int, groups: int, episodes: int) -> None:
    longest = max(1, len(game.path(game.node_count - 1)))
    if (moves := sessions * groups * episodes * longest) > MOST_MOVES:
        sizes = f"{counted(sessions, 'run')} of {counted(episodes, 'episode')}"
        message = f"the log of {sizes} could have {moves:,} moves, and the limit is {MOST_MOVES:,}"
        raise usage_error(message, "ask for less, as in --runs 10 --episodes 100")


def _ratio(above: Floats, below: Floats) -> dict[str, Any]:
    """The ratio of the sums over runs, and its standard error by the delta method."""
    with np.errstate(all="ignore"):
        ratio = above.sum(axis=0) / below.sum(axis=0)
        return estimate((above - ratio * below) / below.mean(axis=0)) | {"mean": ratio.tolist()}


def simulated_plays(game: GameTree, groups: int, session: Ints, round_: Ints, end: Ints, within_role: Ints) -> Plays:
    """From each play's session, round and subjects, counted from 0. Subjects are named role by role, from 1."""
    moves = np.bincount(game.infoset_player, minlength=len(game.players)) > 0
    sessions, subjects = int(session.max(initial=0)) + 1, int(moves.sum()) * groups
    seats = session[:, None] * subjects + (np.cumsum(moves) - 1) * groups + within_role
    return Plays(
        games=(game,),
        sessions=[str(number + 1) for number in range(sessions)],
        subjects=[str(number + 1) for number in range(subjects)] * sessions,
        treatment=np.zeros_like(session),
        session=session,
        round=round_ + 1,
        end=end,
        seats=np.where(moves, seats, -1),
    )
