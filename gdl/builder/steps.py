"""Steps compiled to closures. What a step does to a model is left to the `Way` that it is run on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Self

import attrs

from gdl.builder import blocks, problems
from gdl.builder.blocks import Evaluate, Gather, Rows
from gdl.builder.checking import Move as MoveNode
from gdl.builder.checking import is_rest
from gdl.builder.columns import Array, any_column, by_distinct, take
from gdl.builder.expressions import Code, Compiler, constant, once, tupled, uses_of
from gdl.builder.labels import Labels
from gdl.builder.limits import Fault, Meter
from gdl.builder.resolution import names_in
from gdl.builder.values import FALSE, REST, TRUE, Env, Value, number
from gdl.diagnostics import Diagnostic, GdlError, Span
from gdl.model.lottery import checked_lottery
from gdl.syntax import nodes

Step = Callable[[Env, Any], None]
Values = Callable[[Env], Env]
Odds = Sequence[int | Fraction]
LOTTERIES_KEPT = 4096


class Way:
    """One way through a rule: an edge of a game, a path to an MDP's next state, or a policy's choice."""

    __slots__ = ()

    def pay(self, amounts: Env, players: Env | None, span: Span) -> Way:
        raise NotImplementedError

    def show(self, label: int, audience: Env | None) -> Way:
        raise NotImplementedError

    def end(self, span: Span) -> None:
        raise NotImplementedError

    def goto(self, rule: Rule, arguments: Env, span: Span) -> None:
        raise NotImplementedError

    def move(self, move: Move, env: Env) -> None:
        raise NotImplementedError

    def pick(self, label: int, span: Span) -> None:
        """End a policy's step with an action."""
        raise NotImplementedError

    def take(self, rows: Array) -> Self:
        """This way for some of its rows, if it runs on columns."""
        raise NotImplementedError


@attrs.define(eq=False)
class Rule:
    """A node or state. A state of a table, and `end`, are rules with nothing in them."""

    name: str
    span: Span | None = None
    is_state: bool = True
    parameters: tuple[str, ...] = ()
    run: Step = lambda env, way: None
    spreads: bool = False
    """Whether it holds a lottery or calls a node, so that the ways through it can multiply."""
    is_shared: bool = False
    """Whether an MDP evaluates each distinct call of this node once, and not in place."""


@attrs.define(eq=False)
class Branch:
    node: nodes.Branch
    labels: list[Evaluate]
    probability: Evaluate | None
    step: Step


Option = tuple[Branch, Env, Any]
"""A branch, the variables that it sees, and its `Rows` if those are columns."""


@attrs.define(eq=False)
class Move:
    node: MoveNode
    gather: Gather
    players: Values
    seen_by: Values | None
    knows: Values | None
    meter: Meter
    warn: Callable[[Diagnostic], object]
    is_lottery: bool
    _lotteries: dict[Env, tuple[Odds, list[Diagnostic]]] = attrs.Factory(dict)
    _last: tuple[Env, tuple[Odds, list[Diagnostic]]] = ((), ((), []))

    def options(self, env: Env, rows: Rows | None = None) -> list[Option]:
        options: list[Option] = []
        self.gather(env, rows, options)
        if not options:
            raise self.no_branch()
        self.meter.spend(2 * len(options), self.node.span)
        return options

    def no_branch(self) -> GdlError:
        fix = "make sure that its `for` and `if` leave one, or end the play before it"
        return problems.NO_BRANCH.error(self.node.span, "this move has no branch", fix)

    def odds(self, options: Sequence[Option]) -> Odds:
        return self.settle(tuple([branch.probability and branch.probability(env) for branch, env, _ in options]))

    def settle(self, written: Env) -> Odds:
        """Exact probabilities from those written, which are None in a `uniform`."""
        if written != self._last[0]:
            found = self._lotteries.get(written)
            if found is None:
                if len(self._lotteries) > LOTTERIES_KEPT:
                    self._lotteries.clear()
                given: list[Diagnostic] = []
                found = self._lotteries[written] = self._settle(written, given.append), given
            self._last = written, found
        odds, warnings = self._last[1]
        for warning in warnings:
            self.warn(warning)
        return odds

    def _settle(self, written: Env, warn: Callable[[Diagnostic], object]) -> Odds:
        if written[0] is None:
            return [Fraction(1, len(written))] * len(written)
        given = written[:-1] if written[-1] is REST else written
        if any(value is REST for value in given):
            raise Fault(problems.MISPLACED_REST, "only the last probability can be `_`", "put it after the loop")
        numbers = [number(value) for value in given]
        try:
            if len(given) < len(written):
                numbers.append(1 - sum(numbers))
            checked = checked_lottery(numbers, self.node.span, warn)
        except OverflowError:
            checked = checked_lottery([Fraction(each) for each in numbers], self.node.span, warn)
        return [Fraction(p) if isinstance(p, float) else p for p in checked]

    def check_distinct(self, labels: Sequence[Any], options: Sequence[Option], text: Callable[[Any], str]) -> None:
        if len(set(labels)) < len(labels):
            first: dict[Any, int] = {}
            position = next(k for k, label in enumerate(labels) if first.setdefault(label, k) != k)
            message = f"this move has two branches labelled `{text(labels[position])}`"
            fix = "give each its own label; in a loop, show the variable, as in `bid(x)`"
            raise problems.REPEATED_LABEL.error(options[position][0].node.span, message, fix)


class StepCompiler:
    def __init__(self, expressions: Compiler, labels: Labels, warn: Callable[[Diagnostic], object]) -> None:
        self.expressions, self.labels, self.warn = expressions, labels, warn
        self.rules: dict[str, Rule] = {}
        self.in_policy = False

    def values(self, expressions: Sequence[nodes.Expression], depth: int) -> Values:
        codes = self.expressions.each(expressions, depth)
        return once(Code(tupled(codes), uses_of(codes))).run

    def optional(self, expressions: Sequence[nodes.Expression] | None, depth: int) -> Values | None:
        return None if expressions is None else self.values(expressions, depth)

    def label(self, node: nodes.Label, depth: int) -> Evaluate:
        """A closure that gives a label's code."""
        code, word = self.labels.code, node.word
        if self.expressions.names.definition(node):
            variable = self.expressions.variable(node).run
            values, encode = (lambda env: (variable(env),)), self.labels.of_value
        elif node.arguments:
            values, encode = self.values(node.arguments, depth), lambda *arguments: code(word, arguments)
        else:
            return constant(code(word)).run
        known: dict[Env, int] = {}

        def run(env: Env) -> Value:
            given = values(env)
            found = known.get(given)
            if found is None:
                try:
                    found = by_distinct(encode, given)
                except Fault as fault:
                    raise fault.at(node.span) from None
                if len(known) < LOTTERIES_KEPT and not any_column(given):
                    known[given] = found
            return found

        return run

    def step(self, node: nodes.Step, depth: int) -> Step:
        span = node.span
        match node:
            case nodes.Pay():
                return self.pay(node, depth, lambda env, way: way.end(span))
            case nodes.Reward():
                return self.pay(node.amount, depth, self.step(node.step, depth))
            case nodes.Goto() | nodes.End() if self.in_policy:
                action = self.label(getattr(node, "target", None) or nodes.Label(span, "end", False), depth)
                return lambda env, way: way.pick(action(env), span)
            case nodes.End():
                return lambda env, way: way.end(span)
            case nodes.Goto(target=target):
                rule = self.rules.get(target.word) or Rule(target.word, span)
                arguments = self.values(target.arguments, depth)
                return lambda env, way: way.goto(rule, arguments(env), span)
            case nodes.If():
                return self.conditional(node, depth)
            case nodes.LetStep():
                value, unpack = self.expressions.compile(node.value, depth).run, blocks.unpacker(node.pattern)
                then = self.step(node.step, self.expressions.bind(names_in(node.pattern), depth))
                return lambda env, way: then(env + unpack(value(env)), way)
            case nodes.Show():
                return self.show(node, depth)
        return self.move(node, depth)

    def pay(self, node: nodes.Pay, depth: int, then: Step) -> Step:
        amounts, players, span = self.values(node.amounts, depth), self.optional(node.players, depth), node.span

        def run(env: Env, way: Way) -> None:
            try:
                way = way.pay(amounts(env), players(env) if players else None, span)
            except Fault as fault:
                raise fault.at(span) from None
            then(env, way)

        return run

    def show(self, node: nodes.Show, depth: int) -> Step:
        label, audience = self.label(node.label, depth), self.optional(node.seen_by, depth)
        then = self.step(node.step, depth)

        def run(env: Env, way: Way) -> None:
            try:
                way = way.show(label(env), audience(env) if audience else None)
            except Fault as fault:
                raise fault.at(node.span) from None
            then(env, way)

        return run

    def conditional(self, node: nodes.If, depth: int) -> Step:
        condition = self.expressions.compile(node.condition, depth).run
        then, otherwise = self.step(node.then, depth), self.step(node.otherwise, depth)

        def run(env: Env, way: Way) -> None:
            value = condition(env)
            sides = False if value is FALSE else value is TRUE or blocks.sides_of(value, node.condition.span)
            if sides is True:
                then(env, way)
            elif sides is False:
                otherwise(env, way)
            else:
                then(take(env, sides[0]), way.take(sides[0]))
                otherwise(take(env, sides[1]), way.take(sides[1]))

        return run

    def move(self, node: MoveNode, depth: int) -> Step:
        players = [node.player] if isinstance(node, nodes.Decision) else getattr(node, "players", ())
        move = Move(
            node,
            self.block(node.block, depth, self.branch),
            self.values(players, depth),
            self.optional(getattr(node, "seen_by", None), depth),
            self.optional(getattr(node, "knows", None), depth),
            self.expressions.meter,
            self.warn,
            isinstance(node, nodes.Chance),
        )

        def run(env: Env, way: Way) -> None:
            try:
                way.move(move, env)
            except Fault as fault:
                raise fault.at(node.span) from None

        return run

    def branch(self, node: nodes.Branch, depth: int) -> Branch:
        probability = None
        if node.probability:
            rest = is_rest(node.probability)
            probability = (constant(REST) if rest else self.expressions.compile(node.probability, depth)).run
        labels = [self.label(label, depth) for label in node.labels]
        return Branch(node, labels, probability, self.step(node.step, depth))

    def block(self, block: nodes.Block, depth: int, leaf: Callable[[nodes.Branch, int], object]) -> Gather:
        """A closure that lists what `leaf` makes of each branch, with the variables that it sees."""
        parts: list[Gather] = []
        for position, item in enumerate(block):
            if isinstance(item, nodes.Branch):
                parts.append(_offer(leaf(item, depth)))
            elif isinstance(item, nodes.For):
                wrap, inside, _ = self.expressions.loops(item, depth)
                parts.append(wrap(self.block(item.block, inside, leaf)))
            elif isinstance(item, nodes.When):
                condition = self.expressions.compile(item.condition, depth).run
                parts.append(blocks.when(condition, item.condition.span, self.block(item.block, depth, leaf)))
            else:
                value = self.expressions.compile(item.value, depth).run
                rest = self.block(block[position + 1 :], self.expressions.bind(names_in(item.pattern), depth), leaf)
                parts.append(blocks.let(value, blocks.unpacker(item.pattern), rest))
                break
        return blocks.in_turn(parts)


def _offer(branch: object) -> Gather:
    return lambda env, rows, out: out.append((branch, env, rows))
