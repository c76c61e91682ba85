"""Values and policies as coloured cells, over two arguments. The parts of one lattice share their colours."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter

from gdl.model.arrays import Bools, Floats, Ints
from gdl.model.views import ByChoice
from gdl.report.actions import NONE, directions
from gdl.report.figures import COLOURS, GREY, INK, fill_look, is_grey, literal, wrapped
from gdl.report.lattice import Argument, Lattice
from gdl.report.panels import legend_below, narrowing, whole_ticks
from gdl.report.state_maps.along import name_ticks
from gdl.report.state_maps.shown import FEW_AMOUNTS, Play, Values
from gdl.text import show_number

Look = dict[str, Any]
"""The `facecolor` of some cells, and in grey their `hatch`."""
Entry = tuple[str, Look]
"""A line of a legend."""

MOST_CELLS = 2000
"""Along one side. A wider grid has neighbouring states share a cell."""
MOST_ARROWS = 30
MOST_VALUES, MOST_AMOUNTS = 12, 25
"""Along one side, for those to be written in the cells."""
MOST_STAGES = 100
_GREYS = ListedColormap(colormaps["gray"](np.linspace(0.1, 0.93, 256)))
"""Short of white, which is no state."""
_SPECIAL = {
    "terminal": ("#d9d9d9", "#ffffff", "xxxxx"),
    "a tie": ("#55606b", "#606060", ""),
    "∞": ("#d62728", "#ffffff", "+++"),
    "−∞": ("#000000", "#ffffff", "xxx"),
}
"""The colour of such cells, and their grey and its hatching."""


def value_grid(axes: Axes, lattice: Lattice, values: Values, name: str) -> None:
    numbers = values.numbers[lattice.states]
    image = _paint_scale(axes, lattice, numbers, values.numbers[lattice.family])
    entries = []
    for infinity, text in ((np.inf, "∞"), (-np.inf, "−∞")):
        entries += _paint_where(axes, lattice, numbers == infinity, text)
    _legend(axes, entries)
    axes.set_title(wrapped(lattice.title(values.title, name)))
    if _side(lattice) <= MOST_VALUES:
        _write(axes, lattice, image, numbers, [values.text(state) for state in lattice.states.tolist()])


def policy_grid(axes: Axes, lattice: Lattice, play: Play, name: str) -> None:
    tied = play.tied & (not play.has_many_amounts)
    palette = np.where(tied, NONE, play.labels)
    _paint_actions(axes, lattice, play, palette[lattice.states], palette[lattice.family], tied[lattice.states])
    if _side(lattice) <= MOST_ARROWS and not play.has_many_amounts:
        _arrows(axes, lattice, play.best)
    axes.set_title(wrapped(lattice.title(play.title, name)))


def policy_by_stage(axes: Axes, lattice: Lattice, play: Play, policies: Sequence[ByChoice], name: str) -> None:
    stages = range(0, len(policies), math.ceil(len(policies) / MOST_STAGES))
    labels = np.concatenate([attrs.evolve(play, policy=policies[stage]).labels[lattice.states] for stage in stages])
    [across], up = lattice.arguments, Argument("stage", np.repeat(stages, len(lattice.states)))
    across = attrs.evolve(across, cells=np.tile(across.cells, len(stages)))
    staged = attrs.evolve(lattice, arguments=(across, up), states=np.tile(lattice.states, len(stages)))
    _paint_actions(axes, staged, play, labels, labels, np.zeros(len(labels), bool))
    axes.set_title(wrapped(lattice.title(play.title, name)))


def _paint_actions(axes: Axes, lattice: Lattice, play: Play, labels: Ints, palette: Ints, tied: Bools) -> None:
    """`palette` has all the labels that need a colour."""
    model, used = lattice.model, np.unique(palette[palette != NONE])
    entries: list[Entry] = []
    if play.amounts and len(used) > FEW_AMOUNTS:
        word, amounts = play.amounts
        image = _paint_scale(axes, lattice, amounts[labels], amounts[used], word, centred=True)
        if _side(lattice) <= MOST_AMOUNTS:
            _write(axes, lattice, image, amounts[labels], [show_number(each, 3) for each in amounts[labels]])
    else:
        many = (_GREYS if is_grey() else colormaps["turbo"]).resampled(len(used))
        # Where there are colours enough, an action keeps its own whatever else is played.
        styles = np.searchsorted(play.offered if len(play.offered) <= len(COLOURS) else used, used).tolist()
        looks = [fill_look(style) if len(used) <= len(COLOURS) else {"facecolor": many(style)} for style in styles]
        ranks = np.where(labels == NONE, np.nan, np.searchsorted(used, labels))
        _paint_kinds(axes, lattice, ranks, looks)
        entries += [(model.labels[label], look) for label, look in zip(used, looks, strict=True)]
        entries += _paint_where(axes, lattice, tied, "a tie")
    entries += _paint_where(axes, lattice, model.is_terminal[lattice.states], "terminal")
    _legend(axes, entries)


def is_matrix(across: Argument, up: Argument) -> bool:
    """Whether they are a column and a row, so that the first row belongs on top."""
    return (across.name.lower(), up.name.lower()) in {("column", "row"), ("col", "row"), ("c", "r")}


def _steps(lattice: Lattice) -> Ints:
    """How far apart the cells are, along each side."""
    offsets = lattice.places - lattice.places.min(0)
    step = np.maximum(np.gcd.reduce(offsets), 1)
    return np.asarray(step * (offsets.max(0) // step // MOST_CELLS + 1))


def _side(lattice: Lattice) -> int:
    return int((np.ptp(lattice.places, axis=0) // _steps(lattice)).max()) + 1


def _paint(axes: Axes, lattice: Lattice, numbers: Any, **style: Any) -> Any:
    """Colour each state's cell by its number; NaN leaves it blank."""
    low, step = lattice.places.min(0), _steps(lattice)
    cells = (lattice.places - low) // step
    size = cells.max(0) + 1
    image = np.full(size[::-1], np.nan)
    image[cells[:, 1], cells[:, 0]] = numbers
    (left, bottom), (right, top) = low - step / 2, low + step * (size - 0.5)
    for axis, argument in zip((axes.xaxis, axes.yaxis), lattice.arguments, strict=True):
        axis.set_label_text(literal(argument.name))
        axis.set_major_locator(whole_ticks())
        if argument.scale:
            axis.set_major_formatter(FuncFormatter(partial(_tick_text, argument)))
        name_ticks(axis, argument)
    aspect: Any = step[0] / step[1] if size.max() <= 3 * size.min() else "auto"
    extent = (left, right, bottom, top)
    painted = axes.imshow(image, origin="lower", extent=extent, aspect=aspect, interpolation="nearest", **style)
    axes.yaxis.set_inverted(is_matrix(*lattice.arguments))
    return painted


def _tick_text(argument: Argument, cell: float, _position: int) -> str:
    return literal(argument.text(cell), 16)


def scale_colours() -> Any:
    return _GREYS if is_grey() else "viridis"


def _paint_scale(
    axes: Axes, lattice: Lattice, numbers: Floats, span: Floats, label: str = "", centred: bool = False
) -> Any:
    """The scale covers `span`. If it is `centred` and has both signs, they have different hues, if any."""
    span = span[np.isfinite(span)]
    style: dict[str, Any] = {"cmap": scale_colours()}
    if len(span) and centred and not is_grey() and span.min() < 0 < span.max():
        style = {"cmap": "RdBu_r", "vmin": -abs(span).max(), "vmax": abs(span).max()}
    elif len(span):
        style |= {"vmin": span.min(), "vmax": span.max()}
    image = _paint(axes, lattice, np.where(np.isfinite(numbers), numbers, np.nan), **style)
    if np.isfinite(numbers).any():
        ticks = whole_ticks() if (span % 1 == 0).all() else None
        axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=literal(label), ticks=ticks)
    return image


def _paint_where(axes: Axes, lattice: Lattice, where: Any, text: str) -> list[Entry]:
    if not where.any():
        return []
    tint, grey, hatch = _SPECIAL[text]
    look = {"facecolor": grey, "edgecolor": GREY, "hatch": hatch} if is_grey() else {"facecolor": tint}
    _paint_kinds(axes, lattice, np.where(where, 0, np.nan), [look])
    return [(text, look)]


def _paint_kinds(axes: Axes, lattice: Lattice, kinds: Floats, looks: Sequence[Look]) -> None:
    """Give each state's cell the look with that number."""
    tints = ListedColormap([look["facecolor"] for look in looks] or ["white"])
    image = _paint(axes, lattice, kinds, cmap=tints, vmin=-0.5, vmax=len(looks) - 0.5)
    for kind, look in enumerate(looks):
        if look.get("hatch"):
            outline = _outline(image.get_array().filled(np.nan) == kind, image.get_extent())
            axes.add_artist(PathPatch(outline, fill=False, edgecolor=GREY, linewidth=0, hatch=look["hatch"]))


def _outline(cells: Bools, extent: Sequence[float]) -> Path:
    """A box round each run of those cells in a row of an image."""
    xs, ys = np.linspace(extent[0], extent[1], cells.shape[1] + 1), np.linspace(extent[2], extent[3], len(cells) + 1)
    rows, columns = np.nonzero(np.diff(cells, prepend=False, append=False))
    left, right, bottom, top = xs[columns[::2]], xs[columns[1::2]], ys[rows[::2]], ys[rows[::2] + 1]
    corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
    return Path.make_compound_path_from_polys(corners.transpose(2, 0, 1))


def _write(axes: Axes, lattice: Lattice, image: Any, numbers: Floats, texts: Sequence[str]) -> None:
    """Each finite number's text in its cell, in white where that is dark."""
    room, usual = narrowing(axes) / _side(lattice), np.percentile(list(map(len, texts)), 75)
    for (x, y), number, text in zip(lattice.places, numbers, texts, strict=True):
        if np.isfinite(number):
            red, green, blue, _ = image.to_rgba(number)
            tint = "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 0.52 else INK
            size = min(9, room * min(135, 290 / max(len(text), usual)))
            axes.text(x, y, text.replace("-", "−"), ha="center", va="center", color=tint, fontsize=size)


def _legend(axes: Axes, entries: Sequence[Entry]) -> None:
    if entries:
        legend_below(axes, [Patch(**look) for _, look in entries], [text for text, _ in entries])


def _arrows(axes: Axes, lattice: Lattice, best: Bools) -> None:
    """An arrow for each of those choices that moves the state. Those of a tie start from the middle of their cell."""
    mdp, ways = lattice.model, directions(lattice)
    if not (ways and all(argument.is_numeric for argument in lattice.arguments)):
        return
    arrows, step = [], _steps(lattice)
    for state, place in zip(lattice.states.tolist(), lattice.places, strict=True):
        choices = [choice for choice in mdp.choices(state) if best[choice]]
        for choice in choices:
            if (label := mdp.choice_label.item(choice)) in ways and (mdp.lottery(choice)[0] != state).any():
                way = ways[label] * step
                arrows.append([*place, *0.4 * way] if len(choices) > 1 else [*(place - 0.3 * way), *0.6 * way])
    if arrows:
        style: Any = {"angles": "xy", "scale_units": "xy", "scale": 1, "color": "white"}
        if is_grey():
            style |= {"color": "black", "edgecolor": "white", "linewidth": 0.6, "zorder": 3}
        axes.quiver(
            *np.transpose(arrows), width=0.055 / _side(lattice), headwidth=4, headlength=4, headaxislength=3.5, **style
        )
