"""Final values: what a state that only pays and ends is worth, which counts also at the horizon, and `final`."""

from __future__ import annotations

from typing import Any, TypeVar

import attrs
import numpy as np

from gdl.builder import problems
from gdl.builder.amounts import stored
from gdl.builder.columns.kinds import Array
from gdl.builder.columns.operations import apply
from gdl.builder.graph.calls import Calls
from gdl.builder.graph.explorer import Explorer
from gdl.builder.graph.walk import Front
from gdl.builder.mdps.walk import StateWalk
from gdl.builder.patterns import PatternWalk, Sites
from gdl.builder.program import Program
from gdl.builder.rules import END, Rule, steps_in
from gdl.builder.values import Env
from gdl.diagnostics import GdlError
from gdl.model.arrays import Bools
from gdl.model.markov import MarkovModel
from gdl.model.outcomes import Flattener
from gdl.syntax import nodes

M = TypeVar("M", bound=MarkovModel)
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


class _Declared(PatternWalk):
    """The branches of `final`."""

    def goto(self, step: nodes.Goto, env: Env, front: Front) -> None:
        raise NotImplementedError

    def end(self, step: nodes.End | nodes.Pay, env: Env, front: Front) -> None:
        if front.rewards:
            shares = [apply("*", front.probability, each) for each in front.rewards]
            by_player = [stored(share, len(front.source), self.program.exact) for share in shares]
            self.found.append((front.source, np.stack(by_player, 1)))


def with_final(program: Program, model: M, only_ends: Bools) -> M:
    """The model with the values that its `final` gives to the states outside that mask."""
    node, objective = program.one(nodes.Final), model.objective
    if not node:
        return model
    if not objective.is_finite:
        message = "`final` gives values at the horizon, and this model has none"
        program.warn(problems.FINAL_WITHOUT_HORIZON.at(node.span, message, "add one, as in `horizon 10`, or remove it"))
        return model
    walk = _Declared(program, Sites.of_states(model))
    walk.apply(node.block, ~only_ends)
    values = stored(0, len(model.states) * model.player_count, program.exact).reshape(-1, model.player_count)
    for states, shares in walk.found:
        np.add.at(values, states, shares)
    values = values if model.players else values[:, 0]
    if objective.final_values is not None:
        values += objective.final_values
    return attrs.evolve(model, objective=attrs.evolve(objective, final_values=values if values.any() else None))


def final_values(program: Program, states: Calls) -> tuple[Array | None, Bools]:
    """The value of each state, or None if all are 0; and a mask of the states that `final` must leave as they are."""
    walk, chosen = _FinalWalk(program), []
    is_settled = np.zeros(len(states), bool)
    with program.on_trial():
        for family, _, size in states.between(0, len(states)):
            for start in range(0, size, STATES_AT_ONCE) if _may_pay_and_end(program, family.rule) else ():
                ids, arguments = family.read(start, start + STATES_AT_ONCE)
                chosen.append((ids, walk.calls.number_all(family.rule, arguments, len(ids))))
        if not chosen:
            return None, is_settled
        end = walk.calls.number(END, ())
        Explorer(walk, walk.calls).explore(levels=1)
        rows = walk.lottery_rows()
    ids, own = map(np.concatenate, zip(*chosen, strict=True))
    choice_start = walk.store.choice_start.items
    acts = choice_start[own + 1] > choice_start[own]
    is_settled[ids[~acts]] = True
    if not acts.any():
        return None, is_settled
    flattener = Flattener(stored=rows, states=len(walk.calls), choices=choice_start[-1], mean_rewards=True)
    outcomes = flattener.outcomes(choice_start[own[acts]])
    first = outcomes.start[:-1]
    only_ends = (np.diff(outcomes.start) == 1) & (outcomes.target[first] == end)
    values = stored(0, len(states) * program.players.count, program.exact).reshape(-1, *rows.reward.shape[1:])
    values[ids[acts][only_ends]] = outcomes.reward[first[only_ends]]
    is_settled[ids[acts][only_ends]] = True
    return values if values.any() else None, is_settled


def _may_pay_and_end(program: Program, state: Rule) -> bool:
    rules, kinds = [state], set()
    for rule in rules:
        for step in steps_in(rule.step):
            kinds.add(type(step))
            if isinstance(step, nodes.Goto) and not (called := program.rule(step.target)).is_state:
                rules += [called] if called not in rules else []
    if program.one(nodes.Final) and (state is END or nodes.End in kinds):
        return True  # it pays 0, whatever `final` says
    return nodes.Pay in kinds or (nodes.End in kinds and not kinds.isdisjoint([nodes.Reward, nodes.Cost]))
