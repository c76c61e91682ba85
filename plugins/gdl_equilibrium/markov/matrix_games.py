"""Optimal strategies of a matrix game, by the simplex method. It is a kernel's code, for floats or fractions."""

import numpy as np

from gdl_equilibrium.markov.parts import Array


def minimax(paid: Array, rows: Array, columns: Array, tie: float) -> bool:
    """Fill in the mixtures of the row player, who gets `paid`, and of the other. `tie` is 0 for fractions.

    With the entries moved between 1 and 2, the second is proportional to the y ≥ 0 of greatest sum with paid · y ≤ 1,
    and the first to the dual's solution.
    """
    height, width = paid.shape
    low, spread = paid.min(), paid.max() - paid.min()
    tableau = np.zeros((height + 1, width + 1), paid.dtype)
    for row in range(height):
        for column in range(width):
            tableau[row, column] = 1 + (paid[row, column] - low) / spread
        tableau[row, width] = 1
    tableau[height, :width] = -1
    # The variables of y come first, and then the slack of each row.
    free, basic = np.arange(width), np.arange(width, width + height)
    for pivots in range(100 * (height + width)):
        column = _entering(tableau[height], free, tie, pivots > 3 * (height + width))
        if column < 0:
            _mixture(columns, basic, tableau[:, width], 0)
            _mixture(rows, free, tableau[height], width)
            return True
        row = _leaving(tableau, column, basic, tie)
        if row < 0:
            break
        _pivot(tableau, row, column)
        free[column], basic[row] = basic[row], free[column]
    return False


def _entering(costs: Array, free: Array, tie: float, cycling: bool) -> int:
    """The steepest column; or by Bland's rule, which cannot cycle, the one with the first variable."""
    best = -1
    for column in range(len(free)):
        if costs[column] < -tie / 8 and (
            best < 0 or (free[column] < free[best] if cycling else costs[column] < costs[best])
        ):
            best = column
    return best


def _leaving(tableau: Array, column: int, basic: Array, tie: float) -> int:
    """Harris's test: of the rows that bind first, as far as rounding can tell, that with the largest pivot."""
    first = -1
    for row in range(len(basic)):
        if tableau[row, column] > tie and (
            first < 0 or _ratio(tableau, row, column, tie) < _ratio(tableau, first, column, tie)
        ):
            first = row
    best = first
    for row in range(len(basic)):
        if tableau[row, column] > tie and _ratio(tableau, row, column, 0 * tie) <= _ratio(tableau, first, column, tie):
            is_better = tableau[row, column] > tableau[best, column] if tie else basic[row] < basic[best]
            best = row if is_better else best
    return best


def _ratio(tableau: Array, row: int, column: int, slack: float) -> float:
    ratio: float = (tableau[row, -1] + slack) / tableau[row, column]
    return ratio


def _pivot(tableau: Array, row: int, column: int) -> None:
    pivot = tableau[row, column]
    tableau[row, column] = 1
    for each in range(tableau.shape[1]):
        tableau[row, each] /= pivot
    for other in range(len(tableau)):
        if other != row:
            rate = tableau[other, column]
            tableau[other, column] = 0
            for each in range(tableau.shape[1]):
                tableau[other, each] -= rate * tableau[row, each]


def _mixture(mixture: Array, variables: Array, amounts: Array, first: int) -> None:
    mixture[:] = 0
    for position in range(len(variables)):
        if 0 <= variables[position] - first < len(mixture) and amounts[position] > 0:
            mixture[variables[position] - first] = amounts[position]
    total = mixture.sum()
    for action in range(len(mixture)):
        mixture[action] /= total
