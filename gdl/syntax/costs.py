"""Whether `cost` begins a step of its own, or is the name of a rule, an action or a player."""

from collections.abc import Iterator
from itertools import takewhile

from gdl.diagnostics import Span
from gdl.syntax.grammar import BREAK, END
from gdl.syntax.lexer import BRACKETS, OPERATORS, Token, scan

VIEWS = {"hidden": ("{", "knows"), "seen": ("by",), "knows": ("(",)}
"""The words that can follow a player, each with what can follow it in turn."""


def begins_cost(word: Token) -> bool:
    tokens = scan(Span(word.source, word.end, len(word.source.text)))
    token = next(tokens)
    if token.kind not in ("(", "["):
        if token.text in VIEWS:
            return next(tokens).text not in VIEWS[token.text]
        return token.kind in ("NAME", "NUMBER", "STRING", "-", "+") and token.text != "else"
    # Up to here, `cost(1)` and `cost[1]` could be either.
    while token.kind in ("(", "["):
        token = _after_brackets(tokens)
    if token.kind == BREAK and token.text.startswith("\n"):
        line = [each.text for each in takewhile(lambda each: each.kind not in (BREAK, "{"), tokens)]
        return line[:1] == ["then"] and "->" not in line  # `then` can be the next branch's label
    return token.text == "then" or token.text in OPERATORS


def _after_brackets(tokens: Iterator[Token]) -> Token:
    """The token after the bracket that closes one which has just been read."""
    depth = 1
    while depth:
        token = next(tokens)
        if token.kind in (END, "{", "}", "->"):
            return token
        depth += BRACKETS.get(token.kind, 0)
    return next(tokens)
