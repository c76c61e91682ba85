import sys

import polars as pl
import pytest

import gdl
from gdl.io.frames import to_pandas


def test_a_frame_goes_to_pandas_without_pyarrow(monkeypatch):
    pytest.importorskip("pandas")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    columns = {"name": ["a", None], "count": [1, 2], "some": [1, None], "flag": [True, False]}
    frame = to_pandas(pl.DataFrame(columns))
    assert [frame[name].dtype.kind for name in ("count", "some", "flag")] == ["i", "f", "b"]
    assert frame.iloc[0].tolist() == ["a", 1, 1, True]
    assert frame.iloc[1].isna().tolist() == [True, False, True, False]
    frame.loc[0, "count"] = 5  # Polars's own arrays are read-only
    assert frame["count"].tolist() == [5, 2]


def test_without_pandas_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(gdl.UsageError, match="pip install pandas"):
        to_pandas(pl.DataFrame({"a": [1]}))
