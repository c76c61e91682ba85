"""What a learner returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import Diagnostic
from gdl.files import PathLike
from gdl.model.base import Model
from gdl.model.views import ActionSets, ByChoice, ByPoint, View
from gdl.version import __version__


@attrs.frozen
class Table:
    """A small table for people to read. Cells are text or numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""


def _as_list(numbers: Any) -> list[Any] | None:
    return None if numbers is None else list(np.atleast_1d(numbers).tolist())


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Result:
    """A learner fills in what it has a use for. The keys of `extra` read as attributes too."""

    policy: ByChoice | None = None
    start_value: list[Any] | None = attrs.field(default=None, converter=_as_list)
    values: ByPoint | None = None
    q_values: ByChoice | None = None
    optimal_actions: ActionSets | None = None
    error_bound: Any = None
    metrics: Mapping[str, Mapping[str, Any]] = attrs.Factory(dict)
    """Name → `mean` and `se`, over runs."""
    curves: Mapping[str, Mapping[str, Sequence[Any]]] = attrs.Factory(dict)
    """Name → lists of equal length: first the axis (`episodes`, say), then `mean`, and `se` if there is one."""
    episodes: int | None = None
    runs: int | None = None
    extra: Mapping[str, Any] = attrs.Factory(dict)
    """More keys for the JSON: views, arrays, numbers, text, and lists and dicts of them."""
    notes: Sequence[str] = ()
    """Sentences that the reader should see."""
    tables: Sequence[Table] = ()
    """Printed after the usual table, and left out of the JSON."""
    each_run: Mapping[str, NDArray[Any]] = attrs.Factory(dict)
    """Arrays with a row for each run. They are left out of the JSON."""
    interrupted: bool = False

    # `gdl.run` fills in the rest.
    model: Model | None = None
    learner: str = ""
    options: Mapping[str, Any] = attrs.Factory(dict)
    seed: int | None = None
    warnings: tuple[Diagnostic, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name != "extra" and name in self.extra:
            return self.extra[name]
        raise AttributeError(f"this result has no {name!r}")

    def entries(self) -> dict[str, Any]:
        """The keys of the JSON, with views and numbers as they are."""
        head = {
            "learner": self.learner,
            "options": self.options,
            "params": self.model.params if self.model else {},
            "seed": self.seed,
            "version": __version__,
        }
        body = {
            "episodes": self.episodes,
            "runs": self.runs,
            "interrupted": self.interrupted or None,
            "start_value": self.start_value,
            "error_bound": self.error_bound,
            "metrics": self.metrics or None,
            "policy": self.policy,
            "values": self.values,
            "q_values": self.q_values,
            "optimal_actions": self.optimal_actions,
            **self.extra,
            "curves": self.curves or None,
            "notes": self.notes or None,
            "warnings": [warning.message for warning in self.warnings] or None,
        }
        return head | {key: value for key, value in body.items() if value is not None}

    def to_dict(self) -> dict[str, Any]:
        """The same data as `gdl run --json`."""
        from gdl.report.json import plain

        return dict(plain(self.entries()))

    def save(self, path: PathLike) -> None:
        """Write JSON or a tidy CSV table, as the suffix says."""
        from gdl.report.saving import save_results

        save_results([self], path)

    def __repr__(self) -> str:
        from gdl.report.terminal import result_text

        return result_text(self)

    def _repr_html_(self) -> str:
        from gdl.report.notebook import result_html

        return result_html(self)


def malformations(result: Result, model: Model) -> Iterator[str]:
    """What a learner has filled in that cannot be shown, or would be shown wrongly."""
    kinds = {"policy": ByChoice, "q_values": ByChoice, "optimal_actions": ActionSets, "values": ByPoint}
    views = {name: getattr(result, name) for name in kinds}
    for name, view in views.items():
        if not isinstance(view, kinds[name] | None):
            yield f"`{name}` is of type {type(view).__name__}, not a gdl.{kinds[name].__name__}"
    for name, view in [*views.items(), *result.extra.items()]:
        if isinstance(view, View):
            size, shape = len(model.points if isinstance(view, ByPoint) else model.choice_label), view.array.shape
            if (shape[:-1] if isinstance(view, ByPoint) and len(shape) > 1 else shape) != (size,):
                yield f"`{name}` has the shape {shape}, not ({size},)"
    for name, metric in result.metrics.items():
        if not (isinstance(metric, Mapping) and "mean" in metric):
            yield f"the metric `{name}` is not a dict with a `mean`"
    for name, curve in result.curves.items():
        has_mean = isinstance(curve, Mapping) and "mean" in list(curve)[1:]
        if not has_mean or len({len(column) for key, column in curve.items() if key != "labels"}) > 1:
            yield f"the curve `{name}` is not a dict of an axis and a `mean` as long"
    if isinstance(result.notes, str):
        yield "`notes` is one text, not a list of them"
