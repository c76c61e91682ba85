"""Results as one tidy table: a row for each learner, group of runs or stage, point, and action."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import Problem
from gdl.io.results.columns import BLANK, Column, Columns, row_count
from gdl.model.arrays import Ints, items_of
from gdl.model.base import Model
from gdl.model.views import ByPoint, ByStage, View

NOT_A_TABLE = Problem("L009", "not-a-table", "A result has nothing that a CSV table can hold.", severity="warning")

_STANDARD_COLUMNS = {
    "values": "value",
    "q_values": "q_value",
    "optimal_actions": "optimal",
    "error_bounds": "error_bound",
}
_LEADING = ("learner", "interrupted", "group", "share", "stage")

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


def tidy_table(results: Sequence[Saveable]) -> list[Columns]:
    """The table in parts. If Ctrl-C cut any result short, every row says whether it is of that one."""
    entries = [result.entries() for result in results]
    any_interrupted = any("interrupted" in each for each in entries)
    parts: list[Columns] = []
    for result, own in zip(results, entries, strict=True):
        labels = {"learner": own["learner"]}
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
            yield _view_columns(others)
    elif staged:
        for stage, at_stage in enumerate(zip(*staged.values(), strict=True)):
            shown = {**(views if stage == 0 else {}), **dict(zip(staged, at_stage, strict=True))}
            yield _labelled({"stage": stage}, _view_columns(shown))
    elif views:
        yield _view_columns(views)
    elif samples := {name: Column.of(array) for name, array in result.each_run.items() if array.ndim == 1}:
        yield {"sample": Column.of(1 + np.arange(row_count(samples))), **samples}
    else:
        message = f"the result of {entries['learner']} has no policy or values, so its row in the table is empty"
        NOT_A_TABLE.at(None, message, "write it to a .json file").warn()
        yield _no_action()


def _no_action() -> Columns:
    return {"action": Column([None], str)}


def _labelled(labels: Mapping[str, Any], part: Columns) -> Columns:
    """The part, after columns that are the same in each row."""
    rows = np.zeros(row_count(part), np.uint32)
    return {**{name: Column([label], type(label), rows) for name, label in labels.items()}, **part}


def _view_columns(views: Views) -> Columns:
    """A row for each choice, and one with no action for a terminal state."""
    model = next(iter(views.values())).model
    points = np.flatnonzero(np.bincount(np.concatenate([view.points for view in views.values()])))
    counts = model.choice_start[points + 1] - model.choice_start[points]
    position = np.repeat(np.arange(len(points)), np.maximum(counts, 1))
    row_point, has_choice = points[position], counts[position] > 0
    choices = items_of(model.choice_start, points)
    row_choice, row_label = np.full((2, len(position)), BLANK)
    row_choice[has_choice], row_label[has_choice] = choices, model.choice_label[choices]

    figures = {"action": Column(list(model.labels), str, row_label)}
    for key, view in views.items():
        shown = np.isin(row_point, view.points, kind="table")
        rows = np.where(shown, row_point if isinstance(view, ByPoint) else row_choice, BLANK)
        figures |= _figures(_column_name(key, view), view, rows)

    columns = {}
    if model.point_player is not None:
        columns["player"] = Column(list(model.players), str, model.point_player[row_point])
    names = (
        list(model.points) if len(points) == len(model.points) else [model.points[point] for point in points.tolist()]
    )
    columns[model.point_key] = Column(names, str, position)
    taken = {*_LEADING, *columns, *figures}
    for name, array in model.points.arguments().items():
        columns[f"state_{name}" if name in taken else name] = Column.of(array[points], position)
    return columns | figures


def _column_name(key: str, view: View[Any]) -> str:
    """A point's number is repeated beside each of its actions, so its name says whose it is."""
    default = f"{view.model.point_key}_{key}" if isinstance(view, ByPoint) else key
    return view.column or _STANDARD_COLUMNS.get(key, default)


def _figures(name: str, view: View[Any], rows: Ints) -> dict[str, Column]:
    """One column, or one for each player."""
    if view.array.ndim == 1:
        return {name: Column.of(view.array, rows)}
    width = view.array.shape[1]
    labels = view.model.players if len(view.model.players) == width else range(width)
    return {f"{name}_{label}": Column.of(array, rows) for label, array in zip(labels, view.array.T, strict=True)}
