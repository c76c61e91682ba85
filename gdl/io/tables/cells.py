"""A table cut into cells of text, each distinct text kept once."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import count

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, Span
from gdl.model.arrays import Bools, Floats, Ints

Bounds = tuple[int, int]

SPELLINGS = {
    "state": ("state", "s", "idstatefrom"),
    "action": ("action", "a", "idaction"),
    "next": ("next", "nextstate", "s'", "s’", "s′", "idstateto"),
    "prob": ("prob", "p", "probability"),
    "reward": ("reward", "r", "cost"),
}
_COLUMN = {spelling: column for column, spellings in SPELLINGS.items() for spelling in spellings}


def column_named(heading: str) -> str | None:
    """The column that a heading names, in any case and with any spacing or Markdown emphasis."""
    return _COLUMN.get(_bare(heading))


def names_cost(heading: str) -> bool:
    """Whether it heads a `reward` column whose numbers are costs."""
    return _bare(heading) == "cost"


def columns_named(headings: Sequence[str]) -> list[str | None]:
    """The column of each heading. `cost` stands in for `reward` only where there is none."""
    has_reward = any(column_named(heading) == "reward" and not names_cost(heading) for heading in headings)
    return [None if has_reward and names_cost(heading) else column_named(heading) for heading in headings]


def _bare(heading: str) -> str:
    return re.sub(r'[\s_*`"-]+', "", heading.casefold())


@attrs.frozen(eq=False)
class Coded:
    """Distinct texts in order of first use, and which one each cell holds."""

    texts: list[str]
    codes: Ints

    @classmethod
    def of(cls, cells: Sequence[str]) -> Coded:
        first: dict[str, int] = {}
        first_use = np.fromiter(map(first.setdefault, cells, count()), np.int64, len(cells))
        return cls(list(first), codes_from(first_use))

    @cached_property
    def first_cells(self) -> Ints:
        """Where each text is first used."""
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    def equal_to(self, text: str) -> Bools:
        """Whether each cell holds that text."""
        equal: Bools = self.codes == (self.texts.index(text) if text in self.texts else -1)
        return equal


def codes_from(first_use: Ints) -> Ints:
    """Codes in order of first use, given the first cell that is equal to each."""
    codes: Ints = (np.cumsum(first_use == np.arange(len(first_use)), dtype=np.int32) - 1)[first_use]
    return codes


@attrs.frozen(eq=False)
class Layout:
    """Finds a cell again when its place is wanted. `lines` counts from the first line of `body`."""

    body: Span
    lines: Ints
    columns: Mapping[str, int]
    bounds: Callable[[str, int], list[Bounds]]
    """The cells of the row that starts at an offset of a text."""
    has_costs: bool
    """Whether the `reward` column is headed `cost`."""

    @cached_property
    def _line_starts(self) -> Ints:
        characters = np.frombuffer(self.body.text.encode("latin-1", "replace"), np.uint8)
        starts: Ints = np.append(-1, np.flatnonzero(characters == ord("\n"))) + self.body.start + 1
        return starts

    def __call__(self, row: int, column: str) -> Span:
        cells = self.bounds(self.body.source.text, int(self._line_starts[self.lines[row]]))
        start, end = cells[min(self.columns[column], len(cells) - 1)]
        return Span(self.body.source, start, min(end, self.body.end))


@attrs.frozen(kw_only=True, eq=False)
class Cells:
    layout: Layout
    states: Coded
    """The `state` column, then the `next` column."""
    actions: Coded
    numbers: Coded
    """The `prob` column, then the `reward` column; only the NaN ones if there are `decimals`."""
    decimals: Floats | None = None
    """The numbers that were read while the table was being cut."""
    separator: str
    warnings: tuple[Diagnostic, ...] = ()

    @classmethod
    def of(cls, flat: list[str], width: int, layout: Layout, separator: str) -> Cells:
        """From all the cells, row after row."""
        column = {name: flat[position::width] for name, position in layout.columns.items()}
        return cls(
            layout=layout,
            states=Coded.of(column["state"] + column["next"]),
            actions=Coded.of(column["action"]),
            numbers=Coded.of(column["prob"] + column["reward"]),
            separator=separator,
        )
