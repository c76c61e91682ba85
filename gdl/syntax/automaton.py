"""The LALR tables that Lark makes from the grammar.

Making them takes longer than linting a file, so they are kept, as plain JSON, in the user's cache folder.
"""

import json
import zlib
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from gdl.diagnostics import GdlError
from gdl.files import write_text

GRAMMAR = Path(str(import_module("gdl.grammar").__file__)).with_name("game.lark")
STARTS = ["file", "expression"]
END = "$END"
BREAK = "_BREAK"


class Production(NamedTuple):
    """`picks` says which symbols become the arguments of `function`; None is an optional part left out."""

    result: str
    symbols: list[str]
    function: str | None
    picks: list[int | None]


class Automaton(NamedTuple):
    """A keyword or sign is its own symbol. An action is a state to go to or, if negative, `~production`."""

    actions: list[dict[str, int]]
    productions: list[Production]
    first_state: dict[str, int]
    last_state: dict[str, int]
    patterns: dict[str, str]
    literals: list[str]

    def accepts(self, states: list[int], symbol: str) -> bool:
        """Whether `symbol` can come next. LALR rows alone list too much, so this plays the reductions out."""
        kept, top = len(states) - 1, states[-1]
        while (action := self.actions[top].get(symbol)) is not None:
            if action >= 0:
                return True
            production = self.productions[~action]
            if not production.symbols:
                return True
            kept -= len(production.symbols) - 1
            top = self.actions[states[kept - 1]][production.result]
        return symbol == END and top in self.last_state.values()


@cache
def automaton() -> Automaton:
    version = zlib.crc32(GRAMMAR.read_bytes() + Path(__file__).read_bytes())
    file = platformdirs.user_cache_path("gdl") / f"grammar-{version:08x}.json"
    with suppress(OSError, ValueError, TypeError):
        actions, productions, *rest = json.loads(file.read_bytes())
        return Automaton(actions, [Production(*fields) for fields in productions], *rest)
    made = compile_grammar()
    with suppress(OSError, GdlError):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_text(file, json.dumps(made))
    return made


def compile_grammar(*, strict: bool = False) -> Automaton:
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(GRAMMAR.read_text("utf-8"), parser="lalr", start=STARTS, strict=strict)
    table = lark.parse_interactive("", STARTS[0]).parser_state.parse_conf.parse_table
    literals = {t.name: t.pattern.value for t in lark.terminals if t.pattern.type == "str"}
    patterns = {t.name: t.pattern.value for t in lark.terminals if t.pattern.type == "re"}
    symbols = {END: END} | {name: name for name in patterns} | literals
    symbols |= {rule.origin.name: f"<{rule.origin.name}>" for rule in lark.rules}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    actions = [
        {symbols[name]: to if kind is Shift else ~numbers[to] for name, (kind, to) in table.states[state].items()}
        for state in range(len(table.states))
    ]
    productions = [_production(rule, symbols) for rule in lark.rules]
    return Automaton(actions, productions, table.start_states, table.end_states, patterns, list(literals.values()))


def _production(rule: Any, symbols: dict[str, str]) -> Production:
    picks: list[int | None] = []
    present = iter(enumerate(rule.expansion))
    for left_out in rule.options.empty_indices or [False] * len(rule.expansion):
        if left_out:
            picks.append(None)
            continue
        position, symbol = next(present)
        if rule.options.keep_all_tokens or not (symbol.is_term and symbol.filter_out):
            picks.append(position)
    passes_through = rule.options.expand1 and not rule.alias and len(rule.expansion) == 1
    function = None if passes_through else str(rule.alias or rule.origin.name)
    return Production(symbols[rule.origin.name], [symbols[s.name] for s in rule.expansion], function, picks)
