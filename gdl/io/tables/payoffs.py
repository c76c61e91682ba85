"""The payoffs in the cells of a matrix: a pair in each, or one number, which the column player pays."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from gdl.diagnostics import Note, Span
from gdl.io.tables.cells import Coded
from gdl.io.tables.matrices import Matrix
from gdl.io.tables.numbers import SheetStyle, is_numeral
from gdl.io.tables.problems import AMBIGUOUS_NUMBER, BAD_CELL
from gdl.model.arrays import Numbers

_BRACKETED = re.compile(r"[(\[{](.*)[)\]}]", re.DOTALL)
_BETWEEN = [re.compile(mark) for mark in (r"\s*[;|]\s*", r"\s*,\s+", r"\s*,", r"\s+")]
"""What may part a pair, the clearest first."""
_NEVER_A_PAIR = re.compile(r"[^,]*,0[0-9]+")
_HAS_DIGIT = re.compile("[0-9]")
_NO_FRACTION = re.compile(r".*/\s*([01]|[-−].*)")


def read_payoffs(matrix: Matrix, exact: bool) -> Numbers:
    """Cells × 2, row after row."""
    separator, width = matrix.rows[0].separator, len(matrix.columns)
    cells = Coded.of([row.cells[column] for row in matrix.rows for column in matrix.columns])

    def place(text: int) -> Span:
        row, column = divmod(int(cells.first_cells[text]), width)
        return matrix.rows[row].place(matrix.columns[column])

    is_doubled = width > len(matrix.actions[1])
    pairs = None if is_doubled else _pairs(cells.texts, separator, place)
    parts = pairs or [[text] for text in cells.texts]
    style = SheetStyle.of([part for own in parts for part in own], separator)
    numbers = [[style.number(part, partial(place, text), exact) for part in own] for text, own in enumerate(parts)]
    payoffs: Numbers = np.array(numbers, object if exact else float)[cells.codes]
    return payoffs.reshape(-1, 2) if pairs or is_doubled else np.hstack([payoffs, 0 - payoffs])


def _pairs(texts: list[str], separator: str, place: Callable[[int], Span]) -> list[list[str]] | None:
    """Each text's two parts, or None if the matrix has single numbers."""
    pairs = list(map(_halves, texts))
    if all(pairs):
        # Where commas part the cells they set off no decimals, so "3,1" in quotes is a pair.
        if separator != "," and all(map(is_numeral, texts)):
            first, second = pairs[0]
            fix = f"write pairs as ({first}; {second}), or decimals with a point"
            raise AMBIGUOUS_NUMBER.error(place(0), f"`{texts[0]}` may be two payoffs or one number", fix)
        return pairs
    single = pairs.index([])
    for number, (text, pair) in enumerate(zip(texts, pairs, strict=True)):
        if pair and not (is_numeral(text) and (separator != "," or "," not in text)):
            message = f"`{texts[single][:40]}` is not a pair of payoffs, and `{text[:40]}` is"
            fix = "write a pair in every cell, as (3, 1); or, for a zero-sum game, one number, with a decimal point"
            raise BAD_CELL.error(place(single), message, fix, [Note("the pair is here", place(number))])
    if all("/" in text for text in texts) and any(map(_NO_FRACTION.fullmatch, texts)):
        fix = "write pairs as (3, 1), and whole numbers without a /"
        raise AMBIGUOUS_NUMBER.error(place(0), f"`{texts[0]}` may be two payoffs or a fraction", fix)
    return None


def _halves(text: str) -> list[str]:
    """The two parts of a pair; none for any other text."""
    if _NEVER_A_PAIR.fullmatch(text):
        return []
    inside = bracketed[1].strip() if (bracketed := _BRACKETED.fullmatch(text)) else text
    for mark in _BETWEEN:
        if len(parts := mark.split(inside)) > 1:
            return parts if len(parts) == 2 and all(map(_HAS_DIGIT.search, parts)) else []
    return []
