"""Names and places that are made on demand, so that a model holds no object per node."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, overload

from numpy.typing import NDArray

from gdl.diagnostics import Span

Places = Callable[[int], Span | None]
"""Where a node or state was written. It must be picklable."""


class Names(Sequence[str]):
    """The distinct names of a model's information sets or states."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def name(self, position: int) -> str: ...

    def tolist(self) -> list[str]:
        """All the names. Override this where they can be made faster together."""
        return [self.name(position) for position in range(len(self))]

    def find(self, name: str) -> int | None:
        return self._positions.get(name)

    def arguments(self) -> dict[str, NDArray[Any]]:
        """The arguments of `state` rules, a column for each: int64, or objects with None for "has none"."""
        return {}

    @cached_property
    def _all(self) -> list[str]:
        return self.tolist()

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self)}

    @overload
    def __getitem__(self, position: int) -> str: ...
    @overload
    def __getitem__(self, position: slice) -> list[str]: ...
    def __getitem__(self, position: int | slice) -> str | list[str]:
        chosen = range(len(self))[position]
        return self.name(chosen) if isinstance(chosen, int) else [self.name(each) for each in chosen]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.find(name) is not None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Names | list | tuple) and self._all == list(other)

    def __repr__(self) -> str:
        return repr(self[:20])[:-1] + (", ...]" if len(self) > 20 else "]")


class ListedNames(Names):
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def __len__(self) -> int:
        return len(self._names)

    def name(self, position: int) -> str:
        return self._names[position]

    def tolist(self) -> list[str]:
        return list(self._names)
