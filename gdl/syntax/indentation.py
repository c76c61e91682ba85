"""How far the formatter indents each line."""

from collections.abc import Iterator
from typing import NamedTuple

from gdl.diagnostics import Source, Span
from gdl.syntax.grammar import BREAK
from gdl.syntax.lexer import BEFORE_THEN, Token
from gdl.syntax.reader import Reader

OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")
VALUE_ENDS = ("NAME", "NUMBER", "STRING", "true", "false", ")", "]")
STEP_WORDS = ("if", "then", "else", "let", "}", *BEFORE_THEN)


class Opened(NamedTuple):
    """A bracket, or a word whose step has more to come. What closes it lines up at `depth`."""

    kind: str
    depth: int


def indented(source: Source) -> Iterator[tuple[Token, int | None]]:
    """Each token as the parser took it, with its depth if it starts a line."""
    whole, indenter, end = Span(source, 0, len(source.text)), _Indenter(), 0
    # A first reading finds the steps in parentheses, so that the second need not go back.
    first, second = Reader(source, "file"), Reader(source, "file")
    first.read(whole)
    second.opens_step = first.opens_step
    for token in second.tokens(whole):
        depth = None
        if token.kind != BREAK:
            if end == 0 or source.text.find("\n", end, token.start) >= 0:
                depth = indenter.start_line(token.kind)
            end = token.end
        yield token, depth
        indenter.take(token.kind)


class _Indenter:
    def __init__(self) -> None:
        self.brackets: list[Opened] = []
        self.waiting: list[Opened] = []
        self.depth = 0  # of this line
        self.next_depth = 0  # of the next line, if this one ended here
        self.hanging = 1  # of a line that goes on with this one's expression
        self.first_on_line = ""
        self.last = BREAK
        self.at_item_start = True

    def start_line(self, kind: str) -> int:
        self.first_on_line = kind
        if kind in CLOSERS:
            self.depth = self.brackets[-1].depth
        elif kind in ("then", "else"):
            self.depth = self.waiting[-1].depth
        else:
            self.depth = self.next_depth
        continues_expression = self.last not in (BREAK, "=", "->", "then", "else", "{")
        self.hanging = self.next_depth if continues_expression else self.depth + 1
        return self.depth

    def take(self, kind: str) -> None:
        self._follow_brackets(kind)
        self.next_depth = self._depth_after(kind)
        ends_item = kind in ("{", BREAK)
        if self._begins_long_step(kind):
            lines_up = self.first_on_line in STEP_WORDS
            self.waiting.append(Opened(kind, self.depth if lines_up else self.depth + 1))
        elif kind in ("then", "else") or (kind == BREAK and self._waits("let")):
            word, depth = self.waiting.pop()
            self.next_depth = depth + 1 if word in ("if", "then") else depth
            ends_item = False
            if word == "if":
                self.waiting.append(Opened("then", depth))
        self.last, self.at_item_start = kind, ends_item

    def _follow_brackets(self, kind: str) -> None:
        if kind in OPENERS:
            if kind == "{" and self._waits("if"):  # among branches, it has no `then`
                self.waiting.pop()
            self.brackets.append(Opened(kind, self.depth))
        elif kind in CLOSERS:
            self.depth = self.brackets.pop().depth
            self.hanging = self.depth + 1

    def _depth_after(self, kind: str) -> int:
        inner = self.brackets[-1] if self.brackets else Opened("{", -1)
        if inner.kind != "{" or kind in (BREAK, "{"):
            return inner.depth + 1
        return self.depth + 1 if kind in ("=", "->") else self.hanging

    def _begins_long_step(self, kind: str) -> bool:
        if kind == "if":
            return self.last not in VALUE_ENDS  # or else it filters a loop
        if kind == "let":
            return not self.at_item_start
        return kind in BEFORE_THEN

    def _waits(self, word: str) -> bool:
        return bool(self.waiting) and self.waiting[-1].kind == word
