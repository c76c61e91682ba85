"""Drive a loop over all the runs: threads, bounded chunks, progress and Ctrl-C.

Each run has its own random stream, and a loop stops only where stopping changes nothing. So a seed
gives the same numbers however the runs are shared out.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import GdlError
from gdl.jit.kernels import Kernel
from gdl.learning.episodes.rules import Rules, interpreted
from gdl.learning.learner import Context
from gdl.model.arrays import Bools, Ints

T = TypeVar("T")
Records = NDArray[np.void]
ROUND = 1 << 22
"""About how many steps a thread takes before all the runs wait for one another."""
LEAST_BUDGET = 1 << 17
"""A run's least share of a round, so that its memory is not fetched for just a few steps."""
BRIEF = 1 << 17
"""Fewer steps than this are over before other threads have woken."""
SMALL_BLOCK = 1 << 16
REPLAYED_STEPS = 2000


@attrs.frozen
class Loop:
    """`kernel(world, memory, runs, scratch, stop, target, budget, opt)`, with what it is called on."""

    kernel: Kernel[Any]
    rules: Rules
    world: Any
    """The model, as the kernel reads it."""
    run: np.dtype[np.void]
    """The record in which the kernel keeps a run's stream, counters and place."""
    new_scratch: Callable[[], Any]
    opt: np.void
    steps: float
    """Roughly how many steps an episode takes."""
    seats: int = 1
    """How many such records a run has: one for each independent learner in it. The first also speaks for the run."""
    order: Ints | None = None
    """The layout's record that each of the kernel's is, if they differ."""
    totals: tuple[str, ...] = ()
    """The fields of `run` whose growth `Training.recent` gives."""


class Stuck(NamedTuple):
    """Where no choice could be made."""

    run: int
    seat: int
    record: int
    """One of that menu's."""


class State(NamedTuple):
    """The runs at one time. Each array has a row for each run."""

    memory: Records
    """In the kernel's order."""
    seats: Records
    before: Records
    """The seats as they were when each run set out for its latest target."""

    def frozen(self) -> list[bytes]:
        """A copy, for `stacked`. NumPy is slow to copy and join records."""
        return [array.tobytes() for array in self]

    def stacked(self, copies: Sequence[list[bytes]]) -> State:
        """Copies of this state at several times, as one with the runs of each time in turn."""
        joined = map(bytearray().join, zip(*copies, strict=True))
        shapes = [(-1, like.shape[1]) if like.size else (len(copies) * len(like), 0) for like in self]
        arrays = zip(joined, self, shapes, strict=True)
        return State(*(np.frombuffer(data, like.dtype).reshape(shape) for data, like, shape in arrays))


class Training:
    """All the runs of one learner on one model."""

    def __init__(self, loop: Loop, memory: NDArray[np.void], seats: NDArray[np.void], context: Context) -> None:
        self.loop, self._memory, self.seats, self.context = loop, memory, seats, context
        self.runs = seats[:, 0]
        self.state = State(memory, seats, seats.copy() if loop.totals else seats)
        self._options = loop.opt.tobytes()
        self._local = threading.local()
        self._play = loop.rules.runnable(loop.kernel, self._arguments(memory[:1], seats[:1], context.stop, 0, 0))

    def memory(self, runs: slice = slice(None), state: State | None = None) -> Records:
        """Those runs × records, in the layout's order; now, or in an earlier state."""
        order, memory = self.loop.order, (state or self.state).memory[runs]
        return memory if order is None else memory.take(np.argsort(order), axis=1)

    def recent(self, runs: slice, state: State) -> dict[str, NDArray[Any]]:
        """Those runs × seats: how much each of the loop's totals grew on the way to the run's latest target."""
        return {name: state.seats[name][runs] - state.before[name][runs] for name in self.loop.totals}

    def stuck(self) -> Stuck | None:
        """The first place."""
        records = self.seats["stuck_at"]
        if records.max() < 0:
            return None
        run, seat = np.argwhere(records >= 0)[0]
        record = records[run, seat]
        return Stuck(int(run), int(seat), int(record if self.loop.order is None else self.loop.order[record]))

    @property
    def done(self) -> Bools:
        """The runs that their rules have ended."""
        return np.asarray(self.seats["done"].all(axis=1))

    def advance(self, target: int, total: int) -> None:
        """Bring every run to `target` episodes of the `total`, or to its end, unless one gets stuck."""
        played, count, jobs = self.runs["played"], len(self.runs), self.context.jobs
        steps = float(target - played.min()) * count * self.loop.steps
        # A few pieces for each thread even out the load, if each keeps enough runs and steps.
        pieces_each = max(1, min(4, count // (32 * jobs), int(steps / (jobs * ROUND))))
        pieces = 1 if steps < BRIEF else min(count, jobs * pieces_each)
        blocks = [slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]
        budget = max(LEAST_BUDGET, ROUND * jobs // count)

        if self.loop.totals:
            going = ~self.done
            self.state.before.view(np.uint8)[going] = self.seats.view(np.uint8)[going]

        def report() -> None:
            self.context.progress(float(np.where(self.done, total, played).mean()) / total)

        while (played[~self.done] < target).any() and not self.stuck():
            self.map(lambda block: self._advance_block(block, target, budget), blocks, steps, report)
            report()

    def map(
        self, job: Callable[[slice], T], blocks: Iterable[slice], steps: float, tick: Callable[[], None] = lambda: None
    ) -> list[T]:
        """Do a job for each block of runs, on threads if all of them together take enough `steps`."""
        return list(map(job, blocks)) if steps < BRIEF else self.context.map(job, blocks, tick)

    def _advance_block(self, block: slice, target: int, budget: int) -> None:
        with _apart(self._memory[block]) as memory, _apart(self.seats[block]) as runs:
            try:
                self._play(*self._arguments(memory, runs, self.context.stop, target, budget))
                if self.loop.opt.tobytes() != self._options:
                    raise ValueError("`opt` is read-only, since all the runs share it")
            except GdlError:
                raise
            except Exception as error:
                if type(error).__name__ == "BdbQuit":  # the debugger's own way out
                    raise KeyboardInterrupt from None
                raise self.loop.rules.blame(self._replayed(error, memory, runs, target)) from error

    def _replayed(self, error: Exception, memory: Any, runs: Any, target: int) -> Exception:
        """Compiled code knows no lines. So go on in plain Python for a moment, to meet the same exception there."""
        if not self.context.debug:
            for place in {"clock", "batch"}.intersection(runs.dtype.names):
                runs[place] = 0  # the exception left an episode in mid-step
            stop = np.zeros(1, np.uint8)
            timer = threading.Timer(1, stop.fill, [1])
            timer.start()
            try:
                interpreted(self.loop.kernel)(*self._arguments(memory, runs, stop, target + 1, REPLAYED_STEPS))
            except Exception as again:
                return again if type(again) is type(error) else error
            finally:
                timer.cancel()
        return error

    def _arguments(self, memory: Any, runs: Any, stop: Any, target: int, budget: int) -> tuple[Any, ...]:
        if not hasattr(self._local, "scratch"):
            self._local.scratch = self.loop.new_scratch()
        world, scratch = self.loop.world, self._local.scratch
        return world, memory.reshape(-1), runs.reshape(-1), scratch, stop, target, budget, self.loop.opt


@contextmanager
def _apart(block: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """A thread's own copy of a small block: two threads that write to one cache line slow each other tenfold."""
    if block.nbytes > SMALL_BLOCK:
        yield block
        return
    own = block.copy()
    try:
        yield own
    finally:
        block[...] = own
