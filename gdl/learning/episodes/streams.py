"""A run's counters and its own stream of random numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

RUN = np.dtype(
    [
        ("state", np.uint64),
        ("played", np.int64),
        ("steps", np.int64),
        ("truncated", np.int64),
        ("stuck_at", np.int64),  # where no choice could be made, else -1
    ]
)

# SplitMix64 (Steele, Lea and Flood, 2014): one word of state, so a run is cheap to start and to park.
_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def new_runs(seed: int, count: int) -> NDArray[np.void]:
    """Run `r` gets the same stream whatever the number of runs."""
    runs = np.zeros(count, RUN)
    runs["state"] = np.random.PCG64(seed).random_raw(count)
    runs["stuck_at"] = -1
    return runs


def uniform(run: Any) -> float:
    """The run's next random number, from 0 up to but not including 1."""
    run.state = bits = run.state + _STEP
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    # SplitMix64 ends by stirring the low bits, which weigh next to nothing in a fraction.
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53
