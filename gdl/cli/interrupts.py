"""Ctrl-C, raised only where it can be caught.

A `KeyboardInterrupt` inside an import leaves a module half made, and many libraries turn it into an `ImportError` or
drop it. Python itself drops one raised in a finalizer or a callback. Both kinds are put off until that code has ended.
"""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable
from types import FrameType

INTERRUPTED = 130


def interruptible(command: Callable[[], int]) -> int:
    """The exit status of a process's one command, which is `INTERRUPTED` once Ctrl-C has been pressed."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # a background job
        return command()
    presses = 0

    def on_press(_signal: int, frame: FrameType | None) -> None:
        nonlocal presses
        presses += 1
        importing = _outermost_import(frame)
        if importing is None or presses > 1:  # a second press stops even an import that hangs
            raise KeyboardInterrupt
        _interrupt_on_resuming(importing)

    def on_dropped(dropped: sys.UnraisableHookArgs) -> None:
        if isinstance(dropped.exc_value, KeyboardInterrupt):
            running = sys._getframe(1)
            _interrupt_on_resuming(_outermost_import(running) or running)
        else:
            sys.__unraisablehook__(dropped)

    try:
        signal.signal(signal.SIGINT, on_press)
        sys.unraisablehook = on_dropped
        status = command()
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # exit handlers would print a traceback
    except BaseException as error:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if presses or isinstance(error, KeyboardInterrupt):
            return INTERRUPTED
        raise
    return INTERRUPTED if presses else status


def _outermost_import(frame: FrameType | None) -> FrameType | None:
    found = None
    while frame:
        if frame.f_code.co_filename == "<frozen importlib._bootstrap>":
            found = frame
        frame = frame.f_back
    return found


def _interrupt_on_resuming(frame: FrameType) -> None:
    """Raise `KeyboardInterrupt` at a frame's next line. Python stops tracing when a trace function raises."""

    def interrupt(*_event: object) -> None:
        raise KeyboardInterrupt

    frame.f_trace = interrupt
    sys.settrace(lambda *_event: None)  # turns tracing on, for no other frame
