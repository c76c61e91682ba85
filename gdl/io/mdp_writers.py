"""Writing an MDP: as a `.game` text with a table, or as CSV."""

import csv
import io
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gdl.io.problems import NO_FINAL_VALUES, NOT_CARRIED, WRONG_KIND
from gdl.io.tables.reading import sheet_name
from gdl.io.writing import (
    INDENT,
    Warn,
    Writers,
    heading,
    objective_lines,
    policy_lines,
    write_lottery,
    write_name,
    write_number,
    write_numbers,
)
from gdl.model.arrays import Bools, row_of_each
from gdl.model.mdp import Mdp
from gdl.syntax.literals import numeral_value
from gdl.text import listed, width

MOST_TERMINALS = 50
"""More terminal states than this are too many to list on a command line."""


def write_table(mdp: Mdp, warn: Warn) -> str:
    states, labels = list(map(write_name, mdp.states)), list(map(write_name, mdp.labels))
    lines = [heading("mdp", mdp.title), *objective_lines(mdp.objective)]
    lines.append(f"start {write_lottery([states[state] for state in mdp.start_state], mdp.start_probability)}")
    if mdp.is_terminal.any() and mdp.horizon is not None:
        lines.append("# Any state first reached at the horizon lacks its actions, so do not raise the horizon.")
    if len(ends := np.flatnonzero(mdp.is_terminal & ~_has_final_value(mdp))):
        lines.append(f"terminal {', '.join(states[state] for state in ends)}")
    lines += ["", "table {", *_aligned(_table_rows(mdp, states, labels)), "}"]
    return "\n".join([*lines, *_final_lines(mdp, states), *_policy_lines(mdp, states)]) + "\n"


def _has_final_value(mdp: Mdp) -> Bools:
    if not mdp.objective.has_final_values:
        return np.zeros_like(mdp.is_terminal)
    return np.asarray(mdp.objective.final_values != 0)


def _final_lines(mdp: Mdp, states: Sequence[str]) -> Iterator[str]:
    if valued := np.flatnonzero(_has_final_value(mdp)).tolist():
        amounts = write_numbers(mdp.objective.shown(mdp.objective.final_values)[valued])
        branches = (f"{INDENT}{states[state]} -> ({amount})" for state, amount in zip(valued, amounts, strict=True))
        yield from ["", "final {", *branches, "}"]


def _policy_lines(mdp: Mdp, states: Sequence[str]) -> Iterator[str]:
    """A policy must also cover the loops that `_table_rows` gives to states that have only a final value."""
    has_loops = (mdp.is_terminal & _has_final_value(mdp)).any()
    for line in policy_lines(mdp, states):
        if line == "}" and has_loops:
            yield f"{INDENT}_ -> stay"
        yield line


def _aligned(rows: list[Sequence[str]]) -> Iterator[str]:
    columns = []
    for column in zip(*rows, strict=True):
        widths = {cell: width(cell) for cell in set(column)}
        widest = max(widths.values())
        columns.append(map({cell: cell + " " * (widest - own) for cell, own in widths.items()}.get, column, column))
    return (INDENT + "  ".join(row).rstrip() for row in zip(*columns, strict=True))


def write_csv(mdp: Mdp, warn: Warn) -> str:
    if mdp.objective.has_final_values:
        message = "a CSV table cannot hold what states are worth at the horizon"
        raise NO_FINAL_VALUES.error(mdp.span, message, "write a .game file")
    states, labels = _cells(mdp.states.tolist(), "state", warn), _cells(list(mdp.labels), "action", warn)
    ends = np.flatnonzero(mdp.is_terminal)
    many_ends = len(ends) > MOST_TERMINALS
    rows = _table_rows(mdp, states, labels, loops=many_ends)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)

    def named(chosen: Iterable[int]) -> str:
        return ",".join(write_name(sheet_name(states[state])) for state in chosen)

    random_start = len(mdp.start_state) > 1
    sets = {
        "average": "true" if mdp.objective.average else "",
        "discount": "" if mdp.objective.average else write_number(mdp.discount),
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


def _table_rows(mdp: Mdp, states: Sequence[str], labels: Sequence[str], loops: bool = False) -> list[Sequence[str]]:
    """A header and a row for each outcome, in those spellings.

    A terminal state gets a loop at no reward if no row leads to it, if it has a final value, or if `loops` is set.
    """
    choice = row_of_each(mdp.outcome_start)
    state, label = np.array(states, object), np.array(labels, object)
    columns = state[mdp.choice_point[choice]], label[mdp.choice_label[choice]], state[mdp.outcome_state]
    numbers = write_numbers(mdp.outcome_probability), write_numbers(mdp.objective.shown(mdp.outcome_reward))
    looping = mdp.is_terminal.copy()
    looping[mdp.outcome_state] &= loops
    looping |= mdp.is_terminal & _has_final_value(mdp)
    return [
        ("state", "action", "next", "prob", mdp.objective.amount_noun),
        *zip(*columns, *numbers, strict=True),
        *((name, "stay", name, "1", "0") for name in state[looping]),
    ]


WRITERS: Writers = {".game": write_table, ".csv": write_csv}
