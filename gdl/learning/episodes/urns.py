"""Draws in constant time from weights that only grow.

An urn holds a player's weights as they were when it was filled, in Walker's alias table, and a list of what has been
added since. Most draws fall in the table, and so do not wait for the episode before them.

Very many strategies go into the urn in groups, and the one drawn from a group is by its weights as they now are.
Filling is then little more than reading the weights, and the table is small enough for the cache.
"""

from typing import Any, NamedTuple

import numpy as np

from gdl.jit.intrinsics import select, window
from gdl.learning.episodes.sampling import LARGEST_TOTAL, by_weight, last_within
from gdl.learning.episodes.streams import uniform
from gdl.model.arrays import Floats, Ints

MOST_ADDITIONS = 1 << 20
"""In all the urns together, unless there are more strategies than this."""
MOST_UNGROUPED = 1 << 16
GROUP = 8


class Urns(NamedTuple):
    totals: Any
    """For each player, the weight `tabled` and the weight `now`."""
    table: Any
    """For each strategy or group, the share of its slot that it will `keep`, and the `other` one that has the rest."""
    waiting: Ints
    before: Floats
    """Players × additions: the total before each addition."""
    raised: Ints
    """Players × additions: the strategy that got it."""


def new_urns(players: int, strategies: int) -> Urns:
    shape = players, max(strategies, min(4096 * players, MOST_ADDITIONS)) // players
    return Urns(
        np.zeros(players, [("tabled", float), ("now", float)]),
        np.zeros(strategies, [("keep", float), ("other", np.int64)]),
        np.zeros(strategies, np.uint32),
        np.zeros(shape),
        np.zeros(shape, np.uint32),
    )


def _grouping(strategies: int) -> tuple[int, int]:
    """The size of a group, and the number of groups."""
    return (GROUP, (strategies + GROUP - 1) // GROUP) if strategies > MOST_UNGROUPED else (1, strategies)


def fill(urns: Urns, player: int, first: int, actions: Any) -> bool:
    """Whether the weights allow a draw."""
    group, count = _grouping(len(actions))
    table, total = window(urns.table, first, count), 0.0
    for position in range(count):
        weight = 0.0
        for action in window(actions, position * group, min(group, len(actions) - position * group)):
            weight += action.weight if action.weight >= 0 else np.nan
        table[position].keep, total = weight, total + weight
    if not 0 < total < LARGEST_TOTAL:
        return False
    urns.totals[player].tabled = urns.totals[player].now = total
    # Slots with room wait at the front, and strategies with weight to spare at the back.
    waiting, front, back = urns.waiting, 0, count
    for position in range(count):
        table[position].keep, table[position].other = table[position].keep / total * count, position
        has_room = int(table[position].keep < 1)
        waiting[front] = waiting[back - 1] = position
        front, back = front + has_room, back - 1 + has_room
    for place in range(count):
        if place >= back or back == count:
            break
        slot, giver = table[waiting[place]], table[waiting[back]]
        slot.other = waiting[back]
        giver.keep -= 1 - slot.keep
        back += int(giver.keep < 1)
    return True


def draw(urns: Urns, player: int, first: int, actions: Any, additions: int, run: Any) -> int:
    totals, (group, count) = urns.totals[np.uint64(player)], _grouping(len(actions))
    mark = uniform(run) * totals.now
    if mark >= totals.tabled and additions:
        raised = np.int64(urns.raised[player, last_within(urns.before[player], 0, additions, mark, additions)])
        position = raised if group == 1 else raised // GROUP
    else:
        mark = uniform(run) * count
        slot = urns.table[np.uint64(first + int(mark))]
        position = select(mark - int(mark) < slot.keep, int(mark), slot.other)
    if group == 1:
        return int(position)
    start = int(position) * group
    return start + max(0, by_weight(window(actions, start, min(group, len(actions) - start)), run, None))


def add(urns: Urns, player: int, additions: int, chosen: int, weight: float) -> None:
    row, column = np.uint64(player), np.uint64(additions)
    urns.before[row, column], urns.raised[row, column] = urns.totals[row].now, chosen
    urns.totals[row].now += weight
