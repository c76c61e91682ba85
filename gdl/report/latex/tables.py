"""What a command prints, as LaTeX: its tables in booktabs' rules, and its other lines as paragraphs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import usage_error
from gdl.files import PathLike, write_text
from gdl.learning.result import Result, Table
from gdl.report.latex.frame import NO_WIDER, framed
from gdl.report.latex.text import escaped, escaped_numbers
from gdl.report.style import USUAL, Style
from gdl.report.terminal import Block, cell_text, is_number, result_blocks
from gdl.report.titles import spaced, title_of
from gdl.text import width

LINE_WIDTH, LONG_WIDTH = 84, 68
"""In characters. A wider table has its longest columns of text wrapped. A long one cannot be shrunk, so gets less."""
SURE_WIDTH = 60
"""A wider table is shrunk if it does not fit the page."""
MOST_CHOICES = 5000
"""Over all stages. A larger result has its tables cut, as they are in print."""
MOST_LISTED = 500
"""Rows of a learner's own table."""
MOST_ACTIONS = 6
"""At one point, for the column of their values."""
MOST_ROWS = 36
"""A longer table may break across pages."""

_PACKAGES = {
    r"\toprule": "booktabs",
    r"\arraybackslash": "array",
    r"\begin{longtable}": "longtable",
    r"\resizebox": "graphicx",
}
"""By a command that needs it."""


def to_latex(shown: Any, path: PathLike | None = None, *, style: Style = USUAL) -> str:
    """The tables that a result, a list of results, a sweep or a `Table` prints, as LaTeX, also written to `path`.

    It is a fragment to `\\input`, whose first lines name the packages that it needs, unless the style is `standalone`.
    Without the style's `title` and `caption`, only the tables are left. `gdl.draw` writes trees and payoff matrices.
    """
    reports = [_report(each) for each in (shown if isinstance(shown, list | tuple) else [shown])]
    text = blocks_latex([blocks for blocks, _ in reports], style)
    if path is not None:
        write_text(path, text, keep=[source for _, sources in reports for source in sources])
    return text


def _report(shown: Any) -> tuple[Sequence[Block], Iterable[PathLike]]:
    """Its blocks, and the files that it came from."""
    if isinstance(shown, Result):
        return _in_words(_result_blocks(shown), _titles(shown)), shown.model.sources if shown.model else ()
    if isinstance(shown, Table):
        return ["", shown], ()
    if hasattr(shown, "_blocks"):  # as what the higher layers return has
        return _in_words(shown._blocks(), getattr(shown, "_titles", dict)()), shown.sources
    fix = "for a model, give `gdl.draw` a name that ends in .tex"
    raise usage_error("`gdl.to_latex` takes results, sweeps and tables", fix)


def _result_blocks(result: Result) -> list[Block]:
    model, stages = result.model, max(map(len, result.staged().values()), default=1)
    tables = [attrs.evolve(table.lengthened(MOST_LISTED), longer=None) for table in result.tables]
    result = attrs.evolve(result, tables=tables)
    if model and stages * len(model.choice_label) > MOST_CHOICES:
        return [block for block in result_blocks(result) if not str(block).startswith("--all ")]
    if model and result.q_values and np.diff(model.choice_start).max() > MOST_ACTIONS:
        result = attrs.evolve(result, q_values=None, notes=[*result.notes, "The action values are too many to show."])
    return result_blocks(result, whole=True)


def _titles(result: Result) -> dict[str, str]:
    """By the keys that it prints."""
    keys = [*result.metrics, *result.curves, *(key for group in result.groups for key in group.metrics)]
    axes = [next(iter(curve)) for curve in result.curves.values()]
    return {axis: spaced(axis) for axis in axes} | {result.worded(key, key): title_of(result, key) for key in keys}


def _in_words(blocks: Sequence[Block], titles: Mapping[str, str]) -> list[Block]:
    """With words for each key that heads a column, or a line such as `nash_conv: 0`."""

    def worded(block: Block) -> Block:
        if isinstance(block, Table):
            return attrs.evolve(block, header=[titles.get(name, name) for name in block.header])
        key, colon, rest = block.partition(": ")
        return titles.get(key, key) + colon + rest

    return list(map(worded, blocks))


def blocks_latex(reports: Iterable[Sequence[Block]], style: Style) -> str:
    """In each report, the first block is a heading."""
    paragraphs = [paragraph for blocks in reports for paragraph in _paragraphs(blocks, style)]
    body = "\n\\par\\medskip\n".join(rf"\noindent {paragraph}" for paragraph in paragraphs)
    packages = [rf"\usepackage{{{package}}}" for command, package in _PACKAGES.items() if command in body]
    return framed(body, packages, standalone=style.standalone)


def _paragraphs(blocks: Sequence[Block], style: Style) -> Iterator[str]:
    heading, *others = blocks
    if heading and style.title:
        yield rf"\textbf{{{escaped(str(heading))}}}\par\nopagebreak"
    has_tables = any(isinstance(block, Table) for block in others)
    for block in others:
        if isinstance(block, Table):
            title = (
                f"{escaped(block.title)}\\par\\nopagebreak\\smallskip\\noindent" if block.title and style.title else ""
            )
            yield f"{title}\n{_table(block)}"
        elif style.caption or not has_tables:
            yield escaped_numbers(block)


def _table(table: Table) -> str:
    texts = [[cell_text(cell) for cell in row] for row in [table.header, *table.rows] if row]
    if not texts:
        return ""
    widths = [max(map(width, column)) + 2 for column in zip(*texts, strict=True)]
    numeric = [any(is_number(row[column]) for row in table.rows) for column in range(len(widths))]
    least = [_least_width(table, column) for column in range(len(widths))]
    is_long = len(texts) > MOST_ROWS
    rooms = _rooms(widths, least, LONG_WIDTH if is_long else LINE_WIDTH)
    columns = "".join(map(_column, widths, rooms, numeric))

    cells = [[escaped_numbers(text) for text in row] for row in texts]
    pads = [min(max(map(len, column)), 40) for column in zip(*cells, strict=True)]
    lines = ["  " + " & ".join(map(str.ljust, row, pads)) + r" \\" for row in cells]
    if table.header:
        lines.insert(1, r"  \midrule" + r"\endhead" * is_long)
    kind = "longtable" if is_long else "tabular"
    text = "\n".join([rf"\begin{{{kind}}}{{{columns}}}", r"  \toprule", *lines, r"  \bottomrule", rf"\end{{{kind}}}"])
    return f"{NO_WIDER}{{%\n{text}}}" if sum(rooms) > SURE_WIDTH and not is_long else text


def _least_width(table: Table, column: int) -> int:
    cells = [row[column] for row in [table.header, *table.rows] if row]
    return max((width(piece) for cell in cells for piece in _unbroken(cell)), default=0) + 3


def _unbroken(cell: Any) -> list[str]:
    """Text may break between words, but a number or a list of payoffs stays on one line."""
    return cell.split() if isinstance(cell, str) and not is_number(cell) else [cell_text(cell)]


def _rooms(widths: Sequence[int], least: Sequence[int], line: int) -> list[int]:
    """The width that each column gets: the widest give way until the table fits."""
    for most in range(line, 0, -1):
        rooms = [min(own, max(most, floor)) for own, floor in zip(widths, least, strict=True)]
        if sum(rooms) <= line:
            break
    return rooms


def _column(own: int, room: int, is_numeric: bool) -> str:
    if room < own - 1:
        side = r"\raggedleft" if is_numeric else r"\raggedright"
        return rf">{{{side}\arraybackslash}}p{{{0.5 * (room - 2):.1f}em}}"
    return "r" if is_numeric else "l"
