"""What a stochastic game adds to an MDP: movers. A choice of its graph is a joint action."""

from __future__ import annotations

import math
from itertools import product
from typing import Any

import numpy as np

from gdl.builder.columns.kinds import Array, any_column, integers, take_one
from gdl.builder.columns.rows import codes_of, sort
from gdl.builder.graph.calls import Calls
from gdl.builder.graph.records import Records
from gdl.builder.graph.walk import Front
from gdl.builder.mdps.store import Growing
from gdl.builder.mdps.walk import StateWalk
from gdl.builder.moves import Branch, Move
from gdl.builder.program import Program
from gdl.builder.values import Env, Values
from gdl.model.arrays import starts_of


class Decisions:
    """The decisions of states in order, laid out as in a `StochasticGame`."""

    def __init__(self) -> None:
        self.point_start, self.point_player = Growing(np.int32, 0), Growing(np.int32)
        self.choice_start, self.choice_label = Growing(np.int32, 0), Growing(np.int32)

    def file(self, actions: Records, players: int, stop: int) -> None:
        """Take over the actions, which complete the states below `stop`."""
        first = len(self.point_start) - 1
        point = (actions.array("vertex") - first) * np.int64(players) + actions.array("turn")
        if actions.count:
            position = actions.array("position")
            _, order = sort(point * (position.max() + 1) + position)
            starts = np.flatnonzero(np.diff(point[order], prepend=-1))
            point = point[order[starts]]
            self.point_player.extend(actions.array("mover")[order[starts]])
            self.choice_start.extend_starts(np.diff(starts, append=len(order)))
            self.choice_label.extend(actions.array("label")[order])
        self.point_start.extend_starts(np.bincount(point // players, minlength=stop - first))
        actions.clear()

    def labels(self, state: int, joint_action: int) -> list[int]:
        """Each mover's label in the joint action that stands at that position in a state."""
        first, last = self.point_start.items[state : state + 2]
        starts = self.choice_start.items[first : last + 1]
        actions = np.unravel_index(joint_action, np.diff(starts).tolist())
        return list(self.choice_label.items[starts[:-1] + actions])


class StochasticWalk(StateWalk):
    """The label of a choice in a `together` is `~k`, for the joint action at position `k`."""

    decision = "decision"

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.actions = Records("vertex", "turn", "mover", "position", "label")
        self.records.append(self.actions)
        self.decisions = Decisions()

    def options(self, step: Any, env: Env, front: Front) -> list[Branch]:
        movers, move = self.movers(step, env), self.move(step, env, front)
        if len(movers) > 1:
            return self._same_everywhere(move, movers, front) or self._row_by_row(move, movers, front)
        branches = move.branches()
        for _, _, rows, position, label, _ in branches:
            size, state = (front.size, front.source) if rows is None else (len(rows), front.source[rows])
            self.actions.add(size, state, 0, movers[0] if rows is None else take_one(movers[0], rows), position, label)
        return branches

    def _same_everywhere(self, move: Move, movers: Values, front: Front) -> list[Branch] | None:
        """The joint actions of a `together` that is sound, and offers the same actions in every row."""
        if not move.is_even:
            return None
        cells = [tuple([self.program.label(label, env) for label in each.labels]) for each, env, _ in move.entries]
        offers = [dict.fromkeys(own) for own in zip(*cells, strict=True)]
        if any(map(any_column, offers)) or not len(set(cells)) == len(cells) == math.prod(map(len, offers)):
            return None
        for turn, (mover, labels) in enumerate(zip(movers, offers, strict=True)):
            for position, label in enumerate(labels):
                self.actions.add(front.size, front.source, turn, mover, position, label)
        joint = {cell: position for position, cell in enumerate(product(*offers))}
        both = zip(move.entries, cells, strict=True)
        return [Branch(each.step, env, None, joint[cell], ~joint[cell], 1) for (each, env, _), cell in both]

    def _row_by_row(self, move: Move, movers: Values, front: Front) -> list[Branch]:
        pairs, labels, positions = move.profiles()
        joint: Array = np.zeros(pairs.size, np.int64)
        for turn, (mover, label, position) in enumerate(zip(movers, labels, positions, strict=True)):
            action, example = codes_of([integers(pairs.parent), integers(position)])
            rows = pairs.parent[example]
            counts = np.bincount(rows)
            joint = joint * counts[pairs.parent] + action - starts_of(counts)[pairs.parent]
            self.actions.add(
                len(rows), front.source[rows], turn, take_one(mover, rows), position[example], label[example]
            )
        both = zip(move.entries, pairs.slices(), strict=True)
        return [Branch(each.step, env, rows.parent, joint[own], ~joint[own], 1) for (each, env, rows), own in both]

    def flush(self, calls: Calls, done: int) -> None:
        super().flush(calls, done)
        if calls is self.calls:
            self.decisions.file(self.actions, self.program.players.count, done)

    def choice_name(self, state: int, label: int) -> str:
        labels = [label] if label >= 0 else self.decisions.labels(state, ~label)
        return ", ".join(self.program.labels.plain[each] for each in labels)
