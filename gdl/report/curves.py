"""The panels of results' curves."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from gdl.diagnostics import usage_error
from gdl.learning.result import Result
from gdl.model.arrays import Floats
from gdl.report.figures import COLOURS, literal, wrapped
from gdl.report.groups import is_split
from gdl.report.panels import Panel, Series, lines, spans_decades, whole_ticks
from gdl.report.precision import Precision
from gdl.report.state_maps.grids import scale_colours
from gdl.report.titles import spaced, title_of

Named = Sequence[tuple[str, Result]]

WIDE_STEP = 1.3
"""Points that are this many times the one before, as in 1, 2, 5, 10, call for a log axis."""
SHORT_RUN = 1000
"""Up to this many steps, the axis is linear whatever the points."""
EARLY = 0.04
"""The part of a curve that may run off its panel."""
MOST_TOGETHER = 6
"""A family with more lines, one for each choice, has a panel for each player."""
MOST_NAMED_ROWS = 28
_FREQUENCY = "frequency"


class _Heading(NamedTuple):
    """Lines with one heading share a panel."""

    key: str
    measure: str
    axis: str
    family: str = ""
    """Whose lines they are, if they come from one curve."""

    @property
    def is_frequency(self) -> bool:
        return self.key == _FREQUENCY and bool(self.family)


def chosen_curves(named: Named, wanted: Sequence[str]) -> list[Panel]:
    """A curve goes by its key, or by the name that it is printed under."""
    keys = {name: key for _, result in named for key in result.curves for name in (key, result.worded(key, key))}
    panels: list[Panel] = []
    for name in dict.fromkeys(wanted):
        if name not in keys:
            fix = f"choose from {', '.join(keys)}" if keys else "leave it out: these results have no curves"
            raise usage_error(f"there is no curve `{name}`", fix)
        panels += curve_panels(named, only=keys[name])
    return panels


def curve_panels(named: Named, only: str | None = None) -> Iterator[Panel]:
    shared: dict[_Heading, list[Series]] = {}
    for number, (name, result) in enumerate(named):
        dust = Precision.of(result).scale.dust
        for key, curve in result.curves.items():
            if only not in (None, key):
                continue
            measure, axis = title_of(result, key), next(iter(curve))
            x = np.asarray(curve[axis], float)
            mean = np.asarray(curve["mean"], float)
            mean = np.where(abs(mean) < dust, 0, mean)
            error = np.asarray(curve.get("se", np.zeros_like(mean)), float)
            if mean.ndim == 1:
                shared.setdefault(_Heading(key, measure, axis), []).append(Series(name, x, mean, error, number))
                continue
            labels = curve.get("labels") or column_names(result, mean.shape[1])
            for player, columns in _by_mover(result, len(labels)).items():
                family = ", ".join(filter(None, [player, name, "all groups together" * is_split(result)]))
                series = [Series(labels[i], x, mean[:, i], error[:, i], style) for style, i in enumerate(columns)]
                shared[_Heading(key, measure, axis, family)] = series
    is_even = any("every" in result.extra for _, result in named)
    for heading in sorted(shared, key=lambda heading: not heading.is_frequency):
        if heading.is_frequency and len(shared[heading]) > len(COLOURS):
            yield partial(_shaded_rows, series=shared[heading], heading=heading)
        else:
            yield partial(_curves, series=shared[heading], heading=heading, is_even=is_even)


def column_names(result: Result, count: int) -> Sequence[str]:
    players = result.model.players if result.model else ()
    return players if len(players) == count else [str(column) for column in range(count)]


def _by_mover(result: Result, count: int) -> dict[str, list[int]]:
    """The columns of a family that go in each panel."""
    model = result.model
    if count <= MOST_TOGETHER or not model or model.point_player is None or count != len(model.choice_label):
        return {"": list(range(count))}
    movers = model.point_player[model.choice_point]
    return {model.players[player]: np.flatnonzero(movers == player).tolist() for player in np.unique(movers)}


def _shaded_rows(axes: Axes, series: Sequence[Series], heading: _Heading) -> None:
    """A row for each action, where lines could not be told apart. It is blank while its set or state is not visited."""
    shares = np.array([each.y for each in series])
    edges = np.append(0, series[0].x), np.arange(len(series) + 1) - 0.5
    mesh = axes.pcolormesh(*edges, shares, cmap=scale_colours(), vmin=0, rasterized=True)
    axes.figure.colorbar(mesh, cax=axes.inset_axes((1.03, 0, 0.04, 1)))
    menus: dict[str, list[str]] = {}
    for each in series:
        point, _, action = each.name.rpartition(": ")
        menus.setdefault(point, []).append(action)
    ends = np.cumsum([len(menu) for menu in menus.values()])
    if len(menus) <= MOST_NAMED_ROWS:
        axes.hlines(ends[:-1] - 0.5, 0, series[0].x[-1], color="white", linewidth=1)
    ticks, title = {float(row): each.name for row, each in enumerate(series)}, heading.family
    if len(series) > MOST_NAMED_ROWS and len(menus) > 1:
        ticks = {end - (len(menu) + 1) / 2: point for (point, menu), end in zip(menus.items(), ends, strict=True)}
        orders = {", ".join(menu) for menu in menus.values() if len(menu) > 1}
        title += f" (rows: {orders.pop()})" if len(orders) == 1 else " (a row for each action)"
    rows = _spread(ticks, len(series) / MOST_NAMED_ROWS)
    axes.set_yticks(rows, [literal(ticks[row], 30) for row in rows], fontsize=8)
    axes.yaxis.set_inverted(True)
    axes.xaxis.set_major_locator(whole_ticks())
    axes.set(title=wrapped(title), xlabel=literal(spaced(heading.axis)), label=heading.key)
    axes.set_ylabel(wrapped(heading.measure))


def _spread(rows: Iterable[float], gap: float) -> list[float]:
    """Those that are far enough apart for their names not to overlap."""
    kept: list[float] = []
    for row in rows:
        if not kept or row - kept[-1] >= gap:
            kept.append(row)
    return kept


def _curves(axes: Axes, series: Sequence[Series], heading: _Heading, is_even: bool) -> None:
    """`is_even` says that evenly spaced points were asked for, and so are all to be seen."""
    steps = [each.x[each.x > 0] for each in series]
    are_close = all(len(each) > 3 and np.median(each[1:] / each[:-1]) < WIDE_STEP for each in steps)
    x, y = np.concatenate([(each.x, each.y) for each in series], axis=1)
    shares = bool(heading.family and not (abs(y) > 1).any())
    # Convergence over decades is read on logarithmic axes, however few steps it took.
    is_short = x.max() <= SHORT_RUN and (x % 1 == 0).all() and (shares or not spans_decades(y))
    log = not (is_even or are_close or is_short)
    lines(axes, series, heading.family, spaced(heading.axis), log=log, shares=shares, measure=heading.measure)
    axes.set_label(heading.key)
    if heading.is_frequency and shares:
        axes.set_ylim(-0.02, 1.02)
    elif are_close and not is_even:
        _ignore_wild_start(axes, x, y, heading.family)


def _ignore_wild_start(axes: Axes, x: Floats, y: Floats, title: str) -> None:
    """On a linear axis it would flatten the rest."""
    later = y[(x > x.min() + EARLY * np.ptp(x)) & np.isfinite(y)]
    if len(later) and np.ptp(y[np.isfinite(y)]) > 2 * np.ptp(later) > 0:
        low, high = axes.get_ylim()
        margin = 0.08 * np.ptp(later)
        axes.set_ylim(max(low, min(later) - margin), min(high, max(later) + margin))
        axes.set_title(wrapped(f"{title} (the first points are off the scale)"))
