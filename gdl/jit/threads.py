"""Threads for compiled loops, which release the GIL, and a way for Ctrl-C to stop them."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
R = TypeVar("R")


@attrs.define(kw_only=True, eq=False)
class Threads:
    """Shares work among threads. `gdl.Context` is one."""

    jobs: int = 1
    """The most threads to use."""
    debug: bool = False
    """Whether to run plain Python on the main thread, where a debugger can follow it."""
    stop: NDArray[np.uint8] = attrs.field(factory=lambda: np.zeros(1, np.uint8), init=False)
    """`stop[0]` is 1 while `map` waits for its jobs to give up. Compiled code can read it."""
    _pool: ThreadPoolExecutor | None = attrs.field(default=None, init=False, repr=False)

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
