"""Standard streams that may be closed, on a full disk, or piped to a reader that has gone."""

import errno
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TextIO

BROKEN_PIPE = 141
"""What a shell reports for any program that `| head` cuts short."""


class OutputLost(BaseException):
    """Standard output takes no more. It is no `Exception`, so that no learner or file is blamed for it."""


class _Descriptor(io.FileIO):
    """Keeps its first failure, and drops all that is written after it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        if self.failure is None:
            try:
                return super().write(data)
            except OSError as error:
                self.failure = error
                if self.fileno() == 1:
                    raise OutputLost from None
        return len(data)


def guarded(command: Callable[[], int]) -> int:
    """The exit status of a process's one command, which is not 0 if any of its output was lost."""
    _fill_closed_descriptors()
    output = _Descriptor(1, "w", closefd=False)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stdout = stdout = _text_stream(output, sys.stdout)
    sys.stderr = _text_stream(_Descriptor(2, "w", closefd=False), sys.stderr)
    status = 1
    with suppress(OutputLost):
        try:
            status = command()
        finally:
            if not stdout.closed:
                stdout.flush()
    if output.failure is None:
        return status
    if output.failure.errno in (errno.EPIPE, errno.EINVAL):  # Windows gives the second
        return BROKEN_PIPE
    cause = "it is closed" if output.failure.errno == errno.EBADF else output.failure.strerror
    print(f"error: cannot write to standard output: {cause}\n  fix: send it somewhere else", file=sys.stderr)
    return 1


def _fill_closed_descriptors() -> None:
    """Else the next file opened would become a standard stream. Writing to these still fails."""
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


def _text_stream(descriptor: _Descriptor, original: TextIO | Any) -> TextIO:
    # A model's names may not fit the encoding, so they are escaped.
    if original is None:
        return io.TextIOWrapper(io.BufferedWriter(descriptor), "utf-8", "backslashreplace")
    if isinstance(original, io.TextIOWrapper) and original.isatty():  # Windows's console is not written as a file
        original.reconfigure(errors="backslashreplace")
        return original
    at_once = bool(original.line_buffering or getattr(original, "write_through", False))
    buffer = io.BufferedWriter(descriptor)
    return io.TextIOWrapper(buffer, original.encoding, "backslashreplace", line_buffering=at_once)
