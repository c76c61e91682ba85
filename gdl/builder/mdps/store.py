"""Choices and branches on their way from the graph's records into the arrays of a model."""

from __future__ import annotations

import numpy as np

from gdl.builder.amounts import stored, stored_probabilities, totals
from gdl.builder.columns.kinds import Array, integers, take, take_one
from gdl.builder.columns.rows import codes_of, inverse, sort
from gdl.builder.graph.walk import GraphWalk
from gdl.model.outcomes import Branches


class Growing:
    """An array to append to. Its spare room is not touched, and so takes no memory."""

    def __init__(self, kind: type, *first: int, item_shape: tuple[int, ...] = ()) -> None:
        self._room: Array = np.array(first, kind).reshape(len(first), *item_shape)
        self.items: Array = self._room

    def __len__(self) -> int:
        return len(self.items)

    def extend(self, values: Array) -> None:
        start, stop = len(self), len(self) + len(values)
        if stop > len(self._room):
            self._room = np.empty((4 * stop, *self._room.shape[1:]), self._room.dtype)
            self._room[:start] = self.items
        self._room[start:stop] = values
        self.items = self._room[:stop]

    def extend_starts(self, counts: Array) -> None:
        self.extend(counts.cumsum() + self.items[-1])


class Store:
    """Vertices in order, with their numbers rounded. It is laid out as a `MarkovModel` is, with vertices as targets."""

    def __init__(self, exact: bool, reward_shape: tuple[int, ...]) -> None:
        self.exact, self.reward_shape = exact, reward_shape
        self.choice_start, self.choice_label = Growing(np.int32, 0), Growing(np.int32)
        self.branch_start, self.branch_target = Growing(np.int32, 0), Growing(np.int32)
        number = object if exact else float
        self.branch_probability, self.branch_reward = Growing(number), Growing(number, item_shape=reward_shape)

    def file(self, walk: GraphWalk, stop: int) -> None:
        """Take over a walk's records, which complete the vertices below `stop`."""
        choices, first = walk.choices, len(self.choice_start) - 1
        vertex, position = choices.array("vertex") - first, choices.array("position")
        if choices.count:
            _, order = sort(vertex * np.int64(position.max() + 1) + position)
            self.choice_label.extend(choices.array("label")[order])
            if walk.branches.count:
                self._file_branches(walk, inverse(order))
        self.choice_start.extend_starts(np.bincount(vertex, minlength=stop - first))
        choices.clear()
        walk.branches.clear()

    def _file_branches(self, walk: GraphWalk, rank: Array) -> None:
        """Those of a choice are sorted by target, and merged if their rewards are equal too."""
        branches = walk.branches
        target, exact_probability = branches.array("target"), branches.numbers("probability")
        if lowest := min(int(target.min()), 0):
            target -= lowest
        bits = int(target.max()).bit_length()
        key = (rank << bits).take(branches.array("choice"))
        key |= target
        key, order = sort(key)
        probability = stored_probabilities(take_one(exact_probability, order), len(key), self.exact)
        exact_rewards = list(map(branches.numbers, walk.reward_fields))
        repeats = (key[1:] == key[:-1]).nonzero()[0]
        if len(repeats):
            is_twin = np.zeros(len(key), bool)
            is_twin[repeats] = is_twin[repeats + 1] = True
            twins = is_twin.nonzero()[0]
            code, example = codes_of([integers(key[twins]), *take(exact_rewards, order[twins])])
            total = totals(take_one(exact_probability, order[twins]), code, example)
            probability[twins[example]] = stored_probabilities(total, len(example), self.exact)
            is_twin[twins[example]] = False
            kept = ~is_twin
            key, probability, order = key[kept], probability[kept], order[kept]
        self.branch_start.extend_starts(np.bincount(key >> bits, minlength=len(rank)))
        key &= (1 << bits) - 1
        self.branch_target.extend(key + lowest if lowest else key)
        self.branch_probability.extend(probability)
        rewards = [stored(each, len(order), self.exact) for each in take(exact_rewards, order)]
        self.branch_reward.extend(np.stack(rewards, 1) if self.reward_shape else rewards[0])

    def branches(self) -> Branches:
        fields = self.branch_start, self.branch_target, self.branch_probability, self.branch_reward
        return Branches(*[field.items for field in fields])

    def first_into(self, target: int) -> tuple[int, int] | None:
        """The first vertex that leads to a target, and the label of its choice."""
        leads = self.branch_target.items == target
        if not leads.any():
            return None
        choice = self.branch_start.items.searchsorted(leads.argmax(), "right") - 1
        return int(self.choice_start.items.searchsorted(choice, "right")) - 1, self.choice_label.items.item(choice)
