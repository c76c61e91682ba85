"""The loop for rules over the actions of a game.

One run is a chain of dependent loads and unpredictable branches. So many runs go down their own
paths together, through one queue of steps, and the processor overlaps them. No run reads what
another writes, so the grouping changes no result.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.kernels import Kernel
from gdl.learning.episodes.sampling import odds_before, outcome, window
from gdl.model.arrays import Floats, Ints, row_of_each
from gdl.model.game import GameTree

CHANCE, END = GameTree.CHANCE, GameTree.END
NODE = np.dtype([("record", np.uint32), ("child", np.uint32), ("width", np.uint32), ("player", np.int32)])
STEP = np.dtype([("lane", np.uint32), ("node", np.uint32), ("record", np.uint32), ("chosen", np.uint32)])
LANE = np.dtype([("end", np.uint64), ("episodes", np.int64)])
MOST_LANES = 32
LONGEST_QUEUE = 1 << 16
WIDEST_UNROLLED = 4


class PlayTree(NamedTuple):
    """A game as the loop plays it. Nodes are numbered breadth first from the root, 0."""

    nodes: Any
    """Records: the first `record` of the node's menu, its first `child`, its `width` in branches, and
    its `player`, which is -1 for chance and -2 at an end."""
    parent: Ints
    odds: Floats
    """The probability of the branch into each node if it is chance's, else 1."""
    odds_before: Floats
    payoffs: Floats
    """Players × nodes."""


def play_tree(child_start: Ints, player: Ints, record: Ints, odds: Floats, payoffs: Floats) -> PlayTree:
    """`payoffs` is nodes × players."""
    nodes = np.empty(len(player), NODE)
    nodes["record"], nodes["child"], nodes["player"] = record, child_start[:-1], player
    nodes["width"] = np.diff(child_start)
    before = odds_before(child_start, odds) if (player == CHANCE).any() else np.zeros(len(odds))
    parent = np.append(0, row_of_each(child_start)).astype(np.uint32)
    return PlayTree(nodes, parent, np.array(odds), before, np.array(payoffs.T, np.float64, order="C"))


def tree_of(game: GameTree, payoffs: Floats) -> PlayTree:
    player = np.append(game.infoset_player, [END, CHANCE])[game.node_infoset]
    record = game.choice_start[np.maximum(game.node_infoset, 0)]
    return play_tree(game.child_start, player, record, game.node_probability, payoffs)


@attrs.frozen(eq=False)
class Shape:
    """What the loop is sized and specialised by."""

    nodes: NDArray[np.void]

    @cached_property
    def level_starts(self) -> list[int]:
        starts, first_child = [0, 1], self.nodes["child"]
        while starts[-1] < len(first_child):
            starts.append(int(first_child[starts[-1]]))
        return starts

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
        return self.mean_depth * max(1, len(self.nodes) / max(1, np.count_nonzero(self.nodes["width"])) / 4)

    @property
    def common_width(self) -> int:
        """The number of actions at every decision if they agree and are few, else 0."""
        widths = self.nodes["width"][self.nodes["player"] >= 0]
        return int(widths[0]) if len(widths) and widths.min() == widths.max() <= WIDEST_UNROLLED else 0


class Scratch(NamedTuple):
    queue: Any
    lanes: Any
    workspace: Any


def new_scratch(depth: int, workspace: NDArray[Any]) -> Scratch:
    lanes = max(1, min(MOST_LANES, LONGEST_QUEUE // (depth + 1)))
    return Scratch(np.zeros(lanes * (depth + 1), STEP), np.zeros(lanes, LANE), workspace.copy())


def never_leap(tree: PlayTree, memory: Any, run: Any, episodes: int, workspace: Any, opt: Any) -> int:
    return 0


# Bound for each learner and game.
WIDTH = 0
choose: Any = None
update: Any = None
leap: Any = None


def _play(
    tree: PlayTree, memory: Any, runs: Any, scratch: Scratch, stop: Ints, target: int, budget: int, opt: Any
) -> None:
    """Advance the runs towards `target` episodes, by about `budget` steps each."""
    nodes, payoffs, (queue, lanes, workspace) = tree.nodes, tree.payoffs, scratch
    size = len(memory) // len(runs)
    for first in range(0, len(runs), len(lanes)):
        group = window(runs, first, min(len(lanes), len(runs) - first))
        spent = 0
        while spent < budget * len(group):
            # A lap: each run leaps, or else plays a number of episodes that depends on that run alone.
            longest, working = 0, False
            for lane in range(len(group)):
                run, lanes[lane].episodes = group[lane], 0
                if stop[0]:
                    return
                if run.played < target:
                    working, left = True, target - run.played
                    leapt = leap(tree, window(memory, (first + lane) * size, size), run, left, workspace, opt)
                    run.played += leapt
                    if leapt:
                        spent += 4096
                    else:
                        lanes[lane].episodes = min(left, max(256, min(run.played >> 3, 8192)))
                        longest = max(longest, lanes[lane].episodes)
            if not working:
                break

            for episode in range(longest):
                if stop[0]:
                    return
                head = tail = np.uint64(0)
                for lane in range(len(group)):
                    queue[tail].lane, queue[tail].node = lane, 0
                    tail += np.uint64((episode < lanes[lane].episodes) & (nodes[0].player != END))

                while head < tail:
                    step = queue[head]
                    walker, node = step.lane, nodes[step.node]
                    if node.player == CHANCE:
                        child = outcome(tree.odds_before, np.int64(node.child), np.int64(node.width), group[walker])
                    else:
                        width = WIDTH or np.int64(node.width)
                        step.record = record = (first + np.int64(walker)) * size + np.int64(node.record)
                        chosen = choose(window(memory, record, width), group[walker], opt)
                        if not 0 <= chosen < width:
                            group[walker].stuck_at = node.record
                            return
                        step.chosen, child = chosen, np.int64(node.child) + chosen
                    lanes[walker].end = child
                    queue[tail].lane, queue[tail].node = walker, child
                    tail += np.uint64(nodes[np.uint64(child)].player != END)
                    head += np.uint64(1)

                for done in range(tail):
                    step = queue[done]
                    node = nodes[step.node]
                    if node.player >= 0:
                        payoff = payoffs[node.player, lanes[step.lane].end]
                        actions = window(memory, np.int64(step.record), WIDTH or np.int64(node.width))
                        update(actions, np.int64(step.chosen), payoff, opt)
                for lane in range(len(group)):
                    group[lane].played += episode < lanes[lane].episodes
                spent += np.int64(tail) + len(group)


play = Kernel(_play, forceinline=True)
