"""A sweep's table as a figure."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import count

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdl.files import PathLike
from gdl.io.results.columns import Columns, rows_of
from gdl.model.arrays import Floats
from gdl.report.figures import check_picture_path, colour, literal
from gdl.report.panels import Panel, Series, lines, remark
from gdl.report.plots import figure_of
from gdl.report.terminal import cell_text

MOST_PANELS = 12
DOT_AREA = 250
"""In square points, for all of a cell's runs."""
_NUMERIC = (int, float)


def plot_table(
    table: Columns,
    varied: Sequence[str],
    measures: Sequence[str],
    title: str,
    path: PathLike | None,
    keep: Sequence[PathLike],
) -> Figure:
    if path is not None:
        check_picture_path(path)
    # A setting that some learners lack can only tell lines apart.
    across = max(
        ["learner", *(name for name in varied if None not in table[name].values)],
        key=lambda name: (name != "learner", table[name].kind in _NUMERIC, len(set(table[name].values))),
    )
    apart = [name for name in dict.fromkeys(["learner", *varied]) if name != across]
    numeric = [measure for measure in measures if table[measure].kind in _NUMERIC]
    panels: list[Panel] = [
        partial(_panel, table=table, across=across, apart=apart, measure=measure) for measure in numeric[:MOST_PANELS]
    ]
    return figure_of(panels or [partial(remark, text="no cell gave a number to plot")], title, path, keep=keep)


def _panel(axes: Axes, table: Columns, across: str, apart: Sequence[str], measure: str) -> None:
    settings, numeric = table[across].values, table[across].kind in _NUMERIC
    names = list(dict.fromkeys(settings))
    x = np.array(settings if numeric else [names.index(each) for each in settings], float)
    y = np.array(table[measure].values, float)
    error = np.array(table[f"{measure}_se"].values, float) if f"{measure}_se" in table else np.zeros(len(y))
    groups = _groups(table, measure)
    if groups:  # a mean over runs that ended in different places may be like none of them
        is_split = groups[0][0] > 0
        y[is_split], error[is_split] = np.nan, 0
    rows_by_line: dict[str, list[int]] = {}
    for row, values in enumerate(rows_of(table)):
        words = [values[n] if n == "learner" else f"{n}={cell_text(values[n])}" for n in apart if values[n] is not None]
        rows_by_line.setdefault(", ".join(words), []).append(row)
    series = []
    for style, (name, rows) in enumerate(rows_by_line.items()):
        rows.sort(key=x.__getitem__)
        for shares, means in groups:
            axes.scatter(x[rows], means[rows], DOT_AREA * shares[rows], color=colour(style), alpha=0.6, linewidths=0)
        if not np.isnan([y[rows], *(means[rows] for _, means in groups)]).all():
            series.append(Series(name, x[rows], y[rows], error[rows], style))
    title = f"{measure} (dot area: share of runs)" if groups else measure
    if not series:
        remark(axes, f"{measure} has no values")
    elif numeric:
        lines(axes, series, title, across, log=_is_geometric(np.unique(x)))
    else:
        axes.set_xticks(range(len(names)), [literal(cell_text(name), 24) for name in names], rotation=20, ha="right")
        axes.set_xlim(-0.5, len(names) - 0.5)
        lines(axes, series, title, across, joined=False)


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
