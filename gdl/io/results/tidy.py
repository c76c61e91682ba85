"""Results as one tidy table: a row for each learner, group of runs or stage, point, and action."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import Problem
from gdl.io.results.columns import BLANK, Column, Columns, row_count
from gdl.model.arrays import Ints, items_of
from gdl.model.base import Model
from gdl.model.names import Names
from gdl.model.stochastic import StochasticGame
from gdl.model.views import ByPoint, ByStage, ByState, View

NOT_A_TABLE = Problem("L009", "not-a-table", "A result has nothing that a CSV table can hold.", severity="warning")

_STANDARD_COLUMNS = {
    "values": "value",
    "q_values": "q_value",
    "optimal_actions": "optimal",
    "error_bounds": "error_bound",
}
_LEADING = ("learner", "fixed_policies", "interrupted", "group", "share", "stage")

Views = Mapping[str, View[Any]]


class Saveable(Protocol):
    """What a file needs of a `Result`, which is in a higher layer."""

    @property
    def model(self) -> Model | None: ...
    @property
    def each_run(self) -> Mapping[str, NDArray[Any]]: ...
    def entries(self) -> dict[str, Any]: ...
    def views(self) -> Views: ...
    def staged(self) -> Mapping[str, ByStage]: ...
    def worded(self, heading: str, key: str) -> str: ...


def tidy_table(results: Sequence[Saveable]) -> list[Columns]:
    """The table in parts. If Ctrl-C cut any result short, every row says whether it is of that one."""
    entries = [result.entries() for result in results]
    any_interrupted = any("interrupted" in each for each in entries)
    parts: list[Columns] = []
    for result, own in zip(results, entries, strict=True):
        labels = {"learner": own["learner"]}
        if fixed := own.get("fixed_policies"):
            labels["fixed_policies"] = ", ".join(fixed)
        if any_interrupted:
            labels["interrupted"] = "interrupted" in own
        parts += [_labelled(labels, part) for part in _parts(result, own)]
    return parts


def _parts(result: Saveable, entries: Mapping[str, Any]) -> Iterator[Columns]:
    """A result with no policy or values has a row for each of its samples."""
    views, staged, groups = result.views(), result.staged(), entries.get("groups", ())
    if len(groups) > 1:
        for number, group in enumerate(groups, 1):
            part = _no_action() if group["policy"] is None else _view_columns({"policy": group["policy"]})
            yield _labelled({"group": number, "share": float(group["share"])}, part)
        # No run need resemble the mean of the groups' policies.
        if others := {key: view for key, view in views.items() if key != "policy"}:
            yield _view_columns(_worded(result, others))
    elif staged:
        for stage, at_stage in enumerate(zip(*staged.values(), strict=True)):
            shown = {**(views if stage == 0 else {}), **dict(zip(staged, at_stage, strict=True))}
            yield _labelled({"stage": stage}, _view_columns(_worded(result, shown)))
    elif views:
        yield _view_columns(_worded(result, views))
    elif measures := [name for name, array in result.each_run.items() if array.ndim == 1]:
        samples = {result.worded(name, name): Column.of(result.each_run[name]) for name in measures}
        yield {"sample": Column.of(1 + np.arange(row_count(samples))), **samples}
    else:
        message = f"the result of {entries['learner']} has no policy or values, so its row in the table is empty"
        NOT_A_TABLE.at(None, message, "write it to a .json file").warn()
        yield _no_action()


def _worded(result: Saveable, views: Views) -> Views:
    """Copies whose `column` is the name to write, which says so if they hold costs."""
    copies = {key: copy.copy(view) for key, view in views.items()}
    for key, view in copies.items():
        view.column = result.worded(_column_name(key, view), key)
    return copies


def _no_action() -> Columns:
    return {"action": Column([None], str)}


def _labelled(labels: Mapping[str, Any], part: Columns) -> Columns:
    """The part, after columns that are the same in each row."""
    rows = np.zeros(row_count(part), np.uint32)
    return {**{name: Column([label], type(label), rows) for name, label in labels.items()}, **part}


def _view_columns(views: Views) -> Columns:
    """A row for each choice, and one with no action for a state in which nobody moves."""
    model = next(iter(views.values())).model
    if isinstance(model, StochasticGame):
        return _decision_columns(model, views)
    points = _union(view.points for view in views.values())
    position, row_choice = _choice_rows(model, points)
    columns = {}
    if model.point_player is not None:
        columns["player"] = Column(list(model.players), str, model.point_player[points[position]])
    figures = _all_figures(model, views, points[position], points[position], row_choice)
    return columns | _named(model.point_key, model.points, points, position, figures)


def _decision_columns(game: StochasticGame, views: Views) -> Columns:
    """A decision is its player and its state. The states in which nobody moves come last."""
    points = _union(view.points for view in views.values() if not isinstance(view, ByState))
    valued = _union(view.points for view in views.values() if isinstance(view, ByState))
    position, row_choice = _choice_rows(game, points)
    others = np.setdiff1d(valued, game.point_state[points])
    blanks = np.full(len(others), BLANK)
    row_point, row_state = points[position], np.append(game.point_state[points[position]], others)
    figures = _all_figures(game, views, row_state, np.append(row_point, blanks), np.append(row_choice, blanks))
    player = Column(list(game.players), str, np.append(game.point_player[row_point], blanks))
    states, position = np.unique(row_state, return_inverse=True)
    return {"player": player} | _named("state", game.states, states, position, figures, "player")


def _union(lists: Iterable[Ints]) -> Ints:
    return np.flatnonzero(np.bincount(np.concatenate([np.zeros(0, int), *lists])))


def _choice_rows(model: Model, points: Ints) -> tuple[Ints, Ints]:
    """For each row, its position in `points` and its choice. A point with no choices has one blank row."""
    counts = model.choice_start[points + 1] - model.choice_start[points]
    position = np.repeat(np.arange(len(points)), np.maximum(counts, 1))
    row_choice = np.full(len(position), BLANK)
    row_choice[counts[position] > 0] = items_of(model.choice_start, points)
    return position, row_choice


def _all_figures(model: Model, views: Views, row_state: Ints, row_point: Ints, row_choice: Ints) -> dict[str, Column]:
    figures = {"action": Column(list(model.labels), str, np.append(model.choice_label, BLANK)[row_choice])}
    for key, view in views.items():
        entry = row_state if isinstance(view, ByState) else row_point
        shown = np.isin(entry, view.points, kind="table")
        rows = np.where(shown, entry if isinstance(view, ByPoint) else row_choice, BLANK)
        figures |= _figures(view.column or key, view, rows)
    return figures


def _named(
    key: str, names: Names, shown: Ints, position: Ints, figures: dict[str, Column], *reserved: str
) -> dict[str, Column]:
    """The figures, after the columns of each row's name and of its arguments."""
    texts = list(names) if len(shown) == len(names) else [names[each] for each in shown.tolist()]
    columns = {key: Column(texts, str, position)}
    taken = {*_LEADING, *reserved, key, *figures}
    for name, array in names.arguments().items():
        columns[f"state_{name}" if name in taken else name] = Column.of(array[shown], position)
    return columns | figures


def _column_name(key: str, view: View[Any]) -> str:
    """A point's number is repeated beside each of its actions, so its name says whose it is."""
    whose = "state" if isinstance(view, ByState) else view.model.point_key
    default = f"{whose}_{key}" if isinstance(view, ByPoint) else key
    return view.column or _STANDARD_COLUMNS.get(key, default)


def _figures(name: str, view: View[Any], rows: Ints) -> dict[str, Column]:
    """One column, or one for each player."""
    if view.array.ndim == 1:
        return {name: Column.of(view.array, rows)}
    width = view.array.shape[1]
    labels = view.model.players if len(view.model.players) == width else range(width)
    return {f"{name}_{label}": Column.of(array, rows) for label, array in zip(labels, view.array.T, strict=True)}
