"""Why a rule cannot be compiled, in its author's terms and at its author's line."""

from __future__ import annotations

import dis
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from gdl.diagnostics import GdlError, Span, suggest
from gdl.learning.episodes.problems import UNCOMPILABLE_RULE
from gdl.learning.faults import python_line

DEBUG = "--debug runs the rule as plain Python"
_KEEP_PLAIN = f"keep to numbers, loops, `math`, NumPy and plain functions; {DEBUG}"
_NO_FIELD = r"Field '(\w+)' was not found|attribute '(\w+)' of type [\w (]*Record|setattr: \(Record.*\)\.(\w+)"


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
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    mentions = [mention for function in authored for mention in _mentions(function.__code__)]
    # For most unknown fields Numba raises a bare KeyError, which has no place.
    found = re.fullmatch(r"'(\w+)'", text) if isinstance(error, KeyError) else re.search(_NO_FIELD, text)
    unknown = found[found.lastindex or 0] if found else ""
    undefined = re.search(r"name '(\w+)' is not defined", text)
    choosers = [function for function in authored if function.__name__ == "choose"]
    if uses := [mention for mention in mentions if mention.name == unknown]:
        of_opt = [use for use in uses if use.owner == "opt"]
        use = (of_opt or uses)[0]
        span, (cause, fix) = use.span, _no_option(unknown, settings) if of_opt else _no_field(unknown, fields)
    elif undefined and (uses := [mention for mention in mentions if mention.name == undefined[1]]):
        fix = "a rule has no `self`: read options from `opt`" if undefined[1] == "self" else "define or import it"
        span, cause = uses[0].span, f"`{undefined[1]}` is not defined"
    elif "yield in a closure" in text and (uses := [each for each in mentions if each.code.co_name == "<genexpr>"]):
        span, cause, fix = uses[0].span, "it has a generator", "write a loop, or `actions.weight.sum()` for a total"
    elif whole := re.search(r"No definition for lowering .*array\(Record.*\)\.(\w+) = ", text):
        span = next((mention.span for mention in mentions if mention.name == whole[1] and mention.is_stored), None)
        cause, fix = f"`{whole[1]}` of all the records is assigned as a whole", f"write `actions.{whole[1]}[:]`"
    elif not (span := _named_line(text, authored)) and choosers and "No implementation of" in text:
        # The rules compiled, so the loop cannot use what came back.
        span, cause = definition(choosers[0]), "`choose` must always return a whole number"
        fix = "return the position of one of `actions`"
    else:
        cause, fix = _in_numbas_words(text)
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


def _named_line(text: str, authored: Sequence[FunctionType]) -> Span | None:
    """The first line of the author's that Numba mentions."""
    files = {os.path.abspath(each.__code__.co_filename): each.__code__.co_filename for each in authored}
    places = re.findall(r'File "(.+?)", line (\d+)', text) + re.findall(r" (?:at|from) (\S.*?) \((\d+)\)", text)
    spans = (python_line(files[key], int(line)) for file, line in places if (key := os.path.abspath(file)) in files)
    return next(filter(None, spans), None)


def _in_numbas_words(text: str) -> tuple[str, str]:
    if found := re.search(r"Untyped global name '(\w+)'", text):
        return f"compiled code cannot use `{found[1]}`", _KEEP_PLAIN
    if found := re.search(r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'", text):
        return f"compiled code cannot use `{found[2]}.{found[1]}`", _KEEP_PLAIN
    if found := re.search(r"No implementation of function Function\(<(?:built-in )?\w+ '?([\w.]+)", text):
        if re.search(r">>> \w+\(Record", text):
            return "a record stands where a number is needed", "name one of its fields, as in `actions[chosen].weight`"
        return f"`{found[1]}` cannot take these kinds of value", _KEEP_PLAIN
    if "FORMAT_WITH_SPEC" in text:  # as Python 3.13 and later name it
        return "an f-string cannot take a format", _KEEP_PLAIN
    lines = (line.strip() for line in text.splitlines())
    first = next((line for line in lines if line and not line.startswith("Failed in")), "Numba gave no reason")
    return re.sub(r"Record\(.*?;\d+;\w+\)", "record", first).partition(" Raised from ")[0][:200], _KEEP_PLAIN
