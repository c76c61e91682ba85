"""The names that a key may stand for: `cell(0,0.5)` and `("cell", 0, 0.5)` are both `cell(0, 1/2)`."""

import re
import unicodedata
from collections.abc import Iterator
from fractions import Fraction
from numbers import Real

import numpy as np

LARGEST_DENOMINATOR = 10**7
"""Of a fraction that a float is taken to be rounded from."""
WHOLE = re.compile("0|-?[1-9][0-9]{0,17}")
"""A whole number as gdl spells it, and short enough for int64."""
_NUMERAL = re.compile(
    r"(?<![\w./])-?(?:\d{1,30}/[1-9]\d{0,29}|(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:e[+-]?\d{1,2})?)(?![\w./])"
)
_CODE = re.compile(r"0\d+")
"""Digits with a leading zero are text."""
_SPACING = [
    (r"\s+", " "),
    (r"(?<!after)(?<!knows)(?<!,) (?=[(\[])", ""),
    (r"(?<=[(\[]) | (?=[)\],])", ""),
    (r" ?/ ?", "/"),
    (r", ?", ", "),
]


def spellings(key: object) -> Iterator[str]:
    """The key as it is written, and then as gdl would write it."""
    for text in _texts(key):
        yield unicodedata.normalize("NFC", text)
        yield respelt(text)


def respelt(text: str) -> str:
    """With gdl's spacing, and each number as a fraction."""
    text = unicodedata.normalize("NFC", text).strip()
    for pattern, replacement in _SPACING:
        text = re.sub(pattern, replacement, text)
    return _NUMERAL.sub(lambda found: found[0] if _CODE.fullmatch(found[0]) else str(_fraction(found[0])), text)


def number_of(text: str) -> float | None:
    """The number that a name such as `5` or `1/25` is."""
    return float(Fraction(text)) if _NUMERAL.fullmatch(text) and not _CODE.fullmatch(text) else None


def items_in(text: str) -> list[float] | None:
    """The numbers of a list such as `[2, 1/2]`, if it has nothing else."""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    items = text[1:-1].split(", ")
    if all(map(WHOLE.fullmatch, items)):  # far quicker than fractions
        return list(map(float, items))
    return [float(Fraction(item)) for item in items] if all(map(_NUMERAL.fullmatch, items)) else None


def natural_key(name: str) -> tuple[str, list[float]]:
    """A name without its numbers, and its numbers: `s10` is `s` and 10."""
    pattern = _NUMERAL if _NUMERAL.search(name) else re.compile(r"\d{1,30}")
    return pattern.sub("", name), [float(Fraction(numeral)) for numeral in pattern.findall(name)]


def _fraction(numeral: str) -> Fraction:
    """A data frame holds 1/3 as 0.3333333333333333, which must lead back to it."""
    exact = Fraction(numeral)
    simple = exact.limit_denominator(LARGEST_DENOMINATOR)
    return simple if "." in numeral and float(simple) == float(exact) else exact


def _texts(key: object) -> Iterator[str]:
    """A tuple is a state with its arguments, or a player with a state or with what they have seen."""
    if not isinstance(key, tuple) or len(key) < 2:
        yield _part(key[0]) if isinstance(key, tuple) and key else str(key)
        return
    first, *others = map(_part, key)
    if isinstance(key[0], str):
        yield f"{first}({', '.join(others)})"
        yield f"{first} at {next(_texts(key[1:]))}"
        yield f"{first} after {', '.join(others)}"
        yield f"{first} knows {', '.join(others)}"
    yield str(key)


def _part(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, np.ndarray):
        return _part(value.tolist())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_part, value))}]"
    return respelt(str(value)) if isinstance(value, Real) else str(value)
