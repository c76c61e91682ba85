"""The array types and constants that the kernels share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl import analysis

Array = NDArray[Any]
Rows = tuple[Array, Array, Array, Array]
"""As `Equations.rows` gives them."""

NO_CHOICE = analysis.NO_CHOICE


def starts_of(counts: Array) -> Array:
    starts = np.zeros(len(counts) + 1, np.int32)
    np.cumsum(counts, out=starts[1:])
    return starts
