"""Whether a policy is a Nash, a subgame-perfect and a perfect Bayesian equilibrium, and if not, who deviates where.

All three are one test, of each action's worth to its player if they play their best afterwards. For Nash it runs over
the whole tree. For the others it runs over each *stage*: a subgame, with the subgames inside it replaced by what the
policy pays there. Within a stage, Bayes' rule fixes the belief at each set that chance and the other players allow
play to reach. At any other set, the belief is free.
"""

from fractions import Fraction
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import ArrayLike

from gdl.analysis.games.payoffs import expected_payoffs
from gdl.analysis.games.pivoting import best_mixture
from gdl.analysis.games.problems import require
from gdl.analysis.games.subgames import subgame_roots
from gdl.analysis.games.tree import Tree, filled, tree_of
from gdl.analysis.policies import read_policy
from gdl.jit.kernels import kernel
from gdl.model import properties
from gdl.model.arrays import Bools, Ints, Numbers, items_of, starts_of, to_fractions, to_whole_numbers
from gdl.model.game import GameTree

_ROUNDING = 2e-14  # of a payoff's size, after the sums and products that make a value of it
_VALUE, _ERROR = 0, 1


@attrs.frozen(kw_only=True, eq=False)
class Deviation:
    """A way for the mover at a set to get more."""

    infoset: int
    """The number of the set."""
    better: dict[int, Any]
    """Choice → its probability. There are several only if no belief makes the plan best, yet no one action beats it."""
    gain: Any
    """How much more it pays, once play is at the set. Where the belief is free, the least over all beliefs."""
    worse: int | None = None
    """The choice of the policy that it beats; None where the belief is free, and it beats the whole plan."""
    worth: Any = None
    """What `worse` pays there, if its player does their best afterwards."""


@attrs.frozen(kw_only=True, eq=False)
class Verdict:
    """For each kind of equilibrium, a deviation that shows that the policy is not one, or None if it is."""

    nash: Deviation | None
    """No player gains by another strategy."""
    subgame_perfect: Deviation | None
    """The same holds in every subgame."""
    perfect_bayesian: Deviation | None
    """Also, at every set some belief, Bayes' where that applies, makes the player's plan a best one."""
    gains: Numbers
    """For each player, what a best response gains: 0 if that is within its rounding error."""
    best_responses: Numbers
    """Players × choices: the policy, with that player's part changed only where their best response needs it."""
    beliefs: Numbers | None
    """If it is perfect Bayesian, such beliefs: each decision node's probability within its set."""


def check_equilibrium(game: GameTree, policy: Any, *, tolerance: ArrayLike = 0) -> Verdict:
    """Test a policy in a game of perfect recall.

    A gain counts if it exceeds its rounding error and `tolerance`, which is in payoffs: one number, or one a player.
    """
    require(properties.perfect_recall, game, "the test of an equilibrium")
    test = Test(game, tolerance)
    test.policy[:] = read_policy(game, policy)
    moves = np.flatnonzero(game.node_infoset != game.END)
    test.fill_values(moves)
    deviations, responses = zip(*(test.in_whole_game(moves, each) for each in range(len(game.players))), strict=True)
    changes = expected_payoffs(game, np.array(responses)).diagonal() - expected_payoffs(game, test.policy)
    gains = np.maximum(changes, filled(game, 1))
    nash = next(filter(None, deviations), None)
    in_subgame, at_set = (nash, nash) if nash else test.in_stages(moves)
    return Verdict(
        nash=nash,
        subgame_perfect=in_subgame,
        perfect_bayesian=at_set,
        gains=gains,
        best_responses=np.array(responses),
        beliefs=None if at_set else test.beliefs,
    )


class _Sums(NamedTuple):
    """Work space. The last row of `plan` and `worth` stands for the player's not having moved yet."""

    weight: Numbers
    """For each node, the probability that chance and the others play their part in reaching it."""
    last_choice: Ints
    """For each node, the player's last choice on the way."""
    mass: Numbers
    """For each set, the sum of its nodes' weights."""
    plan: Numbers
    """For each choice, the probability that its player's own moves lead to it and take it."""
    worth: Numbers
    """For each choice, its weighted payoff with the best play afterwards, and that number's error."""
    best: Ints
    """For each set, the choice worth most."""
    loss: Numbers
    """For each set, how much less than that the policy's action is worth, at the least."""


class Test:
    """The tests of `policy`, which the caller fills in. `nodes` are always decisions and lotteries, in rising order."""

    def __init__(self, game: GameTree, tolerance: ArrayLike = 0) -> None:
        self.game, self.tree = game, tree_of(game)
        tolerances = np.broadcast_to(tolerance, len(game.players))
        self.tolerance = to_fractions(tolerances) if game.is_exact else tolerances
        self.roots = subgame_roots(game)
        self.is_root = self.roots == np.arange(game.node_count)
        self.policy = game.uniform_policy()
        self.values = np.stack([game.payoffs, (0 if game.is_exact else _ROUNDING) * abs(game.payoffs)], axis=2)
        self.beliefs = filled(game, game.node_count)
        nodes, sets, choices = game.node_count, len(game.points), len(game.choice_label)
        self.sums = _Sums(
            weight=filled(game, nodes),
            last_choice=np.full(nodes, -1),
            mass=filled(game, sets),
            plan=filled(game, choices + 1, 1),
            worth=filled(game, (choices + 1, 2)),
            best=np.zeros(sets, np.int64),
            loss=filled(game, sets),
        )
        decisions = np.flatnonzero(game.node_infoset >= 0)
        self._set_nodes = decisions[np.argsort(game.node_infoset[decisions], kind="stable")]
        self._set_start = starts_of(np.bincount(game.node_infoset[decisions]))

    def fill_values(self, nodes: Ints) -> None:
        fill = _fill_values.for_work(4 * len(nodes) * len(self.game.players), self.game.is_exact)
        fill(self.tree, nodes, self.policy, self.values)

    def in_whole_game(self, nodes: Ints, player: int) -> tuple[Deviation | None, Numbers]:
        """A deviation that pays the player, and the policy with their best response."""
        game, sums = self.game, self.sums
        is_root = game.node_infoset == game.END
        is_root[0] = True
        sets = self._respond(nodes, player, is_root)
        losses = self._own_reach(sets) * sums.loss[sets]
        deviation = self._deviation(sets[losses.argmax()]) if losses.sum() > self.tolerance[player] else None
        response, is_taken = self.policy.copy(), {-1: True}
        for infoset in sets.tolist() if losses.any() else ():
            is_reached, choices = is_taken[sums.last_choice[game.infoset_node[infoset]]], game.choices(infoset)
            if is_reached and sums.loss[infoset] > 0:
                response[choices] = filled(game, 1, 0)
                response[sums.best[infoset]] = filled(game, 1, 1)[0]
            is_taken |= {choice: is_reached and response[choice] > 0 for choice in choices}
        return deviation, response

    def in_stages(self, nodes: Ints, *, beliefs: bool = True) -> tuple[Deviation | None, Deviation | None]:
        """A deviation that pays in a subgame; and that one or, with `beliefs`, one that pays at a set."""
        game, sums, at_set, free = self.game, self.sums, None, []
        movers = self.tree.mover[nodes]
        for player in np.unique(movers[movers >= 0]).tolist():
            sets, tolerance = self._respond(nodes, player, self.is_root), self.tolerance[player]
            if len(paying := sets[self._own_reach(sets) * sums.loss[sets] > tolerance]):
                in_subgame = self._deviation(paying[-1])
                return in_subgame, in_subgame
            if len(paying := sets[sums.loss[sets] > tolerance * sums.mass[sets]]):
                at_set = self._deviation(paying[-1])
            own = nodes[movers == player]
            mass = sums.mass[game.node_infoset[own]]
            self.beliefs[own] = sums.weight[own] / np.where(mass > 0, mass, 1)
            free += sets[sums.mass[sets] == 0].tolist()
        if not beliefs:
            return None, None
        return None, at_set or next(filter(None, map(self._against_every_belief, sorted(free, reverse=True))), None)

    def _respond(self, nodes: Ints, player: int, is_root: Bools) -> Ints:
        """Fill in `sums` for the player's sets among those nodes, and return the sets."""
        game = self.game
        respond = _weigh_actions.for_work(10 * len(nodes), game.is_exact)
        sets = game.node_infoset, game.infoset_node
        respond(self.tree, sets, is_root, nodes, player, self.policy, self.values, self.sums)
        return np.unique(game.node_infoset[nodes[self.tree.mover[nodes] == player]])

    def _own_reach(self, sets: Ints) -> Numbers:
        return self.sums.plan[self.sums.last_choice[self.game.infoset_node[sets]]]

    def _deviation(self, infoset: int) -> Deviation:
        worth, mass, best = self.sums.worth[:, _VALUE], self.sums.mass[infoset], int(self.sums.best[infoset])
        worse = max(self.game.choices(infoset), key=lambda choice: self.policy[choice] * (worth[best] - worth[choice]))
        return Deviation(
            infoset=int(infoset),
            better={best: 1},
            gain=(worth[best] - worth[worse]) / mass,
            worse=worse,
            worth=worth[worse] / mass,
        )

    def _against_every_belief(self, infoset: int) -> Deviation | None:
        """By the minimax theorem, either some belief makes the plan best, or a mixture of plans beats it at every node.

        Each belief that is tried either does, or gives a better plan that the next belief must answer too.
        """
        game, tops = self.game, self._set_nodes[self._set_start[infoset] : self._set_start[infoset + 1]]
        player, nodes = int(game.infoset_player[infoset]), self._stage_below(tops)
        belief = np.full(len(tops), Fraction(1, len(tops)))
        first_choices, gains, sure_gains = [], [], []
        while True:
            self.beliefs[tops] = self.sums.weight[tops] = belief
            self.sums.last_choice[tops] = -1
            gain, error = self._gains_of_best_plan(nodes, player, tops)
            sure_gain = to_fractions(gain - error - self.tolerance[player])
            if sure_gain @ belief <= 0:
                return None
            first_choices.append(int(self.sums.best[infoset]))
            gains.append(gain)
            sure_gains.append(sure_gain)
            mixture = best_mixture(to_whole_numbers(np.array(sure_gains))[0])
            if mixture.rows:
                break
            belief = np.array([mixture.prices.get(node, Fraction(0)) for node in range(len(tops))])
            belief /= belief.sum()
        plans = next(({plan: 1} for plan, gain in enumerate(sure_gains) if gain.min() > 0), mixture.rows)
        better: dict[int, Any] = {}
        for plan, share in plans.items():
            better[first_choices[plan]] = better.get(first_choices[plan], 0) + share
        least = min(np.sum([share * gains[plan] for plan, share in plans.items()], axis=0))
        return Deviation(infoset=infoset, better=better, gain=least)

    def _stage_below(self, tops: Ints) -> Ints:
        levels = [tops]
        while len(levels[-1]):
            children = items_of(self.game.child_start, levels[-1])
            levels.append(children[~self.is_root[children]])
        return np.sort(np.concatenate(levels))

    def _gains_of_best_plan(self, nodes: Ints, player: int, tops: Ints) -> tuple[Numbers, Numbers]:
        """What the best plan under the weights of `tops` gains at each of them, and the error of that."""
        sets = self._respond(nodes, player, self.is_root)
        choices = items_of(self.game.choice_start, sets)
        before, played, values = self.values[tops, player], self.policy[choices], self.values[nodes]
        self.policy[choices] = 0
        self.policy[self.sums.best[sets]] = 1
        self.fill_values(nodes)
        after = self.values[tops, player]
        self.policy[choices], self.values[nodes] = played, values
        return after[:, _VALUE] - before[:, _VALUE], after[:, _ERROR] + before[:, _ERROR]


@kernel
def _fill_values(tree: Tree, nodes: Ints, policy: Numbers, values: Numbers) -> None:
    for node in nodes[::-1]:
        values[node] = 0
        first = tree.child_start[node]
        for child in range(first, tree.child_start[node + 1]):
            is_chance = tree.mover[node] < 0
            probability = tree.probability[child] if is_chance else policy[tree.first_choice[node] + (child - first)]
            for player in range(values.shape[1]):
                for part in (_VALUE, _ERROR):
                    values[node, player, part] += probability * values[child, player, part]


@kernel
def _weigh_actions(
    tree: Tree,
    sets: tuple[Ints, Ints],
    is_root: Bools,
    nodes: Ints,
    player: int,
    policy: Numbers,
    values: Numbers,
    sums: _Sums,
) -> None:
    node_infoset, infoset_node = sets
    weight, last_choice, mass, plan, worth, best, loss = sums
    for node in nodes:
        if is_root[node]:
            weight[node], last_choice[node] = plan[-1], -1
        infoset, first = node_infoset[node], np.int64(tree.child_start[node])
        is_own = tree.mover[node] == player
        is_new = is_own and infoset_node[infoset] == node
        if is_own:
            mass[infoset] = weight[node] if is_new else mass[infoset] + weight[node]
        for child in range(first, np.int64(tree.child_start[node + 1])):
            choice = np.int64(tree.first_choice[node]) + child - first
            if is_new:
                plan[choice], worth[choice] = plan[last_choice[node]] * policy[choice], 0
            if is_own:
                weight[child], last_choice[child] = weight[node], choice
            else:
                probability = tree.probability[child] if tree.mover[node] < 0 else policy[choice]
                weight[child], last_choice[child] = weight[node] * probability, last_choice[node]
            if is_root[child] and last_choice[child] >= 0:
                for part in (_VALUE, _ERROR):
                    worth[last_choice[child], part] += weight[child] * values[child, player, part]

    for node in nodes[::-1]:
        infoset = node_infoset[node]
        if tree.mover[node] != player or infoset_node[infoset] != node:
            continue
        top = start = np.int64(tree.first_choice[node])
        choices = range(start, start + np.int64(tree.child_start[node + 1] - tree.child_start[node]))
        for rival in choices:
            if worth[rival, _VALUE] - worth[rival, _ERROR] > worth[top, _VALUE] - worth[top, _ERROR]:
                top = np.int64(rival)
        best[infoset], loss[infoset] = top, 0
        for rival in choices:
            gap = worth[top, _VALUE] - worth[top, _ERROR] - worth[rival, _VALUE] - worth[rival, _ERROR]
            if gap > 0:
                loss[infoset] += policy[rival] * gap
        if last_choice[node] >= 0:
            for part in (_VALUE, _ERROR):
                worth[last_choice[node], part] += worth[top, part]
