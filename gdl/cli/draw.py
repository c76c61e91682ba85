"""`gdl draw`"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gdl.cli import common
from gdl.cli import style as styling
from gdl.cli.progress import showing_progress

if TYPE_CHECKING:
    from gdl.report.style import Style


@click.command()
@common.file
@click.option(
    "--out", type=common.PATH, required=True, metavar="FILE", help="The picture: .svg, .png, .pdf, .tex or .dot."
)
@common.sets
@common.fix
@click.option("--depth", type=click.IntRange(min=1), metavar="N", help="Moves or steps to show; by default what fits.")
@click.option("--with", "learner", metavar="NAME", help="Show what a learner finds, or a policy of the file.")
@click.option("--solution", type=click.IntRange(min=1), metavar="N", help="Which of those that the learner lists.")
@click.option("--matrix/--tree", default=None, help="Draw a game's normal form, or its tree.")
@click.option("--sideways", is_flag=True, help="Draw a tree from left to right.")
@common.options
@common.episodes
@common.runs
@common.seed
@common.jobs
@common.max_size
@styling.flags
def draw(
    file: Path,
    out: Path,
    sets: Sequence[str],
    fix: Sequence[str],
    depth: int | None,
    learner: str | None,
    solution: int | None,
    matrix: bool | None,
    sideways: bool,
    options: Sequence[str],
    episodes: str | None,
    runs: str | None,
    seed: int | None,
    jobs: int | None,
    max_size: str | None,
    style: Style,
) -> None:
    """Draw a tree, a payoff matrix or a state diagram.

    FILE is a .game, .efg, .nfg or .csv file.
    """
    from gdl.diagnostics import usage_error
    from gdl.learning.runner import run
    from gdl.report import drawing

    drawing.check_drawing_path(out)
    common.check_outputs([out], [file], [learner] if learner else [])
    settings: dict[str, Any] = {"episodes": episodes, "runs": runs, "seed": seed, "jobs": jobs}
    has_settings = options or any(value is not None for value in (solution, *settings.values()))
    if learner is None and has_settings:
        raise usage_error("there are settings for a learner, but no learner", "add --with LEARNER")
    model = common.load_model(file, sets, fix, max_size)
    common.check_outputs([out], model.sources)
    if learner is None or (learner in model.policies and not has_settings):
        drawing.draw(model, out, depth=depth, matrix=matrix, sideways=sideways, style=style, policy=learner)
        return
    with showing_progress(learner) as progress:
        result = run(model, learner, options=common.assignments(options), progress=progress, **settings)
    drawing.draw(result, out, depth=depth, matrix=matrix, sideways=sideways, style=style, solution=solution)
