"""Plain data in a CSV file: one column under its heading, or a matrix of numbers. Decimals are exact."""

import re
from fractions import Fraction
from functools import partial
from itertools import islice

from gdl.diagnostics import GdlError, Source, Span, suggest
from gdl.io.tables.matrices import Line, lines_of
from gdl.io.tables.numbers import SheetStyle
from gdl.io.tables.problems import BAD_CELL, BAD_HEADER, CELL_COUNT, NO_ROWS
from gdl.io.tables.sheets import MOST_TITLE_LINES, SEPARATORS
from gdl.syntax.literals import normal

_LIKE_A_NUMBER = re.compile(r"[-+−–($€£ ]*[.,]?[0-9][^a-df-zA-DF-Z]*")
_DIGIT = re.compile("[0-9]")
_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|mean|average):?")
_CORNER = re.compile(r"(?i)|#|unnamed: 0|index|id|row|from|.*[/\\].*")
_NOTE_FIX = "if the row is a note, put `# ` before it"


def read_column(source: Source, heading: str, named_at: Span) -> list[Fraction | str]:
    """The cells under a heading: numbers, or strings if none of them is a number."""
    header, rows = _under(source, heading, named_at)
    columns = [column for column, cell in enumerate(header.cells) if _key(cell) == _key(heading)]
    columns = [column for column in columns if normal(header[column]) == heading] or columns
    if len(columns) > 1:
        raise BAD_HEADER.error(header.place(columns[1]), f"two columns are headed `{heading}`", "rename one of them")
    if not rows:
        raise NO_ROWS.error(header.place(0), "the table has no rows", "write them under the header")
    _check_rows(rows, len(header.cells), columns)
    if not any(_is_number(row[columns[0]]) for row in rows):
        return [normal(row[columns[0]]) for row in rows]
    return [number for (number,) in _numbers(rows, columns)]


def _key(heading: str) -> str:
    return " ".join(normal(heading).casefold().split())


def _under(source: Source, heading: str, named_at: Span) -> tuple[Line, list[Line]]:
    """The widest line that has the heading, whatever the separator, and the rows below it."""
    top = [line for mark in SEPARATORS for line in islice(lines_of(source, mark), MOST_TITLE_LINES)]
    if not top:
        raise _empty(source)
    headers = [line for line in top if _key(heading) in map(_key, line.cells)]
    if not headers:
        wordy = max(top, key=lambda line: sum(not _is_number(cell) for cell in line.cells))
        fix = suggest(heading, filter(None, wordy.cells))
        raise BAD_HEADER.error(named_at, f"{source.name} has no column `{heading}`", fix)
    header = max(headers, key=lambda line: len(line.cells))
    # One column shows no separator, and its commas are then decimal ones.
    mark = ";" if len(header.cells) == 1 and _only_decimal_commas(header) else header.separator
    below = (line for line in lines_of(source, mark) if line.number > header.number)
    return header, [line for line in below if list(map(_key, line.cells)) != list(map(_key, header.cells))]


def _only_decimal_commas(header: Line) -> bool:
    return any(len(line.cells) > 1 for line in lines_of(header.source, ",") if line.number > header.number)


def read_matrix(source: Source) -> list[list[Fraction]]:
    """Rows of numbers, without a title and without the headings of rows and columns, if there are any."""
    rows = _widest_reading(source)
    first = min(next(column for column, cell in enumerate(row.cells) if cell) for row in rows)
    if len(rows) > 1 and _is_header(rows, first):
        header, *rows = rows
        lacks_corner = header[first] and all(len(row.cells) == len(header.cells) + 1 for row in rows)
        has_side = bool(lacks_corner or _CORNER.fullmatch(header[first]) or _is_number(header[first + 1]))
        width = len(header.cells) + bool(lacks_corner)
        if _SUMMARY.fullmatch(header.cells[-1]):
            raise _summary(header, len(header.cells) - 1)
    else:
        has_side, width = False, len(rows[0].cells)
    has_side = has_side or not any(_is_number(row[first]) for row in rows)
    columns = list(range(first + has_side, width))
    if not columns:
        raise NO_ROWS.error(rows[0].place(0), "the file has no numbers", "part its cells with commas")
    _check_rows(rows, width, columns)
    return _numbers(rows, columns)


def _widest_reading(source: Source) -> list[Line]:
    """The lines below any title. Commas part cells only if no other mark parts most, as they may be decimal."""
    for mark in "\t;|,":
        lines = list(lines_of(source, mark))
        with_digits = [line for line in lines if any(map(_DIGIT.search, line.cells))]
        if 2 * sum(len(line.cells) > 1 for line in with_digits) > len(with_digits):
            break
    start = next((k for k, line in enumerate(lines) if any(map(_is_number, line.cells))), None)
    if start is None:
        raise _empty(source)
    above = lines[start - 1 : start] if start else []
    is_header = above and len(above[0].cells) >= max(2, len(lines[start].cells) - 1) and lines[start][0]
    return above + lines[start:] if is_header else lines[start:]


def _is_header(rows: list[Line], first: int) -> bool:
    top, others = rows[0], rows[0].cells[first + 1 :]
    if not any(map(_is_number, top.cells)) or (not _is_number(top[first]) and _CORNER.fullmatch(top[first])):
        return True
    if not _is_number(top[first]) and all(_is_number(row[first]) for row in rows[1:]):
        return len(top.cells) > first + 1 and [row[first] for row in rows[1:]] == others
    numbers = others if not _is_number(top[first]) else top.cells[first:]
    counts = [[str(start + k) for k in range(len(numbers))] for start in (0, 1)]
    if len(rows) - 1 == len(numbers) > 1 and numbers in counts:
        message = "this row may be the headings of a square matrix, or its first numbers"
        fix = "if it holds headings, remove it; if not, put a row of names above it"
        raise BAD_HEADER.error(top.place(first), message, fix)
    return False


def _is_number(cell: str) -> bool:
    return bool(_LIKE_A_NUMBER.fullmatch(cell))


def _check_rows(rows: list[Line], width: int, columns: list[int]) -> None:
    for row in rows:
        if len(row.cells) > width:
            fix = f"put a cell that has {row.separator!r} in quotes, or write decimals with a point"
            raise CELL_COUNT.error(row.place(width), f"this row has {len(row.cells)} cells, and not {width}", fix)
        for column in columns:
            if not row[column]:
                raise BAD_CELL.error(row.place(column), "a cell is empty here", f"fill it in; or, {_NOTE_FIX}")
    if len(rows) > 1 and _SUMMARY.fullmatch(rows[-1][0]):
        raise _summary(rows[-1], 0)


def _summary(line: Line, column: int) -> GdlError:
    message = f"`{line[column]}` looks like a summary of the data"
    return BAD_CELL.error(line.place(column), message, "remove it; or, if it is data, give it another name")


def _empty(source: Source) -> GdlError:
    return NO_ROWS.error(Span(source, 0, 0), "the file has no data", "write its rows, with commas between the cells")


def _numbers(rows: list[Line], columns: list[int]) -> list[list[Fraction]]:
    texts = {cell for row in rows for cell in row.cells if _is_number(cell)}
    style, known = SheetStyle.of(list(texts), rows[0].separator), dict[str, Fraction]()
    for row in rows:
        for column in columns:
            if row[column] not in known:
                known[row[column]] = Fraction(style.number(row[column], partial(row.place, column), exact=True))
    return [[known[row[column]] for column in columns] for row in rows]
