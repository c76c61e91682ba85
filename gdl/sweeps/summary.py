"""What a finished sweep tells its reader: a short table, and its cells' warnings and failures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from gdl.diagnostics import Diagnostic, Note, Problem
from gdl.learning.result import Table
from gdl.report.groups import percent
from gdl.report.precision import ROUNDING, Numeral, mean_and_error
from gdl.report.terminal import Block
from gdl.sweeps.problems import FAILED_CELLS
from gdl.sweeps.work import Record
from gdl.text import counted, listed

MOST_CELLS, MOST_MEASURES, MOST_FAILURES = 40, 5, 5
MOST_TYPESET = 10
"""Measures that a page has room for."""
Row = Mapping[str, Any]


def short_table(
    rows: Sequence[Row], records: Sequence[Record], settings: Sequence[str], measures: Sequence[str], whole: bool
) -> Iterator[Block]:
    """The first cells, or all. Where a cell's runs ended in different places, each place has a line."""
    most_cells, most_measures = (len(rows), MOST_TYPESET) if whole else (MOST_CELLS, MOST_MEASURES)
    shown, unseen = measures[:most_measures], measures[most_measures:]
    has_groups = any(record.get("groups") for record in records[:most_cells])
    lines = []
    for row, record in zip(rows[:most_cells], records, strict=False):
        cell = [row[name] for name in settings]
        groups = record.get("groups", ())
        for group in groups:
            texts = [Numeral(group["printed"].get(name, "-")) for name in shown]
            lines.append([*cell, Numeral(percent(group["share"])), *texts])
        if not groups:
            share = [Numeral(percent(1)) if row["runs"] else None] if has_groups else []
            lines.append([*cell, *share, *(_estimate(row, record, name) for name in shown)])
    header = [*settings, *(["share of runs"] if has_groups else []), *shown]
    if whole and unseen:  # without its caption, the table would look complete
        header, lines = [*header, f"… {len(unseen)} more"], [[*line, "…"] for line in lines]
    yield Table(header, lines)
    if len(rows) > most_cells:
        yield f"… and {len(rows) - most_cells:,} more rows"
    if unseen:
        yield f"The whole table also has {listed(unseen, 4)}."


def _estimate(row: Row, record: Record, name: str) -> Any:
    mean, error = row[name], row.get(f"{name}_se")
    printed = record.get("printed", {}).get(name)
    if error and error > ROUNDING * abs(mean) and printed != "0":
        return mean_and_error(mean, error)
    return row.get(f"{name}_exact") or (Numeral(printed) if printed else mean)


def warnings_of(records: Sequence[Record], describe: Callable[[int], str]) -> Iterator[Diagnostic]:
    """Each kind of warning once, as the first cell gave it. `describe` names a cell by its number."""
    kinds: dict[str, dict[int, Mapping[str, str]]] = defaultdict(dict)
    for cell, record in enumerate(records):
        for warning in record.get("warnings", ()):
            kinds[warning["code"]][cell] = warning
    for code, by_cell in kinds.items():
        first, *others = by_cell
        where = f"in {describe(first)}"
        if others:
            where += f", and {counted(len(others), 'other cell')}"
        problem = Problem(code, by_cell[first]["name"], "", severity="warning")
        yield problem.at(None, by_cell[first]["message"], notes=[Note(where)])


def failures_of(records: Sequence[Record], describe: Callable[[int], str]) -> Iterator[Diagnostic]:
    """One finding for all the failed cells, with a note for each distinct error."""
    failed = [cell for cell, record in enumerate(records) if "error" in record]
    if not failed:
        return
    by_error = defaultdict(list)
    for cell in failed:
        by_error[records[cell]["error"]].append(cell)
    notes = []
    for error, (first, *others) in list(by_error.items())[:MOST_FAILURES]:
        more = f" and {len(others):,} more" if others else ""
        notes.append(Note(f"{describe(first)}{more}: {error}"))
    message = f"{len(failed):,} of {counted(len(records), 'cell')} failed"
    yield FAILED_CELLS.at(None, message, records[failed[0]]["fix"], notes)
