# mypy: disable-error-code="empty-body"
"""Arrays over a model's points or choices, read as mappings by name."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gdl.diagnostics import GdlError
from gdl.hooks import supplied
from gdl.model.arrays import Bools, Ints, Numbers, items_of
from gdl.model.base import NOT_IN_MODEL, Model, position_of
from gdl.model.markov import MarkovModel
from gdl.model.names import ListedNames, Names

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

V = TypeVar("V")
_ELSEWHERE = "`list(view)` gives those that have one; with a horizon, later stages are in the `_by_stage` lists"


class NoEntry(GdlError, KeyError):
    """A `KeyError` that has a diagnostic."""


def point_of(name: object, names: Names, noun: str) -> int:
    """`position_of`, for a mapping."""
    try:
        return position_of(name, names, noun)
    except GdlError as error:
        raise NoEntry(*error.diagnostics) from None


class View(Mapping[str, V]):
    """An array that reads as a dict by name.

    `array` covers the whole model; `points`, in rising order, picks the points to show. A name may have any spacing,
    and `0.5` for `1/2`; `view["cell", 0, 1]` is `view["cell(0, 1)"]`.

    In a result's `extra`, a view with a `title` is printed and plotted under it. `column` names its column in a
    CSV table, which is otherwise its key. pandas and Polars take it as they take a dict, and `numpy.array` gives its
    numbers in the order of its names.
    """

    def __init__(
        self, model: Model, array: ArrayLike, points: Ints | None = None, *, title: str = "", column: str = ""
    ) -> None:
        self.model = model
        """The model whose names it reads by."""
        self.array = np.asarray(array)
        """An entry for every point or choice of the model, shown or not."""
        self.title = title
        """Its heading, if it is to be printed."""
        self.column = column
        """The name of its column in a CSV table, if that is not its key."""
        self._asked = points
        self._heading = ""

    @property
    def names(self) -> Names:
        """All that it could have an entry for."""
        return self.model.points

    @property
    def noun(self) -> str:
        """What one of `names` names."""
        return self.model.point_noun

    @abstractmethod
    def at(self, point: int) -> V:
        """The entry of the point with that number."""

    def _has_entry(self) -> Bools:
        return np.diff(self.model.choice_start) > 0

    @cached_property
    def points(self) -> Ints:
        """The numbers of the points that it has, in rising order."""
        has_entry = self._has_entry()
        return np.flatnonzero(has_entry) if self._asked is None else self._asked[has_entry[self._asked]]

    def has(self, point: int) -> bool:
        """Whether it has the point with that number."""
        position = np.searchsorted(self.points, point)
        return bool(position < len(self) and self.points[position] == point)

    def entries(self) -> list[V]:
        """`at` each of `points`."""
        return [self.at(point) for point in self.points.tolist()]

    def __getitem__(self, name: object) -> V:
        point = point_of(name, self.names, self.noun)
        if not self.has(point):
            is_over = not self._has_entry()[point]
            fix = "play ends there, so it has no actions" if is_over else _ELSEWHERE
            raise NoEntry(NOT_IN_MODEL.at(None, f"there is no entry for `{self.names.name(point)}`", fix))
        return self.at(point)

    def __contains__(self, name: object) -> bool:
        point = self.names.look_up(name)
        return point is not None and self.has(point)

    def get(self, name: object, default: Any = None) -> Any:
        """The entry under that name, or `default` if there is none."""
        return self[name] if name in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:
        names = self.names
        if 4 * len(self) < len(names):
            return map(names.name, self.points.tolist())
        return map(list(names).__getitem__, self.points.tolist())

    def __len__(self) -> int:
        return len(self.points)

    def _shown(self) -> Ints:
        return items_of(self.model.choice_start, self.points)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Numbers:
        """The numbers in the order of the names. Without this, NumPy would take the names."""
        if copy is False:
            raise ValueError("this makes a copy: use `.array` for the array itself")
        return np.asarray(self.array[self._shown()], dtype)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The same numbers, for `polars.Series`."""
        import polars

        return polars.Series(np.asarray(self, float)).__arrow_c_stream__(requested_schema)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`pandas.DataFrame` labels only what is an instance of dict, and a real one would cost more than the solve."""
        return dict

    def __dir__(self) -> list[str]:
        """`__class__` would have editors and notebooks offer a dict's names."""
        return [*dir(type(self)), *vars(self)]

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle's own way would be misled by `__class__`."""
        return type(self), (self.model, self.array), vars(self)

    @supplied
    def to_polars(self) -> pl.DataFrame:
        """A table with a row for each point, or for each action. States are sorted, and their arguments are columns."""

    @supplied
    def to_pandas(self) -> pd.DataFrame:
        """The table of `to_polars`, for pandas, which must be installed."""

    def __repr__(self) -> str:
        first = {self.names[point]: self.at(point) for point in self.points[:20]}
        return repr(first)[:-1] + (", ...}" if len(self) > 20 else "}")


class ByPoint(View[Any]):
    """Point → a number, or a list of them if the array has a row for each point."""

    def _has_entry(self) -> Bools:
        return np.ones(len(self.names), bool)

    def _shown(self) -> Ints:
        return self.points

    def at(self, point: int) -> Any:
        return self.array[point : point + 1].tolist()[0]

    def entries(self) -> list[Any]:
        return list(self.array[self.points].tolist())


class ByState(ByPoint):
    """State → a number, or one for each player. In a stochastic game its `points` are states, and not decisions."""

    model: MarkovModel

    @property
    def names(self) -> Names:
        return self.model.states

    @property
    def noun(self) -> str:
        return "state"


class _ByAction(dict[str, Any]):
    """One point's numbers. An action may be spelt as a state may: a data frame has `0.8` for `4/5`."""

    def __missing__(self, action: object) -> Any:
        return self[list(self)[point_of(action, ListedNames(list(self)), "action")]]

    def __contains__(self, action: object) -> bool:
        return super().__contains__(action) or ListedNames(list(self)).look_up(action) is not None

    def get(self, action: Any, default: Any = None) -> Any:
        return self[action] if action in self else default  # noqa: SIM401


class ByChoice(View[dict[str, Any]]):
    """Point → action → a number, from an array with one for each choice."""

    def at(self, point: int) -> dict[str, Any]:
        return {self.model.action_name(choice): self.array.item(choice) for choice in self.model.choices(point)}

    def __getitem__(self, name: object) -> dict[str, Any]:
        return _ByAction(super().__getitem__(name))


class ActionSets(View[list[str]]):
    """Point → some of its actions, from an array that is true at those choices."""

    def at(self, point: int) -> list[str]:
        return [self.model.action_name(choice) for choice in self.model.choices(point) if self.array[choice]]


class ByStage(list[Any]):
    """A view for each stage from 0, for a result's `extra`. `of` is the key of the view that is stage 0's.

    A CSV table then has rows for each stage, and plots show the stages of `values` and `policy`.
    """

    def __init__(self, of: str, views: Iterable[View[Any]]) -> None:
        super().__init__(views)
        self.of = of
        """The key of the view that is stage 0's: `policy`, say."""
