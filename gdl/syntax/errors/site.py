"""The place where the parser stopped, and what lies around it."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import takewhile

from gdl.diagnostics import Span
from gdl.syntax.grammar import BREAK, END
from gdl.syntax.lexer import BRACKETS, Token, scan
from gdl.syntax.reader import Reader

# All but `let`, which is at home between braces too.
DECLARATIONS = (
    "players",
    "param",
    "require",
    "expect",
    "minimize",
    "start",
    "node",
    "state",
    "discount",
    "average",
    "horizon",
    "final",
    "table",
    "terminal",
    "policy",
)
# One of those words, unless it is the label of a branch.
DECLARATION = re.compile(rf"(?:{'|'.join(DECLARATIONS)})\b(?![^\S\n]*+(?:->|[,:]|\([^{{\n]*->))")
DECLARATION_LINE = re.compile(rf"^[^\S\n]*+({DECLARATION.pattern})", re.MULTILINE)
INDENT = re.compile(r"[^\S\n]*")
STOPS = (BREAK, END, "}")


class Site:
    """An *item* is a declaration or an entry of a block. A *home* is a place on the stack at which one can begin.

    Places count from 1, so 0 means that there is none. `refused` is a number or label that could not be made.
    """

    def __init__(self, reader: Reader, whole: Span, refused: Span | None = None) -> None:
        self.whole, self.token, self.text = whole, reader.token, whole.source.text
        self.taken_end = reader.end
        """Where the last token that the parser took ends."""
        self.words = ["", *(part.value if type(part.value) is str else "" for part in reader.stack)]
        """The text of each token on the stack, and nothing for what has become a node."""
        self._starts = [0, *(part.start for part in reader.stack), (refused or self.token).start]
        self._accepted = reader.accepted()

        choices = reader.choices()
        # A block that has just been closed is still on the stack, as `{`, its entries and `}`.
        open_choices = choices[:-3] if self.before == "}" else choices
        homes = [place for place, kinds in enumerate(open_choices, 1) if BREAK in kinds and "let" in kinds]
        self.home = homes[-1] if homes else 0
        self.file_home = max((place for place in homes if "players" in choices[place - 1]), default=0)
        self.in_block = self.home > self.file_home
        self.in_chance = self.in_block and "true" in choices[self.home - 1]
        self.item_start = self.start_above(self.home)
        self.at_item_start = self.item_start == self.token.start
        self.signs = [word for word in self.words[self.home :] if word]
        """The tokens of this item that are still on the stack."""
        steps = [place for place, kinds in enumerate(choices, 1) if place > self.home and "end" in kinds]
        self.step_start = self.start_above(steps[-1]) if steps else None

    def accepts(self, kind: str) -> bool:
        """Whether a token of this kind would have fitted."""
        return kind in self._accepted

    def start_above(self, place: int) -> int:
        """Where the text begins that was read from that place on."""
        return self._starts[place]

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
        start = self.text.rfind("\n", 0, offset) + 1
        return len(INDENT.findall(self.text, start, start + 200)[0])

    @property
    def here(self) -> Span:
        """The token; or the gap after the last one, when the trouble is that the line has ended."""
        if self.token.kind in (BREAK, END):
            gap = max(self.taken_end, self.whole.start)
            return self.span(gap, gap)
        return self.span(self.token.start, self.token.end)

    @property
    def before(self) -> str:
        """The last token taken, if it is still on the stack."""
        return self.words[-1]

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
        for place, word in enumerate(self.words[self.home :], self.home):
            if word in ("(", "["):
                found.append(self._starts[place])
            elif word in (")", "]"):
                found.pop()
        return found

    @cached_property
    def brackets_close_later(self) -> bool:
        """Whether the open brackets are all closed before something comes that cannot stand in them."""
        depth = len(self.open_brackets)
        for token in scan(self.span(self.token.start, self.whole.end)):
            depth += BRACKETS.get(token.kind, 0)
            if depth == 0:
                return True
            if token.kind in ("{", "}", "->") or (token.kind == BREAK and DECLARATION.match(self.text, token.end)):
                break
        return False

    @cached_property
    def fresh_line(self) -> int | None:
        """Where this line begins, if it reads as a new item although the parser took it as part of the last."""
        start = self.line_start(self.token.start)
        if start <= self.item_start or not self.home:
            return None
        words = [token.text for token in self.scan(start)]
        if "->" in words:
            return start
        is_binding = words[:1] == ["let"] and self.signs[-1:] != ["let"]
        declares = is_binding or DECLARATION.match(self.text, start)
        failed_at_once = self.token.start <= start + len("".join(words[:2])) + 1
        return start if declares and failed_at_once else None


def brief(text: str) -> str:
    """Text short enough to quote in a message."""
    return text if len(text) <= 60 else text[:59] + "…"
