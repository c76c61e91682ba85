"""Every extreme equilibrium of a game of two matrices (Avis, Rosenberg, Savani and von Stengel, 2010).

Each player has a polytope whose points are their mixtures, scaled so that the other's best reply pays 1. A pair of
vertices is an extreme equilibrium when every strategy is either unplayed or a best reply.

In a thin game one polytope is far larger. Only its faces of best replies to the other's vertices are then searched.
"""

import math
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from gdl.analysis.games.problems import NORMAL_FORM_TOO_LARGE
from gdl.analysis.games.vertices import coordinates, most_vertices, vertices
from gdl.diagnostics import usage_error
from gdl.jit.threads import Threads
from gdl.model.arrays import Bools, Numbers, to_fractions, to_whole_numbers

LARGEST_SQUARE = 20
"""`extreme_equilibria` takes a game that is no more work than one with this many rows and columns."""
_MOST_EQUILIBRIA = 100_000
_WORTH_A_THREAD = 2000


@attrs.frozen(kw_only=True, eq=False)
class ExtremeEquilibrium:
    """An equilibrium that is a corner of a largest convex set of equilibria."""

    mixtures: tuple[dict[int, Fraction], dict[int, Fraction]]
    """Row → its probability, and column → its probability, for those that are played."""
    payoffs: tuple[Fraction, Fraction]
    """What each player expects."""
    component: int
    """From 1. Two have the same number when a path of equilibria joins them."""


def extreme_equilibria(
    row_payoffs: ArrayLike,
    column_payoffs: ArrayLike,
    *,
    size: int = LARGEST_SQUARE,
    threads: Threads | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> list[ExtremeEquilibrium]:
    """All of them, exactly, for two matrices of rows × columns; those that play the fewest strategies come first.

    A float means the decimal that it prints as. It refuses a game that may be more work than one of `size` × `size`,
    or that has more than 100,000 extreme equilibria. `threads` may be a learner's `Context`.
    """
    (first, second), denominator = _whole_matrices(row_payoffs, column_payoffs)
    rows, columns = first.shape
    check_matrix_size(rows, columns, size)
    row_polytope, column_polytope = _positive(second.T), _positive(first)

    def walked(share: float) -> None:
        progress(0.9 * share)

    if _work(rows, columns) <= _work_by_faces(rows, columns):
        of_rows, of_columns = _walk_both([row_polytope, column_polytope], threads or Threads(), walked)
    elif rows > columns:
        of_rows, of_columns = _walk_faces(row_polytope, column_polytope, size, walked)
    else:
        of_columns, of_rows = _walk_faces(column_polytope, row_polytope, size, walked)
    (row_bases, row_positive), (column_bases, column_positive) = of_rows, of_columns
    # Both then list the rows first. The first basis is the origin, which is no mixture.
    complementary = _complementary(row_positive, np.roll(column_positive, rows, axis=1))
    pairs = list(islice((pair for pair in complementary if all(pair)), _MOST_EQUILIBRIA + 1))
    if len(pairs) > _MOST_EQUILIBRIA:
        message = f"there are more than {_MOST_EQUILIBRIA:,} extreme equilibria"
        raise NORMAL_FORM_TOO_LARGE.error(None, message, "make the game smaller")

    row_weights = cache(lambda basis: coordinates(row_polytope, row_bases[basis]))
    column_weights = cache(lambda basis: coordinates(column_polytope, column_bases[basis]))
    found = []
    for done, ((row, column), component) in enumerate(zip(pairs, _components(pairs), strict=True)):
        x, y = row_weights(row), column_weights(column)
        payoffs = _checked_payoff(first, x, y) / denominator, _checked_payoff(second.T, y, x) / denominator
        found.append(ExtremeEquilibrium(mixtures=(_mixture(x), _mixture(y)), payoffs=payoffs, component=component))
        progress(0.9 + 0.1 * done / len(pairs))
    found.sort(key=lambda each: (sum(map(len, each.mixtures)), *(list(own.items()) for own in each.mixtures)))
    numbers: dict[int, int] = {}
    return [attrs.evolve(each, component=numbers.setdefault(each.component, len(numbers) + 1)) for each in found]


def check_matrix_size(rows: int, columns: int, size: int = LARGEST_SQUARE) -> None:
    """Raise a `GdlError` if listing such a game's extreme equilibria may be more work than for `size` × `size`."""
    _check_work(min(_work(rows, columns), _work_by_faces(rows, columns)), f"{rows:,} × {columns:,} strategies", size)


def _check_work(work: int, what: str, size: int) -> None:
    if work > _work(size, size):
        message = f"{what} may take more work than the limit of {size} × {size}"
        raise NORMAL_FORM_TOO_LARGE.error(None, message, "delete dominated strategies, or make the game smaller")


def _walk_both(polytopes: list[Numbers], threads: Threads, progress: Callable[[float], None]) -> list[Any]:
    shares, caller = [0.0, 0.0], threading.current_thread()

    def walk(player: int) -> tuple[Bools, Bools]:
        def report(share: float) -> None:
            if threads.stop[0]:
                raise CancelledError
            shares[player] = share
            if threading.current_thread() is caller:
                progress(sum(shares) / 2)

        return vertices(polytopes[player], report)

    return threads.map(walk, range(2)) if most_vertices(*polytopes[0].shape) > _WORTH_A_THREAD else [walk(0), walk(1)]


def _walk_faces(large: Numbers, small: Numbers, size: int, progress: Callable[[float], None]) -> list[Any]:
    """As `_walk_both`, but of the large polytope only the bases that play nothing but best replies to some vertex."""
    few, many = large.shape
    small_bases, small_positive = vertices(small, lambda share: progress(share / 2))
    faces = np.unique(~small_positive[1:, few:], axis=0)
    work = sum(_work(few, width) for width in faces.sum(axis=1).tolist())
    if work > _work(few, many):
        faces, work = np.ones((1, many), bool), _work(few, many)
    _check_work(work, f"the ties among {many:,} strategies", size)
    found: list[Bools] = []

    def report(share: float) -> None:
        progress((1 + (len(found) + share) / len(faces)) / 2)

    for face in faces:
        on_face = np.array(vertices(large[:, face], report))
        found.append(np.zeros((*on_face.shape[:2], many + few), bool))
        found[-1][..., np.append(face, np.ones(few, bool))] = on_face
    return [np.concatenate(found, axis=1), (small_bases, small_positive)]


def _whole_matrices(row_payoffs: ArrayLike, column_payoffs: ArrayLike) -> tuple[Numbers, int]:
    try:
        both = np.stack([np.array(row_payoffs, object), np.array(column_payoffs, object)])
        if both.ndim == 3 and both.size:
            return (both, 1) if set(map(type, both.flat)) == {int} else to_whole_numbers(to_fractions(both))
    except (TypeError, ValueError):
        pass
    raise usage_error("the payoffs are not two matrices of finite numbers", "give two of one shape, rows × columns")


def _work(rows: int, columns: int) -> int:
    return max(most_vertices(rows, columns), most_vertices(columns, rows)) * (rows + columns) ** 2


def _work_by_faces(rows: int, columns: int) -> int:
    """If no payoffs tie."""
    few, many = sorted((rows, columns))
    return most_vertices(many, few) * (_work(few, few) + (rows + columns) ** 2)


def _positive(payoffs: Numbers) -> Numbers:
    """Small positive integers that give the player of the rows the same best replies."""
    gains = payoffs - payoffs.min(axis=0)
    return np.asarray(gains // (math.gcd(*gains.ravel()) or 1) + 1)


def _complementary(one: Bools, other: Bools) -> Iterator[tuple[int, int]]:
    """The pairs of a row of each that are nowhere both true. Of equal rows, one is used."""
    ones, others = _numbered(one), _numbered(other)
    opposites = _as_bytes(~one)
    yield from ((row, others[opposites[row]]) for row in ones.values() if opposites[row] in others)
    # In any other pair, one is degenerate: it has more zeros than the origin, which is the first row.
    rows, other_rows = np.array(list(ones.values())), np.array(list(others.values()))
    is_degenerate = one[rows].sum(axis=1) < one[0].sum()
    other_is_degenerate = other[other_rows].sum(axis=1) < other[0].sum()
    yield from _disjoint(one, rows[is_degenerate], other, other_rows)
    for other_row, row in _disjoint(other, other_rows[other_is_degenerate], one, rows[~is_degenerate]):
        yield row, other_row


def _as_bytes(rows: Bools) -> list[bytes]:
    packed = np.ascontiguousarray(np.packbits(rows, axis=1))
    return list(packed.view(f"V{packed.shape[1]}").ravel().tolist())


def _numbered(rows: Bools) -> dict[bytes, int]:
    return dict(zip(_as_bytes(rows), range(len(rows)), strict=True))


def _disjoint(one: Bools, rows: Numbers, other: Bools, other_rows: Numbers) -> Iterator[tuple[int, int]]:
    if not len(rows):
        return
    # For each place, an integer whose bits are the other's rows that are false there.
    free = [int.from_bytes(np.packbits(~place, bitorder="little").tobytes(), "little") for place in other[other_rows].T]
    for row in rows.tolist():
        matches = (1 << len(other_rows)) - 1
        for place in np.flatnonzero(one[row]).tolist():
            matches &= free[place]
        while matches:
            last = matches.bit_length() - 1
            matches ^= 1 << last
            yield row, int(other_rows[last])


def _components(pairs: list[tuple[int, int]]) -> list[int]:
    """The same number for pairs that are joined through shared vertices."""
    leader: dict[int, int] = {}

    def find(vertex: int) -> int:
        while leader.setdefault(vertex, vertex) != vertex:
            leader[vertex] = leader[leader[vertex]]
            vertex = leader[vertex]
        return vertex

    for row, column in pairs:
        leader[find(row)] = find(-column)
    return [find(row) for row, _ in pairs]


def _checked_payoff(payoffs: Numbers, own: Numbers, other: Numbers) -> Fraction:
    """What the player of the rows gets, once integers have confirmed that they play only best replies."""
    played = np.flatnonzero(other)
    paid = (payoffs[:, played] @ other[played]).tolist()
    best = max(paid)
    if any(weight < 0 or (weight and each < best) for weight, each in zip(own.tolist(), paid, strict=True)):
        raise AssertionError("a pair of vertices is not an equilibrium")
    return Fraction(best, other.sum())


def _mixture(weights: Numbers) -> dict[int, Fraction]:
    total = weights.sum()
    return {strategy: Fraction(weight, total) for strategy, weight in enumerate(weights.tolist()) if weight}
