"""States as places along their arguments."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.model.arrays import Bools, Floats, Ints
from gdl.model.markov import MarkovModel
from gdl.text import counted, show_number

RULE = "state"
"""The name of the argument that tells apart two rules with the same parameters."""
MOST_STEPS = 10_000
"""Fractions that lie on an even scale of up to this many steps keep their distances on a grid."""


@attrs.frozen(eq=False)
class Argument:
    """One argument of some states."""

    name: str
    cells: Ints
    """For each state: its value, if all are whole numbers; else its position in `scale`."""
    scale: list[Any] | None = None
    """The values in order."""

    @classmethod
    def of(cls, name: str, column: NDArray[Any]) -> Argument:
        values = column.tolist()
        kinds = set(map(type, values))
        if kinds == {int} and max(map(abs, values)) < 2**62:
            return cls(name, column.astype(np.int64))
        if kinds <= {int, float, Fraction} and all(abs(value) < 1e300 for value in set(values)):
            return cls(name, *_scaled(column.astype(float)))
        texts = [str(value).lower() if type(value) is bool else str(value) for value in values]
        order = ["false", "true"] if kinds == {bool} else list(dict.fromkeys(texts))
        position = {text: number for number, text in enumerate(order)}
        return cls(name, np.array([position[text] for text in texts]), order)

    @property
    def is_numeric(self) -> bool:
        return self.scale is None or not isinstance(self.scale[0], str)

    @property
    def numbers(self) -> Floats:
        """For each state, where it stands on an axis."""
        if self.scale is None or not self.is_numeric:
            return self.cells.astype(float)
        return np.asarray(self.scale, float)[self.cells]

    @cached_property
    def used(self) -> Ints:
        """The distinct cells, in order."""
        return np.unique(self.cells)

    def follows(self, other: Argument) -> bool:
        """Whether the other's value settles this one's, as who moves settles who waits."""
        return len(np.unique(np.stack([self.cells, other.cells]), axis=1).T) == len(other.used)

    def text(self, cell: float) -> str:
        """The value in a cell; nothing for a cell that is off the scale."""
        if self.scale is None:
            return str(int(cell))
        if not 0 <= cell < len(self.scale):
            return ""
        return show_number(self.scale[int(cell)], 4) if self.is_numeric else self.scale[int(cell)]


def _scaled(numbers: Floats) -> tuple[Ints, list[float]]:
    """Each number's cell, and the scale: an even one if they lie on one, else just themselves."""
    distinct, ranks = np.unique(numbers, return_inverse=True)
    if len(distinct) > 1:
        steps = (distinct - distinct[0]) / np.diff(distinct).min()
        if steps[-1] <= MOST_STEPS and np.allclose(steps, steps.round(), rtol=0, atol=1e-6):
            cells = steps.round().astype(np.int64)
            return cells[ranks], np.interp(np.arange(cells[-1] + 1), cells, distinct).tolist()
    return ranks, distinct.tolist()


@attrs.frozen(eq=False)
class Lattice:
    """States that have the same arguments, no two of them in one place."""

    model: MarkovModel
    arguments: tuple[Argument, ...]
    states: Ints
    family: Ints
    """All those of the lattice that this is a part of."""
    where: tuple[str, ...] = ()
    """What picks the part: `ace = true`."""

    @cached_property
    def places(self) -> Ints:
        """States × arguments."""
        return np.stack([argument.cells for argument in self.arguments], 1)

    def title(self, what: str, name: str) -> str:
        acting = ~self.model.is_terminal
        outside = int(acting.sum() - acting[self.family].sum())
        title = ", ".join([f"{what} ({name})", *self.where])
        return title + (f", without {counted(outside, 'other state')}" if outside else "")

    def along(self, arguments: list[Argument]) -> Lattice:
        return attrs.evolve(self, arguments=tuple(arguments))

    def parts(self, shown: int, most: int) -> tuple[list[Lattice], int]:
        """The parts in which only the first `shown` arguments vary, evenly picked if too many; and their number."""
        fixed = self.arguments[shown:]
        if not fixed:
            return [self], 1
        combinations = np.unique(self.places[:, shown:], axis=0)
        parts = []
        for cells in combinations[evenly(len(combinations), most)]:
            where = [f"{each.name} = {each.text(cell)}" for each, cell in zip(fixed, cells, strict=True)]
            parts.append(self._part((self.places[:, shown:] == cells).all(1), shown, where))
        return parts, len(combinations)

    def _part(self, inside: Bools, shown: int, where: list[str]) -> Lattice:
        arguments = tuple(attrs.evolve(each, cells=each.cells[inside]) for each in self.arguments[:shown])
        return attrs.evolve(self, arguments=arguments, states=self.states[inside], where=(*self.where, *where))


def evenly(count: int, most: int) -> list[int]:
    """Up to `most` evenly spaced positions, from the first to the last."""
    return list(np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(int)).tolist())


def lattice_of(model: MarkovModel) -> Lattice | None:
    """The largest family of states that have the same arguments and no others, in order of those arguments."""
    columns = model.states.arguments()
    if not columns:
        return None
    present = np.stack([np.not_equal(column, None) for column in columns.values()], 1)  # type: ignore[call-overload]
    family = present @ 2.0 ** np.arange(len(columns))
    kinds, counts = np.unique(family[family > 0], return_counts=True)
    if not len(kinds) or counts.max() < 2:
        return None
    states = np.flatnonzero(family == kinds[counts.argmax()])
    names = [name for name, has in zip(columns, present[states[0]], strict=True) if has]
    arguments = [Argument.of(name, columns[name][states]) for name in names]
    order, is_first = _sorted(arguments)
    if not is_first.all():
        rules = [model.states.name(state).partition("(")[0] for state in states.tolist()]
        arguments.append(Argument.of(RULE, np.array(rules, object)))
        order, is_first = _sorted(arguments)
    order = order[is_first]
    in_order = tuple(attrs.evolve(argument, cells=argument.cells[order]) for argument in arguments)
    return Lattice(model, in_order, states[order], states[order])


def _sorted(arguments: list[Argument]) -> tuple[Ints, Bools]:
    """The order of the states, and for each in that order whether it is the first in its place."""
    places = np.stack([argument.cells for argument in arguments])
    order = np.lexsort(places)
    return order, np.append(True, np.diff(places[:, order]).any(0))
