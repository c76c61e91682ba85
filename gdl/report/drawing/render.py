"""A scene as a Matplotlib figure, at one point to the unit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyBboxPatch, Patch, Polygon, Rectangle, RegularPolygon

from gdl.report.drawing.diagram import Diagram, Shape
from gdl.report.drawing.scene import (
    CUT_HEIGHT,
    DOT_RADIUS,
    FONT_SIZE,
    LINE_HEIGHT,
    Mark,
    Scene,
    Stroke,
    cut_triangle,
    text_width,
)
from gdl.report.figures import FAINT, GREY, INK, Picture
from gdl.text import shortened

MARGIN = 14
TITLE_SIZE, CAPTION_SIZE = 13, 8.5
_DASHES: dict[str, Any] = {"solid": "-", "dashed": (0, (4, 3)), "dotted": (0, (1, 2.5)), "dash dot": "-."}
_SHADES, _STROKES, _BACKING, _MARKS, _WORDS = range(5)


def render(parts: Sequence[tuple[Scene, Diagram]]) -> Figure:
    """The scenes, one under another."""
    figure = Picture()
    panels = [_panel(figure.add_axes((0, 0, 1, 1)), scene, diagram) for scene, diagram in parts]
    sizes = np.array([axes.viewLim.size for axes in panels])
    width, height = sizes[:, 0].max(), sizes[:, 1].sum()
    figure.set_size_inches(width / 72, height / 72)
    for axes, (wide, high), bottom in zip(panels, sizes, height - sizes[:, 1].cumsum(), strict=True):
        axes.set_position(((1 - wide / width) / 2, bottom / height, wide / width, high / height))
    return figure


def render_on(axes: Axes, scene: Scene, diagram: Diagram) -> None:
    """The scene on a user's axes, as large as they are."""
    _panel(axes, scene, diagram)
    axes.set_aspect("equal")
    axes.add_artist(_Scaler(axes))


class _Scaler(Artist):
    """Drawn first, it gives letters and lines the axes' scale, which a layout may change until then."""

    zorder = -1

    def __init__(self, axes: Axes) -> None:
        super().__init__()
        self._sizes = {text: float(text.get_fontsize()) for text in axes.texts}
        lined: list[Line2D | Patch] = [*axes.lines, *axes.patches]
        self._widths = {each: each.get_linewidth() for each in lined}
        for artist in (self, *self._sizes):
            artist.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        assert self.axes
        scale = self.axes.bbox.width * 72 / self.axes.figure.dpi / self.axes.viewLim.width
        for text, size in self._sizes.items():
            text.set_fontsize(max(size * scale, 1))
        for each, width in self._widths.items():
            each.set_linewidth(width * scale)


def _panel(axes: Axes, scene: Scene, diagram: Diagram) -> Axes:
    left, bottom, right, top = scene.box
    if any(node.cut for node in diagram.nodes):
        right, bottom = (
            (right + CUT_HEIGHT, bottom) if diagram.is_tree and diagram.sideways else (right, bottom - CUT_HEIGHT)
        )
    title, middle = shortened(diagram.title, 80), (left + right) / 2
    captions = [[text_width(text, CAPTION_SIZE) + 6 for text, _ in caption] for caption in diagram.captions]
    width = max(right - left, text_width(title, TITLE_SIZE, "bold"), *map(sum, captions)) + 2 * MARGIN
    above, below = MARGIN + 28 * bool(title), MARGIN + 10 * bool(captions) + LINE_HEIGHT * len(captions)

    axes.set_xlim(middle - width / 2, middle + width / 2)
    axes.set_ylim(bottom - below, top + above)
    axes.set_axis_off()
    for box, tint in scene.shades:
        axes.add_artist(Rectangle(tuple(box[:2]), *box[2:] - box[:2], color=tint, lw=0, zorder=_SHADES))
    for stroke in scene.strokes:
        _stroke(axes, stroke)
    for mark in scene.marks:
        _mark(axes, mark, diagram.sideways)
    for label in scene.all_labels:
        x, y, far_x, far_y = label.box
        if label.backed:
            ground = Rectangle((x + 1, y + 1), far_x - x - 2, far_y - y - 2, color="white", lw=0, zorder=_BACKING)
            axes.add_artist(ground)
        for (x, y), (text, colour) in zip(label.centres(), label.words, strict=True):
            _text(axes, x, y, text, colour, label.scale * FONT_SIZE)
    _text(axes, middle, top + 22, title, INK, TITLE_SIZE, fontweight="bold")
    for line, (caption, widths) in enumerate(zip(diagram.captions, captions, strict=True)):
        centres = middle - sum(widths) / 2 + np.cumsum(widths) - np.divide(widths, 2)
        for x, (text, colour) in zip(centres, caption, strict=True):
            _text(axes, x, bottom - 18 - LINE_HEIGHT * line, text, colour, CAPTION_SIZE)
    return axes


def _text(axes: Axes, x: float, y: float, text: str, colour: str, size: float, **style: Any) -> None:
    baseline = y - 0.34 * size
    axes.text(x, baseline, text, color=colour, size=size, ha="center", parse_math=False, zorder=_WORDS, **style)


def _stroke(axes: Axes, stroke: Stroke) -> None:
    points = stroke.points
    if stroke.arrow:
        tip, length = points[-1], 6 + 1.3 * stroke.width
        shaft = np.flatnonzero(np.hypot(*(points - tip).T) > length)
        points = points[: shaft[-1] + 1] if len(shaft) else points[:1]
        back = (points[-1] - tip) * length / np.hypot(*(points[-1] - tip))
        aside = 0.38 * back[::-1] * [-1, 1]
        head = [tip, tip + back + aside, tip + back - aside]
        axes.add_artist(Polygon(head, color=stroke.colour, lw=0, zorder=_STROKES))
        points = np.concatenate([points, [tip + 0.8 * back]])
    style = {"color": stroke.colour, "linewidth": stroke.width, "linestyle": _DASHES[stroke.style]}
    axes.add_artist(Line2D(*points.T, solid_capstyle="round", zorder=_STROKES, **style))


def _mark(axes: Axes, mark: Mark, sideways: bool) -> None:
    node, centre = mark.node, (mark.x, mark.y)
    if node.shape in (Shape.STATE, Shape.TERMINAL):
        x, y, far_x, far_y = mark.box
        for inset in (0, 2.5) if node.shape is Shape.TERMINAL else (0,):
            width, height = far_x - x - 2 * inset, far_y - y - 2 * inset
            rim = FancyBboxPatch((x + inset, y + inset), width, height, f"round,pad=0,rounding_size={height / 2}")
            rim.set(fill=False, edgecolor=GREY if node.cut else INK, linewidth=1.1, zorder=_MARKS)
            rim.set_linestyle(_DASHES["dashed" if node.cut else "solid"])
            axes.add_artist(rim)
    elif node.shape is not Shape.REMARK:
        if node.cut:
            axes.add_artist(
                Polygon(centre + cut_triangle(sideways), facecolor="#eeeeee", edgecolor=FAINT, zorder=_BACKING)
            )
        radius = DOT_RADIUS / 2.5 if node.shape is Shape.END else DOT_RADIUS
        fill = "white" if node.shape is Shape.CHANCE else node.colour
        dot: Patch = Circle(centre, radius)
        if mark.sides:
            dot = RegularPolygon(centre, mark.sides, radius=1.25 * radius, orientation=np.pi / 4 * (mark.sides == 4))
        dot.set(facecolor=fill, edgecolor=node.colour, linewidth=1.1, zorder=_MARKS)
        axes.add_artist(dot)
