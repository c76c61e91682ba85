"""Actions that are sure to pay less than another. The tests are sound, and do not find every such action."""

from collections.abc import Iterator

import numpy as np

from gdl.model.arrays import Floats
from gdl.model.base import Model
from gdl.model.game import GameTree
from gdl.model.mdp import Mdp

ROUNDING = 1e-12


def dominated(model: Model) -> Iterator[tuple[int, int]]:
    """Pairs of choices at one point, the worse first."""
    model = model.rounded()
    if isinstance(model, GameTree):
        yield from _in_game(model)
    elif isinstance(model, Mdp):
        yield from _in_mdp(model)


def _in_mdp(mdp: Mdp) -> Iterator[tuple[int, int]]:
    """One action is worse if it leads where another does, for less reward."""
    for state in np.flatnonzero(np.diff(mdp.choice_start) > 1).tolist():
        alike: dict[frozenset[tuple[int, float]], list[tuple[float, int]]] = {}
        for choice in mdp.choices(state):
            odds: dict[int, float] = {}
            reward = 0.0
            for outcome in mdp.outcomes(choice):
                target, probability = mdp.outcome_state.item(outcome), mdp.outcome_probability.item(outcome)
                odds[target] = odds.get(target, 0) + probability
                reward += probability * mdp.outcome_reward.item(outcome)
            alike.setdefault(frozenset(odds.items()), []).append((reward, choice))
        for group in alike.values():
            most, best = max(group)
            yield from ((choice, best) for reward, choice in group if most - reward > ROUNDING * abs(most))


def _in_game(game: GameTree) -> Iterator[tuple[int, int]]:
    """One action is worse if it is at every node of its set."""
    least, most = _bounds(game)
    slack = ROUNDING * abs(game.payoffs).max()
    order = np.argsort(game.node_infoset, kind="stable")
    edges = np.searchsorted(game.node_infoset[order], np.arange(len(game.points) + 1))
    for infoset, player in enumerate(game.infoset_player.tolist()):
        firsts, choices = game.child_start[order[edges[infoset] : edges[infoset + 1]]], game.choices(infoset)
        children = firsts[:, None] + np.arange(len(choices))
        low, high = least[children, player], most[children, player]
        for worse, choice in enumerate(choices):
            # A better action has a better best case and a better worst case.
            rivals = np.flatnonzero(((low > low[:, [worse]]) & (high > high[:, [worse]])).all(axis=0))
            for better in rivals.tolist():
                pairs = _alike(game, player, children[:, [worse, better]].tolist())
                if all(least[good, player] - most[bad, player] > slack for bad, good in pairs):
                    yield choice, choices[better]
                    break


def _alike(game: GameTree, player: int, pairs: list[list[int]]) -> Iterator[tuple[int, int]]:
    """Follow both nodes of each pair for as long as another player cannot tell them apart."""
    while pairs:
        bad, good = pairs.pop()
        infoset = game.node_infoset[bad]
        if infoset >= 0 and infoset == game.node_infoset[good] and game.infoset_player[infoset] != player:
            pairs += map(list, zip(game.children(bad), game.children(good), strict=True))
        else:
            yield bad, good


def _bounds(game: GameTree) -> tuple[Floats, Floats]:
    """The least and the most that each player can expect from each node, whatever anyone does."""
    least, most = game.payoffs.copy(), game.payoffs.copy()
    for node in np.flatnonzero(game.node_infoset != game.END)[::-1].tolist():
        below = slice(game.child_start[node], game.child_start[node + 1])
        if game.node_infoset[node] == game.CHANCE:
            least[node], most[node] = (
                game.node_probability[below] @ least[below],
                game.node_probability[below] @ most[below],
            )
        else:
            least[node], most[node] = least[below].min(axis=0), most[below].max(axis=0)
    return least, most
