"""A diagram with everything in its place. Lengths are in points, and y grows upwards."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import lru_cache

import attrs
import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from numpy.typing import ArrayLike

from gdl.model.arrays import Bools, Floats
from gdl.report.drawing.diagram import Node, Words
from gdl.report.figures import fonts

FONT_SIZE = 10
LINE_HEIGHT = 12.5
DOT_RADIUS = 4
CUT_HEIGHT = 18
"""Of the triangle that stands for the rest of a tree."""


@lru_cache(4096)
def text_width(text: str, size: float = FONT_SIZE, weight: str = "normal") -> float:
    font = FontProperties(family=fonts(), size=size, weight=weight)
    with warnings.catch_warnings(action="ignore"):  # missing glyphs are reported once, on saving
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])


def size_of(words: Words, in_row: bool = False) -> tuple[float, float]:
    """The width and height of some words, with a little air at their sides."""
    widths = [text_width(text) + 3 for text, _ in words]
    return (sum(widths), LINE_HEIGHT) if in_row else (max(widths, default=0), LINE_HEIGHT * len(words))


@attrs.frozen
class Label:
    """Words, centred on a point."""

    x: float
    y: float
    words: Words
    scale: float = 1
    """Of its letters, beside the usual ones."""
    backed: bool = True
    """Whether it has a white ground, to hide the lines behind it."""
    in_row: bool = False
    """Whether its words stand side by side, and not one under another."""

    @property
    def size(self) -> Floats:
        return np.multiply(size_of(self.words, self.in_row), self.scale)

    @property
    def box(self) -> Floats:
        return box_around((self.x, self.y), self.size)

    def centres(self) -> Floats:
        """Of each of its words."""
        if not self.in_row:
            ys = self.box[3] - self.scale * LINE_HEIGHT * (np.arange(len(self.words)) + 0.5)
            return np.stack([np.full(len(ys), self.x), ys], 1)
        widths = self.scale * np.array([size_of((word,))[0] for word in self.words])
        return np.stack([self.box[0] + widths.cumsum() - widths / 2, np.full(len(widths), self.y)], 1)


@attrs.frozen
class Mark:
    """The symbol of a node, centred on a point."""

    x: float
    y: float
    node: Node
    size: tuple[float, float] = (2 * DOT_RADIUS, 2 * DOT_RADIUS)
    label: Label | None = None
    sides: int = 0
    """Of the dot, if it is no circle."""

    @property
    def box(self) -> Floats:
        return box_around((self.x, self.y), self.size)


@attrs.frozen(eq=False)
class Stroke:
    points: Floats
    colour: str
    width: float
    style: str = "solid"
    arrow: bool = False
    joins: tuple[int, int] | None = None
    """The marks at its ends."""
    label: Label | None = None


@attrs.frozen
class Scene:
    marks: list[Mark]
    strokes: list[Stroke]
    labels: list[Label] = attrs.Factory(list)
    """Those that belong to no mark or stroke."""
    shades: list[tuple[Floats, str]] = attrs.Factory(list)
    """Boxes behind all else, each with its colour."""

    @property
    def all_labels(self) -> list[Label]:
        owners: list[Mark | Stroke] = [*self.marks, *self.strokes]
        return [owner.label for owner in owners if owner.label] + self.labels

    @property
    def box(self) -> Floats:
        boxes = [label.box for label in self.all_labels] + [mark.box for mark in self.marks]
        corners = np.concatenate([np.reshape(boxes, (-1, 2)), *(stroke.points for stroke in self.strokes)])
        return np.concatenate([corners.min(0), corners.max(0)])


def cut_triangle(sideways: bool) -> Floats:
    """Its corners, from its node."""
    corners: list[list[float]]
    corners = [[0, 0], [1, -0.5], [1, 0.5]] if sideways else [[0, 0], [-0.5, -1], [0.5, -1]]
    return np.asarray(np.multiply(corners, CUT_HEIGHT), float)


def box_around(centre: ArrayLike, size: ArrayLike) -> Floats:
    """Left, bottom, right and top; a row of them for each row of centres."""
    half = np.asarray(size, float) / 2
    return np.concatenate([np.subtract(centre, half), np.add(centre, half)], -1)


def overlaps(boxes: Floats, others: Floats) -> Bools:
    """Boxes × others: whether the two meet."""
    a, b = boxes[:, None], others[None]
    return (a[..., 0] < b[..., 2]) & (b[..., 0] < a[..., 2]) & (a[..., 1] < b[..., 3]) & (b[..., 1] < a[..., 3])


def contains(boxes: Floats, points: Floats) -> Bools:
    """Boxes × points: whether the point is in the box."""
    return overlaps(boxes, np.concatenate([points, points], -1))


def bezier(controls: Sequence[ArrayLike], samples: int = 48) -> Floats:
    """Points along the Bézier curve with those control points."""
    t = np.linspace(0, 1, samples)[:, None]
    points = np.asarray(controls, float)[:, None]
    while len(points) > 1:
        points = (1 - t) * points[:-1] + t * points[1:]
    return np.asarray(points[0])
