"""An MDP's values and policy, drawn over the integer arguments of its states."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from gdl.learning.result import Result
from gdl.model.arrays import Bools, Floats, Ints, items_of, row_of_each, starts_of
from gdl.model.mdp import Mdp
from gdl.model.views import ByChoice
from gdl.report.figures import COLOURS, INK, colour, literal
from gdl.report.lattice import Lattice, directions, lattice_of
from gdl.report.panels import Panel, Series, legend_below, lines, whole_ticks
from gdl.report.precision import Precision

Entry = tuple[str, str]
"""A line of a legend: its text and its colour."""

MOST_CELLS = 2000
"""Along one side. A wider grid has neighbouring states share a cell."""
MOST_ARROWS = 30
MOST_NUMBERS = 12
MOST_STAGES = 100
MOST_DIRECTIONS = 9
_NO_ACTION, _TIE = "#d9d9d9", "#55606b"
_INFINITIES = ((np.inf, "∞", "#d62728"), (-np.inf, "−∞", "#000000"))
_NUMBERED = re.compile(r"(?:(\w+)\()?(-?\d{1,15})\)?")


def state_panels(named: Sequence[tuple[str, Result]]) -> list[Panel]:
    """Panels for the results whose states lie on a line or a grid."""
    panels: list[Panel] = []
    along: dict[str, list[Series]] = {}
    for name, result in named:
        if not (isinstance(result.model, Mdp) and (lattice := lattice_of(result.model))):
            continue
        if len(lattice.axes) == 2:
            for title, stage in _some_stages(name, result, 3):
                if stage.values:
                    panels.append(partial(_value_grid, lattice=lattice, result=stage, name=title))
                if stage.policy:
                    panels.append(partial(_policy_grid, lattice=lattice, result=stage, name=title))
            continue
        for title, stage in _some_stages(name, result, 6):
            if stage.values:
                series = along.setdefault(lattice.axes[0], [])
                series.append(_value_line(lattice, stage, title, len(series)))
        if policies := result.staged().get("policy"):
            panels.append(partial(_policy_by_stage, lattice=lattice, policies=policies, name=name))
        elif result.policy:
            panels.append(partial(_policy_line, lattice=lattice, result=result, name=name))
    return [*(partial(lines, series=series, title="values", axis=axis) for axis, series in along.items()), *panels]


def _some_stages(name: str, result: Result, most: int) -> list[tuple[str, Result]]:
    """With a horizon, evenly spaced stages from the first to the last; else the result itself."""
    values, policies = map(result.staged().get, ("values", "policy"))
    if not values or not policies:
        return [(name, result)]
    stages = np.unique(np.linspace(0, len(values) - 1, most).round().astype(int)).tolist()
    bare = Result(model=result.model, error_bound=result.error_bound)
    return [(f"{name}, stage {i}", attrs.evolve(bare, values=values[i], policy=policies[i])) for i in stages]


def _value_line(lattice: Lattice, result: Result, name: str, style: int) -> Series:
    """A terminal state is always worth 0, which would only put a cliff in the line."""
    acting = ~lattice.mdp.is_terminal[lattice.states]
    x = lattice.places[acting, 0].astype(float)
    return Series(name, x, _values(result)[lattice.states[acting]], np.zeros(len(x)), style)


def _values(result: Result) -> Floats:
    assert result.values is not None
    return Precision.of(result).values(result.values)


def _likeliest(policy: ByChoice) -> Ints:
    """Each state's most probable choice; -1 where the policy has none."""
    model, probabilities = policy.model, policy.array.astype(float)
    acting = np.flatnonzero(np.diff(model.choice_start))
    best = np.zeros(len(model.points))
    best[acting] = np.maximum.reduceat(probabilities, model.choice_start[acting])
    tops = np.flatnonzero(probabilities == best[model.choice_point])
    firsts = tops[np.diff(model.choice_point[tops], prepend=-1) > 0]
    chosen, shown = np.full((2, len(model.points)), -1)
    chosen[model.choice_point[firsts]] = firsts
    shown[policy.points] = chosen[policy.points]
    return np.asarray(shown)


def _policy_title(lattice: Lattice, policy: ByChoice, chosen: Ints, name: str) -> str:
    sure = (policy.array[chosen[chosen >= 0]] > 0.999).all()
    return literal(lattice.title("policy" if sure else "likeliest action", name), 80)


def _amounts(mdp: Mdp) -> tuple[str, Floats] | None:
    """If every action is like `stake(5)`: that word, and the number in each label."""
    used = np.flatnonzero(np.bincount(mdp.choice_label))
    matches = [match for label in used if (match := _NUMBERED.fullmatch(mdp.labels[label]))]
    if len(matches) < len(used) or len({match[1] for match in matches}) != 1:
        return None
    amounts = np.full(len(mdp.labels), np.nan)
    amounts[used] = [int(match[2]) for match in matches]
    return matches[0][1] or "action", amounts


def _policy_line(axes: Axes, lattice: Lattice, result: Result, name: str) -> None:
    assert result.policy is not None
    mdp, chosen = lattice.mdp, _likeliest(result.policy)[lattice.states]
    x = lattice.places[:, 0]
    if numbered := _amounts(mdp):
        word, heights = numbered
        axes.set_ylabel(literal(word))
        axes.yaxis.set_major_locator(whole_ticks())
    else:
        used = np.flatnonzero(np.bincount(mdp.choice_label))
        heights = np.searchsorted(used, np.arange(len(mdp.labels))).astype(float)
        ticks = range(0, len(used), math.ceil(len(used) / 20))
        axes.set_yticks(ticks, [literal(mdp.labels[used[tick]], 24) for tick in ticks])
        axes.set_ylim(-0.5, len(used) - 0.5)
    dots: dict[str, Any] = {"markersize": 4 if len(x) < 300 else 1.5, "rasterized": len(x) > 5000}
    axes.xaxis.set_major_locator(whole_ticks())
    axes.set(title=_policy_title(lattice, result.policy, chosen, name), xlabel=literal(lattice.axes[0]))
    axes.grid(True)
    acting = chosen >= 0
    played = axes.plot(x[acting], heights[mdp.choice_label[chosen[acting]]], "o", color=colour(0), zorder=3, **dots)
    if result.optimal_actions is not None:
        choices = items_of(mdp.choice_start, lattice.states)
        owner = row_of_each(starts_of(np.diff(mdp.choice_start)[lattice.states]))
        tied = result.optimal_actions.array[choices] & (choices != chosen[owner]) & acting[owner]
        if tied.any():
            others = heights[mdp.choice_label[choices[tied]]]
            as_good = axes.plot(x[owner[tied]], others, "o", color="#a9c8e2", **dots)
            legend_below(axes, played + as_good, ["played", "as good"])


def _paint(axes: Axes, lattice: Lattice, numbers: Any, **style: Any) -> Any:
    """Colour each state's cell by its number; NaN leaves it blank."""
    low = lattice.places.min(0)
    offsets = lattice.places - low
    step = np.maximum(np.gcd.reduce(offsets), 1)
    step *= offsets.max(0) // step // MOST_CELLS + 1
    cells = offsets // step
    size = cells.max(0) + 1
    image = np.full(size[::-1], np.nan)
    image[cells[:, 1], cells[:, 0]] = numbers
    (left, bottom), (right, top) = low - step / 2, low + step * (size - 0.5)
    axes.set(xlabel=literal(lattice.axes[0]), ylabel=literal(lattice.axes[1]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(whole_ticks())
    aspect: Any = step[0] / step[1] if size.max() <= 3 * size.min() else "auto"
    extent = (left, right, bottom, top)
    return axes.imshow(image, origin="lower", extent=extent, aspect=aspect, interpolation="nearest", **style)


def _paint_scale(axes: Axes, lattice: Lattice, numbers: Floats, label: str = "") -> Any:
    image = _paint(axes, lattice, np.where(np.isfinite(numbers), numbers, np.nan), cmap="viridis")
    if np.isfinite(numbers).any():
        axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label=literal(label))
    return image


def _paint_where(axes: Axes, lattice: Lattice, where: Any, text: str, tint: str) -> list[Entry]:
    if not where.any():
        return []
    _paint(axes, lattice, np.where(where, 0, np.nan), cmap=ListedColormap([tint]))
    return [(text, tint)]


def _legend(axes: Axes, entries: Sequence[Entry]) -> None:
    if entries:
        legend_below(axes, [Patch(color=tint) for _, tint in entries], [text for text, _ in entries])


def _side(lattice: Lattice) -> int:
    return int(np.ptp(lattice.places, axis=0).max()) + 1


def _value_grid(axes: Axes, lattice: Lattice, result: Result, name: str) -> None:
    numbers = _values(result)[lattice.states]
    image = _paint_scale(axes, lattice, numbers)
    entries = []
    for infinity, text, tint in _INFINITIES:
        entries += _paint_where(axes, lattice, numbers == infinity, text, tint)
    _legend(axes, entries)
    axes.set_title(literal(lattice.title("values", name), 80))
    if result.values and _side(lattice) <= MOST_NUMBERS:
        finite, precision = np.isfinite(numbers), Precision.of(result)
        for state, (x, y), number in zip(lattice.states[finite], lattice.places[finite], numbers[finite], strict=True):
            tint = "white" if image.norm(number) < 0.6 else INK
            text = precision.value_at(result.values, state, 3).replace("-", "−")
            size = min(9, 62 / _side(lattice), 310 / _side(lattice) / len(text))
            axes.text(x, y, text, ha="center", va="center", color=tint, fontsize=size)


def _policy_grid(axes: Axes, lattice: Lattice, result: Result, name: str) -> None:
    assert result.policy is not None
    mdp, likeliest = lattice.mdp, _likeliest(result.policy)
    best = _as_good(result, likeliest)
    tied = np.bincount(mdp.choice_point[best], minlength=len(mdp.states)) > 1
    chosen = likeliest[lattice.states]
    _paint_actions(axes, lattice, chosen, tied[lattice.states])
    if _side(lattice) <= MOST_ARROWS and len(np.unique(mdp.choice_label)) <= MOST_DIRECTIONS:
        _arrows(axes, lattice, best)
    axes.set_title(_policy_title(lattice, result.policy, chosen, name))


def _as_good(result: Result, likeliest: Ints) -> Bools:
    """The choices that are as likely as their state's likeliest, or that the result says are as good."""
    assert result.policy is not None
    policy, top = result.policy.array, likeliest[result.policy.model.choice_point]
    best = policy == policy[top]
    if result.optimal_actions is not None:
        best |= result.optimal_actions.array.astype(bool)
    return np.asarray(best & (top >= 0))


def _policy_by_stage(axes: Axes, lattice: Lattice, policies: Sequence[ByChoice], name: str) -> None:
    stages = range(0, len(policies), math.ceil(len(policies) / MOST_STAGES))
    chosen = [_likeliest(policies[stage])[lattice.states] for stage in stages]
    places = np.stack([np.tile(lattice.places[:, 0], len(stages)), np.repeat(stages, len(lattice.states))], 1)
    staged = Lattice(lattice.mdp, (*lattice.axes, "stage"), np.tile(lattice.states, len(stages)), places)
    _paint_actions(axes, staged, np.concatenate(chosen))
    axes.set_title(_policy_title(lattice, policies[0], chosen[0], name))


def _paint_actions(axes: Axes, lattice: Lattice, chosen: Ints, tied: Bools | None = None) -> None:
    mdp, acting = lattice.mdp, chosen >= 0
    labels = mdp.choice_label[chosen]
    entries: list[Entry] = []
    if (numbered := _amounts(mdp)) and len(np.unique(labels[acting])) > 4:
        _paint_scale(axes, lattice, np.where(acting, numbered[1][labels], np.nan), numbered[0])
    else:
        tied = np.zeros_like(acting) if tied is None else tied
        used = np.unique(labels[acting & ~tied])
        many = colormaps["turbo"].resampled(len(used))
        tints: list[Any] = [colour(i) if len(used) <= len(COLOURS) else many(i) for i in range(len(used))]
        ranks = np.where(acting & ~tied, np.searchsorted(used, labels), np.nan)
        _paint(axes, lattice, ranks, cmap=ListedColormap(tints or [_NO_ACTION]), vmin=-0.5, vmax=len(used) - 0.5)
        entries += [(mdp.labels[label], tint) for label, tint in zip(used, tints, strict=True)]
        entries += _paint_where(axes, lattice, tied, "a tie", _TIE)
    entries += _paint_where(axes, lattice, mdp.is_terminal[lattice.states], "terminal", _NO_ACTION)
    _legend(axes, entries)


def _arrows(axes: Axes, lattice: Lattice, best: Bools) -> None:
    """An arrow for each of those choices that moves the state. Those of a tie start from the middle of their cell."""
    mdp, ways = lattice.mdp, directions(lattice)
    arrows = []
    for state, place in zip(lattice.states.tolist(), lattice.places, strict=True):
        choices = [choice for choice in mdp.choices(state) if best[choice]]
        for choice in choices:
            way = ways.get(mdp.choice_label.item(choice))
            if way is not None and (mdp.lottery(choice)[0] != state).any():
                arrows.append([*place, *0.4 * way] if len(choices) > 1 else [*(place - 0.3 * way), *0.6 * way])
    if arrows:
        style: Any = {"angles": "xy", "scale_units": "xy", "scale": 1, "color": "white"}
        axes.quiver(
            *np.transpose(arrows), width=0.055 / _side(lattice), headwidth=4, headlength=4, headaxislength=3.5, **style
        )
