"""Tables as plain columns, and from those CSV, Parquet or a Polars frame."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.forks import write_with_polars
from gdl.model.arrays import Ints

if TYPE_CHECKING:
    import polars as pl

LARGE_TABLE = 100_000
"""Below this many cells, Python has written a CSV file before Polars is imported."""
BLANK = -1

_FORMULA = re.compile(r"[=@\t\r]|[+-](?:$|.*[^0-9./eE+-])")
_KINDS = {"b": bool, "i": int, "u": int, "f": float}


@attrs.frozen(eq=False)
class Column:
    values: list[Any] | NDArray[Any]
    """None in a list, and NaN in an array, are blank."""
    kind: type
    """`str`, `bool`, `int` or `float`."""
    rows: Ints | None = None
    """Which of `values` each row holds, or `BLANK`. By default there is a row for each."""

    @classmethod
    def of(cls, array: NDArray[Any], rows: Ints | None = None) -> Column:
        """Fractions and other objects become text."""
        if array.dtype.kind in _KINDS:
            return cls(array, _KINDS[array.dtype.kind], rows)
        return cls([None if each is None else str(each) for each in array.tolist()], str, rows)

    def __len__(self) -> int:
        return len(self.values if self.rows is None else self.rows)

    def tolist(self) -> list[Any]:
        if isinstance(self.values, list):
            values = [*self.values, None]
            return self.values if self.rows is None else [values[row] for row in self.rows.tolist()]
        rows = np.arange(len(self.values)) if self.rows is None else self.rows
        cells = np.full(len(rows), None)
        cells[rows != BLANK] = self.values[rows[rows != BLANK]]
        return [None if cell != cell else cell for cell in cells]

    def series(self) -> pl.Series:
        import polars as pl

        if isinstance(self.values, list):
            series = pl.Series(values=self.values, dtype=self.kind)  # type: ignore[arg-type]
        else:
            series = pl.Series(self.values, nan_to_null=True)
        if self.rows is None:
            return series
        return series.gather(pl.Series(self.rows).scatter(np.flatnonzero(self.rows == BLANK), None))


Columns = Mapping[str, Column]


def row_count(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def rows_of(columns: Columns) -> list[dict[str, Any]]:
    cells = (column.tolist() for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]


def frame_of(columns: Columns) -> pl.DataFrame:
    """With no `rows` to gather, this needs none of Polars's threads, and so works after a fork too."""
    import polars as pl

    return pl.DataFrame([column.series().alias(name) for name, column in columns.items()])


def write_parquet(columns: Columns, file: BinaryIO) -> None:
    write_with_polars(_write_parquet, columns, file)


def _write_parquet(columns: Columns, file: BinaryIO) -> None:
    frame_of(columns).write_parquet(file)


def write_csv(parts: Sequence[Columns], file: BinaryIO) -> None:
    """Write parts of a table one below another, blank where one lacks a column.

    Text that a spreadsheet would take for a formula gets a leading `'`.
    """
    parts = [{_defused(name): _defused_column(column) for name, column in part.items()} for part in parts]
    if sum(row_count(part) * len(part) for part in parts) >= LARGE_TABLE:
        write_with_polars(_write_large_csv, parts, file)
        return
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for part in parts for name in part}), lineterminator="\n")
    writer.writeheader()
    for part in parts:
        for row in rows_of(part):
            writer.writerow({name: str(cell).lower() if type(cell) is bool else cell for name, cell in row.items()})
    file.write(text.getvalue().encode())


def _write_large_csv(parts: Sequence[Columns], file: BinaryIO) -> None:
    import polars as pl

    pl.concat(map(frame_of, parts), how="diagonal_relaxed").write_csv(file)


def _defused(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _defused_column(column: Column) -> Column:
    if column.kind is not str:
        return column
    texts = [_defused(text) if text and text[0] in "=@\t\r+-" else text for text in column.values]
    return attrs.evolve(column, values=texts)
