"""Running one rule for many states at once, on columns.

Nothing here explains an error: the states are then run again one at a time.
"""

from __future__ import annotations

import numpy as np

from gdl.builder.columns import MAX_CELLS, Array, Unfit, codes_of, concatenate, integers, take
from gdl.builder.mdps.amounts import paid, times, totals
from gdl.builder.mdps.options import actions, draws
from gdl.builder.mdps.states import END, States
from gdl.builder.mdps.store import Choices, Outcomes
from gdl.builder.mdps.walker import NEXT
from gdl.builder.program import Program
from gdl.builder.steps import Move, Rule, Way
from gdl.builder.values import Env, Value
from gdl.diagnostics import Span

DEEPEST = 200
Arrival = tuple[Array, Value, Value, Env]
"""Choices that lead to a rule, with their probabilities, rewards and arguments."""


class Batch:
    """The choices and outcomes of some states. Its choices are numbered from `first_choice`."""

    def __init__(self, program: Program, rule: Rule, ids: Array, arguments: Env, first_choice: int) -> None:
        self.program, self.next_choice = program, first_choice
        self.choices: list[Choices] = []
        self.arrivals: dict[Rule, list[Arrival]] = {}
        self.calls: dict[Rule, list[Arrival]] = {}
        """Calls of nodes that wait, so that equal ones are merged before they spread."""
        self.cells = self.depth = 0
        self.has_chosen = False
        self.without_choice: int | None = None
        program.meter.renew()
        rule.run(arguments, Front(self, ids, False, 1, None))
        for _ in range(DEEPEST):
            if not self.calls:
                return
            calls, self.calls = self.calls, {}
            for node, arrivals in calls.items():
                self._call(node, arrivals)
        raise Unfit

    def _call(self, node: Rule, arrivals: list[Arrival]) -> None:
        choices, probabilities, rewards, given = zip(*arrivals, strict=True)
        sizes, choice = list(map(len, choices)), np.concatenate(choices)
        values = [concatenate(each, sizes) for each in (rewards, *zip(*given, strict=True))]
        code, example = codes_of([integers(choice), *values])
        reward, *arguments = take(values, example)
        probability = totals(concatenate(probabilities, sizes), code, example)
        node.run(tuple(arguments), Front(self, choice[example], True, probability, reward))

    def begin(self, states: Array, slot: Value, label: Value) -> Array:
        """Add a choice to each of those states, and return their numbers."""
        self.choices.append((states, slot, label))
        self.next_choice += len(states)
        return np.arange(self.next_choice - len(states), self.next_choice)

    def outcomes(self, states: States) -> tuple[list[Outcomes], list[Array]]:
        """The outcomes, and the numbers of their next states."""
        outcomes, targets = [], []
        for rule, arrivals in self.arrivals.items():
            sizes = [len(arrival[0]) for arrival in arrivals]
            columns = zip(*[arrival[3] for arrival in arrivals], strict=True)
            targets.append(states.number_all(rule, tuple([concatenate(each, sizes) for each in columns]), sum(sizes)))
            outcomes += [arrival[:3] for arrival in arrivals]
        return outcomes, targets


class Front(Way):
    """Rows that take one way through the rules. They are states until `acting`, and then choices."""

    __slots__ = ("acting", "batch", "probability", "reward", "rows")

    def __init__(self, batch: Batch, rows: Array, acting: bool, probability: Value, reward: Value | None) -> None:
        self.batch, self.rows, self.acting, self.probability, self.reward = batch, rows, acting, probability, reward

    def take(self, rows: Array) -> Front:
        probability, reward = take((self.probability, self.reward), rows)
        return Front(self.batch, self.rows[rows], self.acting, probability, reward)

    def pay(self, amounts: Env, players: Env | None, span: Span) -> Front:
        return Front(self.batch, self.rows, self.acting, self.probability, paid(self.reward, amounts[0]))

    def end(self, span: Span) -> None:
        if self.acting or self.reward is not None:
            self.goto(END, (), span)

    def goto(self, rule: Rule, arguments: Env, span: Span) -> None:
        batch = self.batch
        if rule.is_state or (rule.spreads and type(self.probability) is not int):
            rows = self.rows if self.acting else self._without_choice().rows
            arrival = rows, self.probability, 0 if self.reward is None else self.reward, arguments
            (batch.arrivals if rule.is_state else batch.calls).setdefault(rule, []).append(arrival)
            batch.cells += len(rows)
            if batch.cells > MAX_CELLS:
                raise Unfit
            return
        batch.depth += 1
        if batch.depth > DEEPEST:
            raise Unfit
        rule.run(arguments, self)
        batch.depth -= 1

    def move(self, move: Move, env: Env) -> None:
        batch = self.batch
        if move.is_lottery:
            front = self if self.acting else self._without_choice()
            for branch, inner, rows, odds in draws(move, env, len(self.rows)):
                part = front if rows is None else front.take(rows)
                branch.step(inner, Front(batch, part.rows, True, times(part.probability, odds), part.reward))
            return
        if self.acting:
            raise Unfit
        batch.has_chosen = True
        for branch, inner, rows, slot, label in actions(move, env, len(self.rows)):
            part = self if rows is None else self.take(rows)
            branch.step(inner, Front(batch, batch.begin(part.rows, slot, label), True, 1, part.reward))

    def _without_choice(self) -> Front:
        batch = self.batch
        batch.without_choice = int(self.rows[0])
        return Front(batch, batch.begin(self.rows, 0, batch.program.labels.code(NEXT)), True, 1, self.reward)
