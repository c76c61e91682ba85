"""MDPs from and to lists of rows, and from the table `P` of a Gymnasium environment."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import Note
from gdl.io import warned
from gdl.io.problems import BAD_DATA, BAD_SETTING, NOT_CARRIED, RENAME_REWARD
from gdl.io.settings import Settings, name_of, terminal_values, unused_name
from gdl.io.tables.cells import SPELLINGS, Coded, columns_named, names_cost
from gdl.io.tables.header import blaming_columns
from gdl.io.writing import WHOLE
from gdl.model.arrays import Numbers, row_of_each, to_fraction, to_fractions
from gdl.model.mdp import Mdp
from gdl.model.rows import FEW_ROWS, Rows

ORDER = ("state", "next", "action", "prob", "reward")
_ROW_FIX = "give rows of [state, next, action, probability, reward]"


def from_records(records: Any, discount: Any, **settings: Any) -> Mdp:
    columns = _columns(records)
    if headings := _headings(records):
        has_costs = names_cost(str(headings["reward"]))
        if settings.setdefault("minimize", has_costs) != has_costs:
            fix = "leave out `minimize`" if has_costs else RENAME_REWARD
            raise BAD_SETTING.error(None, f"`minimize` does not agree with the column `{headings['reward']}`", fix)
    given = Settings(discount=discount, **settings)
    count = len(columns["state"])
    states, actions = _named([*columns["state"], *columns["next"]]), _named(columns["action"])
    rows = Rows(
        states=states.texts,
        labels=actions.texts,
        state=states.codes[:count],
        action=actions.codes,
        next=states.codes[count:],
        probability=_numbers(columns["prob"], "probability"),
        reward=_numbers(columns["reward"], "reward"),
    )
    unread = [Note(f"the column `{heading}` is not read") for heading in _other_headings(records)]
    with blaming_columns(unread):
        mdp = given.mdp(rows)
    if Fraction in {type(given.discount), *map(type, columns["prob"]), *map(type, columns["reward"])}:
        exact = attrs.evolve(rows, probability=_fractions(columns["prob"]), reward=_fractions(columns["reward"]))
        mdp = attrs.evolve(mdp, build_exact=partial(given.mdp, exact, exact=True))
    return warned(mdp)


def to_records(mdp: Mdp) -> list[list[Any]]:
    def values(names: Iterable[str]) -> Numbers:
        return np.array([int(name) if re.fullmatch(WHOLE, name) else name for name in names], object)

    if mdp.objective.minimize:
        NOT_CARRIED.at(None, "rows hold rewards, so each cost is negated", "read them without `minimize`").warn()
    states, choice = values(mdp.states), row_of_each(mdp.outcome_start)
    names = states[mdp.choice_point[choice]], states[mdp.outcome_state], values(mdp.labels)[mdp.choice_label[choice]]
    rows: list[list[Any]] = np.column_stack([*names, mdp.outcome_probability, mdp.outcome_reward]).tolist()
    return rows


def _headings(records: Any) -> dict[str, Any]:
    """The heading in a data frame of each column that is read."""
    headings = list(getattr(records, "columns", ()))
    columns = columns_named(list(map(str, headings)))
    return {column: heading for column, heading in zip(columns, headings, strict=True) if column}


def _columns(records: Any) -> dict[str, Sequence[Any]]:
    if hasattr(records, "columns"):
        found = _headings(records)
        if missing := [column for column in SPELLINGS if column not in found]:
            raise BAD_DATA.error(None, f"the data frame has no `{missing[0]}` column", "add or rename one")
        records = zip(*(records[found[column]].to_list() for column in ORDER), strict=True)
    if isinstance(records, str) or not isinstance(records, Iterable):
        raise BAD_DATA.error(None, f"a {type(records).__name__} is not a list of rows", _ROW_FIX)
    rows = records.tolist() if isinstance(records, np.ndarray) else list(records)
    for number, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray) or len(row) != len(ORDER):
            raise BAD_DATA.error(None, f"row {number} is {row!r:.80}, not a list of {len(ORDER)} items", _ROW_FIX)
    if not rows:
        raise BAD_DATA.error(None, "there are no rows", _ROW_FIX)
    return dict(zip(ORDER, zip(*rows, strict=True), strict=True))


def _other_headings(records: Any) -> list[str]:
    read = _headings(records).values()
    return [str(heading) for heading in getattr(records, "columns", ()) if heading not in read]


def _named(values: Sequence[Any]) -> Coded:
    try:
        distinct = Coded.of(values)
    except TypeError:  # lists cannot be hashed
        distinct = Coded.of(list(map(name_of, values)))
    if any(value is None or value != value for value in distinct.texts):
        raise BAD_DATA.error(None, "a state or action is None or NaN", "name it on every row")
    names = Coded.of(list(map(name_of, distinct.texts)))
    return Coded(names.texts, names.codes[distinct.codes])


def _numbers(values: Sequence[Any], what: str) -> Numbers:
    def rounded(value: Any) -> float:
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            return np.nan

    numbers = np.fromiter(map(rounded, values), float, len(values))
    for row in np.flatnonzero(~np.isfinite(numbers))[:1]:
        raise BAD_DATA.error(None, f"the {what} in row {row} is {values[row]!r:.80}, not a finite number", _ROW_FIX)
    return _fractions(values) if len(values) <= FEW_ROWS else numbers


def _fractions(values: Sequence[Any]) -> Numbers:
    return to_fractions(
        np.array([value if isinstance(value, int | Fraction) else float(value) for value in values], object)
    )


def from_gymnasium(env: Any, discount: Any, **settings: Any) -> Mdp:
    """`terminated` belongs to a transition, so it makes a state terminal only if play cannot go on from there."""
    env = getattr(env, "unwrapped", env)
    table = getattr(env, "P", env)
    sign = -1 if settings.get("minimize") else 1  # rows are then read as costs
    try:
        rows = [
            (name_of(state), name_of(target), action, p, sign * reward, bool(ended))
            for state, actions in _items(table)
            for action, outcomes in _items(actions)
            for p, target, reward, ended in outcomes
        ]
    except (TypeError, ValueError):
        rows = []
    if not rows:
        fix = "give an environment whose P[state][action] lists (probability, next, reward, terminated)"
        raise BAD_DATA.error(None, "the environment has no table of transitions", fix)
    if settings.get("start") is None and hasattr(env, "initial_state_distrib"):
        settings["start"] = {state: to_fraction(p) for state, p in enumerate(env.initial_state_distrib) if p}
    start = rows[0][0] if settings.get("start") is None else settings["start"]
    live = set(map(name_of, start if isinstance(start, Mapping) else [start]))
    live |= {target for _, target, _, p, _, ended in rows if p and not ended}
    terminal = dict.fromkeys(target for _, target, *_, ended in rows if ended and target not in live)
    end = unused_name("end", {*live, *terminal})
    # A loop at no reward keeps a terminal state in its place among the states.
    records = [
        (state, state, action, p, 0)
        if state in terminal
        else (state, end if ended and target in live else target, action, p, reward)
        for state, target, action, p, reward, ended in rows
    ]
    ends = [end] if any(record[1] == end for record in records) else []
    settings["terminal"] = terminal_values([*terminal, *ends]) | terminal_values(settings.get("terminal"))
    return from_records(records, discount, **settings)


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)
