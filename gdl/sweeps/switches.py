"""Where a flag or a best action changes, along the setting that a sweep varies most."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from gdl.io.results.columns import Columns
from gdl.report.terminal import cell_text

MOST_SENTENCES, MOST_RANGES = 8, 6
NUMERIC = (int, float)


def main_setting(table: Columns, varied: Sequence[str]) -> str:
    """The one with the most values, a numeric one if possible. One that some learners lack cannot be it."""
    return max(
        ["learner", *(name for name in varied if None not in table[name].values)],
        key=lambda name: (name != "learner", table[name].kind in NUMERIC, len(set(table[name].values))),
    )


def lines_of(table: Columns, varied: Sequence[str], across: str) -> dict[str, list[int]]:
    """The rows that differ only in `across`, under words for their other settings."""
    apart = {name: table[name].values for name in ["learner", *varied] if name != across}
    lines: dict[str, list[int]] = {}
    for row in range(len(table[across])):
        known = {name: values[row] for name, values in apart.items() if values[row] is not None}
        words = [value if name == "learner" else f"{name}={cell_text(value)}" for name, value in known.items()]
        lines.setdefault(", ".join(words), []).append(row)
    return lines


def switches(table: Columns, varied: Sequence[str], measures: Sequence[str]) -> list[str]:
    """A sentence for each flag or action that changes: `nash: no for patience 0.1 to 0.4; yes for 0.5 to 0.9`."""
    sentences = list(islice(_sentences(table, varied, measures), MOST_SENTENCES + 1))
    return sentences[:MOST_SENTENCES] + ["… the table has more such changes."] * (len(sentences) > MOST_SENTENCES)


def _sentences(table: Columns, varied: Sequence[str], measures: Sequence[str]) -> Iterator[str]:
    across = main_setting(table, varied)
    if table[across].kind not in NUMERIC:
        return
    lines, settings = lines_of(table, varied, across), table[across].values
    for measure in (measure for measure in measures if table[measure].kind not in NUMERIC):
        values = table[measure].values
        for line, rows in lines.items():
            if len({values[row] for row in rows} - {None}) < 2:
                continue
            ranges = []
            for value, run in groupby(sorted(rows, key=settings.__getitem__), values.__getitem__):
                within = [cell_text(settings[row]) for row in run]
                ends = " to ".join(dict.fromkeys([within[0], within[-1]]))
                ranges.append(f"{'unknown' if value is None else cell_text(value)} for {across} {ends}")
            shown = ranges[:MOST_RANGES] + ["…"] * (len(ranges) > MOST_RANGES)
            yield f"{measure}{f' ({line})' if len(lines) > 1 else ''}: {'; '.join(shown)}"
