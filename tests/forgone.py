"""Forgone payoffs, straight from their definition."""

import math


def forgone_by_definition(game, end):
    """Node → what its actions would have paid, by recursion over the whole tree."""

    def kind(node):
        if game.node_infoset[node] >= 0:
            return int(game.node_infoset[node])
        return tuple((game.node_label[each], round(game.node_probability[each], 9)) for each in game.children(node))

    def move(node):
        return kind(node), sum(kind(game.parent[each]) == kind(node) for each in game.path(node))

    def value(node, player):
        if not game.children(node):
            return game.payoffs[node, player]
        if move(node) in made:
            return value(game.children(node)[made[move(node)]], player)
        if game.node_infoset[node] >= 0:
            return math.nan
        return sum(game.node_probability[each] * value(each, player) for each in game.children(node))

    way = [(game.parent[node], node) for node in game.path(end)]
    made = {move(above): game.children(above).index(node) for above, node in way}
    decisions = [
        (node, game.infoset_player[game.node_infoset[node]]) for node, _ in way if game.node_infoset[node] >= 0
    ]
    return {node: [value(child, player) for child in game.children(node)] for node, player in decisions}
