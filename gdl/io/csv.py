"""An MDP as a CSV file on its own. What the table does not say comes as parameters."""

import csv
import io
import re
import shlex
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np

from gdl.builder import Expression, evaluate
from gdl.diagnostics import GdlError, Source, Span, suggest, usage_error
from gdl.io.problems import BAD_SETTING, NOT_CARRIED, WRONG_KIND
from gdl.io.settings import Settings
from gdl.io.tables import read_table
from gdl.io.tables.reading import inline_name, sheet_name
from gdl.io.writing import Warn, table_rows, write_name, write_number
from gdl.model.mdp import Mdp
from gdl.model.rows import UNKNOWN_NEXT_STATE
from gdl.syntax.literals import numeral_value
from gdl.syntax.tables import split
from gdl.text import listed

PARAMETERS = ("discount", "terminal", "start", "horizon")
MOST_TERMINALS = 50
"""More terminal states than this are too many to list on a command line."""


def read_csv(source: Source, params: Mapping[str, Any], max_size: int, exact: bool = False) -> Mdp:
    for name in params:
        if name not in PARAMETERS:
            raise usage_error(f"a CSV table has no parameter `{name}`", suggest(name, PARAMETERS))
    top, whole = Span(source, 0, 0), Span(source, 0, len(source.text))
    if "discount" not in params and "horizon" not in params:
        fix = "add --set discount=0.9 (in Python, discount=0.9), or any number from 0 to 1"
        raise BAD_SETTING.error(top, "a CSV table does not say what the discount is", fix)
    values = {name: _value(name, value) for name, value in params.items()}
    settings = Settings(**values)
    try:
        mdp = read_table(
            whole,
            inline=False,
            evaluate=evaluate,
            terminal=dict.fromkeys(settings.terminal),
            exact=exact,
            max_size=max_size,
        )
    except GdlError as error:
        hint = {UNKNOWN_NEXT_STATE.code: " with --set terminal=NAME,NAME"}
        raise GdlError(*(attrs.evolve(d, fix=d.fix + hint.get(d.code, "")) for d in error.diagnostics)) from None
    again = partial(read_csv, source, values, max_size, exact=True)
    return attrs.evolve(settings.applied_to(mdp), params=values, span=top, build_exact=again)


def _value(name: str, value: Any) -> Any:
    """States are set by their names, as in `terminal=won,lost`, and numbers by expressions."""
    if not isinstance(value, Expression):
        return value
    if name == "terminal":
        names = re.sub(r"^\[(.*)\]$", r"\1", value.text.strip())
        return [inline_name(cell) for cell in split(names, ",") if cell]
    if name == "start":
        return inline_name(value.text.strip())
    return evaluate(Span(Source(f"--set {name}", value.text), 0, len(value.text)))


def write_csv(mdp: Mdp, warn: Warn) -> str:
    states, labels = _cells(mdp.states.tolist(), "state", warn), _cells(list(mdp.labels), "action", warn)
    ends = np.flatnonzero(mdp.is_terminal)
    many_ends = len(ends) > MOST_TERMINALS
    rows = table_rows(mdp, states, labels, loops=many_ends)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)

    def named(chosen: Iterable[int]) -> str:
        return ",".join(write_name(sheet_name(states[state])) for state in chosen)

    random_start = len(mdp.start_state) > 1
    sets = {
        "discount": write_number(mdp.discount),
        "horizon": "" if mdp.horizon is None else str(mdp.horizon),
        "terminal": "" if many_ends else named(ends),
        "start": "" if random_start or states[mdp.start_state[0]] == rows[1][0] else named(mdp.start_state),
    }
    sets = {name: value for name, value in sets.items() if value}
    words = " ".join(f"--set {shlex.quote(f'{name}={value}')}" for name, value in sets.items())
    warn(NOT_CARRIED.at(None, f"a CSV table holds only rows, not the {listed(sets)}", f"read it with {words}"))
    extras = {
        "the title": mdp.title,
        "the random start": random_start,
        f"the policies ({listed(mdp.policies)})": mdp.policies,
        f"which {len(ends):,} states are terminal (each loops at no reward)": many_ends,
    }
    if lost := [extra for extra, present in extras.items() if present]:
        warn(NOT_CARRIED.at(None, f"a CSV table does not hold {' or '.join(lost)}", "write a .game file to keep all"))
    return text.getvalue()


def _cells(names: list[str], noun: str, warn: Warn) -> list[str]:
    """Names as cells, with an apostrophe before any that could be taken for a formula or a comment."""
    cells = [" ".join(name.split()) for name in names]
    cells = ["'" + cell if re.match("'*[-=+@#]", cell) and numeral_value(cell) is None else cell for cell in cells]
    back = list(map(sheet_name, cells))
    for name, read in ((name, read) for name, read in zip(names, back, strict=True) if name != read or not name):
        message = f"the {noun} `{name}` reads back from a CSV file as `{read}`"
        if len({"", *back}) <= len(back):
            raise WRONG_KIND.error(None, f"{message}, and not all {noun}s stay distinct", "write a .game file")
        warn(NOT_CARRIED.at(None, message, "write a .game file to keep the name"))
        break
    return cells
