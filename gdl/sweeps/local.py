"""Running cells in processes on this machine."""

from __future__ import annotations

import os
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

import loky

from gdl.sweeps.work import Record, failure, run_cell

ATTEMPTS = 2
# A library's sums depend on how many threads share them. Dask's workers have these settings too.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_locally(study: bytes, cells: Sequence[bytes], jobs: int) -> Iterator[tuple[int, Record]]:
    """Each cell's number and record, as it finishes.

    Every worker is a pool of its own, so the death of one is pinned on its cell and spoils no other.
    """
    workers = [_worker() for _ in range(min(jobs, len(cells)))]
    waiting, deaths = deque(range(len(cells))), Counter[int]()
    running: dict[Future[Record], tuple[int, int]] = {}

    def feed(worker: int) -> None:
        if waiting:
            cell = waiting.popleft()
            task = run_cell, study, cells[cell], jobs // len(workers)
            try:
                future = workers[worker].submit(*task)
            except BrokenExecutor:  # it died between cells
                workers[worker] = _worker()
                future = workers[worker].submit(*task)
            running[future] = worker, cell

    try:
        for worker in range(len(workers)):
            feed(worker)
        while running:
            # Once polars has installed its signal handler, Ctrl-C cannot end a wait that has no timeout.
            for future in wait(running, 0.2, FIRST_COMPLETED).done:
                worker, cell = running.pop(future)
                if not isinstance(future.exception(), BrokenExecutor):
                    yield cell, future.result()
                else:
                    workers[worker] = _worker()
                    deaths[cell] += 1
                    if deaths[cell] < ATTEMPTS:
                        waiting.appendleft(cell)
                    else:
                        yield cell, failure("its worker died", "if memory ran out, use fewer jobs")
                feed(worker)
    finally:
        for each in workers:
            each.shutdown(wait=bool(running), kill_workers=bool(running))


def _worker() -> loky.ProcessPoolExecutor:
    return loky.ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
