"""Cutting the text between the braces of `table { … }` into cells."""

import re
from functools import partial

import numpy as np

from gdl.diagnostics import Diagnostic, GdlError, Span
from gdl.io.tables.cells import Bounds, Cells, Layout
from gdl.io.tables.header import HEADER_FIX, columns_of
from gdl.io.tables.problems import BAD_HEADER, CELL_COUNT, NO_ROWS
from gdl.model.rows import MOST_ERRORS
from gdl.text import counted

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_DEEPEST_BRACKETS = 12


def _bracketed() -> str:
    inner = ""
    for _ in range(_DEEPEST_BRACKETS):
        inner = rf'|[(\[](?:[^()\[\]"]++|{STRING}{inner})*+[)\]]'
    return inner


_CODE = re.compile(rf'(?:[^"#}}\n]++|{STRING}|")*+')
_CELL = rf'(?:[^{{0}}"(\[]++|{STRING}{_bracketed()}|["(\[])'
_CELLS = {" ": _CELL.format(r"\s") + "++"} | {mark: rf"(?:^|\{mark})({_CELL.format(mark)}*+)" for mark in ",|"}
_RULE = re.compile(r"[-|:=+,\s]*")
_PROTECTED = re.compile(r'["(\[#]')


def code_of(line: str) -> str:
    """The line without its comment."""
    return _CODE.findall(line)[0] if "#" in line else line


def separator(header: str) -> str:
    """`|` if the header line has one, else a comma, else a space."""
    return next((mark for mark in "|," if mark in code_of(header)), " ")


def is_row(line: str) -> bool:
    """False for a blank line, a comment, and the dashes under a Markdown header."""
    return not _RULE.fullmatch(code_of(line))


def split(line: str, separator: str) -> list[str]:
    """A line's cells, with their quotes. Nothing in quotes or brackets separates."""
    if not _PROTECTED.search(line):
        cells = line.split(None if separator == " " else separator)
    elif separator == " ":
        cells = re.findall(_CELLS[" "], code_of(line))
    else:
        cells = re.findall(_CELLS[separator], " " + code_of(line))
    if separator == " ":
        return cells
    cells = list(map(str.strip, cells))
    return cells[not cells[0] : len(cells) - (not cells[-1])] if separator == "|" else cells


def bounds(separator: str, text: str, offset: int) -> list[Bounds]:
    code = _CODE.match(text, offset)
    assert code
    found: list[Bounds] = []
    for cell in split(code[0], separator):
        if found and separator != " ":
            offset = text.index(separator, offset) + 1
        start = text.index(cell, offset)
        offset = start + len(cell)
        found.append((start, offset))
    return found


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
    return Cells.of(flat, width, Layout(body, np.array(rows), columns, partial(bounds, mark)), mark)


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
