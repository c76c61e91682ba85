"""Columns of text that know their places, whatever they came from."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import attrs
import numpy as np

from gdl.diagnostics import Span
from gdl.io.tables.cells import Coded
from gdl.model.arrays import Bools, Ints


@attrs.frozen(eq=False)
class Column:
    heading: str
    texts: list[str]
    """The texts that its cells hold."""
    codes: Ints
    """For each cell, its position in `texts`."""
    rows: Ints
    """For each cell, its row of the table."""
    locate: Callable[[int], Span]
    """The place of this column's cell in a row of the table."""

    def __getitem__(self, cell: int) -> str:
        return self.texts[int(self.codes[cell])]

    def place(self, cell: int) -> Span:
        return self.locate(int(self.rows[cell]))

    def place_of(self, code: int) -> Span:
        """The first cell with a text."""
        return self.place(int(np.argmax(self.codes == code)))

    def where(self, test: Callable[[str], object]) -> Bools:
        """Whether each cell passes a test, which sees each text once."""
        return np.array(list(map(bool, map(test, self.texts))), bool)[self.codes]

    def take(self, kept: Bools) -> Column:
        """The cells that a mask marks, and only their texts."""
        codes = self.codes[kept]
        is_used = np.bincount(codes, minlength=len(self.texts)) > 0
        texts = np.array(self.texts, object)[is_used].tolist()
        return attrs.evolve(self, texts=texts, codes=(np.cumsum(is_used) - 1)[codes], rows=self.rows[kept])


@attrs.frozen(kw_only=True, eq=False)
class Table:
    headings: list[str]
    header: Span
    cells: Callable[[int], Coded]
    """The column at a position."""
    locate: Callable[[int, int], Span]
    """The cell at a position in a row."""
    separator: str = ","
    is_z_tree: bool = False

    def column(self, position: int) -> Column:
        cells = self.cells(position)
        rows = np.arange(len(cells.codes))
        return Column(self.headings[position], cells.texts, cells.codes, rows, partial(self.locate, position))
