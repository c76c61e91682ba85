"""Share a block of episodes among the paths of the tree, as far as that can be done without knowing their order.

Each episode that may pass a set has a *slot* there, as wide as the most that it can add. A move is a mark on the
indices as they were before the block, with the slots laid beside them. A mark on an index is that action whatever the
other episodes did, so each action keeps a probability of at least its *floor*, index / (total + slots · gain). An
episode whose mark is on a slot *breaks* there, and is left for `breaks` to play.
"""

from typing import Any, NamedTuple, Self

import numpy as np

import gdl
from gdl_cpr.draws import binomial

CHANCE, END = gdl.GameTree.CHANCE, gdl.GameTree.END
LONGEST = 1 << 22
"""The most episodes in a block. Up to this many trials, the logarithms in a binomial draw keep eight digits."""
ZERO: Any = np.int64(0)
"""A function that is passed a plain 0 is compiled once more, for that number."""
SET = np.dtype([("gain", float), ("alone", bool), ("once", bool)], align=True)
SHARE = np.dtype(
    [
        ("first", np.int64),  # the episodes that floors bring here are numbered from this on, those that break first
        ("count", np.int64),
        ("breaks", np.int64),
        ("above", np.int64),  # the breaks at the node's ancestors, which may come here too
        ("first_break", np.int64),  # in `Block.breaks`
        ("played", np.int64),  # of its breaks
        ("mass", float),  # scratch: its earlier siblings' weight, or the episodes that a forecast expects
    ]
)


class Block(NamedTuple):
    sets: Any
    """For each node: its set's `gain`, whether it is `alone` in the set, and whether a play meets the set `once`."""
    shares: Any
    """A `SHARE` for each node. Those below a node that no episode reaches are stale."""
    reached: Any
    """The nodes that episodes reach, breadth first."""
    breaks: Any
    """The `node` of each break, in no order; and, by node, the `end` of each that has been played."""

    @classmethod
    def blank(cls, sets: Any) -> Self:
        breaks = np.zeros(LONGEST, [("node", np.int32), ("end", np.int32)])
        return cls(sets, np.zeros(len(sets), SHARE), np.zeros(len(sets), np.int64), breaks)

    def __deepcopy__(self, memo: Any) -> Self:
        return self.blank(self.sets)  # new zeros take memory only where they are used


def block_for(tree: gdl.PlayTree) -> Block:
    nodes = tree.nodes
    depth, gains = np.zeros(len(nodes), np.int64), np.zeros(len(nodes))
    arrays = nodes["player"].copy(), tree.parent, tree.payoffs
    _survey.for_work(tree.payoffs.size)(*arrays, depth, np.zeros(len(nodes)), gains)
    # A set gains at most once at each depth where it has a node.
    decisions = np.flatnonzero(nodes["player"] >= 0)
    records = nodes["record"][decisions].astype(np.int64)
    levels, level = np.unique(records * len(nodes) + depth[decisions], return_inverse=True)
    most = np.zeros(len(levels))
    np.maximum.at(most, level, gains[decisions])
    sets = np.zeros(len(nodes), SET)
    sets["gain"][decisions] = np.bincount(levels // len(nodes), most)[records]
    sets["alone"][decisions] = np.bincount(records)[records] == 1
    sets["once"][decisions] = np.bincount(levels // len(nodes))[records] == 1
    return Block.blank(sets)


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


def branch_weight(probability: Any, memory: Any, node: Any, position: int) -> Any:
    if node.player == CHANCE:
        return probability[np.uint64(node.child + position)]
    return memory[np.uint64(node.record + position)].weight


def weigh(probability: Any, memory: Any, node: Any) -> tuple[int, float, float]:
    """The *favourite* branch, which is the heaviest, its weight, and that of all the others."""
    favourite, most, rest, position = 0, 0.0, 0.0, ZERO
    while position < node.width:
        weight = branch_weight(probability, memory, node, position)
        favourite = position if weight > most else favourite
        most, rest, position = max(most, weight), rest + min(most, weight), position + 1
    return favourite, most, rest


def share_out(tree: gdl.PlayTree, memory: Any, block: Block, length: int, run: Any) -> tuple[int, int]:
    """Send `length` episodes down the tree by the floors. Returns the numbers of nodes reached and of breaks."""
    sets, shares, reached, _ = block
    shares[0].first, shares[0].count, shares[0].above, reached[0] = 0, length, 0, 0
    place, listed, breaks = 0, 1, 0
    while place < listed:
        at, place = np.uint64(reached[np.uint64(place)]), place + 1
        node, share, own = tree.nodes[at], shares[at], sets[at]
        if node.player == END:
            continue
        _split(
            tree.probability, memory, node, shares, share, own, share.count + share.above if own.alone else length, run
        )
        share.first_break, share.played = breaks, 0
        while breaks < share.first_break + share.breaks:
            block.breaks[np.uint64(breaks)].node, breaks = at, breaks + 1
        first, child = share.first + share.breaks, np.int64(node.child)
        while child < np.int64(node.child + node.width):
            below = shares[np.uint64(child)]
            below.first, below.above, reached[np.uint64(listed)] = first, share.above + share.breaks, child
            first, child, listed = first + below.count, child + 1, listed + (below.count > 0)
    return listed, breaks


def _split(probability: Any, memory: Any, node: Any, shares: Any, share: Any, own: Any, slots: int, run: Any) -> None:
    """Draw how many of a node's episodes break, and how many take each branch."""
    favourite, most, rest = weigh(probability, memory, node)
    spare = slots * own.gain
    breaks = binomial(share.count, spare, most + rest, run)
    left = binomial(share.count - breaks, rest, most, run)
    favoured = newly = share.count - breaks - left
    # A mark on the slot of an episode that takes the favourite is the favourite, or is drawn again. If the next mark
    # is on the favourite's index, it does not matter which, so that episode takes the favourite too.
    hit = most / (most + rest + spare)
    while own.once and breaks and newly:
        newly = binomial(breaks, newly * hit, slots - favoured * hit, run)
        breaks, favoured = breaks - newly, favoured + newly
    share.breaks = breaks

    position, before = ZERO, 0.0
    while position < node.width:
        below = shares[np.uint64(node.child + position)]
        below.count, below.mass = favoured if position == favourite else 0, before
        before += 0.0 if position == favourite else branch_weight(probability, memory, node, position)
        position += 1
    while left:
        position -= 1
        if position != favourite:
            below = shares[np.uint64(node.child + position)]
            below.count = binomial(left, branch_weight(probability, memory, node, position), below.mass, run)
            left -= below.count
