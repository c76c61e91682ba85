"""A stochastic game, or some of its states, as plain arrays for kernels."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import gdl

Array = NDArray[Any]


class Part(NamedTuple):
    """Laid out as in `gdl.StochasticGame`. A *node* is a state, or a shared lottery: a forced step that takes no time.

    A row's *return* is reward + Σ weight · value[target], so the discount is a factor of the weights.
    """

    point_start: Array
    point_player: Array
    choice_start: Array
    row_start: Array
    row_choice: Array
    reward: Array
    branch_start: Array
    target: Array
    weight: Array

    @classmethod
    def of(cls, game: gdl.StochasticGame) -> Part:
        lotteries, rows = game.shared_lotteries, game.row_count
        weight = game.branch_probability.copy()
        weight[: game.branch_start[rows]] *= game.discount
        return cls(
            point_start=_ints(np.pad(game.point_start, (0, lotteries), "edge")),
            point_player=_ints(game.point_player),
            choice_start=_ints(game.choice_start),
            row_start=_ints(np.append(game.row_start, rows + 1 + np.arange(lotteries))),
            row_choice=np.pad(game.row_choice, ((0, lotteries), (0, 0)), constant_values=-1),
            reward=np.concatenate([game.row_reward, np.zeros((lotteries, len(game.players)), weight.dtype)]),
            branch_start=_ints(game.branch_start),
            target=_ints(game.branch_target),
            weight=weight,
        )

    @property
    def nodes(self) -> int:
        return len(self.row_start) - 1

    @property
    def players(self) -> int:
        return int(self.reward.shape[1])

    @property
    def choices(self) -> int:
        return int(self.choice_start[-1])

    @property
    def choice_point(self) -> Array:
        return np.repeat(np.arange(len(self.point_player)), np.diff(self.choice_start))

    @property
    def steps(self) -> int:
        """About how many loop steps one pass takes."""
        return self.players * (len(self.target) + 10 * len(self.reward))

    def zeros(self) -> Array:
        """Nodes × players."""
        return np.zeros((self.nodes, self.players), self.weight.dtype)

    def ranges(self) -> Array:
        """For each player, the range of the rewards; or their size if they are all equal, or else 1."""
        ranges = np.ptp(self.reward, axis=0)
        ranges = np.where(ranges > 0, ranges, abs(self.reward[0]))
        return np.where(ranges > 0, ranges, 1)

    def within(self, nodes: Array, values: Array, *, closed: bool = False) -> tuple[Part, Array]:
        """The game on those nodes, in which any other pays its `values` and ends; and the numbers of its choices.

        If it is `closed`, they too are worth their `values` when they are entered, so that it has one step.
        """
        point_start, points = _gathered(self.point_start, nodes)
        choice_start, choices = _gathered(self.choice_start, points)
        row_start, rows = _gathered(self.row_start, nodes)
        branch_start, branches = _gathered(self.branch_start, rows)
        shift = np.repeat(
            self.choice_start[self.point_start[nodes]] - choice_start[point_start[:-1]], np.diff(row_start)
        )
        row_choice = np.where(self.row_choice[rows] < 0, -1, self.row_choice[rows] - shift[:, None])

        target, weight, rising = self.target[branches], self.weight[branches], np.argsort(nodes)
        position = rising[np.searchsorted(nodes[rising], target).clip(max=len(nodes) - 1)]
        stays = (nodes[position] == target) & (not closed)
        reward = self.reward[rows]
        row = np.repeat(np.arange(len(rows)), np.diff(branch_start))
        np.add.at(reward, row[~stays], weight[~stays, None] * values[target[~stays]])
        kept_start = np.append(0, np.cumsum(stays))[branch_start]
        layout = point_start, self.point_player[points], choice_start, row_start, _ints(row_choice)
        return Part(*layout, reward, _ints(kept_start), _ints(position[stays]), weight[stays]), choices


def _ints(values: Array) -> Array:
    """A writable copy of one type, so that each kernel is compiled once."""
    return np.array(values, np.int32)


def _gathered(start: Array, chosen: Array) -> tuple[Array, Array]:
    """Of ragged rows, the starts and the items of the chosen ones."""
    counts = start[chosen + 1] - start[chosen]
    new_start = _ints(np.append(0, np.cumsum(counts)))
    return new_start, np.arange(new_start[-1]) + np.repeat(start[chosen] - new_start[:-1], counts)


def fill_returns(part: Part, node: int, values: Array, returns: Array) -> None:
    """For kernels: the return of each of a node's rows, to each player."""
    for row in range(part.row_start[node], part.row_start[node + 1]):
        for player in range(values.shape[1]):
            total = part.reward[row, player]
            for branch in range(part.branch_start[row], part.branch_start[row + 1]):
                total += part.weight[branch] * values[part.target[branch], player]
            returns[row, player] = total


def row_probability(part: Part, row: int, policy: Array, without: int, and_without: int) -> Any:
    """For kernels: the probability of a row's choices, but for those of up to two players; -1 is nobody."""
    product: Any = 1
    for player in range(part.row_choice.shape[1]):
        if player != without and player != and_without and part.row_choice[row, player] >= 0:
            product *= policy[part.row_choice[row, player]]
    return product


def choices_of(part: Part, node: int) -> tuple[int, int]:
    """For kernels: the first of a node's choices, and the one after its last."""
    return part.choice_start[part.point_start[node]], part.choice_start[part.point_start[node + 1]]
