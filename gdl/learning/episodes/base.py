"""What every learner that plays episodes shares: its memory, and the way from a model to a result."""

from __future__ import annotations

import inspect
import math
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl.diagnostics import usage_error
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.problems import BAD_RULE, TOO_MUCH_MEMORY
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.signatures import Signature
from gdl.learning.episodes.streams import new_runs
from gdl.learning.episodes.study import Records, Scorer, Study
from gdl.learning.episodes.training import Loop, Training
from gdl.learning.learner import Context, Learner
from gdl.learning.result import Result
from gdl.model.arrays import Floats
from gdl.text import counted

MOST_BYTES = 4 * 10**9
MOST_EPISODES = 10**15
"""Counts are kept in floats, which are exact up to here."""
DEFAULT_EPISODES = 10**5
CACHE_LINE = 64


@attrs.frozen
class EpisodeLearner(Learner):
    """The options and the methods here run in Python. The static methods of a subclass are compiled."""

    random = True
    memory: ClassVar[Mapping[str, float]] = {}
    """The fields of each record, with their first values."""
    run_memory: ClassVar[Mapping[str, ArrayLike]] = {}
    """Numbers and arrays that last for a whole run, with their first values. A rule finds them as fields of `run`."""
    _default_runs: ClassVar[int]
    _signatures: ClassVar[Mapping[str, Signature]]

    def initial_memory(self, layout: Layout) -> Mapping[str, ArrayLike]:
        """Each field's first value: a number, one for each record, or a row of numbers for each record."""
        return self.memory

    def initial_run_memory(self, layout: Layout) -> Mapping[str, ArrayLike]:
        """The first value of each of the run's own fields. They hold floats, unless given as NumPy integers."""
        return self.run_memory

    def settings(self, model: Any) -> Mapping[str, Any]:
        """What the rules read from `opt`: the options, unless this is extended."""
        return attrs.asdict(self, recurse=False)

    def measure(self, layout: Layout, memory: Records) -> Mapping[str, Floats]:
        """The learner's own curves, from runs × records: for each run a number, or a number for each choice."""
        return {}

    def report(self, layout: Layout, memory: Records) -> Mapping[str, Any]:
        """More keys for the result, from the runs × records at the end."""
        return {}

    def notes(self, layout: Layout) -> list[str]:
        """Sentences to print with the result, such as the number that an option's default came to."""
        return []

    def _typical_steps(self, model: Any, loop: Loop) -> float:
        """Of an episode, for the default number of episodes."""
        return loop.steps

    def _layout(self, model: Any) -> Layout:
        return Layout(model)

    @abstractmethod
    def _prepare(self, layout: Layout, rules: Callable[..., Rules]) -> tuple[Loop, Scorer]: ...

    def run(self, model: Any, context: Context) -> Result:
        layout = self._layout(model)
        first, kept = self._first_memory(layout), self._first_run_memory(layout)

        def rules(decisive: str | None, **functions: Any) -> Rules:
            fields = first.dtype.names or ()
            if not fields or (decisive and (decisive not in fields or first[decisive].ndim > 1)):
                message = f"the memory of {type(self).__name__} needs a number called `{decisive or 'weight'}`"
                raise BAD_RULE.error(None, message, "add it to `memory`: the policy is read from it")
            settings, module = self.settings(model), type(self).__module__
            return Rules(functions, self._signatures, settings, fields, decisive, context.debug, list(kept), module)

        loop, scorer = self._prepare(layout, rules)
        loop = attrs.evolve(loop, run=self._run_record(loop.run, kept))
        count, episodes = self._sizes(layout, first, loop, context)
        seats = new_runs(context.seed, count * loop.seats, loop.run).reshape(count, loop.seats)
        for name, value in kept.items():
            seats[name] = value
        training = Training(loop, _copies(first if loop.order is None else first[loop.order], count), seats, context)
        study = Study(
            layout, scorer, training, _offering_runs(self.measure, layout), _offering_runs(self.report, layout)
        )
        result = study.result(episodes)
        return attrs.evolve(result, notes=[*self.notes(layout), *result.notes])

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

    def _first_run_memory(self, layout: Layout) -> dict[str, NDArray[Any]]:
        declared, kept = self.initial_run_memory(layout), {}
        try:
            for name, value in declared.items():
                is_whole = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "iub"
                kept[name] = np.asarray(value, None if is_whole else float)
        except (AttributeError, TypeError, ValueError) as error:
            message = f"the `run_memory` of {type(self).__name__} must map names to numbers: {error}"
            raise BAD_RULE.error(None, message, 'write, for example, run_memory = {"gain": 0.0}') from error
        return kept

    def _run_record(self, loops_own: np.dtype[np.void], kept: Mapping[str, NDArray[Any]]) -> np.dtype[np.void]:
        for name in kept.keys() & set(loops_own.names or ()):
            message = f"the `run_memory` of {type(self).__name__} has `{name}`, which gdl keeps in `run` itself"
            raise BAD_RULE.error(None, message, "give it another name")
        learners_own = [(name, value.dtype, value.shape) for name, value in kept.items()]
        return np.dtype([*loops_own.descr, *learners_own], align=True)

    def _sizes(self, layout: Layout, first: Records, loop: Loop, context: Context) -> tuple[int, int]:
        """The numbers of runs and episodes. The defaults take about a second."""
        model = layout.model
        each = first.nbytes + 8 * (len(model.choice_label) + 16) + loop.run.itemsize * loop.seats
        runs = context.runs or (1 if context.debug else max(1, min(self._default_runs, 10**8 // each)))
        if runs * each > MOST_BYTES and runs > 1:
            message = f"{runs:,} runs need {runs * each / 1e9:,.1f} GB, and the limit is {MOST_BYTES / 1e9:g} GB"
            fix = f"ask for at most {counted(max(1, MOST_BYTES // each), 'run')}, and use other seeds for more"
            raise TOO_MUCH_MEMORY.error(model.span, message, fix)
        steps_each = (10**4 if context.debug else 10**8) / min(runs, self._default_runs)
        affordable = steps_each / max(self._typical_steps(model, loop), 1)
        episodes = context.episodes or min(DEFAULT_EPISODES, 10 ** max(1, int(math.log10(affordable))))
        if episodes > MOST_EPISODES:
            raise usage_error(f"{episodes:,} episodes are too many to count exactly", "ask for at most 1e15")
        return runs, episodes


def _offering_runs(method: Callable[..., Any], layout: Layout) -> Callable[[Records, Records], Any]:
    """`measure` or `report` as a function of the memory and the runs, which it is given if it asks for them."""
    if "runs" in inspect.signature(method).parameters:
        return lambda memory, runs: method(layout, memory, runs=runs)
    return lambda memory, runs: method(layout, memory)


def _copies(first: Records, count: int) -> Records:
    """Runs × records. They start at a cache line, so that a small menu need not straddle two."""
    room = np.empty(count * first.nbytes + CACHE_LINE, np.uint8)
    rows = room[-room.ctypes.data % CACHE_LINE :][: count * first.nbytes].reshape(count, first.nbytes)
    rows[:] = first.view(np.uint8)  # far quicker than field by field
    return rows.view(first.dtype)
