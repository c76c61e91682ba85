"""Which states of an MDP lead to which, under any policy."""

import numpy as np

from gdl.jit.kernels import kernel
from gdl.model.arrays import Bools, Ints
from gdl.model.mdp import Mdp


def reachable(mdp: Mdp) -> Bools:
    """Whether each state can be reached from the start."""
    starts = mdp.outcome_start[mdp.choice_start].astype(np.int64)
    return _flood.for_work(len(mdp.outcome_state))(starts, mdp.outcome_state, mdp.start_state.astype(np.int64))


def can_end(mdp: Mdp) -> Bools:
    """Whether a terminal state can be reached from each state."""
    work = 3 * len(mdp.outcome_state)
    starts, sources = _reverse.for_work(work)(mdp.outcome_start[mdp.choice_start], mdp.outcome_state)
    return _flood.for_work(work)(starts, sources, np.flatnonzero(mdp.is_terminal))


@kernel
def _flood(starts: Ints, targets: Ints, seeds: Ints) -> Bools:
    found = np.zeros(len(starts) - 1, np.bool_)
    found[seeds] = True
    stack = np.empty(len(found) + len(seeds), np.int64)
    height = len(seeds)
    stack[:height] = seeds
    while height:
        height -= 1
        state = stack[height]
        for target in targets[starts[state] : starts[state + 1]]:
            if not found[target]:
                found[target] = True
                stack[height] = target
                height += 1
    return found


@kernel
def _reverse(starts: Ints, targets: Ints) -> tuple[Ints, Ints]:
    counts = np.zeros(len(starts), np.int64)
    for target in targets:
        counts[target] += 1
    filled_from = np.cumsum(counts)
    sources = np.empty(len(targets), np.int32)
    for state in range(len(starts) - 1):
        for target in targets[starts[state] : starts[state + 1]]:
            filled_from[target] -= 1
            sources[filled_from[target]] = state
    return filled_from, sources
