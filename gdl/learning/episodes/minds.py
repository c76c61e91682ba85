"""One learner's memory and rules on one model, and how its runs' memories are read."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.learning.episodes import health
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.problems import BAD_RULE
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.training import Records, Training
from gdl.model.arrays import Floats


class Reader(Protocol):
    """Reads what runs remember. `memory` is runs × records, and `seats` is runs × seats."""

    def require_unstuck(self, training: Training) -> None:
        """Report the first run in which the loop could make no choice."""

    def require_sound(self, memory: Records, seats: Records, first_run: int) -> None:
        """Report a memory that cannot be played from."""

    def measure(self, memory: Records, seats: Records) -> Mapping[str, Floats]:
        """The learner's own curves: for each run a number, or a number for each choice."""

    def report(self, memory: Records, seats: Records) -> Mapping[str, Any]:
        """The learner's own keys for the result."""

    def fields(self, memory: Records, seats: Records) -> Mapping[str, NDArray[Any]]:
        """The memory by field, with a row for each run."""

    def notes(self) -> list[str]:
        """The learner's own sentences."""


@attrs.frozen(eq=False)
class Mind:
    """A learner made ready for a model. It is the `Reader` of runs in which that learner plays alone."""

    learner: Any
    layout: Layout
    first: Records
    """The records that a run starts with."""
    kept: Mapping[str, NDArray[Any]]
    """The first values of `run_memory`."""
    rules: Rules

    @property
    def is_personal(self) -> bool:
        """Whether the rule keeps or sees more than the mover's own menus, so that two players cannot share a memory."""
        asked = self.rules.signatures["update"].arguments_for(self.rules.functions["update"]) or ()
        return bool(self.kept) or "memory" in asked or self.rules.may_end_runs

    def require_unstuck(self, training: Training) -> None:
        if stuck := training.stuck():
            run = slice(stuck.run, stuck.run + 1)
            self.require_sound(training.memory(run), training.seats[run], stuck.run)
            raise health.bad_choice(self.layout, self.rules, stuck.record)

    def require_sound(self, memory: Records, seats: Records, first_run: int) -> None:
        health.require_sound(self.layout, self.rules, memory, seats[:, 0], first_run)

    def measure(self, memory: Records, seats: Records) -> Mapping[str, Floats]:
        samples = {name: np.asarray(rows) for name, rows in self._call(self.learner.measure, memory, seats).items()}
        by_run, by_choice = (len(memory),), (len(memory), len(self.layout.model.choice_label))
        for name, rows in samples.items():
            if rows.shape not in (by_run, by_choice):
                message = f"`measure` gave `{name}` the shape {rows.shape}, not {by_run} or {by_choice}"
                raise BAD_RULE.error(None, message, "give a number for each run, or runs × choices")
        return samples

    def report(self, memory: Records, seats: Records) -> Mapping[str, Any]:
        return self._call(self.learner.report, memory, seats)

    def _call(self, method: Callable[..., Mapping[str, Any]], memory: Records, seats: Records) -> Mapping[str, Any]:
        if "runs" in inspect.signature(method).parameters:
            return method(self.layout, memory, runs=seats)
        return method(self.layout, memory)

    def fields(self, memory: Records, seats: Records) -> Mapping[str, NDArray[Any]]:
        return {name: seats[name] for name in self.kept} | {name: memory[name] for name in memory.dtype.names or ()}

    def notes(self) -> list[str]:
        return list(self.learner.notes(self.layout))


def first_memory(learner: Any, layout: Layout) -> Records:
    declared = learner.initial_memory(layout)
    try:
        values = {name: np.asarray(value, float) for name, value in declared.items()}
        first = np.empty(layout.size, [(name, float, value.shape[1:]) for name, value in values.items()])
        for name, value in values.items():
            first[name] = value
    except (AttributeError, TypeError, ValueError) as error:
        message = f"the memory of {type(learner).__name__} must map names to numbers: {error}"
        raise BAD_RULE.error(None, message, 'write, for example, memory = {"weight": 1.0}') from error
    return first


def first_run_memory(learner: Any, layout: Layout) -> dict[str, NDArray[Any]]:
    declared, kept = learner.initial_run_memory(layout), {}
    try:
        for name, value in declared.items():
            is_whole = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "iub"
            kept[name] = np.asarray(value, None if is_whole else float)
    except (AttributeError, TypeError, ValueError) as error:
        message = f"the `run_memory` of {type(learner).__name__} must map names to numbers: {error}"
        raise BAD_RULE.error(None, message, 'write, for example, run_memory = {"gain": 0.0}') from error
    return kept


def run_record(
    loops_own: np.dtype[np.void], learners: Iterable[tuple[Any, Mapping[str, NDArray[Any]]]]
) -> np.dtype[np.void]:
    """The loop's record of a run, with the `run_memory` of those learners."""
    fields = []
    for learner, kept in learners:
        for name in kept.keys() & set(loops_own.names or ()):
            message = f"the `run_memory` of {type(learner).__name__} has `{name}`, which gdl keeps in `run` itself"
            raise BAD_RULE.error(None, message, "give it another name")
        fields += [(name, np.dtype((value.dtype, value.shape))) for name, value in kept.items()]
    return np.dtype([*loops_own.descr, *united(fields)], align=True)


def united(fields: Iterable[tuple[str, np.dtype[Any]]]) -> list[tuple[str, np.dtype[Any]]]:
    """The fields of several rules' records, each name once."""
    kinds: dict[str, np.dtype[Any]] = {}
    for name, kind in fields:
        if kinds.setdefault(name, kind) != kind:
            message = f"two of the players' rules keep a field `{name}`, of different sizes or types"
            raise BAD_RULE.error(None, message, "rename it in one of them")
    return list(kinds.items())
