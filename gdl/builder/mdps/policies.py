"""Named policies: a probability for each choice of a finished MDP."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import cached_property

import attrs
import numpy as np

from gdl.builder import problems
from gdl.builder.blocks import Evaluate
from gdl.builder.columns import (
    Array,
    Unfit,
    any_column,
    by_distinct,
    column,
    compress,
    concatenate,
    mask_of,
    rows_of,
    spread,
    tabled,
    take,
)
from gdl.builder.limits import Fault, add_notes
from gdl.builder.mdps.amounts import stored, times, totals
from gdl.builder.mdps.names import Group, StateNames
from gdl.builder.mdps.options import draws
from gdl.builder.operations import item_at
from gdl.builder.program import Program
from gdl.builder.steps import Move, Step, Way
from gdl.builder.values import FALSE, TRUE, Env, Value, spell, spell_call
from gdl.diagnostics import GdlError, Note, Span, suggest
from gdl.model.arrays import items_of
from gdl.model.mdp import Mdp
from gdl.syntax import nodes
from gdl.syntax.literals import numeral_value
from gdl.text import counted

Pattern = Evaluate | list["Pattern"] | None
"""What an argument must equal, patterns for its items, or None to bind it."""


@attrs.define(eq=False)
class _Case:
    """A branch of a policy."""

    label: nodes.Label
    variable: Evaluate | None
    patterns: list[Pattern]
    binders: list[nodes.Name]
    step: Step
    has_matched: bool = False

    @property
    def is_default(self) -> bool:
        return self.label.bare and self.label.word == "_" and not self.patterns


class _Picker(Way):
    """States that take one way through a policy's step."""

    def __init__(self, policy: Policy, states: Array, probability: Value) -> None:
        self.policy, self.states, self.probability = policy, states, probability

    def take(self, rows: Array) -> _Picker:
        return _Picker(self.policy, self.states[rows], take([self.probability], rows)[0])

    def move(self, move: Move, env: Env) -> None:
        if any_column(env):
            found = draws(move, env, len(self.states))
        else:
            options = move.options(env)
            found = [
                (branch, inner, None, p) for (branch, inner, _), p in zip(options, move.odds(options), strict=True) if p
            ]
        for branch, inner, rows, odds in found:
            part = self if rows is None else self.take(rows)
            branch.step(inner, _Picker(self.policy, part.states, times(part.probability, odds)))

    def pick(self, label: Value, span: Span) -> None:
        self.policy.picks.append((self.policy.choices(self.states, label, span), self.probability))


class Policy:
    def __init__(self, program: Program, mdp: Mdp, node: nodes.Policy) -> None:
        self.program, self.mdp, self.node = program, mdp, node
        self.picks: list[tuple[Array, Value]] = []
        self.label_numbers = {text: number for number, text in enumerate(mdp.labels)}

    def weights(self) -> Array:
        program, mdp = self.program, self.mdp
        options: list[tuple[_Case, Env, None]] = []
        program.meter.renew()
        program.steps.in_policy = True
        program.steps.block(self.node.block, 0, self._compile)((), None, options)
        covered = np.zeros(len(mdp.states), bool)
        for case, env, _ in options:
            for states, bound in self._matches(case, env):
                self._check_binders(case, bound, len(states))
                case.has_matched |= not covered[states].all()
                rows = np.flatnonzero(~(covered[states] | mdp.is_terminal[states]))
                covered[states] = True
                if len(rows):
                    self._run(case, states[rows], env + take(bound, rows))
        self._check(np.flatnonzero(~(covered | mdp.is_terminal)), dict.fromkeys(case for case, _, _ in options))
        weights = stored(0, len(mdp.choice_label), program.exact)
        if self.picks:
            choices, probabilities = zip(*self.picks, strict=True)
            choice = np.concatenate(choices)
            code, example = compress(choice, len(weights))
            total = totals(concatenate(probabilities, list(map(len, choices))), code, example)
            weights[choice[example]] = stored(total, len(example), program.exact)
        return weights

    def _check_binders(self, case: _Case, bound: Env, size: int) -> None:
        """The state `s("low")` is printed as `s(low)`, which as a pattern would match every state."""
        for binder, value in zip(case.binders, bound, strict=True):
            word = binder.name
            if word != "_" and not self.program.expressions.names.is_used(binder) and word in tabled(value, size)[1]:
                message = f'this would bind `{word}`, and so match any value, not just "{word}"'
                fix = f'write `"{word}"` for the word itself, or `_` for any value'
                raise problems.UNQUOTED_STRING.error(binder.span, message, fix)

    def _check(self, uncovered: Array, tried: Collection[_Case]) -> None:
        """`tried` lacks the branches that an `if` or `for` leaves out at these parameters."""
        if len(uncovered):
            others = f", nor {counted(len(uncovered) - 1, 'other state')}" if len(uncovered) > 1 else ""
            message = f"the policy `{self.node.name.word}` does not cover `{self.mdp.states[uncovered[0]]}`{others}"
            fix = "add a branch, such as `_ -> …` for all the rest"
            raise problems.UNCOVERED_STATE.error(self.node.name.span, message, fix)
        catch_all = next((case for case in tried if case.is_default), None)
        for case in tried:
            if not (case.has_matched or case is catch_all):
                message = "this branch never applies: it matches no state, or only those that an earlier branch takes"
                self.program.warn(
                    problems.UNMATCHED_BRANCH.at(case.label.span, message, "mend it, move it up, or remove it")
                )

    def _compile(self, branch: nodes.Branch, depth: int) -> _Case:
        compiler, label, binders = self.program.expressions, branch.labels[0], []

        def pattern(part: nodes.Expression) -> Pattern:
            if isinstance(part, nodes.List):
                return [pattern(item) for item in part.items]
            if isinstance(part, nodes.Name) and not compiler.names.definition(part):
                binders.append(part)
                return None
            return compiler.compile(part, depth).run

        patterns = [pattern(part) for part in label.arguments]
        variable = compiler.variable(label).run if isinstance(compiler.names.definition(label), nodes.Name) else None
        step = self.program.steps.step(branch.step, compiler.bind(binders, depth))
        return _Case(label, variable, patterns, binders, step)

    def _matches(self, case: _Case, env: Env) -> Iterator[tuple[Array, Env]]:
        """Groups of states that a branch matches, with the values that it binds."""
        word, states = case.label.word, self.mdp.states
        self.program.meter.renew()
        if case.is_default:
            yield np.arange(len(states)), ()
        elif case.variable or (not isinstance(states, StateNames) and all(map(callable, case.patterns))):
            given = [each(env) for each in case.patterns if callable(each)]
            state = states.find(spell(case.variable(env)) if case.variable else spell_call(word, given))
            if state is not None:
                yield np.array([state]), ()
        else:
            for group in self._groups:
                if group.word == word and len(group.arguments) == len(case.patterns):
                    self.program.meter.spend(len(group.ids) >> 6, case.label.span)
                    ids, bound = _match(case.patterns, group.ids, group.arguments, env)
                    if len(ids):
                        yield ids, bound

    @cached_property
    def _groups(self) -> list[Group]:
        """The states by rule. In a table, a name such as `cell(1, 2)` counts as a call."""
        if isinstance(self.mdp.states, StateNames):
            return self.mdp.states.groups
        found: dict[tuple[str, int], list[Env]] = {}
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

    def _run(self, case: _Case, states: Array, env: Env) -> None:
        before = len(self.picks)
        self.program.meter.renew()
        try:
            case.step(env if len(states) > 1 else rows_of(env, 1)[0], _Picker(self, states, 1))
        except (Unfit, Fault, GdlError) as failure:
            if len(states) == 1:
                error = failure.at(case.label.span) if isinstance(failure, Fault) else failure
                assert isinstance(error, GdlError)
                add_notes(error, Note(f"at the state `{self.mdp.states[states[0]]}`", self.mdp.place(states[0])))
                raise error from None
            del self.picks[before:]
            for rows in np.array_split(np.arange(len(states)), 2):
                self._run(case, states[rows], take(env, rows))

    def choices(self, states: Array, label: Value, span: Span) -> Array:
        """Each state's choice with that label."""
        mdp, labels, known = self.mdp, self.program.labels, self.label_numbers
        wanted = by_distinct(lambda code: known.get(labels.quoted[code], known.get(labels.plain[code], -1)), [label])
        offered, counts = items_of(mdp.choice_start, states), mdp.choice_start[states + 1] - mdp.choice_start[states]
        found: Array = offered[mdp.choice_label[offered] == spread(wanted, len(states)).repeat(counts)]
        if len(found) < len(states):
            action, offers = labels.plain[spread(label, 1)[0]], map(mdp.action_name, mdp.choices(states[0]))
            message = f"`{mdp.states[states[0]]}` has no action `{action}`"
            raise problems.ACTION_NOT_OFFERED.error(span, message, suggest(action, offers))
        return found


def _match(patterns: list[Pattern], ids: Array, values: Env, env: Env) -> tuple[Array, Env]:
    """The states whose values fit the patterns, and what they bind."""
    bound: Env = ()
    while patterns and len(ids):
        (pattern, *patterns), value, values = patterns, values[0], values[1:]
        if pattern is None:
            bound += (value,)
            continue
        rows = np.flatnonzero(mask_of(by_distinct(_fits(pattern, env), [value]), len(ids)))
        ids, (value,), values, bound = ids[rows], take([value], rows), take(values, rows), take(bound, rows)
        if isinstance(pattern, list) and len(ids):
            patterns = pattern + patterns
            values = (*[by_distinct(item_at, [value, k]) for k in range(len(pattern))], *values)
    return ids, bound


def _fits(pattern: Evaluate | list[Pattern], env: Env) -> Callable[[Value], Value]:
    if isinstance(pattern, list):
        return lambda value: TRUE if isinstance(value, tuple) and len(value) == len(pattern) else FALSE
    wanted = pattern(env)
    return lambda value: TRUE if value == wanted else FALSE
