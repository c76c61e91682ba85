"""`gdl.plot`: the panels that results call for, side by side in one figure."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdl.diagnostics import usage_error
from gdl.files import PathLike
from gdl.learning.result import Result
from gdl.model.base import Model
from gdl.model.markov import MarkovModel
from gdl.model.views import ByChoice, ByPoint
from gdl.report.curves import Named, chosen_curves, column_names, curve_panels
from gdl.report.figures import check_picture_path, literal
from gdl.report.groups import MOST_SHOWN, as_shown, is_split, largest_groups, percent, share_left_out
from gdl.report.panels import (
    Panel,
    bars,
    choice_bars,
    is_infinite,
    policy_bars,
    remark,
    solid,
    table,
    value_bars,
)
from gdl.report.precision import Precision
from gdl.report.sheet import AxesLike, figure_of, saved_whole_on_error
from gdl.report.state_maps import arranged, state_panels
from gdl.report.style import USUAL, Style
from gdl.report.terminal import heading
from gdl.report.titles import title_of
from gdl.text import counted

__all__ = ["check_axes", "check_picture_path", "figure_of", "plot"]


MOST_TABLES = 2


def plot(
    results: Result | Iterable[Result],
    path: PathLike | None = None,
    *,
    axes: str | Sequence[str] = (),
    curves: str | Sequence[str] = (),
    panels: str | Sequence[str] = (),
    style: Style = USUAL,
    ax: AxesLike = None,
) -> Figure:
    """A Matplotlib figure of one result or several, also written to `path` as PNG, SVG or PDF.

    Curves of one name share a panel. A model whose states have a numeric argument has its values and policy drawn
    over their arguments. A result with neither is shown as bars and its first tables.

    `axes` names the argument that runs across, and for a grid also the one that runs up.
    `curves` names curves to plot, and nothing else. `panels` keeps the panels whose titles or vertical axes have those
    words, or that plot the curve with that key. A wrong name is an error, raised once the whole plot is in `path`.
    `ax` is your own Matplotlib axes to draw on, one for each panel.
    """
    if path is not None:
        check_picture_path(path)
    found = list(results) if isinstance(results, Iterable) else [results]
    if not found or not all(isinstance(result, Result) for result in found):
        raise usage_error("`gdl.plot` takes one result or a list of them", "give it what `gdl.run` returns")
    named = list(zip(_names(found), map(as_shown, found), strict=True))
    if curves and axes:
        raise usage_error("the axes are for plots over states, and only curves are asked for", "leave one of them out")
    wanted = [curves] if isinstance(curves, str) else curves
    if curves:
        with saved_whole_on_error(partial(plot, found, style=style), path if ax is None else None):
            drawn, left_out = chosen_curves(named, wanted), ""
    else:
        drawn, left_out = _all_panels(named, _listed(axes))
    models = [result.model for result in found if result.model]
    title = ", ".join(dict.fromkeys(model.caption for model in models if model.caption))
    sources = [source for model in models for source in model.sources]
    interrupted = any(result.interrupted for result in found)
    return figure_of(
        drawn, title, path, keep=sources, footnote=left_out, interrupted=interrupted, chosen=panels, style=style, ax=ax
    )


def _all_panels(named: Named, axes: Sequence[str]) -> tuple[list[Panel], str]:
    """The panels, and a remark on any that are left out."""
    mapped, left_out = state_panels([part for name, result in named for part in _parts(name, result)], axes)
    panels = [*curve_panels(named), *mapped]
    for name, result in named:
        if is_split(result):
            panels.append(partial(_shares, result=result, name=name))
            panels += [] if mapped else [_policy_panel(*part) for part in _parts(name, result)]
        elif not result.curves and not mapped:
            panels += _summary_panels(name, result)
    return panels, left_out


def check_axes(model: Model, axes: str) -> None:
    """Refuse axes that the model's states do not have, before any work is done for them."""
    arranged(model, _listed(axes))


def _listed(axes: str | Sequence[str]) -> list[str]:
    return axes.replace(",", " ").split() if isinstance(axes, str) else list(axes)


def _names(results: Sequence[Result]) -> list[str]:
    """Each result's learner, with the settings that tell it from that learner's other results."""
    settings = [{**(result.model.params if result.model else {}), **result.options} for result in results]
    names = []
    for result, own in zip(results, settings, strict=True):
        rivals = [other for each, other in zip(results, settings, strict=True) if each.learner == result.learner]
        apart = [f"{key}={value}" for key, value in own.items() if any(str(r.get(key)) != str(value) for r in rivals)]
        names.append(", ".join([result.learner or "result", *apart, *["stopped early"] * result.interrupted]))
    repeats = Counter(names)
    return [name if repeats[name] == 1 else f"{name} #{number}" for number, name in enumerate(names, 1)]


def _parts(name: str, result: Result) -> Named:
    """The result itself, or the groups that stand in place of its means."""
    if not is_split(result):
        return [(name, result)]
    return [(f"{name}, {label}", group) for label, group in largest_groups(result).items()]


def _shares(axes: Axes, result: Result, name: str) -> None:
    """Each group's share of the runs, with what it earns."""
    precision, shown = Precision.of(result), result.groups[:MOST_SHOWN]
    shares, texts = {}, []
    for number, group in enumerate(shown, 1):
        if group.policy is not None:
            shares[f"group {number}"] = group.share
            start = heading(result, "start value", "start_value")
            values = group.start_value or []
            earned = f", {start} {precision.value(values if len(values) > 1 else values[0], 3)}" if values else ""
            texts.append(percent(group.share) + earned)
    if others := share_left_out(result):
        shares["others"] = others
        texts.append(percent(others))
    bars(axes, list(shares), list(shares.values()), texts, f"where the runs ended ({name})")
    axes.set(xlim=(0, 1.6), xticks=[0, 0.5, 1], xlabel="share of runs")


def _policy_panel(name: str, result: Result) -> Panel:
    assert result.policy is not None
    return partial(policy_bars, policy=result.policy, title=f"policy ({name})")


def _summary_panels(name: str, result: Result) -> list[Panel]:
    panels: list[Panel] = []
    precision = Precision.of(result)
    if result.values and result.values.array.ndim == 1:
        show = partial(precision.value_at, result.values, digits=4)
        title = f"{heading(result, 'values')} ({name})"
        panels.append(partial(value_bars, values=result.values, show=show, title=title))
    elif (
        result.values
        and isinstance(result.model, MarkovModel)
        and len(result.model.players) == result.values.array.shape[1]
    ):
        for player, column in zip(result.model.players, result.values.array.T, strict=True):
            own = type(result.values)(result.model, column, result.values.points)
            show = partial(precision.value_at, own, digits=4)
            panels.append(partial(value_bars, values=own, show=show, title=f"values of {player} ({name})"))
    elif start := result.start_value:
        players = column_names(result, len(start)) if len(start) > 1 else ["start"]
        texts = [precision.at_start(result.model).value(value, 4) for value in start]
        title = f"{title_of(result, 'start_value')} ({name})"
        panels.append(partial(bars, names=players, numbers=start, texts=texts, title=title))
    if result.policy:
        panels.append(_policy_panel(name, result))
    for key, view in result.extra.items():
        if isinstance(view, ByChoice) and view.title:
            panels.append(
                partial(choice_bars, view=view, precision=precision, title=f"{result.worded(view.title, key)} ({name})")
            )
        elif isinstance(view, ByPoint) and view.title and view.array.ndim == 1 and not is_infinite(view):
            show = partial(_figure_at, precision, view)
            panels.append(
                partial(value_bars, values=view, show=show, title=f"{result.worded(view.title, key)} ({name})")
            )
    for measure, numbers in result.each_run.items():
        if measure != "start_value" and len(numbers) > 1:
            columns = _by_player(result, title_of(result, measure), numbers.T, numbers.ndim - 1)
            panels += [partial(_histogram, numbers=own, title=f"{title} ({name})") for title, own in columns.items()]
    panels += [partial(table, shown=precision.table(shown)) for shown in result.tables[:MOST_TABLES]]
    if not panels and result.metrics:
        means: dict[str, Any] = {}
        for key, metric in result.metrics.items():
            means |= _by_player(result, title_of(result, key), metric["mean"], np.ndim(metric["mean"]))
        texts = [precision.figure_text(mean, 4) for mean in means.values()]
        panels.append(partial(bars, names=list(means), numbers=list(means.values()), texts=texts, title=name))
    return panels or [partial(remark, text=f"{name} gave nothing to plot")]


def _by_player(result: Result, title: str, numbers: Any, extra_axes: int) -> dict[str, Any]:
    """A measure under its title, or each player's under theirs. One of any other shape is left out."""
    players = result.model.players if result.model else ()
    if not extra_axes:
        return {title: numbers}
    if extra_axes == 1 and len(numbers) == len(players):
        return {f"{title} of {player}": own for player, own in zip(players, numbers, strict=True)}
    return {}


def _figure_at(precision: Precision, view: ByPoint, point: int) -> str:
    return precision.figure_text(view.at(point), 4)


def _histogram(axes: Axes, numbers: Any, title: str) -> None:
    numbers = np.asarray(numbers, float)
    axes.hist(numbers[np.isfinite(numbers)], bins=min(40, len(numbers)), color=solid(), rwidth=0.92)
    axes.set(title=literal(title), ylabel=f"count, of {counted(len(numbers), 'sample')}")
