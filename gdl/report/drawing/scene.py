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


def size_of(words: Words) -> tuple[float, float]:
    """The width and height of some words, with a little air at their sides."""
    return max((text_width(text) + 3 for text, _ in words), default=0), LINE_HEIGHT * len(words)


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

    @property
    def box(self) -> Floats:
        return box_around((self.x, self.y), np.multiply(size_of(self.words), self.scale))


@attrs.frozen
class Mark:
    """The symbol of a node, centred on a point."""

    x: float
    y: float
    node: Node
    size: tuple[float, float] = (2 * DOT_RADIUS, 2 * DOT_RADIUS)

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


@attrs.frozen
class Scene:
    marks: list[Mark]
    strokes: list[Stroke]
    labels: list[Label]
    shades: list[tuple[Floats, str]] = attrs.Factory(list)
    """Boxes behind all else, each with its colour."""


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
