"""`gdl.plot`: the panels that results call for, side by side in one figure."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdl.diagnostics import usage_error
from gdl.files import PathLike
from gdl.learning.result import Result
from gdl.model.mdp import Mdp
from gdl.report.figures import Picture, check_picture_path, colour, literal, save_figure, styled
from gdl.report.panels import Panel, Series, bars, lines, policy_bars, remark, table, value_bars
from gdl.report.state_maps import state_panels
from gdl.text import counted

__all__ = ["check_picture_path", "figure_of", "plot"]

Named = Sequence[tuple[str, Result]]

MOST_TABLES = 2


def plot(results: Result | Iterable[Result], path: PathLike | None = None) -> Figure:
    """A Matplotlib figure of one result or several, also written to `path` as PNG, SVG or PDF.

    Curves of one name share a panel. An MDP whose states have one or two integer arguments has its
    values and policy drawn over them. A result with neither is shown as bars and its first tables.
    """
    if path is not None:
        check_picture_path(path)
    found = list(results) if isinstance(results, Iterable) else [results]
    if not found or not all(isinstance(result, Result) for result in found):
        raise usage_error("`gdl.plot` takes one result or a list of them", "give it what `gdl.run` returns")
    named = list(zip(_names(found), found, strict=True))
    mapped = state_panels([(name, result) for name, result in named if isinstance(result.model, Mdp)])
    panels = [*_curve_panels(named), *mapped]
    for name, result in named:
        if not result.curves and not mapped:
            panels += _summary_panels(name, result)
    titles = dict.fromkeys(result.model.title for result in found if result.model)
    return figure_of(panels, ", ".join(filter(None, titles)), path)


def figure_of(panels: Sequence[Panel], title: str, path: PathLike | None) -> Figure:
    columns = 2 if len(panels) in (4, 6) else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    with styled():
        figure = Picture(figsize=(max(5.2 * columns, 6.4), 4.5 * rows + 0.3), layout="constrained")
        for number, panel in enumerate(panels, 1):
            panel(figure.add_subplot(rows, columns, number))
        if title:
            figure.suptitle(literal(title), fontweight="bold")
    if path is not None:
        save_figure(figure, path)
    return figure


def _names(results: Sequence[Result]) -> list[str]:
    """Each result's learner, with the settings that tell it from that learner's other results."""
    settings = [{**(result.model.params if result.model else {}), **result.options} for result in results]
    names = []
    for result, own in zip(results, settings, strict=True):
        rivals = [other for each, other in zip(results, settings, strict=True) if each.learner == result.learner]
        apart = [f"{key}={value}" for key, value in own.items() if any(str(r.get(key)) != str(value) for r in rivals)]
        names.append(", ".join([result.learner or "result", *apart]))
    repeats = Counter(names)
    return [name if repeats[name] == 1 else f"{name} #{number}" for number, name in enumerate(names, 1)]


def _curve_panels(named: Named) -> Iterator[Panel]:
    shared: dict[tuple[str, str], list[Series]] = {}
    for number, (name, result) in enumerate(named):
        for measure, curve in result.curves.items():
            axis = next(iter(curve))
            x = np.asarray(curve[axis], float)
            mean = np.asarray(curve["mean"], float)
            error = np.asarray(curve.get("se", np.zeros_like(mean)), float)
            if mean.ndim == 1:
                shared.setdefault((measure, axis), []).append(Series(name, x, mean, error, number))
                continue
            labels = curve.get("labels") or _column_names(result, mean.shape[1])
            columns = [Series(label, x, mean[:, i], error[:, i], i) for i, label in enumerate(labels)]
            shared[f"{measure} ({name})", axis] = columns
    for (measure, axis), series in shared.items():
        yield partial(lines, series=series, title=measure, axis=axis, log=True)


def _column_names(result: Result, count: int) -> Sequence[str]:
    players: Sequence[str] = getattr(result.model, "players", ())
    return players if len(players) == count else [str(column) for column in range(count)]


def _summary_panels(name: str, result: Result) -> list[Panel]:
    panels: list[Panel] = []
    if result.values and result.values.array.ndim == 1:
        panels.append(partial(value_bars, values=result.values, title=f"values ({name})"))
    elif result.start_value:
        players = _column_names(result, len(result.start_value)) if len(result.start_value) > 1 else ["start"]
        panels.append(partial(bars, names=players, numbers=result.start_value, title=f"start_value ({name})"))
    if result.policy:
        panels.append(partial(policy_bars, policy=result.policy, title=f"policy ({name})"))
    for measure, numbers in result.each_run.items():
        if measure != "start_value" and numbers.ndim == 1 and len(numbers) > 1:
            panels.append(partial(_histogram, numbers=numbers, title=f"{measure} ({name})"))
    panels += [partial(table, shown=shown) for shown in result.tables[:MOST_TABLES]]
    if not panels and result.metrics:
        means = [metric["mean"] for metric in result.metrics.values()]
        panels.append(partial(bars, names=list(result.metrics), numbers=means, title=name))
    return panels or [partial(remark, text=f"{name} gave nothing to plot")]


def _histogram(axes: Axes, numbers: Any, title: str) -> None:
    numbers = np.asarray(numbers, float)
    axes.hist(numbers[np.isfinite(numbers)], bins=min(40, len(numbers)), color=colour(0), rwidth=0.92)
    axes.set(title=literal(title), ylabel=f"count, of {counted(len(numbers), 'sample')}")
