"""A player's pure strategies, counted and listed.

A *full* strategy has an action at each of its player's sets. A *reduced* one has none at the sets that its own
earlier actions rule out. Only a game of perfect recall is reduced.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gdl.analysis.games.sequences import sequence_form
from gdl.model import properties
from gdl.model.arrays import Ints
from gdl.model.game import GameTree

_START = -1


def strategy_counts(game: GameTree, *, reduced: bool = False) -> list[int]:
    """How many pure strategies each player has; with `reduced`, how many reduced ones."""
    owned = [np.flatnonzero(game.infoset_player == player) for player in range(len(game.players))]
    if reduced:
        return [_plans_after(game, earlier)[_START] for earlier in earlier_choices(game, owned, reduced=True)]
    return [_full_count(game, sets) for sets in owned]


def _full_count(game: GameTree, sets: Ints) -> int:
    widths, times = np.unique(np.diff(game.choice_start)[sets], return_counts=True)
    return math.prod(map(pow, widths.tolist(), times.tolist()))


def earlier_choices(game: GameTree, owned: Sequence[Ints], *, reduced: bool) -> list[dict[int, int]]:
    """For each player, set → the last choice at one of their `owned` sets that must be taken to get there."""
    if not (reduced and properties.perfect_recall.holds(game)):
        return [dict.fromkeys(sets.tolist(), _START) for sets in owned]
    point, listed = game.choice_point.tolist(), set(np.concatenate(owned).tolist())
    earlier: list[int] = []
    for choice in sequence_form(game).set_sequence.tolist():
        if choice == len(point):
            earlier.append(_START)
        else:
            earlier.append(choice if point[choice] in listed else earlier[point[choice]])
    return [{infoset: earlier[infoset] for infoset in sets.tolist()} for sets in owned]


def _plans_after(game: GameTree, earlier: dict[int, int]) -> dict[int, int]:
    """Choice → in how many ways its player can go on from it."""
    count: dict[int, int] = defaultdict(lambda: 1)
    for infoset in reversed(earlier):
        count[earlier[infoset]] *= sum(count[choice] for choice in game.choices(infoset))
    return count


def list_strategies(game: GameTree, earlier: dict[int, int]) -> Ints:
    """Strategies × sets: the position of the action, or -1. The last set changes fastest."""
    count = _plans_after(game, earlier)
    widest = int(np.diff(game.choice_start).max(initial=1))
    table = np.full((count[_START], len(earlier)), -1, np.min_scalar_type(-widest), order="F")
    # For each choice: the strategies that take it, and the number of each one's way to go on among those left.
    takers = {_START: (np.arange(count[_START]), np.arange(count[_START]))}
    ways_left, leading_on = dict(count), set(earlier.values())
    for column, (infoset, before) in enumerate(earlier.items()):
        choices = game.choices(infoset)
        starts = np.cumsum([0, *(count[choice] for choice in choices)])
        strategies, numbers = takers[before]
        ways_left[before] //= int(starts[-1])
        digits = numbers // ways_left[before] % starts[-1]
        actions = np.searchsorted(starts, digits, side="right") - 1
        table[strategies, column] = actions
        for choice in leading_on.intersection(choices):
            taking = actions == choice - choices.start
            takers[choice] = strategies[taking], digits[taking] - starts[choice - choices.start]
    return table
