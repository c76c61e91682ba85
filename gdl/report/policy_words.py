"""A policy in words, such as `admit in queue(0) to queue(13)`, where a few words say all of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdl.model.arrays import Floats, Ints
from gdl.model.markov import MarkovModel
from gdl.model.views import ByChoice
from gdl.report.actions import NONE, amounts, likeliest, movers
from gdl.report.lattice import Lattice, lattice_of

MOST_CLAUSES = 6
FEWEST_STATES, MOST_STATES = 6, 200_000
"""The table says as much of a smaller model, and sorting a larger one would hold up its result."""


class Clause(NamedTuple):
    action: str
    first: int
    last: int
    """States: it holds for all those between them."""


def policy_in_words(policy: ByChoice) -> Iterator[tuple[str, str]]:
    """Each mover's name and words, if they never randomise."""
    model = policy.model
    if not (isinstance(model, MarkovModel) and FEWEST_STATES <= len(model.states) <= MOST_STATES):
        return
    choices, lattice = likeliest(policy), lattice_of(model)
    for mover, points in movers(model).items():
        chosen = choices[points]
        played = chosen[chosen != NONE]
        if len(played) < FEWEST_STATES or (policy.array[played] != 1).any():
            continue
        labels = np.where(chosen == NONE, NONE, model.choice_label[chosen])
        has_move = np.append(np.diff(model.choice_start), 0)[points] > 0
        if (labels[has_move] == model.choice_label[played[0]]).all():
            yield mover, f"always {model.action_name(played[0])}"
        elif lattice and (clauses := _fewest_clauses(lattice, labels)) and 2 * len(clauses) <= len(played):
            yield mover, _sentence(model, clauses)


def _fewest_clauses(lattice: Lattice, labels: Ints) -> list[Clause]:
    """`labels` has one for each state. Ranges go along the numeric argument that has the most values."""
    arguments = sorted(lattice.arguments, key=lambda each: (each.is_numeric, len(each.used)), reverse=True)
    apart = np.setdiff1d(np.flatnonzero(labels != NONE), lattice.states).tolist()
    if not arguments[0].is_numeric or any(len(each.used) > MOST_CLAUSES for each in arguments[1:]):
        return []
    lines, count = lattice.along(arguments).parts(1, MOST_CLAUSES)
    if count + len(apart) > MOST_CLAUSES:
        return []
    clauses = []
    for line in lines:
        for clause in _clauses(line, labels):
            clauses.append(clause)
            if len(clauses) + len(apart) > MOST_CLAUSES:
                return []
    return clauses + [Clause(lattice.model.labels[labels[state]], state, state) for state in apart]


def _clauses(line: Lattice, all_labels: Ints) -> Iterator[Clause]:
    """Runs of one action, or of amounts that go one for one with the argument, as in `order(7 - stock)`."""
    model, [argument] = line.model, line.arguments
    order = np.argsort(argument.cells)
    states, x = line.states[order], argument.numbers[order]
    labels = all_labels[states]
    word, numbers = amounts(model, labels[labels != NONE]) or ("", np.full(len(model.labels), np.nan))
    signs = (1, -1) if argument.scale is None else ()
    at = 0
    while len(ahead := np.flatnonzero(labels[at:] != NONE)):
        at += ahead[0]
        action, length = model.labels[labels[at]], _run(labels[at:])
        for sign in signs:
            offsets = np.where(labels[at:] == NONE, np.nan, numbers[labels[at:]] - sign * x[at:])
            if _run(offsets) > max(length, 2) and offsets[0] % 1 == 0:
                formula = _formula(argument.name, sign, int(offsets[0]))
                action, length = f"{word}({formula})" if word else formula, _run(offsets)
        yield Clause(action, states[at], states[at + length - 1])
        at += length


def _run(numbers: Ints | Floats) -> int:
    """How many at the start are equal."""
    return int(np.append(numbers == numbers[0], False).argmin())


def _formula(name: str, sign: int, offset: int) -> str:
    if sign < 0:
        return f"{offset} - {name}" if offset else f"-{name}"
    return f"{name} {'+' if offset > 0 else '-'} {abs(offset)}" if offset else name


def _sentence(model: MarkovModel, clauses: list[Clause]) -> str:
    ranges: dict[str, list[str]] = {}
    for action, first, last in clauses:
        ends = dict.fromkeys([model.states[first], model.states[last]])
        ranges.setdefault(action, []).append(" to ".join(ends))
    return "; ".join(f"{action} in {' and '.join(texts)}" for action, texts in ranges.items())
