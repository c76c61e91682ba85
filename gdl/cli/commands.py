"""From a command's words to its module, and from its errors to an exit status."""

import sys
import warnings
from importlib import import_module
from typing import Any

import click

from gdl.cli.interrupts import INTERRUPTED
from gdl.diagnostics import GdlError, GdlWarning, UsageError, suggest, usage_error
from gdl.version import __version__

COMMANDS = ("run", "fit", "info", "lint", "fmt", "draw", "convert", "sweep", "learners", "new-learner", "lsp")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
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


def dispatch(words: list[str]) -> int:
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
