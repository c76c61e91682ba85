"""What can be said of the next N episodes, whatever happens in them.

Indices only grow, and a set's total grows by at most `gain` an episode. So for N episodes an action
keeps a probability of at least its *floor*, index / (total + (N - 1) · gain). Unlikely nodes are
given no floors, so the work stays near the likely paths, however many there are.
"""

from typing import Any, NamedTuple

import numpy as np

import gdl

CHANCE, END = gdl.GameTree.CHANCE, gdl.GameTree.END
MOST_LISTED = 4096
UNLIKELY = 1.0
"""A node gets no floors if fewer of the N episodes than this are expected there."""


class Floors(NamedTuple):
    sets: Any
    """At each set's first record: its `gain`, and the `stamp` of the last floors that it had."""
    listed: Any
    """The nodes reached, breadth first: `node`, `reach`, its branch's `weight`, and the place of its `children`."""
    ends: Any
    """Lottery over the ends that floors alone reach: `item` is a node."""
    breaks: Any
    """Lottery over the places where an episode leaves the floors: `item` is a place in `listed`."""
    now: Any
    """One record about the floors laid last."""


def floors_for(tree: gdl.PlayTree) -> Floors:
    nodes, count = tree.nodes, min(len(tree.nodes), MOST_LISTED)
    depth, gains = np.zeros(len(nodes), np.int64), np.zeros(len(nodes))
    arrays = nodes["player"].copy(), tree.parent, tree.payoffs
    _survey.for_work(tree.payoffs.size)(*arrays, depth, np.zeros(len(nodes)), gains)
    # A set gains at most once at each depth where it has a node.
    decisions = np.flatnonzero(nodes["player"] >= 0)
    keys = nodes["record"][decisions].astype(np.int64) * len(nodes) + depth[decisions]
    levels, level = np.unique(keys, return_inverse=True)
    most = np.zeros(len(levels))
    np.maximum.at(most, level, gains[decisions])
    sets = np.zeros(len(nodes), [("gain", float), ("stamp", np.int64)])
    sets["gain"] = np.bincount(levels // len(nodes), most, len(nodes))

    listed = np.zeros(count, [("node", np.uint64), ("reach", float), ("weight", float), ("children", np.int64)])
    lottery = np.zeros(count, [("item", np.uint64), ("mass", float), ("before", float)])
    counts = [(name, np.int64) for name in ("stamp", "ends", "breaks", "unseen")]
    now = np.zeros(1, counts + [(name, float) for name in ("settled", "leak", "drift", "steps")])
    return Floors(sets, listed, lottery, lottery.copy(), now)


@gdl.kernel
def _survey(mover: Any, parent: Any, payoffs: Any, depth: Any, best: Any, gains: Any) -> None:
    """Each node's depth, and the most that its mover can get from it."""
    for node in range(1, len(mover)):
        depth[node] = depth[parent[node]] + 1
    for player in range(payoffs.shape[1]):
        best[:] = 0
        for node in range(len(mover) - 1, -1, -1):
            if mover[node] == END:
                best[node] = payoffs[node, player]
            elif mover[node] == player:
                gains[node] = best[node]
            best[parent[node]] = max(best[parent[node]], best[node])


def branch_weight(tree: gdl.PlayTree, memory: Any, node: Any, position: int) -> Any:
    if node.player == CHANCE:
        return tree.probability[np.uint64(np.int64(node.child) + position)]
    return memory[np.uint64(np.int64(node.record) + position)].weight


def total_weight(tree: gdl.PlayTree, memory: Any, node: Any) -> float:
    total, position = 0.0, 0
    while position < node.width:
        total, position = total + branch_weight(tree, memory, node, position), position + 1
    return total


def lay_floors(tree: gdl.PlayTree, memory: Any, floors: Floors, length: int, most: int) -> bool:
    """Fill in the floors for `length` episodes, unless that lists more than `most` nodes.

    `now` gets the probabilities of an episode being `settled` by floors and of a `leak`, the part of
    the leak that each episode of `length` adds (`drift`), and the expected `steps` on floors.
    """
    listed, now = floors.listed, floors.now[0]
    now.stamp += 1
    listed[0].node, listed[0].reach = 0, 1.0
    place, count, ends, breaks = 0, 1, 0, 0
    settled = leak = drift = steps = 0.0
    while place < count:
        entry = listed[np.uint64(place)]
        node, reach, lost = tree.nodes[entry.node], entry.reach, 0.0
        entry.children = 0
        if node.player == END:
            if reach > 0:
                end = floors.ends[np.uint64(ends)]
                end.item, end.mass, end.before = entry.node, reach, settled
                ends, settled = ends + 1, settled + reach
        elif reach * length < UNLIKELY:
            lost = reach
        else:
            width, scale = np.int64(node.width), reach
            if count + width > min(most, len(listed)):
                return False
            if node.player != CHANCE:
                own = floors.sets[node.record]
                own.stamp, scale = now.stamp, reach / (total_weight(tree, memory, node) + (length - 1) * own.gain)
                if not scale > 0:  # an overflow, which plain steps will report
                    return False
                lost, drift = scale * (length - 1) * own.gain, drift + scale * own.gain
            entry.children, steps = count, steps + reach
            while count < entry.children + width:
                child, position = listed[np.uint64(count)], count - entry.children
                child.node, child.weight = np.int64(node.child) + position, branch_weight(tree, memory, node, position)
                child.reach, count = scale * child.weight, count + 1
        if lost > 0:
            gap = floors.breaks[np.uint64(breaks)]
            gap.item, gap.mass, gap.before = place, lost, leak
            breaks, leak = breaks + 1, leak + lost
        place += 1
    now.ends, now.breaks, now.settled, now.leak, now.drift, now.steps = ends, breaks, settled, leak, drift, steps
    return ends > 0
