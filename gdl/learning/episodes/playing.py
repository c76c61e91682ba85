"""How a rule in a game would play next: by the probabilities that it states, or by asking it many times."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from gdl.jit.intrinsics import window
from gdl.jit.kernels import Kernel
from gdl.learning.episodes import health
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.sampling import shares, weights_from_logs
from gdl.learning.episodes.study import Records
from gdl.model.arrays import Floats, Ints

SLACK = 1e-9
"""How far stated probabilities may sum from 1."""


def states_probabilities(rules: Rules) -> bool:
    return bool(rules.decisive) or "probabilities" in rules.functions


@attrs.frozen(eq=False)
class Playing:
    """Both methods take a block of runs, leave it unchanged, and give runs × records of probabilities."""

    layout: Layout
    rules: Rules
    opt: np.void

    def stated(self, memory: Records, runs: Records) -> Floats:
        start = self.layout.start
        if self.rules.decisive == "weight":
            return shares(start, memory["weight"])
        if self.rules.decisive:
            return shares(start, weights_from_logs(start, memory["log_weight"]))
        stated = np.zeros(memory.shape)
        if (wrong := self._call(self._stating, memory, runs.copy(), stated.reshape(-1))) >= 0:
            run, record = divmod(wrong, self.layout.size)
            menu = self.layout.menu[record]
            raise health.bad_probabilities(self.layout, self.rules, menu, stated[run, record : start[menu + 1]])
        return stated

    def tally(self, memory: Records, runs: Records, draws: int) -> Floats:
        runs, tallies = runs.copy(), np.zeros(memory.shape)
        runs["stream"] = ~runs["stream"]  # apart from the one that it will play with
        if (record := self._call(self._asking, memory, runs, draws, tallies)) >= 0:
            raise health.bad_choice(self.layout, self.rules, record)
        return tallies / draws

    def _call(self, loop: Kernel[Any], memory: Records, *others: Any) -> int:
        arguments = self.layout.start.astype(np.int64), memory.flatten(), *others, self.opt
        call = self.rules.runnable(loop, arguments)
        try:
            return int(call(*arguments))
        except Exception as error:
            raise self.rules.blame(error) from error

    @cached_property
    def _asking(self) -> Kernel[Any]:
        return Kernel(_ask).bind(**self.rules.kernels())

    @cached_property
    def _stating(self) -> Kernel[Any]:
        return Kernel(_state).bind(**self.rules.kernels())


# Bound for each learner.
choose: Any = None
probabilities: Any = None


def _ask(start: Ints, memory: Any, runs: Any, draws: int, tallies: Floats, opt: Any) -> int:
    """Count what `choose` answers. Returns the first record of a menu where it answered wrongly, else -1."""
    for number in range(len(runs)):
        for menu in range(len(start) - 1):
            actions = window(memory, number * start[-1] + start[menu], start[menu + 1] - start[menu])
            for _ in range(draws):
                chosen = choose(actions, runs[number], opt)
                if not 0 <= chosen < len(actions):
                    return int(start[menu])
                tallies[number, start[menu] + chosen] += 1
    return -1


def _state(start: Ints, memory: Any, runs: Any, stated: Floats, opt: Any) -> int:
    """Collect what `probabilities` gives. Returns the first place in `stated` of a wrong answer, else -1."""
    for number in range(len(runs)):
        for menu in range(len(start) - 1):
            first, width = number * start[-1] + start[menu], start[menu + 1] - start[menu]
            into = window(stated, first, width)
            probabilities(window(memory, first, width), into, opt, runs[number])
            if not is_distribution(into):
                return int(first)
    return -1


def is_distribution(numbers: Floats) -> bool:
    total = 0.0
    for number in numbers:
        total += number if number >= 0 else np.nan
    return abs(total - 1) <= SLACK
