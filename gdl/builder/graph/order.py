"""Putting the vertices of a graph in order, and counting the paths to each."""

from typing import NamedTuple

import numpy as np

from gdl.builder.columns.kinds import Array
from gdl.model.arrays import items_of, row_of_each

WIDE = 48
"""Fewer vertices than this are taken one at a time."""


class Order(NamedTuple):
    vertices: Array
    """Each comes before those that it leads to."""
    paths: Array
    """How many lead to each vertex from those that nothing leads to, as floats."""
    cycle: list[int]
    """A cycle, if there is one. The order is then incomplete."""


def topological_order(starts: Array, target: Array) -> Order:
    """Vertex `v` leads to `target[starts[v]:starts[v + 1]]`."""
    waiting = np.bincount(target, minlength=len(starts) - 1)
    paths, order = (waiting == 0).astype(float), np.empty(len(waiting), np.int64)
    done, found = 0, int(np.count_nonzero(paths))
    order[:found] = paths.nonzero()[0]
    while done < found:
        if found - done < WIDE:
            vertex = order.item(done)
            done += 1
            for following in target[starts.item(vertex) : starts.item(vertex + 1)].tolist():
                paths[following] = paths.item(following) + paths.item(vertex)
                waiting[following] = left = waiting.item(following) - 1
                if not left:
                    order[found] = following
                    found += 1
            continue
        level, done = order[done:found], found
        targets = target[items_of(starts, level)]
        with np.errstate(over="ignore"):
            np.add.at(paths, targets, paths[level].repeat(starts[level + 1] - starts[level]))
        np.subtract.at(waiting, targets, 1)
        ready = np.sort(targets[waiting[targets] == 0])
        ready = ready[np.diff(ready, prepend=-1) > 0]
        order[found : found + len(ready)] = ready
        found += len(ready)
    return Order(order[:found], paths, _cycle(starts, target, waiting > 0) if found < len(order) else [])


def _cycle(starts: Array, target: Array, is_left: Array) -> list[int]:
    """Every vertex that is left has another before it, so going backwards must come round."""
    source = row_of_each(starts)
    before = np.zeros(len(is_left), np.int64)
    before[target[is_left[source]]] = source[is_left[source]]
    seen: dict[int, int] = {}
    vertex = int(is_left.argmax())
    while vertex not in seen:
        seen[vertex] = len(seen)
        vertex = before.item(vertex)
    return list(seen)[seen[vertex] :]
