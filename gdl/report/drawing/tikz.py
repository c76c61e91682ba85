"""A tree or a state diagram in TikZ, for a person to edit: branches and words follow the nodes, which have names."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

import numpy as np

from gdl.model.arrays import Floats, Ints
from gdl.report.drawing.diagram import Diagram, Shape
from gdl.report.drawing.latex_words import Palette
from gdl.report.drawing.outline import TOO_LARGE
from gdl.report.drawing.scene import Label, Mark, Scene, Stroke, bezier, cut_triangle
from gdl.report.figures import FAINT, GREY
from gdl.report.latex.text import escaped

PREAMBLE = (r"\usepackage{tikz}", r"\usetikzlibrary{arrows.meta, shapes.geometric, shapes.misc}")
POINTS = 0.88
"""To a unit of the scene, since `\\small` letters are smaller than those that it was laid out for."""
CENTIMETRES = POINTS * 2.54 / 72.27
LONGEST = 500
"""In centimetres. TeX cannot count past 575."""

_STYLES = {
    "dot": "circle, draw, fill, inner sep=0pt, minimum size=6pt",
    "decision": "dot",
    "chance": "dot, fill=white",
    "payoffs": "dot, minimum size=2.5pt",
    "action": "dot",
    "state": "rounded rectangle, draw, align=center, inner sep=2pt",
    "terminal": "state, double, double distance=1.5pt",
    "beyond the cut": "dashed",
    "plain": "inner sep=2pt",
    "words": "align=center, inner sep=2pt",
    "on the line": "fill=white, inner sep=1pt",
    "branch": "line width=0.8pt",
    "arrow": "-{Latex[length=5pt 1]}",
    "information set": "dashed, line width=0.8pt",
    "rest of the tree": "fill=black!7, draw=black!30",
    "heading": r"font=\bfseries, above=6pt",
    "caption": r"font=\footnotesize, align=center, below=6pt",
}
_SHAPES = {
    Shape.DECISION: "decision",
    Shape.CHANCE: "chance",
    Shape.END: "payoffs",
    Shape.STATE: "state",
    Shape.TERMINAL: "terminal",
    Shape.ACTION: "action",
    Shape.REMARK: "plain",
}
_USUAL_WIDTH = 1.1
_SAMPLES = 101


def picture(scene: Scene, diagram: Diagram, grey: bool) -> str:
    width, height = CENTIMETRES * (scene.box[2:] - scene.box[:2])
    if max(width, height) > LONGEST:
        message = f"the drawing would be {max(width, height) / 100:.1f} m long, which is more than TeX can measure"
        raise TOO_LARGE.error(None, message, "give a smaller depth, or write .pdf")
    writer = _Writer(scene, diagram, Palette(diagram, grey))
    body = [f"  {line}" for line in writer.statements()]
    styles = [f"  {name}/.style={{{options}}}," for name, options in writer.styles().items()]
    size = f"% About {width:.0f} cm wide, unless it is shrunk. x and y below space the nodes."
    start = [
        size,
        r"\begingroup",
        *writer.palette.definitions(),
        r"\begin{tikzpicture}[",
        r"  x=1cm, y=1cm, font=\small,",
    ]
    return "\n".join([*start, *styles, "]", *body, r"\end{tikzpicture}%", r"\endgroup"])


class _Writer:
    def __init__(self, scene: Scene, diagram: Diagram, palette: Palette) -> None:
        self.scene, self.diagram, self.palette = scene, diagram, palette
        self.names = _names(scene, diagram)
        self._used: set[str] = set()

    def style(self, name: str) -> str:
        """Its name, once it is noted as needed, with any that it builds on."""
        self._used |= {name, _STYLES[name].partition(",")[0]}
        return name

    def styles(self) -> dict[str, str]:
        """Those that were used, and one for each player's nodes."""
        styles = {name: options for name, options in _STYLES.items() if name in self._used}
        for mark in self.scene.marks:
            if mark.node.shape is Shape.DECISION:
                colour = self.palette.name(mark.node.colour)
                shape = f", regular polygon, regular polygon sides={mark.sides}, minimum size=8pt" * bool(mark.sides)
                styles[f"{colour} moves"] = f"decision, {colour}{shape}"
        return styles

    def statements(self) -> Iterator[str]:
        yield "% Nodes"
        for name, mark in zip(self.names, self.scene.marks, strict=True):
            yield from self.node(name, mark)
        sets = len(self.diagram.edges)
        for number, stroke in enumerate(self.scene.strokes):
            if number in (0, sets):
                yield "% Information sets" if number == sets else "% Branches"
            yield self.line(stroke, is_set=number >= sets)
        if self.diagram.title:
            yield rf"\node[{self.style('heading')}] at (current bounding box.north) {{{escaped(self.diagram.title)}}};"
        if self.diagram.captions:
            lines = " \\\\\n    ".join(self.palette.words(line, " ", GREY) for line in self.diagram.captions)
            options = f"{self.style('caption')}, {self.palette.name(GREY)}"
            yield rf"\node[{options}] at (current bounding box.south) {{{lines}}};"

    def node(self, name: str, mark: Mark) -> Iterator[str]:
        node, label, centre = mark.node, mark.label, np.array([mark.x, mark.y])
        options = [self.palette.name(node.colour), self.style(_SHAPES[node.shape])]
        if node.shape is Shape.DECISION:
            options = [f"{options[0]} moves"]
        if node.shape in (Shape.STATE, Shape.TERMINAL):
            width, height = np.multiply(mark.size, POINTS)
            options += [f"minimum width={width:.0f}pt", f"minimum height={height:.0f}pt"]
            options += [self.style("beyond the cut")] if node.cut else []
        inside = self.palette.words(node.words, r" \\ ", node.colour) if not self.diagram.is_tree else ""
        yield rf"\node[{', '.join(options)}] ({name}) at {_point(centre)} {{{inside}}};"
        if not self.diagram.is_tree:
            return
        if node.cut:
            corners = " -- ".join(f"+{_point(corner)}" for corner in cut_triangle(self.diagram.sideways)[1:])
            rim = "east" if self.diagram.sideways else "south"
            yield rf"  \path[{self.style('rest of the tree')}] ({name}.{rim}) -- {corners} -- cycle;"
        if label and label.words:
            way = _way(label, centre)
            text, colour = self.text(label)
            place = f"{_placement(way)}={1.5 if way.all() else 3}pt"
            yield rf"  \node[{self.style('words')}, {colour}, {place}] at ({name}) {{{text}}};"

    def text(self, label: Label) -> tuple[str, str]:
        """Its words, and the colour to set them in."""
        colour = label.words[0][1]
        return self.palette.words(label.words, " " if label.in_row else r" \\ ", colour), self.palette.name(colour)

    def line(self, stroke: Stroke, is_set: bool) -> str:
        assert stroke.joins
        options = [self.style("information set" if is_set else "branch"), self.palette.name(stroke.colour)]
        if not is_set:
            options += [f"line width={0.75 * stroke.width:.1f}pt"] * (
                stroke.width != _USUAL_WIDTH and stroke.colour != FAINT
            )
            options += [stroke.style] * (stroke.style != "solid")
            options += [self.style("arrow")] if stroke.arrow else []
        tail, head = (self.names[mark] for mark in stroke.joins)
        start, *controls, end = curve = _fitted(stroke.points)
        words = self.words_on(stroke.label, curve) if stroke.label else ""
        way = "--"
        if controls:
            way = f".. controls +{_point(controls[0] - start)} and +{_point(controls[1] - end)} .."
            tail, head = self.rim(stroke.joins[0], start), self.rim(stroke.joins[1], end)
        return rf"\draw[{', '.join(options)}] ({tail}) {way} {words}({head});"

    def rim(self, number: int, point: Floats) -> str:
        """Where a curve leaves a state."""
        mark = self.scene.marks[number]
        if mark.node.shape not in (Shape.STATE, Shape.TERMINAL):
            return self.names[number]
        return f"{self.names[number]}.{math.degrees(math.atan2(point[1] - mark.y, point[0] - mark.x)) % 360:.0f}"

    def words_on(self, label: Label, curve: Floats) -> str:
        """Beside a straight line they keep the corner by which they touch it, as LaTeX's letters have other widths."""
        points, centre = bezier(list(curve), _SAMPLES), np.array([label.x, label.y])
        away = centre - points[_nearest(points, centre[None])[0]]
        if np.hypot(*away) < 3:
            place = self.style("on the line")
        elif len(curve) > 2:
            place = f"shift={{{_point(away)}}}"
        else:
            way = np.sign(away) * (abs(away) > 0.12 * np.hypot(*away))
            place, centre = _placement(way), centre - way * label.size / 2
        along = _nearest(points, centre[None])[0] / (_SAMPLES - 1)
        text, colour = self.text(label)
        return f"node[{self.style('words')}, text={colour}, pos={along:g}, {place}] {{{text}}} "


def _names(scene: Scene, diagram: Diagram) -> list[str]:
    """A state goes by its own name, and a node of a tree by the last moves that lead to it: `enter-fight`."""
    wanted = [_plain(mark.node.words[0][0]) if mark.node.words else "" for mark in scene.marks]
    if diagram.is_tree:
        wanted[0] = "root"
    for edge in diagram.edges:
        if diagram.is_tree or diagram.nodes[edge.head].shape is Shape.ACTION:
            before = wanted[edge.tail].split("-")[-3:] if edge.tail else []
            wanted[edge.head] = "-".join([*before, _plain(edge.words[0][0]) if edge.words else "more"])
    names: dict[str, None] = {}
    for number, name in enumerate(wanted):
        names[name if name and name not in names else f"{name or 'node'}_{number}"] = None
    return list(names)


def _plain(text: str) -> str:
    return "".join(re.findall("[A-Za-z0-9]+", text))[:14] or "x"


def _point(point: Floats) -> str:
    x, y = np.round(CENTIMETRES * point, 2) + 0.0
    return f"({x:g}, {y:g})"


def _way(label: Label, point: Floats) -> Floats:
    """Across and up, on which side of the point it lies, or 0 if it straddles it."""
    away = np.array([label.x, label.y]) - point
    return np.asarray(np.sign(away) * (abs(away) > label.size / 4))


def _placement(way: Floats) -> str:
    across, up = way.astype(int).tolist()
    return " ".join(filter(None, [("", "above", "below")[up], ("", "right", "left")[across]]))


def _nearest(points: Floats, targets: Floats) -> Ints:
    """For each target, the number of the point."""
    return np.asarray(np.linalg.norm(points - targets[:, None], axis=2).argmin(1))


def _fitted(points: Floats) -> Floats:
    """The ends of a straight line; else the four control points of the cubic curve that is nearest to the points."""
    start, end = points[0], points[-1]
    chord, offsets = end - start, points - start
    if (abs(offsets[:, 0] * chord[1] - offsets[:, 1] * chord[0]) < np.hypot(*chord)).all():
        return np.array([start, end])
    weights = bezier(list(np.eye(4)), 10 * _SAMPLES)
    rows = np.linspace(0, len(weights) - 1, len(points)).astype(int)
    for _ in range(20):  # fit the controls, then slide each point to its nearest place on that curve
        rest = points - weights[rows][:, [0, 3]] @ [start, end]
        controls = np.array([start, *np.linalg.lstsq(weights[rows, 1:3], rest, rcond=None)[0], end])
        rows = _nearest(weights @ controls, points)
    return controls
