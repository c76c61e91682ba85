"""The `Mdp` of a program."""

from __future__ import annotations

from fractions import Fraction

import attrs
import numpy as np

from gdl.builder import problems
from gdl.builder.graph.explorer import Explorer
from gdl.builder.mdps.final import final_values
from gdl.builder.mdps.names import names_of
from gdl.builder.mdps.policies import Policy
from gdl.builder.mdps.walk import StateWalk
from gdl.builder.program import Program, evaluate_in
from gdl.builder.values import KINDS, as_fraction, brief_call, describe, spell_call, to_python
from gdl.diagnostics import Note, Source, Span, suggest
from gdl.io.tables import read_table
from gdl.model import properties
from gdl.model.mdp import Mdp
from gdl.model.objective import Objective
from gdl.syntax import nodes


def build_mdp(program: Program, table: Source | None) -> Mdp:
    """`table` is the text of the file that the program names, if it names one."""
    objective = Objective(discount=_discount(program), horizon=_horizon(program))
    program.needs_to_end = objective.is_total
    if inline := program.one(nodes.Table):
        mdp = _from_table(program, inline.body, objective, inline=True)
    elif table:
        mdp = _from_table(program, Span(table, 0, len(table.text)), objective, inline=False)
    else:
        mdp = _from_rules(program, objective)
    return attrs.evolve(
        mdp,
        objective=mdp.objective if program.exact else mdp.objective.rounded(),
        policies={node.name.word: Policy(program, mdp, node).weights() for node in program.all(nodes.Policy)},
        span=program.file.span,
    )


def _discount(program: Program) -> Fraction:
    node = program.one(nodes.Discount)
    if not node:
        return Fraction(1)
    value = program.expressions.evaluate(node.value)
    if KINDS[type(value)] != "number" or not 0 <= as_fraction(value) <= 1:
        message = f"the discount is {describe(value)}, but must be from 0 to 1"
        raise problems.BAD_DISCOUNT.error(node.value.span, message, "write a factor, such as `discount 0.9`")
    return Fraction(as_fraction(value))


def _horizon(program: Program) -> int | None:
    node = program.one(nodes.Horizon)
    if not node:
        return None
    value = program.expressions.evaluate(node.value)
    if type(value) is not int or not 1 <= value < 1 << 62:
        message = f"the horizon is {describe(value)}, but must be a whole number of steps from 1 to 2^62"
        raise problems.BAD_HORIZON.error(node.value.span, message, "write one such as `horizon 10`")
    return value


def _from_table(program: Program, body: Span, objective: Objective, inline: bool) -> Mdp:
    compiler = program.expressions
    terminal = {
        spell_call(state.word, [compiler.evaluate(each) for each in state.arguments]): state.span
        for node in program.all(nodes.Terminal)
        for state in node.states
    }
    mdp = read_table(
        body,
        inline=inline,
        evaluate=lambda cell: to_python(evaluate_in(compiler, cell)),
        terminal=terminal,
        exact=program.exact,
        max_size=program.meter.max_size,
    )
    start = program.one(nodes.Start)
    if not start:
        return attrs.evolve(mdp, objective=objective)
    walk, states = StateWalk(program), []
    calls, probability = walk.start(start)
    for rule, arguments in walk.calls.rows(0, len(walk.calls)):
        name = spell_call(rule.name, arguments)
        states.append(0 if name == mdp.states[0] else mdp.states.find(name))
        if states[-1] is None:
            raise problems.UNKNOWN_START.error(rule.span, f"the table has no state `{name}`", suggest(name, mdp.states))
    start_state, which = np.unique(np.array(states)[calls], return_inverse=True)
    total = np.zeros(len(start_state), probability.dtype)
    np.add.at(total, which, probability)
    return attrs.evolve(mdp, objective=objective, start_state=start_state, start_probability=total)


def _from_rules(program: Program, objective: Objective) -> Mdp:
    walk, start = StateWalk(program), program.one(nodes.Start)
    assert start
    start_state, start_probability = walk.start(start)
    Explorer(walk, walk.calls).explore(objective.horizon)
    rows = walk.lottery_rows()
    if walk.has_chosen and not objective.is_total:
        for rule, state in walk.without_choice.items():
            name = brief_call(rule.name, walk.calls[state][1])
            message = f"the state `{name}` has no `choose`, but still takes a step"
            fix = "if no time should pass there, make it a `node`; if it should, write `choose { next -> … }`"
            program.warn(problems.STATE_WITHOUT_CHOICE.at(rule.span, message, fix))
    if objective.is_finite:
        objective = attrs.evolve(objective, final_values=final_values(program, walk.calls))
    names = names_of(walk.calls)
    labels, choice_label = program.labels.compact(walk.store.choice_label.items)
    mdp = Mdp(
        points=names,
        places=names.place,
        labels=labels,
        objective=objective,
        start_state=start_state,
        start_probability=start_probability,
        choice_start=walk.store.choice_start.items,
        choice_label=choice_label,
        branch_start=rows.start,
        branch_target=rows.target,
        branch_probability=rows.probability,
        branch_reward=rows.reward,
    )
    if program.lost_rest and (endless := properties.episodic.witness(mdp)):
        message = "what is left for `_` here is lost in floating-point rounding, and it may be what ends play"
        fix = "write the small probability itself, as in `exp(-40) -> end`, and put `_` on the large one"
        raise problems.LOST_REST.error(program.lost_rest, message, fix, [Note(f"without it, {endless.text}")])
    return mdp
