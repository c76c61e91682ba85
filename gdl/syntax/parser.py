"""From text to syntax nodes."""

from typing import Any

from gdl.diagnostics import Source, Span
from gdl.syntax import nodes
from gdl.syntax.lexer import tokens
from gdl.syntax.machine import Machine
from gdl.syntax.problems import UNEXPECTED


def parse(source: Source) -> nodes.File:
    return _parse(Span(source, 0, len(source.text)), "file")


def parse_expression(span: Span) -> nodes.Expression:
    return _parse(span, "expression")


def _parse(span: Span, goal: str) -> Any:
    machine = Machine(span.source, goal)
    machine.feed(tokens(span, machine.states))
    if not machine.finished:
        token = machine.token
        raise UNEXPECTED.error(Span(span.source, token.start, token.end), f"unexpected `{token.text}`")
    return machine.values[-1]
