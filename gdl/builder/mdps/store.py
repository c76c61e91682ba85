"""Choices and branches on their way from the graph's records into the arrays of a model."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from typing import Any

import numpy as np

from gdl.builder.amounts import stored, stored_probabilities, totals
from gdl.builder.columns.kinds import Array, integers, take_one
from gdl.builder.columns.rows import codes_of, inverse, sort
from gdl.builder.graph.family import extend
from gdl.builder.graph.walk import GraphWalk
from gdl.model.outcomes import Branches


class Store:
    """Vertices in order, with their numbers rounded. It is laid out as an `Mdp` is, but its targets are vertices."""

    def __init__(self, exact: bool) -> None:
        self.exact = exact
        self.choice_start, self.choice_label = array("i", [0]), array("i")
        self.branch_start, self.branch_target = array("i", [0]), array("i")
        self.branch_probability: Any = [] if exact else array("d")
        self.branch_reward: Any = [] if exact else array("d")

    def file(self, walk: GraphWalk, stop: int) -> None:
        """Take over a walk's records, which complete the vertices below `stop`."""
        choices, first = walk.choices, len(self.choice_start) - 1
        vertex, position = choices.array("vertex") - first, choices.array("position")
        if choices.count:
            _, order = sort(vertex * (position.max() + 1) + position)
            extend(self.choice_label, choices.array("label")[order])
            if walk.branches.count:
                self._file_branches(walk, inverse(order))
        extend(self.choice_start, np.bincount(vertex, minlength=stop - first).cumsum() + self.choice_start[-1])
        choices.clear()
        walk.branches.clear()

    def _file_branches(self, walk: GraphWalk, rank: Array) -> None:
        """Those of a choice are sorted by target, and merged if their rewards are equal too."""
        branches = walk.branches
        target, exact_probability = branches.array("target"), branches.numbers("probability")
        lowest = int(target.min())
        target -= lowest
        bits = int(target.max()).bit_length()
        target |= (rank << bits).take(branches.array("choice"))
        key, order = sort(target)
        probability = stored_probabilities(exact_probability, len(key), self.exact).take(order)
        exact_reward = branches.numbers(walk.reward_fields[0])
        reward = stored(exact_reward, len(key), self.exact).take(order)
        repeats = (key[1:] == key[:-1]).nonzero()[0]
        if len(repeats):
            is_twin = np.zeros(len(key), bool)
            is_twin[repeats] = is_twin[repeats + 1] = True
            twins = is_twin.nonzero()[0]
            code, example = codes_of([integers(key[twins]), take_one(exact_reward, order[twins])])
            total = totals(take_one(exact_probability, order[twins]), code, example)
            probability[twins[example]] = stored_probabilities(total, len(example), self.exact)
            is_twin[twins[example]] = False
            kept = ~is_twin
            key, probability, reward = key[kept], probability[kept], reward[kept]
        extend(self.branch_start, np.bincount(key >> bits, minlength=len(rank)).cumsum() + self.branch_start[-1])
        extend(self.branch_target, (key & (1 << bits) - 1) + lowest)
        append = list.extend if self.exact else extend
        append(self.branch_probability, probability)
        append(self.branch_reward, reward)

    def branches(self) -> Branches:
        """Nothing can be added while these arrays are in use."""
        kind = object if self.exact else float
        numbers = np.asarray(self.branch_probability, kind), np.asarray(self.branch_reward, kind)
        return Branches(np.asarray(self.branch_start), np.asarray(self.branch_target), *numbers)

    def first_into(self, target: int) -> tuple[int, int] | None:
        """The first vertex that leads to a target, and the label of its choice."""
        leads = np.asarray(self.branch_target) == target
        if not leads.any():
            return None
        choice = bisect_right(self.branch_start, int(leads.argmax())) - 1
        return bisect_right(self.choice_start, choice) - 1, self.choice_label[choice]
