"""When the runs are measured, and the mean and standard error of what is found."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gdl.model.arrays import Floats


def checkpoints(episodes: int, affordable: float) -> list[int]:
    """The episodes before the last at which all the runs are measured, given how many times that is `affordable`.

    They are 1, 2, 5, 10, … Failing that, they are the last powers of ten, for which it spends up to three times more.
    """
    powers = [10**power for power in range(19) if 10**power < episodes]
    every = [digit * power for power in powers for digit in (1, 2, 5) if digit * power < episodes]
    return every if len(every) <= affordable else powers[max(0, len(powers) - int(3 * affordable)) :]


def estimate(samples: Floats) -> dict[str, Any]:
    """`mean` and `se` over the first axis, leaving out NaN. One sample has the `se` None."""
    known = ~np.isnan(samples)
    count = known.sum(axis=0)
    with np.errstate(all="ignore"):
        mean = np.where(known, samples, 0).sum(axis=0) / count
        se = np.sqrt((np.where(known, samples - mean, 0) ** 2).sum(axis=0) / (count - 1) / count)
    return {"mean": mean.tolist(), "se": se.tolist() if len(samples) > 1 else None}


def curves_of(points: Mapping[int, Mapping[str, Mapping[str, Any]]]) -> dict[str, dict[str, Any]]:
    """From episodes → name → estimate."""
    curves: dict[str, dict[str, Any]] = {}
    for name in next(iter(points.values())):
        means, errors = ([point[name][key] for point in points.values()] for key in ("mean", "se"))
        curves[name] = {"episodes": list(points), "mean": means}
        if any(error is not None for error in errors):
            curves[name]["se"] = [np.nan if error is None else error for error in errors]
    return curves
