"""Side-by-side timing. Each area's module has `rows()`, which yields one `Row` for each comparison."""

import compileall
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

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
