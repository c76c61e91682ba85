"""The start values of many policies, as when the runs of a learner are scored."""

from __future__ import annotations

from typing import Any

import numpy as np

from gdl.analysis.policies import read_policies
from gdl.analysis.stochastic.responses import respond, state_values
from gdl.jit.kernels import kernel
from gdl.model.arrays import Floats, Ints, Numbers
from gdl.model.stochastic import StochasticGame

FEW_POLICIES = 3
MOST_ROUNDS = 300
SWEEPS_A_ROUND = 16
SETTLED = 1e-14


def start_values(game: StochasticGame, policies: Any, *, responding: bool) -> Numbers:
    """Runs × players: what each earns from the start, by the policy or by a best response to it."""
    batch = read_policies(game, policies)
    firsts: dict[Any, int] = {}  # learners often end in the same place
    twin = [firsts.setdefault(tuple(row) if game.is_exact else row.tobytes(), run) for run, row in enumerate(batch)]
    is_quick = len(firsts) > FEW_POLICIES and not game.is_exact and not game.objective.is_finite
    iteration = _Iteration(game, responding) if is_quick else None
    found = np.empty((len(batch), len(game.players)), game.branch_reward.dtype)
    for run in firsts.values():
        values = iteration.values(batch[run]) if iteration else None
        if values is None:
            iteration, values = None, _proven_values(game, batch[run], responding)
        found[run] = game.start_probability @ values[game.start_state]
    return found[twin]


def _proven_values(game: StochasticGame, policy: Numbers, responding: bool) -> Numbers:
    if not responding:
        return state_values(game, policy).values
    return np.column_stack([respond(game, policy, player).values for player in range(len(game.players))])


class _Iteration:
    """Modified policy iteration in one kernel, which spares each policy the making and the proof of its MDPs."""

    def __init__(self, game: StochasticGame, responding: bool) -> None:
        start, target, probability, _ = game.compact_outcomes()
        self._game, self._responding = game, responding
        self._outcomes = start.astype(np.int64), target.astype(np.int64), game.discount * probability
        self._room = np.empty(len(target), np.uint32), np.empty(len(target))

    def values(self, policy: Floats) -> Floats | None:
        """States × players, or None if they are slow to settle."""
        game = self._game
        values = np.zeros((len(game.players), len(game.states)))
        loop = _settle.for_work(100 * len(game.players) * len(self._room[0]))
        with_none, rows = np.append(policy, 1.0), (game.row_start, game.row_choice, game.row_reward)
        for player, own in enumerate(values):
            if not loop(rows, self._outcomes, self._room, with_none, player, self._responding, own):
                return None
        return values.T


@kernel
def _settle(rows: Any, outcomes: Any, room: Any, policy: Floats, player: int, responding: bool, values: Floats) -> bool:
    """Gauss-Seidel sweeps over all actions, each followed by some over the best alone."""
    action_start, branch_start, reward = _faced(rows, outcomes, room, policy, player, responding)
    target, weight = room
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
    rows: Any, outcomes: Any, room: Any, policy: Floats, player: int, responding: bool
) -> tuple[Ints, Ints, Floats]:
    """The player's MDP, or their chain: where actions and branches start, and the rewards. Branches go in `room`."""
    row_start, row_choice, row_reward = rows
    start, outcome_state, probability = outcomes
    target, weight = room
    states, rows_weight = len(row_start) - 1, np.ones(len(row_reward))
    action_start, row_action = np.zeros(states + 1, np.int64), np.empty(len(row_reward), np.int64)
    branch_start, reward = np.zeros(len(policy) + states + 2, np.int64), np.zeros(len(policy) + states)
    for state in range(states):
        action_start[state + 1] = action_start[state]
        for row in range(row_start[state], row_start[state + 1]):
            action = action_start[state]
            for mover in range(row_choice.shape[1]):
                if responding and mover == player:
                    action += row_choice[row, mover] - row_choice[row_start[state], mover]
                else:
                    rows_weight[row] *= policy[row_choice[row, mover]]
            row_action[row], action_start[state + 1] = action, max(action_start[state + 1], action + 1)
            if rows_weight[row] > 0:
                reward[action] += rows_weight[row] * row_reward[row, player]
                branch_start[action + 2] += start[row + 1] - start[row]
    # A counting sort. Counts are kept two places on, so that filling leaves each start in its own place.
    branch_start = np.cumsum(branch_start)
    for row in range(len(row_reward)):
        for outcome in range(start[row], start[row + 1] if rows_weight[row] > 0 else 0):
            branch = branch_start[row_action[row] + 1]
            target[branch], weight[branch] = outcome_state[outcome], rows_weight[row] * probability[outcome]
            branch_start[row_action[row] + 1] += 1
    return action_start, branch_start, reward
