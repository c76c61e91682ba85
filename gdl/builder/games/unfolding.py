"""Trees as arrays: unfolding a graph into one, and sums along its paths."""

from array import array
from functools import cached_property
from itertools import pairwise

import attrs
import numpy as np

from gdl.builder.columns.kinds import Array
from gdl.builder.graph.order import WIDE
from gdl.model.arrays import Ints, row_of_each, starts_of


def unfold(first: Ints, count: Ints) -> Ints:
    """The edge into each node, breadth first from edge 0. Edge `e` is followed by `count[e]` edges from `first[e]`."""
    edges, done = array("i", [0]), 0
    firsts, counts = memoryview(np.ascontiguousarray(first)), memoryview(np.ascontiguousarray(count))  # type: ignore[arg-type]
    while done < len(edges):
        if len(edges) - done < WIDE:
            edge = edges[done]
            edges.extend(range(firsts[edge], firsts[edge] + counts[edge]))
            done += 1
        else:
            level, done = np.frombuffer(edges[done:], np.int32), len(edges)
            widths = count[level]
            starts = starts_of(widths)
            following = (first[level] - starts[:-1]).astype(np.int32).repeat(widths)
            edges.frombytes((following + np.arange(starts[-1], dtype=np.int32)).tobytes())
    return np.frombuffer(edges, np.int32)


def sums_along_paths(parent: Ints, values: Array) -> Array:
    """For each node, the sum of the values from node 0 down to it. The reach doubles with each pass."""
    totals, above = values.copy(), parent
    totals[0] = 0
    while above.any():
        totals += totals[above]
        above = above[above]
    totals += values[0]
    return totals


@attrs.frozen(eq=False)
class Tree:
    """The nodes of a graph's unfolding, each as the edge that leads into it."""

    edge: Ints
    child_count: Ints

    @cached_property
    def child_start(self) -> Ints:
        return starts_of(self.child_count, 1).astype(np.int32)

    @cached_property
    def parent(self) -> Ints:
        """The root is its own parent."""
        return np.concatenate([np.zeros(1, np.int32), row_of_each(self.child_start)])

    @cached_property
    def level_start(self) -> Ints:
        starts = [0, 1]
        while starts[-1] < len(self.edge):
            starts.append(self.child_start.item(starts[-1]))
        return np.array(starts)

    @property
    def depth(self) -> Ints:
        return row_of_each(self.level_start)

    def sums(self, values: Array) -> Array:
        """For each node, the sum of the values from the root down to it."""
        if len(self.level_start) * WIDE < len(values):
            totals = values.copy()
            for start, stop in pairwise(self.level_start[1:].tolist()):
                totals[start:stop] += totals[self.parent[start:stop]]
            return totals
        return sums_along_paths(self.parent, values)

    def reordered(self, children: Ints) -> "Tree":
        """The same tree with node `children[n]` standing where its sibling `n` stood."""
        nodes = children[unfold(self.child_start[children], self.child_count[children])]
        return Tree(self.edge[nodes], self.child_count[nodes])
