"""Quick guesses at an equilibrium of a game in which each player moves once. Any of them may be wrong."""

from collections.abc import Callable, Iterator

import numpy as np

from gdl_equilibrium.paths import Array

_LEAST_PIVOT = 1e-11
_ROUNDING = 1e-14


def guesses(payoffs: list[Array], pulse: Callable[[], None]) -> Iterator[Array]:
    """Policies, from an array for each player with an axis for each player. `pulse` is called now and then."""
    stable = np.all([own == own.max(axis, keepdims=True) for axis, own in enumerate(payoffs)], axis=0)
    if stable.any():
        paid = np.array([own[stable] for own in payoffs])
        totals = paid.sum(axis=0)
        fairest = np.where(totals >= totals.max() - _ROUNDING, paid.min(axis=0), -np.inf).argmax()
        cell = np.argwhere(stable)[fairest]
        yield np.concatenate([np.arange(width) == at for width, at in zip(stable.shape, cell, strict=True)]) * 1.0
    if len(payoffs) == 2:
        # The paths of different labels differ hugely in length, so it pays to give up on a long one.
        rows, columns = (own - own.min() + 1 for own in payoffs)
        labels = sum(stable.shape)
        for most_pivots, tried in ((10 + labels // 8, labels), (30 * labels, 3)):
            for label in range(min(tried, labels)):
                pulse()
                if (policy := _lemke_howson(rows, columns, label, most_pivots)) is not None:
                    yield policy


class _Tableau:
    """The polytope of z ≥ 0 with matrix · z ≤ 1, at a vertex. Variables go by their labels."""

    def __init__(self, matrix: Array, variables: range, slacks: range) -> None:
        self.numbers = np.column_stack([matrix, np.ones(len(matrix))])
        self.basic = list(slacks)
        self.column = {label: column for column, label in enumerate(variables)}
        self.variables = variables

    def pivot(self, entering: int) -> int:
        """Bring a label into the basis, and give the one that leaves."""
        numbers, column = self.numbers, self.column.pop(entering)
        rates = numbers[:, column].copy()
        row = int((rates / np.maximum(numbers[:, -1], _LEAST_PIVOT)).argmax())
        numbers[:, column] = 0
        numbers[row, column] = 1
        numbers[row] /= rates[row]
        rates[row] = 0
        numbers -= np.dot(rates[:, None], numbers[row, None])
        leaving, self.basic[row] = self.basic[row], entering
        self.column[leaving] = column
        return leaving

    def mixture(self) -> Array:
        values = dict(zip(self.basic, self.numbers[:, -1], strict=True))
        weights = np.array([values.get(label, 0.0) for label in self.variables])
        weights[weights < 1e-13] = 0
        return np.asarray(weights / weights.sum())


@np.errstate(all="ignore")
def _lemke_howson(rows: Array, columns: Array, dropped: int, most_pivots: int) -> Array | None:
    """Lemke and Howson (1964), for payoffs above 0. With ties it may cycle, until the pivots run out."""
    first, second = range(len(rows)), range(len(rows), sum(rows.shape))
    tableaux = _Tableau(columns.T, first, second), _Tableau(rows, second, first)
    label, side = dropped, int(dropped in second)
    for _ in range(most_pivots):
        label, side = tableaux[side].pivot(label), 1 - side
        if label == dropped:
            policy = np.concatenate([tableau.mixture() for tableau in tableaux])
            return policy if np.isfinite(policy).all() else None
    return None
