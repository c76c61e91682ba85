"""A payoff matrix in a CSV file: the column player's actions along the top, and the row player's down the side."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import islice, pairwise

import attrs

from gdl.diagnostics import Source, Span
from gdl.io.tables.cells import SPELLINGS, column_named
from gdl.io.tables.problems import BAD_CELL, BAD_MATRIX
from gdl.io.tables.reading import sheet_name
from gdl.io.tables.sheets import COMMENT, MOST_TITLE_LINES, REMARKS, SEPARATORS, bounds

TWO_PLAYERS = ("Row", "Column")

_STARTS_A_PAYOFF = re.compile(r"[-+−–(\[{$€£ ]*[.,]?[0-9][^a-df-zA-DF-Z]*")
_CLEAR_PAIR = re.compile(r"[(\[].+[,;].+|.+[,;] .+")
_TWO_NAMES = re.compile(r"([^/\\]+)[/\\]([^/\\]+)")
_SUMMARY = re.compile(r"(?i)(grand )?totals?|sum|(row|col|column)\.? ?(min|max)(imum|ima)?|maximin|minimax")


@attrs.frozen
class Line:
    """A row of the file that is neither blank nor a comment."""

    source: Source
    separator: str
    number: int
    """From 0."""
    cells: list[str]
    """Without the blank ones at the end."""
    fields: list[int]
    """The field of the file that each cell starts in. They differ where a separator stands within brackets."""

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if 0 <= column < len(self.cells) else ""

    def place(self, column: int) -> Span:
        cells = bounds(self.separator, self.source.text, self.source.line_starts[self.number])
        field = self.fields[column] if column < len(self.fields) else column
        return Span(self.source, *cells[min(field, len(cells) - 1)])


@attrs.frozen
class Matrix:
    players: tuple[str, ...]
    actions: tuple[list[str], list[str]]
    rows: list[Line]
    columns: list[int]
    """The cells of a row that hold its payoffs: one for each action, or two if each heading spans two."""


def is_mdp_table(source: Source) -> bool:
    """Whether some line is meant as the header of an MDP's table. `,R,P,S` is not, though R, P and S are columns."""
    for separator in SEPARATORS:
        for line in islice(lines_of(source, separator), MOST_TITLE_LINES):
            named = {column_named(cell): cell for cell in line.cells if column_named(cell)}
            is_meant = column_named(line[0]) or any(len(cell) > 1 for cell in named.values())
            has_numbers = any(map(_STARTS_A_PAYOFF.fullmatch, line.cells))
            if len(named) == len(SPELLINGS) or (len(named) > 1 and is_meant and not has_numbers):
                return True
    return False


def find_matrix(source: Source) -> Matrix | None:
    """The matrix under the first line that heads one, whatever the separator."""
    found = []
    for separator in SEPARATORS:
        top = islice(lines_of(source, separator), MOST_TITLE_LINES)
        for position, (header, first) in enumerate(pairwise(top)):
            if (side := _side(header, first)) is not None:
                found.append((header.number, -len(header.cells), separator, position, side))
                break
    if not found:
        return None
    *_, separator, position, side = min(found)
    lines = list(lines_of(source, separator))
    while position and _heads(lines[position - 1], lines[position], side):
        position -= 1  # what was found is a row with a fault in it, which must not pass for the header
    return _matrix(lines[:position], lines[position], lines[position + 1 :], side)


def lines_of(source: Source, separator: str) -> Iterator[Line]:
    written = (line[0] for line in re.finditer(r".*\n|.+", source.text))  # lazily: often only the top is read
    texts = ("\n" if COMMENT.match(text) else text for text in written)
    reader, number = csv.reader(texts, delimiter=separator, skipinitialspace=True), 0
    try:
        for fields in reader:
            cells, starts = _with_brackets_closed(fields, separator)
            while cells and not cells[-1]:
                cells.pop()
            if "".join(cells).strip("-:= "):
                yield Line(source, separator, number, cells, starts)
            number = reader.line_num
    except csv.Error:  # a field is too long, so this is not the separator or a quote is open
        yield Line(source, separator, number, ['"'], [0])


def _with_brackets_closed(fields: list[str], separator: str) -> tuple[list[str], list[int]]:
    """Whoever types `up,(3,1),(0,2)` means two payoff cells."""
    cells: list[str] = []
    starts = []
    for position, field in enumerate(map(str.strip, fields)):
        is_open = cells and cells[-1].startswith(("(", "[")) and not re.search(r"[])]", cells[-1])
        if is_open and field.endswith((")", "]")):
            cells[-1] += f"{separator} {field}"
        else:
            cells.append(field)
            starts.append(position)
    return cells, starts


def _side(header: Line, first: Line) -> int | None:
    """The column of the row player's actions, if those two lines are a header and a row of payoffs."""
    corner = next(column for column, cell in enumerate(header.cells) if cell)
    if first[corner - 1] and any(map(_is_payoff, first.cells[corner : len(header.cells)])):
        return corner - 1
    headings, payoffs = header.cells[corner + 1 :], first.cells[corner + 1 :]
    if not (headings and payoffs and first[corner] and _is_payoff(payoffs[0])) or _is_payoff(header[corner]):
        return None
    # Without a blank corner, a table of data must not pass for a game.
    has_pairs = all(map(_CLEAR_PAIR.fullmatch, filter(None, payoffs))) and not _CLEAR_PAIR.fullmatch(first[corner])
    is_named = not _is_payoff(first[corner]) and len(headings) > 1 and all(map(_is_payoff, filter(None, payoffs)))
    return corner if has_pairs or is_named or _TWO_NAMES.fullmatch(header[corner]) else None


def _heads(upper: Line, lower: Line, side: int) -> bool:
    """Whether one line has a name of its own over each payoff of the next."""
    names = upper.cells[side + 1 :]
    return len(set(names) - {""}) == len(names) >= max(2, len(lower.cells) - side - 1)


def _is_payoff(cell: str) -> bool:
    return bool(_STARTS_A_PAYOFF.fullmatch(cell))


def _matrix(above: list[Line], header: Line, rows: list[Line], side: int) -> Matrix:
    if header[side] and all(len(row.cells) == len(header.cells) + 1 for row in rows):
        # R's `write.table` leaves the corner out.
        header = attrs.evolve(header, cells=["", *header.cells], fields=[0, *header.fields])
    remarks = {column for column, cell in enumerate(header.cells) if REMARKS.fullmatch(cell)}
    headed = [column for column in range(side + 1, len(header.cells)) if header[column] and column not in remarks]
    is_doubled = all(right - left == 2 for left, right in pairwise(headed)) and any(
        row[headed[-1] + 1] for row in rows if headed and not header[headed[-1] + 1]
    )
    columns = [column + part for column in headed for part in range(1 + is_doubled)]
    for row in rows:
        _check_row(row, side, columns, remarks)
    actions = _actions([(row, side) for row in rows]), _actions([(header, column) for column in headed])
    return Matrix(_players(above, header, rows, side), actions, rows, columns)


def _check_row(row: Line, side: int, columns: list[int], remarks: set[int]) -> None:
    if not any(row[column] for column in columns):
        fix = "fill it in; or, if it is a note, remove it or put `# ` before it"
        raise BAD_MATRIX.error(row.place(len(row.cells) - 1), "this row has no payoffs", fix)
    read = {*columns, *remarks}
    for column in range(side + 1, len(row.cells)):
        if row[column] and column not in read:
            fix = "name its action in the header; or, if it is half of a pair, put the pair in brackets: (3, 1)"
            raise BAD_MATRIX.error(row.place(column), "this cell is under no action", fix)
    for column in columns:
        if not row[column]:
            fix = "write a pair such as (3, 1), or one number; no payoff is 0"
            raise BAD_CELL.error(row.place(column), "a payoff is missing here", fix)


def _actions(cells: list[tuple[Line, int]]) -> list[str]:
    names: dict[str, None] = {}
    for line, column in cells:
        name = sheet_name(line[column])
        if not name:
            raise BAD_MATRIX.error(line.place(column), "this row has no action", "name it")
        if name in names:
            fix = "give each action of a player its own name, and keep one game in a file"
            raise BAD_MATRIX.error(line.place(column), f"the action `{name}` is here a second time", fix)
        if _SUMMARY.fullmatch(name) and (line, column) == cells[-1]:
            fix = "remove it; or, if it is an action, give it another name"
            raise BAD_MATRIX.error(line.place(column), f"`{name}` looks like a summary of the payoffs", fix)
        names[name] = None
    return list(names)


def _players(above: list[Line], header: Line, rows: list[Line], side: int) -> tuple[str, ...]:
    """From a corner such as `Ann \\ Bob`, or from a name beside the rows and one over the columns."""
    if corner := _TWO_NAMES.fullmatch(header[side]):
        names = list(corner.groups())
    else:
        beside = {row[side - 1] for row in rows} - {""}
        over = set(above[-1].cells[side + 1 :]) - {""} if above else set()
        names = [*beside, *over] if len(beside) == len(over) == 1 else []
    players = tuple(sheet_name(name) for name in names)
    return players if len(set(players) - {""}) == 2 else TWO_PLAYERS
