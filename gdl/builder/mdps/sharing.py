"""The outcomes of nested nodes, with each distinct call evaluated once.

A call takes over the outcomes of those it calls while they are few. Longer lists stay where they are, and
probability is passed down to them when an action needs it. Either way alone is quadratic on some long chain.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable
from typing import Any

from gdl.builder import problems
from gdl.builder.limits import CALLS_SHOWN, Meter, add_notes, wants_calls
from gdl.builder.mdps.amounts import times
from gdl.builder.operations import plus
from gdl.builder.steps import Rule
from gdl.builder.values import Env, Value, brief_call, in_call, weight
from gdl.diagnostics import GdlError, Span

FEW = 8
CALLS_KEPT = 1 << 18
Outcomes = dict[tuple[Any, Value], Value]
"""The probability of each pair of a target (a state's number or a `_Call`) and a reward."""


class _Call:
    __slots__ = ("arguments", "done", "finished", "outcomes", "recorded", "rule", "span")
    outcomes: Outcomes

    def __init__(self, rule: Rule, arguments: Env, span: Span) -> None:
        self.rule, self.arguments, self.span = rule, arguments, span
        self.recorded: list[Any] = []
        self.done = 0
        self.finished = 0
        """When it was finished, which is after all that it calls; 0 until then."""


class Sharing:
    def __init__(self, record: Callable[[Rule, Env], list[Any]], meter: Meter) -> None:
        self.record, self.meter = record, meter
        self.calls: dict[tuple[Rule, Env], _Call] = {}
        self.clock = 0

    def outcomes(self, rule: Rule, arguments: Env, span: Span) -> Outcomes:
        """A call's outcomes, whose targets are all states."""
        if (rule, arguments) not in self.calls:
            if len(self.calls) > CALLS_KEPT:
                self.calls.clear()
            stack: list[_Call] = []
            try:
                self._explore(stack, rule, arguments, span)
            except GdlError as error:
                for each in stack[: -CALLS_SHOWN - 1 : -1]:
                    if wants_calls(error):
                        add_notes(error, in_call(each.rule.name, each.arguments, each.span))
                raise
        call = self.calls[rule, arguments]
        self.meter.spend(len(call.outcomes), span)
        if any(type(target) is _Call for target, _ in call.outcomes):
            call.outcomes = self._passed_down(call)
        return call.outcomes

    @staticmethod
    def endless(rule: Rule, arguments: Env, span: Span) -> GdlError:
        message = f"`{brief_call(rule.name, arguments)}` leads back to itself with no state between"
        return problems.ENDLESS_CALL.error(span, message, f"make `{rule.name}` a `state`, or count down in an argument")

    def _enter(self, stack: list[_Call], rule: Rule, arguments: Env, span: Span) -> None:
        if len(stack) >= self.meter.max_depth:
            raise self.meter.too_deep(span)
        self.meter.spend(10 + sum(map(weight, arguments)), span)
        stack.append(call := _Call(rule, arguments, span))
        self.calls[rule, arguments] = call
        call.recorded = self.record(rule, arguments)

    def _explore(self, stack: list[_Call], rule: Rule, arguments: Env, span: Span) -> None:
        self._enter(stack, rule, arguments, span)
        while stack:
            call = stack[-1]
            if call.done == len(call.recorded):
                self._finish(call)
                stack.pop()
                continue
            span, target = call.recorded[call.done : call.done + 2]
            call.done += 4
            if type(target) is tuple:
                if target not in self.calls:
                    self._enter(stack, target[0], target[1], span)
                elif not self.calls[target].finished:
                    raise self.endless(target[0], target[1], span)

    def _finish(self, call: _Call) -> None:
        flat, call.recorded, call.outcomes = call.recorded, [], {}
        for target, probability, reward in zip(flat[1::4], flat[2::4], flat[3::4], strict=True):
            called = self.calls[target] if type(target) is tuple else target
            few = type(called) is _Call and len(called.outcomes) <= FEW
            for (further, more), odds in (called.outcomes if few else {(called, 0): 1}).items():
                self._add(call.outcomes, (further, _sum(reward, more)), times(probability, odds), call.span)
        self.clock += 1
        call.finished = self.clock

    def _passed_down(self, root: _Call) -> Outcomes:
        outcomes: Outcomes = {}
        arriving: dict[_Call, dict[Value, Value]] = {root: {0: 1}}
        queue = [(-root.finished, root)]
        while queue:
            _, call = heapq.heappop(queue)
            for reward, probability in arriving.pop(call).items():
                for (target, more), odds in call.outcomes.items():
                    if type(target) is not _Call:
                        self._add(outcomes, (target, _sum(reward, more)), times(probability, odds), call.span)
                        continue
                    if target not in arriving:
                        arriving[target] = {}
                        heapq.heappush(queue, (-target.finished, target))
                    self._add(arriving[target], _sum(reward, more), times(probability, odds), call.span)
        return outcomes

    def _add(self, odds: dict[Any, Value], key: Any, probability: Value, span: Span) -> None:
        self.meter.spend(5 + weight(probability), span)
        odds[key] = plus(odds[key], probability) if key in odds else probability


def _sum(a: Value, b: Value) -> Value:
    return plus(a, b) if a and b else a or b
