"""Fictitious play in a matrix game, a streak at a time.

While both players repeat their best replies, each action's total grows by the same payoff in every episode. So the
episode in which another action catches up is known in advance, and those before it need not be played one by one.
"""

import math
from typing import Any, NamedTuple

import numpy as np

import gdl

WORK = 1 << 19
"""About how many actions one leap looks at."""


class Matrices(NamedTuple):
    """For each mover, the other's actions × their own: what they are paid. Both are empty in any other kind of game."""

    first: Any
    second: Any


def matrices_of(tree: gdl.PlayTree) -> Matrices:
    root, rows = tree.nodes[0], int(tree.nodes["width"][0])
    answers, ends = tree.nodes[1 : 1 + rows], tree.nodes[1 + rows :]
    one_set = rows and (answers["player"] >= 0).all() and (answers["record"] == answers["record"][0]).all()
    if not one_set or root["player"] in (gdl.GameTree.CHANCE, answers["player"][0]) or ends["width"].any():
        return Matrices(np.zeros((0, 0)), np.zeros((0, 0)))
    payoffs = tree.payoffs[1 + rows :].reshape(rows, len(ends) // rows, -1)
    return Matrices(payoffs[:, :, root["player"]].T.copy(), payoffs[:, :, answers["player"][0]].copy())


def play_streaks(tree: gdl.PlayTree, memory: Any, run: Any, episodes: int, workspace: Matrices, opt: Any) -> int:
    rows = len(workspace.second)
    if not rows or opt.discount != 1 or opt.precision != math.inf:
        return 0
    first, second, played = memory[:rows], memory[rows:], 0
    for _ in range(1 + WORK // len(memory)):
        slack = opt.rounding * (run.played + played)
        row, column = _best_reply(first, slack, run), _best_reply(second, slack, run)
        length = _streak(first, row, workspace.first[column], slack, episodes - played)
        length = _streak(second, column, workspace.second[row], slack, length)
        _credit(first, row, workspace.first[column], length)
        _credit(second, column, workspace.second[row], length)
        played += length
        if played == episodes:
            break
    _prepare_reply(first, opt.rounding)
    _prepare_reply(second, opt.rounding)
    return played


def _best_total(actions: Any) -> float:
    best = -math.inf
    for action in actions:
        if action.total > best:
            best = action.total
    return best


def _best_reply(actions: Any, slack: float, run: Any) -> int:
    tied, ties, chosen = _best_total(actions) - slack, 0, 0
    for position, action in enumerate(actions):
        if action.total >= tied:
            ties += 1
            chosen = position if ties == 1 or gdl.uniform(run) * ties < 1 else chosen
    return chosen


def _streak(actions: Any, chosen: int, paid: Any, slack: float, longest: int) -> int:
    """For how many episodes the chosen action is played: this one, and those in which it is still the only best."""
    ahead, own, length = actions[chosen].total - slack, paid[chosen], float(longest)
    for position, action in enumerate(actions):
        lead, loss = ahead - action.total, paid[position] - own
        if position != chosen and lead <= max(0.0, length * loss):
            length = np.ceil(lead / loss) if lead > 0 else 1.0
    return min(int(length), longest)


def _credit(actions: Any, chosen: int, paid: Any, length: int) -> None:
    for position, action in enumerate(actions):
        action.total += length * paid[position]
    actions[chosen].replies += length - (actions[0].visits == 0)
    actions[0].visits += length


def _prepare_reply(actions: Any, rounding: float) -> None:
    """Leave the rest of each record as `update` would."""
    count = actions[0].visits
    tied = _best_total(actions) - rounding * count
    for action in actions:
        action.count, action.log_weight = count, 0.0 if action.total >= tied else -math.inf
