"""Tables that are short in print, and whole on request."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import attrs

import gdl

_WIDEST_LIST = 90


class Room(NamedTuple):
    """How much a table may show."""

    rows: int
    has_whole_cells: bool

    def items(self, most: int) -> int:
        """How many items of a list in a cell."""
        return sys.maxsize if self.has_whole_cells else most

    def some(self, names: Sequence[str], between: str = "; ", width: int = _WIDEST_LIST, total: int = 0) -> str:
        """As many as fit in a cell, and at least one, of `total` if they are not all given."""
        width = self.items(width)
        ends = accumulate(len(name) + len(between) for name in names[:width])
        shown = max(1, sum(end <= width for end in ends))
        left_out = (total or len(names)) - shown
        return between.join(names[:shown]) + (f"{between}… {left_out:,} more" if left_out > 0 else "")


BRIEF = Room(rows=12, has_whole_cells=False)


def brief(make: Callable[..., gdl.Table], *arguments: Any) -> gdl.Table:
    """The table of `make(*arguments, room)`. If it is cut, it can be made longer."""
    table = make(*arguments, BRIEF)
    is_cut = any(isinstance(cell, str) and "…" in cell for row in table.rows for cell in row)
    return attrs.evolve(table, longer=partial(_longer, make, arguments)) if is_cut else table


def _longer(make: Callable[..., gdl.Table], arguments: Sequence[Any], rows: int) -> gdl.Table:
    return make(*arguments, Room(rows, has_whole_cells=True))


def first_rows(header: Sequence[str], rows: list[list[Any]], title: str, total: int) -> gdl.Table:
    """A last row counts those left out, so that the table does not look whole without its title."""
    if len(rows) < total:
        rows = [*rows, ["…", f"{total - len(rows):,} more", *[""] * (len(header) - 2)]]
    return gdl.Table(header, rows, title)
