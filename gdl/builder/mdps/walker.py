"""Running one state's rule on single values."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from gdl.builder import problems
from gdl.builder.limits import CALLS_SHOWN, Fault, Meter, add_notes, wants_calls
from gdl.builder.mdps.amounts import paid, times
from gdl.builder.mdps.sharing import Sharing
from gdl.builder.mdps.states import END
from gdl.builder.operations import plus
from gdl.builder.program import Program
from gdl.builder.steps import Move, Rule, Way
from gdl.builder.values import EXACT_IN_FLOATS, Env, Value, brief_call, in_call, weight
from gdl.diagnostics import GdlError, Span

MOST_IN_PLACE = 64
"""After this many calls of spreading nodes in one action, each distinct call is evaluated only once."""
NEXT = "next"


class Phase(Enum):
    START = auto()
    BEFORE_CHOICE = auto()
    CHOSEN = auto()
    WITHOUT_CHOICE = auto()


BEFORE_CHOICE = Phase.BEFORE_CHOICE


class Walker(Way):
    """Goes depth first, so one object serves every way: a move resets it before each branch.

    It appends to `choices` and `outcomes`, which are laid out as in a `Store`.
    """

    def __init__(
        self, program: Program, number: Callable[[Rule, Env], int], choices: list[int], outcomes: list[Any]
    ) -> None:
        self.meter: Meter = program.meter
        self.labels, self.number, self.choices, self.outcomes = program.labels, number, choices, outcomes
        self.sharing = Sharing(self._record, self.meter)
        self.has_chosen = self.recording = False
        self.without_choice: dict[Rule, Env] = {}
        self.phase = Phase.START
        self.rule, self.state, self.choice, self.calls_left = END, 0, 0, MOST_IN_PLACE
        self.arguments: Env = ()
        self.probability: Value = 1
        self.reward: Value | None = None
        self.tail: tuple[Rule, Env, Span] | None = None

    def expand(self, state: int, rule: Rule, arguments: Env) -> None:
        self.meter.renew()
        self.state, self.rule, self.arguments = state, rule, arguments
        self.phase, self.probability, self.reward = BEFORE_CHOICE, 1, None
        rule.run(arguments, self)
        if self.tail:
            self._follow_tail()

    def _follow_tail(self) -> None:
        """Nodes called before the choice form a single line, which may be very long."""
        line: dict[tuple[Rule, Env], Span] = {}
        try:
            while self.tail:
                (rule, arguments, span), self.tail = self.tail, None
                if (rule, arguments) in line:
                    raise self.sharing.endless(rule, arguments, span)
                if len(line) >= self.meter.max_depth:
                    raise self.meter.too_deep(span)
                self.meter.spend(3 + sum(map(weight, arguments)), span)
                line[rule, arguments] = span
                rule.run(arguments, self)
        except GdlError as error:
            for (rule, arguments), span in list(line.items())[: -CALLS_SHOWN - 1 : -1]:
                if wants_calls(error):
                    add_notes(error, in_call(rule.name, arguments, span))
            raise

    def pay(self, amounts: Env, players: Env | None, span: Span) -> Walker:
        if self.phase is Phase.START:
            raise Fault(problems.BAD_START, "`start` cannot pay a reward", "pay it in the first state")
        amount = amounts[0]
        if type(amount) is int and type(self.reward or 0) is int and -EXACT_IN_FLOATS < amount < EXACT_IN_FLOATS:
            self.reward = amount + (self.reward or 0)
        else:
            self.reward = paid(self.reward, amount)
        return self

    def end(self, span: Span) -> None:
        if self.phase is not BEFORE_CHOICE or self.reward is not None:
            self.goto(END, (), span)

    def goto(self, rule: Rule, arguments: Env, span: Span) -> None:
        if rule.is_state:
            if self.phase is BEFORE_CHOICE:
                self._go_without_choice()
            try:
                self.outcomes += self.choice, self.number(rule, arguments), self.probability, self.reward or 0
            except Fault as fault:
                raise fault.at(span) from None
        elif self.phase is BEFORE_CHOICE:
            self.tail = rule, arguments, span
        elif rule.spreads and self._shares(rule):
            self._call_shared(rule, arguments, span)
        else:
            try:
                rule.run(arguments, self)
            except GdlError as error:
                if wants_calls(error):
                    add_notes(error, in_call(rule.name, arguments, span))
                raise

    def _shares(self, rule: Rule) -> bool:
        self.calls_left -= 1
        rule.is_shared |= self.calls_left < 0
        return rule.is_shared or self.recording

    def _call_shared(self, rule: Rule, arguments: Env, span: Span) -> None:
        probability, reward = self.probability, self.reward or 0
        if self.recording:
            self.outcomes += span, (rule, arguments), probability, reward
            return
        try:
            for (state, more), odds in self.sharing.outcomes(rule, arguments, span).items():
                self.outcomes += self.choice, state, times(probability, odds), plus(reward, more) if reward else more
        except Fault as fault:
            raise fault.at(span) from None

    def _record(self, rule: Rule, arguments: Env) -> list[Any]:
        """The outcomes of a node as far as its own calls, each of which has its span in place of a choice."""
        outer, self.outcomes = self.outcomes, []
        self.recording, self.probability, self.reward = True, 1, None
        try:
            rule.run(arguments, self)
            return self.outcomes
        finally:
            self.outcomes, self.recording = outer, False

    def move(self, move: Move, env: Env) -> None:
        if move.is_lottery:
            if self.phase is BEFORE_CHOICE:
                self._go_without_choice()
            options, probability, reward = move.options(env), self.probability, self.reward
            for (branch, inner, _), odds in zip(options, move.odds(options), strict=True):
                if odds:
                    self.probability, self.reward = (
                        odds if type(probability) is int else times(probability, odds),
                        reward,
                    )
                    branch.step(inner, self)
            return
        if self.phase is not BEFORE_CHOICE:
            raise self._misplaced_choice()
        options, reward = move.options(env), self.reward
        labels = [branch.labels[0](inner) for branch, inner, _ in options]
        move.check_distinct(labels, options, self.labels.quoted.__getitem__)
        self.phase, self.has_chosen = Phase.CHOSEN, True
        for (branch, inner, _), label in zip(options, labels, strict=True):
            self.probability, self.reward = 1, reward
            self._begin(label)
            branch.step(inner, self)

    def _begin(self, label: int) -> None:
        self.choice, self.calls_left = len(self.choices), MOST_IN_PLACE
        self.choices += self.state, label

    def _go_without_choice(self) -> None:
        self.phase = Phase.WITHOUT_CHOICE
        self.without_choice.setdefault(self.rule, self.arguments)
        self._begin(self.labels.code(NEXT))

    def _misplaced_choice(self) -> Fault:
        if self.phase is Phase.START:
            return Fault(problems.BAD_START, "`start` cannot make a decision", "put the `choose` in a `state`")
        state = brief_call(self.rule.name, self.arguments)
        if self.phase is Phase.CHOSEN:
            message = f"this is a second `choose` in one step from `{state}`"
            return Fault(problems.SECOND_CHOOSE, message, "make this decision a `state`, or join the two into one")
        message = f"chance comes before this `choose` in the state `{state}`"
        return Fault(problems.CHANCE_BEFORE_CHOOSE, message, "make the decision a `state`, and the lottery a `node`")
