"""What the text of a cell stands for: a name, a round or a parameter's value."""

import re
from collections.abc import Container
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from gdl.io.plays.numbering import first_rows, numbered
from gdl.io.plays.problems import BAD_VALUE
from gdl.io.plays.tables import Column
from gdl.io.tables.numbers import SheetStyle, is_numeral
from gdl.io.tables.reading import undefused
from gdl.model.arrays import Ints
from gdl.syntax.literals import normal

LAST_ROUND = 10**9
TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

_MISSING = re.compile(r"(?i)-*|\.|#?n/?a|<na>|nan|null")
_WHOLE = re.compile(r"([-+]?[0-9]{1,18})(?:[.,](?!000$)0+)?")  # 1.000 may be a thousand
_FRACTION = re.compile(r"-?[0-9]{1,99}/[0-9]{1,99}")


def is_missing(text: str, labels: Container[str] = ()) -> bool:
    """Whether a cell is blank, or is what R, Stata, pandas or z-Tree write for that, and is none of the labels."""
    return not text or (bool(_MISSING.fullmatch(text)) and text not in labels)


def name_in(text: str) -> str:
    """A session, group or subject. A column with blanks has passed through floats, so `7.0` is `7`."""
    whole = _WHOLE.fullmatch(text)
    return str(int(whole[1])) if whole else normal(undefused(text))


def numbered_names(column: Column) -> Ints:
    """Each cell's rank among the column's names, with numbers in their order."""
    with suppress(ValueError, OverflowError):
        if "_" not in "".join(column.texts):  # Python would read 1_10 and 11_0 as one number
            return numbered(np.array(column.texts, np.int64))[column.codes]
    names = list(map(name_in, column.texts))
    rank = {name: rank for rank, name in enumerate(sorted(set(names), key=_natural))}
    return np.array([rank[name] for name in names], int)[column.codes]


def _natural(name: str) -> tuple[str, str]:
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name), name


def names_by_number(column: Column, numbers: Ints) -> list[str]:
    """The name in the first cell with each number."""
    names = np.array(list(map(name_in, column.texts)), object)
    return list(names[column.codes[first_rows(numbers)]])


def rounds_in(column: Column) -> Ints:
    """Each cell's round; `LAST_ROUND + 1` where it holds none."""
    with suppress(ValueError, OverflowError):
        rounds = np.array(column.texts, np.int64)
        return np.where(abs(rounds) <= LAST_ROUND, rounds, LAST_ROUND + 1)[column.codes]
    return np.array(list(map(_round_in, column.texts)), int)[column.codes]


def _round_in(text: str) -> int:
    whole = _WHOLE.fullmatch(text) or re.fullmatch(r"([0-9]{1,3}(?:[,'’ \xa0][0-9]{3})+)", text)
    number = int(re.sub("[^-0-9]", "", whole[1])[:19]) if whole else LAST_ROUND + 1
    return number if abs(number) <= LAST_ROUND else LAST_ROUND + 1


def numbers_in(column: Column, separator: str, skipped: Container[str] = ()) -> list[Fraction | None]:
    """The number in each of a column's texts, by the decimal mark that the column shows; None for a word."""
    style = SheetStyle.of(column.texts, separator)

    def number(code: int, text: str) -> Fraction | None:
        if text in skipped or not (is_numeral(text.removesuffix("%").rstrip()) or _FRACTION.fullmatch(text)):
            return None
        return Fraction(style.number(text, partial(column.place_of, code), exact=True))

    return [number(code, text) for code, text in enumerate(column.texts)]


def parameter_values(name: str, column: Column, separator: str, default: Any) -> list[Any]:
    """The value in each of a column's texts, of the same type as the parameter's default; None for a blank."""
    if isinstance(default, str):
        return [normal(undefused(text)) or None for text in column.texts]
    values: list[Any] = []
    for code, (text, number) in enumerate(zip(column.texts, numbers_in(column, separator), strict=True)):
        truth = TRUTHS.get(name_in(text).casefold())
        value = truth if isinstance(default, bool) or number is None else number
        if (value is None and not is_missing(text)) or isinstance(default, list):
            kind = (
                "true or false" if isinstance(default, bool) else "a list" if isinstance(default, list) else "a number"
            )
            message = f"the column `{column.heading}` sets a parameter, but `{text[:40]}` is not {kind}"
            fix = f"correct it; or, if the column is not the game's parameter, add `--column {name}=`"
            raise BAD_VALUE.error(column.place_of(code), message, fix)
        values.append(value if value is None or isinstance(default, bool) else Fraction(value))
    return values
