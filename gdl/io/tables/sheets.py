"""Cutting a CSV file into cells, as spreadsheets, pandas and R save one."""

import csv
import io
import re
from collections.abc import Iterable
from functools import partial
from itertools import islice

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, GdlError, Span
from gdl.io.tables.cells import SPELLINGS, Bounds, Cells, Layout, column_named, names_cost
from gdl.io.tables.header import HEADER_FIX, columns_of
from gdl.io.tables.inline import wrong_count
from gdl.io.tables.problems import BAD_CELL, BAD_HEADER, IGNORED_COLUMN, NO_ROWS
from gdl.model.arrays import Ints
from gdl.model.rows import MOST_ERRORS

SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 100
WIDEST_SHEET = 1000
_INDEX = re.compile(r"|#|unnamed: \d+|index|id|row|no\.?|\.\.\.\d+", re.IGNORECASE)
COMMENT = re.compile(r" *#[^\S\n]")
REMARKS = re.compile(r"(note|comment|remark|description)s?", re.IGNORECASE)
QUOTED = r'"(?:[^"]++|"")*+"'


def bounds(separator: str, text: str, offset: int) -> list[Bounds]:
    """The cells of a record, less their quotes and padding."""
    field = re.compile(rf' *+(?:"((?:[^"]++|"")*+)")?([^{separator}\n]*+)')
    cells: list[Bounds] = []
    while len(cells) < WIDEST_SHEET and (match := field.match(text, offset)):
        group = 2 if match[1] is None else 1
        start = match.end(group) - len(match[group].lstrip())
        cells.append((start, start + len(match[group].strip())))
        if not text.startswith(separator, match.end()):
            break
        offset = match.end() + 1
    return cells


@attrs.frozen
class Sheet:
    """A file whose header has been found. `body` is all that follows it."""

    body: Span
    separator: str
    headings: list[Span]
    columns: dict[str, int]

    def layout(self, lines: Ints) -> Layout:
        has_costs = names_cost(self.headings[self.columns["reward"]].text)
        return Layout(self.body, lines, self.columns, partial(bounds, self.separator), has_costs)

    def ignored(self, filled: set[int]) -> tuple[Diagnostic, ...]:
        """A warning for each column that has something in it and is not read, but for indexes and remarks."""
        first = min(self.columns.values())
        fix = "remove it, or head it `notes`"
        return tuple(
            IGNORED_COLUMN.at(heading, f"the column `{heading.text or position + 1}` is not read", fix)
            for position, heading in enumerate(self.headings)
            if position in filled and position not in self.columns.values()
            if not REMARKS.fullmatch(heading.text) and not (position < first and _INDEX.fullmatch(heading.text))
        )


def find_header(file: Span) -> Sheet:
    """The header is the line, and the separator the mark, that name the most columns."""
    source = file.source
    offsets = [file.start + line.start() for line in islice(re.finditer(".*\\S.*", file.text), MOST_TITLE_LINES)]
    if not offsets:
        raise NO_ROWS.error(file, "the file is empty", HEADER_FIX)

    def cells(offset: int, mark: str) -> list[Span]:
        return [Span(source, *cell) for cell in bounds(mark, source.text, offset)]

    best = -1, 0, ","
    for offset, mark in ((offset, mark) for offset in offsets for mark in SEPARATORS):
        named = len({column_named(cell.text) for cell in cells(offset, mark)} - {None})
        best = (named, offset, mark) if named > best[0] else best
        if named == len(SPELLINGS):
            break
    named, top, mark = best
    top = top if named > 2 else offsets[0]
    headings = cells(top, mark)
    columns = columns_of(headings, others_allowed=True)
    for above in (cells(offset, mark) for offset in offsets if offset < top):
        filled = len(above) == len(headings) and all(above[position].text for position in columns.values())
        if filled and re.search("[0-9]", above[columns["prob"]].text):
            raise above_header(above[0])
    end = source.text.find("\n", headings[-1].end, file.end)
    return Sheet(Span(source, file.end if end < 0 else end + 1, file.end), mark, headings, columns)


def above_header(row: Span) -> GdlError:
    """Sorting a sheet can move its header down among the rows."""
    return BAD_HEADER.error(row, "this row stands above the header", "move the header to the top")


def too_wide_fix(separator: str) -> str:
    return f"put a cell that has {separator!r} in quotes, or write decimals with a point"


def cut_sheet(sheet: Sheet) -> Cells:
    """Blank rows, comments and repeats of the header are passed over."""
    body, mark, width = sheet.body, sheet.separator, len(sheet.headings)
    needed, prob = max(sheet.columns.values()) + 1, sheet.columns["prob"]
    flat: list[str] = []
    lines: list[int] = []
    errors: list[Diagnostic] = []
    line = 0

    def spans(line: int) -> list[Span]:
        offset = body.source.line_starts[body.line - 1 + line]
        return [Span(body.source, *cell) for cell in bounds(mark, body.source.text, offset)]

    # The blank line makes even the last row run on if it leaves a quote open.
    texts: Iterable[str] = io.StringIO(body.text + "\n\n")
    if "#" in body.text:  # a quote in a comment opens nothing
        texts = ("" if number == line and COMMENT.match(text) else text for number, text in enumerate(texts))
    reader = csv.reader(texts, delimiter=mark, skipinitialspace=True)
    try:
        for cells in reader:
            if reader.line_num > line + 1 and (quote := _open_quote(sheet, line)):
                errors.append(BAD_CELL.at(quote, "this quote is never closed", "close it, or delete it"))
                break
            if cells and cells[0][:1] == "#" and cells[0][1:2].isspace():
                cells = []
            fits = len(cells) == width or (len(cells) >= needed and not "".join(cells[width:]).strip())
            if fits and (probability := cells[prob].strip()):
                if not (
                    probability[0].isalpha() and all(column_named(cells[at]) == c for c, at in sheet.columns.items())
                ):
                    flat += cells if len(cells) == width else (cells + [""] * width)[:width]
                    lines.append(line)
            elif _says_something(cells, min(sheet.columns.values())):
                errors.append(_unfit(spans(line), sheet, fits))
                if len(errors) == MOST_ERRORS:
                    break
            line = reader.line_num
    except csv.Error:
        errors.append(BAD_CELL.at(spans(line)[0], "a cell of this row is too long", "close its quotes"))
    if errors:
        raise GdlError(*errors)
    if not lines:
        raise NO_ROWS.error(sheet.headings[0], "the table has no rows", "write a row for each outcome under the header")
    if "#" in body.text and (row := _perhaps_a_comment(flat, sheet)) is not None:
        fix = "for a comment, put a space after the #; for a name, put ' before it"
        raise BAD_CELL.error(spans(lines[row])[0], "this row may be commented out, or may start with a name", fix)
    filled = {position for position in range(width) if any(map(str.strip, islice(flat, position, None, width)))}
    return attrs.evolve(Cells.of(flat, width, sheet.layout(np.array(lines)), mark), warnings=sheet.ignored(filled))


def _open_quote(sheet: Sheet, line: int) -> Span | None:
    """The quote of a row that does not close at the end of a cell, and so would swallow the rows below."""
    source, mark = sheet.body.source, re.escape(sheet.separator)
    cell = rf' *+(?:{QUOTED} *+|(?!")[^{mark}\n]*+)'
    row = re.compile(rf'(?:{cell}{mark})*+(?!{cell}(?:\n|\Z)) *+(")')
    found = row.match(source.text, source.line_starts[sheet.body.line - 1 + line])
    return found and Span(source, *found.span(1))


def _perhaps_a_comment(flat: list[str], sheet: Sheet) -> int | None:
    """The first row to begin with a #, unless all do or that cell is a state that some row leads to."""
    width = len(sheet.headings)
    firsts = flat[::width]
    marked = [row for row, cell in enumerate(firsts) if cell.startswith("#")]
    reached = set(flat[sheet.columns["next"] :: width])
    return None if len(marked) == len(firsts) else next((row for row in marked if firsts[row] not in reached), None)


def _says_something(cells: list[str], first_column: int) -> bool:
    index_only = first_column > 0 and "".join(cells).strip().isdigit() and not "".join(cells[first_column:]).strip()
    return "".join(cells).strip("-:= \t\xa0")[:1] not in ("", "#") and not index_only


def _unfit(cells: list[Span], sheet: Sheet, fits: bool) -> Diagnostic:
    if fits:
        place = cells[min(sheet.columns["prob"], len(cells) - 1)]
        return BAD_CELL.at(
            place, "this row has no probability", "fill it in, or remove the row if it is a total or note"
        )
    if len(cells) > len(sheet.headings):
        fix = too_wide_fix(sheet.separator)
    else:
        fix = "fill every column, or remove the row if it is a note"
    return wrong_count(cells, len(sheet.headings), fix)
