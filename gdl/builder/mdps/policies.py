"""Named policies: a probability for each choice of a finished MDP."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property

import numpy as np

from gdl.builder import problems
from gdl.builder.amounts import joined, stored, totals
from gdl.builder.columns.kinds import Array, Unfit, column, int_array, rows_of, take, take_env
from gdl.builder.columns.rows import by_distinct, compress, mask_of, tabled
from gdl.builder.graph.walk import Front, Phase, Walk
from gdl.builder.limits import add_notes
from gdl.builder.mdps.names import Group, StateNames
from gdl.builder.operations import item_at
from gdl.builder.program import Program
from gdl.builder.values import FALSE, TRUE, Env, Value, Values, spell, spell_call
from gdl.diagnostics import GdlError, Note, Span, suggest
from gdl.model.arrays import items_of
from gdl.model.mdp import Mdp
from gdl.syntax import nodes
from gdl.syntax.literals import numeral_value
from gdl.text import counted


def _is_default(label: nodes.Label) -> bool:
    return label.bare and label.word == "_" and not label.arguments


class Policy(Walk):
    """The sources of its fronts are states, and its steps end in actions."""

    def __init__(self, program: Program, mdp: Mdp, node: nodes.Policy) -> None:
        super().__init__(program)
        self.mdp, self.node = mdp, node
        self.picks: list[tuple[Array, Value]] = []
        self.label_numbers = {text: number for number, text in enumerate(mdp.labels)}

    def weights(self) -> Array:
        program, mdp = self.program, self.mdp
        program.meter.renew()
        covered = np.zeros(len(mdp.states), bool)
        tried: dict[int, nodes.Label] = {}
        matched: set[int] = set()
        for branch, env, _ in program.entries(self.node.block, {}, None):
            (pattern,) = branch.labels
            tried[id(pattern)] = pattern
            for states, bound in self._matches(pattern, env):
                if not covered[states].all():
                    matched.add(id(pattern))
                rows = np.flatnonzero(~(covered[states] | mdp.is_terminal[states]))
                covered[states] = True
                if len(rows):
                    self._pick_for(branch.step, states[rows], env | take_env(bound, rows))
        self._check(np.flatnonzero(~(covered | mdp.is_terminal)), tried.values(), matched)
        weights = stored(0, len(mdp.choice_label), program.exact)
        if self.picks:
            choices, probabilities = zip(*self.picks, strict=True)
            choice = np.concatenate(choices)
            code, example = compress(choice, len(weights))
            total = totals(joined(probabilities, list(map(len, choices))), code, example)
            weights[choice[example]] = stored(total, len(example), program.exact)
        return weights

    def goto(self, step: nodes.Goto, env: Env, front: Front) -> None:
        self._take(self.program.label(step.target, env), step.span, front)

    def end(self, step: nodes.End | nodes.Pay, env: Env, front: Front) -> None:
        self._take(self.program.labels.code("end"), step.span, front)

    def _check(self, uncovered: Array, tried: Collection[nodes.Label], matched: set[int]) -> None:
        """`tried` lacks the branches that an `if` or `for` leaves out at these parameters."""
        if len(uncovered):
            others = f", nor {counted(len(uncovered) - 1, 'other state')}" if len(uncovered) > 1 else ""
            message = f"the policy `{self.node.name.word}` does not cover `{self.mdp.states[uncovered[0]]}`{others}"
            fix = "add a branch, such as `_ -> …` for all the rest"
            raise problems.UNCOVERED_STATE.error(self.node.name.span, message, fix)
        catch_all = next(filter(_is_default, tried), None)
        for pattern in tried:
            if not (id(pattern) in matched or pattern is catch_all):
                message = "this branch never applies: it matches no state, or only those that an earlier branch takes"
                fix = "mend it, move it up, or remove it"
                self.program.warn(problems.UNMATCHED_BRANCH.at(pattern.span, message, fix))

    def _matches(self, pattern: nodes.Label, env: Env) -> Iterator[tuple[Array, Env]]:
        """Groups of states that a pattern matches, with the variables that it binds."""
        program, word, states = self.program, pattern.word, self.mdp.states
        program.meter.renew()
        variable = program.names.definition(pattern)
        is_literal = not any(isinstance(part, nodes.List) or self._binds(part) for part in pattern.arguments)
        if _is_default(pattern):
            yield np.arange(len(states)), {}
        elif isinstance(variable, nodes.Name) or (is_literal and not isinstance(states, StateNames)):
            is_variable = isinstance(variable, nodes.Name)
            name = spell(env[id(variable)]) if is_variable else spell_call(word, program.values(pattern.arguments, env))
            if (state := states.find(name)) is not None:
                yield np.array([state]), {}
        else:
            for group in self._groups:
                if group.word == word and len(group.arguments) == len(pattern.arguments):
                    program.meter.spend(len(group.ids) >> 6, pattern.span)
                    ids, bound = self._match(pattern.arguments, group.ids, group.arguments, env)
                    if len(ids):
                        yield ids, bound

    def _binds(self, part: nodes.Expression) -> bool:
        return isinstance(part, nodes.Name) and not self.program.names.definition(part)

    def _match(self, parts: Sequence[nodes.Expression], ids: Array, values: Values, env: Env) -> tuple[Array, Env]:
        """The states whose arguments fit the parts of a pattern, and what they bind."""
        bound: Env = {}
        binders = []
        while parts and len(ids):
            part, parts, value, values = parts[0], parts[1:], values[0], values[1:]
            if isinstance(part, nodes.Name) and self._binds(part):
                bound[id(part)] = value
                binders.append(part)
                continue
            rows = np.flatnonzero(mask_of(by_distinct(self._fits(part, env), [value]), len(ids)))
            ids, (value,), values, bound = ids[rows], take([value], rows), take(values, rows), take_env(bound, rows)
            if isinstance(part, nodes.List) and len(ids):
                parts = (*part.items, *parts)
                values = (*[by_distinct(item_at, [value, k]) for k in range(len(part.items))], *values)
        for binder in binders if len(ids) else ():
            self._check_binder(binder, bound[id(binder)], len(ids))
        return ids, bound

    def _fits(self, part: nodes.Expression, env: Env) -> Callable[[Value], Value]:
        if isinstance(part, nodes.List):
            return lambda value: TRUE if isinstance(value, tuple) and len(value) == len(part.items) else FALSE
        wanted = self.program.value(part, env)
        return lambda value: TRUE if value == wanted else FALSE

    def _check_binder(self, binder: nodes.Name, value: Value, size: int) -> None:
        """The state `s("low")` is printed as `s(low)`, which as a pattern would match every state."""
        word = binder.name
        if word != "_" and not self.program.names.is_used(binder) and word in tabled(value, size)[1]:
            message = f'this would bind `{word}`, and so match any value, not just "{word}"'
            fix = f'write `"{word}"` for the word itself, or `_` for any value'
            raise problems.UNQUOTED_STRING.error(binder.span, message, fix)

    @cached_property
    def _groups(self) -> list[Group]:
        """The states by rule. In a table, a name such as `cell(1, 2)` counts as a call."""
        if isinstance(self.mdp.states, StateNames):
            return self.mdp.states.groups
        found: dict[tuple[str, int], list[Values]] = {}
        for state, name in enumerate(self.mdp.states):
            word, _, inside = name.partition("(")
            if inside.endswith(")"):
                values = [text if (n := numeral_value(text)) is None else n for text in inside[:-1].split(", ")]
                found.setdefault((word, len(values)), []).append((state, *values))
        groups = []
        for (word, _), rows in found.items():
            ids, *tables = zip(*rows, strict=True)
            groups.append(Group(word, (), None, np.array(ids), tuple([column(np.arange(len(ids)), t) for t in tables])))
        return groups

    def _pick_for(self, step: nodes.Step, states: Array, env: Env) -> None:
        """On a failure the states are halved, until one is left to explain it."""
        before, front = len(self.picks), Front(len(states), states, Phase.CALLED)
        if len(states) == 1:
            env, front = dict(zip(env, rows_of(list(env.values()), 1)[0], strict=True)), Front(0, states, Phase.CALLED)
        self.meter.renew()
        self.pending[:] = [(step, env, front)]
        try:
            self.run()
        except (Unfit, GdlError) as failure:
            if len(states) == 1:
                assert isinstance(failure, GdlError)
                add_notes(failure, Note(f"at the state `{self.mdp.states[states[0]]}`", self.mdp.place(states[0])))
                raise
            del self.picks[before:]
            for rows in np.array_split(np.arange(len(states)), 2):
                self._pick_for(step, states[rows], take_env(env, rows))

    def _take(self, label: Value, span: Span, front: Front) -> None:
        """Give the front's probability to each state's choice with that label."""
        mdp, labels, known, states = self.mdp, self.program.labels, self.label_numbers, front.source
        wanted = by_distinct(lambda code: known.get(labels.quoted[code], known.get(labels.plain[code], -1)), [label])
        offered, counts = items_of(mdp.choice_start, states), mdp.choice_start[states + 1] - mdp.choice_start[states]
        found: Array = offered[mdp.choice_label[offered] == int_array(wanted, len(states)).repeat(counts)]
        if len(found) < len(states):
            action, offers = labels.plain[int_array(label, 1)[0]], map(mdp.action_name, mdp.choices(states[0]))
            message = f"`{mdp.states[states[0]]}` has no action `{action}`"
            raise problems.ACTION_NOT_OFFERED.error(span, message, suggest(action, offers))
        self.picks.append((found, front.probability))
