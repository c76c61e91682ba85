"""The branches of a `policy` or of `final`: where each applies, and running its step there."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import attrs
import numpy as np

from gdl.builder import problems
from gdl.builder.columns.kinds import Array, Unfit, column, rows_of, take, take_env
from gdl.builder.columns.rows import by_distinct, mask_of, tabled
from gdl.builder.graph.walk import Front, Phase, Walk
from gdl.builder.limits import Fault, add_notes
from gdl.builder.mdps.names import Group, StateNames
from gdl.builder.operations import item_at
from gdl.builder.program import Program
from gdl.builder.step_checking import is_rest
from gdl.builder.values import FALSE, TRUE, Env, Value, Values, spell, spell_call
from gdl.diagnostics import GdlError, Note
from gdl.model.arrays import items_of
from gdl.model.base import Model
from gdl.model.markov import MarkovModel
from gdl.model.names import Names
from gdl.syntax import nodes
from gdl.syntax.literals import numeral_value


@attrs.frozen(eq=False)
class Sites:
    """A *site* is what a pattern can match: a point of the model, as it is written in one call of a rule.

    In an MDP that is a state. In a tree, an information set has a site for each call that holds one of its decisions.
    """

    model: Model
    calls: Names
    start: Array
    """Calls + 1: each call's first site, and then the number of sites."""
    point: Array
    """For each site, its point."""
    note: Callable[[int], Note]
    """Says where a site is."""
    are_states: bool = False
    """Whether a `point` is a state, which has no mover, whatever the kind of model."""

    @classmethod
    def of_states(cls, model: MarkovModel) -> Sites:
        def note(state: int) -> Note:
            return Note(f"at the state `{model.states[state]}`", model.place(state))

        start = np.arange(len(model.states) + 1)
        return cls(model, model.states, start, start[:-1], note, are_states=True)

    @classmethod
    def of_points(cls, model: MarkovModel) -> Sites:
        """Every point of a model whose calls are its states."""

        def note(point: int) -> Note:
            return Note(f"at the {model.point_noun} `{model.points[point]}`", model.point_place(point))

        start = model.point_state.searchsorted(np.arange(len(model.states) + 1))
        return cls(model, model.states, start, np.arange(len(model.points)), note)

    @cached_property
    def player(self) -> Array:
        """For each site, its mover."""
        movers = self.model.point_player
        return np.zeros(len(self.point), np.int32) if movers is None else movers[self.point]

    @cached_property
    def groups(self) -> list[Group]:
        """The calls by rule. In a table, a name such as `cell(1, 2)` counts as a call."""
        if isinstance(self.calls, StateNames):
            return self.calls.groups
        found: dict[tuple[str, int], list[Values]] = {}
        for state, name in enumerate(self.calls):
            word, _, inside = name.partition("(")
            if inside.endswith(")"):
                values = [text if (n := numeral_value(text)) is None else n for text in inside[:-1].split(", ")]
                found.setdefault((word, len(values)), []).append((state, *values))
        groups = []
        for (word, _), rows in found.items():
            ids, *tables = zip(*rows, strict=True)
            groups.append(Group(word, (), None, np.array(ids), tuple([column(np.arange(len(ids)), t) for t in tables])))
        return groups


def is_default(label: nodes.Label) -> bool:
    return label.bare and label.word == "_" and not label.arguments


class PatternWalk(Walk):
    """The sources of its fronts are sites. Its steps end by adding to `found`."""

    def __init__(self, program: Program, sites: Sites) -> None:
        super().__init__(program)
        self.sites, self.model = sites, sites.model
        self.players = () if sites.are_states else self.model.players
        self.found: list[tuple[Array, Value]] = []
        self.named_players: set[int] = set()

    def apply(self, block: nodes.Block, is_open: Array) -> Array:
        """Run the first branch that matches at each site in that mask. Returns which sites any branch matches."""
        self.meter.renew()
        covered = np.zeros(len(is_open), bool)
        tried: dict[int, nodes.Branch] = {}  # without those that an `if` or `for` leaves out at these parameters
        matched: set[int] = set()
        for branch, env, _ in self.program.entries(block, {}, None):
            tried[id(branch)] = branch
            for sites, bound in self._matches(branch, env):
                rows = np.flatnonzero(is_open[sites] & ~covered[sites])
                if len(rows) or not (self.sites.are_states or covered[sites].all()):
                    matched.add(id(branch))
                covered[sites] = True
                if len(rows):
                    self._run_at(branch.step, sites[rows], env | take_env(bound, rows))
        catch_all = next((each for each in tried.values() if not each.who and is_default(each.labels[0])), None)
        for branch in tried.values():
            if not (id(branch) in matched or branch is catch_all):
                self._warn_unmatched(branch)
        return covered

    def _warn_unmatched(self, branch: nodes.Branch) -> None:
        noun = "state" if self.sites.are_states else self.model.point_noun
        pattern = branch.labels[0] if branch.labels else branch
        message = f"this branch never applies: it matches no {noun}, or only those that an earlier branch takes"
        message += ", or that end play and so have a final value already" * self.sites.are_states
        self.program.warn(problems.UNMATCHED_BRANCH.at(pattern.span, message, "mend it, move it up, or remove it"))

    def _matches(self, branch: nodes.Branch, env: Env) -> Iterator[tuple[Array, Env]]:
        """Groups of sites that a branch matches, with the variables that it binds."""
        self.meter.renew()
        where = branch.labels[0] if branch.labels else None
        who = self.program.value(branch.who, env) if branch.who and not is_rest(branch.who) else None
        if where and not branch.who and (who := self._lone_player(where, env)) is not None:
            where = None
        try:
            is_mover = None if who is None else self._movers(who)
        except Fault as fault:
            raise fault.at((branch.who or branch).span) from None
        for sites, bound in self._places(where, env):
            if is_mover is None:
                yield sites, bound
            elif len(rows := np.flatnonzero(is_mover[self.sites.player[sites]])):
                yield sites[rows], take_env(bound, rows)

    def _movers(self, who: Value) -> Array:
        """A mask of that player, or of those in a list."""
        numbers = [self.program.players.number(each) for each in (who if isinstance(who, tuple) else [who])]
        self.named_players.update(numbers)
        return np.isin(np.arange(self.program.players.count), numbers)

    def _lone_player(self, pattern: nodes.Label, env: Env) -> Value:
        """The player or players that a word on its own stands for, if it does."""
        program = self.program
        definition = program.names.definition(pattern)
        if isinstance(definition, nodes.Name):
            value = env[id(definition)]
            return value if isinstance(value, tuple) and self.players else self._as_player(spell(value))
        if not (definition and isinstance(program.names.declaration(definition), nodes.Players)):
            return None
        # A player's first information set has their name, and needless quotes ask for that.
        is_set = not pattern.bare and pattern.word.isidentifier() and pattern.word in self.model.points
        return None if is_set else program.expressions.constants[id(definition)]

    def _as_player(self, name: str) -> str | None:
        return name if name in self.players else None

    def _places(self, pattern: nodes.Label | None, env: Env) -> Iterator[tuple[Array, Env]]:
        program, sites = self.program, self.sites
        if pattern is None or is_default(pattern):
            yield np.arange(len(sites.point)), {}
            return
        definition = program.names.definition(pattern)
        is_rule = definition is not None and isinstance(program.names.declaration(definition), nodes.Rule)
        if isinstance(definition, nodes.Name):
            yield self._named(spell(env[id(definition)])), {}
        elif not is_rule and not any(isinstance(part, nodes.List) or self._binds(part) for part in pattern.arguments):
            yield self._named(spell_call(pattern.word, program.values(pattern.arguments, env))), {}
        else:
            for group in sites.groups:
                if group.word == pattern.word and len(group.arguments) == len(pattern.arguments):
                    self.meter.spend(len(group.ids) >> 6, pattern.span)
                    calls, bound = self._match(pattern.arguments, group.ids, group.arguments, env)
                    rows = np.arange(len(calls)).repeat(sites.start[calls + 1] - sites.start[calls])
                    if len(rows):
                        yield items_of(sites.start, calls), take_env(bound, rows)

    def _named(self, name: str) -> Array:
        """The sites of the point, or else of the call, that is printed so."""
        sites = self.sites
        if self.players and (point := self.model.points.find(name)) is not None:
            order, points = self._by_point
            return order[slice(*points.searchsorted(np.array([point, point + 1], points.dtype)))]
        call = sites.calls.find(name)
        return np.arange(0) if call is None else np.arange(sites.start[call], sites.start[call + 1])

    @cached_property
    def _by_point(self) -> tuple[Array, Array]:
        order = np.argsort(self.sites.point, kind="stable")
        return order, self.sites.point[order]

    def _binds(self, part: nodes.Expression) -> bool:
        return isinstance(part, nodes.Name) and not self.program.names.definition(part)

    def _match(self, parts: Sequence[nodes.Expression], ids: Array, values: Values, env: Env) -> tuple[Array, Env]:
        """The calls whose arguments fit the parts of a pattern, and what they bind."""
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

    def _run_at(self, step: nodes.Step, sites: Array, env: Env) -> None:
        """On a failure the sites are halved, until one is left to explain it."""
        before, front = len(self.found), Front(len(sites), sites, Phase.CALLED)
        if len(sites) == 1:
            env, front = dict(zip(env, rows_of(list(env.values()), 1)[0], strict=True)), Front(0, sites, Phase.CALLED)
        self.meter.renew()
        self.pending[:] = [(step, env, front)]
        try:
            self.run()
        except (Unfit, GdlError) as failure:
            if len(sites) == 1:
                assert isinstance(failure, GdlError)
                add_notes(failure, self.sites.note(int(sites[0])))
                raise
            del self.found[before:]
            for rows in np.array_split(np.arange(len(sites)), 2):
                self._run_at(step, sites[rows], take_env(env, rows))
