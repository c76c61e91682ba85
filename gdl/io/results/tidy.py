"""Results as one tidy table: a row for each learner, group of runs or stage, point, and action."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import Problem
from gdl.io.results.columns import Column, Columns, row_count
from gdl.io.results.layout import Views, choice_columns
from gdl.io.results.stages import later_views
from gdl.model.base import Model
from gdl.model.views import ByPoint, ByStage, ByState, View

NOT_A_TABLE = Problem("L009", "not-a-table", "A result has nothing that a CSV table can hold.", severity="warning")

_STANDARD_COLUMNS = {
    "values": "value",
    "q_values": "q_value",
    "optimal_actions": "optimal",
    "error_bounds": "error_bound",
}

LayOut = Callable[[Views], Columns]
Section = tuple[dict[str, Any], Views]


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


def tidy_table(results: Sequence[Saveable], lay_out: LayOut = choice_columns) -> list[Columns]:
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
        parts += [labelled(labels, part) for part in result_parts(result, lay_out, list(sections(result)))]
    return parts


def sections(result: Saveable) -> Iterator[Section]:
    """The views of each group of runs, or of each stage, by key, after what tells that group or stage."""
    views, staged, groups = result.views(), result.staged(), result.entries().get("groups", ())
    if len(groups) > 1:
        for number, group in enumerate(groups, 1):
            own = {} if group["policy"] is None else {"policy": group["policy"]}
            yield {"group": number, "share": float(group["share"])}, own
        # No run need resemble the mean of the groups' policies.
        if others := {key: view for key, view in views.items() if key != "policy"}:
            yield {}, others
    elif staged:
        later = later_views(result)
        for stage, at_stage in enumerate(zip(*staged.values(), strict=True)):
            unstaged = next(later, {}) if stage else views
            yield {"stage": stage}, {**unstaged, **dict(zip(staged, at_stage, strict=True))}
    elif views:
        yield {}, views


def result_parts(result: Saveable, lay_out: LayOut, found: Sequence[Section]) -> Iterator[Columns]:
    """A result with no policy or values has a row for each of its samples."""
    if found:
        for labels, views in found:
            yield labelled(labels, lay_out(by_column(result, views)) if views else _no_action())
    elif measures := [name for name, array in result.each_run.items() if array.ndim == 1]:
        samples = {result.worded(name, name): Column.of(result.each_run[name]) for name in measures}
        yield {"sample": Column.of(1 + np.arange(row_count(samples))), **samples}
    else:
        message = (
            f"the result of {result.entries()['learner']} has no policy or values, so its row in the table is empty"
        )
        NOT_A_TABLE.at(None, message, "write it to a .json file").warn()
        yield _no_action()


def by_column(result: Saveable, views: Views) -> Views:
    """The views by the names of their columns, which say so if they hold costs."""
    return {result.worded(column_name(key, view), key): view for key, view in views.items()}


def column_name(key: str, view: View[Any]) -> str:
    """A point's number is repeated beside each of its actions, so its name says whose it is."""
    whose = "state" if isinstance(view, ByState) else view.model.point_key
    default = f"{whose}_{key}" if isinstance(view, ByPoint) else key
    return view.column or _STANDARD_COLUMNS.get(key, default)


def _no_action() -> Columns:
    return {"action": Column([None], str)}


def labelled(labels: Mapping[str, Any], part: Columns) -> Columns:
    """The part, after columns that are the same in each row."""
    rows = np.zeros(row_count(part), np.uint32)
    return {**{name: Column([label], type(label), rows) for name, label in labels.items()}, **part}
