"""The loop for rules over the actions of a game.

One run is a chain of dependent loads and unpredictable branches. So many runs go down their own
paths together, through one queue of steps, and the processor overlaps them. No run reads what
another writes, so the grouping changes no result.
"""

from __future__ import annotations

from copy import deepcopy
from functools import cached_property, partial
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.jit.intrinsics import window
from gdl.jit.kernels import Kernel
from gdl.learning.episodes.forgone import Forgone, Moves, forgone_at, new_forgone, not_asked
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.sampling import by_weight, cumulative, outcome
from gdl.learning.episodes.streams import COMMON_FIELDS
from gdl.learning.episodes.watching import Watch, note_play
from gdl.model.arrays import Floats, Ints, level_starts, row_of_each
from gdl.model.game import GameTree

CHANCE, END = GameTree.CHANCE, GameTree.END
# Bit k of `inner` says whether child k is not an end, for the first few children.
NODE = np.dtype([("record", "u4"), ("child", "u4"), ("width", "u4"), ("player", "i2"), ("inner", "u2")])
STEP = np.dtype([("run", "u4"), ("node", "u4"), ("record", "u4"), ("chosen", "u4")])
RUN = np.dtype(
    [
        *COMMON_FIELDS,
        ("base", np.int64),  # its first record in the memory of its block
        ("node", np.uint64),
        ("batch", np.int32),  # the episodes to play singly before it tries to leap again
        ("padding", np.int32, 3),  # to a cache line
    ]
)
MOST_PLAYERS = np.iinfo(NODE["player"]).max
MOST_LANES = 16
LONGEST_QUEUE = 1 << 16
WIDEST_UNROLLED = 8
LEAP_STEPS = 8192
"""What a leap is taken to cost."""


class PlayTree(NamedTuple):
    """A game as the loop plays it. Nodes are numbered breadth first from the root, 0."""

    nodes: Any
    """A record for each node: its `player`, who may be `GameTree.CHANCE` or `GameTree.END`; its first `child`; its
    `width` in children; and at a decision, the first `record` of its actions in the memory."""
    parent: Ints
    """Each node's parent; 0 for the root."""
    probability: Floats
    """The probability of the branch into each node if it is chance's, else 1."""
    probability_before: Floats
    """For each child of a chance node, the sum of `probability` over its earlier siblings."""
    payoffs: Floats
    """Nodes × players, as the learner's method `payoffs` gives them."""


def play_tree(child_start: Ints, player: Ints, record: Ints, probability: Floats, payoffs: Floats) -> PlayTree:
    nodes = np.zeros(len(player), NODE)
    nodes["record"], nodes["child"], nodes["player"] = record, child_start[:-1], player
    nodes["width"] = np.diff(child_start)
    for position in range(WIDEST_UNROLLED):
        wide = np.flatnonzero(nodes["width"] > position)
        nodes["inner"][wide] |= (player[child_start[wide] + position] != END).astype(np.uint16) << position
    before = cumulative(child_start, probability) if (player == CHANCE).any() else np.zeros(len(probability))
    parent = np.append(0, row_of_each(child_start)).astype(np.uint32)
    return PlayTree(nodes, parent, np.array(probability), before, np.array(payoffs, np.float64, order="C"))


def tree_of(game: GameTree, payoffs: Floats) -> PlayTree:
    player = np.append(game.infoset_player, [END, CHANCE])[game.node_infoset]
    record = game.choice_start[np.maximum(game.node_infoset, 0)]
    return play_tree(game.child_start, player, record, game.node_probability, payoffs)


@attrs.frozen(eq=False)
class TreeSizes:
    """What the loop is sized and specialised by."""

    nodes: NDArray[np.void]

    @cached_property
    def level_starts(self) -> list[int]:
        return level_starts(self.nodes["child"])

    @property
    def depth(self) -> int:
        return len(self.level_starts) - 2

    @property
    def mean_depth(self) -> float:
        """Of the ends."""
        ends = np.add.reduceat(self.nodes["player"] == END, self.level_starts[:-1], dtype=np.int64)
        return float(np.average(np.arange(len(ends)), weights=ends))

    @property
    def steps(self) -> float:
        """Roughly the work of an episode."""
        mean_width = len(self.nodes) / max(1, int(np.count_nonzero(self.nodes["width"])))
        return self.mean_depth * max(1, mean_width / 4)

    @property
    def common_width(self) -> int:
        """The number of actions at every decision if they agree and are few, else 0."""
        widths = self.nodes["width"][self.nodes["player"] >= 0]
        return int(widths[0]) if len(widths) and widths.min() == widths.max() <= WIDEST_UNROLLED else 0


class Scratch(NamedTuple):
    queue: Any
    lanes: int
    workspace: Any
    forgone: Forgone | None
    watch: Watch | None = None
    seating: Any = None
    """That of `room_loop`."""


def new_scratch(tree: PlayTree, depth: int, workspace: Any, moves: Moves | None, seating: Any = None) -> Scratch:
    lanes = max(1, min(MOST_LANES, LONGEST_QUEUE // (depth + 1)))
    forgone = moves and new_forgone(tree, moves)
    return Scratch(np.zeros(lanes * (depth + 1), STEP), lanes, deepcopy(workspace), forgone, seating=seating)


def never_leap(tree: PlayTree, memory: Any, run: Any, episodes: int, workspace: Any, opt: Any) -> int:
    return 0


# Bound for each learner and game.
WIDTH = 0
HAS_CHANCE = READS_PLAYED = MAY_END = True
choose: Any = None
update: Any = None
leap: Any = None
learn: Any = None
decide: Any = None


# A run plays alone, unless `room_loop` puts its own in the place of these three.
@partial(Kernel, forceinline=True)
def mover_at(group: Any, walker: Any, player: Any) -> Any:
    """The place in the group of whoever plays that role."""
    return walker


@partial(Kernel, forceinline=True)
def memory_size(scratch: Any, player: Any, size: int) -> int:
    return size


def _decide(scratch: Any, node: Any, actions: Any, run: Any, opt: Any) -> Any:
    return choose(actions, run, opt)


def _learn(
    tree: PlayTree, forgone: Any, end: int, at: int, actions: Any, chosen: int, run: Any, memory: Any, opt: Any
) -> None:
    """Tell the rule of one move, at the node `at`, of a play that reached `end`. `memory` is all of the mover's."""
    player = tree.nodes[at].player
    others = forgone_at(tree, forgone, np.int64(end), np.int64(at), len(actions))
    update(actions, chosen, tree.payoffs[end, np.uint16(player)], opt, run, memory, np.int64(player), others)


def learning(rules: Rules) -> Kernel[Any]:
    """`_learn` for one learner. Playing and replaying share it."""
    names = {"update": rules.kernels()["update"], "forgone_at": forgone_at if rules.asks_forgone else not_asked}
    return Kernel(_learn, forceinline=True).bind(**names)


@partial(Kernel, forceinline=True)
def _note_plays(watch: Watch | None, group: Any, queue: Any, roots: int) -> None:
    if watch is None:
        return
    for root in range(roots):
        note_play(watch, group[queue[root].run], group[queue[root].run].node)


def _play_episodes(
    tree: PlayTree, memory: Any, size: int, group: Any, scratch: Any, roots: int, episodes: int, stop: Ints, opt: Any
) -> int:
    """Play that many episodes in each run at the head of the queue. Returns the steps taken, or -1 if cut short."""
    nodes, queue, steps, played = tree.nodes, scratch.queue, 0, 0
    while played < episodes and not stop[0]:
        head, tail = np.uint64(0), np.uint64(roots)
        while head < tail:
            step, following = queue[head], queue[tail]
            walker, node = step.run, nodes[step.node]
            run, first = group[walker], np.int64(node.child)
            if HAS_CHANCE and node.player == CHANCE:
                child = outcome(tree.probability_before, first, np.int64(node.width), run)
                goes_on = np.uint64(nodes[np.uint64(child)].player != END)
            else:
                mover = group[mover_at(group, walker, node.player)]
                width, record = WIDTH or np.int64(node.width), mover.base + np.int64(node.record)
                chosen = decide(scratch, node, window(memory, record, width), mover, opt)
                if not 0 <= chosen < width:
                    mover.stuck_at = node.record
                    episodes = -1
                    break
                child = first + chosen
                if WIDTH:
                    goes_on = np.uint64(np.int64(node.inner) >> chosen & 1)
                else:
                    goes_on = np.uint64(nodes[np.uint64(child)].player != END)
                step.record, step.chosen = record, chosen
            # The next step is always written, and kept only if the play goes on.
            run.node, following.run, following.node = child, walker, child
            head, tail = head + np.uint64(1), tail + goes_on
        if episodes < 0:
            break

        for done in range(tail):
            step = queue[done]
            node = nodes[step.node]
            if not HAS_CHANCE or node.player >= 0:
                end, mover = group[step.run].node, group[mover_at(group, step.run, node.player)]
                actions = window(memory, np.int64(step.record), WIDTH or np.int64(node.width))
                own = window(memory, mover.base, memory_size(scratch, node.player, size))
                learn(tree, scratch.forgone, end, step.node, actions, np.int64(step.chosen), mover, own, opt)
        _note_plays(scratch.watch, group, queue, roots)
        played, steps = played + 1, steps + int(np.int64(tail))
        if READS_PLAYED:
            for root in range(roots):
                group[queue[root].run].played += 1
        if MAY_END:
            for root in range(roots):
                episodes = played if group[queue[root].run].done else episodes
    for root in range(roots):
        run = group[queue[root].run]
        run.batch, run.played = run.batch - played, run.played + (0 if READS_PLAYED else played)
    return steps if played == episodes else -1


play_episodes = Kernel(_play_episodes, forceinline=True)


def _play(
    tree: PlayTree, memory: Any, runs: Any, scratch: Scratch, stop: Ints, target: int, budget: int, opt: Any
) -> None:
    """Advance the runs towards `target` episodes, by about `budget` steps each."""
    queue, lanes, workspace, size = scratch.queue, scratch.lanes, scratch.workspace, len(memory) // len(runs)
    if tree.nodes[0].player == END:
        for run in runs:
            run.played = target
    for first in range(0, len(runs), lanes):
        group, spent = window(runs, first, min(lanes, len(runs) - first)), 0
        working = True
        while working and spent < budget * len(group):
            # Each run leaps, or else plays a batch whose length depends on that run alone.
            working, roots = False, np.int64(0)  # a plain 0 would compile the episodes twice
            for lane in range(len(group)):
                run = group[lane]
                run.base, left = (first + lane) * size, target - run.played
                if stop[0]:
                    return
                if MAY_END and run.done:
                    continue
                if left and not run.batch:
                    leapt = leap(tree, window(memory, run.base, size), run, left, workspace, opt)
                    run.played, spent = run.played + leapt, spent + LEAP_STEPS * (leapt > 0)
                    run.batch = 0 if leapt else min(left, max(256, min(run.played >> 3, 8192)))
                if run.batch:
                    queue[roots].run, queue[roots].node, roots = lane, 0, roots + 1
                working |= run.played < target
            if roots:
                episodes = target
                for root in range(roots):
                    episodes = min(episodes, group[queue[root].run].batch)
                steps = play_episodes(tree, memory, size, group, scratch, roots, min(episodes, budget), stop, opt)
                if steps < 0:
                    return
                spent += steps


play = Kernel(_play, forceinline=True)


def choosing(rules: Rules, width: int, only_raised: bool) -> Kernel[Any]:
    """A learner's `choose`, for menus of that common width."""
    if rules.functions["choose"] is by_weight:
        return Kernel(by_weight, forceinline=True).bind(WIDTH=width, ONLY_RAISED=only_raised)
    own: Kernel[Any] = rules.kernels()["choose"]
    return own


def episodes_of(sizes: TreeSizes) -> Kernel[Any]:
    """`play_episodes`, specialised to games of those sizes."""
    return play_episodes.bind(WIDTH=sizes.common_width, HAS_CHANCE=bool((sizes.nodes["player"] == CHANCE).any()))


def bound(sizes: TreeSizes, rules: Rules, only_raised: bool) -> Kernel[Any]:
    """The loop for one learner."""
    episodes = episodes_of(sizes).bind(
        decide=Kernel(_decide, forceinline=True).bind(choose=choosing(rules, sizes.common_width, only_raised)),
        learn=learning(rules),
        READS_PLAYED=not rules.decisive or "played" in rules.named,
        MAY_END=rules.may_end_runs,
    )
    own_leap = never_leap if rules.functions["leap"] is never_leap else rules.kernels()["leap"]
    return play.bind(leap=own_leap, play_episodes=episodes, MAY_END=rules.may_end_runs)
