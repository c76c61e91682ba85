"""Which column is which."""

from collections.abc import Sequence

from gdl.diagnostics import Span, suggest
from gdl.io.tables.cells import SPELLINGS, column_named
from gdl.io.tables.problems import BAD_HEADER

HEADER_FIX = f"begin the table with a header that names the columns {', '.join(SPELLINGS)}"


def columns_of(headings: Sequence[Span], *, others_allowed: bool) -> dict[str, int]:
    """The position of each of the five columns."""
    columns: dict[str, int] = {}
    for position, heading in enumerate(headings):
        column = column_named(heading.text)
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
    others = [heading for heading in headings if not column_named(heading.text)]
    if others and not others_allowed:
        if not others[0].text:
            raise BAD_HEADER.error(others[0], "this column has no name", "remove the extra separator from each row")
        fix = suggest(others[0].text, missing) or "remove it; a comment after a row starts with #"
        raise BAD_HEADER.error(others[0], f"`{others[0].text}` is not a column of a table", fix)
    if missing:
        unknown = " or ".join(f"`{heading.text}`" for heading in others[:5] if heading.text)
        message = f"the header has no {' and no '.join(f'`{column}`' for column in missing)} column"
        raise BAD_HEADER.error(line, message, "add it" + (f", or rename {unknown}" if unknown else ""))
    return columns
