# mypy: disable-error-code="empty-body"
"""What a learner returns."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import Diagnostic
from gdl.files import PathLike
from gdl.hooks import supplied
from gdl.model.base import Model
from gdl.model.beliefs import Beliefs
from gdl.model.plays import Plays
from gdl.model.views import ActionSets, ByChoice, ByPoint, ByStage, ByState, View
from gdl.version import __version__

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


@attrs.frozen
class Table:
    """A small table for people to read."""

    header: Sequence[str]
    """The name of each column."""
    rows: Sequence[Sequence[Any]]
    """Cells are text or numbers."""
    title: str = ""
    """A line above it."""
    longer: Callable[[int], Table] | None = attrs.field(default=None, eq=False, repr=False)
    """If it is cut: makes it again with whole cells and up to that many rows, for `--all` and for LaTeX."""

    def lengthened(self, rows: int) -> Table:
        """What `longer` makes, or the table itself if it is not cut."""
        return self.longer(rows) if self.longer else self


def _as_list(numbers: Any) -> list[Any] | None:
    return None if numbers is None else list(np.atleast_1d(numbers).tolist())


@attrs.frozen(kw_only=True, eq=False)
class Group:
    """Runs that ended in the same place."""

    share: float
    """Their part of all the runs, from 0 to 1."""
    policy: ByChoice | None = None
    """What they play, or None for the runs that are left over and have nothing in common."""
    start_value: list[Any] | None = attrs.field(default=None, converter=_as_list)
    """What they earn: a number for each player."""
    metrics: Mapping[str, Mapping[str, Any]] = attrs.Factory(dict)
    """Name → `mean` and `se`, over these runs."""
    extra: Mapping[str, Any] = attrs.Factory(dict)
    """Keys of the result's `extra` to show in place of the means, if this is the only group. The JSON lacks them."""

    def entries(self) -> dict[str, Any]:
        """The keys of the JSON."""
        return {"share": self.share, "start_value": self.start_value, "metrics": self.metrics, "policy": self.policy}


@attrs.frozen(kw_only=True, eq=False)
class Solution:
    """One of several answers that a learner lists, such as an equilibrium."""

    policy: ByChoice
    """What is played in it."""
    title: str = ""
    """What it is, in a few words for a caption: `pure equilibrium, subgame perfect`."""
    beliefs: Beliefs | None = None
    """The beliefs that go with it."""


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Result:
    """A learner fills in what it has a use for. The keys of `extra` read as attributes too."""

    policy: ByChoice | None = None
    """The probability of each action."""
    start_value: list[Any] | None = attrs.field(default=None, converter=_as_list)
    """What play is worth from the start: a number for each player."""
    values: ByPoint | None = None
    """What each point is worth: a number, or one for each player. In a stochastic game it is a `ByState`."""
    q_values: ByChoice | None = None
    """What each action is worth to the player who takes it."""
    optimal_actions: ActionSets | None = None
    """All the best actions at each point."""
    beliefs: Beliefs | None = None
    """In a tree, the probability of each node given its information set."""
    solutions: Sequence[Solution] = ()
    """The answers that `tables` number from 1, for `gdl draw --solution N`. They are left out of the JSON.

    Only those asked for are read, so a long sequence may make its items on demand.
    """
    error_bound: Any = None
    """How far `start_value`, `values` and `q_values` can be from the truth. No digit is printed beyond it."""
    error_bounds: ByPoint | None = None
    """A bound for each state's value and action values, where one bound for all would be too coarse.

    Their mean over the start bounds `start_value`.
    """
    metrics: Mapping[str, Mapping[str, Any]] = attrs.Factory(dict)
    """Name → `mean` and `se`, over runs."""
    groups: Sequence[Group] = ()
    """Where the runs ended, largest share first.

    Two or more are shown in place of the means over all runs. The policy of a single one is shown in place of `policy`.
    """
    curves: Mapping[str, Mapping[str, Sequence[Any]]] = attrs.Factory(dict)
    """Name → lists of equal length: first the axis (`episodes`, say), then `mean`, and `se` if there is one.

    A family of lines has a row of numbers at each step, and their names as `labels`.
    """
    episodes: int | None = None
    """How many episodes each run played."""
    runs: int | None = None
    """How many independent runs there were."""
    extra: Mapping[str, Any] = attrs.Factory(dict)
    """More keys for the JSON: views, `ByStage` lists, arrays, numbers, text, and lists and dicts of them.

    Views are columns of the CSV table too, and those with a `title` are printed. No key may be a standard one.
    """
    notes: Sequence[str] = ()
    """Sentences that the reader should see."""
    tables: Sequence[Table] = ()
    """Printed after the usual table, and left out of the JSON."""
    each_run: Mapping[str, NDArray[Any]] = attrs.Factory(dict)
    """Arrays with a row for each run. They are left out of the JSON."""
    plays: Plays | None = None
    """Every move that was made, if a log was asked for. It is left out of the JSON."""
    interrupted: bool = False
    """Whether Ctrl-C cut the work short."""

    model: Model | None = None
    """What it was run on. `gdl.run` fills in this, `learner`, `options` and `seed`."""
    learner: str = ""
    """The learner's name."""
    options: Mapping[str, Any] = attrs.Factory(dict)
    """The value of each of the learner's options."""
    seed: int | None = None
    """The seed that repeats it."""
    costs: frozenset[str] = frozenset()
    """Under `minimize`, the keys whose amounts `gdl.run` has turned into costs, of which the least is the best."""
    titles: Mapping[str, str] = attrs.Factory(dict)
    """Key → its words on a plot's axis. `gdl.run` fills it in from the learner's `titles`."""
    warnings: tuple[Diagnostic, ...] = ()
    """The learner's own, to which `gdl.run` adds those of `Learner.check`."""

    def __attrs_post_init__(self) -> None:
        """A view's own data frame names its column as the result's does."""
        standard = {"policy": "policy", "values": "value", "q_values": "q_value", "error_bounds": "error_bound"}
        for key in [*self.extra, *standard]:
            if isinstance(view := getattr(self, key), View):
                view._heading = self.worded(view.column or standard.get(key, key), key)

    def __getattr__(self, name: str) -> Any:
        if name != "extra" and name in self.extra:
            return self.extra[name]
        raise AttributeError(f"this result has no {name!r}")

    def worded(self, heading: str, key: str = "values") -> str:
        """A heading for the numbers under a key. If they are costs it says so: `action values` is `action costs`."""
        if key not in self.costs:
            return heading
        return re.sub("(?<![a-z])(value|return|reward)(?=s?(?![a-z]))", "cost", heading)

    def entries(self) -> dict[str, Any]:
        """The keys of the JSON, with views and numbers as they are."""
        head, body, tail = self._standard_entries()
        return head | {key: value for key, value in {**body, **self.extra, **tail}.items() if value is not None}

    def _standard_entries(self) -> list[dict[str, Any]]:
        """Those that are always written, those that come before `extra`, and those that come after."""
        head = {
            "learner": self.learner,
            "options": self.options,
            "params": self.model.params if self.model else {},
            "seed": self.seed,
            "version": __version__,
        }
        body = {
            "fixed_policies": (self.model and self.model.fixed) or None,
            "episodes": self.episodes,
            "runs": self.runs,
            "interrupted": self.interrupted or None,
            "costs": sorted(self.costs) or None,
            "start_value": self.start_value,
            "error_bound": self.error_bound,
            "metrics": self.metrics or None,
            "groups": [group.entries() for group in self.groups] or None,
            "policy": self.policy,
            "values": self.values,
            "q_values": self.q_values,
            "optimal_actions": self.optimal_actions,
            "beliefs": self.beliefs,
            "error_bounds": self.error_bounds,
        }
        tail = {
            "curves": self.curves or None,
            "notes": self.notes or None,
            "warnings": [warning.message for warning in self.warnings] or None,
        }
        return [head, body, tail]

    def views(self) -> dict[str, View[Any]]:
        """The entries that are views, by key."""
        return {key: value for key, value in self.entries().items() if isinstance(value, View)}

    def staged(self) -> dict[str, ByStage]:
        """The `ByStage` lists in `extra`, each under the key of the view whose stages it lists."""
        return {value.of: value for value in self.extra.values() if isinstance(value, ByStage)}

    @supplied
    def to_dict(self) -> dict[str, Any]:
        """The same data as `gdl run --json`."""

    @supplied
    def save(self, path: PathLike) -> None:
        """Write JSON, a tidy table in CSV or Parquet, or the printed tables in LaTeX, as the suffix says."""

    @supplied
    def to_polars(self, what: str | None = None) -> pl.DataFrame:
        """A table, with states sorted, their arguments as columns, and fractions as floats.

        `what` is `best`, a row for each state or set with its best action; `all`, a row for each action; the key of a
        view, such as `policy` or `values`; or `beliefs`, `curves`, `metrics` or `each_run`. By default it is `best`
        for an MDP, and `all` for a game.
        """

    @supplied
    def to_pandas(self, what: str | None = None) -> pd.DataFrame:
        """The table of `to_polars`, for pandas, which must be installed."""

    @supplied
    def to_string(self) -> str:
        """What `gdl run --all` prints: every row, action and stage."""

    @supplied
    def __repr__(self) -> str:
        """What `gdl run` prints."""

    @supplied
    def _repr_html_(self) -> str:
        """The same, for notebooks."""


def _names(view: ByPoint, model: Model) -> Sequence[str]:
    return view.names if isinstance(view, ByState) else model.points


def malformations(result: Result, model: Model) -> Iterator[str]:
    """What a learner has filled in that cannot be shown, or would be shown wrongly."""
    for key in result.extra:
        if any(key in standard for standard in result._standard_entries()):
            yield f"`extra` has the key `{key}`, which is the name of a standard one"
    kinds = {
        "policy": ByChoice,
        "values": ByPoint,
        "q_values": ByChoice,
        "optimal_actions": ActionSets,
        "error_bounds": ByPoint,
    }
    views = {name: getattr(result, name) for name in kinds}
    for name, view in views.items():
        if not isinstance(view, kinds[name] | None):
            yield f"`{name}` is of type {type(view).__name__}, not a gdl.{kinds[name].__name__}"
    if not isinstance(result.beliefs, Beliefs | None):
        yield f"`beliefs` is of type {type(result.beliefs).__name__}, not a gdl.Beliefs"
    elif result.beliefs is not None and result.beliefs.array.shape != (result.beliefs.model.node_count,):
        yield f"`beliefs` has the shape {result.beliefs.array.shape}, not an entry for each node"
    if not all(isinstance(solution, Solution) for solution in islice(result.solutions, 1)):
        yield "`solutions` is not a list of gdl.Solution"
    if not all(isinstance(group, Group) for group in result.groups):
        yield "`groups` is not a list of gdl.Group"
        return
    of_groups = [("groups", group.policy) for group in result.groups]
    for name, view in [*views.items(), *of_groups, *result.extra.items()]:
        if isinstance(view, View):
            size, shape = (
                len(_names(view, model) if isinstance(view, ByPoint) else model.choice_label),
                view.array.shape,
            )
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
