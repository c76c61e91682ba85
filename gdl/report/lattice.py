"""States as places on a line or a grid, and actions as moves across it."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import attrs
import numpy as np

from gdl.model.arrays import Floats, Ints
from gdl.model.mdp import Mdp
from gdl.text import counted

MOST_STATES_ASKED = 150
"""How many states are enough to tell which way each action leads."""


@attrs.frozen(eq=False)
class Lattice:
    """The states that have all the integer arguments, with a row of `places` for each."""

    mdp: Mdp
    axes: tuple[str, ...]
    states: Ints
    places: Ints

    def title(self, what: str, name: str) -> str:
        outside = len(self.mdp.states) - len(self.states)
        return f"{what} ({name})" + (f", without {counted(outside, 'other state')}" if outside else "")


def lattice_of(mdp: Mdp) -> Lattice | None:
    """The largest family of states that have the same one or two arguments, all integers, and no others."""
    columns = mdp.states.arguments()
    if not columns:
        return None
    present = np.stack([np.not_equal(column, None) for column in columns.values()], 1)  # type: ignore[call-overload]
    family = present @ 2.0 ** np.arange(len(columns))
    kinds, counts = np.unique(family[family > 0], return_counts=True)
    if not len(kinds) or counts.max() < 2:
        return None
    states = np.flatnonzero(family == kinds[counts.argmax()])
    own = {name: column[states] for (name, column), has in zip(columns.items(), present[states[0]], strict=True) if has}
    if len(own) > 2 or not all(map(_is_whole, own.values())):
        return None
    places = np.stack([column.astype(np.int64) for column in own.values()], 1)
    # Of two rules with the same arguments, only one state can have the place.
    order = np.lexsort(places.T)
    order = order[np.concatenate([[True], np.diff(places[order], axis=0).any(1)])]
    return Lattice(mdp, tuple(own), states[order], places[order])


def _is_whole(column: Any) -> bool:
    if column.dtype != object:
        return bool(column.dtype.kind == "i")
    return all(type(value) is int and abs(value) < 2**62 for value in column)


def directions(lattice: Lattice) -> dict[int, Floats]:
    """The unit vector of each label that moves the state. It is empty unless they lead different ways."""
    moves = _moves(lattice)
    means = {label: np.average(list(each), 0, list(each.values())) for label, each in moves.items()}
    longest = max((np.hypot(*mean) for mean in means.values()), default=0)
    # What is left of a drift, such as waiting in a wind that blows all ways, is no direction.
    found = {label: _heading(moves[label], mean) for label, mean in means.items() if np.hypot(*mean) > longest / 4}
    distinct = {tuple(way.round(6)) for way in found.values()}
    return found if 2 <= len(found) == len(distinct) else {}


def _moves(lattice: Lattice) -> dict[int, dict[tuple[int, int], float]]:
    """For each label, the total probability of each step on the grid. Leaving the grid counts as no step."""
    mdp = lattice.mdp
    place = dict(zip(lattice.states.tolist(), lattice.places.tolist(), strict=True))
    moves: dict[int, dict[tuple[int, int], float]] = defaultdict(lambda: defaultdict(float))
    for state in np.random.default_rng(0).permutation(lattice.states)[:MOST_STATES_ASKED].tolist():
        x, y = place[state]
        for choice in mdp.choices(state):
            targets, probabilities, _ = mdp.lottery(choice)
            steps = moves[mdp.choice_label.item(choice)]
            for target, probability in zip(targets.tolist(), probabilities.tolist(), strict=True):
                to_x, to_y = place.get(target, (x, y))
                steps[to_x - x, to_y - y] += float(probability)
    return moves


def _heading(moves: dict[tuple[int, int], float], mean: Floats) -> Floats:
    """The direction of the step that does most to make the mean."""
    units = {step: np.divide(step, np.hypot(*step)) for step in moves if any(step)}
    return np.asarray(units[max(units, key=lambda step: moves[step] * (units[step] @ mean))])
