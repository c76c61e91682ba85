"""Why a rule cannot be compiled, in its author's terms and at its author's line."""

from __future__ import annotations

import dis
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from gdl.diagnostics import GdlError, Span, suggest
from gdl.jit.failures import Failure
from gdl.learning.episodes.problems import UNCOMPILABLE_RULE
from gdl.learning.faults import python_line

DEBUG = "--debug runs the rule as plain Python"
_KEEP_PLAIN = f"keep to numbers, loops, `math`, NumPy and plain functions; {DEBUG}"


class _Mention(NamedTuple):
    name: Any
    owner: Any
    """The name before it, as in `opt.decay`."""
    code: CodeType
    line: int
    is_stored: bool

    @property
    def span(self) -> Span | None:
        return python_line(self.code.co_filename, self.line)


def definition(function: FunctionType) -> Span | None:
    code = function.__code__
    span = python_line(code.co_filename, code.co_firstlineno)
    return python_line(code.co_filename, code.co_firstlineno + 1) if span and span.text.startswith("@") else span


def uncompilable(
    error: Exception, authored: Sequence[FunctionType], settings: Mapping[str, Any], fields: Sequence[str]
) -> GdlError:
    """The error for an exception from the compiler, given the author's functions and what they may read."""
    failure = Failure(error)
    mentions = [mention for function in authored for mention in _mentions(function.__code__)]
    choosers = [function for function in authored if function.__name__ == "choose"]
    span = _named_line(failure, authored)

    def uses_of(name: str) -> list[_Mention]:
        return [mention for mention in mentions if name and mention.name == name]

    if uses := uses_of(name := failure.unknown_field):
        of_opt = [use for use in uses if use.owner == "opt"]
        span = (of_opt or uses)[0].span
        cause, fix = _no_option(name, settings) if of_opt else _no_field(name, fields)
    elif uses := uses_of(name := failure.undefined_name):
        span, cause = uses[0].span, f"`{name}` is not defined"
        fix = "a rule has no `self`: read options from `opt`" if name == "self" else "define or import it"
    elif failure.has_generator and (uses := [each for each in mentions if each.code.co_name == "<genexpr>"]):
        span, cause = uses[0].span, "it has a generator"
        fix = "write a loop, or `actions.weight.sum()` for a total"
    elif name := failure.assigned_field:
        span = next((use.span for use in uses_of(name) if use.is_stored), None)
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
    for before, instruction in pairwise(dis.get_instructions(code)):
        if isinstance(instruction.argval, CodeType):
            yield from _mentions(instruction.argval)
        elif instruction.positions and instruction.positions.lineno:
            # From Python 3.13, one instruction may load two names.
            owner = before.argval[-1] if isinstance(before.argval, tuple) and before.argval else before.argval
            yield _Mention(
                instruction.argval, owner, code, instruction.positions.lineno, instruction.opname == "STORE_ATTR"
            )


def _no_option(name: str, settings: Mapping[str, Any]) -> tuple[str, str]:
    if name in settings:
        return f"`opt.{name}` is {settings[name]!r}", "give it a number or a word, in `settings` if need be"
    return f"there is no option `{name}`", suggest(name, settings) or "declare it with gdl.option"


def _no_field(name: str, fields: Sequence[str]) -> tuple[str, str]:
    return f"the memory has no field `{name}`", suggest(name, fields)


def _named_line(failure: Failure, authored: Sequence[FunctionType]) -> Span | None:
    """The first line of the author's that the compiler mentions."""
    files = {os.path.abspath(each.__code__.co_filename): each.__code__.co_filename for each in authored}
    for file, line in failure.places:
        if (own := files.get(os.path.abspath(file))) and (span := python_line(own, line)):
            return span
    return None
