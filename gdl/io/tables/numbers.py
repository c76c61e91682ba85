"""The values of probability and reward cells. Only a cell that is no plain number goes to the evaluator."""

import math
import re
from collections.abc import Callable, Container, Sequence
from fractions import Fraction
from typing import Self

import attrs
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


@attrs.frozen
class SheetStyle:
    """How one file writes its numbers."""

    point: str | None
    """The mark before decimals, if the file shows it."""
    unsettled: str
    """The marks that, before three digits, it may use for decimals or for thousands."""

    @classmethod
    def of(cls, texts: Sequence[str], separator: str, probabilities: Container[str] = ()) -> Self:
        point = _decimal_mark(texts, probabilities, separator)
        # A lone 1.234 among decimal commas is as often typed by hand as grouped by a program.
        lone = point == "," and not any(map(_GROUPED.fullmatch, texts))
        return cls(point, ".," if point is None else "." if lone else "")

    def is_plain(self, text: str) -> bool:
        """Whether `float` reads it rightly."""
        return bool(_PLAIN.fullmatch(text)) and (self.point == "." or not _DOUBTFUL.fullmatch(text))

    def number(self, text: str, place: Callable[[], Span], exact: bool) -> Number:
        """The value of a cell that may hold no expression."""
        if not exact and self.is_plain(text):
            return float(text)
        is_undefined = re.fullmatch(".*/0+", text)
        number = None if is_undefined else _from_sheet(_tidy(text), self, place)
        if number is None:
            fix = "write a number such as -0.25 or 1/3, with no unit or currency"
            raise BAD_CELL.error(place(), f"`{text[:40]}` is not a number", fix)
        return Fraction(_checked(number, place))


def is_numeral(text: str) -> bool:
    """Whether a text is one number, with either decimal mark."""
    return any(written.fullmatch(_tidy(text)) for written in _WRITTEN.values())


def read_numbers(cells: Cells, evaluate: Callable[[Span], Number], *, inline: bool, fractions: bool) -> Numbers:
    """The probabilities, then the rewards: objects if `fractions`, else float64."""
    rows = len(cells.layout.lines)
    coded = np.arange(2 * rows) if cells.decimals is None else np.flatnonzero(np.isnan(cells.decimals))
    firsts = coded[cells.numbers.first_cells].tolist()
    texts = list(map(str.strip, cells.numbers.texts))
    probabilities = [text for text, cell in zip(texts, firsts, strict=True) if cell < rows]
    style = SheetStyle(".", "") if inline else SheetStyle.of(texts, cells.separator, set(probabilities))

    def value(text: str, cell: int) -> Number:
        if not fractions and style.is_plain(text):
            return float(text)
        column = "prob" if cell < rows else "reward"

        def place() -> Span:
            return cells.layout(cell % rows, column)

        if not text:
            noun = "cost" if cells.layout.has_costs else "reward"
            heading = "prob" if cell < rows else noun
            raise BAD_CELL.error(place(), f"the `{heading}` cell is empty", f"write a number; no {noun} is 0")
        number = _plain(text) if inline else _from_sheet(text, style, place)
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


def _decimal_mark(texts: Sequence[str], probabilities: Container[str], separator: str) -> str | None:
    """The one mark that the file's clear cells put before decimals, if there is one."""
    seen = set()
    for text in texts:
        for mark in ".,":
            if mark not in seen and mark in text:
                number = _tidy(text).removesuffix("%").rstrip()
                # No probability is in the thousands.
                if _WRITTEN[mark].fullmatch(number) and (text in probabilities or not _DOUBTFUL.fullmatch(number)):
                    seen.add(mark)
    if not seen and separator == "," and not any("," in text for text in texts):
        return "."
    return seen.pop() if len(seen) == 1 else None


def _tidy(text: str) -> str:
    return text.replace("−", "-").replace("–", "-")


def _from_sheet(text: str, style: SheetStyle, place: Callable[[], Span]) -> int | Fraction | None:
    """A number as a spreadsheet shows one, with its own decimal mark, thousands or per cent; None for others."""
    number, point = _tidy(text).removesuffix("%").rstrip(), style.point
    marks = [mark for mark in ".," if _WRITTEN[mark].fullmatch(number)]
    if _DOUBTFUL.fullmatch(number):
        if point is None or number[-4] in style.unsettled:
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
        raise BAD_CELL.error(place(), f"`{text}` is not a number", "write a finite number, or 0 if you mean none")
    return _plain(text)
