"""The `gdl` command. Each subcommand is a module here, and imports what it needs only when it runs.

This module imports next to nothing, so that Ctrl-C is handled from the first moment.
"""

import gc
import sys

from gdl.cli import interrupts

OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(words: list[str]) -> int:
    """Run a command in this process, and give its exit status: 0 done, 1 bad input or a refusal, 2 wrong usage."""
    from gdl.cli.commands import dispatch

    return dispatch(words)


def program() -> None:
    """`main` as a whole process, which owns Ctrl-C and the standard streams."""
    sys.exit(interrupts.interruptible(_with_streams))


def _with_streams() -> int:
    from gdl.cli.streams import guarded

    # Imports make many objects and no garbage. Searching them, often now and once more at exit, slows a short run.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    status = guarded(lambda: main(sys.argv[1:]))
    gc.freeze()
    return status
