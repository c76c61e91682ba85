"""Games of one simultaneous move, from and to arrays of payoffs with an axis for each player."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from gdl import analysis
from gdl.io.problems import BAD_DATA
from gdl.io.settings import is_number, name_of
from gdl.io.tables.cells import Coded
from gdl.io.tables.matrices import TWO_PLAYERS
from gdl.io.writing import is_simultaneous
from gdl.model.arrays import Numbers, starts_of, to_fractions
from gdl.model.game import GameTree
from gdl.model.names import ListedNames
from gdl.text import counted

_SHAPES = "give an array for each player, all of one shape, with an axis for each player; or one matrix, if zero-sum"


def simultaneous_game(
    players: Sequence[str], actions: Sequence[Sequence[str]], payoffs: Numbers, **fields: Any
) -> GameTree:
    """The tree in which the players move in order and see nothing. Each set is named for its player.

    `payoffs` is profiles × players, with the last player's action changing fastest.
    """
    counts = list(map(len, actions))
    widths = np.cumprod([1, *counts])
    labels = Coded.of([action for own in actions for action in own])
    choice_start = starts_of(counts)
    branches = map(np.tile, np.split(labels.codes, choice_start[1:-1]), widths)
    zero, one = to_fractions([0, 1]) if payoffs.dtype == object else (0.0, 1.0)
    return GameTree(
        players=tuple(players),
        points=ListedNames(players),
        labels=tuple(labels.texts),
        infoset_player=np.arange(len(players)),
        choice_start=choice_start,
        choice_label=labels.codes,
        child_start=starts_of(np.repeat([*counts, 0], widths), 1),
        node_infoset=np.repeat([*range(len(players)), GameTree.END], widths),
        node_label=np.concatenate([[-1], *branches]),
        node_probability=np.full(widths.sum(), one),
        payoffs=np.concatenate([np.full((widths[:-1].sum(), len(players)), zero), payoffs]),
        **fields,
    )


def from_arrays(*payoffs: Any, players: Any, actions: Any, title: str) -> GameTree:
    arrays = [_numbers(array, number) for number, array in enumerate(payoffs, 1)]
    shapes = list(dict.fromkeys(array.shape for array in arrays))
    is_zero_sum = len(arrays) == 1 and arrays[0].ndim == 2
    count = 2 if is_zero_sum else len(arrays)
    if len(shapes) != 1 or len(shapes[0]) != count or 0 in shapes[0]:
        found = f", of shape {' and '.join(map(str, shapes))}" if shapes else ""
        raise BAD_DATA.error(None, f"the payoffs are {counted(len(arrays), 'array')}{found}", _SHAPES)

    if players is None:
        players = TWO_PLAYERS if count == 2 else [f"P{number}" for number in range(1, count + 1)]
    players = _names(players, count, "`players`")
    if actions is None:
        actions = _frame_labels(payoffs) or map(range, shapes[0])
    lists = _items(actions, count, "`actions`", "list")
    actions = [
        _names(own, size, f"the list of {player}'s actions")
        for own, size, player in zip(lists, shapes[0], players, strict=True)
    ]
    if len({array.dtype for array in arrays}) > 1:  # NumPy would round whole numbers to the others' type
        arrays = [array.astype(object) for array in arrays]
    table = np.stack(arrays, -1).reshape(-1, len(arrays))
    return _game(players, actions, table, str(title), exact=False)


def _game(players: list[str], actions: list[list[str]], table: Numbers, title: str, exact: bool) -> GameTree:
    payoffs = to_fractions(table) if exact else table.astype(float)
    if payoffs.shape[1] < len(players):
        payoffs = np.hstack([payoffs, 0 - payoffs])
    again = partial(_game, players, actions, table, title, exact=True)
    return simultaneous_game(players, actions, payoffs, title=title, build_exact=again)


def _numbers(payoffs: Any, number: int) -> Numbers:
    """Whole numbers and fractions are kept as they are, for the exact game."""
    try:
        array = np.asarray(payoffs)
        is_numeric = all(map(is_number, array.flat)) if array.dtype == object else array.dtype.kind in "biuf"
        if is_numeric and np.isfinite(array.astype(float)).all():
            return array.astype(int) if array.dtype == bool else array
    except (ValueError, OverflowError):
        pass
    fix = "give rows of one length, with a finite number in every cell"
    raise BAD_DATA.error(None, f"payoff array {number} is not an array of finite numbers", fix)


def _frame_labels(payoffs: Sequence[Any]) -> list[list[Any]] | None:
    """The index and columns of pandas data frames."""
    frames = [each for each in payoffs if hasattr(each, "index") and hasattr(each, "columns")]
    labels = [[list(frame.index), list(frame.columns)] for frame in frames]
    if any(each != labels[0] for each in labels):
        fix = "give them the same rows and columns in the same order, as `B.reindex_like(A)` does"
        raise BAD_DATA.error(None, "the data frames have different labels", fix)
    return labels[0] if labels else None


def _items(given: Any, count: int, what: str, noun: str) -> list[Any]:
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
    if len(items) != count:
        fix = "match it to the shape of the payoffs"
        raise BAD_DATA.error(None, f"{what} does not hold {counted(count, noun)}", fix)
    return items


def _names(given: Any, count: int, what: str) -> list[str]:
    names = list(map(name_of, _items(given, count, what, "name")))
    [(commonest, times)] = Counter(names).most_common(1)
    if times > 1:
        raise BAD_DATA.error(None, f"{what} has `{commonest}` more than once", "give each a name of its own")
    return names


def to_arrays(game: GameTree) -> tuple[Numbers, ...]:
    if is_simultaneous(game) and np.array_equal(game.infoset_player, range(len(game.players))):
        counts, payoffs = np.diff(game.choice_start).tolist(), game.payoffs[game.ends]
    else:
        form = analysis.normal_form(game)
        counts, payoffs = list(form.counts), form.payoffs
    return tuple(own.reshape(counts).copy() for own in payoffs.T)
