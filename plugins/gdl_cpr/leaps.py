"""Play episodes in blocks, with the law of playing them one by one.

A block costs a few binomial draws at each node that it reaches (see `floors`), and a walk for each episode that breaks
(see `breaks`). After n episodes, a block of N has about N² / n breaks at each depth. So n episodes cost about √n.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import gdl
from gdl_cpr.breaks import play_breaks
from gdl_cpr.floors import END, LONGEST, ZERO, Block, branch_weight, share_out, weigh

# Costs, in plain steps.
CALL = 200_000
EACH_NODE = 8
EACH_BRANCH = 10
EACH_BREAK = 20
EACH_BREAK_STEP = 4


def skipping(credit: Callable[[Any, int, float], None], eager: int = 0) -> Callable[..., int]:
    """A `leap` for the rule `credit(action, times, payoff)`. It takes `eager` episodes at once, whatever the cost."""

    def credit_play(tree: gdl.PlayTree, memory: Any, end: Any, times: int) -> None:
        child = np.uint64(end)
        while child:
            parent = np.uint64(tree.parent[child])
            node = tree.nodes[parent]
            if node.player >= 0:
                credit(memory[node.record + child - node.child], times, tree.payoffs[end, np.uint16(node.player)])
            child = parent

    def leap(tree: gdl.PlayTree, memory: Any, run: Any, episodes: int, block: Block, opt: Any) -> int:
        length, cost = (eager, CALL) if eager else _best_length(tree, memory, block, run.played, episodes)
        if not length:
            return 0
        # A length stays near the best while the run grows by a half.
        blocks = max(1, int(min(CALL / cost, run.played / (2 * length))))
        takes_all = episodes < (blocks + 0.5) * length and not eager
        total = left = episodes if takes_all else min(episodes, blocks * length)
        while left:
            size = min(left // blocks + (left % blocks > 0), LONGEST)
            nodes, breaks = share_out(tree, memory, block, size, run)
            play_breaks(tree, memory, block, breaks, run)
            left, blocks = left - size, max(1, blocks - 1)
            while breaks:
                breaks -= 1
                end = block.breaks[np.uint64(breaks)].end
                credit_play(tree, memory, np.uint64(end), ZERO + 1)
            while nodes:
                nodes -= 1
                end = np.uint64(block.reached[np.uint64(nodes)])
                if tree.nodes[end].player == END:
                    credit_play(tree, memory, end, block.shares[end].count)
        return total

    return leap


def _best_length(tree: gdl.PlayTree, memory: Any, block: Block, played: int, episodes: int) -> tuple[int, float]:
    """The length at which a block's breaks cost as much as its nodes, and that cost; 0 if plain steps are cheaper."""
    length, tries = min(2 * math.sqrt(played), episodes), 0
    while length >= 16:
        fixed, breaking, steps = _forecast(tree, memory, block, length)
        factor = min(math.sqrt(fixed / (breaking + 1)), 8, min(episodes, LONGEST) / length)
        cost, length, tries = fixed + breaking * factor**2, length * factor, tries + 1
        if not cost < length * steps:
            break
        if 0.7 < factor < 1.5 or tries == 4:
            return int(length), cost
    return 0, 0.0


def _forecast(tree: gdl.PlayTree, memory: Any, block: Block, length: float) -> tuple[float, float, float]:
    """Roughly what a block's nodes and its breaks would cost, and the plain steps of an episode."""
    sets, shares, reached, _ = block
    shares[0].mass, shares[0].above, reached[0] = length, 0, 0
    place, listed, fixed, marks, visits, unlikely = 0, 1, 0.0, 0.0, 0.0, 0.0
    while place < listed:
        at, place = np.uint64(reached[np.uint64(place)]), place + 1
        node, share, own = tree.nodes[at], shares[at], sets[at]
        _, most, rest = weigh(tree.probability, memory, node)
        slots, total = share.mass + share.above if own.alone else length, most + rest
        settled = own.once * share.mass / slots * (most / (total + slots * own.gain)) ** 2
        own_marks = share.mass * (1 - settled) * slots * own.gain / total
        fixed, marks, visits, position = fixed + EACH_NODE, marks + own_marks, visits + share.mass, ZERO
        while position < node.width:
            child = np.uint64(node.child + position)
            count = share.mass * branch_weight(tree.probability, memory, node, position) / total
            shares[child].mass, shares[child].above = count, share.above + int(min(own_marks, share.mass))
            goes_on = tree.nodes[child].player != END
            reached[np.uint64(listed)], listed = child, listed + (goes_on and count >= 1)
            unlikely += count * (goes_on and count < 1)
            fixed, position = fixed + 1 + EACH_BRANCH * min(count, 1), position + 1
    steps = visits / length
    return (
        fixed + unlikely * steps * (EACH_NODE + EACH_BRANCH) / 2,
        marks * (EACH_BREAK + EACH_BREAK_STEP * steps),
        steps,
    )
