"""Finding the calls that the start can reach, level by level: on columns where a level is wide."""

from __future__ import annotations

from gdl.builder.columns.kinds import Unfit, column, rows_of
from gdl.builder.graph.calls import Calls
from gdl.builder.graph.family import Family
from gdl.builder.graph.lookahead import Lookahead
from gdl.builder.graph.walk import GraphWalk
from gdl.builder.limits import Fault
from gdl.builder.rules import Rule
from gdl.builder.values import Values
from gdl.diagnostics import GdlError

FEWEST_FOR_COLUMNS = 16
WIDEST = 1 << 14
CELLS_IN_A_BATCH = 1 << 18


class Explorer:
    def __init__(self, walk: GraphWalk, calls: Calls) -> None:
        self.walk, self.calls, self.meter = walk, calls, walk.meter
        self.done = 0
        self._width: dict[Rule, int] = {}
        """How many of a rule's calls to take at once; 0 once they have proved unfit for columns."""
        self._widest: dict[Rule, int] = {}

    def explore(self, levels: int | None = None) -> None:
        """Evaluate the calls numbered so far and all that they lead to, or only so many levels of them."""
        walk, calls, depth = self.walk, self.calls, 0
        lookahead = Lookahead(walk, calls) if levels is None else None
        while self.done < len(calls) and depth != levels:
            if depth > self.meter.max_depth:
                walk.failing = None
                raise walk.explain(self.meter.too_deep(calls[self.done][0].span), calls, self.done)
            is_thin = len(calls) - self.done < FEWEST_FOR_COLUMNS
            advance = 1 + (lookahead.widen(self.done) if lookahead and is_thin else 0)
            self._level(len(calls))
            walk.finish_level(calls, self.done, advance)
            depth += advance

    def _level(self, stop: int) -> None:
        while self.done < stop:
            if stop - self.done < FEWEST_FOR_COLUMNS:
                last = stop
                for vertex, (rule, arguments) in enumerate(self.calls.rows(self.done, last), self.done):
                    self._one(vertex, rule, arguments)
            else:
                last = min(stop, self.done + max(min(self._width.values(), default=WIDEST), FEWEST_FOR_COLUMNS))
                for family, start, end in self.calls.between(self.done, last):
                    self._rows(family, start, end)
            self.done = last
            self.walk.take_stock(self.calls, last)

    def _rows(self, family: Family, start: int, stop: int) -> None:
        rule = family.rule
        while start < stop:
            width = self._width.get(rule, WIDEST)
            end = min(stop, start + (width or WIDEST))
            if width and (width < FEWEST_FOR_COLUMNS or 4 * (end - start) >= FEWEST_FOR_COLUMNS):
                if not self._batch(family, start, end):
                    continue
            else:
                ids, arguments = family.read(start, end)
                for vertex, row in zip(ids.tolist(), rows_of(arguments, len(ids)), strict=True):
                    self._one(vertex, rule, row)
            start = end

    def _batch(self, family: Family, start: int, stop: int) -> bool:
        """Evaluate some calls on columns, or else narrow the rule's batches. An error is left to single values."""
        rule, walk, size = family.rule, self.walk, stop - start
        counts = [each.count for each in walk.records]
        try:
            walk.expand(rule, *family.read(start, stop, column), size)
        except (Unfit, Fault, GdlError) as failure:
            self._undo(counts)
            self._width[rule] = self._widest[rule] = size // 8 if isinstance(failure, Unfit) else 0
            return False
        self._fit_width(rule, size)
        return True

    def _fit_width(self, rule: Rule, size: int) -> None:
        fitting = CELLS_IN_A_BATCH * size // max(self.walk.cells, 1)
        self._width[rule] = min(max(fitting, 1), self._widest.get(rule, WIDEST))

    def _one(self, vertex: int, rule: Rule, arguments: Values) -> None:
        walk = self.walk
        counts = [each.count for each in walk.records]
        walk.may_widen, walk.has_widened = self._width.get(rule) != 0, False
        try:
            walk.expand(rule, vertex, arguments, 0)
        except (Unfit, Fault, GdlError) as failure:
            if not walk.has_widened:
                assert isinstance(failure, GdlError)
                raise walk.explain(failure, self.calls, vertex) from None
            self._undo(counts)
            self._width[rule] = 0
            self._one(vertex, rule, arguments)
        if walk.has_widened:
            self._fit_width(rule, 1)

    def _undo(self, counts: list[int]) -> None:
        for records, count in zip(self.walk.records, counts, strict=True):
            records.cut(count)
