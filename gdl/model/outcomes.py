"""An MDP's outcomes written out for each choice, with no lottery shared."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gdl.model.arrays import Ints, Numbers, items_of, row_of_each, starts_of


class Branches(NamedTuple):
    """Lotteries as ragged rows. Row `r` has the branches `start[r]` up to `start[r + 1]`."""

    start: Ints
    target: Ints
    probability: Numbers
    reward: Numbers


def flattened(
    branches: Branches, rows: Ints, states: int, first_shared: int, *, mean_rewards: bool = False
) -> Branches:
    """Those rows, with each shared lottery replaced by the states that it leads to.

    Outcomes with the same state and reward are merged. With `mean_rewards` all those with the same state are.
    """
    items = items_of(branches.start, rows)
    row = row_of_each(starts_of(branches.start[rows + 1] - branches.start[rows]))
    target, probability, reward = (column[items] for column in branches[1:])
    while True:
        row, target, probability, reward = _merged(row, target, probability, reward, mean_rewards)
        shared = target >= states
        if not shared.any():
            return Branches(starts_of(np.bincount(row, minlength=len(rows))), target, probability, reward)
        lotteries = target[shared] - states + first_shared
        inner = items_of(branches.start, lotteries)
        outer = np.repeat(np.flatnonzero(shared), branches.start[lotteries + 1] - branches.start[lotteries])
        row = np.concatenate([row[~shared], row[outer]])
        target = np.concatenate([target[~shared], branches.target[inner]])
        probability = np.concatenate([probability[~shared], probability[outer] * branches.probability[inner]])
        reward = np.concatenate([reward[~shared], reward[outer] + branches.reward[inner]])


def _merged(
    row: Ints, target: Ints, probability: Numbers, reward: Numbers, mean_rewards: bool
) -> tuple[Ints, Ints, Numbers, Numbers]:
    """Equal outcomes as one, in the order of their rows. Those whose probability has underflowed are left out."""
    keys = [target, row] if mean_rewards else [np.unique(reward, return_inverse=True)[1], target, row]
    order = np.lexsort(keys)
    order = order[probability[order] > 0]
    if not len(order):
        return row[order], target[order], probability[order], reward[order]
    changes = np.logical_or.reduce([np.diff(key[order]) != 0 for key in keys])
    firsts = np.flatnonzero(np.append(True, changes))
    total = np.add.reduceat(probability[order], firsts)
    kept = order[firsts]
    if mean_rewards:
        return row[kept], target[kept], total, np.add.reduceat((probability * reward)[order], firsts) / total
    return row[kept], target[kept], total, reward[kept]
