"""Fictitious play in random zero-sum games, against QuantEcon's and Nashpy's: one run each, on one core."""

from collections import deque
from collections.abc import Iterator
from functools import partial

import nashpy
import numpy as np
from quantecon import game_theory

import gdl
from benchmarks.harness import Row, race

SIZES = 3, 30, 300
STEPS = 300_000


def ours(game: gdl.GameTree, steps: int) -> list[np.ndarray]:
    result = gdl.run(game, "fictitious-play", episodes=steps, runs=1, seed=1, jobs=1)
    return np.split(result.policy.array, 2)


def by_quantecon(matrix: np.ndarray, steps: int) -> list[np.ndarray]:
    players = [game_theory.Player(own) for own in (matrix, np.ascontiguousarray(-matrix.T))]
    return list(game_theory.FictitiousPlay(game_theory.NormalFormGame(players)).play(num_reps=steps, random_state=1))


def by_nashpy(matrix: np.ndarray, steps: int) -> list[np.ndarray]:
    (counts,) = deque(nashpy.Game(matrix).fictitious_play(steps), maxlen=1)
    return [each / steps for each in counts]


def bounds(matrix: np.ndarray, frequencies: list[np.ndarray]) -> tuple[float, float]:
    """What the two players' frequencies prove about the value of the game."""
    row, column = frequencies
    return (row @ matrix).min(), (matrix @ column).max()


def rows(sizes: tuple[int, ...] = SIZES, steps: int = STEPS) -> Iterator[Row]:
    for size in sizes:
        matrix = np.random.default_rng(size).random((size, size))
        job = partial(ours, gdl.GameTree.from_arrays(matrix), steps)
        low, high = bounds(matrix, job())
        (our_seconds,) = race(job)
        for name, peer in ("QuantEcon", by_quantecon), ("Nashpy", by_nashpy):
            answers = []
            (theirs,) = race(lambda: answers.append(peer(matrix, steps)), rounds=3, budget=5)  # noqa: B023
            their_low, their_high = bounds(matrix, answers[-1])
            assert max(low, their_low) <= min(high, their_high) + 1e-9
            assert high - low <= max(3 * (their_high - their_low), steps**-0.5)
            remark = f"the value to within {high - low:.2g}, against {their_high - their_low:.2g}"
            yield Row(f"fictitious-play, {size}×{size}, {steps:,} steps", name, our_seconds, theirs, 100, remark)
