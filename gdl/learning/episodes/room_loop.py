"""Rounds of a game among subjects who each have a rule and a memory of their own.

A run has a *table* for each subject of a role, and a table has a *seat* for each player. A seat is one subject's
record: the `run` that their rule sees. Its guest is the subject who plays there in this round. The first player's
subjects stay at their own tables, so a table's first seat also speaks for the table.
If no rule keeps anything in `run`, only the memories change tables, which spares a load at each move.

The episodes themselves are those of `action_loop`, with each table in the place of a run.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gdl.jit.intrinsics import window
from gdl.jit.kernels import Kernel
from gdl.learning.episodes import action_loop, strategy_loop
from gdl.learning.episodes.action_loop import PlayTree, TreeSizes
from gdl.learning.episodes.dispatch import RULE, by_rule, joint_opt, joint_rules
from gdl.learning.episodes.forgone import moves_of
from gdl.learning.episodes.minds import Mind
from gdl.learning.episodes.problems import NO_FORGONE
from gdl.learning.episodes.room import Room
from gdl.learning.episodes.sampling import last_within
from gdl.learning.episodes.strategies import Strategies
from gdl.learning.episodes.streams import COMMON_FIELDS, uniform
from gdl.learning.episodes.training import Loop
from gdl.learning.episodes.watching import note_subject
from gdl.learning.learner import UNMET_NEED
from gdl.model import properties
from gdl.model.arrays import Ints

SEAT = np.dtype(
    [
        *COMMON_FIELDS,
        ("base", np.int64),  # the subject's first record in the memory of its block
        ("node", np.uint32),
        ("batch", np.int32),  # 1 until the table has played in this round
        ("seat_guest", np.uint32),
        *RULE,
        ("seat_strategy", np.uint32),  # for a rule over strategies, the one drawn for this round
        ("seat_onward", np.uint32),  # and its number from the subject's last move on
    ]
)
ROLE = np.dtype([(name, np.int64) for name in ("offset", "size", "menu", "strategies")])
TOGETHER = 64
"""Small rooms are played side by side, up to this many tables."""


class Seating(NamedTuple):
    tables: int
    roles: Any
    """For each player, the `offset` and `size` of their memory among a table's records. If they learn over strategies,
    also the first of their `menu` there, and the number of `strategies`."""
    choices: Any
    """How strategies are numbered, as in `strategy_loop`."""
    never: Ints
    """A `stop` that is never set, since a round must not be left half played."""


# Bound for each room.
PLAYERS = 0
MAY_END = HAS_STRATEGIES = IS_PERSONAL = False
choose: Any = None
learn: Any = None
choose_strategy: Any = None
update_strategy: Any = None
play_episodes: Any = None


def _guest(seats: Any, table: Any, player: Any) -> Any:
    place = np.uint32(table) + np.uint32(player)
    return np.uint64(seats[place].seat_guest) if IS_PERSONAL else np.uint64(place)


def _decide(scratch: Any, node: Any, actions: Any, seat: Any, opt: Any) -> int:
    """With perfect recall, a set hangs from the mover's last choice, so one number follows a strategy down the tree."""
    if HAS_STRATEGIES and scratch.seating.roles[node.player].strategies:
        choices, width = scratch.seating.choices, np.int64(node.width)
        digit = np.uint32(seat.seat_onward // choices[node.record].stride) % choices[node.record].count
        taken = last_within(choices["offset"], node.record, width, digit, width)
        seat.seat_onward = digit - choices[taken].offset
        return int(taken - np.int64(node.record))
    chosen: int = choose(actions, seat, opt)
    return chosen


def _memory_size(scratch: Any, player: Any, size: int) -> Any:
    return scratch.seating.roles[player].size


def _is_over(seats: Any, first: int, count: int, target: int) -> bool:
    """Whether the run has got there, or the rules of all its subjects have ended it."""
    if seats[first].played >= target:
        return True
    place = first
    while MAY_END and place < first + count and seats[place].done:
        place += 1
    return place == first + count


def _match(seats: Any, first: int, scratch: Any) -> None:
    """Seat a run's subjects for a round, with each role in a uniformly random order (Fisher and Yates)."""
    host, roles = seats[np.uint64(first)], scratch.seating.roles
    for table in range(scratch.seating.tables):
        own = np.uint64(first + table * PLAYERS)
        seats[own].batch = 1
        for player in range(1, PLAYERS):
            place = np.uint64(own + np.uint64(player))
            other = np.uint64(first + int(uniform(host) * (table + 1)) * PLAYERS + player) if table else place
            seats[place].played = host.played
            if IS_PERSONAL:
                seats[place].seat_guest = seats[other].seat_guest
                seats[other].seat_guest = place
            else:
                seats[place].base = seats[other].base
                seats[other].base = seats[own].base - roles[0].offset + roles[player].offset


def _note_guests(seats: Any, table: int, watch: Any, tables: int, size: int) -> None:
    if watch is None:
        return
    for player in range(PLAYERS):
        note_subject(watch, seats[table], player, seats[_guest(seats, table, player)].base // size % tables)


def _draw_strategies(memory: Any, seats: Any, table: int, roles: Any, opt: Any) -> bool:
    """Returns whether all could."""
    for player in range(PLAYERS):
        role, seat = roles[player], seats[_guest(seats, table, player)]
        if role.strategies:
            chosen = choose_strategy(window(memory, seat.base + role.menu, role.strategies), seat, opt)
            if not 0 <= chosen < role.strategies:
                seat.stuck_at = role.menu
                return False
            seat.seat_strategy = seat.seat_onward = chosen
    return True


def _credit_strategies(tree: PlayTree, memory: Any, seats: Any, table: Any, roles: Any, opt: Any) -> None:
    for player in range(PLAYERS):
        role, seat = roles[player], seats[_guest(seats, table, player)]
        if role.strategies:
            strategies, own = (
                window(memory, seat.base + role.menu, role.strategies),
                window(memory, seat.base, role.size),
            )
            payoff = tree.payoffs[seats[table].node, player]
            update_strategy(strategies, np.int64(seat.seat_strategy), payoff, opt, seat, own, player)


def _play_round(tree: PlayTree, memory: Any, size: int, seats: Any, scratch: Any, opt: Any) -> int:
    """Have the tables that were matched play, a queue at a time. Returns the steps taken, or -1 if one is stuck."""
    queue, seating, table, steps = scratch.queue, scratch.seating, 0, 0
    while table < len(seats):
        roots = 0
        while table < len(seats) and roots < scratch.lanes:
            if seats[np.uint64(table)].batch:
                _note_guests(seats, table, scratch.watch, seating.tables, size)
                if HAS_STRATEGIES and not _draw_strategies(memory, seats, table, seating.roles, opt):
                    return -1
                queue[np.uint64(roots)].run, queue[np.uint64(roots)].node, roots = table, 0, roots + 1
            table += PLAYERS
        taken = play_episodes(tree, memory, size, seats, scratch, roots, 1, seating.never, opt)
        if taken < 0:
            return -1
        steps += taken
        if HAS_STRATEGIES:
            for root in range(roots):
                _credit_strategies(tree, memory, seats, np.int64(queue[root].run), seating.roles, opt)
    return steps


def _play(
    tree: PlayTree, memory: Any, all_seats: Any, scratch: Any, stop: Ints, target: int, budget: int, opt: Any
) -> None:
    """Advance the runs towards `target` rounds, by about `budget` steps each."""
    tables, roles = scratch.seating.tables, scratch.seating.roles
    each, size = tables * PLAYERS, len(memory) // (len(all_seats) // PLAYERS)
    together = each * max(1, TOGETHER // tables)
    for start in range(0, len(all_seats), together):
        seats = window(all_seats, start, min(together, len(all_seats) - start))
        for place in range(len(seats)):
            seats[place].base = (start + place) // PLAYERS * size + roles[place % PLAYERS].offset
            seats[place].seat_guest = place
        spent, steps, allowed = 0, 1, budget * (len(seats) // each)
        while steps > 0 and spent < allowed and not stop[0]:
            for first in range(0, len(seats), each):
                if not _is_over(seats, first, each, target):
                    _match(seats, first, scratch)
            steps = _play_round(tree, memory, size, seats, scratch, opt)
            spent += steps
        for place in range(len(seats)):
            seats[place].played = seats[place - place % PLAYERS].played
        if steps < 0:
            return


def loop_of(room: Room) -> Loop:
    game, minds = room.model, room.minds
    payoffs, roles = np.array(game.payoffs, float), np.zeros(len(game.players), ROLE)
    numbered = None
    for part in room.parts:
        layout, players = part.mind.layout, list(part.players)
        payoffs[:, players] = part.mind.learner.payoffs(game)[:, players]
        roles["offset"][players], roles["size"][players] = part.offset, layout.size
        if isinstance(layout, Strategies):
            _require_strategies_fit(part.mind)
            roles["menu"][players], roles["strategies"][players] = layout.start[players], np.diff(layout.start)[players]
            numbered = layout
    tree = action_loop.tree_of(game, payoffs)
    sizes = TreeSizes(tree.nodes)
    choices = strategy_loop.world_of(numbered, tree).choices if numbered else np.zeros(0, strategy_loop.CHOICE)
    seating = Seating(room.tables, roles, choices, np.zeros(1, np.uint8))
    moves = moves_of(tree, game) if any(mind.rules.asks_forgone for mind in minds) else None
    return Loop(
        _bound(sizes, len(game.players), minds),
        joint_rules([mind.rules for mind in minds]),
        tree,
        SEAT,
        partial(action_loop.new_scratch, tree, sizes.depth, np.zeros(0), moves, seating),
        joint_opt([mind.rules.opt() for mind in minds]),
        room.tables * (sizes.steps + roles["strategies"].sum() / 4),
    )


def _require_strategies_fit(mind: Mind) -> None:
    cause = "a rule over strategies plays in a population or against another rule only"
    fix = "use a rule over actions"
    if witness := properties.perfect_recall.witness(mind.layout.model):
        raise UNMET_NEED.error(witness.span, f"{cause} with perfect recall, but {witness.text}", fix)
    if mind.rules.asks_forgone:
        raise NO_FORGONE.error(mind.rules.place("update"), f"{cause} if it does not ask for `forgone`", fix)


def _bound(sizes: TreeSizes, players: int, minds: Sequence[Mind]) -> Kernel[Any]:
    """The loop for those rules, numbered in that order."""
    over_strategies = {number: mind for number, mind in enumerate(minds) if isinstance(mind.layout, Strategies)}
    over_actions = {number: mind for number, mind in enumerate(minds) if number not in over_strategies}

    def dispatch(kernels: Mapping[int, Any], parameters: str) -> Any:
        return by_rule(kernels, parameters, is_sure=len(kernels) == len(minds))

    choosers = {
        number: action_loop.choosing(mind.rules, sizes.common_width, mind.learner._promises("only_raises_chosen"))
        for number, mind in over_actions.items()
    }
    learners = {number: action_loop.learning(mind.rules) for number, mind in over_actions.items()}
    kernels = {number: mind.rules.kernels() for number, mind in over_strategies.items()}
    names: dict[str, Any] = {
        "PLAYERS": players,
        "MAY_END": all(mind.rules.may_end_runs for mind in minds),
        "IS_PERSONAL": any(mind.is_personal for mind in minds),
        "HAS_STRATEGIES": bool(over_strategies),
        "choose": dispatch(choosers, "actions, run, opt"),
        "learn": dispatch(learners, "tree, forgone, end, at, actions, chosen, run, memory, opt"),
        "choose_strategy": dispatch({number: own["choose"] for number, own in kernels.items()}, "actions, run, opt"),
        "update_strategy": dispatch(
            {number: own["update"] for number, own in kernels.items()},
            "actions, chosen, payoff, opt, run, memory, player",
        ),
    }

    def inlined(part: Any) -> Kernel[Any]:
        return Kernel(part, forceinline=True).bind(**names)

    names["_guest"] = inlined(_guest)
    names["play_episodes"] = action_loop.episodes_of(sizes).bind(
        mover_at=names["_guest"],
        decide=inlined(_decide),
        memory_size=inlined(_memory_size),
        learn=names["learn"],
        READS_PLAYED=False,
        MAY_END=False,
    )
    for part in (_is_over, _match, _note_guests, _draw_strategies, _credit_strategies, _play_round):
        names[part.__name__] = inlined(part)
    return inlined(_play)
