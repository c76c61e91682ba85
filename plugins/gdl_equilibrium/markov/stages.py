"""The one-shot game at each node, given what the next nodes are worth. This is kernels' code.

`tie` is the share of their size by which two numbers may differ and count as equal. It is 0 for fractions.
"""

from typing import Any

import numpy as np

import gdl
from gdl_equilibrium.markov.blocks import fill_q, jacobian, solve_in_place
from gdl_equilibrium.markov.matrix_games import minimax
from gdl_equilibrium.markov.parts import Array, Part, choices_of, fill_returns, row_probability

TIE = 4e-15
MOST_STARTS = 60
MOST_NEWTON_STEPS = 25
MOST_RETURNS = 40


@gdl.kernel
def sweep(
    part: Part, nodes: Array, later: Array, now: Array, policy: Array, scratch: Any, rules: tuple[float, bool]
) -> int:
    """Solve those nodes' games in order, under the values `later`, into `now` and `policy`, which is kept if it can be.

    `scratch` has room for the returns and the q-values. `rules` are `tie`, and whether `later` is `now` and a node's
    own value is to be solved for. It gives how many nodes were solved before one for which no equilibrium was found.
    """
    returns, q = scratch
    tie, settling = rules
    for position in range(len(nodes)):
        node, rounds = nodes[position], 0
        while True:
            fill_returns(part, node, later, returns)
            if rounds == MOST_RETURNS:
                return position
            if part.point_start[node + 1] - part.point_start[node] < 2:
                _in_turn(part, node, returns, policy, q, tie)
            elif not _together(part, node, returns, policy, q, tie):
                return position
            if _store(part, node, returns, policy, now, tie, settling):
                break
            rounds += 1
    return len(nodes)


def _store(part: Part, node: int, returns: Array, policy: Array, now: Array, tie: float, settling: bool) -> bool:
    """Write the node's values. If `settling` and it may return to itself, say whether they have stopped changing."""
    rows, loops, stay = range(part.row_start[node], part.row_start[node + 1]), False, 0 * tie
    for row in rows:
        for branch in range(part.branch_start[row], part.branch_start[row + 1] if settling else 0):
            if part.target[branch] == node:
                loops = True
                stay += row_probability(part, row, policy, -1, -1) * part.weight[branch]
    settled = True
    for player in range(now.shape[1]):
        value = size = 0 * tie
        for row in rows:
            probability = row_probability(part, row, policy, -1, -1)
            if probability:
                value += probability * returns[row, player]
                size += probability * abs(returns[row, player])
        change = value - now[node, player]
        if loops and not abs(change) <= tie * size:
            value, settled = now[node, player] + change / (1 - stay), False
        now[node, player] = value
    return settled


def _in_turn(part: Part, node: int, returns: Array, policy: Array, q: Array, tie: float) -> bool:
    """For a node with one mover, or none."""
    if part.point_start[node] < part.point_start[node + 1]:
        _choose(part, node, returns, policy, tie)
    return True


def _together(part: Part, node: int, returns: Array, policy: Array, q: Array, tie: float) -> bool:
    first, last = choices_of(part, node)
    if policy[first:last].sum() > 0 and tie and _newton(part, node, returns, policy, q):
        return True
    if _pure(part, node, returns, policy, tie):
        return True
    seed = 1
    for _ in range(MOST_STARTS if tie else 0):
        for choice in range(first, last):
            seed = seed * 48271 % 2147483647  # Park and Miller's generator, so that the answer is always the same
            policy[choice] = (seed / 2147483647) ** 3
        if _newton(part, node, returns, policy, q):
            return True
    return False


def exceeds(one: Any, other: Any, tie: float) -> Any:
    return one > other and one - other > tie * (abs(one) + abs(other))


def _take(part: Part, node: int, row: int, policy: Array) -> None:
    first, last = choices_of(part, node)
    policy[first:last] = 0
    for choice in part.row_choice[row]:
        if choice >= 0:
            policy[choice] = 1


def _choose(part: Part, node: int, returns: Array, policy: Array, tie: float) -> None:
    """One mover keeps their action if it is among the best, and else takes the first of the best."""
    player, best = part.point_player[part.point_start[node]], part.row_start[node]
    for row in range(best + 1, part.row_start[node + 1]):
        if exceeds(returns[row, player], returns[best, player], tie):
            best = row
    for row in range(part.row_start[node], part.row_start[node + 1]):
        if policy[part.row_choice[row, player]] == 1 and not exceeds(returns[best, player], returns[row, player], tie):
            return
    _take(part, node, best, policy)


def _pure(part: Part, node: int, returns: Array, policy: Array, tie: float) -> bool:
    """The pure equilibrium with the highest sum of returns, if there is one."""
    first, last = part.row_start[node], part.row_start[node + 1]
    stable, stride = np.ones(last - first, np.bool_), last - first
    for point in range(part.point_start[node], part.point_start[node + 1]):
        player, block = part.point_player[point], stride
        stride //= part.choice_start[point + 1] - part.choice_start[point]
        for outer in range(first, last, block):
            for line in range(outer, outer + stride):
                best = returns[line : outer + block : stride, player].max()
                for row in range(line, outer + block, stride):
                    stable[row - first] &= not exceeds(best, returns[row, player], tie)
    chosen = -1
    for row in range(first, last):
        if stable[row - first] and (chosen < 0 or exceeds(returns[row].sum(), returns[chosen].sum(), tie)):
            chosen = row
    if chosen >= 0:
        _take(part, node, chosen, policy)
    return chosen >= 0


def _saddle(part: Part, node: int, returns: Array, policy: Array, q: Array, tie: float) -> bool:
    """Only the first mover's returns count, since rounding may leave the other's a little off their mirror image."""
    point, row = part.point_start[node], part.row_start[node]
    first, middle, last = part.choice_start[point], part.choice_start[point + 1], part.choice_start[point + 2]
    paid = returns[row : part.row_start[node + 1], part.point_player[point]].copy().reshape(middle - first, -1)
    rows, columns = policy[first:middle], policy[middle:last]
    safest, lowest = 0, 0
    for action in range(len(rows)):
        q[first + action] = paid[action].min()
        safest = action if q[first + action] > q[first + safest] else safest
    for action in range(len(columns)):
        q[middle + action] = paid[:, action].max()
        lowest = action if q[middle + action] < q[middle + lowest] else lowest
    if not exceeds(q[middle + lowest], q[first + safest], tie):
        _take(part, node, row + safest * len(columns) + lowest, policy)
        return True
    return minimax(paid, rows, columns, tie) and (not tie or _is_saddle(paid, rows, columns, tie))


def _is_saddle(paid: Array, rows: Array, columns: Array, tie: float) -> bool:
    most, least, size = -np.inf, np.inf, 0.0
    for row in range(len(rows)):
        total = 0.0
        for column in range(len(columns)):
            total += paid[row, column] * columns[column]
            size += rows[row] * abs(paid[row, column]) * columns[column]
        most = max(most, total)
    for column in range(len(columns)):
        total = 0.0
        for row in range(len(rows)):
            total += rows[row] * paid[row, column]
        least = min(least, total)
    return bool(most - least <= 64 * tie * size)


def _newton(part: Part, node: int, returns: Array, policy: Array, q: Array) -> bool:
    """From the policy's weights to an equilibrium, if Newton's method finds one.

    A choice's unknown is its probability if it is positive, and otherwise what the choice falls short of the best.
    """
    first, last = choices_of(part, node)
    points, count = range(part.point_start[node], part.point_start[node + 1]), last - first
    own = returns[part.row_start[node] : part.row_start[node + 1]]
    beta, unknowns = np.ones(returns.shape[1]), policy[first:last].copy()
    for player in range(len(beta)):
        beta[player] = 1 / max(own[:, player].max() - own[:, player].min(), 1e-300)
    alpha, slope, sides = np.empty(count), np.empty(count), np.zeros((count + len(points), 1))
    for _ in range(MOST_NEWTON_STEPS):
        for point in points:
            choices, total = range(part.choice_start[point], part.choice_start[point + 1]), 0.0
            for choice in choices:
                total += max(unknowns[choice - first], 0.0)
            if not total > 0:
                return False
            for choice in choices:
                unknowns[choice - first] /= total
                policy[choice] = max(unknowns[choice - first], 0.0)
        fill_q(part, node, returns, policy, q)
        if _is_equilibrium(part, node, returns, policy, q):
            return True
        error = 0.0
        for point in points:
            choices, earned = range(part.choice_start[point], part.choice_start[point + 1]), 0.0
            for choice in choices:
                earned += policy[choice] * q[choice]
            for choice in choices:
                shortfall = beta[part.point_player[point]] * (earned - q[choice])
                sides[choice - first, 0] = shortfall + min(unknowns[choice - first], 0.0)
                error = max(error, abs(sides[choice - first, 0]))
        sides[count:] = 0
        for action in range(count):
            slope[action] = unknowns[action] > 0
            alpha[action] = max(error / 4, 1e-10) if unknowns[action] > 0 else 1.0  # it keeps a singular step short
        if not solve_in_place(jacobian(part, node, returns, policy, alpha, slope, beta), sides):
            return False
        length = max(1.0, 2 * np.abs(sides[:count]).max())
        for action in range(count):
            unknowns[action] -= sides[action, 0] / length
    return False


def _is_equilibrium(part: Part, node: int, returns: Array, policy: Array, q: Array) -> bool:
    for point in range(part.point_start[node], part.point_start[node + 1]):
        size, best = 0.0, q[part.choice_start[point] : part.choice_start[point + 1]].max()
        for row in range(part.row_start[node], part.row_start[node + 1]):
            size += row_probability(part, row, policy, -1, -1) * abs(returns[row, part.point_player[point]])
        for choice in range(part.choice_start[point], part.choice_start[point + 1]):
            if policy[choice] > 0 and not best - q[choice] <= 2 * TIE * size:
                return False
    return True


# Each of these compiles only the solver that its games need.
rivals_sweep = sweep.bind(_together=_saddle)
"""`sweep` for a strictly competitive game."""
turns_sweep = sweep.bind(_together=_in_turn)
"""`sweep` for a game in which no two players move at once."""
