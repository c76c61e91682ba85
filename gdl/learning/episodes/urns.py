"""Draws in constant time from weights that only grow.

An urn holds a player's weights as they were when it was filled, in Walker's alias table, and a list of what has been
added since. Most draws fall in the table, and so do not wait for the episode before them.
"""

from typing import Any, NamedTuple

import numpy as np

from gdl.jit.intrinsics import select, window
from gdl.learning.episodes.sampling import LARGEST_TOTAL, last_within
from gdl.learning.episodes.streams import uniform
from gdl.model.arrays import Floats, Ints

MOST_ADDITIONS = 1 << 20
"""In all the urns together, unless there are more strategies than this."""


class Urns(NamedTuple):
    totals: Any
    """For each player, the weight `tabled` and the weight `now`."""
    table: Any
    """For each strategy, the share of its slot that it will `keep`, and the `other` strategy that has the rest."""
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


def fill(urns: Urns, player: int, first: int, actions: Any) -> bool:
    """Whether the weights allow a draw."""
    count, total = len(actions), 0.0
    for action in actions:
        total += action.weight if action.weight >= 0 else np.nan
    if not 0 < total < LARGEST_TOTAL:
        return False
    urns.totals[player].tabled = urns.totals[player].now = total
    # Slots with room wait at the front, and strategies with weight to spare at the back.
    table, waiting, front, back = window(urns.table, first, count), urns.waiting, 0, count
    for position in range(count):
        table[position].keep, table[position].other = actions[position].weight / total * count, position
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


def draw(urns: Urns, player: int, first: int, count: int, additions: int, run: Any) -> int:
    totals = urns.totals[np.uint64(player)]
    mark = uniform(run) * totals.now
    if mark >= totals.tabled and additions:
        return int(np.int64(urns.raised[player, last_within(urns.before[player], 0, additions, mark, additions)]))
    mark = uniform(run) * count
    position = int(mark)
    slot = urns.table[np.uint64(first + position)]
    return int(select(mark - position < slot.keep, position, slot.other))


def add(urns: Urns, player: int, additions: int, chosen: int, weight: float) -> None:
    row, column = np.uint64(player), np.uint64(additions)
    urns.before[row, column], urns.raised[row, column] = urns.totals[row].now, chosen
    urns.totals[row].now += weight
