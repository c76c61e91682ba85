"""A sweep's table as a figure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdl.files import PathLike
from gdl.io.results.columns import Column, Columns
from gdl.model.arrays import Bools, Floats
from gdl.report.figures import check_picture_path, colour, line_look, literal
from gdl.report.panels import EDGE_KEY, EDGES, Panel, Series, lines, remark
from gdl.report.sheet import AxesLike, figure_of
from gdl.report.style import Style
from gdl.report.terminal import cell_text
from gdl.report.titles import column_title
from gdl.sweeps.switches import NUMERIC, lines_of, main_setting

MOST_PANELS = 12
DOT_AREA = 250
"""In square points, for all of a cell's runs."""
NEAR = 0.05
"""As a part of a panel's height."""


def plot_table(
    table: Columns,
    varied: Sequence[str],
    measures: Sequence[str],
    title: str,
    path: PathLike | None,
    keep: Sequence[PathLike],
    *,
    titles: Mapping[str, str],
    chosen: str | Sequence[str],
    style: Style,
    ax: AxesLike,
) -> Figure:
    if path is not None:
        check_picture_path(path)
    across = main_setting(table, varied)
    settings: Any = {"table": table, "across": across, "rows_by_line": lines_of(table, varied, across)}
    panels: list[Panel] = [
        partial(_panel, measure=measure, words=column_title(titles, measure), **settings)
        for measure in (measures if chosen else measures[:MOST_PANELS])
    ]
    panels = panels or [partial(remark, text="no cell gave a number to plot")]
    return figure_of(panels, title, path, keep=keep, chosen=chosen, style=style, ax=ax)


def _panel(
    axes: Axes, table: Columns, across: str, rows_by_line: dict[str, list[int]], measure: str, words: str
) -> None:
    axes.set_label(measure)  # so that `--panel` finds it by its column
    settings, numeric = table[across].values, table[across].kind in NUMERIC
    names = list(dict.fromkeys(settings))
    x = np.array(settings if numeric else [names.index(each) for each in settings], float)
    is_number = table[measure].kind in NUMERIC
    y = np.array(table[measure].values, float) if is_number else _levels(axes, table[measure], x)
    error = np.array(table[f"{measure}_se"].values, float) if f"{measure}_se" in table else np.zeros(len(y))
    groups = _groups(table, measure)
    if groups:
        hidden = (groups[0][0] > 0) & ~_is_typical(y, np.array([means for _, means in groups]))
        y[hidden], error[hidden] = np.nan, 0
    series = []
    for style, (name, rows) in enumerate(rows_by_line.items()):
        rows.sort(key=x.__getitem__)
        if not is_number:  # dots of different lines must not hide one another
            y[rows] += 0.4 * ((style + 0.5) / len(rows_by_line) - 0.5)
        for shares, means in groups:
            look = {"color": colour(style), "marker": line_look(style)["marker"], "alpha": 0.6, "linewidths": 0}
            axes.scatter(x[rows], means[rows], DOT_AREA * shares[rows], **look)
            for infinity, edge, arrow in EDGES:
                if at := [row for row in rows if means[row] == infinity]:
                    place: Any = {"marker": arrow, "transform": axes.get_xaxis_transform(), "clip_on": False}
                    axes.scatter(x[at], np.full(len(at), edge), DOT_AREA * shares[at], **look | place)
        if not np.isnan([y[rows], *(means[rows] for _, means in groups)]).all():
            series.append(Series(name, x[rows], y[rows], error[rows], style))
    title = "dot area: share of runs" if groups else ""
    title += EDGE_KEY * any(np.isinf(means).any() for _, means in groups)
    if not series:
        remark(axes, f"{words} has no values")
    elif numeric:
        lines(axes, series, title, across, log=_is_geometric(np.unique(x)), joined=is_number, measure=words)
    else:
        axes.set_xticks(range(len(names)), [literal(cell_text(name), 24) for name in names], rotation=20, ha="right")
        axes.set_xlim(-0.5, len(names) - 0.5)
        lines(axes, series, title, across, joined=False, measure=words)


def _is_typical(means: Floats, by_group: Floats) -> Bools:
    """For each cell, whether some group of its runs is near their mean, on the scale of the panel."""
    shown = np.append(means, by_group)
    shown = shown[np.isfinite(shown)]
    with np.errstate(invalid="ignore"):
        return np.asarray((abs(by_group - means) <= NEAR * (np.ptp(shown) if len(shown) else 0)).any(axis=0))


def _levels(axes: Axes, column: Column, x: Floats) -> Floats:
    """Give each value of a flag or an action a level on the vertical axis, and return each cell's."""
    met = [column.values[row] for row in np.argsort(x, kind="stable")]
    values = [False, True] if column.kind is bool else [each for each in dict.fromkeys(met) if each is not None]
    axes.set_yticks(range(len(values)), [literal(cell_text(value), 24) for value in values])
    axes.set_ylim(-0.5, len(values) - 0.5)
    level = {value: number for number, value in enumerate(values)}
    return np.array([level.get(value, np.nan) for value in column.values], float)


def _groups(table: Columns, measure: str) -> list[tuple[Floats, Floats]]:
    """For the commonest place in which runs ended, then the next, each cell's share and mean; NaN if it has none."""
    groups = []
    for rank in count(1):
        if f"{measure}_group{rank}" not in table:
            break
        shares, means = (np.array(table[f"{name}_group{rank}"].values, float) for name in ("share", measure))
        groups.append((shares, means))
    return groups


def _is_geometric(x: np.ndarray) -> bool:
    """Whether rising values are spread more evenly on a log axis."""
    return bool(len(x) > 2 and x[0] > 0 and x[-1] >= 50 * x[0] and np.median(x) < x[-1] / 4)
