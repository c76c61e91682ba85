"""A file with its constants evaluated and its rules compiled."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeVar

import attrs

from gdl.builder import problems
from gdl.builder.blocks import unpacker
from gdl.builder.checking import resolve
from gdl.builder.expressions import Compiler
from gdl.builder.labels import Labels
from gdl.builder.limits import Fault, Meter, add_notes
from gdl.builder.resolution import Resolution, names_in
from gdl.builder.steps import Rule, StepCompiler
from gdl.builder.values import Value, brief, check_count, from_python, holds, to_python, whole, wrong
from gdl.diagnostics import Diagnostic, GdlError, Note, Source, Span, suggest, usage_error
from gdl.syntax import nodes
from gdl.syntax.parser import parse_expression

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
    def __init__(self, file: nodes.File, params: Mapping[str, Any], max_size: int, exact: bool) -> None:
        self.file, self.exact = file, exact
        self.meter, self.labels = Meter(max_size), Labels()
        self.players: list[str] = []
        self.params: dict[str, Any] = {}
        self.warnings: dict[tuple[str, Span | None], Diagnostic] = {}
        self._given = self._settings(params)
        written = {name: value for name, value in self._given.items() if isinstance(value, nodes.Node)}
        self.names: Resolution = resolve(file, written)  # type: ignore[arg-type]
        if self.names.diagnostics:
            raise GdlError(*self.names.diagnostics)
        self.expressions = Compiler(self.names, self.meter, exact)
        self.steps = StepCompiler(self.expressions, self.labels, self.warn)

    def all(self, kind: type[D]) -> list[D]:
        return [declaration for declaration in self.file.declarations if isinstance(declaration, kind)]

    def one(self, kind: type[D]) -> D | None:
        return next(iter(self.all(kind)), None)

    def warn(self, warning: Diagnostic) -> None:
        self.warnings.setdefault((warning.code, warning.span), warning)

    def _settings(self, params: Mapping[str, Any]) -> dict[str, Value]:
        known, settings = [param.name.name for param in self.all(nodes.Param)], {}
        for key, value in params.items():
            name = from_python(str(key))
            if name not in known:
                fix = suggest(name, known) or f"declare it in the file, as in `param {name} = …`"
                raise usage_error(f"{self.file.span.source.name} has no parameter `{name}`", fix)
            if isinstance(value, Expression):
                source = Source(f"<--set {name}>", value.text)
                settings[name] = parse_expression(Span(source, 0, len(source.text)))
                continue
            try:
                settings[name] = from_python(value)
            except Fault as fault:
                raise usage_error(f"parameter `{name}`: {fault.message}", fault.fix) from None
        return settings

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

    def compile_rules(self) -> None:
        rules = self.all(nodes.Rule)
        for node in rules:
            parameters = tuple(parameter.name for parameter in node.parameters)
            self.steps.rules[node.name.word] = Rule(node.name.word, node.name.span, node.kind == "state", parameters)
        for node in rules:
            rule = self.steps.rules[node.name.word]
            rule.run = self.steps.step(node.step, self.expressions.bind(node.parameters, 0))
            rule.spreads = self.file.kind == "mdp" and any(map(self._spreads, nodes.walk(node.step)))

    def _spreads(self, node: nodes.Node) -> bool:
        called = self.steps.rules.get(node.target.word) if isinstance(node, nodes.Goto) else None
        return isinstance(node, nodes.Chance) or bool(called and not called.is_state)

    def _declare(self, declaration: nodes.Declaration) -> None:
        compiler = self.expressions
        match declaration:
            case nodes.Param(name=name):
                given = self._given.get(name.name, declaration.value)
                value = compiler.evaluate(given) if isinstance(given, nodes.Node) else given  # type: ignore[arg-type]
                compiler.constants[id(name)] = value
                self.params[name.name] = to_python(value)
            case nodes.Let(pattern=pattern):
                values = unpacker(pattern)(compiler.evaluate(declaration.value))
                compiler.constants.update(zip(map(id, names_in(pattern)), values, strict=True))
            case nodes.Function(name=name):
                depth = compiler.bind(declaration.parameters, 0)
                compiler.functions[id(name)] = compiler.compile(declaration.body, depth).run
            case nodes.Players():
                for player in declaration.players:
                    value = self._several(player.name.word, player.count) if player.count else player.name.word
                    compiler.constants[id(player.name)] = value
                    self.players += [value] if isinstance(value, str) else value
                if len(set(self.players)) < len(self.players):
                    raise problems.DECLARED_TWICE.error(declaration.span, "two players have one name", "rename one")

    def _several(self, word: str, count: nodes.Expression) -> tuple[str, ...]:
        try:
            number = whole(self.expressions.evaluate(count))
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
