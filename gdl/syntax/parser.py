"""From text to syntax nodes."""

from typing import NamedTuple
from weakref import WeakValueDictionary

from gdl.diagnostics import Diagnostic, GdlError, Source, Span
from gdl.syntax import nodes
from gdl.syntax.problems import TOO_DEEP
from gdl.syntax.reader import Reader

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
    reader = Reader(span.source, "expression")
    reader.read(span)
    if reader.result is None:
        from gdl.syntax.errors.site import Site
        from gdl.syntax.errors.slips import diagnose

        raise GdlError(diagnose(Site(reader, span)).diagnostic)
    expression: nodes.Expression = reader.result
    return expression


def read(source: Source) -> Reading:
    """Parse as much as can be parsed."""
    if known := _trees.get(id(source)):
        return Reading(known, [], [])
    reader = Reader(source, "file")
    refusal = _read_on(reader, 0)
    if reader.result is None:
        return _recover(reader, refusal)
    _trees[id(source)] = reader.result
    return Reading(reader.result, [], [])


def _recover(reader: Reader, refusal: Diagnostic | None) -> Reading:
    from gdl.syntax.errors.recovery import Recovery
    from gdl.syntax.errors.site import Site
    from gdl.syntax.errors.slips import Slip, diagnose

    whole = Span(reader.source, 0, len(reader.source.text))
    recovery = Recovery(reader)
    for _ in range(10 * MOST_ERRORS):
        if refusal and refusal.code == TOO_DEEP.code:
            return Reading(None, [*recovery.errors, refusal], [])
        site = Site(reader, whole, refusal.span if refusal else None)
        slip = Slip(refusal) if refusal else diagnose(site)
        refusal = _read_on(reader, recovery.go_on(site, slip))
        if reader.result is not None or len(recovery.errors) == MOST_ERRORS:
            break
    return Reading(reader.result, recovery.errors, recovery.dropped)


def _read_on(reader: Reader, start: int) -> Diagnostic | None:
    """Parse on from an offset. Gives the error of a token that fits the grammar but cannot be taken."""
    try:
        reader.read(Span(reader.source, start, len(reader.source.text)))
    except GdlError as error:
        return error.diagnostics[0]
    return None
