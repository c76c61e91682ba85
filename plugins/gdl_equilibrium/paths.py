"""Follow a curve of solutions of n equations in n + 1 unknowns, by predictor and corrector (Allgower and Georg, 1990).

It knows nothing of games. The last unknown is the parameter, which rises at first and may then turn back.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
System = Callable[[Array], tuple[Array, Any]]
"""From a point to the n residuals and their n × (n + 1) Jacobian.

That is a NumPy array, a SciPy sparse one, or a function for a system that has a quicker way to solve with it.
The function takes one more row, which makes the Jacobian square, and right-hand sides of (n + 1) × 2, and gives
the solutions in that shape. It cannot serve a `faithful` path.
"""

_MOST_DENSE = 400
_FIRST_STEP = 0.3
_LEAST_STEP = 1e-7
_LEAPS = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)
_MOST_LEAPS = 8
_MOST_TURN = np.radians(25)
_MOST_CORRECTIONS = 7


class Point(NamedTuple):
    """A solution on the curve."""

    position: Array
    tangent: Array
    """Of length 1, pointing onwards."""
    orientation: float
    """The sign of the determinant of the Jacobian over the tangent, or 0 if it was not asked for."""


def jacobian(rows: Array, columns: Array, entries: Array, size: int) -> Any:
    """The matrix of `size` × (`size` + 1) with those entries, summed where they repeat. It is sparse if that pays."""
    if size <= _MOST_DENSE or len(entries) > size**2 / 4:
        return np.bincount(rows * (size + 1) + columns, entries, size * (size + 1)).reshape(size, size + 1)
    from scipy.sparse import coo_array

    return coo_array((entries, (rows, columns)), (size, size + 1))


def follow(
    system: System, start: Array, *, accuracy: float = 1e-4, longest: float = np.inf, faithful: bool = False
) -> Iterator[Point]:
    """The points of the curve through `start`, that one first. They end only if the curve is lost.

    Each is corrected until Newton's step is below `accuracy`. The parameter moves by at most `longest` a step.
    Where the steps shrink to nothing, as at a singular point, it leaps ahead along the tangent.
    A long step may land on another curve that passes close by. `faithful` prevents that, at twice the cost: it
    accepts a change of orientation only in a step so short that the curves must cross.
    """
    onwards = np.zeros(len(start))
    onwards[-1] = 1
    point, _ = correct(system, start, onwards, accuracy, oriented=faithful)
    step, leaps = _FIRST_STEP, 0
    while point is not None:
        yield point
        step = min(step, longest / max(abs(point.tangent[-1]), 1e-9))
        ahead, step = _advance(system, point, step, accuracy)
        if ahead is None and leaps < _MOST_LEAPS:
            ahead, step = _leap(system, point, accuracy)
            leaps += 1
        point = ahead


def _advance(system: System, point: Point, step: float, accuracy: float) -> tuple[Point | None, float]:
    """The next point, by the longest step that is safe, and the step to try after it."""
    while step >= _LEAST_STEP:
        guess = point.position + step * point.tangent
        ahead, corrections = correct(system, guess, point.tangent, accuracy, step, bool(point.orientation))
        if ahead is not None:
            turn = np.arccos(np.minimum(ahead.tangent @ point.tangent, 1))
            has_jumped = ahead.orientation != point.orientation and step > 1e3 * _LEAST_STEP
            if turn <= _MOST_TURN and not has_jumped:
                growth = min(2.5 if corrections <= 4 else 1, 0.6 * _MOST_TURN / max(turn, 1e-9))
                return ahead, step * growth
        step /= 2.5
    return None, step


def _leap(system: System, point: Point, accuracy: float) -> tuple[Point | None, float]:
    for step in _LEAPS:
        guess = point.position + step * point.tangent
        ahead, _ = correct(system, guess, point.tangent, accuracy, 10 * step, bool(point.orientation))
        if ahead is not None:
            return ahead, step
    return None, 0


@np.errstate(all="ignore")
def correct(
    system: System, guess: Array, normal: Array, accuracy: float, radius: float = np.inf, oriented: bool = False
) -> tuple[Point | None, int]:
    """The solution in the plane through `guess` with that normal, by Newton's method, and how many steps it took.

    There is none if the first step is longer than half of `radius`, or if the later ones do not shrink.
    """
    position, allowed = guess, radius / 2
    sides = np.zeros((len(guess), 2))
    sides[-1, 1] = 1
    for count in range(1, _MOST_CORRECTIONS + 1):
        sides[:-1, 0], slopes = system(position)
        try:
            solution, orientation = _solve(slopes, normal, sides, oriented)
        except (np.linalg.LinAlgError, RuntimeError):  # SciPy's word for a singular matrix
            break
        change, tangent = solution.T
        length = np.sqrt(change @ change)
        if not length <= max(allowed, accuracy):
            break
        position = position - change
        if length <= accuracy:
            return Point(position, tangent / np.sqrt(tangent @ tangent), orientation), count
        allowed = 0.7 * length
    return None, count


def _solve(slopes: Any, last_row: Array, sides: Array, oriented: bool) -> tuple[Array, float]:
    """Solve with the Jacobian made square by one more row. Also the sign of that determinant, if `oriented`."""
    if callable(slopes):
        return slopes(last_row, sides), 0
    if isinstance(slopes, np.ndarray):
        square = np.concatenate([slopes, last_row[None]])
        return np.linalg.solve(square, sides), np.linalg.slogdet(square).sign if oriented else 0
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import splu

    size, slopes = len(last_row), slopes.tocoo()
    rows = np.concatenate([slopes.row, np.full(size, size - 1)], dtype=np.int32)
    columns = np.concatenate([slopes.col, np.arange(size)], dtype=np.int32)
    place = _places(rows.tobytes(), columns.tobytes(), size)
    # A full row that is chosen as a pivot fills the factors, and a small one is not chosen.
    shrink = 2.0**-40
    square = csc_array((np.concatenate([slopes.data, shrink * last_row]), (place[rows], place[columns])), (size, size))
    factors = splu(square, permc_spec="NATURAL", diag_pivot_thresh=0.01)
    placed = np.empty(sides.shape)
    placed[place] = np.concatenate([sides[:-1], shrink * sides[-1:]])
    solution = factors.solve(placed)[place]
    if not oriented:
        return solution, 0
    return solution, np.sign(factors.U.diagonal()).prod() * _sign(factors.perm_r) * _sign(factors.perm_c)


@lru_cache(2)
def _places(rows: bytes, columns: bytes, size: int) -> Array:
    """Where each unknown goes in an order of minimum degree. A path keeps its pattern, so it is found only once."""
    from scipy.sparse import csc_array, identity
    from scipy.sparse.linalg import splu

    entries = np.frombuffer(rows, np.int32), np.frombuffer(columns, np.int32)
    pattern = csc_array((np.ones(len(entries[0])), entries), (size, size))
    dominant = pattern + (pattern.sum() + 1) * identity(size, format="csc")
    return np.array(splu(dominant, permc_spec="MMD_AT_PLUS_A").perm_c)


def _sign(permutation: Array) -> int:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = len(permutation)
    cycles, _ = connected_components(coo_array((np.ones(size), (np.arange(size), permutation))), directed=False)
    return -1 if (size - cycles) % 2 else 1
