"""Running cells in processes on this machine.

Each worker is a fresh Python that reads pickled tasks and writes pickled records. So it never runs the user's script
again, its death is pinned on one cell, and it ends when its input does, even if the sweep was killed.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

from gdl.jit.interrupts import ctrl_c_deferred
from gdl.sweeps.work import Record, failure, run_cell

ATTEMPTS = 2
SECONDS_TO_EXIT = 2
# A library's sums depend on how many threads share them. Dask's workers have these settings too.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from gdl.sweeps.local import serve; serve()"


def run_locally(study: bytes, cells: Sequence[bytes], jobs: int) -> Iterator[tuple[int, Record]]:
    """Each cell's number and record, as it finishes."""
    count = min(jobs, len(cells))
    waiting, deaths = deque(range(len(cells))), Counter[int]()
    replies: SimpleQueue[tuple[_Worker, Record | None]] = SimpleQueue()
    idle: list[_Worker] = []
    busy: dict[_Worker, int] = {}
    with ExitStack() as stack:
        while waiting or busy:
            while waiting and len(busy) < count:
                with ctrl_c_deferred():
                    worker = idle.pop() if idle else stack.enter_context(_Worker(replies))
                busy[worker] = waiting.popleft()
                worker.start(study, cells[busy[worker]], jobs // count)
            try:
                # Once Polars has installed its signal handler, Ctrl-C cannot end a wait that has no timeout.
                worker, record = replies.get(timeout=0.2)
            except Empty:
                continue
            cell = busy.pop(worker)
            if record is not None:
                idle.append(worker)
                yield cell, record
                continue
            worker.close()
            deaths[cell] += 1
            if deaths[cell] < ATTEMPTS:
                waiting.appendleft(cell)
            else:
                yield cell, failure("its worker died", "if memory ran out, use fewer jobs")


class _Worker:
    """A process, which puts itself and a record in `replies` for each task; or itself and None if it dies."""

    def __init__(self, replies: SimpleQueue[tuple[_Worker, Record | None]]) -> None:
        self._replies = replies
        self._is_busy = False
        with ExitStack() as stack:
            # A terminal sends Ctrl-C to the workers too. They inherit this mask, which covers their imports.
            if hasattr(signal, "pthread_sigmask"):
                mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
                stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
            command = [sys.executable, "-c", _PROGRAM, *sys.path]
            pipe = subprocess.PIPE
            self._process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | _ONE_THREAD)

    def start(self, *task: Any) -> None:
        self._is_busy = True
        threading.Thread(target=self._exchange, args=[task], daemon=True).start()

    def _exchange(self, task: tuple[Any, ...]) -> None:
        record = None
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            _send(task, self._process.stdin)
            record = pickle.load(self._process.stdout)
        self._is_busy = False
        self._replies.put((self, record))

    def close(self) -> None:
        if self._is_busy:
            self._process.kill()
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()
        if not self._is_busy:  # closing would wait for the thread that reads
            self._process.stdout.close()

    def __enter__(self) -> _Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _send(value: Any, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe)
    pipe.flush()


def serve() -> None:
    """A worker's life."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The pipes move out of a learner's reach: it reads nothing, and prints to standard error.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    tasks: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                tasks.put(pickle.load(requests))
        tasks.put(None)
        time.sleep(SECONDS_TO_EXIT)
        os._exit(1)  # the sweep has gone in the middle of a cell

    threading.Thread(target=listen, daemon=True).start()
    with suppress(BrokenPipeError), replies:
        while task := tasks.get():
            _send(run_cell(*task), replies)
