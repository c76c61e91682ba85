"""The `Mdp` of a program."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import attrs
import numpy as np

from gdl.builder import problems
from gdl.builder.columns import compress
from gdl.builder.limits import Fault
from gdl.builder.mdps.amounts import gathered, stored_odds, totals
from gdl.builder.mdps.explorer import Explorer
from gdl.builder.mdps.names import names_of
from gdl.builder.mdps.policies import Policy
from gdl.builder.mdps.states import END
from gdl.builder.mdps.walker import Walker
from gdl.builder.program import Program, evaluate_in
from gdl.builder.steps import Rule
from gdl.builder.values import KINDS, Env, as_fraction, brief_call, describe, spell_call, to_python
from gdl.diagnostics import Source, Span, suggest
from gdl.io.tables import read_table
from gdl.model.mdp import Mdp
from gdl.model.objective import Objective
from gdl.syntax import nodes


def build_mdp(program: Program, table: Source | None) -> Mdp:
    """`table` is the text of the file that the program names, if it names one."""
    discount, horizon = _discount(program), _horizon(program)
    if inline := program.one(nodes.Table):
        mdp = _from_table(program, inline.body, inline=True)
    elif table:
        mdp = _from_table(program, Span(table, 0, len(table.text)), inline=False)
    else:
        mdp = _from_rules(program, horizon, steps_count=discount < 1 or horizon is not None)
    return attrs.evolve(
        mdp,
        objective=Objective(discount=discount if program.exact else float(discount), horizon=horizon),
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


def _start(program: Program, number: Callable[[Rule, Env], int]) -> dict[str, Any]:
    """The model's fields for its `start`, if it has one."""
    node = program.one(nodes.Start)
    if not node:
        return {}
    flat: list[Any] = []
    program.meter.renew()
    program.steps.step(node.step, 0)((), Walker(program, number, [], flat))
    state = np.array(flat[1::4])
    code, example = compress(state, int(state.max()) + 1)
    odds = stored_odds(totals(gathered(flat[2::4]), code, example), len(example), program.exact)
    return {"start_state": state[example], "start_probability": odds}


def _from_table(program: Program, body: Span, inline: bool) -> Mdp:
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

    def number(rule: Rule, arguments: Env) -> int:
        name = spell_call(rule.name, arguments)
        state = 0 if name == mdp.states[0] else mdp.states.find(name)
        if state is None:
            raise Fault(problems.UNKNOWN_START, f"the table has no state `{name}`", suggest(name, mdp.states))
        return state

    return attrs.evolve(mdp, **_start(program, number))


def _from_rules(program: Program, horizon: int | None, steps_count: bool) -> Mdp:
    explorer = Explorer(program)

    def number(rule: Rule, arguments: Env) -> int:
        if rule is END:
            raise Fault(problems.BAD_START, "`start` must lead to a state", "name one, or write a lottery over states")
        return explorer.states.number(rule, arguments)

    start = _start(program, number)
    explorer.explore(horizon)
    if steps_count and explorer.walker.has_chosen:
        for rule, arguments in explorer.walker.without_choice.items():
            message = f"the state `{brief_call(rule.name, arguments)}` has no `choose`, but still takes a step"
            fix = "if no time should pass there, make it a `node`; if it should, write `choose { next -> … }`"
            program.warn(problems.STATE_WITHOUT_CHOICE.at(rule.span, message, fix))
    names, fields = names_of(explorer.states), explorer.store.arrays()
    labels, fields["choice_label"] = program.labels.compact(fields["choice_label"])
    return Mdp(points=names, labels=labels, objective=Objective(discount=1), places=names.place, **start, **fields)  # type: ignore[arg-type]
