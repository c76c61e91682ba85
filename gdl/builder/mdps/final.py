"""Final values: what a state that only pays and ends is worth, which counts also at the horizon."""

from __future__ import annotations

from typing import Any

import numpy as np

from gdl.builder.amounts import stored
from gdl.builder.columns.kinds import Array
from gdl.builder.graph.calls import Calls
from gdl.builder.graph.explorer import Explorer
from gdl.builder.graph.walk import Front
from gdl.builder.mdps.walk import StateWalk
from gdl.builder.program import Program
from gdl.builder.rules import END, Rule, steps_in
from gdl.builder.values import Env
from gdl.diagnostics import GdlError
from gdl.model.outcomes import Flattener
from gdl.syntax import nodes

GOES_ON = Rule("goes on", is_state=True)
STATES_AT_ONCE = 1 << 14


class _FinalWalk(StateWalk):
    """Stops wherever play would go on."""

    def goto(self, step: nodes.Goto, env: Env, front: Front) -> None:
        if self.program.rule(step.target).is_state:
            self.decide(step, env, front)
        else:
            super().goto(step, env, front)

    def decide(self, step: Any, env: Env, front: Front) -> None:
        self.go_without_choice(front)
        self.call(self.calls, GOES_ON, (), front)

    def failed(self, error: GdlError, step: nodes.Step, front: Front) -> None:
        """A rule need not make sense at the horizon, unless it has come to its payoff."""
        if front.size or isinstance(step, nodes.Pay):
            super().failed(error, step, front)
        self.decide(step, {}, front)


def final_values(program: Program, states: Calls) -> Array | None:
    """For each state; None if all are 0."""
    walk, chosen = _FinalWalk(program), []
    with program.on_trial():
        for family, _, size in states.between(0, len(states)):
            for start in range(0, size, STATES_AT_ONCE) if _may_pay_and_end(program, family.rule) else ():
                ids, arguments = family.read(start, start + STATES_AT_ONCE)
                chosen.append((ids, walk.calls.number_all(family.rule, arguments, len(ids))))
        if not chosen:
            return None
        end = walk.calls.number(END, ())
        Explorer(walk, walk.calls).explore(levels=1)
        rows = walk.lottery_rows()
    ids, own = map(np.concatenate, zip(*chosen, strict=True))
    choice_start = walk.store.choice_start.items
    acts = choice_start[own + 1] > choice_start[own]
    if not acts.any():
        return None
    flattener = Flattener(stored=rows, states=len(walk.calls), choices=choice_start[-1], mean_rewards=True)
    outcomes = flattener.outcomes(choice_start[own[acts]])
    first = outcomes.start[:-1]
    only_ends = (np.diff(outcomes.start) == 1) & (outcomes.target[first] == end)
    values = stored(0, len(states) * program.players.count, program.exact).reshape(-1, *rows.reward.shape[1:])
    values[ids[acts][only_ends]] = outcomes.reward[first[only_ends]]
    return values if values.any() else None


def _may_pay_and_end(program: Program, state: Rule) -> bool:
    rules, kinds = [state], set()
    for rule in rules:
        for step in steps_in(rule.step):
            kinds.add(type(step))
            if isinstance(step, nodes.Goto) and not (called := program.rule(step.target)).is_state:
                rules += [called] if called not in rules else []
    return nodes.Pay in kinds or (nodes.End in kinds and not kinds.isdisjoint([nodes.Reward, nodes.Cost]))
