"""Values and policies along one argument."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from gdl.model.arrays import Floats, items_of
from gdl.report.actions import NONE
from gdl.report.figures import GREY, colour, is_grey, literal, wrapped
from gdl.report.lattice import Argument, Lattice
from gdl.report.panels import Series, legend_below, lines, whole_ticks
from gdl.report.state_maps.shown import Play, Values

MOST_TICKS = 20
AS_GOOD = "#a9c8e2"


def value_line(lattice: Lattice, values: Values, name: str, style: int) -> Series:
    """A terminal state is always worth 0, which would only put a cliff in the line."""
    return _line(lattice, values.numbers, name, style)


def _line(lattice: Lattice, heights: Floats, name: str, style: int) -> Series:
    x = lattice.arguments[0].numbers
    order = np.argsort(x, kind="stable")
    order = order[~lattice.model.is_terminal[lattice.states[order]]]
    return Series(name, x[order], heights[lattice.states[order]], np.zeros(len(order)), style)


def amount_lines(axes: Axes, parts: Sequence[Lattice], play: Play, title: str) -> None:
    assert play.amounts
    (word, numbers), x = play.amounts, parts[0].arguments[0]
    axes.set_ylabel(literal(word))
    name_ticks(axes.xaxis, x)
    series = [_line(part, numbers[play.labels], part.where[-1], style) for style, part in enumerate(parts)]
    lines(axes, series, title, x.name, joined=x.is_numeric)


def name_ticks(axis: Axis, argument: Argument) -> None:
    """An argument that is no number has its values on the ticks."""
    if not argument.is_numeric:
        ticks = argument.used[:: math.ceil(len(argument.used) / MOST_TICKS)]
        axis.set_ticks(ticks, [literal(argument.text(tick), 16) for tick in ticks])


def policy_line(axes: Axes, lattice: Lattice, play: Play, name: str) -> None:
    """A dot for each action that is played, or is as good."""
    model, [argument] = lattice.model, lattice.arguments
    heights = _action_axis(axes, play)
    if argument.scale is None:
        axes.xaxis.set_major_locator(whole_ticks())
    name_ticks(axes.xaxis, argument)
    title = play.named("policy") if play.is_sure else play.named("policy") + ", probability as area"
    axes.set(title=wrapped(lattice.title(title, name)), xlabel=literal(argument.name))
    axes.grid(True)

    acting = play.chosen[lattice.states] != NONE
    points = play.points[lattice.states[acting]]
    choices = items_of(model.choice_start, points)
    x = np.repeat(argument.numbers[acting], np.diff(model.choice_start)[points])
    y, shares = heights[model.choice_label[choices]], play.policy.array[choices].astype(float)
    size, played = 4 if len(points) < 300 else 1.5, shares > 1e-3
    style: dict[str, Any] = {"rasterized": len(points) > 5000}
    if not play.is_sure:
        axes.scatter(x[played], y[played], (2.5 * size) ** 2 * shares[played], color=colour(0), linewidths=0, **style)
        return
    handles = axes.plot(x[played], y[played], "o", color=colour(0), zorder=3, markersize=size, **style)
    if (tied := play.best[choices] & ~played).any():
        handles += axes.plot(
            x[tied], y[tied], "x" if is_grey() else "o", color=GREY if is_grey() else AS_GOOD, markersize=size, **style
        )
        legend_below(axes, handles, ["played", "as good"])


def _action_axis(axes: Axes, play: Play) -> Floats:
    """Label the vertical axis, and give the height of each label."""
    if play.amounts:
        word, heights = play.amounts
        axes.set_ylabel(literal(word))
        if (heights[play.offered] % 1 == 0).all():
            axes.yaxis.set_major_locator(whole_ticks())
        return heights
    labels, used = play.policy.model.labels, play.offered
    ticks = range(0, len(used), math.ceil(len(used) / MOST_TICKS))
    axes.set_yticks(ticks, [literal(labels[used[tick]], 24) for tick in ticks])
    axes.set_ylim(-0.5, len(used) - 0.5)
    return np.searchsorted(used, np.arange(len(labels))).astype(float)
