"""Why a rule cannot be compiled, in its author's terms and at its author's line."""

from __future__ import annotations

import builtins
import dis
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from gdl.diagnostics import GdlError, Span, suggest
from gdl.jit.failures import Failure
from gdl.learning.episodes.problems import UNCOMPILABLE_RULE
from gdl.learning.faults import python_line

DEBUG = "--debug runs the rule as plain Python"
_KEEP_PLAIN = f"keep to numbers, loops, `math`, NumPy and plain functions; {DEBUG}"


class Vocabulary(NamedTuple):
    """The author's functions, and what they may read."""

    authored: Sequence[FunctionType]
    settings: Mapping[str, Any]
    fields: Sequence[str]
    run_fields: Sequence[str]
    optional: Mapping[FunctionType, Sequence[str]]
    """What each rule may ask for."""


class _Mention(NamedTuple):
    name: Any
    owner: Any
    """The name before it, as in `opt.decay`."""
    code: CodeType
    line: int
    operation: str

    @property
    def span(self) -> Span | None:
        return python_line(self.code.co_filename, self.line)


def definition(function: FunctionType) -> Span | None:
    code = function.__code__
    span = python_line(code.co_filename, code.co_firstlineno)
    return python_line(code.co_filename, code.co_firstlineno + 1) if span and span.text.startswith("@") else span


def uncompilable(error: Exception, vocabulary: Vocabulary) -> GdlError:
    """The error for an exception from the compiler."""
    failure, authored = Failure(error), vocabulary.authored
    mentions = [mention for function in authored for mention in _mentions(function.__code__)]
    choosers = [function for function in authored if function.__name__ == "choose"]
    span = _named_line(failure, authored)

    def uses_of(name: str) -> list[_Mention]:
        return [mention for mention in mentions if name and mention.name == name]

    if undefined := next(_undefined_names(vocabulary), None):
        span, cause, fix = undefined
    elif unknown := next(_unknown_fields(uses_of(failure.unknown_field), vocabulary), None):
        span, cause, fix = unknown
    elif failure.has_generator and (uses := [each for each in mentions if each.code.co_name == "<genexpr>"]):
        span, cause = uses[0].span, "it has a generator"
        fix = "write a loop, or `actions.weight.sum()` for a total"
    elif name := failure.assigned_field:
        span = next((use.span for use in uses_of(name) if use.operation == "STORE_ATTR"), None)
        cause, fix = f"`{name}` of all the records is assigned as a whole", f"write `actions.{name}[:]`"
    elif failure.has_wrong_arguments and choosers and not span:
        # The rules compiled, so the loop cannot use what came back.
        span, cause = definition(choosers[0]), "`choose` must always return a whole number"
        fix = "return the position of one of `actions`"
    elif failure.has_record_as_number:
        cause = "a record stands where a number is needed"
        fix = "name one of its fields, as in `actions[chosen].weight`"
    else:
        cause, fix = failure.cause, _KEEP_PLAIN
    span = span or (definition(authored[0]) if authored else None)
    return UNCOMPILABLE_RULE.error(span, f"the rule cannot be compiled: {cause}", fix)


def _mentions(code: CodeType) -> Iterator[_Mention]:
    instructions = (each for each in dis.get_instructions(code) if each.opname != "COPY")  # as in `run.total += 1`
    for before, instruction in pairwise(instructions):
        if isinstance(instruction.argval, CodeType):
            yield from _mentions(instruction.argval)
        elif instruction.positions and instruction.positions.lineno:
            # From Python 3.13, one instruction may load two names.
            owner = before.argval[-1] if isinstance(before.argval, tuple) and before.argval else before.argval
            yield _Mention(instruction.argval, owner, code, instruction.positions.lineno, instruction.opname)


def _undefined_names(vocabulary: Vocabulary) -> Iterator[tuple[Span | None, str, str]]:
    """The place, the cause and the fix of each."""
    for function in vocabulary.authored:
        for use in _mentions(function.__code__):
            if use.operation != "LOAD_GLOBAL" or use.name in function.__globals__ or hasattr(builtins, use.name):
                continue
            if use.name == "self":
                fix = "a rule has no `self`: read options from `opt`"
            elif use.name in vocabulary.optional.get(function, ()):
                fix = f"ask for it: add `{use.name}` to the parameters of `{function.__name__}`"
            elif use.name in vocabulary.settings:
                fix = f"write `opt.{use.name}`"
            else:
                fix = "define or import it"
            yield use.span, f"`{use.name}` is not defined", fix


def _unknown_fields(uses: list[_Mention], vocabulary: Vocabulary) -> Iterator[tuple[Span | None, str, str]]:
    """The same, for the uses of a name that some record lacks. It may be a field of another record."""
    _, settings, fields, run_fields, _ = vocabulary
    for use in uses:
        name = use.name
        if use.owner == "opt" and name not in settings:
            yield use.span, f"there is no option `{name}`", suggest(name, settings) or "declare it with gdl.option"
        elif use.owner == "opt" and not isinstance(settings[name], Real | str):
            fix = "give it a number or a word, in `settings` if need be"
            yield use.span, f"`opt.{name}` is {settings[name]!r}", fix
        elif use.owner == "run" and name not in run_fields:
            near = suggest(name, run_fields) if run_fields else ""
            yield use.span, f"the run has no field `{name}`", near or "declare it in `run_memory`"
        elif use.owner not in ("opt", "run") and name not in fields and "FAST" not in use.operation:
            yield use.span, f"the memory has no field `{name}`", suggest(name, fields)


def _named_line(failure: Failure, authored: Sequence[FunctionType]) -> Span | None:
    """The first line of the author's that the compiler mentions."""
    files = {os.path.abspath(each.__code__.co_filename): each.__code__.co_filename for each in authored}
    for file, line in failure.places:
        if (own := files.get(os.path.abspath(file))) and (span := python_line(own, line)):
            return span
    return None
