"""The loops of `MdpGraph`."""

import numpy as np

from gdl.analysis.mdps.arrays import NO_CHOICE, Array, Rows
from gdl.jit.kernels import kernel
from gdl.model.graph import UNREACHED, Arrivals

EARLY_STATES = 100
"""A search for a cycle looks back from its first states before going on, or it might walk a whole queue first."""


@kernel
def flood(rows: Rows, allowed: Array, found: Array) -> None:
    choice_start, starts, target, _ = rows
    stack, height = np.empty(len(found), np.uint32), 0
    for state in range(len(found)):
        if found[state]:
            stack[height] = state
            height += 1
    while height:
        height -= 1
        here = stack[height]
        for choice in range(choice_start[here], choice_start[here + 1]):
            for branch in range(starts[choice], starts[choice + 1]):
                if allowed[choice] and not found[target[branch]]:
                    found[target[branch]] = True
                    stack[height] = target[branch]
                    height += 1


@kernel
def neighbours_of(rows: Rows) -> tuple[Array, Array]:
    """For each state, as ragged rows, those that it leads to or comes from. Terminal states have none.

    These are far fewer than the branches, which spares a search in any order most of its waits for memory.
    """
    choice_start, starts, target, _ = rows
    states = len(choice_start) - 1
    latest_source = np.full(states, -1, np.int32)
    ends, first = np.empty(len(target), np.uint32), np.zeros(states + 1, np.int64)
    row_start, count = np.zeros(states + 2, np.int64), 0
    for state in range(states):
        latest_source[state] = state
        for branch in range(starts[choice_start[state]], starts[choice_start[state + 1]]):
            other = target[branch]
            if latest_source[other] != state and choice_start[other] < choice_start[other + 1]:
                latest_source[other], ends[count] = state, other
                count += 1
                row_start[state + 2] += 1
                row_start[other + 2] += 1
        first[state + 1] = count
    row_start = np.cumsum(row_start)
    neighbours = np.empty(2 * count, np.uint32)
    for state in range(states):
        for other in ends[first[state] : first[state + 1]]:
            neighbours[row_start[state + 1]], neighbours[row_start[other + 1]] = other, state
            row_start[state + 1] += 1
            row_start[other + 1] += 1
    return row_start.astype(np.uint32), neighbours


@kernel
def breadth_first(row_start: Array, neighbours: Array, order: Array) -> None:
    listed, head, tail = np.zeros(len(order), np.bool_), 0, 0
    for root in range(len(order)):
        if not listed[root]:
            listed[root], order[tail] = True, root
            tail += 1
        while head < tail:
            here = order[head]
            head += 1
            for other in neighbours[row_start[here] : row_start[here + 1]]:
                if not listed[other]:
                    listed[other], order[tail] = True, other
                    tail += 1


@kernel
def descend(rows: Rows, allowed: Array, distance: Array, policy: Array) -> None:
    """Of the choices that may come closer, take the closest on average: another might need ages to arrive."""
    choice_start, starts, target, probability = rows
    for state in range(len(policy)):
        if 0 < distance[state] < UNREACHED:
            least = np.inf
            for choice in range(choice_start[state], choice_start[state + 1]):
                mean, closer = 0.0, False
                if allowed[choice]:
                    for branch in range(starts[choice], starts[choice + 1]):
                        mean += probability[branch] * distance[target[branch]]
                        closer = closer or distance[target[branch]] < distance[state]
                if closer and mean < least:
                    least, policy[state] = mean, choice


@kernel
def prune(rows: Rows, entering: Arrivals, spared: Array, alive: Array) -> None:
    """Strike out each choice that may lead to another state that, unless `spared`, has no live way out."""
    choice_start, starts, target, _ = rows
    entry_start, entries, owner = entering
    exits, queue, tail = np.zeros(len(spared), np.int32), np.empty(len(spared), np.uint32), 0
    for state in range(len(spared)):
        for choice in range(choice_start[state], choice_start[state + 1]):
            if alive[choice]:
                for branch in range(starts[choice], starts[choice + 1]):
                    if target[branch] != state:
                        exits[state] += 1
                        break
        if exits[state] == 0 and not spared[state]:
            queue[tail] = state
            tail += 1
    while tail:
        tail -= 1
        trap = queue[tail]
        for entry in range(entry_start[trap], entry_start[trap + 1]):
            if alive[entries[entry]]:
                alive[entries[entry]] = False
                source = owner[entries[entry]]
                exits[source] -= 1
                if exits[source] == 0 and not spared[source]:
                    queue[tail] = source
                    tail += 1


@kernel
def components(rows: Rows, allowed: Array, stop_at_cycle: bool, label: Array, order: Array) -> bool:
    """Tarjan's search. Label each state by a member of its strong component, and list states, sinks first."""
    choice_start, starts, target, _ = rows
    states = len(label)
    rank = np.zeros(states, np.int32)  # 0 before a state is met, and UNREACHED once it is labelled
    waiting = np.empty(states, np.int32)
    path = np.empty((states, 4), np.int32)  # state, choice, branch, lowest rank seen
    met = waited = listed = 0
    for root in range(states - 1, -1, -1):
        depth, entered = -1, root if rank[root] == 0 else NO_CHOICE
        while depth >= 0 or entered != NO_CHOICE:
            if entered != NO_CHOICE:
                met, depth, waited = met + 1, depth + 1, waited + 1
                rank[entered], waiting[waited - 1] = met, entered
                path[depth, 0], path[depth, 1] = entered, choice_start[entered]
                path[depth, 2], path[depth, 3] = starts[choice_start[entered]], met
                if stop_at_cycle and met <= EARLY_STATES:
                    for other in target[starts[choice_start[entered]] : starts[choice_start[entered + 1]]]:
                        if 0 < rank[other] < met:
                            return False
            state, choice, branch, low = path[depth, 0], path[depth, 1], path[depth, 2], path[depth, 3]
            entered = NO_CHOICE
            while entered == NO_CHOICE and choice < choice_start[state + 1]:
                end = starts[choice + 1]
                while allowed[choice] and branch < end:
                    seen = rank[target[branch]]
                    if seen == 0:
                        entered = int(target[branch])
                        break
                    low = min(low, seen)
                    branch += 1
                if entered == NO_CHOICE:
                    choice, branch = choice + 1, end
            if stop_at_cycle and low < rank[state]:
                return False
            path[depth, 1], path[depth, 2], path[depth, 3] = choice, branch, low
            if entered == NO_CHOICE:
                depth -= 1
                if low < rank[state]:
                    path[depth, 3] = min(path[depth, 3], low)
                    continue
                while rank[state] != UNREACHED:
                    waited, listed = waited - 1, listed + 1
                    member = waiting[waited]
                    rank[member], label[member], order[listed - 1] = UNREACHED, state, member
    return True
