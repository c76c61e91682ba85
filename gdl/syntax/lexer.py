"""From text to tokens."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gdl.diagnostics import Span
from gdl.syntax.automaton import BREAK, END, automaton

STRAY = "STRAY"
TABLE_BODY = "TABLE_BODY"
BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
OPERATORS = frozenset(
    {"+", "-", "*", "/", "//", "%", "^", "..", "==", "!=", "<", "<=", ">", ">=", "in", "not", "and", "or", "by"}
)
GOES_ON = OPERATORS | {"=", "->", ",", ":", "then", "else"}
LEADS_ON = re.compile(r"(?:then|else)\b")
COLON = re.compile(r"[^\S\n]*:")


class Token(NamedTuple):
    """`kind` is a keyword or sign itself, or else a terminal of the grammar, `STRAY` or `END`."""

    kind: str
    text: str
    start: int
    end: int


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    machine = automaton()
    signs = sorted((sign for sign in machine.literals if not sign.isalpha()), key=len, reverse=True)
    kinds = {name: machine.patterns[name] for name in ("NAME", "NUMBER", "STRING")}
    # A break takes in the blank and comment lines after it.
    kinds |= {"sign": "|".join(map(re.escape, signs)), BREAK: r"[;\n](?:\s++|#.*+)*+", STRAY: "."}
    # `1...3` is a slip, not `1 .. .3`.
    kinds["sign"] = rf"(?!\.\.\.)(?:{kinds['sign']})"
    choices = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
    return re.compile(rf"[^\S\n]*+(?:#.*+)?+(?:{choices})"), re.compile(machine.patterns[TABLE_BODY])


def scan(span: Span) -> Iterator[Token]:
    """The tokens as written, ending with `END`: every word is a `NAME`, and every line ends in a break."""
    for match in iter(_patterns()[0].scanner(span.source.text, span.start, span.end).match, None):  # type: ignore[attr-defined]
        kind = match.lastgroup
        text, (start, end) = match[kind], match.span(kind)
        if kind == "sign":
            kind = text
        elif kind == "NAME" and not text.isidentifier():
            kind = STRAY
        yield Token(kind, text, start, end)
    yield Token(END, "", span.end, span.end)


def tokens(span: Span, states: list[int]) -> Iterator[Token]:
    """The tokens that the parser wants. `states` is its stack, which says where a word is a keyword."""
    machine, text = automaton(), span.source.text
    actions, keywords = machine.actions, frozenset(machine.literals)
    written, last, brackets = scan(span), BREAK, 0
    while last != END:
        token = next(written)
        kind = token.kind
        if kind == "NAME":
            word = token.text
            # `not: 1/2` is a label, although a probability could start with `not`.
            if word in keywords and word in actions[states[-1]] and not _is_key(token, text):
                kind = word
                token = Token(word, word, token.start, token.end)
        elif kind in BRACKETS:
            brackets += BRACKETS[kind]
        elif kind == BREAK:
            if last == BREAK or (token.text[0] == "\n" and (brackets or last in GOES_ON)):
                continue
            word_after = LEADS_ON.match(text, token.end, span.end)
            if word_after and token.text[0] == "\n" and machine.accepts(states, word_after[0]):
                continue
        elif kind == "{" and last == "table" and (body := _patterns()[1].match(text, token.start, span.end)):
            token = Token(TABLE_BODY, "", token.start, body.end())
            written = scan(Span(span.source, body.end(), span.end))
        last = kind
        yield token


def _is_key(token: Token, text: str) -> bool:
    return token.text in ("not", "true", "false") and COLON.match(text, token.end) is not None
