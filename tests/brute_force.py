"""Game theory straight from its definitions, by recursion and enumeration, to check small exact games against."""

from fractions import Fraction
from itertools import product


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
