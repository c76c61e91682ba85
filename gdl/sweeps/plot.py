"""A sweep's table as a figure."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdl.files import PathLike
from gdl.io.results.columns import Columns, rows_of
from gdl.report.figures import check_picture_path, literal
from gdl.report.panels import Panel, Series, lines, remark
from gdl.report.plots import figure_of
from gdl.report.terminal import cell_text

MOST_PANELS = 12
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
    groups: dict[str, list[int]] = {}
    for row, values in enumerate(rows_of(table)):
        words = [values[n] if n == "learner" else f"{n}={cell_text(values[n])}" for n in apart if values[n] is not None]
        groups.setdefault(", ".join(words), []).append(row)
    series = []
    for style, (name, rows) in enumerate(groups.items()):
        rows.sort(key=x.__getitem__)
        if not np.isnan(y[rows]).all():
            series.append(Series(name, x[rows], y[rows], error[rows], style))
    if not series:
        remark(axes, f"{measure} has no values")
    elif numeric:
        lines(axes, series, measure, across, log=_is_geometric(np.unique(x)))
    else:
        axes.set_xticks(range(len(names)), [literal(cell_text(name), 24) for name in names], rotation=20, ha="right")
        axes.set_xlim(-0.5, len(names) - 0.5)
        lines(axes, series, measure, across, joined=False)


def _is_geometric(x: np.ndarray) -> bool:
    """Whether rising values are spread more evenly on a log axis."""
    return bool(len(x) > 2 and x[0] > 0 and x[-1] >= 50 * x[0] and np.median(x) < x[-1] / 4)
