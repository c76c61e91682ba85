"""The sequence form of a game of perfect recall (von Stengel, 1996).

A player's *sequence* is the list of their own choices on the way to a node. With perfect recall its
last choice determines it, so sequences are numbered as choices are, and one more number stands for
the empty sequence. A *plan* gives each sequence the product of its choices' probabilities.
"""

from typing import NamedTuple

import numpy as np

from gdl.analysis.games.problems import require
from gdl.analysis.games.tree import Tree, filled, once_per_game, tree_of, unsigned
from gdl.jit.kernels import kernel
from gdl.model import properties
from gdl.model.arrays import Ints, Numbers, starts_of
from gdl.model.game import GameTree


class SequenceForm(NamedTuple):
    """Arrays only, so that a kernel can take it whole.

    A player's sequence is numbered by their last choice, and the empty one by the number of choices.
    """

    sets: Ints
    """Information sets by player, each after those that lead to it."""
    player_start: Ints
    """Where each player's part of `sets` starts."""
    choice_start: Ints
    """The game's own."""
    set_sequence: Ints
    """The mover's sequence on reaching each set."""
    end_sequences: Ints
    """Players × ends."""
    end_payoffs: Numbers
    """Players × ends: the payoff times chance's probability of the play."""


@once_per_game
def sequence_form(game: GameTree) -> SequenceForm:
    """The sequence form of a game of perfect recall, made once for each game."""
    require(properties.perfect_recall, game, "the sequence form")
    players = len(game.players)
    sequences = np.full((game.node_count, players), len(game.choice_label), np.uint32)
    reach = filled(game, game.node_count, 1)
    _follow_plays.for_work(sequences.size, game.is_exact)(tree_of(game), sequences, reach)
    return SequenceForm(
        sets=unsigned(np.argsort(game.infoset_player, kind="stable")),
        player_start=unsigned(starts_of(np.bincount(game.infoset_player, minlength=players))),
        choice_start=unsigned(game.choice_start),
        set_sequence=sequences[game.infoset_node, game.infoset_player],
        end_sequences=unsigned(sequences[game.ends].T),
        end_payoffs=np.ascontiguousarray(game.payoffs[game.ends].T * reach[game.ends]),
    )


@kernel
def _follow_plays(tree: Tree, sequences: Ints, reach: Numbers) -> None:
    for node in tree.moves[::-1]:
        first = tree.child_start[node]
        for child in range(first, tree.child_start[node + 1]):
            reach[child] = reach[node] * tree.probability[child]
            for player in range(sequences.shape[1]):
                sequences[child, player] = sequences[node, player]
            if tree.mover[node] >= 0:
                sequences[child, tree.mover[node]] = tree.first_choice[node] + (child - first)


def fill_plan(form: SequenceForm, player: int, policy: Numbers, plan: Numbers) -> None:
    """Write the player's part of `plan`, whose last entry is 1. Kernels can call this."""
    for position in range(form.player_start[player], form.player_start[player + 1]):
        infoset = form.sets[position]
        reach = plan[form.set_sequence[infoset]]
        for choice in range(form.choice_start[infoset], form.choice_start[infoset + 1]):
            plan[choice] = reach * policy[choice]


def add_counterfactual_payoffs(form: SequenceForm, player: int, plan: Numbers, worth: Numbers) -> None:
    """Add to each of the player's sequences what it is paid at the ends where it is their last.

    Payoffs are weighted by the probability that chance and the others play their part. Kernels can call this.
    """
    players, ends = form.end_sequences.shape
    if players == 2:  # the usual case, which is much quicker without the loop over the others
        own, others, payoffs = form.end_sequences[player], form.end_sequences[1 - player], form.end_payoffs[player]
        for end in range(ends):
            worth[own[end]] += payoffs[end] * plan[others[end]]
        return
    for end in range(ends):
        payoff = form.end_payoffs[player, end]
        for other in range(players):
            if other != player:
                payoff *= plan[form.end_sequences[other, end]]
        worth[form.end_sequences[player, end]] += payoff
