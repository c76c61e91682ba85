"""`gdl.plot`: the panels that results call for, side by side in one figure."""

from __future__ import annotations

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
from gdl.model.base import Model
from gdl.model.markov import MarkovModel
from gdl.model.views import ByChoice, ByPoint
from gdl.report.figures import check_picture_path, colour, literal, wrapped
from gdl.report.groups import MOST_SHOWN, as_shown, is_split, largest_groups, percent, share_left_out
from gdl.report.panels import Panel, Series, bars, choice_bars, lines, policy_bars, remark, table, value_bars
from gdl.report.precision import Precision
from gdl.report.sheet import figure_of
from gdl.report.state_maps import arranged, state_panels
from gdl.report.style import USUAL, Style
from gdl.report.terminal import heading
from gdl.text import counted

__all__ = ["check_axes", "check_picture_path", "figure_of", "plot"]

Named = Sequence[tuple[str, Result]]

MOST_TABLES = 2
WIDE_STEP = 1.3
"""Points that are this many times the one before, as in 1, 2, 5, 10, call for a log axis."""
EARLY = 0.04
"""The part of a curve that may run off its panel."""


def plot(
    results: Result | Iterable[Result],
    path: PathLike | None = None,
    *,
    axes: str | Sequence[str] = (),
    curves: str | Sequence[str] = (),
    panels: str | Sequence[str] = (),
    style: Style = USUAL,
    ax: Axes | Iterable[Axes] | None = None,
) -> Figure:
    """A Matplotlib figure of one result or several, also written to `path` as PNG, SVG or PDF.

    Curves of one name share a panel. A model whose states have a numeric argument has its values and policy drawn
    over their arguments. A result with neither is shown as bars and its first tables.

    `axes` names the argument that runs across, and for a grid also the one that runs up.
    `curves` names curves to plot, and nothing else. `panels` keeps the panels whose titles or vertical axes have those
    words. `ax` is your own Matplotlib axes to draw on, one for each panel.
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
    drawn, left_out = (_chosen_curves(named, wanted), "") if curves else _all_panels(named, _listed(axes))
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
    panels = [*_curve_panels(named), *mapped]
    for name, result in named:
        if is_split(result):
            panels.append(partial(_shares, result=result, name=name))
            panels += [] if mapped else [_policy_panel(*part) for part in _parts(name, result)]
        elif not result.curves and not mapped:
            panels += _summary_panels(name, result)
    return panels, left_out


def _chosen_curves(named: Named, wanted: Sequence[str]) -> list[Panel]:
    """A curve goes by its key, or by the name that it is printed under."""
    keys = {name: key for _, result in named for key in result.curves for name in (key, result.worded(key, key))}
    panels: list[Panel] = []
    for name in dict.fromkeys(wanted):
        if name not in keys:
            fix = f"choose from {', '.join(keys)}" if keys else "leave it out: these results have no curves"
            raise usage_error(f"there is no curve `{name}`", fix)
        panels += _curve_panels(named, only=keys[name])
    return panels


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
            earned = f", {start} {precision.value(group.start_value, 3)}" if group.start_value else ""
            texts.append(percent(group.share) + earned)
    if others := share_left_out(result):
        shares["others"] = others
        texts.append(percent(others))
    bars(axes, list(shares), list(shares.values()), texts, f"where the runs ended ({name})")
    axes.set(xlim=(0, 1.6), xticks=[0, 0.5, 1], xlabel="share of runs")


def _curve_panels(named: Named, only: str | None = None) -> Iterator[Panel]:
    shared: dict[tuple[str, str, bool], list[Series]] = {}
    for number, (name, result) in enumerate(named):
        dust = Precision.of(result).scale.dust
        for key, curve in result.curves.items():
            if only not in (None, key):
                continue
            measure, axis = result.worded(key, key), next(iter(curve))
            x = np.asarray(curve[axis], float)
            mean = np.asarray(curve["mean"], float)
            mean = np.where(abs(mean) < dust, 0, mean)
            error = np.asarray(curve.get("se", np.zeros_like(mean)), float)
            if mean.ndim == 1:
                shared.setdefault((measure, axis, False), []).append(Series(name, x, mean, error, number))
                continue
            labels = curve.get("labels") or _column_names(result, mean.shape[1])
            columns = [Series(label, x, mean[:, i], error[:, i], i) for i, label in enumerate(labels)]
            mixed = ", all groups together" if is_split(result) else ""
            shared[f"{measure} ({name}){mixed}", axis, True] = columns
    for (measure, axis, is_family), series in shared.items():
        yield partial(_curves, series=series, title=measure, axis=axis, is_family=is_family)


def _curves(axes: Axes, series: Sequence[Series], title: str, axis: str, is_family: bool) -> None:
    """Close points get a linear axis, on which a wild start must not flatten the rest."""
    steps = [each.x[each.x > 0] for each in series]
    are_close = all(len(each) > 3 and np.median(each[1:] / each[:-1]) < WIDE_STEP for each in steps)
    x, y = np.concatenate([(each.x, each.y) for each in series], axis=1)
    lines(axes, series, title, axis, log=not are_close, shares=is_family and bool((abs(y) <= 1).all()))
    later = y[(x > x.min() + EARLY * np.ptp(x)) & np.isfinite(y)] if are_close else ()
    if len(later) and np.ptp(y[np.isfinite(y)]) > 2 * np.ptp(later) > 0:
        low, high = axes.get_ylim()
        margin = 0.08 * np.ptp(later)
        axes.set_ylim(max(low, min(later) - margin), min(high, max(later) + margin))
        axes.set_title(wrapped(f"{title} (the first points are off the scale)"))


def _column_names(result: Result, count: int) -> Sequence[str]:
    players = result.model.players if result.model else ()
    return players if len(players) == count else [str(column) for column in range(count)]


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
        players = _column_names(result, len(start)) if len(start) > 1 else ["start"]
        texts = [precision.at_start(result.model).value(value, 4) for value in start]
        title = f"{heading(result, 'start_value', 'start_value')} ({name})"
        panels.append(partial(bars, names=players, numbers=start, texts=texts, title=title))
    if result.policy:
        panels.append(_policy_panel(name, result))
    for key, view in result.extra.items():
        if isinstance(view, ByChoice) and view.title:
            panels.append(
                partial(choice_bars, view=view, precision=precision, title=f"{result.worded(view.title, key)} ({name})")
            )
        elif isinstance(view, ByPoint) and view.title and view.array.ndim == 1:
            show = partial(_figure_at, precision, view)
            panels.append(
                partial(value_bars, values=view, show=show, title=f"{result.worded(view.title, key)} ({name})")
            )
    for measure, numbers in result.each_run.items():
        if measure != "start_value" and len(numbers) > 1:
            columns = _by_player(result, result.worded(measure, measure), numbers.T, numbers.ndim - 1)
            panels += [partial(_histogram, numbers=own, title=f"{title} ({name})") for title, own in columns.items()]
    panels += [partial(table, shown=precision.table(shown)) for shown in result.tables[:MOST_TABLES]]
    if not panels and result.metrics:
        means: dict[str, Any] = {}
        for key, metric in result.metrics.items():
            means |= _by_player(result, result.worded(key, key), metric["mean"], np.ndim(metric["mean"]))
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
    axes.hist(numbers[np.isfinite(numbers)], bins=min(40, len(numbers)), color=colour(0), rwidth=0.92)
    axes.set(title=literal(title), ylabel=f"count, of {counted(len(numbers), 'sample')}")
