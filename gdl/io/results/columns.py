"""Tables as plain columns, and from those CSV, Parquet or a Polars frame."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, BinaryIO

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.files import PathLike, format_of, replacing
from gdl.forks import write_with_polars
from gdl.model.arrays import Ints
from gdl.model.families import Family
from gdl.model.names import Names

if TYPE_CHECKING:
    import polars as pl

LARGE_TABLE = 100_000
"""Below this many cells, Python has written a CSV file before Polars is imported."""
BLANK = -1
TABLE_SUFFIXES = (".csv", ".parquet")

_FORMULA = re.compile(r"[=@\t\r]|[+-](?:$|.*[^0-9./eE+-])")
_KINDS = {"b": bool, "i": int, "u": int, "f": float}


@attrs.frozen(eq=False)
class Column:
    values: list[Any] | NDArray[Any] | Names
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
        if not isinstance(self.values, np.ndarray):
            values = [*self.values, None]
            return values[:-1] if self.rows is None else [values[row] for row in self.rows.tolist()]
        rows = np.arange(len(self.values)) if self.rows is None else self.rows
        cells = np.full(len(rows), None)
        cells[rows != BLANK] = self.values[rows[rows != BLANK]]
        return [None if cell != cell else cell for cell in cells]

    def series(self) -> pl.Series:
        import polars as pl

        if isinstance(self.values, Names):
            series = _names(self.values)
        elif isinstance(self.values, list):
            series = pl.Series(values=self.values, dtype=self.kind)  # type: ignore[arg-type]
        else:
            series = pl.Series(self.values, nan_to_null=True)
        if self.rows is None:
            return series
        return series.gather(pl.Series(self.rows).scatter(np.flatnonzero(self.rows == BLANK), None))


def _names(names: Names) -> pl.Series:
    """The names of states are spelt a column at a time."""
    import polars as pl

    if not names.are_calls:
        return pl.Series(list(names), dtype=pl.String)
    positions = np.concatenate([family.positions for family in names.families])
    places = np.empty(len(names), np.uint32)
    places[positions] = np.arange(len(names))
    return pl.concat(map(_calls, names.families), rechunk=True).gather(places)


def _calls(family: Family) -> pl.Series:
    import polars as pl

    if not family.arguments:
        return pl.Series([family.word])
    texts = [pl.Series(each.texts or each.values).cast(pl.String).gather(each.codes) for each in family.arguments]
    return f"{family.word}(" + reduce(lambda before, text: before + ", " + text, texts) + ")"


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


def stacked(parts: Sequence[Columns]) -> pl.DataFrame:
    """Parts of a table one below another, blank where one lacks a column."""
    import polars as pl

    return pl.concat(map(frame_of, parts), how="diagonal_relaxed")


def save_table(columns: Columns, path: PathLike, keep: Iterable[PathLike]) -> None:
    """Write CSV or Parquet, as the suffix says."""
    write = write_csv if format_of(path, TABLE_SUFFIXES) == ".csv" else write_parquet
    with replacing(path, keep=keep) as scratch, scratch.open("wb") as file:
        write([columns], file)


def write_parquet(parts: Sequence[Columns], file: BinaryIO) -> None:
    write_with_polars(_write_parquet, parts, file)


def _write_parquet(parts: Sequence[Columns], file: BinaryIO) -> None:
    stacked(parts).write_parquet(file)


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
    stacked(parts).write_csv(file)


def _defused(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _are_plain_calls(values: object) -> bool:
    return isinstance(values, Names) and values.are_calls and all(each.word.isidentifier() for each in values.families)


def _defused_column(column: Column) -> Column:
    if column.kind is not str or _are_plain_calls(column.values):
        return column
    texts = [_defused(text) if text and text[0] in "=@\t\r+-" else text for text in column.values]
    return attrs.evolve(column, values=texts)
