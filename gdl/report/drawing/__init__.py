"""`gdl.draw`: a game as a tree or a payoff matrix, a model with states as a state diagram.

model, overlay --outline--> Diagram --tree or states layout--> Scene --render--> Figure
                                    --dot--> text                    --tikz--> text
               --matrix--> Matrix --------------------------> Scene
                                  --tabular--> text
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import attrs
from matplotlib.figure import Figure

from gdl.diagnostics import usage_error
from gdl.files import PathLike, write_text
from gdl.learning.result import Result
from gdl.model.base import Model
from gdl.report import figures
from gdl.report.drawing import tabular, tikz
from gdl.report.drawing.diagram import Diagram
from gdl.report.drawing.dot import dot_text
from gdl.report.drawing.grey import greyed, patterned
from gdl.report.drawing.matrix import Matrix, matrix_scene, sketch_matrix, suits_matrix
from gdl.report.drawing.outline import outline
from gdl.report.drawing.overlay import Overlay
from gdl.report.drawing.render import render, render_on
from gdl.report.drawing.scene import Scene
from gdl.report.drawing.state_layout import state_scene
from gdl.report.drawing.tree_layout import tree_scene
from gdl.report.drawing.trees import turn_sideways
from gdl.report.groups import as_shown, is_split, largest_groups, percent, share_left_out
from gdl.report.latex.frame import framed, is_latex_path
from gdl.report.sheet import AxesLike, axes_in, figure_around
from gdl.report.style import USUAL, Style
from gdl.text import counted, shortened

_DOT = (".dot", ".gv")


class _Part(NamedTuple):
    """The drawing of one policy."""

    scene: Scene
    diagram: Diagram
    matrix: Matrix | None = None


def check_drawing_path(path: PathLike) -> None:
    figures.check_picture_path(path, (*figures.SUFFIXES, *_DOT, ".tex"))


def draw(
    model: Model | Result,
    path: PathLike | None = None,
    *,
    depth: int | None = None,
    matrix: bool | None = None,
    solution: int | None = None,
    policy: str | None = None,
    sideways: bool = False,
    style: Style = USUAL,
    ax: AxesLike = None,
) -> Figure:
    """A Matplotlib figure of a model, also written to `path` as SVG, PNG, PDF, DOT or LaTeX (`.tex`).

    Given a result, it draws that result's model with its policy and beliefs, once for each of its largest groups of
    runs; `solution` picks another of those that it lists, from 1. Given a model, `policy` names one of its own to show.
    A large model is cut, and the picture says so; `depth` sets how many moves or steps to show.
    `matrix` says whether to draw a game's normal form, as is done by default for a simultaneous move of two players.
    A `sideways` tree runs from left to right. `ax` is your own Matplotlib axes to draw on, one for each group of runs.
    """
    if path is not None:
        check_drawing_path(path)
    result, drawn = (model, model.model) if isinstance(model, Result) else (None, model)
    if not isinstance(drawn, Model):
        raise usage_error("`gdl.draw` takes a model or a result", "give it what `gdl.load` or `gdl.run` returns")
    as_dot = path is not None and Path(path).suffix.lower() in _DOT
    matrix = _is_matrix(drawn, matrix, depth, sideways, as_dot)
    overlays = _overlays(drawn, result, solution, policy)
    with figures.styled():
        parts = [_matrix(drawn, each) if matrix else _graph(drawn, each, depth, sideways) for each in overlays.values()]
        if result and is_split(result) and (others := share_left_out(result)):
            parts[-1].diagram.captions.append(
                ((f"The other {percent(others)} of the runs ended elsewhere.", figures.INK),)
            )
        parts = [_styled(part, drawn, label, style) for part, label in zip(parts, overlays, strict=True)]
        figure = _figure(parts, style, ax)
    if path is None:
        return figure
    if as_dot:
        write_text(path, "".join(dot_text(part.diagram, style.grey) for part in parts), keep=drawn.sources)
    elif is_latex_path(path):
        write_text(path, _latex(parts, style), keep=drawn.sources)
    else:
        figures.save_figure(figure, path, drawn.sources)
    return figure


def _matrix(model: Model, overlay: Overlay) -> _Part:
    matrix, diagram = sketch_matrix(model, overlay)
    return _Part(matrix_scene(matrix, diagram.players), diagram, matrix)


def _graph(model: Model, overlay: Overlay, depth: int | None, sideways: bool) -> _Part:
    diagram = outline(model, overlay, depth)
    if sideways and diagram.is_tree:
        turn_sideways(diagram)
    return _Part(tree_scene(diagram) if diagram.is_tree else state_scene(diagram), diagram)


def _styled(part: _Part, model: Model, label: str, style: Style) -> _Part:
    """A group's label stays in any style, since it is one of several."""
    title = shortened(model.caption, 50 if label else 80) if style.title else ""
    captions = part.diagram.captions if style.caption else []
    scene, diagram = (
        part.scene,
        attrs.evolve(part.diagram, title=": ".join(filter(None, [title, label])), captions=captions),
    )
    if style.grey:
        scene, diagram = patterned(scene, diagram)
    return _Part(scene, diagram, part.matrix)


def _figure(parts: Sequence[_Part], style: Style, ax: AxesLike) -> Figure:
    shown = [greyed(scene, diagram) if style.grey else (scene, diagram) for scene, diagram, _ in parts]
    if ax is None:
        return render(shown)
    given = axes_in(ax)
    if len(given) != len(shown):
        message = f"this takes {counted(len(shown), 'drawing')}, and `ax` has {len(given)}"
        raise usage_error(message, "give axes for each: runs that ended in different places have a drawing for each")
    for axes, (scene, diagram) in zip(given, shown, strict=True):
        render_on(axes, scene, diagram)
    return figure_around(given[0])


def _latex(parts: Sequence[_Part], style: Style) -> str:
    if matrices := [(matrix, diagram) for _, diagram, matrix in parts if matrix]:
        body = tabular.matrices(matrices, style.grey)
    else:
        body = tabular.stacked([tikz.picture(scene, diagram, style.grey) for scene, diagram, _ in parts])
    preamble = tabular.PREAMBLE if matrices else tikz.PREAMBLE
    return framed(f"{body}%", preamble, standalone=style.standalone, is_box=True)


def _is_matrix(model: Model, asked: bool | None, depth: int | None, sideways: bool, as_dot: bool) -> bool:
    if asked and sideways:
        raise usage_error("a matrix cannot run sideways", "leave that out, or draw the tree")
    if depth is not None and depth < 1:
        raise usage_error(f"the depth cannot be {depth}", "give 1 or more")
    if asked and depth:
        raise usage_error("a matrix has no depth", "leave the depth out, or draw the tree")
    if asked and as_dot:
        raise usage_error("a DOT file cannot hold a matrix", "write .svg, .png or .pdf, or draw the tree")
    return suits_matrix(model) and not (depth or sideways or as_dot) if asked is None else asked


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
