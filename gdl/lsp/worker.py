"""Evaluation in a process of its own, so that a model that takes too long can be stopped."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from gdl.builder import constant_values
from gdl.diagnostics import Diagnostic, GdlError, Source
from gdl.linting.linter import Linter
from gdl.loading import read_beside
from gdl.syntax.parser import read


class Worker:
    """Runs one job at a time, and starts afresh after one that it had to stop."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            # -P: nothing is imported from the folder being edited.
            command = [sys.executable, "-P", "-m", "gdl.lsp.worker"]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            assert self._process.stdout
            self._process.stdout.read(1)  # it has finished its imports
        return self._process

    def run(self, job: str, source: Source, max_size: int, seconds: float) -> Any:
        """The job's answer, or None if it did not give one in time."""
        process = self.start()
        assert process.stdin and process.stdout
        alarm = threading.Timer(seconds, process.kill)
        alarm.daemon = True
        alarm.start()
        try:
            pickle.dump((job, source, max_size), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.stop()
            return None
        finally:
            alarm.cancel()

    def stop(self) -> None:
        if process := self._process:
            process.kill()
            with suppress(OSError, ValueError), process:  # closes its pipes, and waits for it
                pass


@cache
def _linter(max_size: int) -> Linter:
    return Linter(max_size=max_size)


def findings(source: Source, max_size: int, *, build: bool = True) -> list[Diagnostic]:
    try:
        return _linter(max_size).lint_source(source, build=build)
    except GdlError as error:  # the project's settings are wrong
        return list(error.diagnostics)


def constants(source: Source, max_size: int) -> dict[str, str]:
    file = read(source).file
    return constant_values(file, partial(read_beside, source), max_size) if file else {}


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a plugin prints must not be taken for an answer
    jobs: dict[str, Callable[[Source, int], object]] = {"findings": findings, "constants": constants}
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        answers.write(b".")
        while True:
            answers.flush()
            job, source, max_size = pickle.load(sys.stdin.buffer)
            pickle.dump(jobs[job](source, max_size), answers)


if __name__ == "__main__":
    _serve()
