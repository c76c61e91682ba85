from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import gdl
from gdl import analysis
from gdl.analysis.games import extreme, vertices


def solve(rows):
    """Gauss-Jordan on [M | b], or None if M is singular."""
    rows = [[Fraction(each) for each in row] for row in rows]
    for i in range(len(rows)):
        rows[i:] = sorted(rows[i:], key=lambda row: not row[i])
        if not rows[i][i]:
            return None
        top = [each / rows[i][i] for each in rows[i]]
        rows = [
            top if k == i else [a - row[i] * b for a, b in zip(row, top, strict=True)] for k, row in enumerate(rows)
        ]
    return [row[-1] for row in rows]


def corners(replies):
    """The mixtures at the vertices of {(x, v) : x a mixture, no reply pays more than v}."""
    size = replies.shape[1]
    faces = [[*row, -1, 0] for row in replies.tolist()] + [[*row, 0, 0] for row in (-np.eye(size, dtype=int)).tolist()]
    points = filter(None, (solve([*tight, [1] * size + [0, 1]]) for tight in combinations(faces, size)))
    return {tuple(point[:-1]) for point in points if (np.array(faces, object)[:, :-1] @ point <= 0).all()}


def by_brute_force(first, second):
    first, second, columns = first.astype(object), second.astype(object), corners(first)
    return {
        (x, y)
        for x in corners(second.T)
        for y in columns
        if x @ first @ y == max(first @ y) and x @ second @ y == max(x @ second)
    }


def ours(first, second):
    return [
        tuple(tuple(own.get(i, 0) for i in range(size)) for own, size in zip(each.mixtures, first.shape, strict=True))
        for each in analysis.extreme_equilibria(first, second)
    ]


@pytest.fixture(params=["python", "compiled"])
def either_walk(request, monkeypatch):
    monkeypatch.setattr(vertices._walk, "for_work", lambda steps: getattr(vertices._walk, request.param))


@pytest.mark.parametrize("spread", [2, 4, 100, 10**17])
def test_against_every_set_of_tight_constraints(either_walk, spread):
    random = np.random.default_rng(spread)
    for trial in range(15):
        first, second = random.integers(spread, size=(2, *random.integers(1, 5, 2)))
        if trial % 3 == 0:  # ties and near ties that floats cannot tell apart
            first = first + 10**17 * random.integers(2, size=first.shape)
        assert sorted(ours(first, second)) == sorted(by_brute_force(first, second))


def test_more_variables_than_a_key_has_bits():
    # The columns' payoffs lie on a parabola, so only neighbours are best replies together; the rows tie between two.
    columns = np.arange(65)
    second = np.array([-(columns**2), -((64 - columns) ** 2)])
    first = np.array([2 * columns - 41, 0 * columns])
    (only,) = analysis.extreme_equilibria(first, second)
    assert only.mixtures[1] == {20: Fraction(1, 2), 21: Fraction(1, 2)}


def test_coordination_has_an_equilibrium_for_each_subset(either_walk):
    found = analysis.extreme_equilibria(np.eye(7), np.eye(7))
    assert [each.component for each in found] == list(range(1, 2**7))
    assert found[-1].payoffs == (Fraction(1, 7), Fraction(1, 7))


def test_refusals():
    with pytest.raises(gdl.GdlError, match="limit of 20 × 20"):
        analysis.extreme_equilibria(np.eye(21), np.eye(21))
    for other in [[1, 2]], [[np.nan]], "x":
        with pytest.raises(gdl.UsageError, match="two matrices"):
            analysis.extreme_equilibria([[1]], other)


@pytest.mark.parametrize("spread", [2, 3, 100])
@pytest.mark.parametrize("shape", [(12, 2), (3, 10)])
def test_thin_games_are_searched_by_faces(monkeypatch, shape, spread):
    monkeypatch.setattr(extreme, "_work_by_faces", lambda rows, columns: 0)
    first, second = np.random.default_rng(spread).integers(spread, size=(2, *shape))
    assert sorted(ours(first, second)) == sorted(by_brute_force(first, second))


def test_a_thin_game_with_a_huge_polytope():
    # Six rows coordinate with the six columns. The others pay under 1/20 of that, and are never best.
    rest = np.random.default_rng(0).integers(50, size=(2, 61, 6))
    first, second = (np.vstack([1000 * np.eye(6, dtype=int), own]) for own in rest)
    assert len(analysis.extreme_equilibria(first, second, size=18)) == 2**6 - 1
    with pytest.raises(gdl.GdlError, match="the ties among 67 strategies"):
        analysis.extreme_equilibria(0 * first, second, size=18)
