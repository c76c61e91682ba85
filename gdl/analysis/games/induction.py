"""Backward induction, and how likely a policy is to follow the path that it finds."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from gdl.analysis.games.problems import require
from gdl.analysis.games.tree import ROUNDING, Tree, filled, like, tree_of, unsigned
from gdl.analysis.policies import read_policies
from gdl.jit.kernels import kernel
from gdl.model import properties
from gdl.model.arrays import Bools, Ints, Numbers
from gdl.model.game import GameTree


@attrs.frozen(kw_only=True, eq=False)
class Equilibrium:
    """The subgame-perfect equilibrium in which an indifferent mover takes the first action listed."""

    policy: Numbers
    """1 for each choice taken, and 0 for the rest."""
    optimal: Bools
    """For each choice, whether it is as good for its mover as the one taken."""
    values: Numbers
    """Nodes × players: the payoffs expected from each node."""
    action: Ints
    """For each node that is a decision, the position of the action taken."""
    path: Ints
    """The decisions and lotteries that play can reach from the root, children before parents."""
    unique: bool
    """Whether no mover is indifferent, on the path or off it. Only then is there no other such equilibrium."""


def subgame_perfect(game: GameTree) -> Equilibrium:
    """Solve a game of perfect information.

    Each value carries a bound on its rounding error, and two values tie when their bounds overlap.
    So a tie depends neither on the unit of payoff nor on large payoffs elsewhere in the tree.
    """
    require(properties.perfect_information, game, "backward induction")
    tree, rounding = tree_of(game), 0 if game.is_exact else ROUNDING
    values, errors = game.payoffs.copy(), rounding * np.abs(game.payoffs)
    action, optimal = np.zeros(game.node_count, np.uint32), np.zeros(len(game.choice_label), bool)
    reached = np.zeros(game.node_count, bool)
    _induce.for_work(values.size, game.is_exact)(tree, rounding, values, errors, action, optimal, reached)
    policy = filled(game, len(optimal))
    policy[game.choice_start[:-1] + action[game.infoset_node]] = filled(game, 1, 1)
    return Equilibrium(
        policy=policy,
        optimal=optimal,
        values=values,
        action=action,
        path=tree.moves[reached[tree.moves]],
        unique=bool(optimal.sum() == len(game.points)),
    )


@kernel
def _induce(
    tree: Tree, rounding: float, values: Numbers, errors: Numbers, action: Ints, optimal: Bools, reached: Bools
) -> None:
    for node in tree.moves:
        first, last, mover = tree.child_start[node], tree.child_start[node + 1], tree.mover[node]
        if mover < 0:
            for child in range(first, last):
                for player in range(values.shape[1]):
                    term = tree.probability[child] * values[child, player]
                    values[node, player] += term
                    fresh = rounding * abs(term) + rounding * abs(values[node, player])
                    errors[node, player] += tree.probability[child] * errors[child, player] + fresh
            continue
        assured = values[first, mover] - errors[first, mover]
        for child in range(first, last):
            assured = max(assured, values[child, mover] - errors[child, mover])
        for position in range(np.int64(last - first) - 1, -1, -1):
            if values[first + position, mover] + errors[first + position, mover] >= assured:
                optimal[tree.first_choice[node] + position] = True
                action[node] = position
        for player in range(values.shape[1]):
            values[node, player] = values[first + action[node], player]
            errors[node, player] = errors[first + action[node], player]

    reached[0] = True
    for node in tree.moves[::-1]:
        if reached[node] and tree.mover[node] < 0:
            reached[tree.child_start[node] : tree.child_start[node + 1]] = True
        elif reached[node]:
            reached[tree.child_start[node] + action[node]] = True


def path_probabilities(game: GameTree, equilibrium: Equilibrium, policies: Any) -> Any:
    """Runs × sets: the chance, from each decision, that every decision reached is the equilibrium's."""
    return like(policies, _following(game, equilibrium, policies, tree_of(game).moves, game.infoset_node))


def spe_path_probability(game: GameTree, equilibrium: Equilibrium, policies: Any) -> Any:
    """For each run, that chance from the start. It reads only the choices on the equilibrium's path."""
    return like(policies, _following(game, equilibrium, policies, equilibrium.path, [0])[:, 0])


def _following(game: GameTree, equilibrium: Equilibrium, policies: Any, moves: Ints, asked: ArrayLike) -> Numbers:
    batch, starts = read_policies(game, policies), unsigned(asked)
    answers = filled(game, (len(batch), len(starts)))
    follow = _follow.for_work(len(batch) * (len(moves) + 1), game.is_exact)
    follow(tree_of(game), moves, equilibrium.action, batch, filled(game, game.node_count, 1), starts, answers)
    return answers


@kernel
def _follow(
    tree: Tree, moves: Ints, action: Ints, policies: Numbers, chance: Numbers, starts: Ints, answers: Numbers
) -> None:
    for run in range(len(policies)):
        for node in moves:
            first = tree.child_start[node]
            if tree.mover[node] >= 0:
                chance[node] = policies[run, tree.first_choice[node] + action[node]] * chance[first + action[node]]
            else:
                total = 0
                for child in range(first, tree.child_start[node + 1]):
                    total += tree.probability[child] * chance[child]
                chance[node] = total
        for position in range(len(starts)):
            answers[run, position] = chance[starts[position]]
