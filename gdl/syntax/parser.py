"""From text to syntax nodes."""

import gc
from typing import NamedTuple
from weakref import WeakValueDictionary

from gdl.diagnostics import Diagnostic, GdlError, Source, Span
from gdl.syntax import nodes
from gdl.syntax.lexer import tokens
from gdl.syntax.machine import Machine
from gdl.syntax.problems import TOO_DEEP

MOST_ERRORS = 100

# While the linter holds a source's tree, building the model does not parse it again. A tree keeps its source alive.
_trees: WeakValueDictionary[int, nodes.File] = WeakValueDictionary()


class Reading(NamedTuple):
    """What could be made of a text. After errors `file`, if any, lacks the `dropped` stretches."""

    file: nodes.File | None
    errors: list[Diagnostic]
    dropped: list[Span]


def parse(source: Source) -> nodes.File:
    """The tree of a file. One `GdlError` holds all its syntax errors."""
    file, errors, _ = read(source)
    if errors or not file:
        raise GdlError(*errors)
    return file


def parse_expression(span: Span) -> nodes.Expression:
    """The expression in a stretch of a source."""
    machine = Machine(span.source, "expression")
    machine.feed(tokens(span, machine.states))
    if not machine.finished:
        from gdl.syntax.site import Site
        from gdl.syntax.slips import diagnose

        raise GdlError(diagnose(Site(machine, span)).diagnostic)
    expression: nodes.Expression = machine.values[-1]
    return expression


def read(source: Source) -> Reading:
    """Parse as much as can be parsed."""
    if known := _trees.get(id(source)):
        return Reading(known, [], [])
    whole, machine = Span(source, 0, len(source.text)), Machine(source, "file")
    refusal = _run(machine, 0)
    if machine.finished:
        _trees[id(source)] = machine.values[-1]
        return Reading(machine.values[-1], [], [])

    from gdl.syntax.recovery import Recovery
    from gdl.syntax.site import Site
    from gdl.syntax.slips import Slip, diagnose

    recovery = Recovery(machine)
    for _ in range(10 * MOST_ERRORS):
        if refusal and refusal.code == TOO_DEEP.code:
            return Reading(None, [*recovery.errors, refusal], [])
        site = Site(machine, whole)
        refusal = _run(machine, recovery.go_on(site, Slip(refusal) if refusal else diagnose(site)))
        if machine.finished or len(recovery.errors) == MOST_ERRORS:
            break
    return Reading(machine.values[-1] if machine.finished else None, recovery.errors, recovery.dropped)


def _run(machine: Machine, start: int) -> Diagnostic | None:
    """Parse on from an offset. Gives the error of a token that fits the grammar but cannot be taken."""
    collecting = gc.isenabled()
    gc.disable()  # a tree has no cycles, and the collector would go over it again and again
    try:
        machine.feed(tokens(Span(machine.source, start, len(machine.source.text)), machine.states))
    except GdlError as error:
        return error.diagnostics[0]
    finally:
        if collecting:
            gc.enable()
    return None
