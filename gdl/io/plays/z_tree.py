"""The `subjects` table of a z-Tree file, with the variables of `globals` beside it.

Each line starts with the session, the treatment's number and a table's name. The tables are interleaved, and a row
goes by the last header of its table, since each treatment has its own variables.
"""

from __future__ import annotations

import re

import attrs
import numpy as np

from gdl.diagnostics import Span
from gdl.io.plays.numbering import numbered
from gdl.io.plays.tables import Table
from gdl.io.tables.cells import Coded
from gdl.io.tables.grids import Grid
from gdl.io.tables.sheets import SEPARATORS
from gdl.model.arrays import Ints

_HEADER = re.compile(rf'([{SEPARATORS}])"?subjects"?\1"?Period"?\1')
_PREFIX = ["session", "treatment", "table"]
_TABLE, _PERIOD = 2, 3


def z_tree_separator(text: str) -> str | None:
    """None unless z-Tree wrote the text. A spreadsheet may have saved it again with other marks than tabs."""
    found = _HEADER.search(text) if "subjects" in text else None
    return found[1] if found else None


@attrs.frozen(eq=False)
class _Rows:
    """The rows of one table."""

    lines: Ints
    headers: list[list[str]]
    header_of: Ints
    """For each row, its position in `headers`."""

    @classmethod
    def of(cls, grid: Grid, lines: Ints) -> _Rows:
        is_header = grid.cells(lines, _PERIOD).equal_to("Period")
        last_header = np.cumsum(is_header) - 1
        is_row = ~is_header & (last_header >= 0)
        distinct = grid.rests(lines[is_header], _PERIOD)
        headers = [_PREFIX + _variables(grid, line) for line in lines[is_header][distinct.first_cells]]
        return cls(lines[is_row], headers, distinct.codes[last_header[is_row]])

    @property
    def headings(self) -> list[str]:
        return list(dict.fromkeys(heading for header in self.headers for heading in header if heading))

    def positions(self, heading: str) -> Ints:
        """Where each row has that variable, or -1."""
        positions = [header.index(heading) if heading in header else -1 for header in self.headers]
        return np.array(positions, int)[self.header_of]


def _variables(grid: Grid, header: int) -> list[str]:
    """One that is named like a cell of the prefix gets a capital."""
    return [name.title() if name in _PREFIX else name for name in grid.row(header)[_PERIOD:]]


def z_tree_table(grid: Grid) -> Table:
    tables = grid.cells(np.arange(len(grid.widths)), _TABLE)
    subject_lines = np.flatnonzero(tables.equal_to("subjects"))
    subjects = _Rows.of(grid, subject_lines)
    shared = _Rows.of(grid, np.flatnonzero(tables.equal_to("globals")))
    headings = list(dict.fromkeys(subjects.headings + shared.headings))
    shared_row = _same_period(grid, subjects.lines, shared.lines)

    def find(heading: str) -> tuple[Ints, Ints]:
        """The line and position of each subject's cell."""
        own = subjects.positions(heading)
        borrows = (own < 0) & (shared_row >= 0)
        lines = subjects.lines.copy()
        lines[borrows] = shared.lines[shared_row[borrows]]
        own[borrows] = shared.positions(heading)[shared_row[borrows]]
        return lines, own

    def cells(position: int) -> Coded:
        return grid.cells(*find(headings[position]))

    def locate(position: int, row: int) -> Span:
        lines, positions = find(headings[position])
        return grid.place(lines[row], positions[row])

    header = grid.line(subject_lines[0] if len(subject_lines) else 0)
    return Table(headings=headings, header=header, cells=cells, locate=locate, separator=grid.separator, is_z_tree=True)


def _same_period(grid: Grid, lines: Ints, others: Ints) -> Ints:
    """For each line, the position among `others` of one with its session, treatment and period; or -1."""
    both = np.concatenate([lines, others])
    period = numbered(*(grid.cells(both, position).codes for position in (0, 1, _PERIOD)))
    found = np.full(len(both), -1)
    found[period[len(lines) :]] = np.arange(len(others))
    return found[period[: len(lines)]]
