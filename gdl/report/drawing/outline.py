"""Choosing how much of a model to draw."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import attrs

from gdl.diagnostics import Problem
from gdl.model.base import Model
from gdl.report.drawing.diagram import Diagram
from gdl.report.drawing.overlay import Overlay
from gdl.report.drawing.states import sketch_states
from gdl.report.drawing.trees import sketch_tree

TOO_LARGE = Problem("P002", "too-large-to-draw", "The depth or the matrix asked for holds more than one picture can.")


@attrs.frozen(kw_only=True)
class Limits:
    """How a model is sketched, and how much of it one picture holds."""

    sketch: Callable[..., Diagram | None]
    unit: str
    """What the sizes count."""
    whole: int
    """A model of up to this size is drawn whole."""
    part: int
    """Else it is cut at the greatest depth that stays within this."""
    most: int
    """The limit when a depth is asked for."""
    branches: int
    """How many branches of one node are shown in a cut model."""
    depth: int


LIMITS = {
    "tree": Limits(sketch=sketch_tree, unit="tips", whole=72, part=40, most=1500, branches=12, depth=20),
    "states": Limits(sketch=sketch_states, unit="arrows", whole=64, part=30, most=300, branches=4, depth=12),
}


def outline(model: Model, overlay: Overlay, depth: int | None) -> Diagram:
    """The diagram of a model down to `depth`, or to the depth that suits it."""
    limits = LIMITS[model.drawn_as]
    sketch = partial(limits.sketch, model, overlay)
    # A sketch gives up, with None, as soon as it outgrows its size.
    if depth is not None:
        chosen = sketch(depth, limits.most, limits.most)
        chosen = chosen or sketch(depth, limits.branches, limits.most)
        if not chosen:
            message = f"down to depth {depth} the drawing has more than {limits.most:,} {limits.unit}"
            raise TOO_LARGE.error(None, message, "give a smaller depth, or none")
        return chosen
    chosen = sketch(2 * limits.depth, limits.whole, limits.whole)
    if chosen and chosen.whole:
        return chosen
    chosen = sketch(1, limits.branches, limits.most)
    for deeper in range(2, limits.depth + 1):
        if not (larger := sketch(deeper, limits.branches, limits.part)):
            break
        chosen = larger
    assert chosen
    return chosen
