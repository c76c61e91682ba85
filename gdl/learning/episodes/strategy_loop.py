"""The loop for rules over strategies that only raise weights, or whose normal form is too large to write out."""

from __future__ import annotations

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from gdl.jit.intrinsics import window
from gdl.jit.kernels import Kernel
from gdl.learning.episodes import urns
from gdl.learning.episodes.action_loop import CHANCE, END, LEAP_STEPS, PlayTree, never_leap
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.sampling import last_within, outcome
from gdl.learning.episodes.strategies import Strategies
from gdl.learning.episodes.watching import Watch, note_play
from gdl.model.arrays import Ints

# A set's digit of a strategy's number is `digits[sequence] // stride % count`. They are kept at its first choice.
CHOICE = np.dtype([(name, np.uint32) for name in ("sequence", "stride", "count", "offset")])
ONE = np.uint64(1)


class World(NamedTuple):
    tree: PlayTree
    choices: Any
    start: Ints


class Scratch(NamedTuple):
    digits: Ints
    """For each sequence played, the number of the strategy from there on."""
    urns: urns.Urns
    workspace: Any
    watch: Watch | None = None


def world_of(strategies: Strategies, tree: PlayTree) -> World:
    game = strategies.model
    choices, first = np.zeros(len(game.choice_label), CHOICE), game.choice_start[:-1]
    choices["sequence"][first], choices["stride"][first] = strategies.hangs_from, strategies.strides
    choices["count"][first] = strategies.set_counts
    choices["offset"] = strategies.offsets[:-1] - strategies.offsets[first][game.choice_point]
    return World(tree, choices, strategies.start)


def new_scratch(strategies: Strategies, workspace: Any) -> Scratch:
    empty = urns.new_urns(len(strategies.model.players), strategies.size)
    return Scratch(np.zeros(len(strategies.counts), np.uint32), empty, deepcopy(workspace))


def _walk(world: World, digits: Ints, run: Any) -> int:
    """The end that the strategies at the roots of `digits` reach."""
    tree, choices, _ = world
    at = np.uint64(0)
    while tree.nodes[at].player != END:
        node = tree.nodes[at]
        if node.player == CHANCE:
            at = np.uint64(outcome(tree.probability_before, np.int64(node.child), np.int64(node.width), run))
            continue
        first = choices[node.record]
        digit = np.uint32(digits[first.sequence] // first.stride) % first.count
        width = np.int64(node.width)
        taken = np.uint64(last_within(choices["offset"], node.record, width, digit, width))
        digits[taken] = digit - choices[taken].offset
        at = node.child + taken - node.record
    return int(np.int64(at))


def _look_up(world: World, digits: Ints, run: Any) -> int:
    """`_walk` where the tree is the normal form."""
    nodes, at = world.tree.nodes, np.uint64(0)
    for root in range(np.uint64(len(world.choices)), np.uint64(len(digits))):
        at = np.uint64(nodes[at].child + digits[root])
    if nodes[at].player == CHANCE:
        return outcome(world.tree.probability_before, np.int64(nodes[at].child), np.int64(nodes[at].width), run)
    return int(np.int64(at))


# Bound for each learner and game.
MAY_END = True
choose: Any = None
update: Any = None
leap: Any = None
play_batch: Any = None


def _plain_batch(world: World, memory: Any, run: Any, scratch: Scratch, stop: Ints, left: int, opt: Any) -> bool:
    """Play some of the episodes that are `left`. Returns whether it can go on."""
    start, digits, roots = world.start, scratch.digits, len(world.choices)
    for player in range(len(start) - 1):
        count = start[player + 1] - start[player]
        chosen = choose(window(memory, start[player], count), run, opt)
        if not 0 <= chosen < count:
            run.stuck_at = start[player]
            return False
        digits[roots + player] = chosen
    end = _walk(world, digits, run)
    note_play(scratch.watch, run, end)
    for player in range(len(start) - 1):
        actions = window(memory, start[player], start[player + 1] - start[player])
        update(
            actions, int(np.int64(digits[roots + player])), world.tree.payoffs[end, player], opt, run, memory, player
        )
    run.played += 1
    return True


def _urn_batch(world: World, memory: Any, run: Any, scratch: Scratch, stop: Ints, left: int, opt: Any) -> bool:
    """As `_plain_batch`. A batch is long enough to repay filling the urns, and short enough for them to stay fresh."""
    start, digits, own, roots = world.start, scratch.digits, scratch.urns, np.uint64(len(world.choices))
    players = np.uint64(len(start) - 1)
    for player in range(len(start) - 1):
        if not urns.fill(own, player, start[player], window(memory, start[player], start[player + 1] - start[player])):
            run.stuck_at = start[player]
            return False
    length = min(len(memory) + 64 + (run.played >> 4), own.before.shape[1])
    for played in range(min(left, length)):
        if stop[0]:
            return False
        for mover in range(players):
            first = start[mover]
            actions = window(memory, first, start[mover + ONE] - first)
            digits[roots + mover] = urns.draw(own, mover, first, actions, played, run)
        end = np.uint64(_walk(world, digits, run))
        note_play(scratch.watch, run, end)
        for mover in range(players):
            actions, chosen = window(memory, start[mover], start[mover + ONE] - start[mover]), digits[roots + mover]
            weight = actions[chosen].weight
            update(actions, int(np.int64(chosen)), world.tree.payoffs[end, mover], opt, run, memory, np.int64(mover))
            urns.add(own, mover, played, chosen, actions[chosen].weight - weight)
        run.played += 1
        if MAY_END and run.done:
            break
    return True


def _play(
    world: World, memory: Any, runs: Any, scratch: Scratch, stop: Ints, target: int, budget: int, opt: Any
) -> None:
    """Advance the runs towards `target` episodes, by about `budget` steps each."""
    size = world.start[-1]
    for number in range(len(runs)):
        run, own, spent = runs[number], window(memory, number * size, size), 0
        while run.played < target and spent < budget and not run.done:
            before, left = run.played, target - run.played
            if stop[0]:
                return
            leapt = leap(world.tree, own, run, left, scratch.workspace, opt)
            if leapt:
                run.played += leapt
            elif not play_batch(world, own, run, scratch, stop, left, opt):
                return
            spent += LEAP_STEPS if leapt else 8 * (run.played - before)


def bound(rules: Rules, by_urn: bool, is_normal_form: bool) -> Kernel[Any]:
    names = rules.kernels() | ({"_walk": _look_up} if is_normal_form else {"leap": never_leap})
    batch = Kernel(_urn_batch if by_urn else _plain_batch, forceinline=True).bind(**names, MAY_END=rules.may_end_runs)
    return Kernel(_play, forceinline=True).bind(leap=names["leap"], play_batch=batch)
