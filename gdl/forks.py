"""Polars in forked processes.

Its threads do not survive a fork, so work that waits for them in the child never ends. All of gdl's work in Polars
therefore goes through this module, as functions of plain data. In such a child, a fresh interpreter runs them.
"""

import io
import os
import sys
from collections.abc import Callable
from typing import Any, BinaryIO, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_SERVE_ONE_CALL = """
import pickle, sys
function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), sys.stdout.buffer)
"""


def _is_forked_worker() -> bool:
    """For a worker that imports gdl only after its fork."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is None or multiprocessing.parent_process() is None:
        return False
    return bool(multiprocessing.get_start_method(allow_none=True) != "spawn")


_polars_is_inherited = "polars" in sys.modules and _is_forked_worker()


def _note_fork() -> None:
    global _polars_is_inherited
    _polars_is_inherited = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def with_polars(function: Callable[..., R], *arguments: Any) -> R:
    """`function(*arguments)`, where Polars works. All three must be picklable, and hold nothing of Polars."""
    if not _polars_is_inherited:
        return function(*arguments)
    import subprocess

    import cloudpickle

    done = subprocess.run(
        [sys.executable, "-P", "-c", _SERVE_ONE_CALL],
        input=cloudpickle.dumps((function, arguments)),
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        check=True,
    )
    answer: R = cloudpickle.loads(done.stdout)
    return answer


def write_with_polars(write: Callable[[T, BinaryIO], None], data: T, file: BinaryIO) -> None:
    """`write(data, file)`, where Polars works."""
    if _polars_is_inherited:
        file.write(with_polars(_written, write, data))
    else:
        write(data, file)


def _written(write: Callable[[T, BinaryIO], None], data: T) -> bytes:
    file = io.BytesIO()
    write(data, file)
    return file.getvalue()
