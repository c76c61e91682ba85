"""Exact binomial draws, and uniform ones that can be looked up."""

import math
from typing import Any

import numpy as np

import gdl

_STEP, _FIRST, _SECOND = map(np.uint64, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB))


def uniform_at(key: float, place: int) -> float:
    """The number at that place in the stream that a uniform `key` names. The generator is SplitMix64."""
    bits = np.uint64(key * 2.0**53) + np.uint64(place) * _STEP
    bits = (bits ^ bits >> np.uint64(30)) * _FIRST
    bits = (bits ^ bits >> np.uint64(27)) * _SECOND
    return float(np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(11))) * 2.0**-53


def binomial(trials: int, weight: float, rest: float, run: Any) -> int:
    """How many of the trials fall to `weight` and not to `rest`."""
    probability = min(weight, rest) / (weight + rest)
    if not trials * probability > 0:  # or not a number, after an overflow that the next check reports
        rare = 0
    elif trials * probability < 20:
        rare = _by_inversion(trials, probability, run)
    else:
        rare = _by_rejection(trials, probability, run)
    return rare if weight <= rest else trials - rare


def _by_inversion(trials: int, probability: float, run: Any) -> int:
    mark = gdl.uniform(run)
    if mark < 1 - trials * probability:  # below the probability of none, by Bernoulli's inequality
        return 0
    mass, odds, count = math.exp(trials * math.log1p(-probability)), probability / (1 - probability), 0
    while mark >= mass > 0 and count < trials:
        mark -= mass
        mass *= odds * (trials - count) / (count + 1)
        count += 1
    return count


def _by_rejection(trials: int, probability: float, run: Any) -> int:
    """Transformed rejection with a squeeze: algorithm BTRS of Hörmann (1993), for a mean of 10 or more."""
    spread = math.sqrt(trials * probability * (1 - probability))
    b = 1.15 + 2.53 * spread
    a = -0.0873 + 0.0248 * b + 0.01 * probability
    while True:
        u, v = gdl.uniform(run) - 0.5, gdl.uniform(run)
        edge = 0.5 - abs(u)
        place = (2 * a / edge + b) * u + trials * probability + 0.5 if edge > 0 else -1.0
        if not 0 <= place < trials + 1:
            continue
        count = int(place)
        if edge >= 0.07 and v <= 0.92 - 4.2 / b:
            return count
        height = v * (2.83 + 5.1 / b) * spread / (a / (edge * edge) + b)
        if height <= _relative_mass(trials, probability, count):
            return count


def _relative_mass(trials: int, probability: float, count: int) -> float:
    """The probability of a count over that of the mode."""
    mode, odds = int((trials + 1) * probability), probability / (1 - probability)
    if abs(count - mode) > 32:
        log = math.lgamma(mode + 1) + math.lgamma(trials - mode + 1) + (count - mode) * math.log(odds)
        return math.exp(log - math.lgamma(count + 1) - math.lgamma(trials - count + 1))
    above = below = 1.0
    for step in range(min(count, mode), max(count, mode)):
        above *= odds * (trials - step)
        below *= step + 1
    return above / below if count > mode else below / above
