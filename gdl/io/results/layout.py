"""Views as the columns of one table, with states in sorted order and their arguments as numbers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.io.results.columns import BLANK, Column
from gdl.model.arrays import Ints, items_of
from gdl.model.base import Model
from gdl.model.markov import MarkovModel
from gdl.model.stochastic import StochasticGame
from gdl.model.views import ByPoint, ByState, View

Views = Mapping[str, View[Any]]
"""By the name of each one's column."""
_RESERVED = (
    *("learner", "fixed_policies", "interrupted", "group", "share", "stage"),
    *("player", "state", "action", "amount", "probability", "tied_with"),
)


class Rows(NamedTuple):
    """What each row of a table is about. A point or a choice may be `BLANK`."""

    model: Model
    state: Ints
    """Its state, or in a tree its information set."""
    point: Ints
    choice: Ints


def point_rows(views: Views) -> Rows:
    """A row for each point, and one for a state in which nobody moves. None has a choice."""
    model = next(iter(views.values())).model
    if isinstance(model, StochasticGame):
        point = _union(view.points for view in views.values() if not isinstance(view, ByState))
        valued = _union(view.points for view in views.values() if isinstance(view, ByState))
        others = np.setdiff1d(valued, model.point_state[point])
        state, point = np.append(model.point_state[point], others), np.append(point, np.full(len(others), BLANK))
    else:
        state = point = _union(view.points for view in views.values())
    if isinstance(model, MarkovModel):
        order = np.argsort(model.states.ranks[state], kind="stable")
        state, point = state[order], point[order]
    return Rows(model, state, point, np.full(len(point), BLANK))


def choice_rows(views: Views) -> Rows:
    """A row for each choice, and one with none for a state that has none."""
    model, state, point, _ = point_rows(views)
    counts = np.append(np.diff(model.choice_start), 0)[point]
    position = np.repeat(np.arange(len(point)), np.maximum(counts, 1))
    choice = np.full(len(position), BLANK)
    choice[counts[position] > 0] = items_of(model.choice_start, point[counts > 0])
    return Rows(model, state[position], point[position], choice)


def _union(lists: Iterable[Ints]) -> Ints:
    return np.flatnonzero(np.bincount(np.concatenate([np.zeros(0, int), *lists])))


def name_columns(rows: Rows, taken: Iterable[str] = ()) -> dict[str, Column]:
    """The player, the state or set, and its arguments. An argument whose name is `taken` gets `state_` before it."""
    model, columns = rows.model, {}
    if model.point_player is not None and (rows.point != BLANK).any():
        columns["player"] = Column(list(model.players), str, np.append(model.point_player, BLANK)[rows.point])
    key, names = ("state", model.states) if isinstance(model, MarkovModel) else (model.point_key, model.points)
    columns[key] = Column(names, str, rows.state)
    reserved = {*_RESERVED, *taken}
    for name, (values, codes) in names.coded_arguments.items():
        columns[f"state_{name}" if name in reserved else name] = _argument_column(values, codes[rows.state])
    return columns


def _argument_column(values: NDArray[Any], rows: Ints) -> Column:
    if values.dtype == object:
        kinds = set(map(type, values))
        if kinds == {bool}:
            values = values.astype(bool)
        elif kinds == {int} and abs(values).max() < 2**63:
            values = values.astype(np.int64)
        elif Fraction in kinds and kinds <= {int, Fraction}:
            values = values.astype(float)
    return Column.of(values, rows)


def action_column(rows: Rows) -> Column:
    return Column(list(rows.model.labels), str, np.append(rows.model.choice_label, BLANK)[rows.choice])


def figure_columns(rows: Rows, views: Views) -> dict[str, Column]:
    """A column for each view, or one for each player if it has a number for each."""
    columns = {}
    for name, view in views.items():
        entry = rows.state if isinstance(view, ByState) else rows.point
        shown = np.isin(entry, view.points, kind="table")
        items = np.where(shown, entry if isinstance(view, ByPoint) else rows.choice, BLANK)
        if view.array.ndim == 1:
            columns[name] = Column.of(view.array, items)
            continue
        width = view.array.shape[1]
        labels = view.model.players if len(view.model.players) == width else range(width)
        for label, array in zip(labels, view.array.T, strict=True):
            columns[f"{name}_{label}"] = Column.of(array, items)
    return columns


def choice_columns(views: Views) -> dict[str, Column]:
    rows = choice_rows(views)
    figures = figure_columns(rows, views)
    return {**name_columns(rows, figures), "action": action_column(rows), **figures}
