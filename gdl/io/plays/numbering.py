"""Rows with equal keys, found without a loop over rows."""

import numpy as np

from gdl.model import arrays
from gdl.model.arrays import Ints


def numbered(first: Ints, *others: Ints) -> Ints:
    """Each row's rank among the distinct rows of those columns, from 0. The other columns are not negative."""
    if not len(first):
        return first
    ranks = _ranks(first.astype(np.int64) - first.min())
    for other in others:
        ranks = _ranks(ranks * (int(other.max()) + 1) + other)
    return ranks


def _ranks(keys: Ints) -> Ints:
    if keys.max() > 4 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    ranks: Ints = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
    return ranks


def first_rows(numbers: Ints) -> Ints:
    """The first row with each number."""
    return arrays.first_rows(numbers, int(numbers.max(initial=-1)) + 1).astype(np.int64)


def first_clash(keys: Ints, values: Ints) -> tuple[int, int] | None:
    """The first row whose value differs from that of the first row with its key, and that earlier row."""
    earlier = first_rows(keys)[keys]
    clashes = np.flatnonzero(values != values[earlier])
    return (int(clashes[0]), int(earlier[clashes[0]])) if len(clashes) else None


def rows_by_number(numbers: Ints) -> list[Ints]:
    """The rows with each number, in order."""
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
