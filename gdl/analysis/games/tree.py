"""A game and its policies as the kernels take them."""

from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from gdl.analysis.policies import is_batch
from gdl.model.arrays import Ints, Numbers, level_starts, to_fractions
from gdl.model.game import GameTree

T = TypeVar("T")
# Twice the relative error of one rounding, which leaves room for the error bounds' own.
ROUNDING = 2.0**-52


class Tree(NamedTuple):
    """Indices are unsigned where they can be, which spares compiled code a test at each look-up."""

    moves: Ints
    """The nodes that are not ends, children before parents."""
    child_start: Ints
    mover: Ints
    """The player at each node; -1 for chance and at ends."""
    first_choice: Ints
    """The choice that leads to a decision's first child."""
    probability: Numbers


def once_per_game(derive: Callable[[GameTree], T]) -> Callable[[GameTree], T]:
    """Keep a result, which must not refer to its game, for as long as the game lives."""
    kept: WeakKeyDictionary[GameTree, T] = WeakKeyDictionary()

    @wraps(derive)
    def cached(game: GameTree) -> T:
        if game not in kept:
            kept[game] = derive(game)
        return kept[game]

    return cached


def unsigned(indices: ArrayLike) -> Ints:
    return np.ascontiguousarray(indices, np.uint32)


@once_per_game
def tree_of(game: GameTree) -> Tree:
    infoset = np.maximum(game.node_infoset, -1)
    return Tree(
        moves=unsigned(np.flatnonzero(game.node_infoset != game.END)[::-1]),
        child_start=unsigned(game.child_start),
        mover=np.append(game.infoset_player, -1).astype(np.int32)[infoset],
        first_choice=unsigned(game.choice_start[infoset]),
        probability=game.node_probability,
    )


def filled(game: GameTree, shape: int | tuple[int, ...], value: int = 0) -> Numbers:
    """An array of the game's kind of number."""
    return np.full(shape, to_fractions(value) if game.is_exact else value, game.payoffs.dtype)


def by_branch(game: GameTree, by_choice: Numbers, otherwise: Numbers) -> Numbers:
    """For each node, the number of the choice that leads into it, or else its entry of `otherwise`."""
    return np.where(game.node_choice >= 0, np.append(by_choice, 0)[game.node_choice], otherwise)


def levels(game: GameTree) -> list[slice]:
    """The nodes at each depth from 1."""
    starts = level_starts(game.child_start[:-1])[1:]
    return [slice(*bounds) for bounds in pairwise(starts)]


def along_plays(game: GameTree, combine: np.ufunc, by_node: Numbers) -> Numbers:
    """For each node, the sum or product of the numbers on the way to it, its own included."""
    totals = by_node.copy()
    for level in levels(game):
        totals[level] = combine(totals[game.parent[level]], totals[level])
    return totals


def like(policies: Any, answers: Numbers) -> Any:
    """The answers for a batch, or the one answer for one policy."""
    return answers if is_batch(policies) else answers[0]
