"""The values of probability and reward cells. Only a cell that is no plain number goes to the evaluator."""

import math
import re
from collections.abc import Callable, Iterable
from fractions import Fraction

import numpy as np

from gdl.diagnostics import Diagnostic, GdlError, Span
from gdl.io.tables.cells import Cells
from gdl.io.tables.problems import AMBIGUOUS_NUMBER, BAD_CELL
from gdl.model.arrays import Number, Numbers
from gdl.model.rows import MOST_ERRORS
from gdl.syntax.literals import numeral_value
from gdl.syntax.parser import parse_expression

THREE_DIGITS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
"""A number whose mark may set off decimals or thousands."""

_DOUBTFUL = re.compile(THREE_DIGITS)
_DECIMAL = r"[+-]?+(?:[0-9]{1,99}+(?:\.[0-9]*+)?+|\.[0-9]++)(?:[eE][+-]?+[0-9]{1,2}+)?+"
_PLAIN = re.compile(_DECIMAL)
_GROUPS = r"[+-]?[1-9][0-9]{{0,2}}(?:[{0}'’ \xa0\u202f][0-9]{{3}})+(?:[{1}][0-9]*)?"
_WRITTEN = {
    ".": re.compile(_DECIMAL + "|" + _GROUPS.format(",", ".")),
    ",": re.compile(_DECIMAL.replace(r"\.", ",") + "|" + _GROUPS.format(".", ",")),
}
_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:\.[0-9]{3}|,[0-9]+)")
_BRACKETED = re.compile(r"\(\s*([0-9.,]+)\s*\)")
_DATE = re.compile(r"[0-9]{1,2}([-/.])[0-9]{1,2}\1(19|20)?[0-9]{2}|(19|20)[0-9]{2}([-/.])[0-9]{1,2}\4[0-9]{1,2}.*")
_MONTH = re.compile(r"(?i)[0-9]{1,2}-(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(-[0-9]+)?")
_MISSING = re.compile(r"(?i)[+-]?(nan|inf|infinity)|n/?a|null|none|-|#.*")


def read_numbers(cells: Cells, evaluate: Callable[[Span], Number], *, inline: bool, fractions: bool) -> Numbers:
    """The probabilities, then the rewards: objects if `fractions`, else float64."""
    rows = len(cells.layout.lines)
    coded = np.arange(2 * rows) if cells.decimals is None else np.flatnonzero(np.isnan(cells.decimals))
    firsts = coded[cells.numbers.first_cells].tolist()
    texts = list(map(str.strip, cells.numbers.texts))
    point = "." if inline else _decimal_mark(texts, firsts, rows, cells.separator)
    # A lone 1.234 among decimal commas is as often typed by hand as grouped by a program.
    unsettled = ".," if point is None else "." if point == "," and not any(map(_GROUPED.fullmatch, texts)) else ""

    def value(text: str, cell: int) -> Number:
        if _PLAIN.fullmatch(text) and not fractions and (point == "." or not _DOUBTFUL.fullmatch(text)):
            return float(text)
        column = "prob" if cell < rows else "reward"

        def place() -> Span:
            return cells.layout(cell % rows, column)

        if not text:
            noun = "cost" if cells.layout.has_costs else "reward"
            heading = "prob" if cell < rows else noun
            raise BAD_CELL.error(place(), f"the `{heading}` cell is empty", f"write a number; no {noun} is 0")
        number = _plain(text) if inline else _from_sheet(text, point, unsettled, place)
        if number is None and not inline:
            _check_expression(place())
        return _checked(evaluate(place()) if number is None else number, place)

    values: list[Number] = []
    errors: list[Diagnostic] = []
    for text, cell in zip(texts, firsts, strict=True):
        try:
            values.append(value(text, cell))
        except GdlError as error:
            errors += error.diagnostics
            if len(errors) >= MOST_ERRORS:
                break
    if errors:
        raise GdlError(*errors)
    if fractions:
        values = [Fraction(number) if isinstance(number, int) else number for number in values]
    numbers: Numbers = np.array(values, object if fractions else float)[cells.numbers.codes]
    if cells.decimals is None:
        return numbers
    cells.decimals[coded] = numbers
    return cells.decimals


def _plain(text: str) -> int | Fraction | None:
    if _PLAIN.fullmatch(text) and len(text) < 400:
        return Fraction(text)
    return numeral_value(text) if re.fullmatch("-?[0-9]{1,99}/[0-9]{1,99}", text) else None


def _check_expression(cell: Span) -> None:
    """Whoever typed `$5` or `about 0.8` in a spreadsheet is not helped by an error about the language's syntax."""
    try:
        parse_expression(cell)
    except GdlError:
        fix = "write a number such as -0.25 or 1/3, with no unit or currency, or an expression such as 1-alpha"
        raise BAD_CELL.error(cell, f"`{cell.text[:40]}` is not a number", fix) from None


def _checked(number: object, place: Callable[[], Span]) -> Number:
    if not isinstance(number, Number):
        fix = "write a number without quotes, or an expression that gives one"
        raise BAD_CELL.error(place(), "this cell is not a number", fix)
    try:
        if math.isfinite(number):
            return number
    except OverflowError:
        pass
    raise BAD_CELL.error(place(), "this number is too large", "keep it below 1e308")


def _decimal_mark(texts: Iterable[str], cells: Iterable[int], rows: int, separator: str) -> str | None:
    """The one mark that the file's clear cells put before decimals, if there is one."""
    seen = set()
    for text, cell in zip(texts, cells, strict=True):
        for mark in ".,":
            if mark not in seen and mark in text:
                number = _tidy(text).removesuffix("%").rstrip()
                # No probability is in the thousands.
                if _WRITTEN[mark].fullmatch(number) and (cell < rows or not _DOUBTFUL.fullmatch(number)):
                    seen.add(mark)
    if not seen and separator == "," and not any("," in text for text in texts):
        return "."
    return seen.pop() if len(seen) == 1 else None


def _tidy(text: str) -> str:
    return text.replace("−", "-").replace("–", "-")


def _from_sheet(text: str, point: str | None, unsettled: str, place: Callable[[], Span]) -> int | Fraction | None:
    """A number as a spreadsheet shows one, with its own decimal mark, thousands or per cent; None for others.

    `unsettled` has the marks that, before three digits, this file may use for either.
    """
    number = _tidy(text).removesuffix("%").rstrip()
    marks = [mark for mark in ".," if _WRITTEN[mark].fullmatch(number)]
    if _DOUBTFUL.fullmatch(number):
        if point is None or number[-4] in unsettled:
            whole, decimal = re.sub("[.,]", "", number), re.sub("[.,]", point or ".", number)
            message = f"`{text}` may have decimals or thousands, and the rest of the file does not settle which"
            raise AMBIGUOUS_NUMBER.error(place(), message, f"write {decimal}0 or {whole}")
        marks = [point]
    if marks:
        value = _plain(re.sub(f"[^-+0-9eE{marks[0]}]", "", number).replace(",", "."))
        return value and Fraction(value, 100 if text.endswith("%") else 1)
    if debit := _BRACKETED.fullmatch(text):
        message = f"`{text}` may be a loss, as accountants write it, or a gain in parentheses"
        raise AMBIGUOUS_NUMBER.error(place(), message, f"write -{debit[1]} or {debit[1]}")
    if _DATE.fullmatch(text) or _MONTH.fullmatch(text):
        fix = "a spreadsheet turns a fraction such as 1/3 into a date: format the column as text, and type it again"
        raise AMBIGUOUS_NUMBER.error(place(), f"`{text}` looks like a date", fix)
    if _MISSING.fullmatch(text):
        raise BAD_CELL.error(place(), f"`{text}` is not a number", "write a finite number; no reward is 0")
    return _plain(text)
