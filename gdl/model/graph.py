"""The backward search on which `can_end` and the graph algorithms of `gdl.analysis` rest."""

import numpy as np

from gdl.jit.kernels import kernel
from gdl.model.arrays import Bools, Ints, row_of_each
from gdl.model.markov import MarkovModel

UNREACHED = 2**30
"""The distance of a state that has no way there."""
Arrivals = tuple[Ints, Ints, Ints]
"""Where each node's entries start; the entries, which are other nodes' rows that may lead to it; each row's node."""


def can_end(mdp: MarkovModel) -> Bools:
    """For each state, whether some policy may reach a terminal state from it."""
    lottery_rows = mdp.row_count + 1 + np.arange(mdp.shared_lotteries)
    row_start = np.append(mdp.row_start, lottery_rows)
    entering = arrivals(row_start, mdp.branch_start, mdp.branch_target)
    distance = distances_to(entering, np.flatnonzero(mdp.is_terminal), np.ones(row_start[-1], bool))
    return distance[: len(mdp.states)] < UNREACHED


def arrivals(row_start: Ints, branch_start: Ints, target: Ints) -> Arrivals:
    """Turn round a graph in which each node has rows, and each row has branches that lead to nodes."""
    entry_start, entries = np.zeros(len(row_start) + 1, np.uint32), np.empty(len(target), np.uint32)
    _reverse.for_work(10 * len(target))(row_start, branch_start, target, entry_start, entries)
    return entry_start, entries, row_of_each(row_start.astype(int)).view(np.uint32)


def distances_to(entering: Arrivals, goals: Ints, allowed: Bools) -> Ints:
    """The fewest allowed rows by which each node may reach one of those listed, or `UNREACHED`."""
    entry_start, entries, _ = entering
    distance = np.full(len(entry_start) - 2, UNREACHED, np.int32)
    distance[goals] = 0
    _search_back.for_work(10 * len(entries))(entering, allowed, distance)
    return distance


@kernel
def _reverse(row_start: Ints, branch_start: Ints, target: Ints, entry_start: Ints, entries: Ints) -> None:
    """A counting sort. Counts are kept two places on, so that filling leaves each start in its own place."""
    nodes = len(row_start) - 1
    for node in range(nodes):
        for branch in range(branch_start[row_start[node]], branch_start[row_start[node + 1]]):
            if target[branch] != node:
                entry_start[target[branch] + 2] += 1
    for node in range(nodes):
        entry_start[node + 2] += entry_start[node + 1]
    for node in range(nodes):
        for row in range(row_start[node], row_start[node + 1]):
            for branch in range(branch_start[row], branch_start[row + 1]):
                if target[branch] != node:
                    entries[entry_start[target[branch] + 1]] = row
                    entry_start[target[branch] + 1] += 1


@kernel
def _search_back(entering: Arrivals, allowed: Bools, distance: Ints) -> None:
    entry_start, entries, owner = entering
    queue, head, tail = np.empty(len(distance), np.uint32), 0, 0
    for node in range(len(distance)):
        if distance[node] == 0:
            queue[tail] = node
            tail += 1
    while head < tail:
        here = queue[head]
        head += 1
        for entry in range(entry_start[here], entry_start[here + 1]):
            source = owner[entries[entry]]
            if distance[source] == UNREACHED and allowed[entries[entry]]:
                distance[source] = distance[here] + 1
                queue[tail] = source
                tail += 1
