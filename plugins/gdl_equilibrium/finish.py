"""From a point on the logit path to its limit: guess which actions vanish and how fast, then solve for the rest."""

import math
from collections import Counter
from fractions import Fraction
from typing import NamedTuple

import numpy as np

import gdl
from gdl_equilibrium.action_values import MOST_ORDER, TIE, ActionValues, TreeValues, Worth
from gdl_equilibrium.elimination import solve_near
from gdl_equilibrium.paths import Array

_MOST_STEPS = 40
_MOST_SETBACKS = 4
_DUST = 1e-3
_VANISHED = 1e-3  # what is left of a probability after one of Newton's steps, if the step is towards 0


class Profile(NamedTuple):
    """For each choice: it is made with probability weight · ε^order, for small ε."""

    weight: Array
    order: Array

    @classmethod
    def of(cls, policy: Array) -> "Profile":
        """That policy, with all mistakes equally likely."""
        return cls(np.where(policy > 0, policy, policy + 1), (policy == 0).astype(np.int64))

    @property
    def policy(self) -> Array:
        return np.asarray(self.weight * (self.order == 0))

    @property
    def trembles(self) -> gdl.analysis.Trembles:
        return gdl.analysis.Trembles(self.order, self.weight)


def finish(values: ActionValues, logs: Array, decay: Array) -> tuple[Profile, bool]:
    """An equilibrium near those log-probabilities, and whether it is settled: clean, and true to the last digits.

    `decay` estimates the order of each choice.
    """
    profile, settled = _newton(values, logs, decay)
    # At a multiple root, the equations hold long before a vanishing probability has reached 0.
    while settled and (dust := (profile.order == 0) & (profile.weight < _DUST)).any():
        swept, still_settled = _newton(values, np.log(profile.weight), profile.order + dust)
        if not still_settled:
            break
        profile = swept
    shrunk = (profile.order == 0) & (profile.weight < _DUST * np.minimum(np.exp(logs), 0.1))
    return profile, settled and not shrunk.any() and not _is_out_of_scale(values.game, profile.policy)


def _is_out_of_scale(game: gdl.GameTree, policy: Array) -> bool:
    """Whether a probability is far smaller than anything in the game accounts for."""
    least = policy[policy > 0].min(initial=1) / _DUST
    if least >= 1:
        return False
    gaps = [np.diff(np.unique(own[game.ends] / 2)) for own in game.payoffs.T]
    finest = min((own.min() / own.sum() for own in gaps if len(own)), default=1)
    return bool(least < finest * game.node_probability[game.node_probability > 0].min())


@np.errstate(all="ignore")
def _newton(values: ActionValues, logs: Array, decay: Array) -> tuple[Profile, bool]:
    """Solve the equations of indifference. They seldom have just one solution, so each step is the shortest.

    An action that turns out too good joins them, and one whose probability is driven to 0 leaves the support.
    """
    game = values.game
    decay = np.where(decay > TIE, np.minimum(decay, MOST_ORDER / 2**12), 0)
    decay[_leaders(game, logs)] = 0
    logs, orders = _in_the_limit(values, logs, decay)
    binding = np.zeros(len(logs), bool)
    least, setbacks = np.inf, 0
    for _ in range(_MOST_STEPS):
        played, profile = orders == 0, Profile(np.exp(logs), orders.astype(np.int64))
        worth, leader = values(logs, orders), _leaders(game, np.where(played, logs, -np.inf))[game.choice_point]
        rounding = np.clip(1e-14 * (worth.sizes + worth.sizes[leader]), 1e-60, 1e-14)
        gaps = (worth.q - worth.q[leader]) / rounding
        error = np.where(played, abs(gaps), gaps).max(initial=0)
        if error <= 1 or (error <= 100 and error > least / 2):
            return profile, True
        setbacks += not error < least / 2
        if setbacks > _MOST_SETBACKS or not np.isfinite(error):
            break
        least = min(least, error)
        # Only near a solution of the equations so far is it clear which other actions are too good.
        binding |= gaps > 10 * abs(gaps[played | binding]).max()
        factors = 1 + _step(values, worth, profile, leader, played | binding, rounding)
        vanished = factors < _VANISHED
        logs = logs + np.log(np.where(vanished, _VANISHED, factors))
        vanished[_leaders(game, np.where(played, logs, -np.inf))] = False
        if vanished.any():
            logs, orders = _in_the_limit(values, logs, np.where(vanished, orders + 1, orders))
            least = np.inf
            setbacks += 1
        logs = _normalised(game, logs, orders)
    return profile, False


def _leaders(game: gdl.GameTree, numbers: Array) -> Array:
    """The choice with the largest number in each set."""
    return np.asarray(np.lexsort((-numbers, game.choice_point))[game.choice_start[:-1]])


def _normalised(game: gdl.GameTree, logs: Array, orders: Array) -> Array:
    totals = np.bincount(game.choice_point, np.exp(np.where(orders == 0, logs, -np.inf)))
    return np.where(orders == 0, logs - np.log(totals)[game.choice_point], logs)


def _step(values: ActionValues, worth: Worth, profile: Profile, leader: Array, equal: Array, units: Array) -> Array:
    """The relative change in each weight that makes the choices in `equal` as good as their sets' leaders."""
    count, policy = len(leader), profile.policy
    followers = leader != np.arange(count)
    rows, columns = np.flatnonzero(equal & followers), np.flatnonzero(followers)
    slopes = _rows(values, worth.slopes, rows) - _rows(values, worth.slopes, leader[rows])
    # The leader gives up the probability that the others gain.
    given_up = (policy / policy[leader])[columns]
    slopes = (slopes[:, columns] - slopes[:, leader[columns]] * given_up) / units[rows, None]
    gaps = (worth.q - worth.q[leader])[rows] / units[rows]
    matter = abs(slopes).max(axis=0, initial=0) > 10
    change = np.zeros(count)
    if matter.any() and np.isfinite(slopes).all():
        change[columns[matter]] = np.linalg.lstsq(slopes[:, matter], -gaps, rcond=1e-11)[0]
    return change - np.bincount(leader[columns], given_up * change[columns], count)


def _rows(values: ActionValues, slopes: Array, wanted: Array) -> Array:
    count = len(values.game.choice_label)
    distinct, position = np.unique(wanted, return_inverse=True)
    kept = np.isin(values.rows, distinct)
    matrix = np.zeros((len(distinct), count))
    matrix[np.searchsorted(distinct, values.rows[kept]), values.columns[kept]] = slopes[kept]
    return matrix[position]


def _in_the_limit(values: ActionValues, logs: Array, decay: Array) -> tuple[Array, Array]:
    """Logs of moderate size and whole orders that give the beliefs to which those logs and that decay tend."""
    game, vanishing = values.game, decay > 0
    logs, tamed = _normalised(game, logs, decay), np.zeros(len(logs))
    orders = vanishing.astype(float)
    if isinstance(values, TreeValues):
        level = np.zeros(len(logs))
        believed = values.beliefs(level, decay) > 0
        ties = _ties(game, believed, vanishing)
        for scale in (0.0, 1 / decay[vanishing].min(initial=1e9), 2.0, 32.0):
            orders = _whole_orders(ties, scale * decay, vanishing) if scale else orders
            if np.array_equal(values.beliefs(level, orders) > 0, believed):
                break
        if ties:
            # Beliefs depend on the weights of mistakes only through these sums.
            tied = sorted({choice for tie in ties for choice in tie})
            sums = np.array([[tie.get(choice, 0) for choice in tied] for tie in ties])
            tamed[tied] = np.linalg.lstsq(sums, sums @ logs[tied])[0].clip(-100, 100)
    return np.where(vanishing, tamed, logs), orders


def _ties(game: gdl.GameTree, believed: Array, vanishing: Array) -> list[dict[int, int]]:
    """The sums of orders that must be 0 if the believed nodes of each set are to be equally rare."""
    nodes = np.flatnonzero(believed)
    sets = game.node_infoset[nodes]
    nodes = nodes[np.bincount(sets)[sets] > 1]
    if not len(nodes):
        return []
    is_mistake = np.append(vanishing, False)[game.node_choice].tolist()
    parents, choices, infosets = game.parent.tolist(), game.node_choice.tolist(), game.node_infoset.tolist()
    mistakes: list[tuple[int, ...]] = [()]
    for node in range(1, nodes[-1] + 1):
        mistakes.append(mistakes[parents[node]] + (choices[node],) * is_mistake[node])
    first: dict[int, tuple[int, ...]] = {}
    pairs = {(first.setdefault(infosets[node], mistakes[node]), mistakes[node]) for node in nodes.tolist()}
    ties = []
    for one, other in sorted(pairs):
        difference = Counter(one)
        difference.subtract(other)
        ties.append({choice: times for choice, times in difference.items() if times})
    return [tie for tie in ties if tie]


def _whole_orders(ties: list[dict[int, int]], estimates: Array, vanishing: Array) -> Array:
    orders = np.where(vanishing, np.maximum(estimates.round(), 1), 0)
    solved = solve_near(ties, lambda choice: Fraction(orders[choice]))
    multiple = math.lcm(*(order.denominator for order in solved.values()))
    orders *= multiple
    orders[list(solved)] = [int(order * multiple) for order in solved.values()]
    return np.where(vanishing, orders.clip(1, MOST_ORDER), 0)
