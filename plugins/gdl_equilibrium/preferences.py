"""A normal form reduced to how each player ranks their own strategies, which is all that pure solutions need."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import gdl

Array = NDArray[Any]


def rank_strategies(form: gdl.analysis.NormalForm) -> dict[int, Array]:
    """Player → the rank, 0 for the best, of their strategy in each profile against the others' strategies there.

    Payoffs whose rounding bounds overlap share a rank. Only players with several strategies
    are listed, and each array has an axis for each of those players.
    """
    choosers = [player for player, count in enumerate(form.counts) if count > 1]
    shape = [form.counts[player] for player in choosers]
    ranks = {}
    for player in choosers:
        columns = (math.prod(form.counts[:player]), form.counts[player], -1)
        payoffs, errors = form.payoffs[:, player].reshape(columns), form.errors[:, player].reshape(columns)
        order = np.argsort(payoffs, axis=1)[:, ::-1]
        lows, highs = (np.take_along_axis(bound, order, axis=1) for bound in (payoffs - errors, payoffs + errors))
        rank = np.zeros(payoffs.shape, np.int32)
        np.put_along_axis(rank, order[:, 1:], np.cumsum(highs[:, 1:] < lows[:, :-1], axis=1), axis=1)
        ranks[player] = rank.reshape(shape)
    return ranks


def is_nash(ranks: dict[int, Array]) -> Array:
    """For each profile, whether every player's strategy is a best response."""
    return _all([rank == 0 for rank in ranks.values()])


def is_strict(ranks: dict[int, Array]) -> Array:
    """For each profile, whether every player's strategy is their only best response."""
    best = [rank == 0 for rank in ranks.values()]
    return _all([each & (each.sum(axis, keepdims=True) == 1) for axis, each in enumerate(best)])


def _all(conditions: list[Array]) -> Array:
    return np.ravel(np.all(conditions, axis=0))


def is_subgame_perfect(form: gdl.analysis.NormalForm, equilibria: Array) -> Array:
    """For each of those Nash profiles of full strategies, whether it is Nash in every subgame.

    Only the smallest subgame around each real choice is tried. Any other is a lottery over such
    subgames, so the gains from a deviation in it are a sum of gains in those.
    """
    game = form.game
    choosing = np.flatnonzero(np.diff(game.choice_start) > 1)
    actions = form.actions(equilibria)
    roots = np.unique(gdl.analysis.subgame_roots(game)[game.infoset_node[choosing]])
    perfect = np.ones(len(equilibria), bool)
    for root in roots[roots > 0].tolist():
        part = gdl.analysis.normal_form(game, root=root, limit=len(form.payoffs))
        sets = np.concatenate(part.sets)
        perfect &= is_nash(rank_strategies(part))[numbered(game, actions[:, sets], sets)]
    return perfect


def numbered(game: gdl.GameTree, actions: Array, sets: Array) -> Array:
    """The number of the full strategy, or profile, that takes each row's actions at those sets; the first for -1."""
    numbers = np.zeros(len(actions), np.int64)
    for infoset, column in zip(sets.tolist(), actions.T, strict=True):
        numbers = numbers * len(game.choices(infoset)) + np.maximum(column, 0)
    return numbers
