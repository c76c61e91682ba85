"""Skip streaks of episodes, with exactly the law of playing them one by one.

Indices only grow, and a set's total grows by at most `gain` an episode. So for the next N episodes,
whatever happens in them, an action keeps a probability of at least

    floor = index / (total + N · gain).

Think of each move as made by the floors, or else, with the probability that they leave over, by the
rest of the true probabilities. An episode that the floors make all the way to an end does not depend
on the episodes before it. The length of a streak of such episodes is geometric, its ends are
multinomial, and each end is credited in one addition. The episode that breaks the streak is then
played from the indices as they are by then. Unlikely nodes get floors of 0, so the work stays near
the likely paths, however many there are. A streak lasts about √n episodes after n.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gdl
from gdl_cpr.draws import binomial, failures_before_success

CHANCE, END = gdl.GameTree.CHANCE, gdl.GameTree.END
LONGEST = 1 << 22
"""Up to here, the logarithms in a binomial draw keep eight digits."""
UNLIKELY = 0.03
"""A node is left without floors if fewer episodes of a streak than this are expected there."""
EFFORT = 30_000
"""About how many plain steps one call may cost."""

# `gain` belongs to the node of that number. The rest belongs to the node at that place in a list, breadth first.
ENTRY = np.dtype(
    [(name, float) for name in ("gain", "reach", "leak", "settled", "later")]
    + [(name, np.int64) for name in ("node", "children", "episodes")]
)


def workspace_for(tree: gdl.PlayTree) -> NDArray[np.void]:
    nodes, workspace = tree.nodes, np.zeros(len(tree.nodes), ENTRY)
    depth, gains = np.zeros(len(nodes), np.int64), np.zeros(len(nodes))
    arrays = nodes["player"].copy(), tree.parent, tree.payoffs
    _survey.for_work(tree.payoffs.size)(*arrays, depth, np.zeros(len(nodes)), gains)
    # A set gains at most once at each depth where it has a node.
    decisions = np.flatnonzero(nodes["player"] >= 0)
    _, menu = np.unique(nodes["record"][decisions], return_inverse=True)
    levels, level = np.unique(menu * len(nodes) + depth[decisions], return_inverse=True)
    most = np.zeros(len(levels))
    np.maximum.at(most, level, gains[decisions])
    workspace["gain"][decisions] = np.bincount(levels // len(nodes), most)[menu]
    return workspace


@gdl.kernel
def _survey(mover: Any, parent: Any, payoffs: Any, depth: Any, best: Any, gains: Any) -> None:
    """Each node's depth, and the most that its mover can get from it."""
    for node in range(1, len(mover)):
        depth[node] = depth[parent[node]] + 1
    for player in range(len(payoffs)):
        best[:] = 0
        for node in range(len(mover) - 1, -1, -1):
            if mover[node] == END:
                best[node] = payoffs[player, node]
            elif mover[node] == player:
                gains[node] = best[node]
            best[parent[node]] = max(best[parent[node]], best[node])


def skipping(credit: Callable[[Any, int, float], None], reluctance: float = 1.0) -> Callable[..., int]:
    """A `leap` for the rule `credit(action, times, payoff)`. With no reluctance, it leaps even where that is slower."""

    def credit_play(tree: gdl.PlayTree, memory: Any, end: int, times: int) -> None:
        child = end
        while child:
            parent = np.int64(tree.parent[child])
            node = tree.nodes[parent]
            if node.player >= 0:
                credit(memory[_record(node, child - np.int64(node.child))], times, tree.payoffs[node.player, end])
            child = parent

    def leap(tree: gdl.PlayTree, memory: Any, run: Any, episodes: int, entries: Any, opt: Any) -> int:
        done, effort, span = 0, 0.0, math.sqrt(run.played) / 2 + 2
        while done < episodes and effort < EFFORT:
            length = min(int(span) + 1, episodes - done, LONGEST)
            listed, leak, drift, cost = _lay_floors(tree, memory, entries, length, reluctance)
            if not listed:
                break
            streak = failures_before_success(leak, length, run)
            _share_out(tree, entries, listed, streak, run)
            for place in range(listed):
                if entries[place].episodes and not entries[place].children:
                    credit_play(tree, memory, entries[place].node, entries[place].episodes)
            if streak < length:
                credit_play(tree, memory, _break_streak(tree, memory, entries, listed, leak, run), 1)
            done += min(streak + 1, length)
            # The floors leak `drift` times the length, so at this length about one episode breaks out.
            effort, span = effort + cost, min(1 / math.sqrt(drift + 1e-30), 4.0 * span, LONGEST)
        return done

    return leap


def _record(node: Any, action: int) -> Any:
    return np.uint64(np.int64(node.record) + action)


def _total(memory: Any, node: Any) -> float:
    total = 0.0
    for action in range(np.int64(node.width)):
        total += memory[_record(node, action)].weight
    return total


def _lay_floors(
    tree: gdl.PlayTree, memory: Any, entries: Any, length: int, reluctance: float
) -> tuple[int, float, float, float]:
    """List the nodes that the floors reach, with the probability of that and of breaking out there.

    Returns their number, the whole probability of breaking out, its part for each episode of
    `length`, and the cost of a streak in plain steps. The number is 0 if plain steps are cheaper.
    """
    entries[0].node, entries[0].reach = 0, 1.0
    place, listed, leak, drift, cost, steps = 0, 1, 0.0, 0.0, 12.0, 1.0
    while place < listed:
        entry = entries[place]
        node, reach = tree.nodes[entry.node], entry.reach
        entry.children, entry.leak, entry.settled = 0, 0.0, 0.0
        if node.player == END:
            entry.settled = reach
        elif reach * length < UNLIKELY:
            entry.leak = reach
        else:
            width, first, scale = np.int64(node.width), np.int64(node.child), reach
            cost, steps = cost + 8.0 * width - 4, steps + reach
            if cost * reluctance > length * steps:
                return 0, 0.0, 0.0, 0.0
            if node.player != CHANCE:
                gain = entries[entry.node].gain
                scale = reach / (_total(memory, node) + (length - 1) * gain)
                if not scale > 0:  # an overflow, which plain steps will report
                    return 0, 0.0, 0.0, 0.0
                entry.leak, drift = scale * (length - 1) * gain, drift + scale * gain
            for action in range(width):
                weight = tree.odds[first + action] if node.player == CHANCE else memory[_record(node, action)].weight
                entries[listed + action].node, entries[listed + action].reach = first + action, scale * weight
            entry.children, listed = listed, listed + width
        leak += entry.leak
        place += 1
    worthwhile = cost * reluctance * (1 + leak * length) <= length * steps
    return listed if worthwhile else 0, leak, drift, cost


def _share_out(tree: gdl.PlayTree, entries: Any, listed: int, streak: int, run: Any) -> None:
    """Send the streak's episodes down to the ends, given that none of them breaks out."""
    for place in range(listed - 1, -1, -1):
        entry = entries[place]
        if entry.children:
            for child in range(entry.children + np.int64(tree.nodes[entry.node].width) - 1, entry.children - 1, -1):
                entries[child].later = entry.settled
                entry.settled += entries[child].settled
    entries[0].episodes = streak if entries[0].settled > 0 else 0
    for place in range(listed):
        entry = entries[place]
        if entry.children:
            left = entry.episodes
            for child in range(entry.children, entry.children + np.int64(tree.nodes[entry.node].width)):
                branch = entries[child]
                branch.episodes = binomial(left, branch.settled, branch.later, run) if left and branch.later else left
                left -= branch.episodes


def _break_streak(tree: gdl.PlayTree, memory: Any, entries: Any, listed: int, leak: float, run: Any) -> int:
    """The end of an episode that leaves the floors somewhere."""
    mark, found = gdl.uniform(run) * leak, 0
    for place in range(listed):
        if entries[place].leak > 0 and mark >= 0:
            found, mark = place, mark - entries[place].leak
    entry = entries[found]
    at, floors = entry.node, entry.children
    while tree.nodes[at].player != END:
        node = tree.nodes[at]
        first = np.int64(node.child)
        scale = entry.reach if node.player == CHANCE else entry.reach / _total(memory, node)
        mark, at = gdl.uniform(run) * (entry.leak if floors else entry.reach), first
        for action in range(np.int64(node.width)):
            weight = tree.odds[first + action] if node.player == CHANCE else memory[_record(node, action)].weight
            if weight > 0 and mark >= 0:
                at, mark = first + action, mark - (scale * weight - (entries[floors + action].reach if floors else 0))
        floors = 0
    return int(at)
