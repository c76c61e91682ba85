"""From a `.game` text to a model.

Names are checked (`checking`), and constants evaluated (`program`). One explorer then makes the `graph` of distinct
calls, on single values or on `columns`. A game tree is that graph unfolded (`games`). An MDP or a stochastic game is
it cut at states (`mdps`).
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import attrs

from gdl.builder import problems
from gdl.builder.checking import check_names, definitions_in, kind_of, resolve
from gdl.builder.data import ReadFile
from gdl.builder.expressions import Compiler
from gdl.builder.games.assembly import build_game
from gdl.builder.limits import MAX_SIZE, Meter
from gdl.builder.mdps.assembly import build_markov_model
from gdl.builder.program import Expression, Program, Progress, evaluate_in
from gdl.builder.resolution import Resolution, word_of
from gdl.builder.values import brief, from_python, to_python
from gdl.diagnostics import GdlError, Note, Source, Span
from gdl.model import properties
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.syntax import nodes
from gdl.syntax.parser import parse

__all__ = [
    "MAX_SIZE",
    "Expression",
    "Resolution",
    "build",
    "check_names",
    "constant_values",
    "evaluate",
    "resolve",
]


def build(
    source: Source,
    params: Mapping[str, Any],
    *,
    read_file: ReadFile,
    max_size: int = MAX_SIZE,
    exact: bool = False,
    progress: Progress | None = None,
) -> Model:
    """The model in a source. `read_file(name, span)` reads the files that it names.

    A long build calls `progress` a few times a second, with a line that says how much it has made.
    """
    file = parse(source)
    with suppress(MemoryError):
        return _build(Program(file, params, read_file, max_size, exact, progress), params)
    fix = "check that the rules come to an end; a lower `--max-size` shows where the model grows"
    raise problems.TOO_MUCH_WORK.error(file.span, "the model does not fit in this machine's memory", fix)


def _build(program: Program, params: Mapping[str, Any]) -> Model:
    file, max_size = program.file, program.meter.max_size
    program.declare_values()
    named = program.one(nodes.TableFile)
    table = program.files.source(named.name, named.span) if named else None
    model = build_game(program) if kind_of(file) is GameTree else build_markov_model(program, table)
    _check_expectations(program, model)
    # The values are taken as they are now: a list or a frame may be changed before the model is built again.
    given = {
        name: value if isinstance(value, Expression) else to_python(from_python(value))
        for name, value in params.items()
    }
    again = partial(build, file.span.source, given, read_file=partial(_kept, program.files.sources), max_size=max_size)
    return attrs.evolve(
        model,
        title=file.title or "",
        params=program.params,
        warnings=(*model.warnings, *program.warnings.values()),
        build_exact=partial(again, exact=True),
    )


def _kept(sources: Mapping[str, Source], name: str, span: Span) -> Source:
    return sources[name]


def _check_expectations(program: Program, model: Model) -> None:
    unmet = []
    for name in (name for expect in program.all(nodes.Expect) for name in expect.properties):
        if witness := properties.BY_NAME[name.name].witness(model):
            notes = [Note("see here", witness.span)] if witness.span and not witness.notes else witness.notes
            message = f"`{name.name}` does not hold: {witness.text}"
            unmet.append(
                problems.UNMET_EXPECTATION.at(name.span, message, "mend the model, or do not expect it", notes)
            )
    if unmet:
        raise GdlError(*unmet)


def evaluate(span: Span) -> Any:
    """The value of an expression that uses no declared name: a number, bool, string or list."""
    return to_python(evaluate_in(Compiler(Resolution(), Meter(MAX_SIZE), exact=False), span))


def constant_values(file: nodes.File, read_file: ReadFile, max_size: int = MAX_SIZE) -> dict[str, str]:
    """The top-level constants as `.game` text, cut short, as far as they can be evaluated."""
    values: dict[int, Any] = {}
    with suppress(GdlError):
        program = Program(file, {}, read_file, max_size, exact=False)
        values = program.expressions.constants
        program.declare_values()
    definitions = [each for declaration in file.declarations for each in definitions_in(declaration)]
    return {word_of(each): brief(values[id(each)]) for each in definitions if id(each) in values}
