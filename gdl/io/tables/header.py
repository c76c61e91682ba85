"""Which column is which."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import attrs

from gdl.diagnostics import GdlError, Note, Span, suggest
from gdl.io.tables.cells import SPELLINGS, columns_named, names_cost
from gdl.io.tables.problems import BAD_HEADER
from gdl.model.lottery import PROBABILITY_SUM

HEADER_FIX = f"begin the table with a header that names the columns {', '.join(SPELLINGS)}"


def columns_of(headings: Sequence[Span], *, others_allowed: bool) -> dict[str, int]:
    """The position of each of the five columns."""
    columns: dict[str, int] = {}
    named = columns_named([heading.text for heading in headings])
    for position, (heading, column) in enumerate(zip(headings, named, strict=True)):
        if column in columns:
            message = f"`{headings[columns[column]].text}` and `{heading.text}` both name the `{column}` column"
            raise BAD_HEADER.error(heading, message, "remove or rename one of them")
        if column:
            columns[column] = position
    line = Span(headings[0].source, headings[0].start, headings[-1].end)
    if len(columns) < 2:
        title = "" if others_allowed else ", and put # before any title"
        raise BAD_HEADER.error(line, "the table has no header", HEADER_FIX + title)
    missing = [column for column in SPELLINGS if column not in columns]
    others = [heading for heading, column in zip(headings, named, strict=True) if not column]
    if others and not others_allowed:
        if not others[0].text:
            raise BAD_HEADER.error(others[0], "this column has no name", "remove the extra separator from each row")
        if names_cost(others[0].text):
            fix = "keep one of them, and write a cell as a difference, such as 8-3"
            raise BAD_HEADER.error(others[0], "a table has `reward` or `cost`, not both", fix)
        fix = suggest(others[0].text, missing) or "remove it; a comment after a row starts with #"
        raise BAD_HEADER.error(others[0], f"`{others[0].text}` is not a column of a table", fix)
    if missing:
        unknown = " or ".join(f"`{heading.text}`" for heading in others[:5] if heading.text)
        message = f"the header has no {' and no '.join(f'`{column}`' for column in missing)} column"
        raise BAD_HEADER.error(line, message, "add it" + (f", or rename {unknown}" if unknown else ""))
    return columns


@contextmanager
def blaming_columns(unread: Sequence[Note]) -> Iterator[None]:
    """Name the columns that were left out in any error about a sum, since they may be what tells rows apart."""
    try:
        yield
    except GdlError as error:
        if not unread:
            raise
        advice = (
            "; or, if a column that is not read numbers several models, keep the rows of one;"
            " if it is part of the state or action, join it to that name"
        )
        blamed = [
            attrs.evolve(each, fix=each.fix + advice, notes=(*each.notes, *unread))
            if each.code == PROBABILITY_SUM.code
            else each
            for each in error.diagnostics
        ]
        raise GdlError(*blamed) from None
