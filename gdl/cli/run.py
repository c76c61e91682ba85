"""`gdl run`"""

from pathlib import Path
from typing import Annotated

import typer

from gdl.cli import common

INTERRUPTED = 130


def run(
    file: common.File,
    learners: Annotated[
        list[str] | None,
        typer.Argument(metavar="LEARNER", help="Names from `gdl learners`, or Python files.", show_default=False),
    ] = None,
    sets: common.Sets = None,
    options: common.Options = None,
    episodes: common.Episodes = None,
    runs: common.Runs = None,
    seed: common.Seed = None,
    jobs: common.Jobs = None,
    exact: common.Exact = False,
    json: common.Json = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the results as .json or .csv.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Plot the results as .png, .svg or .pdf.")] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Run a learner as plain Python, with tracebacks.")] = False,
    max_size: common.MaxSize = None,
) -> None:
    """Run learners on a model. With none named, the default ones that suit it run."""
    from gdl.files import check_writable
    from gdl.learning.runner import Request, plan, run_one
    from gdl.report.saving import check_results_path, save_results
    from gdl.report.terminal import result_text
    from gdl.text import printable

    # All that can be refused is refused before the work, which may be long.
    request = Request(episodes=episodes, runs=runs, seed=seed, jobs=jobs, exact=exact, debug=debug)
    if out:
        check_results_path(out)
        check_writable(out, keep=file)
    if plot:
        from gdl.report import plots

        plots.check_picture_path(plot)
        check_writable(plot, keep=file)
    model = common.load_model(file, sets, max_size)
    planned = plan(model, learners or (), common.assignments(options))

    if not json:
        print(printable(repr(model)))
    results = []
    try:
        for name, learner, warnings in planned:
            with common.progress_bar(name) as progress:
                results.append(run_one(model, name, learner, warnings, request, progress))
            if not json:
                print(f"\n{result_text(results[-1])}", flush=True)
            if results[-1].interrupted:
                raise typer.Exit(INTERRUPTED)
    finally:
        # A later learner's failure, or Ctrl-C, loses nothing that is done.
        if results and out:
            save_results(results, out)
        if results and json:
            common.print_json([result.entries() for result in results])
        if results and plot:
            plots.plot(results, plot)
