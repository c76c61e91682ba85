"""Numbers, lists and users' words as they appear in messages and tables."""

import math
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any


def show_number(number: Any, digits: int = 6, *, within: float = 0) -> str:
    """A fraction exactly, anything else to `digits` significant digits or the nearest whole number.

    If the number is known only to `within` some error, it stops at the last place whose half unit is no smaller.
    """
    if isinstance(number, int | Fraction) and not within:
        return str(number)
    number = float(number) + 0.0  # no "-0"
    if within and math.isfinite(number):
        place = math.ceil(math.log10(2 * min(within, 1e307)))
        if not (rounded := round(number, -place)):
            return "0"
        known = Decimal(repr(rounded)).adjusted() - place + 1
        if known <= digits:
            number, digits = rounded, known
        if place > 0:  # written out, it would end in zeros that are not known
            return f"{number:.{digits}g}"
    return f"{number:.0f}" if 10**digits <= abs(number) + 0.5 < 1e15 else f"{number:.{digits}g}"


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 state`, `1,200 states`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[object], most: int = 8) -> str:
    """Items with commas between them, the middle left out when there are more than `most`."""
    words = [str(item) for item in items]
    if len(words) > most:
        kept = most // 2
        words = [*words[:kept], f"… {len(words) - 2 * kept:,} more …", *words[-kept:]]
    return ", ".join(words)


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a name cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def shortened(name: object, most: int = 40) -> str:
    """A user's name on one line, without its middle if it is long."""
    text = printable(str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def width(text: str) -> int:
    """How many cells of a terminal printable text takes."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))
