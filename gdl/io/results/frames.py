"""Results and views as data frames, in which all that is a number is held as one."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import suggest, usage_error
from gdl.forks import with_polars
from gdl.io.frames import check_pandas, to_pandas
from gdl.io.results import layout
from gdl.io.results.columns import BLANK, Column, Columns, stacked
from gdl.io.results.layout import Rows, Views
from gdl.io.results.tidy import Saveable, Section, by_column, labelled, result_parts, sections
from gdl.model.arrays import Bools, Ints, starts_of
from gdl.model.base import Model
from gdl.model.beliefs import Beliefs, play_name
from gdl.model.families import call_parts
from gdl.model.markov import MarkovModel
from gdl.model.spelling import WHOLE, number_of
from gdl.model.views import ActionSets, ByPoint, View

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

ROUNDING = 1e-9
"""Probabilities that are this close are equal."""


def result_to_polars(result: Saveable, what: str | None) -> pl.DataFrame:
    return with_polars(stacked, _result_table(result, what))


def result_to_pandas(result: Saveable, what: str | None) -> pd.DataFrame:
    check_pandas()
    return with_polars(_pandas_of, _result_table(result, what))


def view_to_polars(view: View[Any] | Beliefs) -> pl.DataFrame:
    return with_polars(stacked, [_view_table(view)])


def view_to_pandas(view: View[Any] | Beliefs) -> pd.DataFrame:
    check_pandas()
    return with_polars(_pandas_of, [_view_table(view)])


def _pandas_of(parts: Sequence[Columns]) -> pd.DataFrame:
    return to_pandas(stacked(parts))


def _view_table(view: View[Any] | Beliefs) -> Columns:
    if isinstance(view, Beliefs):
        return _belief_columns(view)
    default = "optimal" if isinstance(view, ActionSets) else "value"
    return numeric_columns({view._heading or view.column or default: view})


def _result_table(result: Saveable, what: str | None) -> list[Columns]:
    entries, found = result.entries(), list(sections(result))
    keys = dict.fromkeys(key for _, views in found for key in views)
    offered = ["best"] * ("policy" in keys) + ["all", *keys]
    offered += [key for key in ("beliefs", "curves", "metrics") if key in entries] + ["each_run"] * bool(
        result.each_run
    )
    if what is None:
        what = "best" if "policy" in keys and result.model and not result.model.players else "all"
    if what not in offered:
        raise usage_error(f"this result has no table `{what}`", suggest(str(what), offered))
    if what == "all":
        return list(result_parts(result, numeric_columns, found))
    if what == "best":
        return [labelled(labels, _best_columns(result, views)) for labels, views in _as_shown(entries, found) if views]
    if what in keys:
        own = [(labels, {what: views[what]}) for labels, views in found if what in views]
        return [labelled(labels, numeric_columns(by_column(result, views))) for labels, views in own]
    if what == "beliefs":
        return [_belief_columns(entries[what])]
    if what == "each_run":
        return [_run_columns(result)]
    if what == "metrics":
        return [part for name, each in entries[what].items() for part in _metric_parts(result, name, each)]
    return [part for name, each in entries["curves"].items() for part in _curve_parts(result, name, each)]


def _as_shown(entries: Mapping[str, Any], found: list[Section]) -> list[Section]:
    """Runs that form one group have its policy, as they do in print."""
    groups = entries.get("groups", ())
    if len(groups) == len(found) == 1 and groups[0]["policy"] is not None:
        return [(labels, {**views, "policy": groups[0]["policy"]}) for labels, views in found]
    return found


def numeric_columns(views: Views) -> Columns:
    """A row for each action, or for each point if no view goes by action."""
    by_action = not all(isinstance(view, ByPoint) for view in views.values())
    rows = layout.choice_rows(views) if by_action else layout.point_rows(views)
    return _columns(rows, _action_columns(rows) if by_action else {}, views)


def _columns(rows: Rows, actions: Columns, views: Views) -> dict[str, Column]:
    figures = layout.figure_columns(rows, {name: _in_floats(view) for name, view in views.items()})
    columns = layout.name_columns(rows, figures)
    if isinstance(rows.model, MarkovModel) and not rows.model.states.families:
        columns["state"] = _numbered(rows.model.states, rows.state) or columns["state"]
    elif isinstance(rows.model, MarkovModel):
        for name, (numbers, codes) in rows.model.states.coded_items.items():
            columns.setdefault(name, Column.of(numbers, codes[rows.state]))
    return {**columns, **actions, **figures}


def _numbered(names: Sequence[str], rows: Ints) -> Column | None:
    """States that are all named by whole numbers, as those of arrays are."""
    if not all(map(WHOLE.fullmatch, names)):
        return None
    return Column.of(np.fromiter(map(int, names), np.int64), rows)


def _in_floats(view: View[Any]) -> View[Any]:
    """Fractions are rounded, so that an exact result's columns are numbers too."""
    rounded = copy.copy(view)
    if view.array.dtype == object and not any(isinstance(each, str) for each in view.array.flat):
        rounded.array = view.array.astype(float)
    return rounded


def _action_columns(rows: Rows) -> dict[str, Column]:
    """The action, as a number if all are. Otherwise `amount` has the number in those like `order(3)`."""
    action = layout.action_column(rows)
    amounts, are_numbers = _amounts(rows.model.labels, _used_labels(rows.model))
    if np.isnan(amounts).all():
        return {"action": action}
    known = np.append(~np.isnan(amounts), False)[action.rows]
    amounts = np.nan_to_num(amounts)
    is_whole = (amounts % 1 == 0).all() and abs(amounts).max() < 2**53
    amount = Column.of(amounts.astype(np.int64) if is_whole else amounts, np.where(known, action.rows, BLANK))  # type: ignore[arg-type]
    return {"action": amount} if are_numbers else {"action": action, "amount": amount}


def _used_labels(model: Model) -> tuple[int, ...]:
    return tuple(np.flatnonzero(np.bincount(model.choice_label)).tolist())


@lru_cache(1)  # every stage asks
def _amounts(labels: tuple[str, ...], used: tuple[int, ...]) -> tuple[NDArray[Any], bool]:
    """The number in each label, or NaN; and whether the labels are just those numbers."""
    amounts, are_numbers = np.full(len(labels), np.nan), True
    for label in used:
        _, arguments = call_parts(labels[label])
        amounts[label] = number_of(arguments[0] if len(arguments) == 1 else labels[label])
        are_numbers &= not arguments and not np.isnan(amounts[label])
    return amounts, are_numbers and len(set(amounts[list(used)])) == len(used)


def _best_columns(result: Saveable, views: Views) -> Columns:
    """A row for each point, with the policy's likeliest action and those that are as good."""
    by_point = by_column(result, {key: view for key, view in views.items() if isinstance(view, ByPoint)})
    by_point = {name.removeprefix("state_"): view for name, view in by_point.items()}
    rows = layout.point_rows(views)
    if "policy" not in views:
        return _columns(rows, {}, by_point)
    policy, model = _in_floats(views["policy"]), rows.model
    is_top = _likeliest(policy)
    tops = np.flatnonzero(is_top)
    firsts = tops[np.diff(model.choice_point[tops], prepend=-1) > 0]
    chosen = np.full(len(model.points) + 1, BLANK)
    chosen[model.choice_point[firsts]] = firsts
    rows = rows._replace(choice=chosen[rows.point])

    is_tied = is_top | views["optimal_actions"].array.astype(bool) if "optimal_actions" in views else is_top.copy()
    is_tied[firsts] = False
    is_mixed = (policy.array[firsts] < 1).any()
    columns = _columns(rows, _action_columns(rows), {"probability": policy, **by_point} if is_mixed else by_point)
    return {**columns, "tied_with": _listed_actions(model, np.flatnonzero(is_tied), rows.point)}


def _likeliest(policy: View[Any]) -> Bools:
    """For each choice, whether none at its point is more probable. It is false at points that the policy lacks."""
    model = policy.model
    acting = np.flatnonzero(np.diff(model.choice_start))
    most = np.full(len(model.points), np.nan)
    most[acting] = np.maximum.reduceat(policy.array, model.choice_start[acting])
    shown = np.full(len(model.points), np.nan)
    shown[policy.points] = most[policy.points]
    return np.asarray(policy.array >= shown[model.choice_point] - ROUNDING)


def _listed_actions(model: Model, choices: Ints, row_point: Ints) -> Column:
    """For each row, the actions of those choices that are at its point. They are cut from one long text."""
    points, firsts = np.unique(model.choice_point[choices], return_index=True)
    labels = model.choice_label[choices]
    text = ", ".join(np.array(model.labels, object)[labels].tolist())
    offsets = starts_of(np.fromiter(map(len, model.labels), np.int64)[labels] + len(", "))
    ends = offsets[np.append(firsts[1:], len(choices))] - len(", ")
    cells = list(map(text.__getitem__, map(slice, offsets[firsts].tolist(), ends.tolist())))
    position = np.full(len(model.points) + 1, BLANK)
    position[points] = np.arange(len(points))
    return Column(cells, str, position[row_point])


def _belief_columns(beliefs: Beliefs) -> Columns:
    game = beliefs.model
    nodes = np.flatnonzero(game.node_infoset >= 0)
    nodes = nodes[np.argsort(game.node_infoset[nodes], kind="stable")]
    sets = game.node_infoset[nodes]
    plays = Column([play_name(game.play(node)) for node in nodes.tolist()], str)
    names = layout.name_columns(Rows(game, sets, sets, sets))
    return {**names, "play": plays, "belief": Column.of(beliefs.array[nodes].astype(float))}


def _players(result: Saveable, count: int) -> Sequence[str]:
    """What the `count` numbers in a row are of."""
    players = result.model.players if result.model else ()
    return players if len(players) == count else list(map(str, range(count)))


def _run_columns(result: Saveable) -> Columns:
    """The arrays that have a number for each run, and the start values."""
    columns = {}
    for key, array in result.each_run.items():
        name = result.worded(key, key)
        if key == "group":  # they are numbered from 1 in all that is shown
            columns[name] = Column.of(array + 1, np.where(array < 0, BLANK, np.arange(len(array))))
        elif array.ndim == 1 or (key == "start_value" and array.shape[1] == 1):
            columns[name] = Column.of(array.ravel())
        elif key == "start_value":
            for player, own in zip(_players(result, array.shape[1]), array.T, strict=True):
                columns[f"{name}_{player}"] = Column.of(own)
    runs = len(next(iter(result.each_run.values())))
    return {"run": Column.of(1 + np.arange(runs)), **columns}


def _metric_parts(result: Saveable, name: str, metric: Mapping[str, Any]) -> Iterator[Columns]:
    lists = {key: [metric[key]] for key in ("mean", "se") if key in metric}
    return _lines(result, {"metric": result.worded(name, name)}, lists, None)


def _curve_parts(result: Saveable, name: str, curve: Mapping[str, Any]) -> Iterator[Columns]:
    lists = {key: each for key, each in curve.items() if key != "labels"}
    return _lines(result, {"curve": result.worded(name, name)}, lists, curve.get("labels"))


def _lines(result: Saveable, head: Mapping[str, str], lists: Mapping[str, Any], labels: Any) -> Iterator[Columns]:
    """One part; or, where each step has a row of numbers, a part for each `label`."""
    arrays = {key: np.asarray(each) for key, each in lists.items()}
    arrays = {
        key: each.astype(float) if each.dtype == object or key in ("mean", "se") else each
        for key, each in arrays.items()
    }
    if arrays["mean"].ndim == 1:
        yield labelled(head, {key: Column.of(each) for key, each in arrays.items()})
        return
    for line, label in enumerate(_players(result, arrays["mean"].shape[1]) if labels is None else labels):
        own = {key: Column.of(each if each.ndim == 1 else each[:, line]) for key, each in arrays.items()}
        yield labelled({**head, "label": str(label)}, own)
