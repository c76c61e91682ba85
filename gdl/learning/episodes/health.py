"""Stop a run whose memory can no longer be played from, and name the place."""

from typing import Any

import numpy as np

from gdl.diagnostics import GdlError, Note
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.problems import BAD_CHOICE, BAD_MEMORY
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.sampling import LARGEST_TOTAL, first_unplayable, weights_from_logs
from gdl.model.arrays import Floats
from gdl.text import counted, listed, show_number


def bad_choice(layout: Layout, rules: Rules, record: int) -> GdlError:
    menu = layout.menu[record]
    last = layout.start[menu + 1] - layout.start[menu] - 1
    message = f"`choose` did not return a position from 0 to {last} {layout.describe(menu)}"
    return BAD_CHOICE.error(rules.place("choose"), message, "return the position of one of `actions`")


def bad_probabilities(layout: Layout, rules: Rules, menu: int, stated: Floats) -> GdlError:
    message = f"`probabilities` gave {listed(map(show_number, stated))} {layout.describe(menu)}"
    return BAD_CHOICE.error(rules.place("probabilities"), message, "fill `into` with numbers from 0 to 1 that sum to 1")


def require_sound(layout: Layout, rules: Rules, memory: Any, runs: Any, first_run: int) -> None:
    """Check the field that the policy is read from, in a block of runs."""
    if rules.decisive == "weight":
        if (found := first_unplayable(layout.start, memory["weight"])) is None:
            return
        row, menu = found
    elif rules.decisive == "log_weight":
        if (found := first_unplayable(layout.start, weights_from_logs(layout.start, memory["log_weight"]))) is None:
            return
        row, menu = found
    elif rules.decisive and not (finite := np.isfinite(memory[rules.decisive])).all():
        row, record = np.argwhere(~finite)[0]
        menu = layout.menu[record]
    else:
        return
    records = np.arange(layout.start[menu], layout.start[menu + 1])
    numbers = memory[rules.decisive][row, records]
    worst = np.argsort(np.isfinite(numbers) & (numbers >= 0), kind="stable")[:4]
    shown = listed(f"{layout.name(records[position])} {show_number(numbers[position])}" for position in worst)
    if np.isnan(numbers).any():
        fault, fix = "include NaN", "look in the rule for 0 / 0, a mean of no actions, or a log or root of a negative"
    elif rules.decisive == "log_weight" and np.isneginf(numbers).all():
        fault, fix = "are all -inf", "keep one of them finite"
    elif sum(map(abs, numbers.tolist())) >= LARGEST_TOTAL:
        fault, fix = "overflow", "look for a division by 0 in the rule, or scale the numbers down"
    elif numbers.any():
        fault, fix = "include a negative one", "keep each at 0 or more; negative payoffs need a shift or a floor"
    else:
        fault, fix = "are all zero", "keep one above 0, for instance with a floor"
    when = f"after {counted(int(runs['played'][row]), 'episode')} of run {first_run + row + 1:,}"
    message = f"the {rules.decisive}s {layout.describe(menu)} {fault} {when}: {shown}"
    notes = [Note("the rule is here", span)] if (span := rules.place("update")) else []
    raise BAD_MEMORY.error(layout.place(menu), message, fix, notes)
