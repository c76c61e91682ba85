"""`gdl sweep`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from gdl.cli import common

INTERRUPTED = 130


def sweep(
    file: common.File,
    learners: Annotated[
        list[str] | None,
        typer.Argument(metavar="LEARNER", help="Names from `gdl learners`, or Python files.", show_default=False),
    ] = None,
    sets: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="PARAM=VALUES", help="A parameter's values: 0.1,0.2 or 2..20; repeatable."),
    ] = None,
    options: Annotated[
        list[str] | None,
        typer.Option("--option", "-o", metavar="[LEARNER.]OPTION=VALUES", help="An option's values; repeatable."),
    ] = None,
    episodes: Annotated[
        str | None, typer.Option(metavar="VALUES", help="Episodes in each run: 1e6, or 1e3,1e6.")
    ] = None,
    runs: common.Runs = None,
    seed: common.Seed = None,
    exact: common.Exact = False,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="More columns, such as policy or 'values[A]'; repeatable.")
    ] = None,
    each_run: Annotated[bool, typer.Option("--each-run", help="Give the table a row for each run.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Save each cell, the table and the plot here; repeat the command to resume. "
            "Given a .csv or .parquet file, write the table there and the cells beside it.",
        ),
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the plot as .png, .svg or .pdf.")] = None,
    json: common.Json = False,
    jobs: common.Jobs = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    max_size: common.MaxSize = None,
) -> None:
    """Run learners over a grid of parameters and options, and give one table."""
    from gdl import sweeps
    from gdl.build import Expression
    from gdl.files import check_writable
    from gdl.sweeps.grid import split_values
    from gdl.sweeps.table import TABLE_SUFFIXES, save_table

    folder, tables = out, []
    if out and out.suffix.lower() in TABLE_SUFFIXES:
        check_writable(out, keep=file)
        folder, tables = out.with_suffix(".sweep"), [out]
    elif out:
        tables, plot = [out / f"table{suffix}" for suffix in TABLE_SUFFIXES], plot or out / "plot.png"
    if plot:
        from gdl.report.figures import check_picture_path

        check_picture_path(plot)
        if plot.parent != folder:
            check_writable(plot, keep=file)
    lengths: Any = episodes and split_values(episodes)
    try:
        with common.progress_bar("sweep") as progress:
            done = sweeps.sweep(
                file,
                learners or [],
                params={name: map(Expression, split_values(text)) for name, text in common.assignments(sets).items()},
                options={
                    name: map(_unquoted, split_values(text)) for name, text in common.assignments(options).items()
                },
                episodes=lengths,
                runs=runs,  # type: ignore[arg-type]
                seed=seed,
                exact=exact,
                keep=keep or (),
                each_run=each_run,
                out=folder,
                jobs=jobs,
                cluster=cluster,
                max_size=common.size_limit(max_size),
                progress=progress,
            )
    except KeyboardInterrupt:
        advice = f"the same command goes on from {folder}" if folder else "with --out, finished cells are kept"
        print(f"stopped: {advice}", file=sys.stderr)
        raise typer.Exit(INTERRUPTED) from None

    table = done.each_run if each_run else done.table
    for path in tables:
        save_table(table, path)
    if json:
        common.print_json(table.to_dicts())
    else:
        print(done)
    if plot:
        done.plot(plot)
    if written := [*tables, *filter(None, [plot])]:
        print(f"wrote {', '.join(map(str, written))}", file=sys.stderr)
    if done.failed:
        raise typer.Exit(1)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
