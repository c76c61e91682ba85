"""When the runs are measured, and the mean and standard error of what is found."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from gdl.model.arrays import Floats

# Measuring may take this share of the steps played, or this many steps if that is more.
SHARE = 0.05
FREE = 2e7
FEWEST_RUNS = 4


@attrs.frozen
class Schedule:
    """The episodes before the last at which the first `runs` runs are measured. It depends on counts alone."""

    checkpoints: list[int]
    runs: int


def schedule(episodes: int, runs: int, episode_steps: float, measure_steps: float) -> Schedule:
    """Where measuring is dear, it takes fewer runs, then fewer checkpoints."""
    affordable = max(FREE, SHARE * runs * episodes * episode_steps) / measure_steps
    for digits in (1, 2, 5), (1,):
        checkpoints = [at for power in range(19) for digit in digits if (at := digit * 10**power) < episodes]
        if affordable >= len(checkpoints) * min(runs, FEWEST_RUNS):
            return Schedule(checkpoints, min(runs, int(affordable / max(len(checkpoints), 1))))
    return Schedule(checkpoints[-1 - int(affordable) :], 1)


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
        curves[name] = {"episodes": list(points), "mean": means} | ({} if None in errors else {"se": errors})
    return curves
