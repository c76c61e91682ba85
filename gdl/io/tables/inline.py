"""Cutting the text between the braces of `table { … }` into cells."""

from functools import partial

import numpy as np

from gdl.diagnostics import Diagnostic, GdlError, Span
from gdl.io.tables.cells import Cells, Layout, names_cost
from gdl.io.tables.header import HEADER_FIX, columns_of
from gdl.io.tables.problems import BAD_HEADER, CELL_COUNT, NO_ROWS
from gdl.model.rows import MOST_ERRORS
from gdl.syntax.tables import bounds, code_of, is_row, separator, split
from gdl.text import counted


def cut_inline(body: Span) -> Cells:
    lines = body.text.split("\n")
    top = next((number for number, line in enumerate(lines) if is_row(line)), None)
    if top is None:
        raise NO_ROWS.error(body, "the table is empty", HEADER_FIX)
    mark = separator(lines[top])

    def spans(number: int) -> list[Span]:
        offset = body.start + sum(map(len, lines[:number])) + number
        return [Span(body.source, *cell) for cell in bounds(mark, body.source.text, offset)]

    if mark == " " and ";" in code_of(lines[top]):
        fix = 'use spaces, commas or |; or save the rows as they are in a file, and write table "file.csv"'
        raise BAD_HEADER.error(spans(top)[0], "semicolons do not separate the cells of an inline table", fix)
    columns = columns_of(spans(top), others_allowed=False)
    width = len(columns)
    flat: list[str] = []
    rows: list[int] = []
    errors: list[Diagnostic] = []
    for number, line in enumerate(lines[top + 1 :], top + 1):
        cells = split(line, mark)
        if len(cells) == width and (cells[-1].strip("-:=") or is_row(line)):
            flat += cells
            rows.append(number)
        elif is_row(line):
            errors.append(wrong_count(spans(number), width, _count_fix(mark, len(cells) > width)))
            if len(errors) == MOST_ERRORS:
                break
    if errors:
        raise GdlError(*errors)
    if not rows:
        raise NO_ROWS.error(spans(top)[0], "the table has no rows", "write a row for each outcome under the header")
    has_costs = names_cost(spans(top)[columns["reward"]].text)
    return Cells.of(flat, width, Layout(body, np.array(rows), columns, partial(bounds, mark), has_costs), mark)


def wrong_count(cells: list[Span], width: int, fix: str) -> Diagnostic:
    """Marks the extra cells, or the whole of a short row."""
    first = cells[width] if len(cells) > width else cells[0]
    message = f"this row has {counted(len(cells), 'cell')}, but the header has {width}"
    return CELL_COUNT.at(Span(first.source, first.start, cells[-1].end), message, fix)


def _count_fix(mark: str, too_many: bool) -> str:
    if not too_many:
        return f"fill every column, with {'spaces' if mark == ' ' else f'`{mark}`'} between cells as in the header"
    if mark == " ":
        return 'put an expression with spaces in parentheses, (a - b), and a name with spaces in quotes, "a b"'
    return f"put a name that has `{mark}` in quotes, and write decimals with a point"
