"""Numbers as a drawing writes them."""

from fractions import Fraction
from typing import Any

import numpy as np

from gdl.report.drawing.diagram import Words
from gdl.text import show_number


def probability(number: Any) -> str:
    """Tenths and hundredths as decimals, other simple probabilities as fractions."""
    fraction = _as_fraction(float(number), 1000)
    if fraction and not (fraction.denominator % 5 == 0 and 1000 % fraction.denominator == 0):
        return str(fraction)
    return show_number(float(number), 3 if number < 0.99 else 9)


def found_probability(number: Any) -> str:
    """A probability that a learner gives. Only an exact one is written as a fraction."""
    if isinstance(number, Fraction) and number.denominator <= 1000:
        return str(number)
    return show_number(round(float(number), 6), 3 if number < 0.99 else 6)


def amount(number: Any, digits: int = 4) -> str:
    """Short decimals as they are, thirds and the like as fractions, anything else rounded."""
    number, text = float(number), rounded(number, digits)
    if np.isfinite(number) and float(text) != number and (fraction := _as_fraction(number, 30)):
        text = min(str(fraction), text, key=len)
    return typeset(text)


def rounded(number: Any, digits: int = 4) -> str:
    return show_number(float(number), max(digits, digits_for(number)))


def digits_for(number: Any) -> int:
    return 4 if abs(number) < 1000 else 7


def typeset(text: str) -> str:
    return text.replace("inf", "∞").replace("-", "−")


def in_brackets(texts: list[str]) -> str:
    """One amount, or one for each player."""
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


def with_commas(words: Words) -> Words:
    return (*((f"{text},", colour) for text, colour in words[:-1]), *words[-1:])


def _as_fraction(number: float, largest_denominator: int) -> Fraction | None:
    fraction = Fraction(number).limit_denominator(largest_denominator)
    return fraction if float(fraction) == number else None
