"""A run's counters and its own stream of random numbers."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl.jit.kernels import Intrinsic

RUN = np.dtype(
    [
        ("state", np.uint64),
        ("played", np.int64),
        ("steps", np.int64),
        ("truncated", np.int64),
        ("stuck_at", np.int64),  # the first record of the menu where no choice could be made, else -1
        # The loops keep each run's place here.
        ("base", np.int64),
        ("node", np.uint64),
        ("lap", np.int32),
        ("chosen", np.int32),
    ]
)

# Wang Yi's wyrand: one word of state and one product a draw, so a run is cheap to start and to park.
_STEP, _MASK = np.uint64(0xA0761D6478BD642F), np.uint64(0xE7037ED1A0B428DB)


def new_runs(seed: int, count: int) -> NDArray[np.void]:
    """Run `r` gets the same stream whatever the number of runs."""
    runs = np.zeros(count, RUN)
    runs["state"] = np.random.PCG64(seed).random_raw(count)
    runs["stuck_at"] = -1
    return runs


def _fold_in_python(first: np.uint64, second: np.uint64) -> np.uint64:
    high, low = divmod(int(first) * int(second), 1 << 64)
    return np.uint64(high ^ low)


@cache
def _fold_in_numba() -> Any:
    from llvmlite.ir import IntType
    from numba import types
    from numba.extending import intrinsic

    def generate(context: Any, builder: Any, signature: Any, factors: Any) -> Any:
        wide = IntType(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in factors))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), IntType(64))

    return intrinsic(lambda context, first, second: (types.uint64(types.uint64, types.uint64), generate))


_folded_product = Intrinsic(_fold_in_python, _fold_in_numba)
"""The two halves of a 128-bit product, joined by exclusive or."""


def uniform(run: Any) -> float:
    """The run's next random number, from 0 up to but not including 1."""
    run.state = state = run.state + _STEP
    return float(np.int64(_folded_product(state, state ^ _MASK) >> np.uint64(11))) * 2.0**-53
