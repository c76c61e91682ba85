"""`gdl run`"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gdl.cli import common
from gdl.cli import style as styling
from gdl.cli.interrupts import INTERRUPTED
from gdl.cli.progress import showing_progress
from gdl.cli.streams import OutputLost

if TYPE_CHECKING:
    from gdl.report.style import Style


@click.command()
@common.file
@common.learners
@common.sets
@common.fix
@common.options
@common.episodes
@common.runs
@click.option("--subjects", metavar="N", help="Subjects in each role, each with their own memory.")
@common.matching
@common.every
@common.seed
@common.jobs
@common.exact
@common.json
@click.option("--all", "whole", is_flag=True, help="Print every row, action and stage.")
@click.option("--out", type=common.PATH, metavar="FILE", help="Write the results as .json, .csv, .parquet or .tex.")
@click.option("--log", type=common.PATH, metavar="FILE", help="Write every move as .csv or .parquet, for gdl fit.")
@click.option("--plot", type=common.PATH, metavar="FILE", help="Plot the results as .png, .svg or .pdf.")
@click.option("--axes", metavar="X[,Y]", help="The arguments of states to plot across, and up a grid.")
@click.option("--curve", "curves", multiple=True, metavar="NAME", help="Plot only this curve; repeatable.")
@click.option("--debug", is_flag=True, help="Run a learner as plain Python, with tracebacks.")
@common.max_size
@styling.panels
@styling.flags
def run(
    file: Path,
    learners: Sequence[str],
    sets: Sequence[str],
    fix: Sequence[str],
    options: Sequence[str],
    episodes: str | None,
    runs: str | None,
    subjects: str | None,
    matching: str | None,
    every: str | None,
    seed: int | None,
    jobs: int | None,
    exact: bool,
    json: bool,
    whole: bool,
    out: Path | None,
    log: Path | None,
    plot: Path | None,
    axes: str | None,
    curves: Sequence[str],
    debug: bool,
    max_size: str | None,
    panels: Sequence[str],
    style: Style,
) -> None:
    """Run learners on a model.

    FILE is a .game, .efg, .nfg or .csv file. A LEARNER is a name from `gdl learners`, or a Python file.
    With none named, the default ones that suit the model run. PLAYER=RULE, for each player, is one learner.
    """
    from gdl.learning.runner import Request, plan, run_one
    from gdl.report.latex.frame import is_latex_path
    from gdl.report.terminal import result_text
    from gdl.text import printable

    # All that can be refused is refused before the work, which may be long.
    room = {"subjects": subjects, "matching": matching, "every": every, "log": bool(log)}
    request = Request(episodes=episodes, runs=runs, seed=seed, jobs=jobs, exact=exact, debug=debug, **room)
    if log:
        from gdl.io.plays import check_log_path, write_plays

        check_log_path(log, [file])
    if out and not is_latex_path(out):
        from gdl.io.results.saving import check_results_path, save_results

        check_results_path(out)
    styling.check_plot(plot, axes, curves, panels)
    if plot:
        from gdl.report import plots
    common.check_outputs([out, log, plot], [file], learners)
    model = common.load_model(file, sets, fix, max_size)
    common.check_outputs([out, log, plot], model.sources)
    if axes:
        plots.check_axes(model, axes)
    planned = plan(model, common.wanted(learners), common.assignments(options), request)

    def show(text: str) -> None:
        try:
            if not json:
                print(text, flush=True)
        except OutputLost:
            if not (out or log or plot):  # else the files are still wanted
                raise

    show(printable(repr(model)))
    results = []
    try:
        for name, learner, warnings in planned:
            with showing_progress(name) as progress:
                results.append(run_one(model, name, learner, warnings, request, progress))
            show(f"\n{result_text(results[-1], whole)}")
            if results[-1].interrupted:
                sys.exit(INTERRUPTED)
    finally:
        # A later learner's failure, or Ctrl-C, loses nothing that is done.
        if results and out and is_latex_path(out):
            from gdl.report.latex.tables import to_latex

            to_latex(results, out, style=style)
        elif results and out:
            save_results(results, out)
        for result in results:
            if log and result.plays is not None:
                write_plays(result.plays, log)
        if results and json:
            with suppress(OutputLost):
                common.print_json([result.entries() for result in results])
        if results and plot:
            plots.plot(results, plot, axes=axes or (), curves=curves, panels=panels, style=style)
