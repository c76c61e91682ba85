"""A model's outcomes written out for each row, with no lottery shared."""

from __future__ import annotations

from typing import NamedTuple

import attrs
import numpy as np

from gdl.diagnostics import Problem
from gdl.model.arrays import Ints, Numbers, items_of, row_of_each, starts_of

MOST_OUTCOMES = 50_000_000
TOO_MANY_OUTCOMES = Problem(
    "M005", "too-many-outcomes", "An MDP that shares lotteries is too large to write out outcome by outcome."
)


class Branches(NamedTuple):
    """Lotteries as ragged rows. Row `r` has the branches `start[r]` up to `start[r + 1]`."""

    start: Ints
    target: Ints
    probability: Numbers
    reward: Numbers

    def rows(self, rows: Ints) -> Branches:
        """Those rows alone, in that order."""
        items = items_of(self.start, rows)
        start = starts_of(self.start[rows + 1] - self.start[rows])
        return Branches(start, self.target[items], self.probability[items], self.reward[items])


@attrs.frozen(kw_only=True, eq=False)
class Flattener:
    """Replaces each shared lottery by the states that it leads to. `stored` is laid out as in `MarkovModel`."""

    stored: Branches
    states: int
    choices: int
    mean_rewards: bool
    """Whether all outcomes with one next state are merged, or only those with one reward too."""

    def outcomes(self, rows: Ints) -> Branches:
        """Those rows of `stored`, with only states as targets."""
        branches = self.merged(self.stored.rows(rows))
        while (branches.target >= self.states).any():
            targets, position = np.unique(branches.target, return_inverse=True)
            states = targets[targets < self.states]
            lotteries = targets[len(states) :] - self.states + self.choices
            # Where many rows meet in few lotteries, it is cheaper to flatten each of those once.
            few = 2 * len(lotteries) <= len(rows)
            inner = self.outcomes(lotteries) if few else self.merged(self.stored.rows(lotteries))
            may_repeat = len(branches.target) > len(rows)
            branches = self._compound(branches, _after_sure_rows(states, inner), position)
            if may_repeat:
                branches = self.merged(branches)
        return branches

    def _compound(self, outer: Branches, inner: Branches, inner_row: Ints) -> Branches:
        """Each outer branch followed by each branch of its inner row."""
        counts = np.diff(inner.start)[inner_row]
        limit = max(MOST_OUTCOMES, len(self.stored.target))
        if counts.sum() > limit:
            message = f"writing out the lotteries that this MDP shares takes more than {limit:,} outcomes"
            fix = "make the model smaller, or use what works through shared lotteries, such as `bellman`"
            raise TOO_MANY_OUTCOMES.error(None, message, fix)
        _, target, probability, reward = inner.rows(inner_row)
        probability *= np.repeat(outer.probability, counts)
        reward += np.repeat(outer.reward, counts, axis=0)
        return Branches(starts_of(counts)[outer.start], target, probability, reward)

    def merged(self, branches: Branches) -> Branches:
        """Equal outcomes of a row as one. Those whose probability has underflowed are left out."""
        row = row_of_each(branches.start)
        keys = [row.astype(np.int64) << 32 | branches.target]
        if not self.mean_rewards:
            keys[:0] = np.atleast_2d(branches.reward.T)
        order = np.lexsort(keys)
        order = order[branches.probability[order] > 0]
        is_first = np.arange(len(order)) == 0
        for key in keys:
            is_first[1:] |= np.diff(key[order]) != 0
        firsts = np.flatnonzero(is_first)
        kept = order[firsts]
        probability = np.add.reduceat(branches.probability[order], firsts)
        reward = branches.reward[kept]
        if self.mean_rewards:
            share = branches.probability[order] / probability[np.cumsum(is_first) - 1]
            reward = np.add.reduceat(along(share, reward) * branches.reward[order], firsts)
        start = starts_of(np.bincount(row[kept], minlength=len(branches.start) - 1))
        return Branches(start, branches.target[kept], probability, reward)


def along(numbers: Numbers, table: Numbers) -> Numbers:
    """A number for each row of a table, shaped to multiply it: the table may have a column for each player."""
    return numbers if table.ndim == 1 else numbers[:, None]


def _after_sure_rows(states: Ints, branches: Branches) -> Branches:
    """For each of those states a row that surely leads there and pays nothing; then the rows of `branches`."""
    ones = np.ones(len(states), branches.probability.dtype)
    return Branches(
        np.append(np.arange(len(states)), branches.start + len(states)),
        np.append(states, branches.target),
        np.append(ones, branches.probability),
        np.concatenate([np.zeros((len(states), *branches.reward.shape[1:]), ones.dtype), branches.reward]),
    )
