"""What the writers share."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np

from gdl.diagnostics import Diagnostic
from gdl.model.arrays import Number, Numbers
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.model.objective import Objective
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


def write_payoffs(payoffs: Numbers) -> list[str]:
    """A tuple for each row."""
    amounts, players = write_numbers(payoffs), payoffs.shape[1]
    return [f"({', '.join(amounts[at : at + players])})" for at in range(0, len(amounts), players)]


def write_lottery(steps: list[str], probabilities: Numbers) -> str:
    if len(steps) == 1:
        return steps[0]
    branches = (f"{p} -> {step}" for p, step in zip(write_numbers(probabilities), steps, strict=True))
    return f"chance {{ {'; '.join(branches)} }}"


def objective_lines(objective: Objective) -> Iterator[str]:
    yield "average" if objective.average else f"discount {write_number(objective.discount)}"
    if objective.minimize:
        yield "minimize"
    if objective.horizon is not None:
        yield f"horizon {objective.horizon}"


def policy_lines(model: Model, patterns: Sequence[str]) -> Iterator[str]:
    """The model's policies, given the pattern that matches each point alone."""
    labels = list(map(write_name, model.labels))
    for name, policy in model.policies.items():
        yield from ["", f"policy {write_label(name)} {{"]
        for point, pattern in enumerate(patterns):
            # A point that the policy does not cover has NaN, which is not above 0.
            if taken := [choice for choice in model.choices(point) if policy[choice] > 0]:
                step = write_lottery([labels[model.choice_label[choice]] for choice in taken], policy[taken])
                yield f"{INDENT}{pattern} -> {step}"
        yield "}"


def is_simultaneous(game: GameTree) -> bool:
    """Whether the tree says no more than a payoff table: some players move once each, seeing nothing."""
    if len(set(game.infoset_player.tolist())) < len(game.points):
        return False
    widths = np.cumprod([1, *np.diff(game.choice_start)], dtype=float)
    if widths.sum() != game.node_count:
        return False
    return np.array_equal(game.node_infoset, np.repeat([*range(len(game.points)), game.END], widths.astype(int)))
