"""What every learner that plays episodes shares: its memory, and the way from a model to a result."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Protocol

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl.diagnostics import usage_error
from gdl.learning.episodes import health
from gdl.learning.episodes.curves import curves_of, estimate, schedule
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.problems import BAD_RULE, TOO_MUCH_MEMORY
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.streams import RUN, new_runs
from gdl.learning.episodes.training import Loop, Training
from gdl.learning.learner import Context, Learner
from gdl.learning.result import Result
from gdl.model.arrays import Floats
from gdl.model.views import ByChoice, ByPoint
from gdl.text import counted

MOST_BYTES = 4 * 10**9
MOST_EPISODES = 10**15
"""Counts are kept in floats, which are exact up to here."""
CACHE_LINE = 64
BLOCK = 1 << 18
"""How many numbers are measured at once."""
Records = NDArray[np.void]


class Judge(Protocol):
    """Reads and scores what a block of runs has learnt."""

    steps: float
    """Roughly the work of scoring one run."""

    def policies(self, memory: Records, runs: Records) -> Floats:
        """Runs × choices."""

    def scores(self, memory: Records, runs: Records, policies: Floats, final: bool) -> dict[str, Floats]:
        """Metrics for each run. In the end, also `start_value` and any arrays of runs × points."""

    def notes(self, runs: Records) -> list[str]: ...


@attrs.frozen
class EpisodeLearner(Learner):
    """The options and the methods here run in Python. The static methods of a subclass are compiled."""

    random = True
    memory: ClassVar[Mapping[str, float]] = {}
    """The fields of each record, with their first values."""
    _default_runs: ClassVar[int]
    _default_episodes: ClassVar[int]

    def initial_memory(self, layout: Layout) -> Mapping[str, ArrayLike]:
        """Each field's first value: a number, one for each record, or a row of numbers for each record."""
        return self.memory

    def settings(self, model: Any) -> Mapping[str, Any]:
        """What the rules read from `opt`: the options, unless this is extended."""
        return attrs.asdict(self, recurse=False)

    def measure(self, layout: Layout, memory: Records) -> Mapping[str, Floats]:
        """The learner's own curves, from runs × records: for each run a number, or a number for each choice."""
        return {}

    def report(self, layout: Layout, memory: Records) -> Mapping[str, Any]:
        """More keys for the result, from the runs × records at the end."""
        return {}

    def _layout(self, model: Any) -> Layout:
        return Layout(model)

    @abstractmethod
    def _prepare(self, layout: Layout, rules: Callable[..., Rules]) -> tuple[Loop, Judge]: ...

    def run(self, model: Any, context: Context) -> Result:
        layout = self._layout(model)
        first = self._first_memory(layout)

        def rules(decisive: str | None, **functions: Any) -> Rules:
            fields = first.dtype.names or ()
            if not fields or (decisive and (decisive not in fields or first[decisive].ndim > 1)):
                message = f"the memory of {type(self).__name__} needs a number called `{decisive or 'weight'}`"
                raise BAD_RULE.error(None, message, "add it to `memory`: the policy is read from it")
            return Rules(functions, self.settings(model), fields, decisive, context.debug)

        loop, judge = self._prepare(layout, rules)
        count, episodes = self._sizes(layout, first, loop, context)
        training = Training(loop, _copies(first, count), new_runs(context.seed, count), context)
        return _Study(self, layout, judge, training).result(episodes)

    def _first_memory(self, layout: Layout) -> Records:
        declared = self.initial_memory(layout)
        try:
            values = {name: np.asarray(value, float) for name, value in declared.items()}
            first = np.empty(layout.size, [(name, float, value.shape[1:]) for name, value in values.items()])
            for name, value in values.items():
                first[name] = value
        except (AttributeError, TypeError, ValueError) as error:
            message = f"the memory of {type(self).__name__} must map names to numbers: {error}"
            raise BAD_RULE.error(None, message, 'write, for example, memory = {"weight": 1.0}') from error
        return first

    def _sizes(self, layout: Layout, first: Records, loop: Loop, context: Context) -> tuple[int, int]:
        """The numbers of runs and episodes. The defaults take about a second."""
        model = layout.model
        each = first.nbytes + 8 * (len(model.choice_label) + 16) + RUN.itemsize
        runs = context.runs or (1 if context.debug else max(1, min(self._default_runs, 10**8 // each)))
        if runs * each > MOST_BYTES and runs > 1:
            message = f"{runs:,} runs need {runs * each / 1e9:,.1f} GB, and the limit is {MOST_BYTES / 1e9:g} GB"
            fix = f"ask for at most {counted(max(1, MOST_BYTES // each), 'run')}, and use other seeds for more"
            raise TOO_MUCH_MEMORY.error(model.span, message, fix)
        affordable = (10**4 if context.debug else 10**8) / (min(runs, self._default_runs) * max(loop.steps, 1))
        episodes = context.episodes or min(self._default_episodes, 10 ** max(1, int(math.log10(affordable))))
        if episodes > MOST_EPISODES:
            raise usage_error(f"{episodes:,} episodes are too many to count exactly", "ask for at most 1e15")
        return runs, episodes


def _copies(first: Records, count: int) -> Records:
    """Runs × records. They start at a cache line, so that a small menu need not straddle two."""
    room = np.empty(count * first.nbytes + CACHE_LINE, np.uint8)
    rows = room[-room.ctypes.data % CACHE_LINE :][: count * first.nbytes].reshape(count, first.nbytes)
    rows[:] = first.view(np.uint8)  # far quicker than field by field
    return rows.view(first.dtype)


@attrs.frozen
class _Study:
    """Trains, and measures on the way."""

    learner: EpisodeLearner
    layout: Layout
    judge: Judge
    training: Training

    def result(self, episodes: int) -> Result:
        runs, model = self.training.runs, self.layout.model
        plan = schedule(episodes, len(runs), self.training.loop.steps, self.judge.steps)
        points, interrupted = {}, False
        policies = np.empty((len(runs), len(model.choice_label)))
        try:
            for checkpoint in plan.checkpoints:
                self._advance(checkpoint, episodes)
                found, _ = self._measure(plan.runs, None)
                points[checkpoint] = {name: estimate(samples) for name, samples in found.items()}
            self._advance(episodes, episodes)
            found, sums = self._measure(len(runs), policies)
        except KeyboardInterrupt:
            if not runs["played"].any():
                raise
            interrupted = True
            found, sums = self._measure(len(runs), policies)

        start_value, policy = found.pop("start_value"), sums.pop("policy")
        least, most = int(runs["played"].min()), int(runs["played"].max())
        reached = math.ceil(runs["played"].mean()) if interrupted else episodes
        points[reached] = last = {name: estimate(samples) for name, samples in found.items()}
        metrics = [name for name in found if found[name].ndim == 1]
        curves = curves_of(points) if found else {}
        for name in found.keys() - metrics:
            curves[name]["labels"] = [
                f"{model.points[p]}: {model.action_name(c)}" for c, p in enumerate(model.choice_point)
            ]

        notes = self.judge.notes(runs)
        if least < most:
            notes.append(f"The runs were stopped after {least:,} to {most:,} episodes.")
        if plan.runs < len(runs) and plan.checkpoints and found:
            notes.append(f"Before their last point, the curves follow the first {counted(plan.runs, 'run')}.")
        memory = self.training.memory
        each_run = {name: memory[name] for name in memory.dtype.names or ()} | found
        each_run |= {"policy": policies, "start_value": start_value, "episodes": runs["played"]}
        return Result(
            policy=ByChoice(model, policy / len(runs)),
            start_value=estimate(start_value)["mean"],
            metrics={name: last[name] for name in metrics},
            curves=curves,
            episodes=reached,
            runs=len(runs),
            extra={
                **self.learner.report(self.layout, memory),
                **{name: ByPoint(model, total / len(runs)) for name, total in sums.items()},
                **({"steps": int(runs["steps"].sum())} if runs["steps"].any() else {}),
            },
            notes=notes,
            each_run=each_run,
            interrupted=interrupted,
        )

    def _advance(self, target: int, total: int) -> None:
        self.training.advance(target, total)
        health.require_unstuck(self.layout, self.training.loop.rules, self.training.memory, self.training.runs)

    def _measure(self, count: int, kept: Floats | None) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """Arrays with a row for each of the first runs, and sums over those runs. `kept` takes the last policies."""
        training, rules = self.training, self.training.loop.rules

        def measure(block: slice) -> tuple[dict[str, Floats], dict[str, Floats]]:
            memory, runs = training.memory[block], training.runs[block]
            health.require_sound(self.layout, rules, memory, runs, block.start)
            policies = self.judge.policies(memory, runs)
            rows, sums = self.judge.scores(memory, runs, policies, kept is not None), {}
            if kept is not None:
                kept[block] = policies
                wide = [name for name in rows if rows[name].ndim > 1 and name != "start_value"]
                sums = {"policy": policies.sum(axis=0)} | {name: rows.pop(name).sum(axis=0) for name in wide}
            return rows | self._own_measures(memory), sums

        # Sums are added block by block, so the blocks must not depend on the number of threads.
        size = max(8, BLOCK // max(self.layout.size, len(self.layout.model.choice_label), 1))
        blocks = (slice(first, min(first + size, count)) for first in range(0, count, size))
        rows, sums = zip(*training.map(measure, blocks, count * self.judge.steps), strict=True)
        return (
            {name: np.concatenate([block[name] for block in rows]) for name in rows[0]},
            {name: np.sum([block[name] for block in sums], axis=0) for name in sums[0]},
        )

    def _own_measures(self, memory: Records) -> dict[str, Floats]:
        found = {name: np.asarray(rows) for name, rows in self.learner.measure(self.layout, memory).items()}
        by_run, by_choice = (len(memory),), (len(memory), len(self.layout.model.choice_label))
        for name, rows in found.items():
            if rows.shape not in (by_run, by_choice):
                message = f"`measure` gave `{name}` the shape {rows.shape}, not {by_run} or {by_choice}"
                raise BAD_RULE.error(None, message, "give a number for each run, or runs × choices")
        return found
