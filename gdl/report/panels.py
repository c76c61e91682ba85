"""The plain kinds of panel: lines with bands, bars, and tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from gdl.learning.result import Table
from gdl.model.arrays import Floats, items_of
from gdl.model.views import ByChoice, ByPoint
from gdl.report.figures import FAINT, GREY, INK, colour, fill_look, is_grey, line_look, literal, wrapped
from gdl.report.precision import UNKNOWN, Precision
from gdl.report.terminal import cell_text

Panel = Callable[[Axes], None]

MOST_BARS = 20
MOST_LEGEND_ENTRIES, MOST_LEGEND_ROWS = 20, 7
LEGEND_WIDTH = 62
"""In characters."""
USUAL_WIDTH = 3.5
"""The inches across a panel of gdl's own figures, before they are laid out."""
MOST_THICK = 1000
"""A line with more points is thin, so that its noise hides less."""
MOST_MARKERS = 24
"""On one line. With more points it has none, or in grey a few."""
EDGES = ((np.inf, 1, "^"), (-np.inf, 0, "v"))
"""Each infinity, the edge of a panel where it is marked, and its marker."""
EDGE_KEY = " (▲ ∞, ▼ −∞)"


@attrs.frozen(eq=False)
class Series:
    """One line. `error` is the standard error of each `y`, and `style` numbers its colour."""

    name: str
    x: Floats
    y: Floats
    error: Floats
    style: int


def lines(
    axes: Axes,
    series: Sequence[Series],
    title: str,
    axis: str,
    log: bool = False,
    joined: bool = True,
    shares: bool = False,
    measure: str = "",
) -> None:
    """Lines in a band of two standard errors. Infinite values are marked at the panel's edge.

    With `log`, values that span decades get a logarithmic scale too, unless they are `shares` of a whole.
    `axis` is what runs across, and `measure` what runs up.
    """
    handles: list[Artist] = []
    banded, alpha = False, 0.09 if is_grey() else 0.2
    for each in series:
        shown = each.x > 0 if log else np.ones(len(each.x), bool)
        x, y, error = each.x[shown], each.y[shown], np.nan_to_num(each.error[shown], posinf=0)
        finite = np.where(np.isfinite(y), y, np.nan)
        tint, look = colour(each.style), line_look(each.style)
        if not joined:
            look["linestyle"] = ""
        elif len(x) > MOST_MARKERS:
            look |= {"markevery": (0.02 * each.style, 0.15)} if is_grey() and len(series) > 2 else {"marker": ""}
        if len(x) > MOST_THICK:
            look["linewidth"] = 0.6
        handles += axes.plot(x, finite, markersize=4, **look)
        if error.any() and joined and len(x) > 1:
            axes.fill_between(x, finite - 2 * error, finite + 2 * error, color=tint, alpha=alpha, linewidth=0)
        elif error.any():
            axes.errorbar(x, finite, 2 * error, color=tint, linestyle="", capsize=3)
        banded |= bool(error.any())
        for infinity, edge, arrow in EDGES:
            if len(at := x[y == infinity]):
                edges = np.full(len(at), edge)
                axes.plot(at, edges, arrow, color=tint, transform=axes.get_xaxis_transform(), clip_on=False)
                title += "" if "∞" in title else EDGE_KEY
    steps = np.concatenate([each.x[each.x > 0] for each in series])
    if log and len(steps) and steps.max() >= 10 * steps.min():
        axes.set_xscale("log")
    elif joined and all((each.x % 1 == 0).all() for each in series):
        axes.xaxis.set_major_locator(whole_ticks())
    if log and not shares and spans_decades(np.concatenate([each.y for each in series])):
        axes.set_yscale("log", nonpositive="mask")
    axes.set(title=wrapped(title), xlabel=literal(axis))
    if measure:
        inches = axes.bbox.height / axes.figure.dpi
        axes.set_ylabel(wrapped(measure, 44 if inches > 3 else 24))
    axes.grid(True)
    if any(each.name for each in series):
        legend_below(axes, handles, [each.name for each in series], "mean ± 2 standard errors" * banded)


def legend_below(axes: Axes, handles: Sequence[Artist], names: Sequence[str], remark: str = "") -> None:
    """A legend under the axis, where it hides no data. Call it when the axis has its ticks and label."""
    texts = [literal(name, LEGEND_WIDTH - 6) for name in names[:MOST_LEGEND_ENTRIES]]
    columns = max(1, LEGEND_WIDTH // (max(map(len, texts)) + 6))
    texts = texts[: columns * MOST_LEGEND_ROWS]
    columns = max(1, int(columns * narrowing(axes)))
    remarks = [remark] if remark else []
    if len(texts) < len(names):
        remarks.append(f"first {len(texts)} of {len(names):,}")
    axis = axes.xaxis.get_tightbbox()
    drop = ScaledTranslation(0, -(axis.height if axis else 0) / axes.figure.dpi - 0.13, axes.figure.dpi_scale_trans)
    place: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": axes.transAxes + drop}
    if is_grey():  # room for a whole dash, or for some hatching
        place |= {"handlelength": 3, "handleheight": 1.2}
    axes.legend(handles[: len(texts)], texts, title="; ".join(remarks) or None, ncols=columns, **place)


def narrowing(axes: Axes) -> float:
    """How wide a user's axes are beside a usual panel, up to 1."""
    inches = axes.get_position(original=True).width * axes.figure.bbox.width / axes.figure.dpi
    return float(min(1, inches / USUAL_WIDTH))


def whole_ticks() -> MaxNLocator:
    return MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)


def spans_decades(numbers: Floats) -> bool:
    numbers = numbers[np.isfinite(numbers)]
    positive = numbers[numbers > 0]
    return len(positive) > 0.8 * len(numbers) and numbers.min() >= 0 and positive.max() > 1000 * positive.min()


def is_infinite(numbers: Any) -> bool:
    numbers = np.asarray(numbers, float)
    return bool(np.isinf(numbers).any() and not np.isfinite(numbers).any())


def bars(axes: Axes, names: Sequence[str], numbers: Sequence[Any], texts: Sequence[str], title: str) -> None:
    """`texts` are the numbers as they may be shown. One that is 0 or unknown gets no bar."""
    lengths = np.asarray(numbers, float)
    known = np.isfinite(lengths) & ~np.isin(texts, ["0", UNKNOWN])
    lengths = np.where(known, lengths, 0)
    axes.barh(range(len(names)), lengths, 0.6, color=solid())
    # A negative bar has its text across the zero, since at its end the text could reach the row's name.
    for row, (length, text) in enumerate(zip(lengths, texts, strict=True)):
        axes.annotate(text, (max(length, 0), row), (3, 0), textcoords="offset points", va="center", fontsize=9)
    low, high = lengths.min(initial=0), lengths.max(initial=0)
    span = high - low or 1
    axes.set_xlim(low - 0.03 * span * (low < 0), high + 0.2 * span)
    _name_rows(axes, names, title)


def solid() -> str:
    """The colour of bars that are all of one kind."""
    return GREY if is_grey() else colour(0)


def value_bars(axes: Axes, values: ByPoint, show: Callable[[int], str], title: str) -> None:
    """`show` gives the text at a point."""
    points = values.points[:MOST_BARS]
    names = [values.names[point] for point in points]
    texts = [show(point) for point in points]
    bars(axes, names, values.array[points].tolist(), texts, _first(title, len(points), len(values)))


def choice_bars(axes: Axes, view: ByChoice, precision: Precision, title: str) -> None:
    model, choices = view.model, items_of(view.model.choice_start, view.points)
    first = choices[:MOST_BARS]
    names = [f"{model.points[model.choice_point[choice]]}: {model.action_name(choice)}" for choice in first]
    numbers = view.array[first].tolist()
    texts = [precision.figure_text(number, 4) for number in numbers]
    bars(axes, names, numbers, texts, _first(title, len(first), len(choices)))


def policy_bars(axes: Axes, policy: ByChoice, title: str) -> None:
    """A bar for each point, shared out among its actions."""
    points = policy.points[:MOST_BARS]
    offered = dict.fromkeys(action for point in points for action in policy.at(point))
    styles = {action: number for number, action in enumerate(offered)}  # so that policies can be compared
    ink: Any = {"color": INK, "bbox": {"color": "white", "pad": 1}} if is_grey() else {"color": "white"}
    for row, point in enumerate(points):
        left = 0.0
        for action, share in policy.at(point).items():
            if (width := float(share)) > 1e-3:
                axes.barh(row, width, 0.75, left, **fill_look(styles[action]))
                if width > 0.03 * min(len(action), 24):
                    text = literal(action, 24)
                    axes.text(left + width / 2, row, text, ha="center", va="center", fontsize=8, **ink)
                left += width
    axes.set(xlim=(0, 1), xlabel="probability")
    _name_rows(axes, [policy.model.points[point] for point in points], _first(title, len(points), len(policy)))


def table(axes: Axes, shown: Table) -> None:
    most_columns = 8
    rows = [
        [literal(cell_text(cell), 28) for cell in row[:most_columns]]
        for row in [shown.header, *shown.rows[: MOST_BARS - 6]]
    ]
    axes.set_axis_off()
    cut = len(rows) <= len(shown.rows) or len(shown.header) > most_columns
    axes.set_title(literal(shown.title) + " (in part)" * cut)
    widths = np.array([2 + max(map(len, column)) for column in zip(*rows, strict=True)])
    grid = axes.table(rows, loc="upper center", cellLoc="center", colWidths=(widths / widths.sum()).tolist())
    grid.auto_set_font_size(False)
    grid.set_fontsize(min(10, 520 / widths.sum()))
    for (row, _), cell in grid.get_celld().items():
        cell.set(edgecolor=FAINT, facecolor="white" if row else "#f0f0f0", height=min(0.11, 1 / len(rows)))


def remark(axes: Axes, text: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, literal(text), ha="center", transform=axes.transAxes)


def _first(title: str, shown: int, count: int) -> str:
    return title if shown == count else f"{title}, first {shown} of {count:,}"


def _name_rows(axes: Axes, names: Sequence[str], title: str) -> None:
    axes.set_yticks(range(len(names)), [literal(name, 44) for name in names], fontsize=9)
    room = 54 - np.clip(max(map(len, names), default=0) - 20, 0, 24)  # long names leave the title less
    spare = max(0, 4 - len(names)) / 2
    axes.set(title=wrapped(title, int(room)), ylim=(len(names) - 0.4 + spare, -0.6 - spare))
