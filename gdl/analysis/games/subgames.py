"""Where subgames start: at the nodes whose subtrees cut no information set."""

import numpy as np

from gdl.jit.kernels import kernel
from gdl.model.arrays import Ints
from gdl.model.game import GameTree


def subgame_roots(game: GameTree) -> Ints:
    """For each node, the root of the smallest subgame that holds it."""
    roots = np.arange(game.node_count)
    _find_roots.for_work(4 * game.node_count)(game.parent, game.node_infoset, len(game.points), roots)
    return roots


@kernel
def _find_roots(parent: Ints, infoset: Ints, sets: int, roots: Ints) -> None:
    # In depth-first order a subtree is an interval, which must cover every set that it meets.
    nodes = len(parent)
    size, order, taken = np.ones(nodes, np.int64), np.zeros(nodes, np.int64), np.ones(nodes, np.int64)
    for node in range(nodes - 1, 0, -1):
        size[parent[node]] += size[node]
    set_low, set_high = np.full(sets, nodes), np.zeros(sets, np.int64)
    for node in range(nodes):
        if node:
            order[node] = order[parent[node]] + taken[parent[node]]
            taken[parent[node]] += size[node]
        if infoset[node] >= 0:
            set_low[infoset[node]] = min(set_low[infoset[node]], order[node])
            set_high[infoset[node]] = max(set_high[infoset[node]], order[node])
    low, high = order.copy(), order.copy()
    for node in range(nodes - 1, 0, -1):
        if infoset[node] >= 0:
            low[node], high[node] = min(low[node], set_low[infoset[node]]), max(high[node], set_high[infoset[node]])
        low[parent[node]], high[parent[node]] = min(low[parent[node]], low[node]), max(high[parent[node]], high[node])
    for node in range(1, nodes):
        if low[node] < order[node] or high[node] >= order[node] + size[node]:
            roots[node] = roots[parent[node]]
