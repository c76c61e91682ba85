"""When the runs are measured, and the mean and standard error of what is found."""

from __future__ import annotations

import math
from collections.abc import Container, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gdl.model.arrays import Floats

SHORT_RUN = 1000
_CLOSE = *range(1, 20), *range(20, 50, 5), *range(50, 100, 10), *range(100, 200, 20), *range(200, SHORT_RUN, 50)


MOST_POINTS = 20_000
MOST_FREQUENCIES = 10**6
"""The most numbers in the curve of the actions' frequencies."""


class Schedule(NamedTuple):
    """The episodes before the last at which the runs are measured, and those of them at which they are scored too."""

    points: Sequence[int]
    scored: Container[int]
    notes: list[str]
    has_frequencies: bool = False


def usual_schedule(episodes: int, affordable: float, tracked: list[int]) -> Schedule:
    scored = checkpoints(episodes, affordable)
    note = "Scoring so many runs is slow, so the scores have only their last point. Fewer runs get more."
    return Schedule(tracked or scored, scored, [note] if episodes > 1 and not scored else [])


def even_schedule(episodes: int, every: int, affordable: float, choices: int) -> Schedule:
    points, notes = range(every, episodes, every), []
    stride = every * max(1, math.ceil(len(points) / affordable))
    if stride > every:
        apart = f"a point every {stride:,} episodes" if stride < episodes else "only their last point"
        notes.append(f"Scoring so many runs is slow, so the scores of the policies have {apart}. Fewer runs get more.")
    if not (has_frequencies := (len(points) + 1) * choices <= MOST_FREQUENCIES):
        notes.append(f"The actions' frequencies are left out: they would be more than {MOST_FREQUENCIES:,} numbers.")
    return Schedule(points, range(stride, episodes, stride), notes, has_frequencies)


def checkpoints(episodes: int, affordable: float) -> list[int]:
    """The episodes before the last at which all the runs are measured, given how many times that is `affordable`.

    They are 1, 2, 5, 10, … Failing that, they are the last powers of ten, for which it spends up to three times more.
    """
    powers = [10**power for power in range(19) if 10**power < episodes]
    every = [digit * power for power in powers for digit in (1, 2, 5) if digit * power < episodes]
    return every if len(every) <= affordable else powers[max(0, len(powers) - int(3 * affordable)) :]


def close_checkpoints(episodes: int, affordable: float) -> list[int]:
    """As `checkpoints`, for what is cheap to measure. A short run gets its first episodes, then round ones.

    None is so near the end that the last point would be a mean over just a few episodes.
    """
    close = [each for each in _CLOSE if each < episodes]
    chosen = close if episodes <= SHORT_RUN and len(close) <= affordable else checkpoints(episodes, affordable)
    return [each for each in chosen if each <= 0.95 * episodes]


def estimate(samples: Floats) -> dict[str, Any]:
    """`mean` and `se` over the first axis, leaving out NaN. One sample has the `se` None."""
    known = ~np.isnan(samples)
    count = known.sum(axis=0)
    with np.errstate(all="ignore"):
        mean = np.where(known, samples, 0).sum(axis=0) / count
        se = np.sqrt((np.where(known, samples - mean, 0) ** 2).sum(axis=0) / (count - 1) / count)
    return {"mean": mean.tolist(), "se": se.tolist() if len(samples) > 1 else None}


def curves_of(points: Mapping[int, Mapping[str, Mapping[str, Any]]]) -> dict[str, dict[str, Any]]:
    """From episodes → name → estimate. The last point has every name."""
    curves: dict[str, dict[str, Any]] = {}
    for name in points[max(points)]:
        found = {episodes: point[name] for episodes, point in sorted(points.items()) if name in point}
        means, errors = ([each[key] for each in found.values()] for key in ("mean", "se"))
        curves[name] = {"episodes": list(found), "mean": means}
        if any(error is not None for error in errors):
            curves[name]["se"] = [np.nan if error is None else error for error in errors]
    return curves
