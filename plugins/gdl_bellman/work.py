"""Threads, progress and limits for one solve."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import attrs

T = TypeVar("T")

WORTH_THREADS = 200_000
PIECE = 20_000_000
"""The most transitions that one call of a kernel takes, so that Ctrl-C is heard."""


class TooCostlyError(Exception):
    """Exact arithmetic that nobody asked for has used up its allowance."""


@attrs.define
class Work:
    jobs: int = 1
    progress: Callable[[float], None] = lambda share: None
    allowance: float = math.inf
    """How many more operations on fractions may be done."""
    touched: int = 0
    """Transitions read so far: the measure by which methods are compared."""
    _done: float = 0
    _first_residual: float = 0
    _pool: ThreadPoolExecutor | None = None

    def split(self, loop: Callable[..., T], count: int, transitions: int, *arguments: Any) -> list[T]:
        """Call `loop(first, last, *arguments)` on pieces of `range(count)`. Its effect must not depend on the cuts."""
        self.touched += transitions
        threads = self.jobs if transitions >= WORTH_THREADS else 1
        pieces = threads * (1 + transitions // (PIECE * threads))
        cuts = list(pairwise(count * piece // pieces for piece in range(pieces + 1)))
        results = []
        for at in range(0, pieces, threads):
            others = [self._threads().submit(loop, *cut, *arguments) for cut in cuts[at + 1 : at + threads]]
            results += [loop(*cuts[at], *arguments), *(other.result() for other in others)]
        return results

    def _threads(self) -> ThreadPoolExecutor:
        # Its threads end when it is collected.
        self._pool = self._pool or ThreadPoolExecutor(self.jobs - 1)
        return self._pool

    def spend(self, operations: float) -> None:
        self.allowance -= operations
        if self.allowance < 0:
            raise TooCostlyError

    def advance(self, share: float) -> None:
        self._done = max(self._done, min(share, 0.99))
        self.progress(self._done)

    def converge(self, residual: float, goal: float) -> None:
        """Report progress as the share of the needed digits that have been won."""
        self._first_residual = self._first_residual or residual
        if 0 < goal < residual < self._first_residual < math.inf:
            self.advance(math.log(self._first_residual / residual) / math.log(self._first_residual / goal))


def interruptibly(job: Callable[[], T]) -> T:
    """Run one long library call aside, leaving this thread free to hear Ctrl-C."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(job())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result()
