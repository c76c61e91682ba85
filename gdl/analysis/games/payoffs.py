"""What policies earn, and what a player could gain by answering them best."""

from typing import Any

import numpy as np

from gdl.analysis.games.sequences import SequenceForm, add_counterfactual_payoffs, fill_plan, sequence_form
from gdl.analysis.games.tree import Tree, along_plays, by_branch, filled, like, tree_of
from gdl.analysis.policies import read_policies, read_policy
from gdl.diagnostics import suggest, usage_error
from gdl.jit.kernels import kernel
from gdl.model.arrays import Ints, Numbers
from gdl.model.game import GameTree


def expected_payoffs(game: GameTree, policies: Any) -> Any:
    """Runs × players. It holds with any information and recall."""
    earned, _ = _tree_values(game, read_policies(game, policies))
    return like(policies, earned)


def deviation_gains(game: GameTree, policies: Any) -> Any:
    """Runs × players: what each player gains by a best response to the others. It needs perfect recall."""
    batch = read_policies(game, policies)
    sets_are_nodes = len(game.points) == np.count_nonzero(game.node_infoset >= 0)
    earned, best = _tree_values(game, batch) if sets_are_nodes else _sequence_values(game, batch)[:2]
    return like(policies, np.maximum(best, earned) - earned)  # rounding must not make a gain negative


def nash_conv(game: GameTree, policies: Any) -> Any:
    """For each run, the sum of `deviation_gains`: 0 exactly at a Nash equilibrium."""
    return deviation_gains(game, policies).sum(axis=-1)


def best_response(game: GameTree, policy: Any, player: str) -> Numbers:
    """One policy, with that player's part replaced by a pure best response to the rest. It needs perfect recall.

    The policy may leave that player out.
    """
    if player not in game.players:
        raise usage_error(f"there is no player `{player}`", suggest(str(player), game.players))
    response = read_policy(game, policy, apart_from=game.players.index(player))
    _, _, best_choice = _sequence_values(game, response[None])
    own = game.infoset_player == game.players.index(player)
    response[own[game.choice_point]] = filled(game, 1, 0)
    response[best_choice[own]] = filled(game, 1, 1)
    return np.asarray(response)


def node_reach(game: GameTree, policy: Any) -> Numbers:
    """For each node, the probability that play gets there."""
    return along_plays(game, np.multiply, by_branch(game, read_policy(game, policy), game.node_probability))


def _tree_values(game: GameTree, batch: Numbers) -> tuple[Numbers, Numbers]:
    """What each player earns, and the most they could earn if they saw every move."""
    earned, best = filled(game, (2, len(batch), len(game.players)))
    below = np.repeat(game.payoffs.T[:, :, None], 2, axis=2)
    fold = _fold_tree.for_work(len(batch) * game.payoffs[1:].size, game.is_exact)
    fold(tree_of(game), batch, below, earned, best)
    return earned, best


@kernel
def _fold_tree(tree: Tree, policies: Numbers, below: Numbers, earned: Numbers, best: Numbers) -> None:
    moves, child_start, mover, first_choice, chance = tree
    for run in range(len(policies)):
        for player in range(len(below)):
            for node in moves:
                first, last = child_start[node], child_start[node + 1]
                mean = most = 0
                if mover[node] < 0:
                    for child in range(first, last):
                        mean += chance[child] * below[player, child, 0]
                        most += chance[child] * below[player, child, 1]
                elif mover[node] == player:
                    most = below[player, first, 1]
                    for action in range(last - first):
                        mean += policies[run, first_choice[node] + action] * below[player, first + action, 0]
                        most = max(most, below[player, first + action, 1])
                else:
                    for action in range(last - first):
                        probability = policies[run, first_choice[node] + action]
                        mean += probability * below[player, first + action, 0]
                        most += probability * below[player, first + action, 1]
                below[player, node, 0], below[player, node, 1] = mean, most
            earned[run, player], best[run, player] = below[player, 0, 0], below[player, 0, 1]


def _sequence_values(game: GameTree, batch: Numbers) -> tuple[Numbers, Numbers, Ints]:
    """What each player earns, the most they could earn, and the last run's best choice at each set."""
    earned, best = filled(game, (2, len(batch), len(game.players)))
    best_choice = np.zeros(len(game.points), np.int64)
    scratch = filled(game, (3, batch.shape[1] + 1), 1)
    fold = _fold_sequences.for_work(len(batch) * game.payoffs.size, game.is_exact)
    fold(sequence_form(game), batch, scratch, earned, best, best_choice)
    return earned, best, best_choice


@kernel
def _fold_sequences(
    form: SequenceForm, policies: Numbers, scratch: Numbers, earned: Numbers, best: Numbers, best_choice: Ints
) -> None:
    plan, mean, most = scratch[0], scratch[1], scratch[2]
    runs, players = earned.shape
    for run in range(runs):
        for player in range(players):
            fill_plan(form, player, policies[run], plan)
        for player in range(players):
            mean[:] = 0
            add_counterfactual_payoffs(form, player, plan, mean)
            for sequence in range(len(mean)):
                most[sequence] = mean[sequence]
            for infoset in form.sets[form.player_start[player] : form.player_start[player + 1]][::-1]:
                before, top = form.set_sequence[infoset], form.choice_start[infoset]
                for choice in range(top, form.choice_start[infoset + 1]):
                    mean[before] += policies[run, choice] * mean[choice]
                    if most[choice] > most[top]:
                        top = choice
                most[before] += most[top]
                best_choice[infoset] = top
            earned[run, player], best[run, player] = mean[-1], most[-1]
