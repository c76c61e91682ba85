"""Widening a long, thin search.

Where one argument keeps counting up or down, as in a queue, the states further along are guessed and tried on
columns. Only those that the present ones are seen to reach join the model, so a wrong guess costs only time.
"""

from __future__ import annotations

import math

import numpy as np

from gdl.builder.columns import LARGEST, Array, Unfit, column, integers, take
from gdl.builder.limits import Fault
from gdl.builder.mdps.batch import Batch
from gdl.builder.mdps.states import Call, States
from gdl.builder.mdps.store import sort
from gdl.builder.program import Program
from gdl.builder.steps import Rule
from gdl.builder.values import Env
from gdl.diagnostics import GdlError
from gdl.model.arrays import starts_of

PATIENCE = 128
"""How many thin levels pass before the first guess."""
SAMPLE = 96
FEWEST_GUESSES, MOST_GUESSES = 256, 1 << 15
Guess = tuple[Rule, Env, int]
"""A rule, columns of arguments, and their length."""


class Scout:
    def __init__(self, program: Program, states: States) -> None:
        self.program, self.states = program, states
        self.wait = self.patience = PATIENCE
        self.guesses = FEWEST_GUESSES

    def look_ahead(self, done: int) -> int:
        """Perhaps add states that those from `done` lead to. Returns how many steps the furthest is from them."""
        self.wait -= 1
        if self.wait > 0:
            return 0
        count, meter, warnings = len(self.states), self.program.meter, dict(self.program.warnings)
        recent, room = self.states.calls(max(done - SAMPLE, 0), count), meter.room
        try:
            found, depth = self._try(_extrapolated(recent, self.guesses), recent[done - count :])
        except (Unfit, Fault, GdlError):
            found, depth = [], 0
        self.program.warnings, meter.room = warnings, room
        for guess in found:
            self.states.number_all(*guess)
        if 8 * (len(self.states) - count) > self.guesses:
            self.wait, self.guesses = 0, min(4 * self.guesses, MOST_GUESSES)
        else:
            self.wait = self.patience = 2 * self.patience if self.guesses == FEWEST_GUESSES else self.patience
            self.guesses = FEWEST_GUESSES
        return depth

    def _try(self, guesses: list[Guess], frontier: list[Call]) -> tuple[list[Guess], int]:
        if not guesses:
            raise Unfit
        trial = States(self.program.meter)
        ids = [trial.number_all(*guess) for guess in guesses]
        count, sources, targets = len(trial), [], []
        for (rule, arguments, _), own in zip(guesses, ids, strict=True):
            batch = Batch(self.program, rule, own, arguments, 0)
            outcomes, reached = batch.outcomes(trial)
            if outcomes:
                owner = np.concatenate([states for states, _, _ in batch.choices], dtype=np.int64)
                sources.append(owner[np.concatenate([choice for choice, _, _ in outcomes])])
                targets += reached
        if not sources:
            raise Unfit
        seeds = [state for state in (trial.number(*call) for call in frontier) if state < count]
        steps = _distances(seeds, np.concatenate(sources), np.concatenate(targets), count)
        found = []
        for (rule, arguments, _), own in zip(guesses, ids, strict=True):
            rows = np.flatnonzero(steps[own] > 0)
            if len(rows):
                found.append((rule, take(arguments, rows[np.argsort(steps[own[rows]], kind="stable")]), len(rows)))
        return found, int(steps.max(initial=0))


def _distances(seeds: list[int], source: Array, target: Array, count: int) -> Array:
    """The steps from the seeds to each state below `count`, or -1."""
    inside = target < count
    source, order = sort(source[inside])
    starts, targets = starts_of(np.bincount(source, minlength=count)).tolist(), target[inside][order].tolist()
    steps, queue = [-1] * count, list(seeds)
    for state in seeds:
        steps[state] = 0
    for state in queue:
        for other in targets[starts[state] : starts[state + 1]]:
            if steps[other] < 0:
                steps[other] = steps[state] + 1
                queue.append(other)
    return np.array(steps)


def _extrapolated(recent: list[Call], guesses: int) -> list[Guess]:
    """For each rule, its busiest whole-number argument counted further, with each mix of the others seen so far."""
    by_rule: dict[Rule, list[Env]] = {}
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
