from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

import gdl
from gdl_equilibrium import correlated

CHICKEN = np.array([[[6, 6], [2, 7]], [[7, 2], [0, 0]]])


def game_of(payoffs, unit="1"):
    players = ", ".join("ABC"[: payoffs.shape[-1]])
    cells = (
        f"{', '.join(f's{each}' for each in at)} -> ({', '.join(f'{each} * {unit}' for each in payoffs[at])})"
        for at in np.ndindex(payoffs.shape[:-1])
    )
    return gdl.loads(f"game\nplayers {players}\nstart together {players} {{ {'; '.join(cells)} }}")


@pytest.mark.parametrize("unit", ["1", "1e-12", "1e12"])
def test_chicken(unit):
    result = gdl.run(game_of(CHICKEN, unit), "correlated")
    assert np.array(result.start_value) / float(unit) == pytest.approx([5.25, 5.25])
    assert [each["probability"] for each in result.distribution] == pytest.approx([1 / 2, 1 / 4, 1 / 4])


def test_weights():
    assert gdl.run(game_of(CHICKEN), "correlated", weights="1,0").start_value == [7, 2]
    assert gdl.run(game_of(CHICKEN), "correlated", weights=[-1, -1], exact=True).start_value == [Fraction(18, 5)] * 2
    with pytest.raises(gdl.GdlError, match="each of the 2 players"):
        gdl.run(game_of(CHICKEN), "correlated", weights=1)
    with pytest.raises(gdl.UsageError, match="weights"):
        gdl.run(game_of(CHICKEN), "correlated", weights="a,b")


@pytest.mark.parametrize("guess", [[1.0, 0, 0, 0], [0, 1.0, 0, 0], [0.0] * 4])
def test_a_wrong_guess_is_caught(monkeypatch, guess):
    monkeypatch.setattr(correlated, "_solve", lambda *_: (np.array(guess), np.zeros(4)))
    assert gdl.run(game_of(CHICKEN), "correlated").start_value == [5.25, 5.25]


def test_a_huge_penalty_changes_nothing():
    payoffs = np.concatenate([CHICKEN, [[[-(10**15), 0]] * 2]])
    assert gdl.run(game_of(payoffs), "correlated").start_value == pytest.approx([5.25, 5.25])


def test_a_game_with_no_decisions():
    game = gdl.loads("game\nplayers A, B\nstart (1, 2)")
    assert gdl.run(game, "correlated").start_value == gdl.run(game, "correlated", exact=True).start_value == [1, 2]


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("shape", [(3, 3, 2), (4, 2, 2), (2, 3, 2, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_against_every_way_to_disobey(shape, seed, coarse):
    payoffs = np.random.default_rng(seed).integers(6, size=shape)
    gains = []
    for player, count in enumerate(shape[:-1]):
        swaps = [[each] * count for each in range(count)] if coarse else product(range(count), repeat=count)
        gains += [(payoffs.take(swap, player) - payoffs)[..., player].ravel() for swap in swaps]
    sums = payoffs.sum(axis=-1).ravel()
    best = -linprog(-sums, gains, [0] * len(gains), [[1] * len(sums)], [1]).fun
    for exact in False, True:
        result, drawn = (
            gdl.run(game_of(payoffs), "correlated", coarse=coarse, exact=exact),
            np.zeros(shape[:-1], object),
        )
        for each in result.distribution:
            drawn[tuple(int(name[1:]) for name in each["strategies"].values())] = each["probability"]
        assert sum(result.start_value) == pytest.approx(best) and drawn.sum() == pytest.approx(1)
        assert max(gains @ drawn.ravel()) <= (0 if exact else 1e-9)


@pytest.mark.parametrize("seed", [0, 6])  # their best distributions have probabilities near 1e-12
def test_floats_suffice_for_an_ordinary_game(monkeypatch, seed):
    monkeypatch.delattr(correlated, "_solve_exactly")
    payoffs = np.random.default_rng(seed).random((2, 30, 30))
    assert sum(gdl.run(gdl.GameTree.from_arrays(*payoffs), "correlated").start_value) <= payoffs.sum(axis=0).max()


def test_fractions_for_a_large_support():
    found = np.eye(12, dtype=int)  # hide and seek: each hides or seeks at random, whatever they are told
    result = gdl.run(gdl.GameTree.from_arrays(found), "correlated", exact=True)
    assert [each["probability"] * 144 for each in result.distribution] == [1] * 144


def test_fractions_despite_many_ties():
    prices = np.arange(20)[:, None]  # Bertrand: undercutting from 2 to 1 just ties with sharing
    profits = prices * (2 * (prices < prices.T) + (prices == prices.T))
    assert gdl.run(gdl.GameTree.from_arrays(profits, profits.T), "correlated", exact=True).start_value == [2, 2]


def test_a_basis_that_is_not_the_best_is_not_trusted():
    losses, welfare = np.array([[1], [-1], [0]], object), np.array([1, 5, 2], object)
    assert correlated._at_basis(welfare, losses, correlated._Basis([0, 1], [0, 1], [0], [0])) == {0: 0.5, 1: 0.5}
    for alone in [1], [2]:  # disobeyed; worth less
        assert correlated._at_basis(welfare, losses, correlated._Basis(alone, alone, [], [])) is None
