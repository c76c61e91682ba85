"""The flags of every command that writes a figure or LaTeX."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from gdl.diagnostics import usage_error

panels = click.option(
    "--panel", "panels", multiple=True, metavar="WORDS", help="Plot only the panels with these words; repeatable."
)


def check_plot(plot: Path | None, *settings: object) -> None:
    """Refuse a plot that cannot be written, or settings for one that was not asked for."""
    if plot:
        from gdl.report.figures import check_picture_path

        check_picture_path(plot)
    elif any(settings):
        raise usage_error("there are settings for a plot, but no plot", "add --plot FILE")


def flags(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags, which reach the command as one argument, `style`."""

    @click.option("--grey", "--gray", "grey", is_flag=True, help="Use no colour.")
    @click.option("--no-title", is_flag=True, help="Leave out a figure's or LaTeX table's heading.")
    @click.option("--no-caption", is_flag=True, help="Leave out the remarks under it.")
    @click.option("--standalone", is_flag=True, help="Make a .tex file a whole document.")
    @wraps(command)
    def with_style(*, grey: bool, no_title: bool, no_caption: bool, standalone: bool, **others: Any) -> None:
        from gdl.report.style import Style

        command(style=Style(grey=grey, title=not no_title, caption=not no_caption, standalone=standalone), **others)

    return with_style
