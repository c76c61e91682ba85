"""Side-by-side timing. Each area's module has `rows()`, which yields one `Row` for each comparison."""

import compileall
import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import attrs

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
GDL = Path(sys.executable).with_name("gdl")


@attrs.frozen
class Row:
    """`ratio` is the peer's time over ours, so higher is better. "Within 5×" is a target of 1/5."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float
    remark: str = ""

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def race(*jobs: Callable[[], object], rounds: int = 5, budget: float = 10) -> list[float]:
    """Each job's best time, taking turns. No round starts after `budget` seconds. Warm the jobs up first."""
    best, start = [float("inf")] * len(jobs), time.perf_counter()
    for _ in range(rounds):
        best = [min(so_far, seconds(job)) for so_far, job in zip(best, jobs, strict=True)]
        if time.perf_counter() - start > budget:
            break
    return best


def capped(
    prepare: Callable[[], Callable[[], Any]], limit: float, *, read: Callable[[Any], Any] | None = None, rounds: int = 1
) -> tuple[float, Any]:
    """A peer's best time and its answer, from a copy of this process that is ended if a round takes over `limit`.

    `prepare` gives the job, and `read` makes its result fit to send. Neither is timed. Further rounds start only
    within half the limit. A peer that is late gives `(limit, None)`, and one that dies raises `EOFError`.
    """
    processes = multiprocessing.get_context("fork")
    inbox, outbox = processes.Pipe(duplex=False)

    def trial() -> None:
        job, found = prepare(), []
        outbox.send("started")
        first = seconds(lambda: found.append(job()))
        outbox.send((first, read(found[0]) if read else found[0]))
        outbox.send(race(job, rounds=rounds - 1, budget=limit / 2)[0])

    worker, took, answer = processes.Process(target=trial), limit, None
    worker.start()
    outbox.close()
    try:
        inbox.recv()
        if inbox.poll(limit):
            took, answer = inbox.recv()
            took = min(took, inbox.recv()) if inbox.poll(limit) else took
    finally:
        worker.kill()
        worker.join()
    return took, answer


def make_bytecode() -> None:
    """The libraries' was made when they were installed, as gdl's would be by anything but an editable install."""
    for folder in "gdl", "plugins":
        compileall.compile_dir(ROOT / folder, quiet=1)


def process(*words: object) -> Callable[[], object]:
    """A job that runs a whole command."""
    return lambda: subprocess.run([str(word) for word in words], check=True, capture_output=True)


def peak_megabytes(program: str) -> float:
    """The peak resident memory of a Python program, in a process of its own (Linux)."""
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    done = subprocess.run([sys.executable, "-c", program + report], check=True, capture_output=True, cwd=ROOT)
    return int(done.stdout.split()[-1]) * 1024 / 1e6
