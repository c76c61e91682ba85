"""Values by modified policy iteration in one kernel, with no proof.

A learner's runs are scored by the thousand, and making and proving each one's MDPs would take longer than learning.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gdl.jit.kernels import kernel
from gdl.model.arrays import Floats, Ints
from gdl.model.stochastic import StochasticGame

MOST_BRANCHES = 1_000_000
MOST_ROUNDS = 100
SWEEPS_A_ROUND = 16
SETTLED = 1e-15


def swept_values(game: StochasticGame, policy: Floats, responding: bool) -> Floats | None:
    """States × players, under the policy or each one's best response; None if the game or the policy does not suit."""
    if game.is_exact or game.objective.is_finite or len(game.branch_target) > MOST_BRANCHES:
        return None
    values = np.zeros((len(game.players), len(game.states) + game.shared_lotteries))
    rows = game.row_start, game.row_choice, game.row_reward
    branches = game.branch_start, game.branch_target, game.branch_probability, float(game.discount)
    settle, with_none = _settle.for_work(300 * len(values) * len(game.branch_target)), np.append(policy, 1.0)
    if all(settle(rows, branches, with_none, player, responding, own) for player, own in enumerate(values)):
        return values.T[: len(game.states)]
    return None


@kernel
def _settle(rows: Any, branches: Any, policy: Floats, player: int, responding: bool, values: Floats) -> bool:
    """Gauss-Seidel sweeps over all actions, each followed by some over the best alone."""
    action_start, branch_start, target, weight, reward = _faced(rows, branches, policy, player, responding)
    taken = action_start[:-1].copy()
    for sweep in range(MOST_ROUNDS * SWEEPS_A_ROUND):
        is_full, change, size = sweep % SWEEPS_A_ROUND == 0, 0.0, 0.0
        for state in range(len(values) - 1, -1, -1):
            first, last, best = action_start[state], action_start[state + 1], -np.inf
            if first == last:
                continue
            for action in range(first, last) if is_full else range(taken[state], taken[state] + 1):
                total = reward[action]
                for branch in range(branch_start[action], branch_start[action + 1]):
                    total += weight[branch] * values[target[branch]]
                if total > best:
                    best, taken[state] = total, action
            change, size = max(change, abs(best - values[state])), max(size, abs(best))
            values[state] = best
        if is_full and change <= SETTLED * size:
            return True
    return False


def _faced(
    rows: Any, branches: Any, policy: Floats, player: int, responding: bool
) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """The player's MDP, or their chain, with each shared lottery as a further state and the discount in the weights."""
    row_start, row_choice, row_reward = rows
    start, branch_target, probability, discount = branches
    states, lotteries = len(row_start) - 1, len(start) - 1 - len(row_reward)
    row_weight, row_action = np.ones(len(start) - 1), np.empty(len(start) - 1, np.int64)
    action_start, reward = np.zeros(states + lotteries + 1, np.int64), np.zeros(len(policy) + states + lotteries)
    for state in range(states):
        action_start[state + 1] = action_start[state]
        for row in range(row_start[state], row_start[state + 1]):
            action, weight = action_start[state], 1.0
            for mover in range(row_choice.shape[1]):
                if responding and mover == player:
                    action += row_choice[row, mover] - row_choice[row_start[state], mover]
                else:
                    weight *= policy[row_choice[row, mover]]
            action_start[state + 1] = max(action_start[state + 1], action + 1)
            row_action[row], row_weight[row] = action, discount * weight
            reward[action] += weight * row_reward[row, player]
    for lottery in range(lotteries):
        row_action[len(row_reward) + lottery] = action_start[states + lottery]
        action_start[states + lottery + 1] = action_start[states + lottery] + 1
    # A counting sort. Counts are kept two places on, so that filling leaves each start in its own place.
    played, branch_start = np.flatnonzero(row_weight), np.zeros(len(reward) + 2, np.int64)
    for each in played:
        branch_start[row_action[each] + 2] += start[each + 1] - start[each]
    branch_start = np.cumsum(branch_start)
    targets, weights = np.empty(branch_start[-1], np.uint32), np.empty(branch_start[-1])
    for each in played:
        for branch in range(start[each], start[each + 1]):
            place = branch_start[row_action[each] + 1]
            targets[place], weights[place] = branch_target[branch], row_weight[each] * probability[branch]
            branch_start[row_action[each] + 1] += 1
    return action_start, branch_start, targets, weights, reward
