"""When the runs are measured, and the mean and standard error of what is found."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gdl.model.arrays import Floats

SHORT_RUN = 1000
_CLOSE = *range(1, 20), *range(20, 50, 5), *range(50, 100, 10), *range(100, 200, 20), *range(200, SHORT_RUN, 50)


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
        found = {episodes: point[name] for episodes, point in points.items() if name in point}
        means, errors = ([each[key] for each in found.values()] for key in ("mean", "se"))
        curves[name] = {"episodes": list(found), "mean": means}
        if any(error is not None for error in errors):
            curves[name]["se"] = [np.nan if error is None else error for error in errors]
    return curves
