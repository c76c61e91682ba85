"""Exceptions from a learner's own code, as diagnostics at the author's line."""

import linecache
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gdl.diagnostics import GdlError, Problem, Source, Span

LEARNER_FAILED = Problem("L006", "learner-failed", "A learner's own code raised an exception.")


def python_line(file: str, line: int) -> Span | None:
    """The span of one line of a Python file or notebook cell."""
    linecache.checkcache(file)
    lines = linecache.getlines(file)
    if not 1 <= line <= len(lines):
        return None
    start, text = sum(map(len, lines[: line - 1])), lines[line - 1].rstrip()
    return Span(Source(file, "".join(lines)), start + len(text) - len(text.lstrip()), start + len(text))


@contextmanager
def blaming(name: str, fix: str) -> Iterator[None]:
    """Turn an exception into a `GdlError` that keeps it as its cause."""
    try:
        yield
    except (GdlError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        raise LEARNER_FAILED.error(_place(error), f"{name} failed: {type(error).__name__}: {error}", fix) from error


def _place(error: BaseException) -> Span | None:
    """The innermost line outside gdl and installed libraries, or else the innermost of all."""
    if isinstance(error, SyntaxError) and error.filename:
        return python_line(error.filename, error.lineno or 0)
    libraries = (str(Path(__file__).parent.parent / "_")[:-1], *map(sysconfig.get_path, ("stdlib", "purelib")))
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([frame for frame in frames if not frame.filename.startswith(libraries)] or frames)[-1]
    return python_line(frame.filename, frame.lineno or 0)
