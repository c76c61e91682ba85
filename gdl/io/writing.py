"""What the writers share."""

import re
from collections.abc import Callable
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np

from gdl.diagnostics import Diagnostic
from gdl.model.arrays import Number, Numbers
from gdl.model.game import GameTree
from gdl.syntax.literals import RESERVED, spell_number, write_label, write_string

Warn = Callable[[Diagnostic], object]
Writers = dict[str, Callable[[Any, Warn], str]]
"""For one kind of model, suffix → what gives a file's text."""
INDENT = "  "
LONGEST_DECIMAL = 12
WHOLE = "(?:0|-?[1-9][0-9]{0,99})"
_CALL = re.compile(rf"([^\W\d]\w*)\({WHOLE}(?:, {WHOLE})*\)")


def heading(kind: str, title: str) -> str:
    return f"{kind} {write_string(title)}" if title else kind


def write_name(name: str) -> str:
    """A label or state as `.game` text, with no quotes round the likes of `cell(1, 2)`."""
    call = _CALL.fullmatch(name)
    return name if call and call[1].isidentifier() and call[1] not in RESERVED else write_label(name)


def write_number(number: Number, longest: float = LONGEST_DECIMAL) -> str:
    """Exactly that number: a decimal if it has one that is short, or no longer than the fraction."""
    if isinstance(number, float):
        return repr(float(number) + 0.0).replace("e+", "e").removesuffix(".0")
    fraction, (top, bottom) = spell_number(number), Fraction(number).as_integer_ratio()
    if bottom == 1 or pow(10, bottom.bit_length(), bottom):
        return fraction
    with localcontext(prec=top.bit_length() + bottom.bit_length()):
        decimal = f"{Decimal(top) / bottom:f}"
    return decimal if len(decimal) <= max(longest, len(fraction)) else fraction


def write_numbers(numbers: Numbers, write: Callable[[Number], str] = write_number) -> list[str]:
    values = numbers.ravel().tolist()
    texts = {value: write(value) for value in set(values)}
    return [texts[value] for value in values]


def is_simultaneous(game: GameTree) -> bool:
    """Whether the tree says no more than a payoff table: some players move once each, seeing nothing."""
    if len(set(game.infoset_player.tolist())) < len(game.points):
        return False
    widths = np.cumprod([1, *np.diff(game.choice_start)], dtype=float)
    if widths.sum() != game.node_count:
        return False
    return np.array_equal(game.node_infoset, np.repeat([*range(len(game.points)), game.END], widths.astype(int)))
