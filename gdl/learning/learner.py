"""The base of every learner, and what it is given to run with."""

from __future__ import annotations

import inspect
import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import Diagnostic, Problem
from gdl.learning.result import Result
from gdl.model.base import Model
from gdl.model.properties import Property

T = TypeVar("T")
R = TypeVar("R")

WRONG_KIND = Problem("L001", "wrong-kind-of-model", "A learner for games was given an MDP, or the reverse.")
UNMET_NEED = Problem("L002", "unmet-need", "The model lacks a property that the learner needs.")
UNMET_ASSUMPTION = Problem(
    "L003",
    "unmet-assumption",
    "The model lacks a property that the learner's theory assumes.",
    severity="warning",
)


@attrs.define(kw_only=True, eq=False)
class Context:
    """How to run, with the threads to run on and the handling of Ctrl-C.

    `episodes` and `runs` are None where the learner is to use its own default.
    """

    episodes: int | None = None
    runs: int | None = None
    seed: int = 0
    jobs: int = 1
    exact: bool = False
    debug: bool = False
    progress: Callable[[float], None] = lambda share: None
    """Call it now and then with the share of the work that is done, from 0 to 1."""
    interrupted: bool = attrs.field(default=False, init=False)
    """Whether Ctrl-C has ended an `until_interrupted` block."""
    stop: NDArray[np.uint8] = attrs.field(factory=lambda: np.zeros(1, np.uint8), init=False)
    """`stop[0]` is 1 while `map` waits for its jobs to give up. Compiled code can read it."""
    _pool: ThreadPoolExecutor | None = attrs.field(default=None, init=False, repr=False)

    @contextmanager
    def until_interrupted(self) -> Iterator[None]:
        """Ctrl-C ends this block and sets `interrupted`, so that the work so far can be reported."""
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True

    def map(self, job: Callable[[T], R], items: Iterable[T], meanwhile: Callable[[], None] | None = None) -> list[R]:
        """`job` of each item, in order, on up to `jobs` threads. A job must not call `map` itself.

        This thread does jobs too, and hears Ctrl-C between them, so keep each short. Or give `meanwhile`: this thread
        then only calls that, ten times a second, and a long job should return once `stop[0]` is set.
        After any exception, Ctrl-C too, no job is still running. Under `debug`, this thread does them all.
        """
        waiting = deque(enumerate(items))
        results: list[Any] = [None] * len(waiting)

        def work() -> None:
            while not self.stop[0]:
                try:
                    position, item = waiting.popleft()
                except IndexError:
                    return
                results[position] = job(item)

        threads = min(self.jobs, len(waiting))
        if self.debug or (threads <= 1 and not meanwhile):
            work()
            return results
        pool = self._pool = self._pool or ThreadPoolExecutor(self.jobs)  # its threads end when it is collected
        try:
            others = [pool.submit(work) for _ in range(threads if meanwhile else threads - 1)]
            if meanwhile:
                _watch(others, meanwhile)
            else:
                work()
            for other in others:
                other.result()
        except BaseException:
            self.stop[0], self._pool = 1, None
            pool.shutdown()
            self.stop[0] = 0
            raise
        return results

    def aside(self, job: Callable[[], R]) -> R:
        """The result of one long library call that cannot be stopped. Ctrl-C leaves it behind at once."""
        outcome: Future[R] = Future()

        def work() -> None:
            try:
                outcome.set_result(job())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        _watch([outcome], lambda: None)
        return outcome.result()


def _watch(futures: list[Future[Any]], meanwhile: Callable[[], None]) -> None:
    """Wait until all are done or one has failed."""
    while (state := wait(futures, 0.1, "FIRST_EXCEPTION")).not_done:
        for future in state.done:
            future.result()
        meanwhile()


@attrs.frozen
class Learner(ABC):
    """A frozen attrs class whose fields, made by `gdl.option`, are its options."""

    accepts: ClassVar[type[Model]] = Model  # type: ignore[type-abstract]
    needs: ClassVar[tuple[Property, ...]] = ()
    assumes: ClassVar[tuple[Property, ...]] = ()
    unassured: ClassVar[str] = "the learner's theory does not apply"
    """What follows when an assumption fails."""
    source: ClassVar[str] = ""
    """The paper or book that defines it."""
    by_default: ClassVar[bool] = False
    """Whether it runs when no learner is named."""
    random: ClassVar[bool] = False
    """Whether it uses `context.seed`."""
    exact: ClassVar[bool] = False
    """Whether it can answer in fractions. If asked to, it is given `model.exact()`."""

    def __init_subclass__(cls) -> None:
        """attrs would drop a bare `option = 5` without a word, and keep the base's default."""
        for field in getattr(super(cls, cls), "__attrs_attrs__", ()):
            value = vars(cls).get(field.name)
            if isinstance(value, int | float | str) and field.name not in inspect.get_annotations(cls):
                wanted = f'{field.name}: {type(value).__name__} = gdl.option({value!r}, "…")'
                raise TypeError(f"to give an option another default, write `{wanted}`")

    def check(self, model: Any) -> Iterator[Diagnostic]:
        """Errors, for which it refuses the model, and warnings. Extend it for checks that depend on options."""
        for need in self.needs:
            if witness := need.witness(model):
                message = f"this learner needs {need.meaning}, but {witness.text}"
                fix = "choose another learner: `gdl learners` lists them"
                yield UNMET_NEED.at(witness.span, message, fix, witness.notes)
        for assumption in self.assumes:
            if witness := assumption.witness(model):
                message = f"{self.unassured}: it assumes {assumption.meaning}, but {witness.text}"
                yield UNMET_ASSUMPTION.at(witness.span, message, notes=witness.notes)
                break

    @abstractmethod
    def run(self, model: Any, context: Context) -> Result:
        """Learn or solve a model of the type `accepts` that passed `check`."""
