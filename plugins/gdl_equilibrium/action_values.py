"""What each action is worth to its mover, and how that changes with the policy: the part of a game that solvers see.

A profile here is two arrays over the choices, `logs` and `orders`. A choice has the probability
exp(log) · ε^order, in the limit of small ε. So only those of order 0 are played, and the rest shape beliefs.
"""

from functools import reduce
from typing import Any, NamedTuple, Protocol

import attrs
import numpy as np

import gdl
from gdl_equilibrium.paths import Array

TIE = 0.3
"""Orders that differ by less are the same. It matters only for estimates, since true orders are whole numbers."""
MOST_ORDER = 2.0**36
_IMPOSSIBLE = 2.0**46  # the order of a branch of chance with probability 0
_MOST_DENSE = 10**5


class Worth(NamedTuple):
    q: Array
    """For each choice, its value under the beliefs."""
    slopes: Array
    """The derivative of q at `rows` by `logs` at `columns`, in parts to be summed."""
    sizes: Array
    """For each choice, the mean size of the payoffs that went into its value, which sets its rounding error."""


class ActionValues(Protocol):
    game: gdl.GameTree
    rows: Array
    columns: Array

    def __call__(self, logs: Array, orders: Array) -> Worth: ...


class Scaled(NamedTuple):
    """Each is nodes × players."""

    payoffs: Array
    """Less their median, and over the unit."""
    sizes: Array
    """Their sizes in that unit, before the shift."""

    @classmethod
    def of(cls, game: gdl.GameTree, half_units: Array) -> "Scaled":
        halves, half_units = game.payoffs / 2, np.where(half_units > 0, half_units, 1)
        middle = np.partition(halves[game.ends], len(game.ends) // 2, axis=0)[len(game.ends) // 2]
        return cls((halves - middle) / half_units, abs(halves) / half_units)


def half_ranges(game: gdl.GameTree) -> Array:
    """Half the range of each player's payoffs. The whole might overflow."""
    return np.array([np.ptp(own[game.ends] / 2) for own in game.payoffs.T])


def assured_payoffs(game: gdl.GameTree) -> Array:
    """For each player whose payoffs have one sign, the one nearest 0; else 0. Fractions need no such shift."""
    if game.is_exact:
        return np.zeros(len(game.players), int)
    return np.array([np.clip(0, own[game.ends].min(), own[game.ends].max()) for own in game.payoffs.T])


def centred(game: gdl.GameTree) -> gdl.GameTree:
    """The same game without a large sum that is paid in any case, whose rounding would hide the regrets."""
    assured = assured_payoffs(game)
    if not assured.any():
        return game
    return attrs.evolve(game, payoffs=game.payoffs - np.outer(game.node_infoset == game.END, assured))


def action_values(game: gdl.GameTree, scaled: Scaled) -> ActionValues:
    shape = one_shot_shape(game)
    return OneShotValues(game, scaled, shape) if shape else TreeValues(game, scaled)


def one_shot_shape(game: gdl.GameTree) -> tuple[int, ...]:
    """If two or more players move once each, all unseen, the number of actions at each set. Otherwise nothing."""
    if not 2 <= len(game.points) == len(set(game.infoset_player.tolist())):
        return ()
    shape = tuple(np.diff(game.choice_start).tolist())
    widths = np.cumprod((1, *shape), dtype=float)
    if widths.sum() != game.node_count:
        return ()
    expected = np.repeat([*range(len(shape)), game.END], widths.astype(int))
    return shape if np.array_equal(game.node_infoset, expected) else ()


class OneShotValues:
    """Products of matrices, with a row for each own action and a column for each profile of the others."""

    def __init__(self, game: gdl.GameTree, scaled: Scaled, shape: tuple[int, ...]) -> None:
        self.game = game
        count = len(game.choice_label)
        self.rows, self.columns = np.divmod(np.arange(count**2), count)
        self._parts = []
        for infoset, player in enumerate(game.infoset_player):
            payoffs, sizes = (
                np.moveaxis(each[game.ends, player].reshape(shape), infoset, 0).reshape(shape[infoset], -1)
                for each in scaled
            )
            others = [np.array(game.choices(other)) for other in range(len(shape)) if other != infoset]
            self._parts.append((payoffs, sizes, others, _incidence(others, count)))

    def __call__(self, logs: Array, orders: Array) -> Worth:
        policy = np.exp(logs) * (orders == 0)
        parts = []
        for payoffs, sizes, others, incidence in self._parts:
            chances = reduce(np.multiply.outer, [policy[choices] for choices in others]).ravel()
            parts.append((payoffs @ chances, ((payoffs * chances) @ incidence).ravel(), sizes @ chances))
        return Worth(*map(np.concatenate, zip(*parts, strict=True)))


def _incidence(choices: list[Array], count: int) -> Any:
    """Profiles of those choices × all choices: 1 where the profile has the choice."""
    members = np.stack(np.meshgrid(*choices, indexing="ij"), axis=-1).reshape(-1, len(choices))
    if len(members) * count <= _MOST_DENSE:
        dense = np.zeros((len(members), count))
        np.put_along_axis(dense, members, 1, axis=1)
        return dense
    from scipy.sparse import csr_array

    starts = np.arange(0, members.size + 1, len(choices))
    return csr_array((np.ones(members.size), members.ravel(), starts), (len(members), count))


class Tree(NamedTuple):
    """Arrays over the nodes."""

    parent: Array
    infoset: Array
    choice: Array
    """The choice that leads into the node, or -1."""
    mover: Array
    """The player who makes that choice."""
    chance: Array
    payoffs: Array
    sizes: Array


class TreeValues:
    """Two passes over the tree. Two choices affect each other only if they lie on one play."""

    def __init__(self, game: gdl.GameTree, scaled: Scaled) -> None:
        self.game = game
        mover = np.append(game.infoset_player[game.choice_point], -1)[game.node_choice]
        payoffs, sizes = (each * (game.node_infoset == game.END)[:, None] for each in scaled)
        self._tree = Tree(
            game.parent, game.node_infoset, game.node_choice, mover, game.node_probability, payoffs, sizes
        )
        later, earlier = _pairs(game)
        count = len(game.choice_label)
        cells, self._cell = np.unique(np.stack([earlier * count + later, later * count + earlier]), return_inverse=True)
        self.rows, self.columns = np.divmod(cells, count)
        self._steps = 4 * payoffs.size + 2 * len(later)

    def beliefs(self, logs: Array, orders: Array) -> Array:
        """For each node, its probability within its set."""
        beliefs = np.zeros(self.game.node_count)
        _believe.for_work(4 * len(beliefs))(self._tree, len(self.game.points), logs, orders, beliefs)
        return beliefs

    def __call__(self, logs: Array, orders: Array) -> Worth:
        worth = Worth(np.zeros(len(logs)), np.zeros(len(self.rows)), np.zeros(len(logs)))
        policy = np.exp(np.where(orders == 0, logs, -np.inf))
        _evaluate.for_work(self._steps)(self._tree, self._cell, policy, self.beliefs(logs, orders), worth)
        return worth


def _pairs(game: gdl.GameTree) -> tuple[Array, Array]:
    """Each move's choice with that of each move before it, in the order in which `_evaluate` meets them."""
    nodes = np.flatnonzero(game.node_choice >= 0)
    above = game.parent[nodes]
    found = [np.zeros((2, 0), np.int64)]
    while len(nodes):
        found.append(np.stack([nodes, above])[:, game.node_choice[above] >= 0])
        nodes, above = nodes[above > 0], game.parent[above[above > 0]]
    pairs = np.concatenate(found, axis=1)
    later, earlier = game.node_choice[pairs[:, np.argsort(pairs[0], kind="stable")]].astype(np.int64)
    return later, earlier


@gdl.kernel
def _believe(tree: Tree, sets: int, logs: Array, orders: Array, beliefs: Array) -> None:
    parent, infoset, choice, _, chance, _, _ = tree
    log_reach, order = np.zeros(len(parent)), np.zeros(len(parent))
    lowest, largest, total = np.full(sets, np.inf), np.full(sets, -np.inf), np.zeros(sets)
    for node in range(1, len(parent)):
        if infoset[node] < -1:
            continue
        log_reach[node], order[node] = log_reach[parent[node]], order[parent[node]]
        if choice[node] >= 0:
            log_reach[node] += logs[choice[node]]
            order[node] += orders[choice[node]]
        elif chance[node] > 0:
            log_reach[node] += np.log(chance[node])
        else:
            order[node] += _IMPOSSIBLE
    decisions: Array = np.flatnonzero(infoset >= 0)
    for node in decisions:
        lowest[infoset[node]] = min(lowest[infoset[node]], order[node])
    for node in decisions:
        if order[node] - lowest[infoset[node]] > TIE:
            log_reach[node] = -np.inf
        largest[infoset[node]] = max(largest[infoset[node]], log_reach[node])
    for node in decisions:
        beliefs[node] = np.exp(log_reach[node] - largest[infoset[node]])
        total[infoset[node]] += beliefs[node]
    for node in decisions:
        beliefs[node] /= total[infoset[node]]


@gdl.kernel
def _evaluate(tree: Tree, cell: Array, policy: Array, beliefs: Array, worth: Worth) -> None:
    parent, _, choice, mover, chance, payoffs, payoff_sizes = tree
    q, slopes, q_sizes = worth
    values, sizes, probability = payoffs.copy(), payoff_sizes.copy(), chance.copy()
    for node in range(len(parent) - 1, 0, -1):
        if choice[node] >= 0:
            probability[node] = policy[choice[node]]
            q[choice[node]] += beliefs[parent[node]] * values[node, mover[node]]
            q_sizes[choice[node]] += beliefs[parent[node]] * sizes[node, mover[node]]
        for player in range(values.shape[1]):
            values[parent[node], player] += probability[node] * values[node, player]
            sizes[parent[node], player] += probability[node] * sizes[node, player]
    pair = 0
    for node in range(1, len(parent)):
        if choice[node] < 0:
            continue
        # An earlier move shifts belief to this node, and this move changes what the earlier one leads to.
        shift = beliefs[parent[node]] * (values[node, mover[node]] - q[choice[node]])
        above, between = parent[node], probability[node]
        while above > 0:
            if choice[above] >= 0:
                slopes[cell[0, pair]] += beliefs[parent[above]] * between * values[node, mover[above]]
                slopes[cell[1, pair]] += shift
                pair += 1
            between *= probability[above]
            above = parent[above]
