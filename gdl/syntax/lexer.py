"""From text to tokens, just as they are written."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Self

import lark

from gdl.diagnostics import Source, Span
from gdl.syntax.grammar import BREAK, END, grammar

STRAY = "STRAY"
TABLE_BODY = "TABLE_BODY"
BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
OPERATORS = frozenset(
    {"+", "-", "*", "/", "//", "%", "^", "..", "==", "!=", "<", "<=", ">", ">=", "in", "not", "and", "or", "by"}
)
GOES_ON = OPERATORS | {"=", "->", ",", ":", "then", "else"}
# The words of a step that wait for a `then`, which another step follows.
BEFORE_THEN = (
    "cost",
    "reward",
    "show",
    "pick",
)
VALUES = frozenset({"NAME", "NUMBER", "STRING", TABLE_BODY})


class Token(lark.Token):
    """`kind` is a keyword or sign itself, or else a terminal of the grammar, `STRAY` or `END`.

    `type` is Lark's name for that kind. Lines and columns are left out: a `Span` works them out when asked.
    """

    __slots__ = ("end", "kept", "kind", "source", "start")
    end: int
    kept: bool
    kind: str
    source: Source
    start: int

    def __new__(cls, kind: str, text: str, source: Source, start: int, end: int) -> Self:
        token = str.__new__(cls, text)
        token.kind = kind
        token.type = grammar().literals.get(kind, kind)
        token.kept = kind in VALUES
        token.value = text
        token.source = source
        token.start = token.start_pos = start
        token.end = end
        return token

    @property
    def text(self) -> str:
        return str(self.value)

    def as_keyword(self) -> "Token":
        return Token(self.value, self.value, self.source, self.start, self.end)


@cache
def _pattern() -> re.Pattern[str]:
    """One token, in a group named for its kind, after any spaces and comment."""
    signs = sorted((sign for sign in grammar().literals if not sign.isalpha()), key=len, reverse=True)
    kinds = {name: grammar().patterns[name] for name in ("NAME", "NUMBER", "STRING")}
    kinds["sign"] = rf"(?!\.\.\.)(?:{'|'.join(map(re.escape, signs))})"  # `1...3` is a slip, not `1 .. .3`
    kinds[BREAK] = r"[;\n](?:\s++|#.*+)*+"  # with the blank and comment lines after it
    kinds[STRAY] = "."
    kinds["end"] = r"\Z"
    choices = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
    return re.compile(rf"[^\S\n]*+(?:#.*+)?+(?:{choices})")


def scan(span: Span) -> Iterator[Token]:
    """The tokens of a stretch, ending with `END`. Every word is a `NAME`, and every line ends in a break."""
    source = span.source
    for match in _pattern().finditer(source.text, span.start, span.end):
        kind = match.lastgroup or STRAY
        text = match[kind]
        if kind == "sign":
            kind = text
        elif kind == "end":
            break
        elif kind == "NAME" and not text.isidentifier():
            kind = STRAY
        end = match.end()
        yield Token(kind, text, source, end - len(text), end)
    yield Token(END, "", source, span.end, span.end)


def table_body(brace: Token, stop: int) -> Token | None:
    """An inline table as one token, from its opening brace. None if it is not closed before `stop`."""
    body = re.compile(grammar().patterns[TABLE_BODY]).match(brace.source.text, brace.start, stop)
    return body and Token(TABLE_BODY, body[0], brace.source, brace.start, body.end())
