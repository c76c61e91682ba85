"""Runs the LALR tables over tokens, making nodes as it goes. Nothing here recurses."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from gdl.diagnostics import Source, Span
from gdl.syntax import reductions
from gdl.syntax.automaton import END, automaton
from gdl.syntax.lexer import Token
from gdl.syntax.problems import MAX_NESTING, TOO_DEEP

# Each of these is a level of nesting for as long as it is on the stack.
NESTS = frozenset({"(", "[", "{", "if", "let", "reward", "show", "not", "-", "+", "^"})

Reduction = tuple[str, int, Callable[..., Any] | None, list[int | None], int]


@cache
def _reductions() -> list[Reduction]:
    return [
        (
            result,
            len(symbols),
            getattr(reductions, function) if function and (function != "same" or len(symbols) > 1) else None,
            [None if pick is None else pick - len(symbols) for pick in picks],
            sum(symbol in NESTS for symbol in symbols),
        )
        for result, symbols, function, picks in automaton().productions
    ]


class Machine:
    """Three stacks of one height: states, values, and where each value starts. A token's value is its text."""

    def __init__(self, source: Source, goal: str) -> None:
        self.source = source
        self.last_state = automaton().last_state[goal]
        self.states = [automaton().first_state[goal]]
        self.values: list[Any] = [None]
        self.starts = [0]
        self.end = 0  # of the last token taken
        self.token = Token(END, "", 0, 0)  # the one it stopped at

    @property
    def finished(self) -> bool:
        return self.token.kind == END and self.states[-1] == self.last_state

    def accepts(self, kind: str) -> bool:
        return automaton().accepts(self.states, kind)

    def unwind(self, height: int) -> None:
        del self.states[height:], self.values[height:], self.starts[height:]

    def feed(self, tokens: Iterable[Token]) -> None:
        """Take tokens until they run out or one does not fit. A number or label that cannot be made raises."""
        actions, productions, source = automaton().actions, _reductions(), self.source
        states, values, starts, end, token = self.states, self.values, self.starts, self.end, self.token
        depth = sum(type(value) is str and value in NESTS for value in values)
        try:
            for token in tokens:
                kind = token.kind
                while (action := actions[states[-1]].get(kind)) is not None and action < 0:
                    result, length, function, picks, levels = productions[~action]
                    depth -= levels
                    if function is None:
                        states[-1] = actions[states[-2]][result]
                        continue
                    start = starts[-length] if length else end
                    value = function(Span(source, start, end), *[pick and values[pick] for pick in picks])
                    if length:
                        del states[-length:], values[-length:], starts[-length:]
                    states.append(actions[states[-1]][result])
                    values.append(value)
                    starts.append(start)
                if action is None:
                    return
                if kind in NESTS and (depth := depth + 1) > MAX_NESTING + 2:  # a payoff's `(` and sign come free
                    raise TOO_DEEP.error(
                        Span(source, token.start, token.end),
                        f"the text is nested more than {MAX_NESTING:,} levels deep",
                        "name the inner parts with `node` or `let`, or write a rule that calls itself",
                    )
                states.append(action)
                values.append(token.text)
                starts.append(token.start)
                end = token.end
        finally:
            self.end, self.token = end, token
