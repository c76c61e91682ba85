"""Linear equations in the values of a part: those of a policy, and those of Newton's method on everything at once."""

from __future__ import annotations

from functools import reduce
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_equilibrium.markov.blocks import fill_q, jacobian, solve_in_place
from gdl_equilibrium.markov.parts import Array, Part, choices_of, fill_returns, row_probability

MOST_DENSE = 500
MOST_FACTORED = 4_000
"""Unknowns whose factors may fill in completely."""
KRYLOV_STEPS = 400
ACCURACY, DAMPED_ACCURACY = 1e-7, 1e-3
"""Of iterative solves. A damped step is not meant to arrive."""


@attrs.define
class Linear:
    """A row's *advantage* is its return less its node's value. Values are right when the mean advantage is 0."""

    part: Part
    context: gdl.Context
    _is_iterative: bool = True

    def appraise(self, policy: Array, values: Array) -> tuple[Array, Array, Array]:
        """The advantage of each row, that of each choice to its mover, and each node's mean advantage."""
        return _appraised(self.part, policy, values)

    def correction(self, policy: Array, residuals: Array, foresight: float = 1) -> Array:
        """What to add to values to make them the policy's, if those are their mean advantages.

        `foresight` is a further discount, which leaves out the effects of far steps.
        """
        if foresight == 0:
            return residuals
        with_none = np.append(policy, 1.0)
        probability = reduce(np.multiply, (with_none[choices] for choices in self.part.row_choice.T))
        return self._solve(probability[:, None, None], residuals, foresight)

    def values(self, policy: Array) -> Array:
        """Nodes × players."""
        values = self.part.zeros()
        for _ in range(1 if self.part.nodes <= MOST_DENSE else 3):
            values += self.correction(policy, self.appraise(policy, values)[2])
        return values

    def newton(self, policy: Array, advantages: Array, terms: tuple[Array, Array, float], sides: Array) -> Array:
        """Solve with the Jacobian of the equations of `blocks`, followed by those that the mean advantages are 0.

        The unknowns are each choice's, each decision's normaliser, and then the values. `terms` are alpha, slope and β.
        Each node's own unknowns are eliminated first, so that the system that is left has only the values.
        """
        part, (alpha, slope, beta) = self.part, terms
        own, columns = part.choices + len(part.point_player), sides.shape[1]
        sizes = np.diff(part.choice_start[part.point_start]) + np.diff(part.point_start)
        inverses = np.empty(sizes.astype(np.int64) @ sizes)
        local, reduced = sides[:own].copy(), sides[own:].reshape(part.nodes, part.players, columns).copy()
        factors, betas = np.zeros((len(part.reward), part.players, part.players)), np.full(part.players, beta)
        condense = _condense.for_work(part.steps + (sizes.astype(float) ** 3).sum())
        if not condense(part, policy, advantages, (alpha, slope, betas), local, reduced, inverses, factors):
            raise np.linalg.LinAlgError
        changes = -self._solve(factors, reduced.reshape(-1, columns))
        unpaid = part._replace(reward=np.zeros_like(part.reward))
        for column, change in enumerate(changes.T):
            local[: part.choices, column] += beta * _appraised(unpaid, policy, change.reshape(part.nodes, -1))[1]
        solution = np.zeros_like(local)
        _multiply.for_work(len(inverses))(part, inverses, local, solution)
        return np.concatenate([solution, changes])

    def _solve(self, factors: Array, sides: Array, foresight: float = 1) -> Array:
        """The x with Σ over each node's rows of factors[row] · (x[node] − foresight · Σ weight · x[target]) = sides."""
        part, width = self.part, factors.shape[1]
        room, size = min(part.nodes**2, len(part.target) + part.nodes), part.nodes * width
        start, columns = np.zeros(part.nodes + 1, np.int32), np.empty(room, np.int32)
        blocks = np.zeros((room, width, width))
        _assemble.for_work(part.steps)(part, factors.copy(), float(foresight), start, columns, blocks)
        columns, blocks = columns[: start[-1]], blocks[: start[-1]]
        if size <= MOST_DENSE or (size <= MOST_FACTORED and blocks.size > size**2 / 20):
            matrix = np.zeros((part.nodes, width, part.nodes, width))
            matrix[np.repeat(np.arange(part.nodes), np.diff(start)), :, columns] = blocks
            return np.linalg.solve(matrix.reshape(size, size), sides)
        from scipy import sparse
        from scipy.sparse import linalg

        matrix = sparse.bsr_array((blocks, columns, start), (size, size)).tocsr()
        if self._is_iterative and size > MOST_FACTORED:
            if (found := _by_iterating(matrix, sides, ACCURACY if foresight == 1 else DAMPED_ACCURACY)) is not None:
                return found
            self._is_iterative = False
        try:
            return np.asarray(self.context.aside(lambda: linalg.splu(matrix.tocsc())).solve(sides))
        except RuntimeError:  # SciPy's word for a singular matrix
            raise np.linalg.LinAlgError from None


def _by_iterating(matrix: Any, sides: Array, accuracy: float) -> Array | None:
    """By BiCGSTAB, unless it fails. In a zero-sum game, the second side is the mirror image of the first."""
    from scipy.sparse import linalg

    scales, found = abs(sides).max(axis=0) + 1e-300, np.empty_like(sides)
    for column, side in enumerate((sides / scales).T):
        if column and np.array_equal(sides[:, column], -sides[:, 0]):
            found[:, column] = -found[:, 0]
            continue
        found[:, column], failed = linalg.bicgstab(matrix, side, rtol=accuracy, maxiter=KRYLOV_STEPS)
        if failed:
            return None
    return np.asarray(found * scales)


def _appraised(part: Part, policy: Array, values: Array) -> tuple[Array, Array, Array]:
    found = np.empty_like(part.reward), np.empty(part.choices), part.zeros()
    _appraise.for_work(part.steps)(part, policy, np.ascontiguousarray(values), *found)
    return found


@gdl.kernel
def _appraise(part: Part, policy: Array, values: Array, advantages: Array, q: Array, means: Array) -> None:
    for node in range(len(values)):
        fill_returns(part, node, values, advantages)
        for row in range(part.row_start[node], part.row_start[node + 1]):
            probability = row_probability(part, row, policy, -1, -1)
            for player in range(values.shape[1]):
                advantages[row, player] -= values[node, player]
                means[node, player] += probability * advantages[row, player]
        fill_q(part, node, advantages, policy, q)


@gdl.kernel
def _assemble(part: Part, factors: Array, foresight: float, start: Array, columns: Array, blocks: Array) -> None:
    """The matrix of `Linear._solve`, in block sparse rows."""
    slot, count = np.full(len(start), -1), 0
    for node in range(len(start) - 1):
        slot[node], columns[count] = count, node
        count += 1
        for row in range(part.row_start[node], part.row_start[node + 1]):
            if _add(blocks, slot[node], factors, row, 1.0):
                for branch in range(part.branch_start[row], part.branch_start[row + 1]):
                    target = part.target[branch]
                    if slot[target] < start[node]:
                        slot[target], columns[count] = count, target
                        count += 1
                    _add(blocks, slot[target], factors, row, -foresight * part.weight[branch])
        start[node + 1] = count


def _add(blocks: Array, slot: int, factors: Array, row: int, weight: float) -> bool:
    """Also whether there was anything to add."""
    is_used = False
    for one in range(factors.shape[1]):
        for other in range(factors.shape[1]):
            blocks[slot, one, other] += weight * factors[row, one, other]
            is_used |= factors[row, one, other] != 0
    return is_used


def _unknowns(part: Part, node: int) -> Array:
    """The positions of a node's own unknowns among all."""
    first, last = choices_of(part, node)
    positions = np.arange(first, last + part.point_start[node + 1] - part.point_start[node])
    for mover in range(len(positions) - (last - first)):
        positions[last - first + mover] = part.choice_start[-1] + part.point_start[node] + mover
    return positions


@gdl.kernel
def _condense(
    part: Part,
    policy: Array,
    advantages: Array,
    terms: tuple[Array, Array, Array],
    local: Array,
    reduced: Array,
    inverses: Array,
    factors: Array,
) -> bool:
    """Invert each node's block, and move its effect on the mean advantages into `factors` and the sides `reduced`."""
    alpha, slope, beta = terms
    players, stored = len(beta), 0
    for node in range(len(reduced)):
        first, last = choices_of(part, node)
        positions = _unknowns(part, node)
        size = len(positions)
        inverse = inverses[stored : stored + size * size].reshape(size, size)
        stored += size * size
        for one in range(size):
            for other in range(size):
                inverse[one, other] = one == other
        matrix = jacobian(part, node, advantages, policy, alpha[first:last], slope[first:last], beta)
        if not solve_in_place(matrix, inverse):
            return False
        effects = _effects(part, node, policy, advantages, slope, inverse)
        for player in range(players):
            for unknown in range(size):
                for column in range(local.shape[1]):
                    reduced[node, player, column] -= effects[player, unknown] * local[positions[unknown], column]
            for row in range(part.row_start[node], part.row_start[node + 1]):
                factors[row, player, player] += row_probability(part, row, policy, -1, -1)
                for mover in range(players):
                    if part.row_choice[row, mover] >= 0:
                        effect = beta[mover] * effects[player, part.row_choice[row, mover] - first]
                        factors[row, player, mover] += effect * row_probability(part, row, policy, mover, -1)
    return True


def _effects(part: Part, node: int, policy: Array, advantages: Array, slope: Array, inverse: Array) -> Array:
    """Players × the node's equations: how the mean advantage moves with the right-hand side of each."""
    first, last = choices_of(part, node)
    players = advantages.shape[1]
    direct, effects = np.zeros((players, last - first)), np.zeros((players, len(inverse)))
    for row in range(part.row_start[node], part.row_start[node + 1]):
        for mover in range(players):
            choice = part.row_choice[row, mover]
            if choice >= 0:
                rate = slope[choice] * row_probability(part, row, policy, mover, -1)
                for player in range(players):
                    direct[player, choice - first] += rate * advantages[row, player]
    for player in range(players):
        for action in range(last - first):
            for equation in range(len(inverse)):
                effects[player, equation] += direct[player, action] * inverse[action, equation]
    return effects


@gdl.kernel
def _multiply(part: Part, inverses: Array, sides: Array, solution: Array) -> None:
    stored = 0
    for node in range(len(part.row_start) - 1):
        positions = _unknowns(part, node)
        for one in positions:
            for other in positions:
                for column in range(sides.shape[1]):
                    solution[one, column] += inverses[stored] * sides[other, column]
                stored += 1
