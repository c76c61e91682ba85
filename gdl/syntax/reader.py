"""Feeds tokens to Lark's parser, and settles what depends on the place: keywords, line breaks and tables."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from lark import UnexpectedToken

from gdl.diagnostics import Source, Span
from gdl.syntax.costs import begins_cost
from gdl.syntax.grammar import BREAK, END, grammar
from gdl.syntax.lexer import BEFORE_THEN, BRACKETS, GOES_ON, Token, scan, table_body
from gdl.syntax.problems import MAX_NESTING, TOO_DEEP
from gdl.syntax.transformer import Phrase

LONE_NUMBER = "LONE_NUMBER"
OPEN_STEP = "_OPEN_STEP"
LEADS_ON = re.compile(r"(?:then|else)\b")
COLON = re.compile(r"[^\S\n]*:")
# Each of these is a level of nesting for as long as it is on the parser's stack.
NESTS = frozenset({"(", "[", "{", "if", "let", "not", "-", "+", "^", *BEFORE_THEN})


class Reader:
    """One parse of a `file` or an `expression`, which can be stopped at an error and taken up again."""

    def __init__(self, source: Source, goal: str) -> None:
        self.source = source
        self.parser = grammar().parser.parse_interactive("", goal)
        self.stack: list[Phrase | Token] = self.parser.parser_state.value_stack
        self.result: Any = None
        """The node, once the whole text has been taken."""
        self.token = Token(END, "", source, 0, 0)
        """The token that was offered last."""
        self.end = 0
        """Where the last token that was taken ends."""
        self._nests: list[tuple[int, Token]] = []
        self.opens_step: dict[int, bool] = {}
        """For each `(` whose payoff has failed, whether to read it as the start of a step."""

    def read(self, span: Span) -> None:
        """Parse until the text ends or a token does not fit. A number or label that cannot be made raises."""
        deque(self.tokens(span), maxlen=0)
        failures: dict[int, int] = {}
        while self.result is None and (start := self._reconsider(span, failures)) is not None:
            deque(self.tokens(Span(self.source, start, span.end)), maxlen=0)

    def _reconsider(self, span: Span, failures: dict[int, int]) -> int | None:
        """Go back to a `(` that should be read the other way, if there is one, and give its offset.

        It holds a payoff if it can, and else a step. If that gets no further, the payoff's error is the one to show.
        `failures` has the offset at which each payoff failed.
        """
        choices = self.choices()
        for height, part in reversed(list(enumerate(self.stack))):
            if part.start < span.start:
                break
            if not (isinstance(part, Token) and part.kind == "(" and OPEN_STEP in choices[height]):
                continue
            if part.start not in self.opens_step:
                failures[part.start] = self.token.start
                self.opens_step[part.start] = True
            elif self.opens_step[part.start] and self.token.start <= failures.get(part.start, -1):
                self.opens_step[part.start] = False
            else:
                continue
            self.unwind(height)
            return part.start
        return None

    def tokens(self, span: Span) -> Iterator[Token]:
        """Parse without ever going back, and give each token that the parser takes."""
        text, keywords = self.source.text, grammar().literals
        written, last, brackets = scan(span), BREAK, 0
        while last != END:
            token = next(written)
            kind = token.kind
            if kind == "NAME":
                if token.value in keywords and self._is_keyword(token):
                    token = token.as_keyword()
            elif kind == "NUMBER":
                if brackets and last in ("(", "[", ",") and text.startswith((",", ")", "]"), token.end):
                    self._mark_lone(token)
            elif kind == "(" and self.opens_step.get(token.start):
                token.type = OPEN_STEP  # line breaks count inside it, as between braces
            elif kind in BRACKETS:
                brackets = max(brackets + BRACKETS[kind], 0)
            elif kind == BREAK:
                ends_line = token.value[0] == "\n"
                if last == BREAK or (ends_line and (brackets or last in GOES_ON or last == "(")):
                    continue
                if ends_line and (word := self._take_leading_word(token.end, span.end)):
                    written, last = scan(Span(self.source, word.end, span.end)), word.kind
                    yield word
                    continue
            elif kind == "{" and last == "table" and (body := table_body(token, span.end)):
                token, written = body, scan(Span(self.source, body.end, span.end))
            if not self.take(token):
                return
            last = token.kind
            yield token

    def take(self, token: Token) -> bool:
        """Give the parser a token, and say whether it fits."""
        self.token = token
        try:
            finished = self.parser.feed_token(token)
        except UnexpectedToken:
            return False
        if finished:
            self.result = finished.value
        elif token.kind in NESTS:
            self._nest(token)
        self.end = token.end
        return True

    def accepted(self) -> set[str]:
        """The kinds of token that can come next."""
        return _kinds(self.parser.accepts())

    def choices(self) -> list[set[str]]:
        """For each height of the stack, from 0, the kinds of token that the parser has a move for there."""
        probe = self.parser.copy(deepcopy_values=False)
        states = probe.parser_state.state_stack
        known: dict[int, set[str]] = {}
        rows = []
        while states:
            if states[-1] not in known:
                known[states[-1]] = _kinds(probe.choices())
            rows.append(known[states.pop()])
        return rows[::-1]

    def unwind(self, height: int) -> None:
        """Forget all but that many phrases and tokens."""
        del self.stack[height:]
        del self.parser.parser_state.state_stack[height + 1 :]

    def _is_keyword(self, word: Token) -> bool:
        if grammar().literals[word.value] not in self.parser.choices():
            return False
        if word.value == "cost":
            return begins_cost(word)
        # `not: 1/2` is a label, although a probability could start with `not`.
        return not (word.value in ("not", "true", "false") and COLON.match(self.source.text, word.end))

    def _mark_lone(self, number: Token) -> None:
        """A number that is a whole item need not climb through every level of precedence."""
        if LONE_NUMBER in self.parser.choices():
            number.type = LONE_NUMBER

    def _take_leading_word(self, start: int, stop: int) -> Token | None:
        """Take a `then` or `else` that begins a line, if the line above is waiting for it."""
        word = LEADS_ON.match(self.source.text, start, stop)
        if not word:
            return None
        token = Token(word[0], word[0], self.source, start, word.end())
        return token if self.take(token) else None

    def _nest(self, opener: Token) -> None:
        nests, stack = self._nests, self.stack
        while nests:
            height, earlier = nests[-1]
            if height < len(stack) and stack[height] is earlier:
                break
            nests.pop()
        nests.append((len(stack) - 1, opener))
        if len(nests) > MAX_NESTING + 2:  # a payoff's `(` and sign come free
            raise TOO_DEEP.error(
                Span(self.source, opener.start, opener.end),
                f"the text is nested more than {MAX_NESTING:,} levels deep",
                "name the inner parts with `node` or `let`, or write a rule that calls itself",
            )


def _kinds(terminals: Iterable[str]) -> set[str]:
    """Our kinds of token for Lark's names of terminals."""
    literals = {name: literal for literal, name in grammar().literals.items()}
    return {literals.get(name, name) for name in terminals}
