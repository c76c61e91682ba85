"""The one display of progress, for builds, runs and sweeps."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from gdl.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress

DELAY = 1.0


@contextmanager
def showing_progress(label: str) -> Iterator[Callable[[float | str], None]]:
    """A function to call with the share that is done or, where the whole is not known, with what is done so far.

    A line shows on a terminal once the work has taken a second, and goes when it ends.
    """
    due = time.monotonic() + DELAY
    display: Progress | None = None

    def report(done: float | str) -> None:
        nonlocal display
        if display is None:
            if time.monotonic() < due or not sys.stderr.isatty():
                return
            display = stack.enter_context(_display())
            display.add_task(printable(label), total=None)
        if isinstance(done, str):
            display.update(display.task_ids[0], description=printable(f"{label}: {done}"))
        else:
            display.update(display.task_ids[0], total=1, completed=done)

    with ExitStack() as stack:
        yield report


def _display() -> Progress:
    from rich import console, progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
