"""The branches of a move, with their labels and probabilities. On columns, each row can have branches of its own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from gdl.builder import problems
from gdl.builder.blocks import Entry, Pairs, Rows
from gdl.builder.columns.kinds import (
    LARGEST,
    MAX_CELLS,
    Array,
    Column,
    Floats,
    Scaled,
    Unfit,
    any_column,
    as_floats,
    column,
    int_array,
    integers,
    scaled,
    take_env,
    take_one,
)
from gdl.builder.columns.rows import by_distinct, codes_of, inverse, tabled
from gdl.builder.limits import Fault
from gdl.builder.program import Program
from gdl.builder.step_checking import MoveNode, is_rest
from gdl.builder.values import Env, Inexact, Value, Values, from_number, number
from gdl.diagnostics import Diagnostic
from gdl.model.arrays import starts_of
from gdl.model.lottery import NEARLY_ZERO, checked_lottery
from gdl.syntax import nodes

LOTTERIES_KEPT = 4096


class Branch(NamedTuple):
    step: nodes.Step
    env: Env
    rows: Array | None
    """For each of its rows, the row of the move; None if they are the same."""
    position: Value
    """A number that grows along the branches of each row."""
    label: Value
    probability: Value


class Profiles(NamedTuple):
    """The branches of a `together`, with an entry for each pair of a row and a branch."""

    pairs: Pairs
    labels: list[Array]
    """For each mover."""
    positions: list[Array]
    """For each mover, a number that grows along their actions in the row."""


class Move:
    """A move at `size` rows, or on single values if that is 0."""

    def __init__(self, program: Program, node: MoveNode, env: Env, size: int) -> None:
        self.program, self.node, self.size = program, node, size
        self.entries: list[Entry] = program.entries(node.block, env, Rows(size) if size else None)
        program.meter.spend(2 * len(self.entries), node.span)
        is_whole = [not size or rows.parent is None for _, _, rows in self.entries]
        self.is_even = all(is_whole)
        """Whether every row has the same branches."""
        if not (any(is_whole) or (self.entries and self.pairs.counts.all())):
            fix = "make sure that its `for` and `if` leave one, or end the play before it"
            raise Fault(problems.NO_BRANCH, "this move has no branch", fix)

    @cached_property
    def pairs(self) -> Pairs:
        entries = self.entries if self.size else [(branch, env, Rows(1)) for branch, env, _ in self.entries]
        return Pairs(entries, self.size or 1)

    def branches(self, labelled: bool = True) -> list[Branch]:
        """Those that can happen. Their probability is 1 unless the move is a lottery."""
        count, found = len(self.entries), []
        is_folded = not self.is_even and any(rows.folds for _, _, rows in self.entries)
        positions = self._positions() if labelled and is_folded else range(count)
        labels = self._labels() if labelled else [None] * count
        probabilities = self._probabilities() if type(self.node) is nodes.Chance else [1] * count
        for (branch, env, rows), position, label, p in zip(self.entries, positions, labels, probabilities, strict=True):
            parent = rows and rows.parent
            if isinstance(p, Column) and len(possible := _possible(p)) < p.size:
                if not len(possible):
                    continue
                env, parent = take_env(env, possible), rows.take(possible).parent
                position, label, p = (take_one(each, possible) for each in (position, label, p))
            if type(p) is not int or p:
                found.append(Branch(branch.step, env, parent, position, label, p))
        return found

    def _positions(self) -> Sequence[Value]:
        return range(len(self.entries)) if self.is_even else self.pairs.split(integers(self.pairs.position))

    # Labels

    def _labels(self) -> list[Value]:
        program = self.program
        labels = [program.label(branch.labels[0], env) if branch.labels else None for branch, env, _ in self.entries]
        if None in labels:
            for entry, position in enumerate(self._positions()):
                if labels[entry] is None:
                    labels[entry] = by_distinct(lambda each: program.labels.code(str(each + 1)), [position])
        if self.is_even and not any_column(labels):
            self._check_distinct(labels, program.labels.quoted.__getitem__)
        elif any_column(labels) or len(set(labels)) < len(labels) or any(rows.folds for _, _, rows in self.entries):
            label = int_array(self.pairs.join(labels), self.pairs.size)
            key = self.pairs.parent * (label.max() + 1) + label
            if not ((key[1:] > key[:-1]).all() or np.diff(np.sort(key)).all()):
                raise Fault(problems.REPEATED_LABEL, "this move has two branches with one label")
        return labels

    def _check_distinct(self, labels: Sequence[Any], text: Callable[[Any], str]) -> None:
        if len(set(labels)) < len(labels):
            first: dict[Any, int] = {}
            position = next(k for k, label in enumerate(labels) if first.setdefault(label, k) != k)
            message = f"this move has two branches labelled `{text(labels[position])}`"
            fix = "give each its own label; in a loop, show the variable, as in `bid(x)`"
            raise problems.REPEATED_LABEL.error(self.entries[position][0].span, message, fix)

    def profiles(self) -> Profiles:
        """The branches of a `together`, checked to list each combination of actions once."""
        pairs, program = self.pairs, self.program
        cells = [tuple([program.label(label, env) for label in branch.labels]) for branch, env, _ in self.entries]
        if not self.size:
            self._check_distinct(cells, self._spell)
        labels = [int_array(pairs.join(own), pairs.size) for own in zip(*cells, strict=True)]
        written = inverse(pairs.starts[pairs.parent] + pairs.position)
        parent, combinations, positions = integers(pairs.parent), np.ones(len(pairs.counts)), []
        for label in labels:
            action, example = codes_of([parent, integers(label)])
            first = np.empty(len(example), np.int64)
            first[action[written[::-1]]] = pairs.position[written[::-1]]  # the last assignment stays
            positions.append(first[action])
            combinations *= np.bincount(pairs.parent[example])
        if len(codes_of([parent, *map(integers, labels)])[1]) < pairs.size or (combinations > pairs.counts).any():
            cell = "…" if self.size else self._spell(_first_missing(cells))
            message = f"this `together` has no branch for `{cell}`"
            raise Fault(problems.MISSING_COMBINATION, message, f"add `{cell} -> …`, or mend a misspelt label")
        return Profiles(pairs, labels, positions)

    def _spell(self, cell: Values) -> str:
        return ", ".join(self.program.labels.plain[label] for label in cell)

    # Probabilities

    def _probabilities(self) -> Sequence[Value]:
        entries = self.entries
        if not entries[0][0].probability:
            if self.is_even:
                return [from_number(Fraction(1, len(entries)))] * len(entries)
            share = by_distinct(lambda count: from_number(Fraction(1, count)), [integers(self.pairs.counts)])
            return [take_one(share, parent) for parent in self.pairs.parents]
        value = self.program.value
        written = [
            None if is_rest(branch.probability) else value(branch.probability, env) for branch, env, _ in entries
        ]
        if self.is_even and not any_column(written):
            return self._settle(tuple(written))
        return self.pairs.split(self._summing_to_one(written) or self._settle_each(written))

    def _settle(self, written: Values) -> Sequence[Value]:
        """One lottery's probabilities, from those written. None stands for `_`."""
        known = self.program.lotteries
        if len(known) > LOTTERIES_KEPT:
            known.clear()
        # Fractions are slow to hash, and a lottery's are often the very objects that it had last time.
        last, found = known.get(id(self.node), (None, None))
        if last != written:
            found = known.get((id(self.node), written))
            if found is None:
                warnings: list[Diagnostic] = []
                found = known[id(self.node), written] = self._checked(written, warnings.append), warnings
            known[id(self.node)] = written, found
        probabilities, warnings = found
        for warning in warnings:
            self.program.warn(warning)
        return probabilities  # type: ignore[no-any-return]

    def _checked(self, written: Values, warn: Callable[[Diagnostic], object]) -> list[Value]:
        has_rest = written[-1] is None
        given = written[:-1] if has_rest else written
        if None in given:
            raise Fault(problems.MISPLACED_REST, "only the last probability can be `_`", "put it after the loop")
        numbers = list(map(number, given))
        if any(abs(each) > 1e300 for each in numbers):  # such a sum could overflow
            numbers = list(map(Fraction, numbers))
        if has_rest:
            rest = 1 - sum(numbers)
            numbers.append(self._without_dust(rest) if type(rest) is float else rest)
        return [from_number(p) if p else 0 for p in checked_lottery(numbers, self.node.span, warn)]

    def _without_dust(self, rest: Any) -> Any:
        """What `_` leaves of floating-point probabilities. Rounding alone must not decide whether play can end."""
        is_dust = abs(rest) <= NEARLY_ZERO
        if not (self.program.needs_to_end and np.any(is_dust)):
            return rest
        self.program.lost_rest = self.node.span
        return rest * (1 - is_dust)

    def _summing_to_one(self, written: list[Value]) -> Column | None:
        """The probabilities, if they are all small fractions or all floats, and are plainly sound."""
        pairs, size = self.pairs, self.size
        has_rest = written[-1] is None and pairs.rows[-1].parent is None
        given = written[:-1] if has_rest else written
        if not given or None in given:
            return None
        if {Floats, Inexact}.issuperset(map(type, given)):
            numbers = np.array(np.broadcast_to(as_floats(pairs.join([*given, *[Inexact(0)] * has_rest])), pairs.size))
            total = np.bincount(pairs.parent, numbers)
            if has_rest:
                numbers[-size:] = self._without_dust(1 - total)
                total += numbers[-size:]
            is_sound = numbers.min() >= 0 and np.abs(total - 1).max() <= NEARLY_ZERO
            return Floats(numbers / total[pairs.parent]) if is_sound else None
        exact = scaled(pairs.join([*given, *[0] * has_rest]))
        if exact is None or exact.high * int(pairs.counts.max()) >= LARGEST:
            return None
        tops, left = np.empty(pairs.size, np.int64), np.full(size, exact.bottom)
        tops[:] = exact.top
        if self.is_even:
            left -= tops.reshape(-1, size).sum(axis=0)
        else:
            np.subtract.at(left, pairs.parent, tops)
        if has_rest:
            tops[-size:] = left
        is_sound = tops.min() >= 0 and (has_rest or not left.any())
        return Scaled(tops, exact.bottom, 0, exact.bottom) if is_sound else None

    def _settle_each(self, written: list[Value]) -> Value:
        """The probabilities, with each distinct lottery settled on single values."""
        pairs = self.pairs
        longest = int(pairs.counts.max())
        if self.size * longest > MAX_CELLS:
            raise Unfit
        code, table = tabled(pairs.join(written), pairs.size)
        lotteries = np.zeros((self.size, longest), np.int32)
        lotteries[pairs.parent, pairs.position] = code + 1
        _, first, which = np.unique(lotteries.view(f"V{4 * longest}").ravel(), return_index=True, return_inverse=True)
        settled = [self._settle(tuple([table[k - 1] for k in row if k])) for row in lotteries[first].tolist()]
        places = starts_of(pairs.counts[first])[which[pairs.parent]] + pairs.position
        return column(places, [p for each in settled for p in each])


def _possible(probability: Column) -> Array:
    numbers = as_floats(probability)
    if numbers is None:
        code, table = tabled(probability, probability.size)
        numbers = np.array([number(each) > 0 for each in table])[code]
    return np.flatnonzero(numbers)


def _first_missing(cells: list[Values]) -> Values:
    written = set(cells)
    actions = [dict.fromkeys(own) for own in zip(*cells, strict=True)]
    return next(cell for cell in product(*actions) if cell not in written)
