"""Widening a long, thin search.

Where one argument keeps counting up or down, as in a queue, the calls further along are guessed and tried on
columns. Only those that the present ones are seen to reach join the model, so a wrong guess costs only time.
"""

from __future__ import annotations

import math

import numpy as np

from gdl.builder.columns.kinds import LARGEST, Array, Unfit, column, integers, take
from gdl.builder.graph.calls import Call, Calls
from gdl.builder.graph.walk import GraphWalk
from gdl.builder.limits import Fault
from gdl.builder.rules import Rule
from gdl.builder.values import Values
from gdl.diagnostics import GdlError
from gdl.model.arrays import starts_of

PATIENCE = 256
"""How many calls are taken from thin levels before the first guess."""
SAMPLE = 96
FEWEST_GUESSES, MOST_GUESSES = 256, 1 << 15
Guess = tuple[Rule, Values, int]
"""A rule, columns of arguments, and their length."""


class Lookahead:
    def __init__(self, walk: GraphWalk, calls: Calls) -> None:
        self.walk, self.calls = walk, calls
        self.wait = self.patience = PATIENCE
        self.guesses = FEWEST_GUESSES

    def widen(self, done: int) -> int:
        """Perhaps add calls that those from `done` lead to. Returns how many steps the furthest is from them."""
        self.wait -= len(self.calls) - done
        if self.wait > 0:
            return 0
        count = len(self.calls)
        recent = self.calls.rows(max(done - SAMPLE, 0), count)
        try:
            with self.walk.program.on_trial():
                found, depth = self._try(_extrapolated(recent, self.guesses), recent[done - count :])
        except (Unfit, Fault, GdlError):
            found, depth = [], 0
        for guess in found:
            self.calls.expect_repeats()
            self.calls.number_all(*guess)
        if 8 * (len(self.calls) - count) > self.guesses:
            self.wait, self.guesses = 0, min(4 * self.guesses, MOST_GUESSES)
        else:
            self.wait = self.patience = 2 * self.patience if self.guesses == FEWEST_GUESSES else self.patience
            self.guesses = FEWEST_GUESSES
        return depth

    def _try(self, guesses: list[Guess], frontier: list[Call]) -> tuple[list[Guess], int]:
        trial, calls = self.walk.trial(self.calls)
        ids = [calls.number_all(*guess) for guess in guesses]
        count = len(calls)
        calls.expect_repeats()
        for (rule, arguments, size), own in zip(guesses, ids, strict=True):
            trial.expand(rule, own, arguments, size)
        source = trial.choices.array("vertex")[trial.branches.array("choice")]
        seeds = [number for number in (calls.number(*call) for call in frontier) if number < count]
        steps = _distances(seeds, source, calls.vertex(trial.branches.array("target")), count)
        found = []
        for (rule, arguments, _), own in zip(guesses, ids, strict=True):
            rows = np.flatnonzero(steps[own] > 0)
            if len(rows):
                found.append((rule, take(arguments, rows[np.argsort(steps[own[rows]], kind="stable")]), len(rows)))
        return found, int(steps.max(initial=0))


def _distances(seeds: list[int], source: Array, target: Array, count: int) -> Array:
    """The steps from the seeds to each call below `count`, or -1."""
    inside = (source >= 0) & (target >= 0) & (target < count) & (source != target)
    pairs = np.sort(source[inside] * np.int64(count) + target[inside])
    source, target = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], count)
    starts, targets = starts_of(np.bincount(source, minlength=count)).tolist(), target.tolist()
    steps, queue = [-1] * count, list(seeds)
    for call in seeds:
        steps[call] = 0
    for call in queue:
        for other in targets[starts[call] : starts[call + 1]]:
            if steps[other] < 0:
                steps[other] = steps[call] + 1
                queue.append(other)
    return np.array(steps)


def _extrapolated(recent: list[Call], guesses: int) -> list[Guess]:
    """For each rule, its busiest whole-number argument counted further, with each mix of the others seen so far."""
    by_rule: dict[Rule, list[Values]] = {}
    for rule, arguments in recent:
        by_rule.setdefault(rule, []).append(arguments)
    found = []
    for rule, rows in by_rule.items():
        seen = list(zip(*rows, strict=True))
        whole = [k for k, values in enumerate(seen) if all(type(v) is int and abs(v) < LARGEST >> 20 for v in values)]
        counter = max(whole, key=lambda k: len(set(seen[k])), default=None)
        if counter is None or seen[counter][0] == seen[counter][-1]:
            continue
        values = seen[counter]
        stride = math.gcd(*[value - values[0] for value in values]) * (1 if values[-1] > values[0] else -1)
        mixes = list(dict.fromkeys(row[:counter] + row[counter + 1 :] for row in rows))
        mix = np.tile(np.arange(len(mixes)), length := guesses // len(mixes) + SAMPLE)
        columns = [column(mix, table) for table in zip(*mixes, strict=True)]
        columns.insert(counter, integers((values[0] + stride * np.arange(length)).repeat(len(mixes))))
        found.append((rule, tuple(columns), len(mix)))
    return found
