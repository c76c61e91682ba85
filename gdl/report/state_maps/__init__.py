"""Values and policies, plotted over the arguments of a model's states.

The first argument runs across. The second runs up a grid, or has a line for each value. The others give panels.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import attrs
import numpy as np
from matplotlib.axes import Axes

from gdl.diagnostics import suggest, usage_error
from gdl.learning.result import Result
from gdl.model import properties
from gdl.model.base import Model
from gdl.model.markov import MarkovModel
from gdl.model.views import ByPoint
from gdl.report.actions import NONE, directions, movers
from gdl.report.lattice import Argument, Lattice, evenly, lattice_of
from gdl.report.panels import Panel, Series, is_infinite, lines
from gdl.report.precision import Precision
from gdl.report.state_maps.along import amount_lines, name_ticks, policy_line, value_line
from gdl.report.state_maps.grids import is_matrix, policy_by_stage, policy_grid, value_grid
from gdl.report.state_maps.shown import Play, Values
from gdl.report.terminal import heading

MOST_LINES = 8
MOST_PARTS = 4

Along = dict[tuple[str, str], tuple[Argument, list[Series]]]
"""By title and argument, the lines that share a panel."""


def arranged(model: Model | None, axes: Sequence[str] = ()) -> tuple[Lattice, bool] | None:
    """A model's lattice with its arguments in order of use, and whether the first two make a grid."""
    lattice = lattice_of(model) if isinstance(model, MarkovModel) else None
    by_name = {argument.name: argument for argument in lattice.arguments} if lattice else {}
    if len(axes) > 2 or len(set(axes)) < len(axes):
        raise usage_error(f"a plot cannot have the axes {', '.join(axes)}", "name one argument, or two")
    for name in axes:
        if name not in by_name:
            fix = suggest(name, by_name) if by_name else "leave the axes out: they are for states with arguments"
            raise usage_error(f"the states have no argument `{name}` to plot along", fix)
    others = [argument for name, argument in by_name.items() if name not in axes and len(argument.used) > 1]
    ranked = [*(by_name[name] for name in axes), *sorted(others, key=_fitness, reverse=True)]
    if not (lattice and ranked and (axes or ranked[0].is_numeric)):
        return None
    ranked[2:] = [each for at, each in enumerate(ranked[2:], 2) if not any(map(each.follows, ranked[1:at]))]
    if axes or len(ranked) == 1:
        return lattice.along(ranked), len(axes) == 2
    sides = [each for each in others if each in ranked[:2]]
    grid = lattice.along([*(sides[::-1] if is_matrix(*sides[::-1]) else sides), *ranked[2:]])
    return (lattice.along(ranked), False) if _suits_lines(ranked[0], ranked[1], grid) else (grid, True)


def _fitness(argument: Argument) -> tuple[bool, int]:
    return argument.is_numeric, len(argument.used)


def _suits_lines(first: Argument, second: Argument, grid: Lattice) -> bool:
    """A narrow grid stays a grid if actions move about on it."""
    if not second.is_numeric:
        return True
    is_narrow = len(second.used) <= MOST_LINES and 3 * len(second.used) <= len(first.used)
    return is_narrow and len(directions(grid.parts(2, 1)[0][0])) < 3


def state_panels(named: Sequence[tuple[str, Result]], axes: Sequence[str] = ()) -> tuple[list[Panel], str]:
    """Panels for the results whose states have a numeric argument, and a remark on any that are left out."""
    panels: list[Panel] = []
    along: Along = {}
    remarks: list[str] = []
    for name, result in named:
        if not (found := arranged(result.model, axes)):
            continue
        lattice, is_grid = found
        for key in [key for key, view in result.extra.items() if _is_infinite(view, lattice)]:
            remarks.append(f"Not plotted, being infinite everywhere: {result.extra[key].title}.")
            result = attrs.evolve(result, extra={**result.extra, key: None})
        parts, count = lattice.parts(2, MOST_PARTS)
        if len(parts) < count:
            fixed = " and ".join(argument.name for argument in lattice.arguments[2:])
            remarks.append(f"{len(parts)} of the {count:,} values of {fixed} are shown.")
        if len(lattice.arguments) == 1:
            _add_value_lines(along, lattice, name, result)
            panels += _policy_lines(lattice, name, result)
            continue
        for part in parts:
            for title, stage in _some_stages(name, result, 3 if count == 1 else 1):
                panels += (_grids if is_grid else _line_families)(part, title, stage)
    shared = [partial(_lines, title=title, x=x, series=series) for (title, _), (x, series) in along.items()]
    return [*shared, *panels], " ".join(dict.fromkeys(remarks))


def _is_infinite(view: object, lattice: Lattice) -> bool:
    """Whether it would have a panel, with nothing in it but infinities."""
    if not (isinstance(view, ByPoint) and view.title and view.noun == "state"):
        return False
    return is_infinite(view.array[lattice.states[~lattice.model.is_terminal[lattice.states]]])


def _add_value_lines(along: Along, lattice: Lattice, name: str, result: Result) -> None:
    [x] = lattice.arguments
    for title, stage in _some_stages(name, result, 6):
        for values in _values(stage):
            _, series = along.setdefault((values.noun, x.name), (x, []))
            series.append(value_line(lattice, values, ", ".join(filter(None, [title, values.player])), len(series)))


def _policy_lines(lattice: Lattice, name: str, result: Result) -> Iterator[Panel]:
    for play in _plays(lattice, result):
        if policies := result.staged().get("policy"):
            yield partial(policy_by_stage, lattice=lattice, play=play, policies=policies, name=name)
        else:
            yield partial(policy_line, lattice=lattice, play=play, name=name)


def _grids(lattice: Lattice, name: str, result: Result) -> Iterator[Panel]:
    yield from (partial(value_grid, lattice=lattice, values=values, name=name) for values in _values(result))
    yield from (partial(policy_grid, lattice=lattice, play=play, name=name) for play in _plays(lattice, result))


def _line_families(lattice: Lattice, name: str, result: Result) -> Iterator[Panel]:
    """A line for each value of the second argument. Actions that are no amounts have a row of cells for each."""
    parts, count = lattice.parts(1, MOST_LINES)
    some = f", {len(parts)} of {count:,} lines" if len(parts) < count else ""
    for values in _values(result):
        series = [value_line(part, values, part.where[-1], style) for style, part in enumerate(parts)]
        yield partial(_lines, title=lattice.title(values.title, name) + some, x=lattice.arguments[0], series=series)
    for play in _plays(lattice, result):
        own = [part for part in parts if (play.points[part.states] != NONE).any()]
        if len(own) == 1 and len(parts) == count:
            yield partial(policy_line, lattice=own[0], play=play, name=name)
        elif play.has_many_amounts:
            title = lattice.title(play.title, name) + some
            yield partial(amount_lines, parts=parts, play=play, title=title)
        else:
            yield partial(policy_grid, lattice=lattice, play=play, name=name)


def _lines(axes: Axes, title: str, x: Argument, series: list[Series]) -> None:
    name_ticks(axes.xaxis, x)
    lines(axes, series, title, x.name, joined=x.is_numeric)


def _values(result: Result) -> Iterator[Values]:
    """Its values, and its other numbers for states that have a title. A zero-sum game of two shows the first's."""
    views: list[tuple[ByPoint | None, str, Precision | None]] = [
        (result.values, heading(result, "values"), Precision.of(result))
    ]
    for key, view in result.extra.items():
        if isinstance(view, ByPoint) and view.title:
            views.append((view, result.worded(view.title, key), None))
    if len(views) > 1 and _is_one_gain(result):
        del views[0]
    for view, noun, precision in views:
        if not view or view.noun != "state":
            continue
        is_duel = precision and view.model.player_count == 2 and properties.zero_sum.holds(view.model)
        if view.array.ndim == 1:
            yield Values(view, noun, precision)
        elif view.array.shape[1] == len(view.model.players):
            yield from (
                Values(view, noun, precision, player) for player in range(1 if is_duel else view.array.shape[1])
            )


def _is_one_gain(result: Result) -> bool:
    """Whether every state has the same long-run average, so that its panel would be flat."""
    if not (result.values and isinstance(result.model, MarkovModel) and result.model.objective.average):
        return False
    return len(np.unique(Values(result.values, "", Precision.of(result)).numbers)) == 1


def _plays(lattice: Lattice, result: Result) -> Iterator[Play]:
    """That of each player who moves there, without the states that are outside the family."""
    for player, points in movers(lattice.model).items():
        if result.policy and (points[lattice.states] != NONE).any():
            inside = np.full(len(points), NONE)
            inside[lattice.family] = points[lattice.family]
            yield Play(result.policy, result.optimal_actions, player, inside)


def _some_stages(name: str, result: Result, most: int) -> list[tuple[str, Result]]:
    """With a horizon, evenly spaced stages from the first to the last; else the result itself."""
    values, policies = map(result.staged().get, ("values", "policy"))
    if not values or not policies:
        return [(name, result)]
    bare = Result(model=result.model, error_bound=result.error_bound, costs=result.costs)
    stages = evenly(len(values), most)
    return [(f"{name}, stage {i}", attrs.evolve(bare, values=values[i], policy=policies[i])) for i in stages]
