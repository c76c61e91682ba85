"""Options and helpers that several commands share."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from gdl.model.base import Model

File = Annotated[Path, typer.Argument(metavar="FILE", help="A .game, .efg, .nfg or .csv file.", show_default=False)]
Sets = Annotated[
    list[str] | None, typer.Option("--set", metavar="PARAM=VALUE", help="Set a parameter of the model; repeatable.")
]
MaxSize = Annotated[
    str | None, typer.Option(metavar="N", help="The most nodes or transitions to build.", show_default="5e7")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="[LEARNER.]OPTION=VALUE", help="Set a learner's option; repeatable."),
]
Episodes = Annotated[str | None, typer.Option(metavar="N", help="Episodes in each run; 1e6 is accepted.")]
Runs = Annotated[str | None, typer.Option(metavar="R", help="Independent runs to average over.")]
Seed = Annotated[int | None, typer.Option(metavar="S", help="Repeat a result. Without it, one is drawn and reported.")]
Jobs = Annotated[int | None, typer.Option(metavar="J", help="Cores to use.", show_default="all")]
Exact = Annotated[bool, typer.Option("--exact", help="Answer in fractions.")]

PROGRESS_DELAY = 1.0


def assignments(words: list[str] | None) -> dict[str, str]:
    """`NAME=VALUE` words as a dict."""
    from gdl.diagnostics import usage_error

    pairs: dict[str, str] = {}
    for word in words or ():
        name, equals, value = (part.strip() for part in word.partition("="))
        if not (name and equals and value):
            raise usage_error(f"`{word}` is not a name with a value", f"write {name or 'NAME'}=VALUE")
        if name in pairs:
            raise usage_error(f"`{name}` is set twice", "set it once")
        pairs[name] = value
    return pairs


def expressions(sets: list[str] | None) -> dict[str, Any]:
    """The words of `--set` as parameters of a model."""
    from gdl.build import Expression

    return {name: Expression(text) for name, text in assignments(sets).items()}


def size_limit(max_size: str | None) -> int:
    from gdl.build import MAX_SIZE
    from gdl.learning.options import count

    return MAX_SIZE if max_size is None else count("--max-size", max_size, 1, 2**31 - 1)


def load_model(file: Path, sets: list[str] | None, max_size: str | None) -> Model:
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
