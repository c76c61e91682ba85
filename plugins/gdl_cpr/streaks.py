"""Skip streaks of episodes, with exactly the law of playing them one by one.

Think of each move as made by the floors (see `floors`), or else by the rest of the true
probabilities. An episode that the floors make all the way to an end does not depend on the episodes
before it. A streak of such episodes has a geometric length, and they are only counted, as *unseen*.

The episode that breaks a streak needs the true indices, which include the unseen episodes' payoffs.
It draws by rejection: each unseen episode holds a slot as wide as the set's `gain`, and only when the
draw falls in a slot is that episode looked at. In the end, the episodes still unseen are shared among
the ends by one multinomial draw, and each end is credited in one addition. So n episodes cost about √n.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import gdl
from gdl_cpr.draws import binomial
from gdl_cpr.floors import CHANCE, END, Floors, branch_weight, lay_floors, total_weight

LONGEST = 1 << 22
"""Up to this many trials, the logarithms in a binomial draw keep eight digits."""
# Costs, in plain steps.
CALL = 30_000
EACH_END = 7
EACH_BREAK = 14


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

    def look_at_unseen(tree: gdl.PlayTree, memory: Any, floors: Floors, node: Any, mark: float, run: Any) -> int:
        """Settle one unseen episode. Returns the action that it credited `mark` into its slot at this set, else -1."""
        now = floors.now[0]
        end = _draw(floors.ends, now.ends, now.settled, run)
        credit_play(tree, memory, end, 1)
        now.unseen -= 1
        child, payoff = end, tree.payoffs[end, np.uint16(node.player)]
        while child:
            parent = np.uint64(tree.parent[child])
            other = tree.nodes[parent]
            if other.record == node.record and other.player >= 0:
                mark -= payoff
                if mark < 0:
                    return int(np.int64(child - other.child))
            child = parent
        return -1

    def break_streak(tree: gdl.PlayTree, memory: Any, floors: Floors, length: int, run: Any) -> None:
        """Play an episode that leaves the floors somewhere."""
        now = floors.now[0]
        entry = floors.listed[_draw(floors.breaks, now.breaks, now.leak, run)]
        at, laid = entry.node, entry.children
        while tree.nodes[at].player != END:
            node = tree.nodes[at]
            own = floors.sets[node.record]
            gain = own.gain if node.player != CHANCE and own.stamp == now.stamp else 0.0
            # Where it leaves the floors, its first draw is known to miss the indices that they were laid from.
            span = (length - 1) * gain if laid else total_weight(tree, memory, node) + now.unseen * gain
            mark, chosen, position = gdl.uniform(run) * span, 0, 0
            while position < node.width:
                mark -= branch_weight(tree, memory, node, position)
                mark += floors.listed[np.uint64(laid + position)].weight if laid else 0.0
                chosen, position = chosen + (mark >= 0), position + 1
            if chosen == position:
                in_slot = mark < now.unseen * gain
                chosen = look_at_unseen(tree, memory, floors, node, gdl.uniform(run) * gain, run) if in_slot else -1
            at, laid = np.uint64(np.int64(node.child) + chosen) if chosen >= 0 else at, 0
        credit_play(tree, memory, at, 1)

    def play_on_floors(tree: gdl.PlayTree, memory: Any, floors: Floors, length: int, run: Any) -> None:
        now, left = floors.now[0], length
        now.unseen, scale = 0, 1 / math.log1p(-min(max(now.leak, 1e-300), 1 - 1e-16))
        while left:
            streak = int(min(math.log(1 - gdl.uniform(run)) * scale, left)) if now.breaks else left
            now.unseen, left = now.unseen + streak, left - streak
            if left:
                break_streak(tree, memory, floors, length, run)
                left -= 1
        place, left = now.ends, now.unseen
        while left:
            place -= 1
            end = floors.ends[np.uint64(place)]
            times = binomial(left, end.mass, end.before, run)
            if times:
                credit_play(tree, memory, end.item, times)
                left -= times

    def leap(tree: gdl.PlayTree, memory: Any, run: Any, episodes: int, floors: Floors, opt: Any) -> int:
        now, done, effort, span = floors.now[0], 0, 0.0, math.sqrt(run.played)
        while done < episodes and effort < CALL:
            length = min(eager or int(span), episodes - done, LONGEST)
            if not length or not lay_floors(tree, memory, floors, length, len(tree.nodes) if eager else length // 2):
                break
            fixed, each = EACH_END * now.ends, EACH_BREAK + 2 * now.steps
            cost = fixed + each * length * now.leak
            if cost > length * now.steps and not eager:
                break
            play_on_floors(tree, memory, floors, length, run)
            # The leak grows with the length. At this one, the breaks cost as much as the ends.
            done, effort = done + length, effort + cost
            span = min(math.sqrt(fixed / (each * now.drift + 1e-30)), 4 * span, LONGEST)
        return done

    return leap


def _draw(lottery: Any, count: int, total: float, run: Any) -> Any:
    place = gdl.last_within(lottery["before"], 0, count, gdl.uniform(run) * total, count)
    return lottery[np.uint64(place)]["item"]
