"""`gdl fit`"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gdl.cli import common
from gdl.cli import style as styling
from gdl.cli.progress import showing_progress

if TYPE_CHECKING:
    from gdl.report.style import Style


@click.command()
@common.file
@click.argument("data", type=common.PATH)
@click.argument("learners", metavar="LEARNER...", nargs=-1, required=True)
@click.option("-o", "--option", "options", multiple=True, metavar="[WHOSE.]OPTION=VALUE", help="Hold an option fixed.")
@click.option("--free", multiple=True, metavar="[WHOSE.]OPTION", help="Estimate this option too; repeatable.")
@click.option("--cluster", metavar="UNIT", help="Cluster standard errors by session, subject or choice.")
@click.option("--column", "columns", multiple=True, metavar="NAME=HEADING", help="A column that is called otherwise.")
@click.option("--label", "labels", multiple=True, metavar="CODE=ACTION", help="The action that a code stands for.")
@click.option("--where", multiple=True, metavar="HEADING=VALUE", help="Keep only these rows; repeatable.")
@common.sets
@common.fix
@common.json
@click.option("--out", type=common.PATH, metavar="FILE", help="Write the fits as .json, .csv or .tex.")
@click.option(
    "--plot", type=common.PATH, metavar="FILE", help="Plot observed and predicted play as .png, .svg or .pdf."
)
@styling.panels
@common.max_size
@styling.flags
def fit(
    file: Path,
    data: Path,
    learners: Sequence[str],
    options: Sequence[str],
    free: Sequence[str],
    cluster: str | None,
    columns: Sequence[str],
    labels: Sequence[str],
    where: Sequence[str],
    sets: Sequence[str],
    fix: Sequence[str],
    json: bool,
    out: Path | None,
    plot: Path | None,
    panels: Sequence[str],
    max_size: str | None,
    style: Style,
) -> None:
    """Fit learners to the choices in an experiment, and rank them.

    FILE is the game. DATA is a table with a row for each move, as `gdl run --log` writes, or an export of oTree or
    z-Tree. A LEARNER is a name from `gdl learners`, or a Python file; PLAYER=RULE words give each player their own.
    WHOSE is a learner or a player.
    """
    from gdl import fitting
    from gdl.files import format_of
    from gdl.fitting.fits import SUFFIXES

    if out:
        format_of(out, SUFFIXES)
    styling.check_plot(plot, panels)
    common.check_outputs([out, plot], [file, data], learners)
    with showing_progress("fit") as progress:
        fits = fitting.fit(
            file,
            data,
            common.wanted(learners),
            options=common.assignments(options),
            free=free,
            cluster=cluster,
            params=common.expressions(sets),
            fix=fix,
            columns=common.assignments(columns, blank=True),
            labels=common.assignments(labels, blank=True),
            where=common.assignments(where),
            max_size=common.size_limit(max_size),
            progress=progress,
        )
    try:
        common.print_json([each.to_dict() for each in fits]) if json else print(repr(fits), flush=True)
    finally:  # the files are wanted even if nobody reads the output
        if out:
            fits.save(out, style=style)
        if plot:
            fits.plot(plot, panels=panels, style=style)
