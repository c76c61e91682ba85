"""The array types and constants that the kernels share."""

from typing import Any

from numpy.typing import NDArray

from gdl import analysis

Array = NDArray[Any]
Rows = tuple[Array, Array, Array, Array]
"""As `Equations.rows` gives them."""

NO_CHOICE = analysis.NO_CHOICE
