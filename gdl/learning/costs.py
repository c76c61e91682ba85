"""Under `minimize`, a learner still works in rewards. Its result is turned into costs here, once for all."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import attrs
import numpy as np

from gdl.learning.learner import Learner
from gdl.learning.result import Result
from gdl.model.views import ByStage, View
from gdl.text import listed

STANDARD_AMOUNTS = ("start_value", "values", "q_values")


def in_costs(result: Result, kind: type[Learner]) -> Result:
    """With each amount of reward negated: the standard ones, and those that the learner and its bases declare."""
    declared = (key for base in kind.__mro__ for key in vars(base).get("amounts", ()))
    turn = _Turn({*STANDARD_AMOUNTS, *declared})
    fields = *STANDARD_AMOUNTS, "metrics", "curves", "extra", "each_run"
    turned = turn.within({name: getattr(result, name) for name in fields})
    groups = [
        attrs.evolve(group, **turn.within({name: getattr(group, name) for name in ("start_value", "metrics", "extra")}))
        for group in result.groups
    ]
    notes = [*result.notes, *_cautions(result, kind, turn.done)]
    return attrs.evolve(result, **turned, groups=groups, notes=notes, costs=frozenset(turn.done))


@attrs.frozen
class _Turn:
    amounts: set[str]
    done: set[str] = attrs.Factory(set)
    """The keys that have been met and negated."""

    def within(self, data: Any) -> Any:
        """The data with the amounts negated wherever they lie in it."""
        if isinstance(data, View | ByStage):
            return data
        if isinstance(data, Mapping):
            return {key: self._entry(key, value) for key, value in data.items()}
        return [self.within(each) for each in data] if isinstance(data, list | tuple) else data

    def _entry(self, key: str, value: Any) -> Any:
        if value is None or not (key in self.amounts or (isinstance(value, ByStage) and value.of in self.amounts)):
            return self.within(value)
        self.done.add(key)
        return _negated(value)


def _negated(data: Any) -> Any:
    if isinstance(data, View):
        view = copy.copy(data)
        view.array = 0 - data.array
        return view
    if isinstance(data, ByStage):
        return ByStage(data.of, map(_negated, data))
    if isinstance(data, Mapping):
        if "mean" in data:
            return {**data, "mean": _negated(data["mean"])}
        return {key: _negated(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(_negated, data))
    return 0 - data if isinstance(data, Real | np.ndarray) else data


def _cautions(result: Result, kind: type[Learner], turned: set[str]) -> Iterator[str]:
    """A learner that made keys or tables without a thought of costs cannot have them converted."""
    author = next(base for base in kind.__mro__ if vars(base).keys() & {"amounts", "run", "report", "measure"})
    if "amounts" in vars(author):
        return
    keys = dict.fromkeys([*result.extra, *result.metrics, *result.curves, *result.each_run])
    own = [f"`{key}`" for key in keys if key not in turned and key != "policy"]
    if result.tables:
        own.append("the tables")
    if result.notes:
        own.append("the notes")
    if own:
        yield f"This learner declares no `amounts`, so any in {listed(own)} are rewards, and not costs."
