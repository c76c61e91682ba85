"""The one rule for probabilities, whichever file or call they come from."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from gdl.diagnostics import Diagnostic, Problem, Span
from gdl.model.arrays import Number
from gdl.text import show_number

NEARLY_ZERO = 1e-12
SILENT_GAP = Fraction(1, 10**9)
LARGEST_GAP = Fraction(1, 10**5)

_COIN = "game\nplayers A\nstart chance {{ heads: {} -> (1); tails: {} -> (2) }}\n"
NEGATIVE_PROBABILITY = Problem(
    "M002",
    "negative-probability",
    "A probability is below 0.",
    bad=_COIN.format("1.5", "-0.5"),
    good=_COIN.format("0.5", "0.5"),
)
PROBABILITY_SUM = Problem(
    "M003",
    "probability-sum",
    "A lottery's probabilities are more than 1e-5 from summing to 1.",
    bad=_COIN.format("1/2", "1/3"),
    good=_COIN.format("1/2", "_"),
)
ROUNDED_PROBABILITIES = Problem(
    "M004",
    "rounded-probabilities",
    "A lottery's probabilities miss 1 by more than 1e-9, and were rescaled.",
    severity="warning",
    bad=_COIN.format("0.333333", "0.666666"),
    good=_COIN.format("1/3", "2/3"),
)


def checked_lottery(
    probabilities: Sequence[Number],
    span: Span | None,
    warn: Callable[[Diagnostic], object],
    subject: str = "the probabilities",
) -> list[Number]:
    """Probabilities that are not negative and sum to 1, rescaled if they only nearly did."""
    chances: list[Any] = [0 if isinstance(p, float) and -NEARLY_ZERO <= p < 0 else p for p in probabilities]
    for p in chances:
        if p < 0:
            message = f"{subject} include {_show(p)}, which is negative"
            raise NEGATIVE_PROBABILITY.error(span, message, "make each one lie between 0 and 1")
    total: Any = sum(chances)
    if total == 1:
        return chances
    message = f"{subject} sum to {_show(total)}, not 1"
    if not abs(total - 1) <= LARGEST_GAP:
        fix = f"add {_show(1 - total)}" if total < 1 else f"take away {_show(total - 1)}"
        raise PROBABILITY_SUM.error(span, message, fix)
    if abs(total - 1) > SILENT_GAP:
        warn(ROUNDED_PROBABILITIES.at(span, f"{message}, so they were rescaled", "write fractions, such as 1/3"))
    return [p / total for p in chances]


def _show(number: Number) -> str:
    """A short fraction with its decimal; a decimal alone where it says it all."""
    if not -1e300 < number < 1e300:
        return "a huge number"
    decimal = show_number(float(number), 10)
    if isinstance(number, Fraction) and 1 < number.denominator < 1000:
        return f"{decimal} ({number})" if Fraction(decimal) == number else str(number)
    return decimal
