"""Beliefs, and the check of a sequential equilibrium (Kreps and Wilson, 1982).

Beliefs are *consistent* with a policy if they are the limit of Bayes' rule along policies that play every action
and tend to it. Here the beliefs are computed from such a sequence, so they are consistent whatever else holds.
"""

from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import ArrayLike

from gdl.analysis.games.payoffs import node_reach
from gdl.analysis.games.problems import require
from gdl.analysis.games.tree import along_plays, by_branch, filled, levels
from gdl.analysis.policies import read_policy
from gdl.diagnostics import usage_error
from gdl.model import properties
from gdl.model.arrays import Bools, Floats, Ints, Numbers
from gdl.model.beliefs import Beliefs
from gdl.model.game import GameTree


class Trembles(NamedTuple):
    """As ε falls to 0, a choice that a policy never takes is made by mistake with probability weight · ε^order.

    Each array has an entry for each choice. Those of the choices that the policy takes are not read.
    """

    order: Ints
    """Whole numbers, from 1."""
    weight: Numbers
    """Above 0."""


@attrs.frozen(kw_only=True, eq=False)
class Assessment:
    """A policy's consistent beliefs, and what its actions are worth under them."""

    beliefs: Beliefs
    """At every set, off the path too."""
    q_values: Numbers
    """For each choice, what its mover expects from taking it, if all follow the policy afterwards."""
    regrets: Numbers
    """For each set, how far the worst action that is played falls short of the best on offer.

    They are all 0 exactly if the policy and the beliefs are a sequential equilibrium: with consistent beliefs, a
    player who cannot gain by changing one action cannot gain by changing several.
    """
    on_path: Bools
    """For each set, whether the policy reaches it."""


def assess(game: GameTree, policy: ArrayLike, trembles: Trembles | None = None) -> Assessment:
    """Check one policy at every information set. It needs perfect recall.

    Without `trembles`, all mistakes are equally likely. A branch of chance with probability 0 is less likely than
    any number of mistakes.
    """
    require(properties.perfect_recall, game, "an assessment")
    probabilities = read_policy(game, policy)
    trembles = trembles or Trembles(np.ones(len(probabilities), np.int64), filled(game, len(probabilities), 1))
    unplayed = probabilities == 0
    if not ((trembles.order[unplayed] >= 1).all() and (trembles.weight[unplayed] > 0).all()):
        raise usage_error("a tremble must have an order of at least 1 and a weight above 0", "give such trembles")
    order = np.where(unplayed, trembles.order, 0)
    beliefs, on_path = _limit_of_bayes(game, order, np.where(unplayed, trembles.weight, probabilities))

    moves = np.flatnonzero(game.node_choice >= 0)
    choices = game.node_choice[moves]
    earned = _node_values(game, probabilities)[moves, game.infoset_player[game.choice_point[choices]]]
    q_values = filled(game, len(probabilities))
    np.add.at(q_values, choices, beliefs[game.parent[moves]] * earned)
    best = np.maximum.reduceat(q_values, game.choice_start[:-1])
    shortfalls = np.where(unplayed, 0, best[game.choice_point] - q_values)
    regrets = np.maximum.reduceat(shortfalls, game.choice_start[:-1])
    return Assessment(beliefs=Beliefs(game, beliefs), q_values=q_values, regrets=regrets, on_path=on_path)


def reach_probabilities(game: GameTree, policy: ArrayLike) -> Numbers:
    """For each information set, the probability that play under one policy comes to it."""
    reach = node_reach(game, policy)
    decisions = np.flatnonzero(game.node_infoset >= 0)
    totals = filled(game, len(game.points))
    np.add.at(totals, game.node_infoset[decisions], reach[decisions])
    return totals


def _limit_of_bayes(game: GameTree, order: Ints, weight: Numbers) -> tuple[Numbers, Bools]:
    """In each set only the nodes of the lowest order keep any probability, in proportion to their weights."""
    decisions = np.flatnonzero(game.node_infoset >= 0)
    impossible = game.node_probability == 0
    miracles = along_plays(game, np.add, impossible.astype(np.int64))
    orders = along_plays(game, np.add, by_branch(game, order, np.zeros(game.node_count, np.int64)))
    likeliest = _least_in_set(game, _least_in_set(game, decisions, miracles), orders)
    sets = game.node_infoset[likeliest]

    factors = by_branch(game, weight, np.where(impossible, filled(game, 1, 1), game.node_probability))
    if game.is_exact:
        weights = along_plays(game, np.multiply, factors)[likeliest]
    else:  # a long product would underflow
        logs = along_plays(game, np.add, np.log(factors))[likeliest]
        weights = np.exp(logs + _least(game, sets, -logs)[sets])
    totals, beliefs = filled(game, len(game.points)), filled(game, game.node_count)
    np.add.at(totals, sets, weights)
    beliefs[likeliest] = weights / totals[sets]
    on_path = np.zeros(len(game.points), bool)
    on_path[sets] = (orders[likeliest] == 0) & (miracles[likeliest] == 0)
    return beliefs, on_path


def _least(game: GameTree, sets: Ints, numbers: Ints | Floats) -> Numbers:
    least = np.full(len(game.points), numbers.max(initial=0))
    np.minimum.at(least, sets, numbers)
    return least


def _least_in_set(game: GameTree, nodes: Ints, by_node: Ints) -> Ints:
    sets, numbers = game.node_infoset[nodes], by_node[nodes]
    return np.asarray(nodes[numbers == _least(game, sets, numbers)[sets]])


def _node_values(game: GameTree, policy: Numbers) -> Numbers:
    """Nodes × players."""
    values, probability = game.payoffs.copy(), by_branch(game, policy, game.node_probability)
    for level in reversed(levels(game)):
        parents = game.parent[level]
        firsts = np.flatnonzero(np.diff(parents, prepend=-1))
        values[parents[firsts]] = np.add.reduceat(probability[level, None] * values[level], firsts)
    return values
