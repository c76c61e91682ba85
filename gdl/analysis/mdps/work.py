"""Threads, progress and limits for one solve."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar, TypeVar

import attrs

from gdl.jit.threads import Threads

T = TypeVar("T")

WORTH_THREADS = 200_000


class TooCostlyError(Exception):
    """Exact arithmetic that nobody asked for has used up its allowance."""


@attrs.define
class Work:
    """How one solve runs. A learner makes `Work(context, context.progress)`."""

    PIECE: ClassVar[int] = 20_000_000
    """The most transitions that one call of a kernel should take, so that Ctrl-C is heard."""

    threads: Threads = attrs.Factory(Threads)
    """A learner's `Context`."""
    progress: Callable[[float], None] = lambda share: None
    """Is told the share of the work that is done."""
    allowance: float = math.inf
    """How many more operations on fractions may be done."""
    touched: int = 0
    """Transitions read so far: the measure by which methods are compared."""
    _done: float = attrs.field(default=0, init=False)
    _first_residual: float = attrs.field(default=0, init=False)

    def split(self, loop: Callable[..., T], count: int, transitions: int, *arguments: Any) -> list[T]:
        """Call `loop(first, last, *arguments)` on pieces of `range(count)`. Its effect must not depend on the cuts."""
        self.touched += transitions
        threads = self.threads.jobs if transitions >= WORTH_THREADS else 1
        pieces = threads * (1 + transitions // (self.PIECE * threads))
        cuts = list(pairwise(count * piece // pieces for piece in range(pieces + 1)))
        return self.threads.map(lambda cut: loop(*cut, *arguments), cuts)

    def spend(self, operations: float) -> None:
        """Count operations on fractions against the allowance."""
        self.allowance -= operations
        if self.allowance < 0:
            raise TooCostlyError

    def advance(self, share: float) -> None:
        """Report progress, which never goes back."""
        self._done = max(self._done, min(share, 0.99))
        self.progress(self._done)

    def converge(self, residual: float, goal: float) -> None:
        """Report progress as the share of the needed digits that have been won."""
        self._first_residual = self._first_residual or residual
        if 0 < goal < residual < self._first_residual < math.inf:
            self.advance(math.log(self._first_residual / residual) / math.log(self._first_residual / goal))
