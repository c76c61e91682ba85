"""From the text of a table to an `Mdp`."""

import re
from collections.abc import Callable, Mapping, Sequence

import attrs
import numpy as np

from gdl.diagnostics import GdlError, Note, Span
from gdl.forks import with_polars
from gdl.io.tables.cells import Cells, Coded, Layout
from gdl.io.tables.header import blaming_columns
from gdl.io.tables.inline import cut_inline
from gdl.io.tables.numbers import read_numbers
from gdl.io.tables.problems import BAD_CELL, LARGE_TABLE, TWO_SPELLINGS
from gdl.io.tables.sheets import cut_sheet, find_header
from gdl.model.arrays import Ints, Number
from gdl.model.mdp import Mdp
from gdl.model.rows import FEW_ROWS, Rows, mdp_of
from gdl.syntax.literals import normal, spell_label, string_value
from gdl.syntax.tables import STRING

# Below this many characters, Python has read the file before polars is imported.
LARGE_SHEET = 1_000_000

_WHOLE = "(?:-(?!0))?[0-9]{1,99}+"
_SPELT = re.compile(rf"(?:(?:[A-Za-z_][A-Za-z0-9_]*+(?:\({_WHOLE}(?:, {_WHOLE})*+\))?+|{_WHOLE})\0)*+")
_CALL = re.compile(r"(\w+)\(([^\"()]*)\)")
_NUMERAL_ARGUMENT = re.compile(r"(?:(?<=[(\[])|(?<=, ))[-+.0-9][-+./0-9eE]*+(?=[,\])])")
_DEFUSED = re.compile(r"'+[-=+@#]")


def read_table(
    body: Span,
    *,
    inline: bool,
    evaluate: Callable[[Span], Number],
    terminal: Mapping[str, Span | None],
    exact: bool,
    max_size: int,
) -> Mdp:
    """The MDP in the braces of `table { … }`, or in a CSV file, at discount 1 and starting from its first state.

    Its objective says `minimize` if the table has `cost` in place of `reward`.
    """
    cells = cut_inline(body) if inline else _cut_file(body, exact)
    layout, count = cells.layout, len(cells.layout.lines)
    if count > max_size:
        message = f"the table has {count:,} rows, past the limit of {max_size:,} transitions"
        raise LARGE_TABLE.error(layout(max_size, "state"), message, "raise the limit with --max-size")
    spell = inline_name if inline else sheet_name
    states, state = _names(cells.states, spell, cells, ["state", "next"])
    labels, action = _names(cells.actions, spell, cells, ["action"])
    fractions = exact or (count <= FEW_ROWS and cells.decimals is None)
    numbers = read_numbers(cells, evaluate, inline=inline, fractions=fractions)
    rows = Rows(
        states=states,
        labels=labels,
        state=state[:count],
        action=action,
        next=state[count:],
        probability=numbers[:count],
        reward=0 - numbers[count:] if layout.has_costs else numbers[count:],
        place=layout,
    )
    with blaming_columns([Note(unread.message, unread.span) for unread in cells.warnings]):
        mdp = mdp_of(rows, terminal, exact=exact)
    objective = attrs.evolve(mdp.objective, minimize=layout.has_costs)
    return attrs.evolve(mdp, objective=objective, warnings=cells.warnings + mdp.warnings)


def _cut_file(file: Span, exact: bool) -> Cells:
    sheet = find_header(file)
    if file.end - file.start >= LARGE_SHEET and not exact:
        from gdl.io.tables.large_sheets import cut_large_sheet

        return with_polars(cut_large_sheet, sheet) or cut_sheet(sheet)
    return cut_sheet(sheet)


def inline_name(cell: str) -> str:
    """The name in a cell of an inline table, where quotes keep a text as it is."""
    return string_value(cell) if re.fullmatch(STRING, cell) else _bare_name(cell)


def sheet_name(cell: str) -> str:
    """The name in a CSV cell."""
    return _bare_name(undefused(" ".join(cell.split())))


def undefused(cell: str) -> str:
    """A cell less the apostrophe that keeps it from being taken for a formula or a comment."""
    return cell[1:] if _DEFUSED.match(cell) else cell


def _bare_name(word: str) -> str:
    if call := _CALL.fullmatch(word):
        word = f"{call[1]}({', '.join(map(str.strip, call[2].split(',')))})"
        word = _NUMERAL_ARGUMENT.sub(lambda numeral: spell_label(numeral[0]), word)
    return spell_label(word)


def _names(coded: Coded, spell: Callable[[str], str], cells: Cells, columns: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct names, where two texts can be one name, and the name in each cell."""
    if _SPELT.fullmatch("\0".join([*coded.texts, ""])):
        return coded.texts, coded.codes
    spelt: list[str] = []

    def refusal(fault: str, fix: str) -> GdlError:
        column, row = divmod(int(coded.first_cells[len(spelt)]), len(cells.layout.lines))
        return BAD_CELL.error(cells.layout(row, columns[column]), f"the `{columns[column]}` cell {fault}", fix)

    for text in coded.texts:
        try:
            name = spell(text)
        except GdlError:
            raise refusal("is too large a number to be a name", "put a letter before it") from None
        if not name and text != '""':
            raise refusal("is empty", "fill it in, even if it repeats the row above; or remove a total or note")
        spelt.append(name)
    names = Coded.of(spelt)
    if len(names.texts) < len(spelt):
        for column, codes in zip(columns, np.split(coded.codes, len(columns)), strict=True):
            _check_spellings(coded.texts, spelt, codes, column, cells.layout)
    return names.texts, names.codes[coded.codes]


def _check_spellings(texts: list[str], names: list[str], codes: Ints, column: str, layout: Layout) -> None:
    """A program may write 1 in one column and 1.0 in another. Within a column, 1.1 and 1.10 may be meant to differ."""
    used, first_rows = np.unique(codes, return_index=True)
    first_of: dict[str, tuple[str, int]] = {}
    for row, code in sorted(zip(first_rows.tolist(), used.tolist(), strict=True)):
        text = texts[code].strip()
        earlier, earlier_row = first_of.setdefault(names[code], (text, row))
        if text != earlier and _unpadded(text) != _unpadded(earlier):
            message = f"`{text}` and `{earlier}` in the `{column}` column are one number, so they would be one name"
            fix = "if they are one, spell it one way; if they are two, put a letter before each, in every column"
            note = Note(f"`{earlier}` is here", layout(earlier_row, column))
            raise TWO_SPELLINGS.error(layout(row, column), message, fix, [note])


def _unpadded(cell: str) -> str:
    return re.sub(r"""[\s"']""", "", normal(cell))
