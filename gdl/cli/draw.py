"""`gdl draw`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gdl.cli import common


def draw(
    file: common.File,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The picture to write: .svg, .png, .pdf or .dot.")],
    sets: common.Sets = None,
    depth: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Moves or steps to show.", show_default="what fits")
    ] = None,
    learner: Annotated[
        str | None, typer.Option("--with", metavar="LEARNER", help="Show its policy on the edges.")
    ] = None,
    options: common.Options = None,
    episodes: common.Episodes = None,
    runs: common.Runs = None,
    seed: common.Seed = None,
    jobs: common.Jobs = None,
    max_size: common.MaxSize = None,
) -> None:
    """Draw a game as a tree, or an MDP as a state diagram."""
    from gdl.diagnostics import usage_error
    from gdl.files import check_writable
    from gdl.learning.runner import run
    from gdl.report import drawing

    drawing.check_drawing_path(out)
    check_writable(out, keep=file)
    settings: dict[str, Any] = {"episodes": episodes, "runs": runs, "seed": seed, "jobs": jobs}
    if learner is None and (options or any(value is not None for value in settings.values())):
        raise usage_error("there are settings for a learner, but no learner", "add --with LEARNER")
    model = common.load_model(file, sets, max_size)
    if learner is None:
        drawing.draw(model, out, depth=depth)
        return
    with common.progress_bar(learner) as progress:
        result = run(model, learner, options=common.assignments(options), progress=progress, **settings)
    drawing.draw(result, out, depth=depth)
