"""The `gdl` command. Each subcommand is a module here, and imports what it needs only when it runs."""

import gc
import io
import sys
import warnings
from importlib import import_module
from typing import Any, NoReturn

import click

from gdl.cli.common import INTERRUPTED
from gdl.version import __version__

COMMANDS = ("run", "info", "lint", "fmt", "draw", "convert", "sweep", "learners", "new-learner", "lsp")
OBJECTS_BETWEEN_COLLECTIONS = 100_000


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        from gdl.diagnostics import suggest, usage_error

        if cmd_name not in COMMANDS:
            raise usage_error(f"there is no command `{cmd_name}`", suggest(cmd_name, COMMANDS))
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"gdl.cli.{name}"), name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, message="gdl %(version)s")
def _gdl() -> None:
    """Describe game trees and Markov decision processes in .game files, and run learners on them."""


def _show_warning(message: Any, *_place: Any, **_more: Any) -> None:
    print(message, file=sys.stderr)


def main(words: list[str]) -> int:
    """Run a command, and give its exit status: 0 done, 1 bad input or a refusal, 2 wrong usage."""
    from gdl.diagnostics import GdlError, GdlWarning, UsageError

    try:
        with warnings.catch_warnings(action="always", category=GdlWarning):
            warnings.showwarning = _show_warning
            return int(_gdl.main(words, prog_name="gdl", standalone_mode=False) or 0)
    except SystemExit as done:
        return int(done.code or 0)
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except GdlError as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError:
        print("error: out of memory\n  fix: use a smaller model, or fewer runs", file=sys.stderr)
        return 1


def program() -> NoReturn:
    """`main` as a whole process."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a model's names may not fit the terminal's encoding
    # Imports make many objects and no garbage. Searching them, often now and once more at exit, slows a short run.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    status = main(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
