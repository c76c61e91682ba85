"""From a CSV file, a Parquet file or a data frame to a `Table`."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gdl.diagnostics import Source, Span, usage_error
from gdl.files import UNREADABLE, read_sheet
from gdl.forks import with_polars
from gdl.io.plays.problems import NO_PLAYS
from gdl.io.plays.tables import Table
from gdl.io.plays.z_tree import z_tree_separator, z_tree_table
from gdl.io.tables.cells import Coded
from gdl.io.tables.grids import Grid, best_header
from gdl.io.tables.problems import CELL_COUNT
from gdl.io.tables.sheets import COMMENT, SEPARATORS, above_header, too_wide_fix
from gdl.model.arrays import Ints
from gdl.text import counted

_WORKBOOK = re.compile(r"PK\x03\x04|.{1,2}\x11.{1,3}\x1a")
"""How an .xlsx or .ods file begins, and a true .xls file. z-Tree's .xls files are text."""


def open_table(data: Any, score: Callable[[list[str]], int]) -> Table:
    """The table in a file or a frame. `score` counts the known headings in a line that may be the header."""
    if hasattr(type(data), "columns"):
        return _frame_table(data)
    if not isinstance(data, str | os.PathLike):
        message = f"the data are a {type(data).__name__}, not a path or a data frame"
        raise usage_error(message, "give the path of a CSV file, or a pandas or Polars frame")
    if Path(data).suffix.lower() == ".parquet":
        return _parquet_table(Path(data))
    source = read_sheet(data)
    if _WORKBOOK.match(source.text):
        raise UNREADABLE.error(None, f"{source.name} is a workbook", "save its sheet as CSV, and name that file")
    if not source.text.strip():
        raise NO_PLAYS.error(Span(source, 0, 0), "the file is empty", "write a header, and a row for each move")
    if separator := z_tree_separator(source.text):
        return z_tree_table(Grid.of(source, separator))
    offset, separator = best_header(source, score)
    grid = Grid.of(source, separator)
    return _sheet_table(grid, grid.row_at(offset), score)


def _sheet_table(grid: Grid, top: int, score: Callable[[list[str]], int]) -> Table:
    """Comments, lines of one cell and repeats of the header are passed over."""
    headings = grid.row(top)
    rows = top + 1 + np.flatnonzero(grid.widths[top + 1 :] > 1)
    if score(headings) > 1:
        known = [position for position, heading in enumerate(headings) if score([heading])]
        _check_above(grid, top, known)
        _check_widths(grid, rows, known[-1] + 1, len(headings))
        _check_separators(grid, top + 1 + np.flatnonzero(grid.widths[top + 1 :] == 1), len(headings))
        repeats = rows
        for position in known:
            repeats = repeats[grid.cells(repeats, position).equal_to(headings[position])]
        rows = np.setdiff1d(rows, repeats, assume_unique=True)
    return Table(
        headings=headings,
        header=grid.line(top),
        cells=partial(grid.cells, rows),
        locate=lambda position, row: grid.place(rows[row], position),
        separator=grid.separator,
    )


def _check_above(grid: Grid, top: int, known: list[int]) -> None:
    for row in np.flatnonzero(grid.widths[:top] == grid.widths[top]).tolist():
        cells = [grid.row(row)[position] for position in known]
        if all(cells) and any(map(str.isdigit, cells)):
            raise above_header(grid.place(row, 0))


def _check_widths(grid: Grid, rows: Ints, least: int, most: int) -> None:
    """A row may lack or add blank cells at its end, but must reach every column that is read."""
    short, long = rows[grid.widths[rows] < least], rows[grid.widths[rows] > most]
    for row in short:
        if any(grid.row(row)):
            message = f"this row has {counted(grid.widths[row], 'cell')}, and not {most}"
            raise CELL_COUNT.error(grid.line(row), message, "fill every column, or remove the row")
    extra_starts, extra_stops = grid.row_start[long] + most, grid.row_start[long + 1]
    has_more = grid.cell_start[extra_stops] - grid.cell_start[extra_starts] > extra_stops - extra_starts
    for row in long[has_more]:
        if any(grid.row(row)[most:]):
            fix = too_wide_fix(grid.separator)
            raise CELL_COUNT.error(grid.place(row, most), f"this row has {grid.widths[row]} cells, and not {most}", fix)


def _check_separators(grid: Grid, lines: Ints, width: int) -> None:
    """A line of one cell is taken for a note, so it must not be a row from a file with another separator."""
    cells = grid.cells(lines, 0)
    for code, text in enumerate(cells.texts):
        if not COMMENT.match(text) and (marks := [mark for mark in SEPARATORS if text.count(mark) == width - 1]):
            message = f"this row has {marks[0]!r} between its cells, and the header has {grid.separator!r}"
            raise CELL_COUNT.error(grid.line(lines[cells.codes == code][0]), message, "use one separator throughout")


def _frame_table(frame: Any) -> Table:
    if hasattr(frame, "collect_schema"):  # Polars, and perhaps lazy
        frame = frame.collect() if hasattr(frame, "collect") else frame
        series = frame.get_columns()
    else:
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        series = [*map(frame.index.get_level_values, levels), *(each for _, each in frame.items())]
    return _typed_table("frame", [str(each.name) for each in series], lambda position: _coded(series[position]))


def _parquet_table(path: Path) -> Table:
    columns = with_polars(_read_parquet, path)
    if columns is None:
        raise UNREADABLE.error(None, f"cannot read {path} as a Parquet file", "check the path")
    return _typed_table(str(path), list(columns), list(columns.values()).__getitem__)


def _read_parquet(path: Path) -> dict[str, Coded] | None:
    import polars as pl

    try:
        return {series.name: _coded(series) for series in pl.read_parquet(path.read_bytes())}
    except (OSError, pl.exceptions.PolarsError):
        return None


def _coded(series: Any) -> Coded:
    """A pandas or Polars series as text, blank where it has no value."""
    try:
        if hasattr(series, "factorize"):
            codes, values = series.factorize()
            distinct = Coded(["", *values.tolist()], codes + 1)
        else:
            distinct = Coded.of(series.to_list())
    except TypeError:  # lists cannot be hashed
        distinct = Coded.of(list(map(str, series.to_list())))
    texts = Coded.of(["" if value is None else str(value).strip() for value in distinct.texts])
    return Coded(texts.texts, texts.codes[distinct.codes])


def _typed_table(name: str, headings: list[str], cells: Callable[[int], Coded]) -> Table:
    """There is no text to point at, so a row is written out when its place is wanted."""

    def place(title: str, texts: Sequence[str], position: int) -> Span:
        start = sum(len(text) + 1 for text in texts[:position])
        return Span(Source(f"<{name}, {title}>", ",".join(texts)), start, start + len(texts[position]))

    def locate(position: int, row: int) -> Span:
        columns = map(cells, range(len(headings)))
        return place(f"row {row}", [" ".join(each.texts[each.codes[row]].split()) for each in columns], position)

    return Table(headings=headings, header=place("columns", [",".join(headings)], 0), cells=cells, locate=locate)
