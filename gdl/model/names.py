"""Names and places that are made on demand, so that a model holds no object per node."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import Span
from gdl.model.arrays import Ints
from gdl.model.families import Argument, Family, call_parts, items_table, sorted_positions
from gdl.model.spelling import natural_key, respelt, spellings

Places = Callable[[int], Span | None]
"""Where a node or state was written. It must be picklable."""
FEW = 1000
"""So many names are quickly made."""


class Names(Sequence[str]):
    """The distinct names of a model's information sets or states."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def name(self, position: int) -> str: ...

    def tolist(self) -> list[str]:
        """All the names. Override this where they can be made faster together."""
        return [self.name(position) for position in range(len(self))]

    @property
    def families(self) -> Sequence[Family]:
        """If the names come from `state` rules, all of them, as columns of their arguments."""
        return ()

    @property
    def are_calls(self) -> bool:
        """Whether each name is just its family's word and arguments, with nothing added to keep it apart."""
        return False

    def find(self, name: str) -> int | None:
        """The position of exactly that name."""
        if not self.are_calls or "_all" in vars(self):
            return self._positions.get(name)
        word, texts = call_parts(name)
        found = (family.find(texts) for family in self.families if family.word == word)
        return next((position for position in found if position is not None), None)

    def look_up(self, key: object) -> int | None:
        """The position of a name with any spacing and any spelling of its numbers, or of a tuple of its parts."""
        for text in spellings(key):
            if (position := self.find(text)) is not None:
                return position
        found = (self._find_respelt(text) for text in spellings(key))
        return next((position for position in found if position is not None), None)

    def _find_respelt(self, text: str) -> int | None:
        """For names that gdl did not spell, such as a table's `s(0,1)`."""
        return None if self.are_calls else self._respelt_positions.get(text)

    @cached_property
    def _respelt_positions(self) -> dict[str, int | None]:
        """A spelling that two names share leads to neither."""
        positions: dict[str, int | None] = {}
        for position, text in enumerate(map(respelt, self)):
            positions[text] = None if text in positions else position
        return positions

    def near(self, name: str) -> Iterable[str]:
        """The names among which to look for what a wrong one meant."""
        word, texts = call_parts(name)
        own = [family for family in self.families if family.word == word]
        if not self.are_calls or (not own and len(self) <= FEW):
            return self
        closest: dict[str, int] = {}
        nearest = [(*family.nearest(texts), family.word) for family in own or self.families]
        for _, position, rule in sorted(nearest):
            closest.setdefault(rule, position)
        return map(self.name, closest.values())

    @cached_property
    def coded_arguments(self) -> dict[str, tuple[NDArray[Any], Ints]]:
        """Parameter → its values, and each name's position among them, or -1 for "has none"."""
        parts: dict[str, list[tuple[Ints, Argument]]] = {}
        for family in self.families:
            for argument in family.arguments:
                parts.setdefault(argument.parameter, []).append((family.positions, argument))
        parts.pop("_", None)
        found: dict[str, tuple[NDArray[Any], Ints]] = {}
        for parameter, own in parts.items():
            codes, count = np.full(len(self), -1, np.int32), 0
            for positions, argument in own:
                codes[positions] = count + argument.codes
                count += len(argument.values)
            found[parameter] = np.concatenate([argument.values for _, argument in own]), codes
        return found

    @cached_property
    def coded_items(self) -> dict[str, tuple[NDArray[Any], Ints]]:
        """The same for each item of a parameter that is a list of numbers: `ages_0`, `ages_1`, …."""
        found: dict[str, tuple[NDArray[Any], Ints]] = {}
        for parameter, (values, codes) in self.coded_arguments.items():
            for place, items in enumerate(items_table(values).T):
                is_whole = (items % 1 == 0).all() and abs(items).max() < 2**53
                found[f"{parameter}_{place}"] = items.astype(np.int64 if is_whole else float), codes
        return found

    def arguments(self) -> dict[str, NDArray[Any]]:
        """The arguments of `state` rules, a column for each: int64, or objects with None for "has none"."""
        return {
            parameter: values[codes] if codes.min() >= 0 else np.append(values.astype(object), [None])[codes]
            for parameter, (values, codes) in self.coded_arguments.items()
        }

    @cached_property
    def ranks(self) -> Ints:
        """Each name's place when they are sorted: by rule, and then by arguments or by the numbers in them."""
        if self.families:
            order = sorted_positions(self.families)
        elif all(map(str.isdecimal, self)):
            order = np.argsort(np.array(self._all, float), kind="stable")
        else:
            keys = list(map(natural_key, self))
            stems = {stem: place for place, stem in enumerate(dict.fromkeys(stem for stem, _ in keys))}
            order = np.array(sorted(range(len(self)), key=lambda at: (stems[keys[at][0]], keys[at][1])))
        ranks = np.empty(len(self), np.int32)
        ranks[order] = np.arange(len(self))
        return ranks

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
