"""A file with its names checked and its constants evaluated."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

import attrs

from gdl.builder import problems
from gdl.builder.blocks import Entry, Gather, Rows, bound
from gdl.builder.checking import definitions_in, resolve
from gdl.builder.columns.rows import by_distinct
from gdl.builder.data import DataFiles, ReadFile
from gdl.builder.expressions import Compiler, tupled
from gdl.builder.labels import Labels
from gdl.builder.limits import Fault, Meter, add_notes
from gdl.builder.players import Players
from gdl.builder.resolution import Resolution, word_of
from gdl.builder.rules import Rule
from gdl.builder.values import Env, Value, Values, brief, check_count, from_python, holds, to_python, whole, wrong
from gdl.diagnostics import Diagnostic, GdlError, Note, Source, Span, suggest, usage_error
from gdl.syntax import nodes
from gdl.syntax.literals import numeral_value
from gdl.syntax.parser import parse_expression

Progress = Callable[[str], object]
SECONDS_BETWEEN_REPORTS = 0.2
D = TypeVar("D", bound=nodes.Node)


@attrs.frozen
class Expression:
    """A parameter's value as `.game` text, which can use what is declared above that parameter."""

    text: str


def evaluate_in(compiler: Compiler, span: Span) -> Value:
    """The value of a stretch of text that can use the compiler's constants."""
    node, names = parse_expression(span), compiler.names
    names.expression(node)
    if names.diagnostics:
        errors, names.diagnostics = names.diagnostics, []
        raise GdlError(*errors)
    return compiler.evaluate(node)


class Program:
    def __init__(
        self,
        file: nodes.File,
        params: Mapping[str, Any],
        read_file: ReadFile,
        max_size: int,
        exact: bool,
        progress: Progress | None = None,
    ) -> None:
        self.file, self.exact = file, exact
        self._progress, self._reported = progress, time.monotonic()
        self.meter, self.labels = Meter(max_size), Labels()
        self.players = Players(())
        self.params: dict[str, Any] = {}
        self.warnings: dict[tuple[str, Span | None], Diagnostic] = {}
        self._given = self._settings(params)
        written = {name: value for name, value in self._given.items() if isinstance(value, nodes.Node)}
        self.names: Resolution = resolve(file, written)  # type: ignore[arg-type]
        if self.names.diagnostics:
            raise GdlError(*self.names.diagnostics)
        self.files = DataFiles(read_file)
        self.expressions = Compiler(self.names, self.meter, exact, self.files)
        self.lotteries: dict[Any, Any] = {}
        """Some lotteries that have been checked."""
        self.needs_to_end = False
        """Whether rewards add up without discount or horizon."""
        self.lost_rest: Span | None = None
        """If so, a lottery whose `_` was lost in rounding."""
        self._compiled: dict[int, Callable[..., Any]] = {}
        self.blocks: dict[int, Gather] = {}
        """The compiled blocks, by their `id`."""
        self.picks: dict[tuple[int, int], Any] = {}
        """What each `pick` stands for, by its `id` and its number of movers."""
        self.minimizes = self.one(nodes.Minimize) is not None

    def all(self, kind: type[D]) -> list[D]:
        return [declaration for declaration in self.file.declarations if isinstance(declaration, kind)]

    def one(self, kind: type[D]) -> D | None:
        return next(iter(self.all(kind)), None)

    def warn(self, warning: Diagnostic) -> None:
        self.warnings.setdefault((warning.code, warning.span), warning)

    @contextmanager
    def on_trial(self) -> Iterator[None]:
        """For evaluating what may not be part of the model."""
        before = dict(self.warnings), self.lost_rest, self.meter.room
        try:
            yield
        finally:
            self.warnings, self.lost_rest, self.meter.room = before

    def report(self, so_far: Callable[[], str]) -> None:
        """Tell the user how far a long build has come."""
        if self._progress and time.monotonic() - self._reported >= SECONDS_BETWEEN_REPORTS:
            self._progress(so_far())
            self._reported = time.monotonic()

    @cached_property
    def rules(self) -> dict[str, Rule]:
        return {
            node.name.word: Rule(node.name.word, node.name.span, node.step, node.parameters, node.kind == "state")
            for node in self.all(nodes.Rule)
        }

    def rule(self, use: nodes.Label) -> Rule:
        """A name that no rule has is a state of the table."""
        return self.rules.get(use.word) or self.rules.setdefault(use.word, Rule(use.word, use.span, is_state=True))

    # The parts of rules are compiled when they are first reached.

    def value(self, node: nodes.Expression, env: Env) -> Value:
        if type(node) is nodes.Constant and type(node.value) is not bool:
            return node.value
        run = self._compiled.get(id(node))
        if run is None:
            run = self._compiled[id(node)] = self.expressions.compile(node).run
        return run(env)

    def values(self, expressions: tuple[nodes.Expression, ...], env: Env) -> Values:
        run = self._compiled.get(id(expressions))
        if run is None:
            if not env:  # as in a written-out tree, where most are reached once
                return tuple([self.value(node, env) for node in expressions])
            run = self._compiled[id(expressions)] = tupled(self.expressions.each(expressions))
        return run(env)

    def entries(self, block: nodes.Block, env: Env, rows: Rows | None) -> list[Entry]:
        """The branches that a block offers."""
        gather = self.blocks.get(id(block))
        if gather is None:
            if {nodes.Branch}.issuperset(map(type, block)):
                return [(branch, env, rows) for branch in block]
            gather = self.blocks[id(block)] = self.expressions.block(block).run
        entries: list[Entry] = []
        gather(env, rows, entries)
        return entries

    def label(self, node: nodes.Label, env: Env) -> Value:
        """A label's code."""
        try:
            if node.arguments:
                return by_distinct(partial(self.labels.code, node.word), self.values(node.arguments, env))
            if variable := self.names.definition(node):
                return by_distinct(self.labels.of_value, [env[id(variable)]])
        except Fault as fault:
            raise fault.at(node.span) from None
        return self.labels.code(node.word)

    # Declarations

    def _settings(self, params: Mapping[str, Any]) -> dict[str, Value]:
        known, settings = [param.name.name for param in self.all(nodes.Param)], {}
        for key, value in params.items():
            name = from_python(str(key))
            if name not in known:
                fix = suggest(name, known) or f"declare it in the file, as in `param {name} = …`"
                raise usage_error(f"{self.file.span.source.name} has no parameter `{name}`", fix)
            if isinstance(value, Expression) and self._is_bare_word(name, value.text.strip()):
                value = value.text.strip()
            if isinstance(value, Expression):
                source = Source(f"<--set {name}>", value.text)
                settings[name] = parse_expression(Span(source, 0, len(source.text)))
                continue
            try:
                settings[name] = from_python(value)
            except Fault as fault:
                raise usage_error(f"parameter `{name}`: {fault.message}", fault.fix) from None
        return settings

    def _is_bare_word(self, name: str, text: str) -> bool:
        """A parameter whose default is a string can be set without quotes, which a shell would take away."""
        default = next(param.value for param in self.all(nodes.Param) if param.name.name == name)
        if not (isinstance(default, nodes.Constant) and isinstance(default.value, str)) or '"' in text:
            return False
        declared = {word_of(each) for declaration in self.file.declarations for each in definitions_in(declaration)}
        is_literal = text in ("true", "false", "") or numeral_value(text) is not None
        return not (is_literal or text in declared or any(bracket in text for bracket in "(["))

    def declare_values(self) -> None:
        """Evaluate the constants in order, and test each requirement as soon as what it uses is known."""
        waiting = []
        for declaration in self.file.declarations:
            if not isinstance(declaration, nodes.Require):
                self._declare(declaration)
            elif all(used.span.start < declaration.span.start for _, used in self._globals_in(declaration)):
                self._require(declaration)
            else:
                waiting.append(declaration)
        for declaration in waiting:
            self._require(declaration)

    def _declare(self, declaration: nodes.Declaration) -> None:
        compiler = self.expressions
        match declaration:
            case nodes.Param(name=name):
                given = self._given.get(name.name, declaration.value)
                value = compiler.evaluate(given) if isinstance(given, nodes.Node) else given  # type: ignore[arg-type]
                compiler.constants[id(name)] = value
                self.params[name.name] = to_python(value)
            case nodes.Let(pattern=pattern):
                compiler.constants.update(bound({}, pattern, compiler.evaluate(declaration.value)))
            case nodes.Function():
                compiler.define(declaration)
            case nodes.Players():
                names: list[str] = []
                for player in declaration.players:
                    value = self._several(player.name.word, player.count) if player.count else player.name.word
                    compiler.constants[id(player.name)] = value
                    names += [value] if isinstance(value, str) else value
                if len(set(names)) < len(names):
                    raise problems.DECLARED_TWICE.error(declaration.span, "two players have one name", "rename one")
                self.players = Players(names)

    def _several(self, word: str, count: nodes.Expression) -> tuple[str, ...]:
        try:
            value = self.expressions.evaluate(count)
            if isinstance(value, tuple):
                raise wrong("a count", value, f"write `{word}[{len(value)}]`; the players are numbered from 0")
            number = whole(value)
            if number < 1:
                raise wrong("a count of at least 1", number)
            check_count(number)
        except Fault as fault:
            raise fault.at(count.span) from None
        self.meter.spend(3 * number, count.span)
        return tuple(f"{word}[{position}]" for position in range(number))

    def _globals_in(self, node: nodes.Node) -> list[tuple[str, nodes.Node]]:
        uses = [(use.name, self.names.definition(use)) for use in nodes.walk(node) if isinstance(use, nodes.Name)]
        return [(word, definition) for word, definition in uses if definition and self.names.declaration(definition)]

    def _require(self, node: nodes.Require) -> None:
        try:
            if holds(self.expressions.evaluate(node.condition)):
                return
        except Fault as fault:
            raise fault.at(node.condition.span) from None
        message = node.message or "this requirement does not hold"
        error = problems.UNMET_REQUIREMENT.error(node.condition.span, message, "choose values that meet it")
        constants = self.expressions.constants
        values = {word: constants[id(used)] for word, used in self._globals_in(node) if id(used) in constants}
        add_notes(error, *(Note(f"`{word}` is {brief(value)}") for word, value in values.items()))
        raise error
