"""Panels laid out in a figure of their own, or on a user's axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gdl.diagnostics import UsageError, usage_error
from gdl.files import PathLike
from gdl.report.figures import GREY, STOPPED_EARLY, Picture, colour, inked, literal, save_figure, styled
from gdl.report.panels import Panel
from gdl.report.style import USUAL, Style
from gdl.text import counted

AxesLike = Axes | Iterable[Axes] | None


def figure_of(
    panels: Sequence[Panel],
    title: str,
    path: PathLike | None,
    *,
    keep: Iterable[PathLike],
    footnote: str = "",
    interrupted: bool = False,
    chosen: str | Sequence[str] = (),
    style: Style = USUAL,
    ax: AxesLike = None,
) -> Figure:
    """The panels in rows, also written to `path` unless that is one of the files to `keep`.

    Only those are shown whose names have words that are `chosen`. On `ax` they follow the user's Matplotlib settings,
    and the figure's title and footnote are the user's to write.
    """
    if chosen:
        whole = partial(figure_of, panels, title, keep=keep, footnote=footnote, interrupted=interrupted, style=style)
        with saved_whole_on_error(whole, path if ax is None else None):
            panels = _chosen(panels, [chosen] if isinstance(chosen, str) else chosen)
    remarks = [literal(footnote, 100)] * bool(footnote) + [STOPPED_EARLY] * interrupted
    with inked(style):
        if ax is None:
            figure = _own_figure(panels, title, remarks, interrupted, style)
        else:
            given = axes_in(ax)
            if len(given) != len(panels):
                message = f"the plot has {counted(len(panels), 'panel')}, and `ax` has {len(given)}"
                menu = _menu(map(_drawn, panels))
                raise usage_error(message, f"give axes for each, or choose with `panels=` from {menu}")
            _draw(panels, given, style)
            figure = figure_around(given[0])
    if path is not None:
        save_figure(figure, path, keep)
    return figure


@contextmanager
def saved_whole_on_error(save: Callable[[PathLike], object], path: PathLike | None) -> Iterator[None]:
    """Names of panels and curves can be checked only after the run, so a wrong one must not cost its plot."""
    try:
        yield
    except UsageError as error:
        if path is None:
            raise
        save(path)
        [wrong] = error.diagnostics
        raise usage_error(f"{wrong.message}, so {path} has the whole plot", wrong.fix) from None


def axes_in(ax: Any) -> list[Axes]:
    """One, or a list or array of them."""
    given = list(np.ravel(list(ax))) if isinstance(ax, Iterable) else [ax]
    if not all(isinstance(each, Axes) for each in given):
        raise usage_error("`ax` takes Matplotlib axes, or a list of them", "make them with `plt.subplots`")
    return given


def figure_around(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure
    return figure


def _own_figure(panels: Sequence[Panel], title: str, remarks: Sequence[str], is_urgent: bool, style: Style) -> Figure:
    columns = 2 if len(panels) in (4, 6, 8) else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    with styled():
        figure = Picture(figsize=(max(5.2 * columns, 6.4), 4.5 * rows + 0.3), layout="constrained")
        _draw(panels, [figure.add_subplot(rows, columns, number + 1) for number in range(len(panels))], style)
        if title and style.title:
            figure.suptitle(literal(title), fontweight="bold")
        if remarks and style.caption:
            figure.supxlabel(" ".join(remarks), color=colour(1) if is_urgent else GREY, fontsize=10)
    return figure


def _draw(panels: Sequence[Panel], places: Sequence[Axes], style: Style) -> None:
    """Several panels keep their titles in any style, since nothing else tells them apart."""
    for panel, axes in zip(panels, places, strict=True):
        panel(axes)
    if len(panels) == 1 and not style.title:
        [axes] = places
        if axes.lines and not axes.get_ylabel():
            axes.set_ylabel(axes.get_title())
        axes.set_title("")


def _chosen(panels: Sequence[Panel], wanted: Sequence[str]) -> list[Panel]:
    """In the order asked for. A whole name, or the key of what is plotted, wins over a part of other names."""
    drawn = [_drawn(panel) for panel in panels]
    names, keys = [_plain(_name(axes)) for axes in drawn], [axes.get_label() for axes in drawn]
    numbers: list[int] = []
    for words in wanted:
        found = [number for number, name in enumerate(names) if _plain(words) == name or words == keys[number]]
        found = found or [number for number, name in enumerate(names) if _plain(words) in name]
        if not found:
            raise usage_error(f"no panel has the words `{words}`", f"choose from {_menu(drawn)}")
        numbers += found
    return [panels[number] for number in dict.fromkeys(numbers)]


def _drawn(panel: Panel) -> Axes:
    """A panel's words are known only once it is drawn."""
    with styled():
        axes = Figure().add_subplot()
        panel(axes)
    return axes


def _name(axes: Axes) -> str:
    """What a panel writes over and beside itself."""
    words = [axes.get_title()] if axes.images else [axes.get_ylabel(), axes.get_title()]
    return " ".join(" ".join(words).split()).replace(r"\$", "$")


def _plain(words: str) -> str:
    """So that `nash_conv` finds `NashConv`."""
    return "".join(words.casefold().replace("_", " ").split())


def _menu(drawn: Iterable[Axes]) -> str:
    return ", ".join(f"`{_name(axes)}`" for axes in drawn)
