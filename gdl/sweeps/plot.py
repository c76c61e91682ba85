"""A sweep's table as a figure."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdl.files import PathLike
from gdl.report.figures import check_picture_path, literal
from gdl.report.panels import Panel, Series, lines, remark
from gdl.report.plots import figure_of
from gdl.report.terminal import cell_text

MOST_PANELS = 12


def plot_table(
    table: pl.DataFrame, varied: Sequence[str], measures: Sequence[str], title: str, path: PathLike | None
) -> Figure:
    if path is not None:
        check_picture_path(path)
    # A setting that some learners lack can only tell lines apart.
    across = max(
        ["learner", *(name for name in varied if not table[name].has_nulls())],
        key=lambda name: (name != "learner", table[name].dtype.is_numeric(), table[name].n_unique()),
    )
    apart = [name for name in dict.fromkeys(["learner", *varied]) if name != across]
    numeric = [measure for measure in measures if table[measure].dtype.is_numeric()]
    panels: list[Panel] = [
        partial(_panel, table=table, across=across, apart=apart, measure=measure) for measure in numeric[:MOST_PANELS]
    ]
    return figure_of(panels or [partial(remark, text="no cell gave a number to plot")], title, path)


def _panel(axes: Axes, table: pl.DataFrame, across: str, apart: Sequence[str], measure: str) -> None:
    column = table[across]
    numeric, names = column.dtype.is_numeric(), column.unique(maintain_order=True).to_list()
    x = column.to_numpy().astype(float) if numeric else np.array([names.index(each) for each in column], float)
    y = table[measure].to_numpy()
    error = table[f"{measure}_se"].to_numpy() if f"{measure}_se" in table.columns else np.zeros(len(y))
    groups: dict[str, list[int]] = {}
    for row, values in enumerate(table.iter_rows(named=True)):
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
