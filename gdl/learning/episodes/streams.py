"""A run's counters and its own stream of random numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl.jit.intrinsics import folded_product

COMMON_FIELDS = [
    ("stream", np.uint64),
    ("played", np.int64),
    ("stuck_at", np.int64),  # the first record of the menu where no choice could be made, else -1
    ("done", np.int64),  # a rule sets it to end the run
]
"""Every loop's record of a run starts with these."""

# Wang Yi's wyrand: one word of state and one product a draw, so a run is cheap to start and to park.
_STEP, _MASK = np.uint64(0xA0761D6478BD642F), np.uint64(0xE7037ED1A0B428DB)


def new_runs(seed: int, count: int, record: Any = COMMON_FIELDS, first: int = 0) -> NDArray[np.void]:
    """The runs numbered from `first` on. Run `r` gets the same stream whatever the number of runs."""
    runs = np.zeros(count, record)
    runs["stream"] = np.random.PCG64(seed).advance(first).random_raw(count)
    runs["stuck_at"] = -1
    return runs


def uniform(run: Any) -> float:
    """The run's next random number, from 0 up to but not including 1."""
    run.stream = state = run.stream + _STEP
    return float(np.int64(folded_product(state, state ^ _MASK) >> np.uint64(11))) * 2.0**-53
