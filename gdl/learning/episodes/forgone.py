"""What each action would have paid, with the other moves of the episode kept.

A *move* may stand at many nodes. Decisions are the same move if they are in one information set, and lotteries if they
have the same named outcomes with the same probabilities. Where a play meets one twice, the second time is a move of its
own. The payoffs depend on nothing but the end that was reached, so they are kept for the latest ends.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gdl.jit.intrinsics import window
from gdl.jit.kernels import Kernel, can_compile, kernel
from gdl.learning.episodes.rules import interpreted
from gdl.model.arrays import Floats, Ints
from gdl.model.game import GameTree

if TYPE_CHECKING:
    from gdl.learning.episodes.action_loop import PlayTree

CHANCE = GameTree.CHANCE
ROOM = 1 << 18
"""How many payoffs a thread keeps."""
WORTH_COMPILING = 500
"""In nodes or payoffs. Records are slow to read in plain Python."""
ALONE, SETTLED = -1, -2
"""In place of a move: a lottery that no other play shares; a node below which there is no move to keep."""


class Moves(NamedTuple):
    """Each array has an item for each node."""

    move: Ints
    worth: Floats
    """Nodes × players: the expected payoffs, where the move is `SETTLED`."""
    offset: Ints
    """The number of actions at the decisions above."""


class Forgone(NamedTuple):
    """One thread's payoffs. An end has a row, which holds the actions of each decision on the way to it."""

    moves: Moves
    ends: Ints
    """Whose each row is. An end can only have the one that its last bits name."""
    rows: Floats
    shown: Floats
    """`rows`, read-only."""
    length: int
    made: Ints
    """For each move, the branch that the episode took, or -1."""
    waiting: Ints
    waiting_probability: Floats


def moves_of(tree: PlayTree, game: GameTree) -> Moves:
    """`tree` is that of `game`, or a form of it that has no lotteries."""
    nodes, count = tree.nodes, len(tree.nodes)
    parent, width = tree.parent.astype(np.int64), nodes["width"].astype(np.int64)
    decides, lotteries = nodes["player"] >= 0, np.flatnonzero(nodes["player"] == CHANCE)
    kind = np.where(decides, 1 + nodes["record"].astype(np.int64), 0)
    kind[lotteries] = kind.max() + 1 + _kinds_of_lotteries(game, lotteries)
    repeats, offset, last_choice = np.zeros((3, count), np.int64)
    met = np.zeros(kind.max() + 1, np.int64)
    _descend.for_work(count)(nodes["child"].astype(np.int64), width, parent, kind, met, repeats)
    _pass_down.for_work(count)(parent, width * decides, offset, last_choice)

    move, inner = np.full(count, SETTLED), np.flatnonzero(width)
    _, first, move[inner] = np.unique((kind * count + repeats)[inner], return_index=True, return_inverse=True)
    if not len(lotteries):
        return Moves(move, tree.payoffs, offset)
    # Two plays that part at a decision cannot both reach a lottery that follows just one choice.
    elsewhere = last_choice[lotteries] != last_choice[inner[first]][move[lotteries]]
    move[lotteries[~np.isin(move[lotteries], move[lotteries[elsewhere]])]] = ALONE
    worth = np.where(width[:, None] > 0, 0.0, tree.payoffs)
    _settle.for_work(worth.size)(nodes["child"].astype(np.int64), width, tree.probability, move, worth)
    return Moves(move, worth, offset)


def _kinds_of_lotteries(game: GameTree, lotteries: Ints) -> Ints:
    """Equal numbers for equal lotteries. Outcomes that are only numbered 1, 2, … are not named, and equal no others."""
    kinds, widths = np.arange(len(lotteries)), np.diff(game.child_start)[lotteries]
    for width in np.unique(widths):
        (alike,) = np.nonzero(widths == width)
        outcomes = game.child_start[lotteries[alike], None] + np.arange(width)
        labels, probabilities = game.node_label[outcomes], game.node_probability[outcomes].astype(float).round(12)
        rows = np.hstack([labels, probabilities])
        _, first, kind = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True)
        named = np.array([_is_named(game, each) for each in labels[first].tolist()])[kind]
        kinds[alike[named]] = alike[first][kind[named]]
    return kinds


def _is_named(game: GameTree, labels: list[int]) -> bool:
    return any(game.labels[label] != str(position) for position, label in enumerate(labels, 1))


@kernel
def _descend(child: Ints, width: Ints, parent: Ints, kind: Ints, met: Ints, repeats: Ints) -> None:
    """Depth first, count the nodes of each node's own kind above it."""
    node = 0
    while True:
        while width[node]:
            repeats[node] = met[kind[node]]
            met[kind[node]] += 1
            node = child[node]
        while node and node + 1 == child[parent[node]] + width[parent[node]]:
            node = parent[node]
            met[kind[node]] -= 1
        if not node:
            return
        node += 1


@kernel
def _pass_down(parent: Ints, actions: Ints, offset: Ints, last_choice: Ints) -> None:
    for node in range(1, len(parent)):
        above = parent[node]
        offset[node] = offset[above] + actions[above]
        last_choice[node] = node if actions[above] else last_choice[above]


@kernel
def _settle(child: Ints, width: Ints, probability: Floats, move: Ints, worth: Floats) -> None:
    for node in range(len(move) - 1, -1, -1):
        if move[node] == ALONE:
            move[node] = SETTLED
            for outcome in range(child[node], child[node] + width[node]):
                if move[outcome] != SETTLED:
                    move[node] = ALONE
                for player in range(worth.shape[1]):
                    worth[node, player] += probability[outcome] * worth[outcome, player]


def new_forgone(tree: PlayTree, moves: Moves, room: int = ROOM) -> Forgone:
    """A thread's own, with `room` for about that many payoffs."""
    length = max(1, int(moves.offset.max()))
    count = 1 << (max(1, min(2 * len(moves.move), room // length)).bit_length() - 1)
    rows = np.zeros(count * length)
    (shown := rows.view()).setflags(write=False)
    outcomes = 1 + int(tree.nodes["width"][tree.nodes["player"] == CHANCE].sum())
    made = np.full(max(0, moves.move.max()) + 1, -1)
    return Forgone(moves, np.full(count, -1), rows, shown, length, made, np.zeros(outcomes, int), np.zeros(outcomes))


# Only code that counts references may return a view, and that is slow. Inlined before it is typed, this returns none.
@partial(Kernel, forceinline=True, inline="always")
def forgone_at(tree: PlayTree, forgone: Forgone, end: int, node: int, width: int) -> Any:
    """What the `width` actions of a node on the way to that end would have paid."""
    row = end & (len(forgone.ends) - 1)
    if forgone.ends[row] != end:
        _fill(tree, forgone, end, row)
    return window(forgone.shown, row * forgone.length + forgone.moves.offset[node], width)


def forgone_of_each(tree: PlayTree, game: GameTree, ends: Ints, nodes: Ints, start: Ints) -> Floats:
    """`forgone_at` for each pair of an end and a node, from its `start` on. Equal ends should come together."""
    paid = np.empty(start[-1])
    arguments = tree, new_forgone(tree, moves_of(tree, game), room=0), ends, nodes, start, paid
    is_small = len(tree.nodes) < WORTH_COMPILING and len(paid) < WORTH_COMPILING
    collect = interpreted(_collect) if is_small or not can_compile() else _collect.compiled_for(*arguments)
    collect(*arguments)
    return paid


@kernel
def _collect(tree: PlayTree, forgone: Forgone, ends: Ints, nodes: Ints, start: Ints, paid: Floats) -> None:
    for pair in range(len(ends)):
        row = forgone_at(tree, forgone, ends[pair], nodes[pair], start[pair + 1] - start[pair])
        for position in range(len(row)):
            paid[start[pair] + position] = row[position]


@partial(Kernel, forceinline=True)
def not_asked(tree: PlayTree, forgone: Any, end: int, node: int, width: int) -> None:
    """Stands in for `forgone_at`."""


@kernel
def _fill(tree: PlayTree, forgone: Forgone, end: int, row: int) -> None:
    _note_moves(tree, forgone, end, True)
    taken = end
    while taken:
        at = np.int64(tree.parent[taken])
        first, player = np.int64(tree.nodes[at].child), np.int64(tree.nodes[at].player)
        if player != CHANCE:
            place = row * forgone.length + forgone.moves.offset[at] - first
            for child in range(first, first + np.int64(tree.nodes[at].width)):
                paid = tree.payoffs[end, player] if child == taken else _value(tree, forgone, child, player)
                forgone.rows[place + child] = paid
        taken = int(at)
    _note_moves(tree, forgone, end, False)
    forgone.ends[row] = end


def _note_moves(tree: PlayTree, forgone: Forgone, end: int, made: bool) -> None:
    taken = end
    while taken:
        at = np.int64(tree.parent[taken])
        move = forgone.moves.move[at]
        if move >= 0:
            forgone.made[move] = taken - np.int64(tree.nodes[at].child) if made else -1
        taken = int(at)


@partial(Kernel, forceinline=True)
def _value(tree: PlayTree, forgone: Forgone, start: int, player: int) -> float:
    """What the player expects from a node that the episode did not reach."""
    total, waiting = 0.0, 1
    forgone.waiting[0], forgone.waiting_probability[0] = start, 1.0
    while waiting:
        waiting -= 1
        at, probability = _follow(tree, forgone, forgone.waiting[waiting]), forgone.waiting_probability[waiting]
        first = np.int64(tree.nodes[at].child)
        if forgone.moves.move[at] == SETTLED:
            total += probability * forgone.moves.worth[at, player]
        elif tree.nodes[at].player != CHANCE:
            return np.nan
        else:
            for outcome in range(first, first + np.int64(tree.nodes[at].width)):
                if tree.probability[outcome] > 0:
                    forgone.waiting[waiting] = outcome
                    forgone.waiting_probability[waiting] = probability * tree.probability[outcome]
                    waiting += 1
    return total


@partial(Kernel, forceinline=True)
def _follow(tree: PlayTree, forgone: Forgone, at: int) -> int:
    """The node that the episode's own moves lead to from there."""
    move, made = forgone.moves.move, forgone.made
    while move[at] >= 0 and made[move[at]] >= 0:
        at = np.int64(tree.nodes[at].child) + made[move[at]]
    return at
