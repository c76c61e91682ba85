"""The loop for rules over strategies, when the normal form is too large to write out."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from gdl.kernels import Kernel
from gdl.learning.episodes.action_loop import CHANCE, END, PlayTree
from gdl.learning.episodes.sampling import LARGEST_TOTAL, outcome, window
from gdl.learning.episodes.strategies import Strategies
from gdl.learning.episodes.streams import uniform
from gdl.model.arrays import Floats, Ints

# A set's digit of a strategy's number is `digits[sequence] // stride % count`. They are kept at its first choice.
CHOICE = np.dtype([(name, np.uint32) for name in ("sequence", "stride", "count", "offset")])


class World(NamedTuple):
    tree: PlayTree
    choices: Any
    start: Ints


class Scratch(NamedTuple):
    digits: Ints
    """For each sequence played, the number of the strategy from there on."""
    sums: Floats
    """For each player a binary heap: weights in the second half, and the sums of pairs above them."""


def world_of(strategies: Strategies, tree: PlayTree) -> World:
    game = strategies.model
    choices, first = np.zeros(len(game.choice_label), CHOICE), game.choice_start[:-1]
    choices["sequence"][first], choices["stride"][first] = strategies.hangs_from, strategies.strides
    choices["count"][first] = strategies.set_counts
    choices["offset"] = strategies.offsets[:-1] - strategies.offsets[first][game.choice_point]
    return World(tree, choices, strategies.start)


def new_scratch(strategies: Strategies) -> Scratch:
    return Scratch(np.zeros(len(strategies.counts), np.uint32), np.zeros(2 * strategies.size))


def _fill_heap(heap: Floats, actions: Any) -> None:
    count = len(actions)
    for position in range(count):
        heap[count + position] = _legal(actions[position].weight)
    for above in range(count - 1, 0, -1):
        heap[above] = heap[2 * above] + heap[2 * above + 1]


def _legal(weight: float) -> float:
    """A negative weight spoils the total, where it is seen."""
    return weight if weight >= 0 else np.nan


def _reweigh(heap: Floats, actions: Any, position: int) -> None:
    """Sums are made again and never adjusted, so they depend on the weights alone."""
    place, total, one = np.uint64((len(heap) >> 1) + position), _legal(actions[position].weight), np.uint64(1)
    while place > one:
        heap[place] = total
        total += heap[place ^ one]
        place >>= one
    heap[1] = total


def _descend(heap: Floats, run: Any) -> int:
    if not 0 < heap[1] < LARGEST_TOTAL:
        return -1
    count, mark, place, one = np.uint64(len(heap) >> 1), uniform(run) * heap[1], np.uint64(1), np.uint64(1)
    while place < count:
        place += place
        left = heap[place]
        right = (mark >= left) & (heap[place + one] > 0)
        mark -= left * right
        place += np.uint64(right)
    return int(np.int64(place - count))


def _walk(world: World, digits: Ints, run: Any) -> int:
    """The end that the strategies at the roots of `digits` reach."""
    tree, choices, _ = world
    at = np.uint64(0)
    while tree.nodes[at].player != END:
        node = tree.nodes[at]
        if node.player == CHANCE:
            at = np.uint64(outcome(tree.odds_before, np.int64(node.child), np.int64(node.width), run))
            continue
        first = choices[node.record]
        digit = np.uint32(digits[first.sequence] // first.stride) % first.count
        taken, left = np.uint64(0), np.int64(node.width)
        while left > 1:
            half = left >> 1
            taken += np.uint64(half * (choices[node.record + taken + np.uint64(half)].offset <= digit))
            left -= half
        digits[node.record + taken] = digit - choices[node.record + taken].offset
        at = node.child + taken
    return int(np.int64(at))


def _no_heap(heap: Floats, actions: Any, chosen: int = 0) -> None:
    pass


# Bound for each learner. A rule with no weights cannot be compiled with the heap's functions, even unused.
HEAPED = True
NO_HEAP = {"HEAPED": False, "_fill_heap": _no_heap, "_reweigh": _no_heap}
choose: Any = None
update: Any = None


def _play(
    world: World, memory: Any, runs: Any, scratch: Scratch, stop: Ints, target: int, budget: int, opt: Any
) -> None:
    """Advance the runs towards `target` episodes, by about `budget` steps each."""
    start, (digits, sums) = world.start, scratch
    size, players, roots = start[-1], len(start) - 1, len(world.choices)
    for number in range(len(runs)):
        run, base = runs[number], number * size
        if stop[0]:
            return
        if HEAPED:
            for player in range(players):
                count = start[player + 1] - start[player]
                _fill_heap(window(sums, 2 * start[player], 2 * count), window(memory, base + start[player], count))
        for _ in range(min(target - run.played, 1 + max(budget >> 4, size if HEAPED else 0))):
            if stop[0]:
                return
            for player in range(players):
                count = start[player + 1] - start[player]
                if HEAPED:
                    chosen = _descend(window(sums, 2 * start[player], 2 * count), run)
                else:
                    chosen = choose(window(memory, base + start[player], count), run, opt)
                if not 0 <= chosen < count:
                    run.stuck_at = start[player]
                    return
                digits[roots + player] = chosen
            end = _walk(world, digits, run)
            for player in range(players):
                count, chosen = start[player + 1] - start[player], int(np.int64(digits[roots + player]))
                actions = window(memory, base + start[player], count)
                update(actions, chosen, world.tree.payoffs[end, player], opt)
                if HEAPED:
                    _reweigh(window(sums, 2 * start[player], 2 * count), actions, chosen)
            run.played += 1


play = Kernel(_play, forceinline=True)
