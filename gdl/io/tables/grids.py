"""A CSV file whose rows may differ in length, as the offsets of its cells. Only the cells asked for become text."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice

import attrs
import numpy as np

from gdl.diagnostics import Source, Span
from gdl.io.tables.cells import Coded
from gdl.io.tables.sheets import COMMENT, MOST_TITLE_LINES, QUOTED, SEPARATORS, bounds
from gdl.model.arrays import Ints


@attrs.frozen(eq=False)
class Grid:
    source: Source
    separator: str
    cell_start: Ints
    """Cells + 1: each cell's offset. A cell ends one character before the next starts."""
    row_start: Ints
    """Rows + 1: each row's first cell."""

    @classmethod
    def of(cls, source: Source, separator: str) -> Grid:
        text = source.text if source.text.endswith("\n") else source.text + "\n"
        characters = np.frombuffer(text.encode("latin-1", "replace"), np.uint8)
        marks: Ints = np.flatnonzero((characters == ord(separator)) | (characters == ord("\n")))
        if '"' in text or "#" in text:
            marks = _unquoted(marks, text, separator)
        row_ends = np.flatnonzero(characters[marks] == ord("\n"))
        return cls(source, separator, np.append(0, marks + 1), np.append(0, row_ends + 1))

    @cached_property
    def widths(self) -> Ints:
        """How many cells each row has. A comment is one cell."""
        return np.diff(self.row_start)

    def row_at(self, offset: int) -> int:
        return int(np.searchsorted(self.cell_start[self.row_start], offset, "right")) - 1

    def row(self, row: int) -> list[str]:
        width = self.widths[row]
        cells = self.cells(np.full(width, row), np.arange(width))
        return [cells.texts[code] for code in cells.codes]

    def cells(self, rows: Ints, positions: Ints | int) -> Coded:
        """The cell at a position of each row, less quotes and padding; blank at -1, and past the row's end."""
        exists = (positions >= 0) & (positions < self.widths[rows])
        cell = np.where(exists, self.row_start[rows] + positions, 0)
        starts = self.cell_start[cell]
        stops = np.where(exists, self.cell_start[cell + 1] - 1, starts)
        written = self._texts(starts, stops)
        if not re.search(r'[\s"\ufeff]', "".join(written.texts)):
            return written
        bare = Coded.of(list(map(_bare, written.texts)))
        return Coded(bare.texts, bare.codes[written.codes])

    def rests(self, rows: Ints, position: int) -> Coded:
        """Each row as it is written, from the cell at a position on."""
        return self._texts(self.cell_start[self.row_start[rows] + position], self.cell_start[self.row_start[rows + 1]])

    def _texts(self, starts: Ints, stops: Ints) -> Coded:
        slices = map(slice, starts.tolist(), stops.tolist())
        return Coded.of(list(map(self.source.text.__getitem__, slices)))

    def place(self, row: int, position: int) -> Span:
        """A cell, or the last of a row that is too short."""
        cell = self.row_start[row] + np.clip(position, 0, self.widths[row] - 1)
        return Span(self.source, int(self.cell_start[cell]), int(self.cell_start[cell + 1]) - 1)

    def line(self, row: int) -> Span:
        return Span(self.source, self.place(row, 0).start, self.place(row, self.widths[row]).end)


def best_header(source: Source, score: Callable[[list[str]], int]) -> tuple[int, str]:
    """The offset and separator of the line near the top whose cells score highest; among those, the widest."""
    lines = islice(re.finditer(r"^.*\S", source.text, re.MULTILINE), MOST_TITLE_LINES)
    candidates = [(line.start(), mark) for line in lines for mark in SEPARATORS]

    def merit(candidate: tuple[int, str]) -> tuple[int, int]:
        offset, mark = candidate
        cells = [source.text[start:end] for start, end in bounds(mark, source.text, offset)]
        return score(cells), sum(map(bool, cells))

    return max(candidates, key=merit, default=(0, ","))


def _unquoted(marks: Ints, text: str, separator: str) -> Ints:
    """The marks that stand in no quoted cell and no comment."""
    mark = re.escape(separator)
    whole = re.compile(rf"(?<![^{mark}\n]) *+{QUOTED} *+(?=[{mark}\n])|^{COMMENT.pattern}.*", re.MULTILINE)
    edges = np.fromiter(map(re.Match.span, whole.finditer(text)), np.dtype((np.int64, 2))).ravel()
    outside: Ints = marks[np.searchsorted(edges, marks, "right") % 2 == 0]
    return outside


def _bare(cell: str) -> str:
    cell = cell.removeprefix("\ufeff").strip()
    return cell[1:-1].replace('""', '"').strip() if re.fullmatch(QUOTED, cell) else cell
