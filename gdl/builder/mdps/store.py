"""Choices and outcomes as they are found, in any order, and their way into the arrays of a model."""

from __future__ import annotations

from array import array
from typing import Any

import numpy as np

from gdl.builder.columns import Array, codes_of, concatenate, integers, spread, take
from gdl.builder.mdps.amounts import gathered, stored, stored_odds, totals
from gdl.builder.mdps.family import extend
from gdl.builder.values import Value

Choices = tuple[Array, Value, Value]
"""States; for each, a number that grows along its actions; and labels."""
Outcomes = tuple[Array, Value, Value]
"""Choices, counted from the last `flush`; probabilities; and rewards."""


def sort(key: Array) -> tuple[Array, Array]:
    """Keys from 0 in order, and where each stood. Sorting numbers is several times faster than `argsort`."""
    bits = len(key).bit_length()
    if int(key.max(initial=0)).bit_length() + bits > 63:
        order = np.argsort(key, kind="stable")
        return key[order], order
    packed = key << bits
    packed |= np.arange(len(key))
    packed.sort()
    return packed >> bits, packed & (1 << bits) - 1


class Store:
    def __init__(self, exact: bool) -> None:
        self.exact = exact
        self.choice_start, self.choice_label = array("i", [0]), array("i")
        self.branch_start, self.branch_target = array("i", [0]), array("i")
        self.branch_probability: Any = [] if exact else array("d")
        self.branch_reward: Any = [] if exact else array("d")
        self.single_choices: list[int] = []
        """A state and a label for each, in turn."""
        self.single_outcomes: list[Any] = []
        """A position in `single_choices`, a next state, a probability and a reward for each, in turn."""
        self.choice_count = self._outcome_count = 0
        self._choices: list[Choices] = []
        self._outcomes: list[Outcomes] = []
        self._targets: list[Array] = []

    @property
    def waiting(self) -> int:
        return self._outcome_count + (len(self.single_outcomes) >> 2)

    def add(self, choices: list[Choices], outcomes: list[Outcomes], targets: list[Array]) -> None:
        """`targets`, joined, are the next states of the outcomes."""
        self._choices += choices
        self._outcomes += outcomes
        self._targets += targets
        self.choice_count += sum([len(each[0]) for each in choices])
        self._outcome_count += sum(map(len, targets))

    def flush(self, stop: int) -> None:
        """File all that waits, which completes the states below `stop`."""
        self._add_singles()
        first = len(self.choice_start) - 1
        counts = np.zeros(stop - first, np.int64)
        if self._choices:
            states, slots, labels = zip(*self._choices, strict=True)
            sizes = list(map(len, states))
            state, slot = np.concatenate(states, dtype=np.int64) - first, _joined(slots, sizes)
            _, order = sort(state * (slot.max() + 1) + slot)
            extend(self.choice_label, _joined(labels, sizes)[order])
            counts = np.bincount(state, minlength=stop - first)
            rank = np.empty(len(order), np.int64)
            rank[order] = np.arange(len(order))
            self._file_outcomes(rank)
        extend(self.choice_start, counts.cumsum() + self.choice_start[-1])
        self._choices, self._outcomes, self._targets = [], [], []
        self.choice_count = self._outcome_count = 0

    def _add_singles(self) -> None:
        flat = self.single_outcomes
        if flat:
            state, label = np.array(self.single_choices).reshape(-1, 2).T
            position = np.arange(len(state))
            slot = position - np.maximum.accumulate(position * (np.diff(state, prepend=-1) != 0))
            outcomes = np.array(flat[::4]) // 2 + self.choice_count, gathered(flat[2::4]), gathered(flat[3::4])
            self.add([(state, integers(slot), integers(label))], [outcomes], [np.array(flat[1::4])])
        self.single_choices.clear()
        flat.clear()

    def _file_outcomes(self, rank: Array) -> None:
        choices, probabilities, rewards = zip(*self._outcomes, strict=True)
        sizes, target = list(map(len, choices)), np.concatenate(self._targets)
        probability, reward = concatenate(probabilities, sizes), concatenate(rewards, sizes)
        bits = int(target.max()).bit_length()
        key, order = sort((rank << bits).take(np.concatenate(choices)) | target)
        odds = stored_odds(probability, len(key), self.exact).take(order)
        repeats = (key[1:] == key[:-1]).nonzero()[0]
        if len(repeats):
            is_twin = np.zeros(len(key), bool)
            is_twin[repeats] = is_twin[repeats + 1] = True
            twins = is_twin.nonzero()[0]
            own_probability, own_reward = take([probability, reward], order[twins])
            code, example = codes_of([integers(key[twins]), own_reward])
            odds[twins[example]] = stored_odds(totals(own_probability, code, example), len(example), self.exact)
            is_twin[twins[example]] = False
            kept = ~is_twin
            key, order, odds = key[kept], order[kept], odds[kept]
        extend(self.branch_start, np.bincount(key >> bits, minlength=len(rank)).cumsum() + self.branch_start[-1])
        extend(self.branch_target, key & (1 << bits) - 1)
        append = list.extend if self.exact else extend
        append(self.branch_probability, odds)
        append(self.branch_reward, stored(take([reward], order)[0], len(order), self.exact))

    def arrays(self) -> dict[str, Array]:
        """The model's fields. Nothing can be added afterwards."""
        names = "choice_start", "choice_label", "branch_start", "branch_target"
        fields = {name: np.asarray(getattr(self, name)) for name in names}
        for name in "branch_probability", "branch_reward":
            fields[name] = np.asarray(getattr(self, name), object if self.exact else float)
        return fields


def _joined(values: tuple[Value, ...], sizes: list[int]) -> Array:
    return spread(concatenate(values, sizes), sum(sizes))
