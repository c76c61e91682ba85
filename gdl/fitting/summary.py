"""Fits as a ranking, a table of estimates, and what the reader must know about them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gdl.fitting.fits import Fit
from gdl.learning.result import Table
from gdl.report.precision import UNKNOWN, Numeral
from gdl.report.terminal import Block, cell_text
from gdl.text import counted, listed, show_number

FEW_CLUSTERS = 10
_STATUS = {"bound": "at its bound", "limit": "in the limit", "flat": "flat", "confounded": "confounded"}


def fit_blocks(fits: Sequence[Fit]) -> list[Block]:
    observed = fits[0]._observed
    plays = observed.plays
    heading = f"fit: {counted(len(observed), 'choice')} by {counted(len(plays.subjects), 'subject')}"
    heading += f" in {counted(len(plays.sessions), 'session')}"
    heading += f" and {len(plays.games):,} treatments" if len(plays.games) > 1 else ""
    ranked = sorted(zip(names_of(fits), fits, strict=True), key=lambda pair: pair[1].bic)
    blocks: list[Block] = [heading, _ranking(ranked, observed.random_log_likelihood)]
    if rows := [[name, option, *_cells(each)] for name, fit in ranked for option, each in fit.estimates.items()]:
        blocks.append(Table(["learner", "option", "estimate", "se", "95% interval"], rows))
    return [*blocks, *(note for name, fit in ranked for note in _notes(name, fit)), *_about_errors(fits)]


def names_of(fits: Sequence[Fit]) -> list[str]:
    """A learner that is there twice is told apart by the options that are held."""
    names = [fit.learner for fit in fits]
    return [
        f"{fit.learner} ({_held(fit)})" if names.count(fit.learner) > 1 and fit.held else fit.learner for fit in fits
    ]


def _held(fit: Fit) -> str:
    return listed(f"{option}={cell_text(fit.options[option])}" for option in fit.held)


def _ranking(ranked: Sequence[tuple[str, Fit]], random: float) -> Table:
    scores = [(name, len(fit.free), fit.log_likelihood, fit.aic, fit.bic) for name, fit in ranked]
    scores.append(("random play", 0, random, -2 * random, -2 * random))
    scores.sort(key=lambda row: row[-1])
    rows = [[name, free, *(Numeral(f"{round(each, 2) + 0.0:.2f}") for each in rest)] for name, free, *rest in scores]
    return Table(["learner", "free options", "log-likelihood", "AIC", "BIC"], rows, "Best first, by BIC")


def _cells(estimate: Mapping[str, Any]) -> list[Any]:
    """Numbers stop at the second digit of the standard error, or where the interval shows that to be too small."""
    value, error, status = estimate["value"], estimate["se"], estimate["status"]
    if status in ("flat", "confounded"):
        return [Numeral(UNKNOWN), None, _STATUS[status]]
    if error is None:
        ends = [show_number(end, 4 if end == value else 2) for end in estimate["interval"] or ()]
        remarks = filter(None, [" to ".join(ends), _STATUS.get(status)])
        return [Numeral(show_number(value, 4)), None, ", ".join(remarks)]
    width = estimate["interval"][1] - estimate["interval"][0]
    places = min(_places(error), _places(width / 10), _places(value) + 5)
    low, high = (_rounded(end, min(places, _places(end - value) + 1)) for end in estimate["interval"])
    return [_rounded(value, places), _rounded(error, places), f"{low} to {high}"]


def _places(number: float) -> int:
    """How many decimal places show two digits of it."""
    return 1 - math.floor(math.log10(abs(number))) if 0 < abs(number) < math.inf else 15


def _rounded(number: float, places: int) -> Numeral:
    """One that is smaller than the last place keeps a digit, lest it be taken for 0."""
    if not number or not math.isfinite(number):
        return Numeral(show_number(number))
    digits = max(math.floor(math.log10(abs(number))) + places + 1, 1)
    if places < 0 or abs(number) < 1e-5 or abs(number) < 10.0**-places:
        rounded = float(f"{number:.{min(digits, 6)}g}")
        return Numeral(f"{rounded:g}")  # 200, not 2e+02
    return Numeral(f"{number:.{places}f}")


def _notes(name: str, fit: Fit) -> Iterator[str]:
    def having(status: str) -> list[str]:
        return [option for option, estimate in fit.estimates.items() if estimate["status"] == status]

    if fit.held:
        yield f"{name}: held at {_held(fit)}."
    if fit.log_likelihood == -math.inf:
        yield f"{fit.warnings[-1].message}."
    for option in having("limit"):
        limit = show_number(fit.estimates[option]["value"])
        yield f"{name}: the likelihood rises as {option} goes to {limit}, so no value is best."
    if flat := having("flat"):
        yield f"{name}: the likelihood is flat in {listed(flat)}, so the data do not tell {_them(flat)}."
    if confounded := having("confounded"):
        yield f"{name}: the likelihood is flat in a combination of {listed(confounded)}. Hold one fixed with -o."


def _them(options: Sequence[str]) -> str:
    return "their values" if len(options) > 1 else "its value"


def _about_errors(fits: Sequence[Fit]) -> Iterator[str]:
    if not any(estimate["interval"] for fit in fits for estimate in fit.estimates.values()):
        return
    clusters = fits[0]._clusters
    degrees = f"{counted(clusters.count - 1, 'degree')} of freedom"
    yield f"Standard errors are clustered by {clusters.by}, and intervals use Student's t with {degrees}."
    if clusters.count < FEW_CLUSTERS:
        yield f"With only {counted(clusters.count, clusters.by)}, ± 2 se would be too narrow: use the intervals."
