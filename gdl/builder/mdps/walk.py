"""What the steps of an MDP record. Its calls are its states; nodes and lotteries are written out in each choice.

A lottery is shared, as an inner vertex, where writing it out would be far larger. It is then a rule of its own,
whose parameters are the variables that it uses.
"""

from __future__ import annotations

import weakref
from typing import Any

import numpy as np

from gdl.builder import problems
from gdl.builder.columns.kinds import Array, any_column, take
from gdl.builder.columns.rows import codes_of, inverse
from gdl.builder.graph.calls import Calls
from gdl.builder.graph.explorer import Explorer
from gdl.builder.graph.order import topological_order
from gdl.builder.graph.walk import Front, GraphWalk, Phase
from gdl.builder.limits import Fault, add_notes
from gdl.builder.mdps.store import Store
from gdl.builder.moves import Branch, Move
from gdl.builder.program import Program
from gdl.builder.rules import END, Rule
from gdl.builder.values import Env, brief, brief_call, in_call
from gdl.diagnostics import GdlError, Note
from gdl.model.arrays import starts_of
from gdl.model.outcomes import Branches, Flattener
from gdl.syntax import nodes
from gdl.text import counted

NEXT = "next"
SMALL_MODEL = 20_000
"""Up to so many transitions, a lottery is written out however many choices lead to it."""
WIDEST_SPREAD = 64
"""A lottery is shared if those before it have split its choice into so many branches."""
FEW_LOTTERIES = 2_000
"""But the first so many are written out however they nest."""
BRANCHES_IN_A_FLUSH = 1 << 16
STEPS_SHOWN = 8


class StateWalk(GraphWalk):
    decision = "`choose`"
    """What messages call a decision."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self.store = Store(program.exact, (program.players.count,) if program.players.names else ())
        self.has_chosen = False
        self.without_choice: dict[Rule, int] = {}
        """A state of each rule that takes a step without a `choose`."""
        self._rule, self._start, self._start_count = END, END, 0
        self._lottery_rules: dict[int, Rule] = {}
        self._shared: set[int] = set()
        self._written_out = 0
        self._depth = self._deepest = 0
        """How deep the calls of nodes are at this level of shared lotteries, and at the next."""
        self._opening: Front | None = None
        """The front that evaluates a shared lottery, which must not share it again."""
        self._tried: dict[int, int] = {}
        """The most rows at which each lottery was found not to be worth sharing."""
        self._clear_lotteries()

    def _clear_lotteries(self) -> None:
        self.lotteries, self.lottery_store = (
            Calls(self.meter, inner=True),
            Store(self.store.exact, self.store.reward_shape),
        )
        self._lottery_explorer = Explorer(weakref.proxy(self), self.lotteries)  # no cycle keeps the arrays

    def start(self, node: nodes.Start) -> tuple[Array, Array]:
        """The first states, and their probabilities."""
        self._start = Rule("start", node.span, node.step)
        self.lotteries.number(self._start, ())
        self._explore_lotteries()
        rows, row_of = self._ordered_lotteries()
        flattener = Flattener(stored=rows, states=len(self.calls), choices=0, mean_rewards=False)
        first = flattener.outcomes(row_of[:1]) if len(row_of) > 1 else rows
        if first.reward.any() or (END, ()) in self.calls.rows(0, len(self.calls) if len(row_of) > 1 else 0):
            raise problems.BAD_START.error(node.span, "`start` cannot pay or end", "do that in the first state")
        self._start_count = len(self.calls)
        self._clear_lotteries()
        return first.target, first.probability

    # Steps

    def begin(self, rule: Rule, env: Env, front: Front) -> None:
        self._rule = rule
        if not rule.is_state:
            self.choose(front, 0, 0, Phase.START if rule is self._start else Phase.CHOSEN)
            self._opening = front
        super().begin(rule, env, front)

    def end(self, step: nodes.End | nodes.Pay, env: Env, front: Front) -> None:
        if front.phase is Phase.START:
            raise Fault(problems.BAD_START, "`start` must lead to a state", "name one, or write a lottery over states")
        if front.phase is Phase.CALLED:
            if not front.rewards:
                return
            self.choose(front, 0, self.program.labels.code(NEXT))
        self.call(self.calls, END, (), front)

    def goto(self, step: nodes.Goto, env: Env, front: Front) -> None:
        rule, arguments = self.program.rule(step.target), self.program.values(step.target.arguments, env)
        if rule.is_state:
            self.go_without_choice(front)
            self.call(self.calls, rule, arguments, front)
        else:
            self.inline(rule, arguments, step.span, front)

    def decide(self, step: Any, env: Env, front: Front) -> None:
        if front.phase is not Phase.CALLED:
            raise self._misplaced_choice(front.phase)
        self.has_chosen, tasks = True, []
        for branch in self.options(step, env, front):
            part = front.take(branch.rows)
            self.choose(part, branch.position, branch.label)
            tasks.append((branch.step, branch.env, part))
        self.pending += reversed(tasks)

    def options(self, step: Any, env: Env, front: Front) -> list[Branch]:
        """What can be done at a decision."""
        return self.move(step, env, front).branches()

    def go_without_choice(self, front: Front) -> None:
        if front.phase is Phase.CALLED:
            self.without_choice.setdefault(self._rule, int(front.source[0]) if front.size else front.source)
            self.choose(front, 0, self.program.labels.code(NEXT), Phase.WITHOUT_CHOICE)

    def _misplaced_choice(self, phase: Phase) -> Fault:
        if phase is Phase.START:
            return Fault(problems.BAD_START, "`start` cannot make a decision", f"put the {self.decision} in a `state`")
        if phase is Phase.CHOSEN:
            message = f"this is a second {self.decision} in one step"
            return Fault(problems.SECOND_CHOOSE, message, "make this decision a `state`, or join the two into one")
        message = f"chance comes before this {self.decision} in the state `{self._rule.name}`"
        return Fault(problems.CHANCE_BEFORE_CHOOSE, message, "make the decision a `state`, and the lottery a `node`")

    # Sharing

    def lottery(self, step: nodes.Chance, env: Env, front: Front) -> None:
        self.go_without_choice(front)
        is_nested = front.spread >= WIDEST_SPREAD and self._written_out >= FEW_LOTTERIES
        if front is self._opening or not (is_nested or self._is_worth_sharing(step, env, front)):
            self._written_out += front.size or 1
            super().lottery(step, env, front)
            return
        rule = self._lottery_rule(step, env)
        self._deepest = max(self._deepest, self._depth + front.depth)
        self.call(self.lotteries, rule, tuple([env[id(each)] for each in rule.parameters]), front)

    def _lottery_rule(self, step: nodes.Chance, env: Env) -> Rule:
        if id(step) not in self._lottery_rules:
            definitions = map(self.program.names.definition, nodes.walk(step))
            used = {id(each): each for each in definitions if isinstance(each, nodes.Name) and id(each) in env}
            holders = (rule for rule in self.program.rules.values() if rule.step and _holds(rule.step, step))
            name = next(holders, self._start).name
            self._lottery_rules[id(step)] = Rule(name, step.span, step, tuple(used.values()))
        return self._lottery_rules[id(step)]

    def _is_worth_sharing(self, step: nodes.Chance, env: Env, front: Front) -> bool:
        """Whether that would halve what is stored. Once it would, the lottery stays shared."""
        if id(step) in self._shared:
            return True
        size = front.size
        if not self.may_share or size < 4 or size <= 2 * self._tried.get(id(step), 0):
            return False
        variables = self._lottery_rule(step, env).parameters
        arguments = [env[id(each)] for each in variables]
        example = codes_of(arguments)[1] if any_column(arguments) else np.zeros(1, np.int64)
        if 2 * len(example) < size:
            own = dict(zip(map(id, variables), take(arguments, example), strict=True))
            once = Move(self.program, step, own, len(example)).pairs.size
            written_out = once * size // len(example)
            if 2 * (size + once) <= written_out:
                if self.size + written_out > SMALL_MODEL:
                    self._shared.add(id(step))
                return id(step) in self._shared
        self._tried[id(step)] = size
        return False

    def trial(self, calls: Calls) -> tuple[GraphWalk, Calls]:
        if calls is self.calls:
            return super().trial(calls)
        trial = type(self)(self.program)
        trial.may_share, trial._written_out = False, self._written_out
        trial._lottery_rules, trial._shared = self._lottery_rules, self._shared
        return trial, trial.lotteries

    def _explore_lotteries(self) -> None:
        self._lottery_explorer.explore()
        self._depth = self._deepest = 0
        self.flush(self.lotteries, len(self.lotteries))

    def _ordered_lotteries(self) -> tuple[Branches, Array]:
        """The shared lotteries, numbered as an `Mdp` needs them, and the new number of each."""
        rows = self.lottery_store.branches()
        is_shared = rows.target < 0
        order, _, cycle = topological_order(starts_of(is_shared)[rows.start], ~rows.target[is_shared])
        if cycle:
            rule, _ = self.lotteries[min(cycle)]
            raise self.explain(self.endless(rule, (), rule.span), self.lotteries, min(cycle))
        number = inverse(order[::-1])
        return rows._replace(target=self._renumbered(rows.target, number)).rows(order[::-1]), number

    def _renumbered(self, target: Array, number: Array) -> Array:
        is_shared, target = target < 0, target.copy()
        target[is_shared] = len(self.calls) + number[~target[is_shared]]
        return target

    def lottery_rows(self) -> Branches:
        """The finished `branch_*` arrays: a row for each choice, and then one for each shared lottery."""
        self.flush(self.calls, len(self.calls))
        rows = self.store.branches()
        if not len(self.lotteries):
            return rows
        shared, number = self._ordered_lotteries()
        return Branches(
            np.concatenate([rows.start, shared.start[1:] + rows.start[-1]]),
            np.concatenate([self._renumbered(rows.target, number), shared.target]),
            np.concatenate([rows.probability, shared.probability]),
            np.concatenate([rows.reward, shared.reward]),
        )

    # Keeping count

    @property
    def size(self) -> int:
        """The transitions so far, before the latest are merged."""
        return len(self.store.branch_target) + len(self.lottery_store.branch_target) + self.branches.count

    def take_stock(self, calls: Calls, done: int) -> None:
        self.program.report(lambda: f"{counted(len(self.calls), 'state')}, {counted(self.size, 'transition')} so far")
        if self.branches.count > BRANCHES_IN_A_FLUSH or self.size > self.meter.max_size:
            self.flush(calls, done)
        if self.size > self.meter.max_size:
            raise self.explain(self.meter.too_large(calls[done - 1][0].span, "transitions"), calls, done - 1)

    def finish_level(self, calls: Calls, done: int, levels: int) -> None:
        if calls is self.lotteries:
            self._depth = self._deepest = self._depth + levels * (self._deepest - self._depth)
            if self._depth > self.meter.max_depth:
                raise self.explain(self.meter.too_deep(calls[done - 1][0].span), calls, done - 1)
        elif self._lottery_explorer.done < len(self.lotteries):
            self.flush(calls, done)
            self._explore_lotteries()

    def flush(self, calls: Calls, done: int) -> None:
        try:
            (self.store if calls is self.calls else self.lottery_store).file(self, done)
        except Fault as fault:
            raise fault.at(self.program.file.span) from None

    def choice_name(self, state: int, label: int) -> str:
        return self.program.labels.plain[label]

    def explain(self, error: GdlError, calls: Calls, vertex: int) -> GdlError:
        front, labels = self.failing, self.choices.array("label")
        self.flush(calls, len(calls))
        rule, arguments = calls[vertex]
        if calls is self.calls:
            note = in_call(rule.name, arguments, rule.span)
            if front and front.phase is Phase.CHOSEN:
                note = Note(f"{note.text}, taking `{self.choice_name(vertex, labels.item(front.source))}`", note.span)
            add_notes(error, note)
        elif arguments:
            given = zip(rule.parameters, arguments, strict=True)
            values = [f"`{parameter.name}` is {brief(value)}" for parameter, value in given]
            add_notes(error, Note(f"in a lottery of `{rule.name}`, where {' and '.join(values)}", rule.span))
        steps: list[str] = []
        vertex = calls.vertex(vertex)
        for _ in range(4 * STEPS_SHOWN):
            if 0 <= vertex < self._start_count or len(steps) == STEPS_SHOWN:
                break
            state, lottery = self.store.first_into(vertex), self.lottery_store.first_into(vertex)
            if state and (not lottery or vertex < 0 or state[0] < vertex):
                vertex, label = state
                rule, arguments = self.calls[vertex]
                steps.append(f"`{self.choice_name(vertex, label)}` at `{brief_call(rule.name, arguments)}`")
            elif lottery:
                vertex = ~lottery[0]
        if steps:
            add_notes(error, Note("after " + ", ".join(["…"] * (not 0 <= vertex < self._start_count) + steps[::-1])))
        return error


def _holds(outer: nodes.Node, inner: nodes.Node) -> bool:
    return outer.span.start <= inner.span.start < outer.span.end
