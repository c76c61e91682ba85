"""A game's graph as arrays, with an edge for each choice. It gives the tree's size before the tree is made."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from gdl.builder.amounts import over_one_denominator, stored, stored_probabilities
from gdl.builder.columns.kinds import Array, aligned, int_array, integers, take_one
from gdl.builder.columns.rows import by_distinct, distinct, inverse, sort, tabled
from gdl.builder.games.sights import UNSEEN, Sight
from gdl.builder.games.walk import PASSING, GameWalk
from gdl.builder.graph.order import topological_order
from gdl.builder.limits import how_many
from gdl.builder.values import EXACT_IN_FLOATS, Value
from gdl.model.arrays import row_of_each, starts_of
from gdl.model.game import GameTree


class Edges:
    """Vertex `v` has the edges `starts[v]` up to `starts[v + 1]`. Edge 0 leads into the root.

    `mover`, `knows` and `place` have an entry for each vertex, and the other arrays one for each edge.
    """

    def __init__(self, walk: GameWalk) -> None:
        self.walk, self.exact = walk, walk.program.exact
        choices, branches, moves = walk.choices, walk.branches, walk.moves
        count = walk.inner_count + len(walk.calls)
        moving = self._numbered(moves.array("vertex"))
        self.mover, self.knows, self.place, self._move = np.zeros((4, count), np.int32)
        self.mover[:] = GameTree.END
        self.mover[moving], self.knows[moving] = moves.array("mover"), moves.array("knows")
        self.place[moving], self._move[moving] = moves.array("place"), np.arange(moves.count)
        ends = np.array(list(walk.ends.values()), np.int64).reshape(-1, 2)
        self.place[~ends[:, 0]] = ends[:, 1]

        source, position = self._numbered(choices.array("vertex")), choices.array("position")
        _, choice = sort(source * np.int64(position.max() + 1) + position)
        self._branch = branch = inverse(branches.array("choice")).take(choice)
        self.starts = starts_of(np.bincount(source, minlength=count))
        self.source, self.label = row_of_each(self.starts), choices.array("label").take(choice)
        self.target = self._numbered(branches.array("target")).take(branch)
        self.shown = branches.array("shown").take(branch)
        self.onward = np.flatnonzero(self.mover.take(self.target) != GameTree.END)
        """The edges that do not lead straight to an end. In a wide tree they are few."""
        self._check_size()
        self.paid, self.denominator = self._payments()
        """Edges × players. Along a play they add up without rounding."""
        self._skip_passing()

    def _numbered(self, vertex: Array) -> Array:
        return np.where(vertex < 0, ~vertex, vertex + self.walk.inner_count)

    def calls(self) -> Array:
        """For each vertex that is a move, the number of the call that it is written in."""
        inner = self.walk.inner_count
        target = self._numbered(self.walk.branches.array("target"))[self._branch]
        above, is_inner = np.arange(len(self.mover)), target < inner
        above[target[is_inner]] = self.source[is_inner]
        while not np.array_equal(higher := above[above], above):
            above = higher
        return above - inner

    def _into(self, mover: int, edges: Array) -> Array:
        """Those of some edges that lead to a vertex with that mover."""
        found: Array = edges[self.mover[self.target[edges]] == mover]
        return found

    def _check_size(self) -> None:
        walk, meter = self.walk, self.walk.meter
        if np.bincount(self.target[self.onward]).max(initial=0) <= 1:
            size = float(len(self.target) - len(self._into(PASSING, self.onward)))
        else:
            _, paths, cycle = topological_order(self.starts, self.target)
            if cycle:
                call = min(vertex for vertex in cycle if vertex >= walk.inner_count) - walk.inner_count
                rule, arguments = walk.calls[call]
                raise walk.explain(walk.endless(rule, arguments, rule.span), walk.calls, call)
            with np.errstate(over="ignore"):
                size = paths[self.source[self.mover[self.target] != PASSING]].sum()
        if size > meter.max_size:
            raise meter.too_large(walk.calls[0][0].span, "nodes", how_many(size))

    def _payments(self) -> tuple[Array, int]:
        walk, size = self.walk, len(self.target)
        rewards: list[Value] = [take_one(walk.branches.numbers(field), self._branch) for field in walk.reward_fields]
        onward = self.onward
        self.pays_midway = any(stored(take_one(each, onward), len(onward), self.exact).any() for each in rewards)
        if not self.pays_midway:
            return np.stack([stored(each, size, self.exact) for each in rewards], 1), 1
        parts = aligned(rewards)
        if parts and max(max(-part.low, part.high, part.bottom) for part in parts) * size < EXACT_IN_FLOATS:
            return np.stack([np.broadcast_to(part.top, size) for part in parts], 1), parts[0].bottom
        codes, tables = zip(*[tabled(each, size) for each in rewards], strict=True)
        tops, bottom = over_one_denominator([amount for table in tables for amount in table])
        return tops[np.stack(codes, 1) + starts_of(list(map(len, tables)))[:-1]], bottom

    def _skip_passing(self) -> None:
        """Each edge takes over what the calls after it pay and show, up to the next move or end."""
        edges = self._into(PASSING, self.onward)
        while len(edges):
            following = self.starts[self.target[edges]]
            self.paid[edges] += self.paid[following]
            if self.shown[following].any():
                both = [integers(self.shown[edges]), integers(self.shown[following])]
                self.shown[edges] = int_array(by_distinct(self._in_turn, both), len(edges))
            self.target[edges] = self.target[following]
            edges = self._into(PASSING, edges)

    def _in_turn(self, first: int, second: int) -> int:
        return self.walk.sights.add(first, second) if first and second else first or second

    def probabilities(self) -> Array:
        branches = self.walk.branches
        return stored_probabilities(branches.numbers("probability"), branches.count, self.exact).take(self._branch)

    def as_stored(self, totals: Array) -> Array:
        """Sums of `paid`, rounded once."""
        if self.exact:
            return np.asarray(totals.astype(object) * Fraction(1, self.denominator))
        return np.asarray(totals / self.denominator, float)

    def sights(self) -> tuple[Array, list[list[Sight]]]:
        """Each edge's kind, and what is seen along each kind. Nothing seen on the way to an end matters: kind 0."""
        kind = np.zeros(len(self.target), np.int32)
        onward = self.onward[self.onward > 0]
        is_needed = (self.mover[self.target[onward]] != GameTree.END) & (self.mover[self.source[onward]] != PASSING)
        edges = np.append(0, onward[is_needed])
        source = self.source[edges]
        audience = take_one(self.walk.moves.column("audience"), self._move[source])
        code, rows = distinct([audience, *map(integers, (self.mover[source], self.label[edges], self.shown[edges]))])
        kind[edges] = code + 1
        seen: list[list[Sight]] = [[]]
        for to, mover, label, shown in rows:
            own = [] if to == UNSEEN else [(to | 1 << mover if mover >= 0 else to, ((mover, label),))]
            seen.append(own + self.walk.sights[shown])
            self.walk.meter.hold(len(seen[-1]) - 1, self.walk.program.file.span)
        return kind, seen
