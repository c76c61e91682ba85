"""Every error and warning: its place, its cause and what to type."""

from __future__ import annotations

import difflib
import heapq
import re
import warnings
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, Literal

import attrs

from gdl.text import listed, printable, width

Severity = Literal["error", "warning", "note"]
EXCERPT_WIDTH = 100
MOST_NAMES = 50_000
"""Looking through millions of state names for a suggestion would hold the error up."""
MOST_COMPARED = 100
"""difflib is slow, so it sees only the names that share the most pairs of letters with a word."""


def _plain(text: str) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@attrs.frozen(eq=False)
class Source:
    """A named text whose lines end in a line feed."""

    name: str
    text: str = attrs.field(repr=False, converter=_plain)

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset of each line's first character."""
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of a character, both from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1


@attrs.frozen
class Span:
    """The characters `start` up to `end` of a source."""

    source: Source
    """The text, with its file's name."""
    start: int
    end: int

    @property
    def text(self) -> str:
        """The characters themselves."""
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        """The line of the first character, from 1."""
        return self.source.position(self.start)[0]

    @property
    def column(self) -> int:
        """The column of the first character, from 1."""
        return self.source.position(self.start)[1]

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"

    def excerpt(self) -> list[str]:
        """The span's first line, cut to fit, and a line of carets under it."""
        text = self.source.text
        first = max(self.start - self.column + 1, self.start - EXCERPT_WIDTH // 2)
        line = text[first : first + EXCERPT_WIDTH].partition("\n")[0].replace("\t", " ")
        before = printable(line[: self.start - first])
        marked = printable(line[self.start - first : self.end - first])
        return [
            f"{self.line:>5} | {printable(line)}",
            f"{'':>5} | {' ' * width(before)}{'^' * max(width(marked), 1)}",
        ]


@attrs.frozen
class Note:
    """More about a diagnostic: a witness, a call, a play, another place."""

    text: str
    """What there is to add."""
    span: Span | None = None
    """The place that it is about, if any."""


@attrs.frozen
class Problem:
    """A kind of diagnostic. `bad` is a whole `.game` text that has it, and `good` is that text mended."""

    code: str
    """Letters and digits that no other problem has, such as `W101`."""
    name: str
    """Words joined by hyphens, such as `unused-parameter`."""
    summary: str
    """One sentence, for `gdl lint --rules`."""
    severity: Severity = attrs.field(default="error", kw_only=True)
    """`error`, `warning` or `note`. A note is off until it is selected."""
    bad: str = attrs.field(default="", kw_only=True, repr=False)
    good: str = attrs.field(default="", kw_only=True, repr=False)

    def at(self, span: Span | None, message: str, fix: str = "", notes: Iterable[Note] = ()) -> Diagnostic:
        """One such diagnostic. `message` gives the cause, and `fix` says what to type."""
        return Diagnostic(self.code, self.name, self.severity, message, span, fix, tuple(notes))

    def error(self, span: Span | None, message: str, fix: str = "", notes: Iterable[Note] = ()) -> GdlError:
        """The exception to raise for one such diagnostic."""
        return GdlError(self.at(span, message, fix, notes))


@attrs.frozen
class Diagnostic:
    """One error, warning or note: its problem's `code` and `name`, its cause, its place, and what to type."""

    code: str
    name: str
    severity: Severity
    """`error`, `warning` or `note`."""
    message: str
    """The cause."""
    span: Span | None = None
    """The place, if it has one."""
    fix: str = ""
    """What to type or do; it may be empty."""
    notes: tuple[Note, ...] = ()
    """Witnesses and other places."""

    def __str__(self) -> str:
        place = f"{self.span}: " if self.span else ""
        lines = [printable(f"{place}{self.severity}[{self.code}]: {self.message}")]
        if self.span:
            lines += self.span.excerpt()
        for note in self.notes:
            lines.append(printable(f"  note: {note.text}" + (f" ({note.span})" if note.span else "")))
        if self.fix:
            lines.append(printable(f"  fix: {self.fix}"))
        return "\n".join(lines)

    def advice(self) -> list[str]:
        """A line for each note and for the fix, without places."""
        notes = [f"note: {note.text}" for note in self.notes]
        return [*notes, f"fix: {self.fix}"] if self.fix else notes

    def to_dict(self) -> dict[str, Any]:
        """As in `gdl lint --json`. The file, line and column are None where there is no place."""
        return {
            "code": self.code,
            "name": self.name,
            "severity": self.severity,
            "message": self.message,
            "file": self.span and self.span.source.name,
            "line": self.span and self.span.line,
            "column": self.span and self.span.column,
            "fix": self.fix,
            "notes": [note.text for note in self.notes],
        }

    def warn(self) -> None:
        """Issue this as a `GdlWarning`."""
        warnings.warn(GdlWarning(self), stacklevel=3)


class GdlError(Exception):
    """The input has errors, or a learner refuses it."""

    diagnostics: tuple[Diagnostic, ...]
    """Each error, with its place, cause and fix."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback, since the fault is in the input."""
        return [str(self)]


class UsageError(GdlError):
    """The request is wrong, whatever the model: an unknown learner, say."""


class GdlWarning(UserWarning):
    """Carries one `Diagnostic` through Python's `warnings`."""


USAGE = Problem("U001", "usage", "A command or call asks for something that does not exist or cannot be.")


def usage_error(message: str, fix: str = "") -> UsageError:
    """The exception to raise for a wrong request. A command exits with 2 on it."""
    return UsageError(USAGE.at(None, message, fix))


def suggest(word: str, known: Iterable[str]) -> str:
    """A fix for an unknown word: its near matches, or else what there is."""
    names = list(islice(known, MOST_NAMES))
    if near := near_matches(word, names):
        return f"did you mean {' or '.join(f'`{name}`' for name in near)}?"
    return f"choose from {listed((f'`{name}`' for name in names), 16)}" if names else ""


def near_matches(word: str, known: Iterable[str]) -> list[str]:
    """The few known names that a word may be a slip for, the nearest first."""
    word = word.casefold()
    spellings: dict[str, list[str]] = {}
    for name in islice(known, MOST_NAMES):
        spellings.setdefault(name.casefold(), []).append(name)
    pairs = {first + second for first, second in pairwise(word)}

    def likeness(name: str) -> int:
        return sum(map(name.__contains__, pairs)) - abs(len(name) - len(word))

    shortlist = heapq.nlargest(MOST_COMPARED, spellings, key=likeness)
    return [name for close in difflib.get_close_matches(word, shortlist) for name in spellings[close]]
