"""`gdl.draw`: a game as a tree or a payoff matrix, a model with states as a state diagram.

model, overlay --outline--> Diagram --tree or states layout--> Scene --render--> Figure
                                    --dot--> text
               --matrix--------------------------------------> Scene
"""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure

from gdl.diagnostics import usage_error
from gdl.files import PathLike, write_text
from gdl.learning.result import Result
from gdl.model.base import Model
from gdl.report import figures
from gdl.report.drawing.diagram import Diagram
from gdl.report.drawing.dot import dot_text
from gdl.report.drawing.matrix import matrix_part, suits_matrix
from gdl.report.drawing.outline import outline
from gdl.report.drawing.overlay import Overlay
from gdl.report.drawing.render import render
from gdl.report.drawing.scene import Scene
from gdl.report.drawing.state_layout import state_scene
from gdl.report.drawing.tree_layout import tree_scene
from gdl.report.groups import as_shown, is_split, largest_groups, percent, share_left_out
from gdl.text import shortened

_DOT = (".dot", ".gv")


def check_drawing_path(path: PathLike) -> None:
    figures.check_picture_path(path, (*figures.SUFFIXES, *_DOT))


def draw(
    model: Model | Result,
    path: PathLike | None = None,
    *,
    depth: int | None = None,
    matrix: bool | None = None,
    solution: int | None = None,
    policy: str | None = None,
) -> Figure:
    """A Matplotlib figure of a model, also written to `path` as SVG, PNG, PDF or DOT.

    Given a result, it draws that result's model with its policy and beliefs, once for each of its largest groups of
    runs; `solution` picks another of those that it lists, from 1. Given a model, `policy` names one of its own to show.
    A large model is cut, and the picture says so; `depth` sets how many moves or steps to show.
    `matrix` says whether to draw a game's normal form, as is done by default for a simultaneous move of two players.
    """
    if path is not None:
        check_drawing_path(path)
    result, drawn = (model, model.model) if isinstance(model, Result) else (None, model)
    if not isinstance(drawn, Model):
        raise usage_error("`gdl.draw` takes a model or a result", "give it what `gdl.load` or `gdl.run` returns")
    as_dot = path is not None and Path(path).suffix.lower() in _DOT
    matrix = _is_matrix(drawn, matrix, depth, as_dot)
    overlays = _overlays(drawn, result, solution, policy)
    with figures.styled():
        parts = [matrix_part(drawn, each) if matrix else _laid_out(drawn, each, depth) for each in overlays.values()]
        for (_, diagram), label in zip(parts, overlays, strict=True):
            diagram.title = ": ".join(filter(None, [shortened(drawn.caption, 50 if label else 80), label]))
        if result and is_split(result) and (others := share_left_out(result)):
            diagram.captions.append(((f"The other {percent(others)} of the runs ended elsewhere.", figures.INK),))
        figure = render(parts)
    if path is not None and as_dot:
        write_text(path, "".join(dot_text(diagram) for _, diagram in parts), keep=drawn.sources)
    elif path is not None:
        figures.save_figure(figure, path, drawn.sources)
    return figure


def _is_matrix(model: Model, asked: bool | None, depth: int | None, as_dot: bool) -> bool:
    if depth is not None and depth < 1:
        raise usage_error(f"the depth cannot be {depth}", "give 1 or more")
    if asked and depth:
        raise usage_error("a matrix has no depth", "leave the depth out, or draw the tree")
    if asked and as_dot:
        raise usage_error("a DOT file cannot hold a matrix", "write .svg, .png or .pdf, or draw the tree")
    return suits_matrix(model) and not (depth or as_dot) if asked is None else asked


def is_drawn_whole(model: Model) -> bool:
    return suits_matrix(model) or outline(model, Overlay(), None).whole


def _overlays(model: Model, result: Result | None, solution: int | None, policy: str | None) -> dict[str, Overlay]:
    """One, or one for each of the largest groups of runs, under its label."""
    if result is None:
        if solution is not None:
            raise usage_error("a model lists no solutions", "draw the result of a learner that does")
        return {"": Overlay() if policy is None else Overlay.of_written(model, policy)}
    if policy is not None:
        raise usage_error("a result has a policy of its own", "to show a written one, draw the model")
    if solution is not None or len(result.solutions):
        return {"": Overlay.of_solution(result, 1 if solution is None else solution)}
    parts = largest_groups(result) if is_split(result) else {"": as_shown(result)}
    if not parts or any(part.policy is None for part in parts.values()):
        raise usage_error(f"`{result.learner}` gives no policy to draw", "choose a learner that does")
    return {label: Overlay.of(part) for label, part in parts.items()}


def _laid_out(model: Model, overlay: Overlay, depth: int | None) -> tuple[Scene, Diagram]:
    diagram = outline(model, overlay, depth)
    return state_scene(diagram) if diagram.sideways else tree_scene(diagram), diagram
