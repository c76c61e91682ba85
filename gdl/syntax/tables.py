"""The lines and cells of `table { … }` as text. `gdl.io.tables` says what they mean."""

import re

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
    if separator == "|":  # a Markdown row may have a bar at either end
        first = 0 if cells[0] else 1
        return cells[first:] if cells[-1] else cells[first:-1]
    return cells


def bounds(separator: str, text: str, offset: int) -> list[tuple[int, int]]:
    """Where each cell starts and ends, on the line of `text` that begins at `offset`."""
    code = _CODE.match(text, offset)
    assert code
    found: list[tuple[int, int]] = []
    for cell in split(code[0], separator):
        if found and separator != " ":
            offset = text.index(separator, offset) + 1
        start = text.index(cell, offset)
        offset = start + len(cell)
        found.append((start, offset))
    return found
