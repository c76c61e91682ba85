"""Running steps, on single values or columns alike. Each kind of model says what its calls, moves and ends record."""

from __future__ import annotations

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from gdl.builder import problems
from gdl.builder.amounts import amount, times
from gdl.builder.blocks import bound, sides_of
from gdl.builder.columns.kinds import MAX_CELLS, Array, Unfit, take, take_env, take_one
from gdl.builder.columns.operations import apply
from gdl.builder.columns.rows import by_distinct, concatenate
from gdl.builder.graph.calls import Calls
from gdl.builder.graph.records import Records
from gdl.builder.limits import Fault, add_notes, wants_calls
from gdl.builder.moves import Move
from gdl.builder.picks import WrittenOut, movers_of
from gdl.builder.program import Program
from gdl.builder.rules import Rule
from gdl.builder.step_checking import MoveNode
from gdl.builder.values import Env, Value, Values, brief_call, in_call, weight
from gdl.diagnostics import GdlError, Span
from gdl.syntax import nodes

DEEPEST_ON_COLUMNS = 200
LONG_LOTTERY, LONG_DECISION = 18, 64
"""A move on single values goes over to columns if its loops make so many branches."""


class Phase(Enum):
    CALLED = auto()
    """No choice is made yet, so the source is a vertex. In the other phases it is a choice."""
    CHOSEN = auto()
    WITHOUT_CHOICE = auto()
    START = auto()


class Inlined(NamedTuple):
    """A call that is evaluated in place."""

    rule: Rule
    arguments: Values
    span: Span
    caller: Inlined | None
    landmark: tuple[Rule, Values] | None
    """An earlier call, moved up whenever the depth doubles. A cycle must come back to it (Brent's method)."""


class Front:
    """Rows that have come the same way through the rules, and what they have met since their source."""

    __slots__ = ("call", "depth", "phase", "probability", "rewards", "shown", "size", "source", "spread")

    def __init__(self, size: int, source: Value, phase: Phase) -> None:
        self.size, self.source, self.phase = size, source, phase
        """The size is 0 on single values, and the source is then a number in place of an array."""
        self.probability: Value = 1
        self.rewards: Values | None = None
        self.shown: Value = 0
        self.call: Inlined | None = None
        self.depth = 0
        """How many calls are evaluated in place. They are listed only on single values, which explain errors."""
        self.spread = 1
        """Into how many branches nested lotteries have split the choice."""

    def take(self, rows: Array | None = None) -> Front:
        """A copy of those rows, or of all."""
        if rows is None:
            part = Front(self.size, self.source, self.phase)
            part.probability, part.rewards, part.shown = self.probability, self.rewards, self.shown
        else:
            part = Front(len(rows), self.source[rows], self.phase)
            part.probability, part.shown = take_one(self.probability, rows), take_one(self.shown, rows)
            part.rewards = self.rewards and take(self.rewards, rows)
        part.call, part.depth, part.spread = self.call, self.depth, self.spread
        return part


Task = tuple[nodes.Step, Env, Front]
METHODS: dict[type, str] = {
    nodes.If: "_if",
    nodes.LetStep: "_let",
    nodes.Reward: "_reward",
    nodes.Cost: "_reward",
    nodes.Pay: "_pay",
    nodes.End: "end",
    nodes.Goto: "goto",
    nodes.Show: "show",
    nodes.Chance: "lottery",
    nodes.Choose: "decide",
    nodes.Decision: "decide",
    nodes.Together: "decide",
    nodes.Pick: "_pick",
}
"""By name: bound methods would tie a walk into a cycle, and its arrays would outlive the model."""


class Walk(ABC):
    """Steps wait on a stack, so that no depth of nesting or of calls makes Python recurse."""

    def __init__(self, program: Program) -> None:
        self.program, self.meter = program, program.meter
        self.pending: list[Task] = []
        self.failing: Front | None = None
        self.may_widen = self.has_widened = False

    @abstractmethod
    def end(self, step: nodes.End | nodes.Pay, env: Env, front: Front) -> None: ...

    @abstractmethod
    def goto(self, step: nodes.Goto, env: Env, front: Front) -> None: ...

    def decide(self, step: nodes.Choose | nodes.Decision | nodes.Together, env: Env, front: Front) -> None:
        raise NotImplementedError

    def show(self, step: nodes.Show, env: Env, front: Front) -> None:
        raise NotImplementedError

    def lottery(self, step: nodes.Chance, env: Env, front: Front) -> None:
        """Split the rows among the lottery's branches, with no vertex for it."""
        move = self.move(step, env, front)
        branches = move.branches(labelled=False)
        spread = front.spread * (len(branches) if move.is_even else move.pairs.size // front.size)
        for branch in reversed(branches):
            part = front.take(branch.rows)
            part.probability, part.spread = times(part.probability, branch.probability), spread
            self.pending.append((branch.step, branch.env, part))

    def run(self) -> None:
        """Take the pending steps, and all that follow from them."""
        pending = self.pending
        while pending:
            step, env, front = pending.pop()
            try:
                getattr(self, METHODS[type(step)])(step, env, front)
            except Fault as fault:
                self.failed(fault.at(step.span), step, front)
            except GdlError as error:
                self.failed(error, step, front)

    def failed(self, error: GdlError, step: nodes.Step, front: Front) -> None:
        """Raise an error, with the calls that it happened in."""
        self.failing, call = front, front.call
        while call and wants_calls(error):
            add_notes(error, in_call(call.rule.name, call.arguments, call.span))
            call = call.caller
        raise error from None

    def move(self, step: MoveNode, env: Env, front: Front) -> Move:
        """The move at a front, which it may turn into columns of one row."""
        move = Move(self.program, step, env, front.size)
        long = LONG_LOTTERY if type(step) is nodes.Chance else LONG_DECISION
        if front.size or not self.may_widen or len(move.entries) < long + 2 * len(step.block):
            return move
        self._widen(front)
        return Move(self.program, step, env, 1)

    def _widen(self, front: Front) -> None:
        self.has_widened, front.size, front.source = True, 1, np.array([front.source])

    def _pick(self, step: nodes.Pick, env: Env, front: Front) -> None:
        movers, known = movers_of(self.program, step, env), self.program.picks
        key = id(step), len(movers)
        if key not in known:
            known[key] = WrittenOut(self.program, step, len(movers))
        env, count = known[key].enter(movers, env)
        self.combine(known[key], env, count, front)

    def combine(self, pick: WrittenOut, env: Env, count: Value, front: Front) -> None:
        """Go on with the `count` combinations of a `pick`."""
        if not front.size and self.may_widen and count >= LONG_DECISION:
            self._widen(front)
        self.pending.append((pick.together, env, front))

    def movers(self, step: nodes.Decision | nodes.Together, env: Env) -> Values:
        """The numbers of the players who make a decision."""
        program = self.program
        if isinstance(step, nodes.Together):
            return program.players.distinct(program.values(step.players, env))
        return (by_distinct(program.players.number, [program.value(step.player, env)]),)

    def inline(self, rule: Rule, arguments: Values, span: Span, front: Front) -> None:
        front.depth += 1
        if not front.size:
            self._list_call(rule, arguments, span, front)
        elif front.depth > DEEPEST_ON_COLUMNS:
            raise Unfit
        assert rule.step
        self.pending.append((rule.step, rule.env(arguments), front))

    def _list_call(self, rule: Rule, arguments: Values, span: Span, front: Front) -> None:
        if front.depth > self.meter.max_depth:
            raise self.meter.too_deep(span)
        landmark = front.call and front.call.landmark
        if (rule, arguments) == landmark:
            raise self.endless(rule, arguments, span)
        self.meter.spend(3 + sum(map(weight, arguments)), span)
        is_power_of_two = front.depth.bit_count() == 1
        front.call = Inlined(rule, arguments, span, front.call, (rule, arguments) if is_power_of_two else landmark)

    def endless(self, rule: Rule, arguments: Values, span: Span | None) -> GdlError:
        message = f"`{brief_call(rule.name, arguments)}` leads back to itself with no state between"
        return problems.ENDLESS_CALL.error(span, message, f"make `{rule.name}` a `state`, or count down in an argument")

    def _if(self, step: nodes.If, env: Env, front: Front) -> None:
        sides = sides_of(self.program.value(step.condition, env), step.condition.span)
        if isinstance(sides, bool):
            self.pending.append((step.then if sides else step.otherwise, env, front))
        else:
            for following, rows in (step.otherwise, sides[1]), (step.then, sides[0]):
                self.pending.append((following, take_env(env, rows), front.take(rows)))

    def _let(self, step: nodes.LetStep, env: Env, front: Front) -> None:
        self.pending.append((step.step, bound(env, step.pattern, self.program.value(step.value, env)), front))

    def _reward(self, step: nodes.Reward | nodes.Cost, env: Env, front: Front) -> None:
        try:
            self.pay(step.amount, env, front, is_cost=type(step) is nodes.Cost)
        except Fault as fault:
            raise fault.at(step.amount.span) from None
        self.pending.append((step.step, env, front))

    def _pay(self, step: nodes.Pay, env: Env, front: Front) -> None:
        self.pay(step, env, front, is_cost=self.program.minimizes)
        self.end(step, env, front)

    def pay(self, node: nodes.Pay, env: Env, front: Front, is_cost: bool) -> None:
        if front.phase is Phase.START:
            raise Fault(problems.BAD_START, "`start` cannot pay a reward", "pay it in the first state")
        program = self.program
        named = node.players and program.values(node.players, env)
        paid = tuple(map(amount, program.players.shares(program.values(node.amounts, env), named)))
        if is_cost:
            paid = tuple([apply("-", 0, each) for each in paid])
        if len(paid) > 8:
            self.meter.hold(len(paid) * max(front.size, 1) // 8, node.span)
        if front.rewards:
            paid = tuple([apply("+", *both) for both in zip(front.rewards, paid, strict=True)])
        front.rewards = paid


class GraphWalk(Walk):
    """A walk that records the graph."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.calls = Calls(self.meter)
        self.reward_fields = [f"reward {player}" for player in range(program.players.count)]
        self.choices = Records("vertex", "position", "label")
        self.branches = Records("choice", "target", "probability", "shown", *self.reward_fields)
        self.records = [self.choices, self.branches]
        self.may_share = True
        """Whether lotteries may become inner vertices just to save room."""
        self._waiting = self.cells = 0
        """How many branches the last call on columns made."""
        self._nothing = (0,) * program.players.count
        self._arrivals: dict[tuple[Calls, Rule, int], list[tuple[Front, Values]]] = {}

    @abstractmethod
    def take_stock(self, calls: Calls, done: int) -> None:
        """Called now and then, when those calls are evaluated up to `done`. It refuses a graph that is too large."""

    @abstractmethod
    def finish_level(self, calls: Calls, done: int, levels: int) -> None:
        """Called when a level is evaluated. It stands for many `levels` if the search has looked ahead."""

    def trial(self, calls: Calls) -> tuple[GraphWalk, Calls]:
        """A walk for trying calls that may not be reached, and what it has in place of `calls`."""
        trial = type(self)(self.program)
        trial.may_share = False
        return trial, trial.calls

    @abstractmethod
    def explain(self, error: GdlError, calls: Calls, vertex: int) -> GdlError:
        """Add to an error the call that it happened in, and how play gets there."""

    def expand(self, rule: Rule, vertex: Value, arguments: Values, size: int) -> None:
        """Evaluate one call, or `size` calls on columns."""
        self.meter.renew()
        self.pending.clear()
        self._arrivals.clear()
        self.cells, self._waiting, self.failing = 0, 0, None
        if rule.step:
            self.begin(rule, rule.env(arguments), Front(size, vertex, Phase.CALLED))
            self.run()
        for (calls, called, _), arrivals in self._arrivals.items():
            fronts, given = zip(*arrivals, strict=True)
            sizes = [front.size for front in fronts]
            columns = tuple([concatenate(each, sizes) for each in zip(*given, strict=True)])
            targets, start = calls.vertex(calls.number_all(called, columns, sum(sizes))), 0
            for front in fronts:
                self.arrive(front, targets[start : start + front.size])
                start += front.size

    def begin(self, rule: Rule, env: Env, front: Front) -> None:
        assert rule.step
        self.pending.append((rule.step, env, front))

    def choose(self, front: Front, position: Value, label: Value, phase: Phase = Phase.CHOSEN) -> None:
        """Give the front's vertices a choice, and go on from that."""
        front.source, front.phase = self.add_choices(front.size, front.source, position, label), phase

    def add_choices(self, size: int, vertex: Value, position: Value, label: Value) -> Value:
        first = self.choices.count
        self.choices.add(size, vertex, position, label)
        return np.arange(first, first + size, dtype=np.int32) if size else first

    def call(self, calls: Calls, rule: Rule, arguments: Values, front: Front) -> None:
        """End at the vertex of a call. Those on columns wait, so that they are all looked up at once."""
        if not front.size:
            self.arrive(front, calls.vertex(calls.number(rule, arguments)))
            return
        self._arrivals.setdefault((calls, rule, len(arguments)), []).append((front, arguments))
        self._waiting += front.size
        if self._waiting > MAX_CELLS:
            raise Unfit

    def arrive(self, front: Front, target: Value) -> None:
        rewards = front.rewards or self._nothing
        self.cells += front.size
        self.branches.add(front.size, front.source, target, front.probability, front.shown, *rewards)
