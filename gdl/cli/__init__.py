"""The `gdl` command. Each subcommand is a module here, and imports what it needs only when it runs."""

import io
import sys
import warnings
from importlib import import_module
from typing import Annotated, Any

import typer

from gdl.version import __version__

COMMANDS = ("run", "info", "lint", "fmt", "draw", "convert", "sweep", "learners", "new-learner", "lsp")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"gdl {__version__}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Describe game trees and Markov decision processes in .game files, and run learners on them."""


def _application(words: list[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_top)
    for command in [word for word in words[:1] if word in COMMANDS] or COMMANDS:
        name = command.replace("-", "_")
        app.command(command)(getattr(import_module(f"gdl.cli.{name}"), name))
    return app


def _show_warning(message: Any, *_place: Any, **_more: Any) -> None:
    print(message, file=sys.stderr)


def main(words: list[str] | None = None) -> int:
    """Run a command, and give its exit status: 0 done, 1 bad input or a refusal, 2 wrong usage."""
    from gdl.diagnostics import GdlError, GdlWarning, UsageError

    words = sys.argv[1:] if words is None else words
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a model's names may not fit the terminal's encoding
    try:
        with warnings.catch_warnings(action="always", category=GdlWarning):
            warnings.showwarning = _show_warning
            _application(words)(words, prog_name="gdl")
    except SystemExit as done:
        return int(done.code or 0)
    except GdlError as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError:
        print("error: out of memory\n  fix: use a smaller model, or fewer runs", file=sys.stderr)
        return 1
    return 0
