"""Data frames for pandas, which is optional."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING

from gdl.diagnostics import usage_error

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def check_pandas() -> None:
    if find_spec("pandas") is None:
        raise usage_error("pandas is not installed", "pip install pandas, or call `to_polars`")


def to_pandas(frame: pl.DataFrame) -> pd.DataFrame:
    """The same table, by way of NumPy: Polars's own method needs pyarrow. A blank is NaN among numbers."""
    check_pandas()
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in frame})
