"""Results as files: JSON with everything, or one tidy CSV table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import Problem, usage_error
from gdl.files import PathLike, replacing
from gdl.learning.result import Result
from gdl.model.arrays import Ints, items_of
from gdl.model.game import GameTree
from gdl.model.views import ByPoint, View
from gdl.report.json import plain, write_json

if TYPE_CHECKING:
    import polars as pl

NOT_A_TABLE = Problem("L009", "not-a-table", "A result has nothing that a CSV table can hold.", severity="warning")

_COLUMN_OF = {"values": "value", "q_values": "q_value", "optimal_actions": "optimal"}
_BY_STAGE = "_by_stage"
_FORMULA = r"^([=@\t\r]|[+-](?:$|.*[^0-9./eE+-]))"


def check_results_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".json", ".csv"):
        raise usage_error(f"cannot tell the format of {path}", "end its name in .json or .csv")


def result_dict(result: Result) -> dict[str, Any]:
    return dict(plain(result.entries()))


def save_result(result: Result, path: PathLike) -> None:
    save_results([result], path)


def save_results(results: Sequence[Result], path: PathLike) -> None:
    check_results_path(path)
    keep = [file for result in results if result.model for file in result.model.sources]
    if Path(path).suffix.lower() == ".csv":
        write_csv(results_frame(results), path, keep=keep)
        return
    with replacing(path, keep=keep) as scratch, scratch.open("wb") as file:
        write_json([result.entries() for result in results], file)


def write_csv(frame: pl.DataFrame, path: PathLike, *, keep: Iterable[PathLike] = ()) -> None:
    """Write a table. Text that a spreadsheet would take for a formula gets a leading `'`."""
    import polars as pl

    def defused(texts: pl.Series) -> pl.Series:
        suspects = texts.str.contains(r"^[=@\t\r+-]").arg_true()
        return texts.scatter(suspects, texts.gather(suspects).str.replace(_FORMULA, "'$1")) if len(suspects) else texts

    columns = [defused(column) if column.dtype == pl.String else column for column in frame]
    header = defused(pl.Series(frame.columns, dtype=pl.String))
    with replacing(path, keep=keep) as scratch:
        pl.DataFrame(dict(zip(header, columns, strict=True))).write_csv(scratch)


def results_frame(results: Sequence[Result]) -> pl.DataFrame:
    """A row for each learner, stage (with a horizon), state or information set, and action.

    A result with no policy or values has a row for each of its samples.
    """
    import polars as pl

    frames = [
        frame.select(pl.lit(result.learner).alias("learner"), pl.all())
        for result in results
        for frame in _frames(result)
    ]
    return pl.concat(frames, how="diagonal_relaxed")


def _frames(result: Result) -> Iterator[pl.DataFrame]:
    import polars as pl

    entries = {key: value for key, value in result.entries().items() if key != "options"}
    views = {key: value for key, value in entries.items() if isinstance(value, View)}
    staged = {key.removesuffix(_BY_STAGE): value for key, value in entries.items() if key.endswith(_BY_STAGE)}
    if staged:
        for stage, at_stage in enumerate(zip(*staged.values(), strict=True)):
            frame = _view_frame((views if stage == 0 else {}) | dict(zip(staged, at_stage, strict=True)))
            yield frame.select(pl.lit(stage).alias("stage"), pl.all())
    elif views:
        yield _view_frame(views)
    elif samples := {name: array for name, array in result.each_run.items() if array.ndim == 1}:
        yield pl.DataFrame(samples).with_row_index("sample", offset=1)
    else:
        message = f"the result of {result.learner} has no policy or values, so its row in the table is empty"
        NOT_A_TABLE.at(None, message, "write it to a .json file").warn()
        yield pl.DataFrame({"action": pl.Series([None], dtype=pl.String)})


def _view_frame(views: dict[str, View[Any]]) -> pl.DataFrame:
    import polars as pl

    model = next(iter(views.values())).model
    points = np.flatnonzero(np.bincount(np.concatenate([view.points for view in views.values()])))
    counts = model.choice_start[points + 1] - model.choice_start[points]
    # A terminal state has one row, with no action.
    row_point = np.repeat(points, np.maximum(counts, 1))
    has_choice = np.repeat(counts > 0, np.maximum(counts, 1))
    row_choice = np.zeros(len(row_point), np.int64)
    row_choice[has_choice] = items_of(model.choice_start, points)

    columns: dict[str, pl.Series] = {}
    if isinstance(model, GameTree):
        columns["player"] = pl.Series(model.players).gather(model.infoset_player[row_point])
    columns["infoset" if isinstance(model, GameTree) else "state"] = _names(model.points, points, counts)
    keys = {"learner", "stage", *columns}
    figures = {"action": _column(np.array(model.labels, object)).gather(model.choice_label)}
    figures["action"] = _picked(figures["action"], row_choice, has_choice)
    for key, view in views.items():
        name, shown = _COLUMN_OF.get(key, key), np.isin(row_point, view.points, kind="table")
        if not isinstance(view, ByPoint):
            figures[name] = _picked(_column(view.array), row_choice, shown & has_choice)
        elif view.array.ndim == 1:
            figures[name] = _picked(_column(view.array), row_point, shown)
        else:
            for label, array in zip(getattr(model, "players", range(view.array.shape[1])), view.array.T, strict=True):
                figures[f"{name}_{label}"] = _picked(_column(array), row_point, shown)
    for name, array in model.points.arguments().items():
        columns[f"state_{name}" if name in keys or name in figures else name] = _column(array).gather(row_point)
    return pl.DataFrame(columns | figures)


def _names(names: Sequence[str], points: Ints, counts: Ints) -> pl.Series:
    import polars as pl

    chosen = list(names) if len(points) == len(names) else [names[point] for point in points]
    return pl.Series(chosen, dtype=pl.String).gather(np.repeat(np.arange(len(points)), np.maximum(counts, 1)))


def _column(array: NDArray[Any]) -> pl.Series:
    import polars as pl

    if array.dtype == object:
        return pl.Series([None if each is None else str(each) for each in array], dtype=pl.String)
    return pl.Series(array, nan_to_null=True)


def _picked(column: pl.Series, rows: Ints, present: NDArray[np.bool_]) -> pl.Series:
    import polars as pl

    return column.gather(pl.Series(rows).scatter(np.flatnonzero(~present), None))
