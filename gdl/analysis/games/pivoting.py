"""Small linear programs, solved exactly by integer pivoting.

A *tableau* has a row for each basic variable, a column for each other one, and last the right-hand side. Its entries
are Python integers, which stand for themselves over a positive *determinant*.
"""

from collections.abc import Sequence
from fractions import Fraction

import attrs
import numpy as np

from gdl.model.arrays import Numbers

_FIRST_TRIED = 5


def pivot(tableau: Numbers, determinant: int, row: int, column: int) -> tuple[Numbers, int]:
    """The tableau and determinant once the variables of that row and column have changed places."""
    entry = tableau[row, column]
    changed = (tableau * entry - tableau[:, column, None] * tableau[row]) // determinant
    changed[row] = tableau[row]
    changed[:, column] = -tableau[:, column]
    changed[row, column] = determinant
    return (changed, entry) if entry > 0 else (-changed, -entry)


def _maximise(tableau: Numbers) -> tuple[Numbers, Numbers, int]:
    """The simplex method on [[A, b], [-c, 0]] for b ≥ 0: the best x with Ax ≤ b, its prices, and their denominator."""
    rows, columns = tableau.shape[0] - 1, tableau.shape[1] - 1
    outside, basis = list(range(columns)), list(range(columns, columns + rows))
    determinant, steps = 1, 0
    # A second right-hand side, with no pattern, breaks the ties at which the method would stall.
    tableau = np.insert(tableau, columns, [1 + 7919 * row**2 % 1009 for row in range(rows + 1)], axis=1)
    while improving := [column for column in range(columns) if tableau[-1, column] < 0]:
        # The steepest column is quick, and Bland's rule cannot cycle.
        steps += 1
        is_careful = steps > 50 * (rows + columns)
        column = min(improving, key=(outside if is_careful else tableau[-1]).__getitem__)
        limiting = _least_ratios(tableau, [row for row in range(rows) if tableau[row, column] > 0], -1, column)
        row = min(limiting if is_careful else _least_ratios(tableau, limiting, -2, column), key=basis.__getitem__)
        tableau, determinant = pivot(tableau, determinant, row, column)
        basis[row], outside[column] = outside[column], basis[row]
    amounts, prices = np.zeros((2, columns + rows), object)
    amounts[basis], prices[outside] = tableau[:-1, -1], tableau[-1, :columns]
    return amounts[:columns], prices[columns:], determinant


def _least_ratios(tableau: Numbers, rows: list[int], top: int, bottom: int) -> list[int]:
    least = rows[:1]
    for row in rows[1:]:
        excess = tableau[row, top] * tableau[least[0], bottom] - tableau[least[0], top] * tableau[row, bottom]
        if excess <= 0:
            least = [row] if excess < 0 else [*least, row]
    return least


@attrs.frozen(kw_only=True, eq=False)
class Mixture:
    """What `best_mixture` finds. Either it has rows, or its prices show that no mixture has a positive value."""

    value: Fraction
    """What it achieves, or 0."""
    rows: dict[int, Fraction]
    """The probability of each row that it uses. There are none if the value is 0."""
    prices: dict[int, Fraction]
    """The dual solution, for the columns where it is not 0."""


def best_mixture(
    gains: Numbers, worth: Numbers | None = None, *, rows: Sequence[int] = (), columns: Sequence[int] = ()
) -> Mixture:
    """The mixture of the rows of `gains` with the largest least gain, exactly. Entries are Python integers.

    With `worth`, a number for each row, it is the mixture worth most among those that lose in no column. Rows and
    columns enter the program only as they are needed, and `rows` and `columns` may guess at them.
    """
    merit = gains.min(axis=1) if worth is None else worth
    rows = list(rows) or np.argsort(-merit, kind="stable")[:_FIRST_TRIED].tolist()
    columns = list(columns) or np.argsort(gains[rows].sum(axis=0), kind="stable")[:_FIRST_TRIED].tolist()
    while True:
        # The variables are the rows' probabilities and the least gain. The first constraint bounds their sum by 1.
        tableau = np.zeros((len(columns) + 2, len(rows) + 2), object)
        tableau[0, :-2] = tableau[0, -1] = tableau[1:-1, -2] = 1
        tableau[1:-1, :-2] = -gains[np.ix_(rows, columns)].T
        if worth is None:
            tableau[-1, -2] = -1
        else:
            tableau[-1, :-2] = -worth[rows]
        amounts, prices, denominator = _maximise(tableau)
        shortfall = amounts[-1] - amounts[:-1] @ gains[rows]
        promise = gains[:, columns] @ prices[1:] - prices[0] + (0 if worth is None else worth * denominator)
        if shortfall.max() <= 0 and promise.max() <= 0:
            break
        columns += [int(shortfall.argmax())] if shortfall.max() > 0 else []
        rows += [int(promise.argmax())] if promise.max() > 0 else []

    def fractions(keys: Sequence[int], numerators: Numbers) -> dict[int, Fraction]:
        return {key: Fraction(each, denominator) for key, each in sorted(zip(keys, numerators, strict=True)) if each}

    used = fractions(rows, amounts[:-1]) if prices[0] else {}
    return Mixture(value=Fraction(prices[0], denominator), rows=used, prices=fractions(columns, prices[1:]))
