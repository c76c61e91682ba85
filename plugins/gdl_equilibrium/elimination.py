"""Sparse linear equations, solved in fractions."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction

Equation = Mapping[int, Fraction | int]
"""Unknown → coefficient, in a sum that must be 0."""


def solve_near(
    equations: Iterable[Equation], guess: Callable[[int], Fraction], known: int | None = None
) -> dict[int, Fraction]:
    """A value for each unknown that the equations determine, when the free ones are as guessed.

    The unknown `known` is always free. An equation that contradicts earlier ones is passed over, so check the answer.
    """
    solved: dict[int, dict[int, Fraction]] = {}  # each as a sum of free ones
    for equation in sorted(equations, key=len):
        row: dict[int, Fraction] = {}
        for unknown, coefficient in equation.items():
            _add(row, solved.get(unknown, {unknown: Fraction(1)}), coefficient)
        pivot = max(row.keys() - {known}, key=lambda unknown: (abs(row[unknown]), unknown), default=None)
        if pivot is None:
            continue
        divisor = -row.pop(pivot)
        row = {unknown: coefficient / divisor for unknown, coefficient in row.items()}
        for other in solved.values():
            if pivot in other:
                _add(other, row, other.pop(pivot))
        solved[pivot] = row
    return {
        unknown: sum((coefficient * guess(free) for free, coefficient in row.items()), Fraction(0))
        for unknown, row in solved.items()
    }


def _add(row: dict[int, Fraction], other: Mapping[int, Fraction], factor: Fraction | int) -> None:
    for unknown, coefficient in other.items():
        row[unknown] = row.get(unknown, 0) + factor * coefficient
        if not row[unknown]:
            del row[unknown]
