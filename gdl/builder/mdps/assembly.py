"""The `Mdp` or `StochasticGame` of a program."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import attrs
import numpy as np

from gdl import analysis
from gdl.builder import problems
from gdl.builder.graph.explorer import Explorer
from gdl.builder.mdps.final import final_values, with_final
from gdl.builder.mdps.names import StateNames, names_of
from gdl.builder.mdps.stochastic import StochasticWalk
from gdl.builder.mdps.walk import StateWalk
from gdl.builder.patterns import Sites
from gdl.builder.policies import named_policies
from gdl.builder.program import Program, evaluate_in
from gdl.builder.values import KINDS, as_fraction, brief_call, describe, spell_call, to_python
from gdl.diagnostics import GdlError, Note, Source, Span, suggest
from gdl.io.tables import read_table
from gdl.model import properties
from gdl.model.arrays import Bools
from gdl.model.markov import MarkovModel
from gdl.model.mdp import Mdp
from gdl.model.objective import Objective
from gdl.model.stochastic import StochasticGame
from gdl.syntax import nodes


def build_markov_model(program: Program, table: Source | None) -> MarkovModel:
    """`table` is the text of the file that the program names, if it names one."""
    objective = Objective(
        discount=_discount(program),
        horizon=_horizon(program),
        average=program.one(nodes.Average) is not None,
        minimize=program.minimizes,
    )
    program.needs_to_end = objective.is_total
    model: MarkovModel
    if program.file.kind == "game":
        model = _game_from_rules(program, objective)
    elif inline := program.one(nodes.Table):
        model = _from_table(program, inline.body, objective, inline=True)
        model = with_final(program, model, model.is_terminal)
    elif table:
        model = _from_table(program, Span(table, 0, len(table.text)), objective, inline=False)
        model = with_final(program, model, model.is_terminal)
    else:
        model = _from_rules(program, objective)
    return attrs.evolve(
        model,
        objective=model.objective if program.exact else model.objective.rounded(),
        policies=named_policies(program, Sites.of_points(model)) if program.one(nodes.Policy) else {},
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
    if (minimize := program.one(nodes.Minimize)) and not mdp.objective.minimize:
        message = "this file has `minimize`, but its table has rewards and no cost"
        fix = "if its numbers are costs, head their column `cost`; if not, leave out `minimize`"
        raise problems.NO_COST.error(minimize.span, message, fix)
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
    walk = StateWalk(program)
    names, fields, only_ends = _explored(walk, objective)
    labels, choice_label = program.labels.compact(walk.store.choice_label.items)
    choice_start = walk.store.choice_start.items
    mdp = Mdp(points=names, labels=labels, choice_start=choice_start, choice_label=choice_label, **fields)
    if program.lost_rest and (endless := properties.episodic.witness(mdp)):
        raise _lost_rest(program.lost_rest, endless)
    return with_final(program, mdp, only_ends)


def _game_from_rules(program: Program, objective: Objective) -> StochasticGame:
    walk = StochasticWalk(program)
    names, fields, only_ends = _explored(walk, objective)
    labels, choice_label = program.labels.compact(walk.decisions.choice_label.items)
    game = StochasticGame(
        players=program.players.names,
        states=names,
        labels=labels,
        point_start=walk.decisions.point_start.items,
        point_player=walk.decisions.point_player.items,
        choice_start=walk.decisions.choice_start.items,
        choice_label=choice_label,
        row_start=walk.store.choice_start.items,
        **fields,
    )
    if objective.is_total and (endless := analysis.endless_play(game)):
        if program.lost_rest:
            raise _lost_rest(program.lost_rest, endless)
        fix = "add a `discount` below 1, such as `discount 0.95`, or a `horizon`"
        raise problems.ENDLESS_PLAY.error(endless.span, f"at discount 1, {endless.text}", fix, endless.notes)
    return with_final(program, game, only_ends)


def _explored(walk: StateWalk, objective: Objective) -> tuple[StateNames, dict[str, Any], Bools]:
    """The states that play can reach, the fields of any `MarkovModel`, and at a horizon, the states that only end."""
    program = walk.program
    start = program.one(nodes.Start)
    assert start
    start_state, start_probability = walk.start(start)
    Explorer(walk, walk.calls).explore(objective.horizon)
    rows = walk.lottery_rows()
    if walk.has_chosen and not objective.is_total:
        for rule, state in walk.without_choice.items():
            name = brief_call(rule.name, walk.calls[state][1])
            message = f"the state `{name}` has no {walk.decision}, but still takes a step"
            mover = program.players.names[0] if program.players.names else "choose"
            fix = f"if no time should pass there, make it a `node`; if it should, write `{mover} {{ next -> … }}`"
            program.warn(problems.STATE_WITHOUT_CHOICE.at(rule.span, message, fix))
    only_ends = np.zeros(len(walk.calls), bool)
    if objective.is_finite:
        values, only_ends = final_values(program, walk.calls)
        objective = attrs.evolve(objective, final_values=values)
    names = names_of(walk.calls)
    fields = {
        "places": names.place,
        "objective": objective,
        "start_state": start_state,
        "start_probability": start_probability,
        "branch_start": rows.start,
        "branch_target": rows.target,
        "branch_probability": rows.probability,
        "branch_reward": rows.reward,
    }
    return names, fields, only_ends


def _lost_rest(span: Span, endless: properties.Witness) -> GdlError:
    message = "what is left for `_` here is lost in floating-point rounding, and it may be what ends play"
    fix = "write the small probability itself, as in `exp(-40) -> end`, and put `_` on the large one"
    return problems.LOST_REST.error(span, message, fix, [Note(f"without it, {endless.text}")])
