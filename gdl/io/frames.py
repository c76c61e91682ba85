"""Data frames for pandas, which is optional."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gdl.diagnostics import usage_error

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def to_pandas(frame: pl.DataFrame) -> pd.DataFrame:
    """The same table, by way of NumPy: Polars's own method needs pyarrow. A blank is NaN among numbers."""
    try:
        import pandas as pd
    except ImportError:
        raise usage_error("pandas is not installed", "pip install pandas, or call `to_polars`") from None
    return pd.DataFrame({column.name: column.to_numpy() for column in frame})
