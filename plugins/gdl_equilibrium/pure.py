"""The pure equilibria of a normal form, their marks and their outcomes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import gdl
from gdl_equilibrium.dominance import Dominance
from gdl_equilibrium.preferences import Array, is_nash, is_strict, is_subgame_perfect

MARKS = ("subgame_perfect", "perfect_bayesian", "strict", "undominated")


class Outcome(NamedTuple):
    first: int
    """The position of its first equilibrium."""
    equilibria: int
    """How many give it."""
    actions: Array
    """The action at each set that play reaches, and -1 at the others."""


class PureEquilibria(NamedTuple):
    """Sorted by their `MARKS`, the most refined first."""

    profiles: Array
    actions: Array
    """Equilibria × sets. Where a reduced strategy has no action, this has one that earns the marks, or -1."""
    marks: dict[str, Array]
    """True, False, or None for what is not known."""
    outcomes: list[Outcome]


def pure_equilibria(
    form: gdl.analysis.NormalForm, ranks: dict[int, Array], dominance: Dominance, progress: Callable[[float], None]
) -> PureEquilibria:
    profiles = np.flatnonzero(is_nash(ranks))
    actions, reached = form.actions(profiles), form.reached(profiles)
    marks = _refinements(form, profiles, actions, reached, progress)
    marks["strict"] = is_strict(ranks)[profiles]
    is_dominated = [np.isin(form.played(profiles, player), list(own)) for player, own in enumerate(dominance.weak)]
    marks["undominated"] = ~np.any(is_dominated, axis=0)
    order = np.lexsort([~marks[name].astype(bool) for name in reversed(MARKS)])
    on_path = np.where(reached, actions, -1)[order]
    return PureEquilibria(
        profiles[order], actions[order], {name: marks[name][order] for name in MARKS}, _alike(on_path)
    )


def _refinements(
    form: gdl.analysis.NormalForm, profiles: Array, actions: Array, reached: Array, progress: Callable[[float], None]
) -> dict[str, Array]:
    """The two marks that depend on play off the path. It fills in `actions` to earn them."""
    game, given = form.game, actions.copy()
    has_off_path = ~reached[:, np.diff(game.choice_start) > 1].all(axis=1)

    def complete(marks: Array, *, beliefs: bool) -> None:
        asked = np.flatnonzero(has_off_path & np.not_equal(marks, False))
        answers, completed = gdl.analysis.complete_profiles(game, given[asked], beliefs=beliefs, progress=progress)
        marks[asked] = answers
        earned = marks[asked].astype(bool)
        actions[asked[earned]] = completed[earned]

    perfect = np.full(len(profiles), True, object)
    if any((own < 0).any() for own in form.strategies):
        complete(perfect, beliefs=False)
    elif has_off_path.any():
        perfect = is_subgame_perfect(form, profiles).astype(object)
    bayesian = perfect.copy()
    if not gdl.properties.perfect_recall.holds(game):
        bayesian[:] = None
    elif has_off_path.any() and not gdl.properties.perfect_information.holds(game):
        complete(bayesian, beliefs=True)
        perfect[bayesian.astype(bool)] = True
    return {"subgame_perfect": perfect, "perfect_bayesian": bayesian}


def _alike(on_path: Array) -> list[Outcome]:
    first: dict[bytes, int] = {}
    firsts = [first.setdefault(row.tobytes(), position) for position, row in enumerate(on_path)]
    counts = np.bincount(np.array(firsts, int)).tolist()
    return [Outcome(position, counts[position], on_path[position]) for position in first.values()]
