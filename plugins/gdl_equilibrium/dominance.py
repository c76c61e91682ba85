"""Dominated strategies, and what survives when they are deleted."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

import gdl
from gdl_equilibrium.mixed_dominance import Mixture, Mixtures
from gdl_equilibrium.preferences import Array

_STRATEGIES_AT_ONCE = 1000
_CERTAIN = Fraction(1)


class Dominance(NamedTuple):
    """Each list has an entry for each player."""

    weak: list[dict[int, Mixture]]
    """Strategy → what dominates it: a single strategy, if one does. Strict dominance counts as weak too."""
    strict: list[dict[int, Mixture]]
    survivors: list[Array]
    """The strategies left when strictly dominated ones are deleted until there are none."""
    is_complete: bool
    """False if the game is too large for every mixture to have been tried."""


class Dominators(NamedTuple):
    """For each strategy, a pure one that dominates it, or -1."""

    weak: Array
    strict: Array


def dominance(form: gdl.analysis.NormalForm, ranks: dict[int, Array], progress: Callable[[float], None]) -> Dominance:
    mixtures = Mixtures(form, progress)
    profiles = np.arange(len(form.payoffs)).reshape([form.counts[player] for player in ranks])
    weak: list[dict[int, Mixture]] = [{} for _ in form.counts]
    strict: list[dict[int, Mixture]] = [{} for _ in form.counts]
    for axis, (player, rank) in enumerate(ranks.items()):
        rows = _rows(rank, axis)
        is_best = rows == 0
        is_only_best = (is_best & (is_best.sum(axis=0) == 1)).any(axis=1)
        pure = _search(rows, spared=is_only_best)
        weak[player], strict[player] = (_as_mixtures(each) for each in pure)
        weakly, strictly = (pure.weak < 0) & ~is_only_best, (pure.strict < 0) & ~is_best.any(axis=1)
        for strategy, mixture, is_strict in mixtures.dominating(player, _rows(profiles, axis), weakly, strictly):
            weak[player].setdefault(strategy, mixture)
            if is_strict:
                strict[player][strategy] = mixture

    left = [np.delete(np.arange(count), list(own)) for count, own in zip(form.counts, strict, strict=True)]
    deleting = any(strict)
    while deleting:  # mixtures cost more, so they wait until pure strategies are stuck
        deleting = _delete(left, ranks, profiles, None) or _delete(left, ranks, profiles, mixtures)
    return Dominance(weak, strict, left, mixtures.is_complete)


def _as_mixtures(rivals: Array) -> dict[int, Mixture]:
    dominated = np.flatnonzero(rivals >= 0)
    certainly = {rival: {rival: _CERTAIN} for rival in np.unique(rivals[dominated]).tolist()}
    return dict(zip(dominated.tolist(), map(certainly.__getitem__, rivals[dominated].tolist()), strict=True))


def _delete(left: list[Array], ranks: dict[int, Array], profiles: Array, mixtures: Mixtures | None) -> bool:
    """Take from `left` what pure strategies, or else mixtures, strictly dominate there. True if there was any."""
    before = sum(map(len, left))
    for axis, (player, rank) in enumerate(ranks.items()):
        inside = np.ix_(*(left[each] for each in ranks))
        rows = _rows(rank[inside], axis)
        is_best = (rows == rows.min(axis=0)).any(axis=1)
        if mixtures:
            found = mixtures.dominating(player, _rows(profiles[inside], axis), np.zeros_like(is_best), ~is_best)
            left[player] = np.delete(left[player], [strategy for strategy, _, _ in found])
        else:
            left[player] = left[player][_search(rows, spared=is_best).strict < 0]
    return sum(map(len, left)) < before


def _rows(rank: Array, axis: int) -> Array:
    """The player's strategies × the profiles of the others."""
    return np.ascontiguousarray(np.moveaxis(rank, axis, 0).reshape(rank.shape[axis], -1))


def _search(rows: Array, spared: Array) -> Dominators:
    """Find the dominators of the strategies that are not spared."""
    tried, size = np.flatnonzero(~spared), int(spared.sum())
    order = tried[np.argsort(rows[tried].sum(axis=1), kind="stable")]  # a strategy comes after any that dominates it
    front = np.argsort(~spared, kind="stable")
    found = Dominators(np.full(len(rows), -1), np.full(len(rows), -1))
    compare = _compare.for_work(rows.size * min(len(order), rows.shape[1]))
    for start in range(0, len(order), _STRATEGIES_AT_ONCE):
        size = compare(rows, order[start : start + _STRATEGIES_AT_ONCE], front, size, *found)
    return found


@gdl.kernel
def _compare(rows: Array, strategies: Array, front: Array, size: int, weak: Array, strict: Array) -> int:
    """Try each strategy against `front[:size]`, the spared and undominated ones so far, and return its new size."""
    columns = rows.shape[1]
    for strategy in strategies:
        undominated, refuting = True, 0
        for rival in front[:size]:
            if rows[rival, refuting] > rows[strategy, refuting]:  # what refuted one rival tends to refute the next
                continue
            wins = 0
            for column in range(columns):
                if rows[rival, column] > rows[strategy, column]:
                    refuting = column
                    break
                wins += int(rows[rival, column] < rows[strategy, column])
            else:
                undominated = False
                if wins and weak[strategy] < 0:
                    weak[strategy] = rival
                if wins == columns:
                    strict[strategy] = rival
                    break
        if undominated:
            front[size] = strategy
            size += 1
    return size
