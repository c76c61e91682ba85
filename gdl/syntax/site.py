"""The place where the parser stopped, and what lies around it."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import takewhile

from gdl.diagnostics import Span
from gdl.syntax.automaton import BREAK, END, automaton
from gdl.syntax.lexer import BRACKETS, Token, scan
from gdl.syntax.machine import Machine

# All but `let`, which is at home between braces too.
DECLARATIONS = (
    *("players", "param", "require", "expect", "start", "node", "state"),
    *("discount", "horizon", "table", "terminal", "policy"),
)
DECLARATION = re.compile(rf"(?:{'|'.join(DECLARATIONS)})\b(?![^\S\n]*+(?:->|[,:]|\([^{{\n]*->))")
DECLARATION_LINE = re.compile(rf"^[^\S\n]*+({DECLARATION.pattern})", re.MULTILINE)
INDENT = re.compile(r"[^\S\n]*")
STOPS = (BREAK, END, "}")


class Site:
    """An *item* is a declaration or an entry of a block. A *home* is a height of the stack at which one can begin."""

    def __init__(self, machine: Machine, whole: Span) -> None:
        self.machine, self.whole, self.token = machine, whole, machine.token
        self.text = whole.source.text
        self.accepts = machine.accepts
        rows = [automaton().actions[state] for state in machine.states]
        values = machine.values
        closed = 3 if _is(values[-1], "}") else 0
        homes = [height for height, row in enumerate(rows[: len(rows) - closed], 1) if BREAK in row and "let" in row]
        self.home = homes[-1] if homes else 0
        self.file_home = max((height for height in homes if "players" in rows[height - 1]), default=0)
        self.in_block = self.home > self.file_home
        self.in_chance = self.in_block and "true" in rows[self.home - 1]
        self.item_start = self.start_above(self.home)
        self.at_item_start = self.item_start == self.token.start
        self.signs = [value for value in values[self.home :] if type(value) is str]
        """The tokens of this item that are still on the stack."""
        steps = [height for height in range(self.home + 1, len(rows) + 1) if "end" in rows[height - 1]]
        self.step_start = self.start_above(steps[-1]) if steps else None

    def start_above(self, height: int) -> int:
        starts = self.machine.starts
        return starts[height] if height < len(starts) else self.token.start

    def span(self, start: int, end: int) -> Span:
        return Span(self.whole.source, start, end)

    def scan(self, start: int) -> list[Token]:
        """The tokens from there up to a break or a brace."""
        tokens = scan(self.span(start, self.whole.end))
        return list(takewhile(lambda token: token.kind not in (*STOPS, "{"), tokens))

    def line_start(self, offset: int) -> int:
        """Where the text begins on the line of that offset."""
        start = self.text.rfind("\n", 0, offset) + 1
        return start + self.indent(start)

    def indent(self, offset: int) -> int:
        return len(INDENT.findall(self.text, start := self.text.rfind("\n", 0, offset) + 1, start + 200)[0])

    @property
    def here(self) -> Span:
        """The token; or the gap after the last one, when the trouble is that the line has ended."""
        if self.token.kind in (BREAK, END):
            gap = max(self.machine.end, self.whole.start)
            return self.span(gap, gap)
        return self.span(self.token.start, self.token.end)

    @property
    def before(self) -> str:
        """The last token taken, if it is still on the stack."""
        last = self.machine.values[-1]
        return last if type(last) is str else ""

    @cached_property
    def ahead(self) -> list[Token]:
        return self.scan(self.token.start)

    @cached_property
    def arrow(self) -> Token | None:
        """The next `->`, unless a break or a brace comes first."""
        return next((token for token in self.ahead if token.kind == "->"), None)

    @cached_property
    def open_brackets(self) -> list[int]:
        """Where each `(` or `[` is that has not been closed yet."""
        found: list[int] = []
        for value, start in zip(self.machine.values[self.home :], self.machine.starts[self.home :], strict=True):
            if type(value) is str and value in BRACKETS:
                found.append(start) if BRACKETS[value] > 0 else found.pop()
        return found

    @cached_property
    def fresh_line(self) -> int | None:
        """Where this line begins, if it reads as a new item although the parser took it as part of the last."""
        start = self.line_start(self.token.start)
        if start <= self.item_start or not self.home:
            return None
        words = [token.text for token in self.scan(start)]
        is_new = DECLARATION.match(self.text, start) or words[:1] == ["let"] != self.signs[-1:]
        return start if (is_new and self.token.start <= start + len("".join(words[:2])) + 1) or "->" in words else None


def _is(value: object, sign: str) -> bool:
    return type(value) is str and value == sign


def brief(text: str) -> str:
    """Text short enough to quote in a message."""
    return text if len(text) <= 60 else text[:59] + "…"
