"""`gdl sweep`"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
@click.option("--set", "sets", multiple=True, metavar="PARAM=VALUES", help="A parameter's values: 0.1,0.2 or 2..20.")
@click.option("-o", "--option", "options", multiple=True, metavar="[OWNER.]OPTION=VALUES", help="An option's values.")
@click.option("--episodes", metavar="VALUES", help="Episodes in each run: 1e6, or 1e3,1e6.")
@click.option("--subjects", metavar="VALUES", help="Subjects in each role: 10, or 1,10,100.")
@common.matching
@common.every
@common.fix
@common.runs
@common.seed
@common.exact
@click.option("--keep", multiple=True, metavar="KEY", help="More columns: policy, 'optimal_actions[A]'; repeatable.")
@click.option("--each-run", is_flag=True, help="Give the table a row for each run.")
@click.option(
    "--out",
    type=common.PATH,
    metavar="FOLDER",
    help="Save each cell, the table and the plot here; repeat the command to resume. "
    "Given a .csv, .parquet or .tex file, write the table there and the cells beside it.",
)
@click.option("--plot", type=common.PATH, metavar="FILE", help="Write the plot as .png, .svg or .pdf.")
@common.json
@common.jobs
@click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler.")
@common.max_size
@styling.panels
@styling.flags
def sweep(
    file: Path,
    learners: Sequence[str],
    sets: Sequence[str],
    options: Sequence[str],
    episodes: str | None,
    subjects: str | None,
    matching: str | None,
    every: str | None,
    fix: Sequence[str],
    runs: str | None,
    seed: int | None,
    exact: bool,
    keep: Sequence[str],
    each_run: bool,
    out: Path | None,
    plot: Path | None,
    json: bool,
    jobs: int | None,
    cluster: str | None,
    max_size: str | None,
    panels: Sequence[str],
    style: Style,
) -> None:
    """Run learners over a grid of settings, and give one table.

    FILE is a .game, .efg, .nfg or .csv file. A LEARNER is a name from `gdl learners`, or a Python file.
    PLAYER=RULE, for each player, is one learner.
    """
    from gdl import sweeps
    from gdl.builder import Expression
    from gdl.diagnostics import usage_error
    from gdl.io.results.columns import TABLE_SUFFIXES
    from gdl.report.latex.frame import is_latex_path
    from gdl.report.latex.tables import to_latex
    from gdl.sweeps.grid import split_values
    from gdl.sweeps.subject import subject_of

    folder, tables = out, []
    if out and is_latex_path(out) and each_run:
        raise usage_error("LaTeX has a row for each cell, not for each run", "write .csv or .parquet")
    if out and (out.suffix.lower() in TABLE_SUFFIXES or is_latex_path(out)):
        folder, tables = out.with_suffix(".sweep"), [out]
    elif out:
        tables = [out / f"table{suffix}" for suffix in TABLE_SUFFIXES]
        plot = plot or out / "plot.png"
    styling.check_plot(plot, panels)
    outputs = [*tables, plot] if plot else tables
    # A folder that the sweep has yet to make holds nothing to lose.
    at_risk = [path for path in outputs if path.parent != folder or path.parent.is_dir()]
    limit = common.size_limit(max_size)
    if at_risk:
        common.check_outputs(at_risk, subject_of(file, (), limit).sources, learners)
    lists = {"episodes": episodes, "subjects": subjects, "matching": matching, "every": every}
    values: dict[str, Any] = {name: split_values(text) for name, text in lists.items() if text}
    try:
        with showing_progress("sweep") as progress:
            done = sweeps.sweep(
                file,
                common.wanted(learners),
                params={name: map(Expression, split_values(text)) for name, text in common.assignments(sets).items()},
                options={
                    name: map(_unquoted, split_values(text)) for name, text in common.assignments(options).items()
                },
                fix=fix,
                runs=runs,  # type: ignore[arg-type]
                seed=seed,
                exact=exact,
                keep=keep,
                each_run=each_run,
                out=folder,
                jobs=jobs,
                cluster=cluster,
                max_size=limit,
                progress=progress,
                **values,
            )
    except KeyboardInterrupt:
        advice = f"the same command goes on from {folder}" if folder else "with --out, finished cells are kept"
        print(f"stopped: {advice}", file=sys.stderr)
        sys.exit(INTERRUPTED)

    table = done.each_run if each_run else done.table
    for path in tables:
        if is_latex_path(path):
            to_latex(done, path, style=style)
        else:
            done.save(path, each_run=each_run)
    with suppress(OutputLost):  # the plot is still wanted
        if json:
            common.print_json(table.to_dicts())
        else:
            print(done)
    if plot:
        done.plot(plot, panels=panels, style=style)
    if outputs:
        print(f"wrote {', '.join(map(str, outputs))}", file=sys.stderr)
    if done.failed:
        sys.exit(1)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
