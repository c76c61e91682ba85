"""One node's conditions of equilibrium, linearised. This is kernels' code.

A node's unknowns are one for each choice and then a normaliser for each decision. Each choice has an equation
φ(unknown) − β · q + normaliser = 0, and each decision's probabilities sum to 1. What differs between methods is φ, and
how a probability depends on its unknown: `alpha` and `slope` are those two derivatives.
"""

import numpy as np

from gdl_equilibrium.markov.parts import Array, Part, choices_of, row_probability


def fill_q(part: Part, node: int, returns: Array, policy: Array, q: Array) -> None:
    """What each of the node's choices is worth to its mover. `q` has an entry for every choice of the part."""
    first, last = choices_of(part, node)
    q[first:last] = 0
    for row in range(part.row_start[node], part.row_start[node + 1]):
        for player in range(returns.shape[1]):
            if part.row_choice[row, player] >= 0:
                q[part.row_choice[row, player]] += row_probability(part, row, policy, player, -1) * returns[row, player]


def jacobian(part: Part, node: int, returns: Array, policy: Array, alpha: Array, slope: Array, beta: Array) -> Array:
    """That of the node's equations, with the returns held fixed. `alpha` and `slope` start at its first choice.

    `beta` has a factor for each player.
    """
    first, last = choices_of(part, node)
    count, movers = last - first, part.point_start[node + 1] - part.point_start[node]
    matrix = np.zeros((count + movers, count + movers))
    for mover in range(movers):
        point = part.point_start[node] + mover
        for action in range(part.choice_start[point] - first, part.choice_start[point + 1] - first):
            matrix[action, action] = alpha[action]
            matrix[action, count + mover] = 1
            matrix[count + mover, action] = slope[action]
    for row in range(part.row_start[node], part.row_start[node + 1]):
        for player in range(len(beta)):
            for other in range(len(beta)):
                own, theirs = part.row_choice[row, player] - first, part.row_choice[row, other] - first
                if other != player and own >= 0 and theirs >= 0:
                    effect = row_probability(part, row, policy, player, other) * returns[row, player]
                    matrix[own, theirs] -= beta[player] * effect * slope[theirs]
    return matrix


def solve_in_place(matrix: Array, sides: Array) -> bool:
    """Gaussian elimination, which leaves the solutions in the columns of `sides`. False if the matrix is singular."""
    size = len(matrix)
    for column in range(size):
        pivot = column
        for row in range(column + 1, size):
            pivot = row if abs(matrix[row, column]) > abs(matrix[pivot, column]) else pivot
        if not abs(matrix[pivot, column]) > 1e-300:
            return False
        _swap(matrix, pivot, column)
        _swap(sides, pivot, column)
        for row in range(size):
            if row != column and matrix[row, column] != 0:
                rate = matrix[row, column] / matrix[column, column]
                for each in range(column, size):
                    matrix[row, each] -= rate * matrix[column, each]
                for each in range(sides.shape[1]):
                    sides[row, each] -= rate * sides[column, each]
    for row in range(size):
        for each in range(sides.shape[1]):
            sides[row, each] /= matrix[row, row]
    return True


def _swap(table: Array, one: int, other: int) -> None:
    for column in range(table.shape[1]):
        table[one, column], table[other, column] = table[other, column], table[one, column]
