"""`gdl.draw`: a game as a tree, an MDP as a state diagram.

model --outline--> Diagram --tree or states layout--> Scene --render--> Figure
                           --dot--> text
"""

from __future__ import annotations

from pathlib import Path

from matplotlib.figure import Figure

from gdl.diagnostics import usage_error
from gdl.files import PathLike, write_text
from gdl.learning.result import Result
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.report import figures
from gdl.report.drawing.diagram import Diagram
from gdl.report.drawing.dot import dot_text
from gdl.report.drawing.outline import outline
from gdl.report.drawing.render import render
from gdl.report.drawing.state_layout import state_scene
from gdl.report.drawing.tree_layout import tree_scene

_DOT = (".dot", ".gv")


def check_drawing_path(path: PathLike) -> None:
    figures.check_picture_path(path, (*figures.SUFFIXES, *_DOT))


def draw(model: Model | Result, path: PathLike | None = None, *, depth: int | None = None) -> Figure:
    """A Matplotlib figure of a model, also written to `path` as SVG, PNG, PDF or DOT.

    Given a result, it draws that result's model with its policy on the edges. A large model is cut,
    and the picture says so; `depth` sets how many moves or steps to show.
    """
    if path is not None:
        check_drawing_path(path)
    result, drawn = (model, model.model) if isinstance(model, Result) else (None, model)
    if not isinstance(drawn, Model):
        raise usage_error("`gdl.draw` takes a model or a result", "give it what `gdl.load` or `gdl.run` returns")
    if result is not None and result.policy is None:
        raise usage_error(f"`{result.learner}` gives no policy to draw", "choose a learner that does")
    if depth is not None and depth < 1:
        raise usage_error(f"the depth cannot be {depth}", "give 1 or more")
    diagram = outline(drawn, result, depth)
    figure = figure_of(drawn, diagram)
    if path is not None and Path(path).suffix.lower() in _DOT:
        write_text(path, dot_text(diagram, sideways=not isinstance(drawn, GameTree)))
    elif path is not None:
        figures.save_figure(figure, path)
    return figure


def figure_of(model: Model, diagram: Diagram) -> Figure:
    with figures.styled():
        return render(tree_scene(diagram) if isinstance(model, GameTree) else state_scene(diagram), diagram)
