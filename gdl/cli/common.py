"""Options and helpers that several commands share."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from gdl.model.base import Model

PATH = click.Path(path_type=Path, readable=False)
file = click.argument("file", type=PATH)
paths = click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH)
learners = click.argument("learners", metavar="[LEARNER]...", nargs=-1)
sets = click.option("--set", "sets", multiple=True, metavar="PARAM=VALUE", help="Set a model's parameter; repeatable.")
max_size = click.option("--max-size", metavar="N", help="The most nodes or transitions to build; by default 5e7.")
json = click.option("--json", is_flag=True, help="Print JSON.")
options = click.option(
    "-o", "--option", "options", multiple=True, metavar="[LEARNER.]OPTION=VALUE", help="Set a learner's option."
)
episodes = click.option("--episodes", metavar="N", help="Episodes in each run; 1e6 is accepted.")
runs = click.option("--runs", metavar="R", help="Independent runs to average over.")
seed = click.option("--seed", type=int, metavar="S", help="Repeat a result. Without it, one is drawn and reported.")
jobs = click.option("--jobs", type=int, metavar="J", help="Cores to use; by default all.")
exact = click.option("--exact", is_flag=True, help="Answer in fractions.")

PROGRESS_DELAY = 1.0


def assignments(words: Sequence[str]) -> dict[str, str]:
    """`NAME=VALUE` words as a dict."""
    from gdl.diagnostics import usage_error

    pairs: dict[str, str] = {}
    for word in words:
        name, equals, value = (part.strip() for part in word.partition("="))
        if not (name and equals and value):
            raise usage_error(f"`{word}` is not a name with a value", f"write {name or 'NAME'}=VALUE")
        if name in pairs:
            raise usage_error(f"`{name}` is set twice", "set it once")
        pairs[name] = value
    return pairs


def expressions(sets: Sequence[str]) -> dict[str, Any]:
    """The words of `--set` as parameters of a model."""
    from gdl.builder import Expression

    return {name: Expression(text) for name, text in assignments(sets).items()}


def size_limit(max_size: str | None) -> int:
    from gdl.builder import MAX_SIZE
    from gdl.learning.options import count

    return MAX_SIZE if max_size is None else count("--max-size", max_size, 1, 2**31 - 1)


def load_model(file: Path, sets: Sequence[str], max_size: str | None) -> Model:
    from gdl.loading import load

    model: Model = load(file, expressions(sets), max_size=size_limit(max_size))
    return model


def print_json(value: Any) -> None:
    from gdl.report.json import write_json

    sys.stdout.flush()
    write_json(value, sys.stdout.buffer)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """A function to call with the share that is done. A bar shows on a terminal once work has taken a second."""
    due = time.monotonic() + PROGRESS_DELAY
    bar: Any = None

    def advance(share: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due and sys.stderr.isatty():
            from rich import console, progress

            columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
            times = progress.TaskProgressColumn(), progress.TimeRemainingColumn()
            errors = console.Console(stderr=True)
            bar = stack.enter_context(
                progress.Progress(*columns, *times, console=errors, transient=True, redirect_stdout=False)
            )
            bar.add_task(label, total=1)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=share)

    with ExitStack() as stack:
        yield advance
