"""Actions that are sure to pay less than another. The tests are sound, and do not find every such action."""

from collections.abc import Iterator
from functools import singledispatch

import numpy as np

from gdl.model.arrays import Bools, Floats, Ints, items_of
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.model.markov import MarkovModel

ROUNDING = 1e-12
MOST_PAIRS = 4_000_000
"""Of one information set's actions. Past it, each action is compared only with the most promising ones."""


@singledispatch
def dominated(model: Model) -> Iterator[tuple[int, int]]:
    """Pairs of choices at one point, the worse first."""
    return iter(())


@dominated.register
def _in_states(model: MarkovModel) -> Iterator[tuple[int, int]]:
    """One action is worse if, whatever the others do, it leads where another does, for less reward."""
    model = model.rounded()
    counts, players = np.diff(model.choice_start), model.point_player
    paid = model.branch_probability[:, None] * model.branch_reward.reshape(-1, model.player_count)
    rewards = np.add.reduceat(paid, model.branch_start[:-1]) if len(paid) else paid
    firsts = np.searchsorted(model.point_state, np.arange(len(model.states) + 1)).tolist()
    for state in np.unique(model.point_state[counts > 1]).tolist():
        points, rows = range(firsts[state], firsts[state + 1]), model.rows(state)
        joint = np.reshape(rows, counts[points])
        lotteries = {row: _lottery(model, row) for row in rows}
        for axis, point in enumerate(points):
            own_rows = np.moveaxis(joint, axis, 0).reshape(counts[point], -1)
            alike: dict[tuple[object, ...], list[int]] = {}
            for action, with_others in enumerate(own_rows.tolist()):
                alike.setdefault(tuple(lotteries[row] for row in with_others), []).append(action)
            choices, player = model.choices(point), 0 if players is None else players[point]
            for actions in (group for group in alike.values() if len(group) > 1):
                for worse, better in _lesser_rows(rewards[own_rows[actions], player]):
                    yield choices[actions[worse]], choices[actions[better]]


def _lottery(model: MarkovModel, row: int) -> frozenset[tuple[int, float]]:
    """The probability of each state and shared lottery."""
    lottery: dict[int, float] = {}
    for branch in range(model.branch_start[row], model.branch_start[row + 1]):
        target = model.branch_target.item(branch)
        lottery[target] = lottery.get(target, 0) + model.branch_probability.item(branch)
    return frozenset(lottery.items())


def _lesser_rows(table: Floats) -> Iterator[tuple[int, int]]:
    """Each row that is below another in every column, with the best such."""
    rivals = np.argsort(-table.sum(1), kind="stable")[: max(MOST_PAIRS // table.size, 1)]
    is_below = np.asarray((table[rivals] - table[:, None] > ROUNDING * abs(table[rivals])).all(2))
    for row in np.flatnonzero(is_below.any(1)).tolist():
        yield row, int(rivals[is_below[row].argmax()])


@dominated.register
def _in_game(game: GameTree) -> Iterator[tuple[int, int]]:
    """One action is worse if it is at every node of its set."""
    game = game.rounded()
    least, most = _bounds(game)
    most += ROUNDING * abs(game.payoffs).max()
    order = np.argsort(game.node_infoset, kind="stable")
    edges = np.searchsorted(game.node_infoset[order], np.arange(len(game.points) + 1))
    for infoset, player in enumerate(game.infoset_player.tolist()):
        nodes, choices = order[edges[infoset] : edges[infoset + 1]], game.choices(infoset)
        children = game.child_start[nodes, None] + np.arange(len(choices))
        betters = _better_actions(game, player, children, least[:, player], most[:, player])
        yield from ((choices[worse], choices[better]) for worse, better in enumerate(betters.tolist()) if better >= 0)


def _better_actions(game: GameTree, player: int, children: Ints, least: Floats, most: Floats) -> Ints:
    """For each action one that always pays more, or -1. `children[n, a]` follows action `a` at the set's node `n`."""
    # A better action has a better worst case and a better best case, at every node.
    cases = np.concatenate([least[children], most[children]])
    promise = cases.sum(axis=0)
    betters = np.full(len(promise), -1)
    left = np.arange(len(promise))
    for rival in np.argsort(-promise, kind="stable")[: max(MOST_PAIRS // len(promise), 1)]:
        left = left[(promise[left] < promise[rival]) & (betters[left] < 0)]
        if not len(left):
            break
        worse = left[(cases[:, left] < cases[:, [rival]]).all(axis=0)]
        betters[worse[_always_less(game, player, children[:, worse], children[:, rival], least, most)]] = rival
    return betters


def _always_less(game: GameTree, player: int, worse: Ints, better: Ints, least: Floats, most: Floats) -> Bools:
    """Whether each column of nodes in `worse` pays less than the nodes in `better`, row by row.

    Both nodes of a pair are followed for as long as another player cannot tell them apart.
    """
    rows, columns = worse.shape
    holds = np.ones(columns, bool)
    bad, good, column = worse.ravel(), np.repeat(better, columns), np.tile(np.arange(columns), rows)
    while len(bad):
        infoset = game.node_infoset[bad]
        alike = (infoset >= 0) & (infoset == game.node_infoset[good])
        alike[alike] = game.infoset_player[infoset[alike]] != player
        holds[column[~alike & (least[good] <= most[bad])]] = False
        if not alike.any():
            break
        bad, good = bad[alike], good[alike]
        column = np.repeat(column[alike], game.child_start[bad + 1] - game.child_start[bad])
        bad, good = items_of(game.child_start, bad), items_of(game.child_start, good)
    return holds


def _bounds(game: GameTree) -> tuple[Floats, Floats]:
    """The least and the most that each player can expect from each node, whatever anyone does."""
    least, most = game.payoffs.copy(), game.payoffs.copy()
    for node in np.flatnonzero(game.node_infoset != game.END)[::-1].tolist():
        below = slice(game.child_start[node], game.child_start[node + 1])
        if game.node_infoset[node] == game.CHANCE:
            least[node] = game.node_probability[below] @ least[below]
            most[node] = game.node_probability[below] @ most[below]
        else:
            least[node], most[node] = least[below].min(axis=0), most[below].max(axis=0)
    return least, most
