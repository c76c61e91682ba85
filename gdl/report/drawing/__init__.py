"""`gdl.draw`: a game as a tree, an MDP as a state diagram.

model --outline--> Diagram --tree or states layout--> Scene --render--> Figure
                           --dot--> text
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from gdl.diagnostics import usage_error
from gdl.files import PathLike, write_text
from gdl.learning.result import Result
from gdl.model.base import Model
from gdl.report import figures
from gdl.report.drawing.diagram import Diagram
from gdl.report.drawing.dot import dot_text
from gdl.report.drawing.outline import outline
from gdl.report.drawing.render import render
from gdl.report.drawing.state_layout import state_scene
from gdl.report.drawing.tree_layout import tree_scene
from gdl.report.groups import as_shown, is_split, largest_groups, percent, share_left_out

_DOT = (".dot", ".gv")


def check_drawing_path(path: PathLike) -> None:
    figures.check_picture_path(path, (*figures.SUFFIXES, *_DOT))


def draw(model: Model | Result, path: PathLike | None = None, *, depth: int | None = None) -> Figure:
    """A Matplotlib figure of a model, also written to `path` as SVG, PNG, PDF or DOT.

    Given a result, it draws that result's model with its policy on the edges, once for each of its largest
    groups of runs. A large model is cut, and the picture says so; `depth` sets how many moves or steps to show.
    """
    if path is not None:
        check_drawing_path(path)
    result, drawn = (model, model.model) if isinstance(model, Result) else (None, model)
    if not isinstance(drawn, Model):
        raise usage_error("`gdl.draw` takes a model or a result", "give it what `gdl.load` or `gdl.run` returns")
    if depth is not None and depth < 1:
        raise usage_error(f"the depth cannot be {depth}", "give 1 or more")
    diagrams = _with_policies(drawn, result, depth) if result else [outline(drawn, None, depth)]
    figure = figure_of(diagrams)
    if path is not None and Path(path).suffix.lower() in _DOT:
        write_text(path, "".join(map(dot_text, diagrams)), keep=drawn.sources)
    elif path is not None:
        figures.save_figure(figure, path, drawn.sources)
    return figure


def _with_policies(model: Model, result: Result, depth: int | None) -> list[Diagram]:
    """One diagram, or one for each of the largest groups of runs."""
    parts = largest_groups(result) if is_split(result) else {"": as_shown(result)}
    if not parts or any(part.policy is None for part in parts.values()):
        raise usage_error(f"`{result.learner}` gives no policy to draw", "choose a learner that does")
    diagrams = [outline(model, part, depth) for part in parts.values()]
    for diagram, label in zip(diagrams, parts, strict=True):
        diagram.title = ": ".join(filter(None, [figures.shortened(model.title, 50 if label else 80), label]))
    if is_split(result) and (others := share_left_out(result)):
        diagrams[-1].captions.append(((f"The other {percent(others)} of the runs ended elsewhere.", figures.INK),))
    return diagrams


def figure_of(diagrams: Sequence[Diagram]) -> Figure:
    """The diagrams, one under another."""
    with figures.styled():
        return render([(state_scene(each) if each.sideways else tree_scene(each), each) for each in diagrams])
