"""Lining up the columns of an inline table."""

from gdl.diagnostics import Span
from gdl.syntax.tables import code_of, is_row, separator, split
from gdl.text import width


def _cut(body: Span) -> tuple[str, list[tuple[str, list[str]]]]:
    """The separator, and each line with its cells."""
    lines = body.text.split("\n")
    mark = separator(next(filter(is_row, lines), ""))
    return mark, [(line.strip(), split(line, mark) if is_row(line) else []) for line in lines]


def rows(body: Span) -> list[list[str]]:
    return [cells for _, cells in _cut(body)[1] if cells]


def aligned(body: Span, indent: str) -> str:
    """The table with its braces. One with ragged rows is left as it is, since its columns are not known."""
    mark, lines = _cut(body)
    if len({len(cells) for _, cells in lines if cells}) != 1:
        return f"{{{body.text}}}"
    widths = [max(map(width, column)) for column in zip(*(cells for _, cells in lines if cells), strict=True)]
    written = ["{"]
    for number, (line, cells) in enumerate(lines):
        code = code_of(line)
        if cells:
            text = _row(cells, widths, mark)
        else:
            text = f"|{'|'.join('-' * (size + 2) for size in widths)}|" if code and mark == "|" else code.strip()
        text = f"{text}  {line[len(code) :]}".strip()
        if text and number == 0 and not code:  # a comment after the brace
            written[0] += f"  {text}"
        elif text:
            written.append(indent + text)
        elif len(written) > 1 and written[-1]:  # one blank line of each run, and none at the top
            written.append("")
    return "\n".join(written).rstrip() + "\n}"


def _row(cells: list[str], widths: list[int], mark: str) -> str:
    padded = [(cell, " " * (size - width(cell))) for cell, size in zip(cells, widths, strict=True)]
    if mark == "|":
        return f"| {' | '.join(cell + padding for cell, padding in padded)} |"
    return "".join(f"{cell}{mark}{padding} " for cell, padding in padded[:-1]) + cells[-1]
