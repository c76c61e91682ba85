"""Game theory straight from its definitions, by recursion and enumeration, to check small exact games against."""

from fractions import Fraction
from itertools import product

import numpy as np
from scipy.optimize import linprog


def branches(game, node, policy):
    """Each child with its probability."""
    infoset, children = game.node_infoset[node], game.children(node)
    if infoset == game.CHANCE:
        return [(child, game.node_probability[child]) for child in children]
    return list(zip(children, (policy[choice] for choice in game.choices(infoset)), strict=True))


def value(game, policy, node=0):
    if game.node_infoset[node] == game.END:
        return list(game.payoffs[node])
    parts = [[p * x for x in value(game, policy, child)] for child, p in branches(game, node, policy) if p]
    return [sum(column) for column in zip(*parts, strict=True)]


def strategies(game, player):
    """Each pure strategy, as a tuple of choices."""
    own = [infoset for infoset in range(len(game.infosets)) if game.infoset_player[infoset] == player]
    return list(product(*map(game.choices, own)))


def playing(game, policy, choices):
    """The policy, changed to take those choices."""
    changed = list(policy)
    for chosen in choices:
        for choice in game.choices(game.choice_point[chosen]):
            changed[choice] = Fraction(choice == chosen)
    return changed


def gains(game, policy, node=0):
    return [
        max(value(game, playing(game, policy, strategy), node)[player] for strategy in strategies(game, player)) - now
        for player, now in enumerate(value(game, policy, node))
    ]


def subtree(game, node):
    return {node}.union(*(subtree(game, child) for child in game.children(node)))


def subgames(game):
    """The nodes whose subtrees share no information set with the rest of the tree."""

    def sets(nodes):
        return {game.node_infoset[node] for node in nodes if game.node_infoset[node] >= 0}

    everything = subtree(game, 0)
    return [node for node in everything if not sets(subtree(game, node)) & sets(everything - subtree(game, node))]


def is_perfect_bayesian(game, policy):
    roots = subgames(game)
    if any(any(gains(game, policy, root)) for root in roots):
        return False
    for infoset, player in enumerate(game.infoset_player):
        nodes = np.flatnonzero(game.node_infoset == infoset)
        weights = np.array([_reach_by_others(game, policy, node, player, roots) for node in nodes])
        plans = [playing(game, policy, strategy) for strategy in strategies(game, player)]
        paid = np.array([[value(game, plan, node)[player] for node in nodes] for plan in [policy, *plans]])
        better = paid - paid[0]
        if weights.any():
            if (better @ weights > 0).any():
                return False
        elif not linprog(0 * nodes, better.astype(float), [0] * len(better), [[1] * len(nodes)], [1]).success:
            return False
    return True


def _reach_by_others(game, policy, node, player, roots):
    if node in roots:
        return 1
    parent = game.parent[node]
    is_own = game.node_infoset[parent] >= 0 and game.infoset_player[game.node_infoset[parent]] == player
    step = 1 if is_own else dict(branches(game, parent, policy))[node]
    return step * _reach_by_others(game, policy, parent, player, roots)
