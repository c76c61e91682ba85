"""Play the episodes of a block that the floors do not settle (see `floors`).

A mark on a slot takes the action that the slot's episode took there, if that episode came earlier and earned enough to
fill the slot up to the mark. Any other mark is drawn again. That picks an action in proportion to its true index.

The order of the episodes is that of independent uniform *times*. The breaks are played in that order, and the time of
any other episode is worked out from its number, only when a mark falls on its slot.
"""

from typing import Any

import numpy as np

import gdl
from gdl_cpr.draws import uniform_at
from gdl_cpr.floors import END, ZERO, Block, branch_weight, weigh


def play_breaks(tree: gdl.PlayTree, memory: Any, block: Block, waiting: int, run: Any) -> None:
    """Find the end of each break. The memory is still as it was before the block."""
    key, now = gdl.uniform(run), 0.0
    while waiting:
        now = 1 - (1 - now) * gdl.uniform(run) ** (1 / waiting)  # the least of that many later times
        drawn, waiting = block.breaks[np.uint64(gdl.uniform(run) * waiting)], waiting - 1
        start, drawn.node = int(np.int64(drawn.node)), block.breaks[np.uint64(waiting)].node
        at = shared = start  # `shared` is the last node on the way whose share is not stale
        while tree.nodes[np.uint64(at)].player != END:
            chosen = _choose(tree, memory, block, at, shared, at == start, key, now, run)
            at = tree.nodes[np.uint64(at)].child + chosen
            shared = at if block.shares[np.uint64(shared)].count else shared
        share = block.shares[np.uint64(start)]
        block.breaks[np.uint64(share.first_break + share.played)].end = at
        share.played += 1


def _choose(
    tree: gdl.PlayTree, memory: Any, block: Block, at: int, shared: int, broke: bool, key: float, now: float, run: Any
) -> int:
    """A branch by the true indices, given whether the episode `broke` at this node."""
    node, own, shares = tree.nodes[np.uint64(at)], block.sets[np.uint64(at)], block.shares
    top = shared * own.alone  # else the root, since any episode may come to another node of the set
    slots = shares[np.uint64(top)].count + shares[np.uint64(top)].above
    favourite, most, rest = weigh(tree.probability, memory, node)
    spare, slot, barred, marks = slots * own.gain, ZERO - 1, ZERO - 1, 0
    if broke:
        below = shares[np.uint64(node.child + favourite)]
        first, hit = below.first - shares[np.uint64(top)].first, most / (most + rest + spare)
        slot, is_favourites = _first_mark(slots, first, below.count * own.once, hit, run)
        barred = favourite if is_favourites else barred
    while True:
        if slot >= 0 and spare:
            number, passed = _episode_of(tree.parent, shares, top, slot)
            end = _end_if_earlier(tree.nodes, block, number, passed, key, now)
            chosen, earned = _draw_with(tree, node, end, slot, 0.0, run)
            if gdl.uniform(run) * own.gain < earned:
                return chosen
        if marks > slots:
            break
        mark = gdl.uniform(run) * (rest + spare + (most if barred < 0 else 0.0))
        chosen = _position_of(tree.probability, memory, node, barred, mark)
        if chosen < node.width:
            return chosen
        slot, barred, marks = int(gdl.uniform(run) * slots), -1, marks + 1

    # Nearly empty slots could refuse marks for ever, and by now it is as cheap to read them all.
    total = most + rest
    chosen = _position_of(tree.probability, memory, node, barred, gdl.uniform(run) * total)
    chosen = chosen if chosen < node.width else favourite  # after an overflow, which the next check reports
    while slots and spare:
        slots -= 1
        number, passed = _episode_of(tree.parent, shares, top, slots)
        end = _end_if_earlier(tree.nodes, block, number, passed, key, now)
        chosen, total = _draw_with(tree, node, end, chosen, total, run)
    return chosen


def _first_mark(slots: int, first: int, favoured: int, hit: float, run: Any) -> tuple[int, bool]:
    """The slot that a break's mark fell on, and whether it is one of the `favoured` from `first` on.

    If it is, the next mark is known not to `hit` the favourite's index, since that would have settled the episode.
    """
    if gdl.uniform(run) * (slots - favoured * hit) < slots - favoured:
        slot = int(gdl.uniform(run) * (slots - favoured))
        return slot + favoured * (slot >= first), False
    return first + int(gdl.uniform(run) * favoured), True


def _position_of(probability: Any, memory: Any, node: Any, barred: int, mark: float) -> int:
    """The branch that a mark falls on, with one left out; the node's width if it is past them all."""
    chosen = position = ZERO
    while position < node.width:
        mark -= 0.0 if position == barred else branch_weight(probability, memory, node, position)
        chosen, position = chosen + (mark >= 0), position + 1
    return int(chosen)


def _episode_of(parent: Any, shares: Any, at: int, slot: int) -> tuple[int, int]:
    """The number of a slot's episode, and a node that it passes. A node's slots are its share, then breaks above it."""
    beyond = slot - shares[np.uint64(at)].count
    while beyond >= 0:
        at = int(np.int64(parent[np.uint64(at)]))
        slot, beyond = beyond, beyond - shares[np.uint64(at)].breaks
    return shares[np.uint64(at)].first + slot, at


def _end_if_earlier(nodes: Any, block: Block, number: int, at: int, key: float, now: float) -> int:
    """Where an episode that passes a node ended, or 0 if it is still to come."""
    while nodes[np.uint64(at)].player != END:
        node, share = nodes[np.uint64(at)], block.shares[np.uint64(at)]
        place = number - share.first
        if place < share.breaks:
            return int(block.breaks[np.uint64(share.first_break + place)].end) if place < share.played else 0
        at, position = ZERO + node.child, 1
        while position < node.width:
            at, position = at + (block.shares[np.uint64(node.child + position)].first <= number), position + 1
    return at if uniform_at(key, number) < now else 0


def _draw_with(tree: gdl.PlayTree, node: Any, end: int, chosen: int, total: float, run: Any) -> tuple[int, float]:
    """Extend a draw from a weight of `total` by what the play to `end` added at a node's set."""
    child = np.uint64(end)
    while child:
        parent = np.uint64(tree.parent[child])
        other = tree.nodes[parent]
        if other.record == node.record and other.player >= 0:
            payoff = tree.payoffs[np.uint64(end), np.uint16(node.player)]
            total += payoff
            chosen = int(np.int64(child - other.child)) if gdl.uniform(run) * total < payoff else chosen
        child = parent
    return chosen, total
