"""A stochastic game: several players, who all see the state."""

from __future__ import annotations

from functools import cached_property, partial
from itertools import islice
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import suggest
from gdl.model.arrays import Bools, Ints, Number, Numbers, frozen_ints, row_of_each, starts_of
from gdl.model.base import NOT_IN_MODEL, Game
from gdl.model.fixing import built_and_fixed
from gdl.model.markov import MarkovModel
from gdl.model.names import FEW, Names
from gdl.model.outcomes import Branches, Flattener
from gdl.text import counted, listed


class DecisionNames(Names):
    """`Row at last(C, C)`, made on demand."""

    def __init__(self, states: Names, players: tuple[str, ...], point_start: Ints, point_player: Ints) -> None:
        self._states, self._players, self._start, self._player = states, players, point_start, point_player

    @cached_property
    def _state(self) -> Ints:
        return row_of_each(self._start)

    def __len__(self) -> int:
        return len(self._player)

    def name(self, position: int) -> str:
        return f"{self._players[self._player.item(position)]} at {self._states.name(self._state.item(position))}"

    def tolist(self) -> list[str]:
        states, pairs = list(self._states), zip(self._player.tolist(), self._state.tolist(), strict=True)
        return [f"{self._players[player]} at {states[state]}" for player, state in pairs]

    def find(self, name: str) -> int | None:
        for number, player in enumerate(self._players):
            prefix = f"{player} at "
            state = self._states.find(name.removeprefix(prefix)) if name.startswith(prefix) else None
            for point in () if state is None else range(self._start[state], self._start[state + 1]):
                if self._player[point] == number:
                    return point
        return None

    def _find_respelt(self, text: str) -> int | None:
        return None if self._states.are_calls else super()._find_respelt(text)

    def near(self, name: str) -> list[str]:
        states = islice(self._states.near(name.rpartition(" at ")[2]), FEW)
        numbers = map(self._states.find, states)
        return [self.name(point) for state in numbers for point in range(*self._start[state:][:2])]

    def arguments(self) -> dict[str, NDArray[Any]]:
        return {name: column[self._state] for name, column in self._states.arguments().items()}


@attrs.frozen(kw_only=True, eq=False, repr=False)
class StochasticGame(MarkovModel, Game):
    """A point is a *decision*: one player's move in one state. A row is a joint action.

    The decisions of state `s` are `point_start[s]` up to `point_start[s + 1]`, each by another player, and are made at
    once. The state has a row for each combination of their choices, with the last decision's choice changing fastest,
    as in `itertools.product`. A state with no decision has one row if it takes a forced step, and none if it is
    terminal or is first reached at the horizon.

    `branch_reward` is branches × players, and `objective.final_values` states × players. A policy has a probability
    for every choice of every player. At discount 1 with no horizon, play must end with probability 1 whatever the
    players do: `gdl.analysis.endless_play` checks that. `places` goes by state.
    """

    kind: ClassVar[str] = "stochastic-game"
    noun: ClassVar[str] = "a stochastic game"
    point_noun: ClassVar[str] = "decision"
    point_key: ClassVar[str] = "decision"
    NO_CHOICE: ClassVar[int] = -1
    """In `row_choice`, a player who does not move."""

    players: tuple[str, ...]
    """The players' names, in the order of their rewards."""
    states: Names
    """The name of each state."""
    point_start: Ints = attrs.field(converter=frozen_ints)
    """States + 1: each state's first decision, and then the number of decisions."""
    point_player: Ints = attrs.field(converter=frozen_ints)
    """For each decision, its mover's position in `players`."""
    row_start: Ints = attrs.field(converter=frozen_ints)
    """States + 1: each state's first row, and then the number of rows."""
    points: Names = attrs.field(init=False)
    """The name of each decision, such as `Row at last(C, C)`. They are made from the states' names."""

    @points.default
    def _decision_names(self) -> Names:
        return DecisionNames(self.states, self.players, self.point_start, self.point_player)

    @cached_property
    def point_state(self) -> Ints:
        """For each decision, its state."""
        return frozen_ints(row_of_each(self.point_start))

    def decisions(self, state: int) -> range:
        """The decisions of the state with that number."""
        return range(self.point_start[state], self.point_start[state + 1])

    @cached_property
    def choice_player(self) -> Ints:
        """For each choice, its mover's position in `players`."""
        return frozen_ints(self.point_player[self.choice_point])

    @cached_property
    def point_stride(self) -> Ints:
        """For each decision, how many rows apart two joint actions are that differ by one place in its choice alone."""
        return frozen_ints(self._strides(np.ones(len(self.points), bool))[0])

    def _strides(self, kept: Bools) -> tuple[Ints, Ints]:
        """If only those decisions were made: the stride of each, and each state's number of rows."""
        counts = np.where(kept, np.diff(self.choice_start), 1)
        stride, rows = np.empty(len(counts), np.int64), (~self.is_terminal).astype(np.int64)
        movers = np.diff(self.point_start)
        for from_last in range(movers.max(initial=0)):
            states = np.flatnonzero(movers > from_last)
            points = self.point_start[states + 1] - 1 - from_last
            stride[points] = rows[states]
            rows[states] *= counts[points]
        return stride, rows

    @cached_property
    def row_choice(self) -> Ints:
        """Rows × players: each player's choice in each joint action, or `NO_CHOICE`."""
        choices = np.full((self.row_count, len(self.players)), self.NO_CHOICE, np.int32)
        within = np.arange(self.row_count, dtype=np.int32) - self.row_start[self.row_state]
        counts = np.diff(self.choice_start)
        for player in range(len(self.players)):
            point = self.points_of(player)[self.row_state]
            rows = np.flatnonzero(point >= 0)
            point = point[rows]
            choices[rows, player] = self.choice_start[point] + within[rows] // self.point_stride[point] % counts[point]
        return frozen_ints(choices)

    def points_of(self, player: int) -> Ints:
        """For each state, the decision there of the player at that position, or -1."""
        found, own = np.full(len(self.states), -1, np.int32), np.flatnonzero(self.point_player == player)
        found[self.point_state[own]] = own
        return found

    def row_probability(self, policy: Numbers, apart_from: int | None = None) -> Numbers:
        """For each row, the probability of its choices, without that of the player at the position `apart_from`."""
        with_none = np.append(policy, np.ones(1, policy.dtype))
        product = np.ones(self.row_count, policy.dtype)
        for player in range(len(self.players)):
            if player != apart_from:
                product *= with_none[self.row_choice[:, player]]
        return product

    def row_name(self, row: int) -> str:
        state = int(np.searchsorted(self.row_start, row, side="right")) - 1
        within, names = row - self.row_start[state], []
        for point in reversed(self.decisions(state)):
            within, action = divmod(within, len(self.choices(point)))
            names.append(self.action_name(self.choice_start[point] + action))
        return ", ".join(reversed(names))

    def row(self, state: object, *actions: object) -> int:
        """The number of the row at that state with those actions, one for each of its `movers`."""
        number, movers = self.state(state), self.movers(state)
        if self.is_terminal[number]:
            raise NOT_IN_MODEL.error(None, f"play ends at `{state}`", "name a state that has a step")
        if len(actions) != len(movers):
            fix = f"give an action for each of {listed(movers)}" if movers else "give no action"
            raise NOT_IN_MODEL.error(None, f"`{state}` has {counted(len(movers), 'mover')}", fix)
        within = 0
        for point, action in zip(self.decisions(number), actions, strict=True):
            choices = self.choices(point)
            within = within * len(choices) + self.choice(self.points[point], action) - choices.start
        return int(self.row_start[number] + within)

    def movers(self, state: object) -> list[str]:
        """Who moves at the state with that name."""
        return [self.players[self.point_player.item(point)] for point in self.decisions(self.state(state))]

    def player(self, decision: object) -> str:
        """Who moves at the decision with that name."""
        return self.players[self.point_player.item(self.point(decision))]

    def transitions(self, state: object, *actions: object) -> dict[str, Number]:
        """The probability of each next state, given an action for each of the `movers`."""
        return self._transitions(self.row(state, *actions))

    def reward(self, state: object, *actions: object) -> list[Number]:
        """What each player expects from a step, given an action for each of the `movers`."""
        return list(self.row_reward[self.row(state, *actions)].tolist())

    def mixed_rows(self, policy: Numbers, kept: Bools, *, merged: bool = True) -> tuple[Ints, Branches]:
        """The `row_start` and the branches of the game in which only the decisions in the mask `kept` are made.

        The others are lotteries by `policy`. Unless they are `merged`, a row may have equal branches.
        """
        stride, counts = self._strides(kept)
        row_start = starts_of(counts)
        # The appended entries are those of `NO_CHOICE`.
        action = np.arange(len(self.choice_label)) - self.choice_start[self.choice_point]
        offset = np.append(np.where(kept[self.choice_point], action * stride[self.choice_point], 0), 0)
        weight = self.row_probability(np.where(kept[self.choice_point], 1, policy))
        rows = np.flatnonzero(weight > 0)
        new_row = row_start[self.row_state[rows]] + offset[self.row_choice[rows]].sum(axis=1)
        order = np.argsort(new_row, kind="stable")
        shared = np.arange(self.shared_lotteries)
        start, target, probability, reward = self.branches.rows(np.append(rows[order], self.row_count + shared))
        probability[: start[len(rows)]] *= np.repeat(weight[rows[order]], np.diff(start[: len(rows) + 1]))
        firsts = starts_of(np.append(np.bincount(new_row, minlength=row_start[-1]), np.ones_like(shared)))
        mixed = Branches(start[firsts], target, probability, reward)
        flattener = Flattener(stored=mixed, states=len(self.states), choices=row_start[-1], mean_rewards=False)
        return row_start, flattener.merged(mixed) if merged else mixed

    def fix(self, name: str) -> StochasticGame:
        """This game with the moves of the players that the named policy covers as lotteries.

        The states, the other decisions and everyone's rewards stay as they are.
        """
        if name not in self.policies:
            raise NOT_IN_MODEL.error(None, f"there is no policy `{name}`", suggest(name, self.policies))
        policy = self.policies[name]
        is_open = np.isnan(policy.astype(float))
        kept = is_open[self.choice_start[:-1]]
        row_start, branches = self.mixed_rows(policy, kept)
        return attrs.evolve(
            self,
            point_start=starts_of(kept)[self.point_start],
            point_player=self.point_player[kept],
            choice_start=starts_of(np.diff(self.choice_start)[kept]),
            choice_label=self.choice_label[is_open],
            row_start=row_start,
            branch_start=branches.start,
            branch_target=branches.target,
            branch_probability=branches.probability,
            branch_reward=branches.reward,
            policies={other: each[is_open] for other, each in self.policies.items() if other != name},
            fixed=self._fixed_with(name),
            build_exact=self.build_exact and partial(built_and_fixed, self.build_exact, name),
        )

    def facts(self) -> dict[str, Any]:
        sizes = {"states": len(self.states), "decisions": len(self.points), "joint_actions": self.row_count}
        return {"players": self.players, **sizes, **super().facts()}

    def __repr__(self) -> str:
        sizes = [(len(self.players), "player"), (len(self.states), "state"), (len(self.branch_target), "transition")]
        facts = [*(counted(*size) for size in sizes), str(self.objective)]
        return f"{self.caption or 'Untitled'}: a stochastic game with {', '.join(facts)}"
