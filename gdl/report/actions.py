"""What a policy does in each state: the action, its amount, and the way that it leads."""

from __future__ import annotations

import re
from collections import defaultdict
from fractions import Fraction

import numpy as np

from gdl.model.arrays import Floats, Ints
from gdl.model.base import Model
from gdl.model.markov import MarkovModel
from gdl.model.views import ByChoice
from gdl.report.lattice import Lattice

MOST_STATES_ASKED = 150
"""How many states are enough to tell which way each action leads."""
MOST_DIRECTIONS = 9
COMPASS = 4
"""With this many actions, what most of them do along an axis is the doing of a wind."""
NONE = -1
_NUMBERED = re.compile(r"(?:(\w+)\()?(-?\d{1,15}(?:[./]\d*[1-9]\d*)?)\)?")


def movers(model: MarkovModel) -> dict[str, Ints]:
    """For each player who moves, their point in each state, or `NONE`. An MDP's player has no name."""
    if model.point_player is None:
        return {"": np.arange(len(model.states))}
    found = {}
    for player in np.unique(model.point_player).tolist():
        own, points = np.flatnonzero(model.point_player == player), np.full(len(model.states), NONE)
        points[model.point_state[own]] = own
        found[model.players[player]] = points
    return found


def likeliest(policy: ByChoice) -> Ints:
    """Each point's most probable choice, or `NONE` where the policy has none; then one more `NONE`, for no point."""
    model, probabilities = policy.model, policy.array.astype(float)
    acting = np.flatnonzero(np.diff(model.choice_start))
    best = np.zeros(len(model.points))
    best[acting] = np.maximum.reduceat(probabilities, model.choice_start[acting])
    tops = np.flatnonzero(probabilities == best[model.choice_point])
    firsts = tops[np.diff(model.choice_point[tops], prepend=-1) > 0]
    chosen, shown = np.full((2, len(model.points) + 1), NONE)
    chosen[model.choice_point[firsts]] = firsts
    shown[policy.points] = chosen[policy.points]
    return np.asarray(shown)


def amounts(model: Model, labels: Ints) -> tuple[str, Floats] | None:
    """If all of those labels are like `stake(5)`: that word, if any, and the number in each of the model's labels."""
    used = np.flatnonzero(np.bincount(labels))
    matches = [match for label in used if (match := _NUMBERED.fullmatch(model.labels[label]))]
    if len(matches) < len(used) or len({match[1] for match in matches}) != 1:
        return None
    numbers = np.full(len(model.labels), np.nan)
    numbers[used] = [float(Fraction(match[2])) for match in matches]
    return matches[0][1] or "", numbers


def directions(lattice: Lattice) -> dict[int, Floats]:
    """On a grid, the unit vector of each label that moves the state. It is empty unless they lead different ways."""
    model = lattice.model
    if model.players or np.count_nonzero(np.bincount(model.choice_label)) > MOST_DIRECTIONS:
        return {}
    moves = _moves(lattice)
    means = {label: np.average(list(each), 0, list(each.values())) for label, each in moves.items()}
    if len(means) >= COMPASS:  # a wind that carries them all says nothing of where each one heads
        wind = np.median(list(means.values()), 0)
        means = {label: mean - wind for label, mean in means.items()}
    longest = max((np.hypot(*mean) for mean in means.values()), default=0)
    # What is left of a drift, such as waiting in a wind that blows all ways, is no direction.
    found = {label: _heading(moves[label], mean) for label, mean in means.items() if np.hypot(*mean) > longest / 4}
    found = {label: way for label, way in found.items() if way @ means[label] > 0}
    distinct = {tuple(way.round(6)) for way in found.values()}
    return found if 2 <= len(found) == len(distinct) else {}


def _moves(lattice: Lattice) -> dict[int, dict[tuple[int, int], float]]:
    """For each label, the total probability of each step on the grid. Leaving the grid counts as no step."""
    mdp = lattice.model
    place = dict(zip(lattice.states.tolist(), lattice.places.tolist(), strict=True))
    moves: dict[int, dict[tuple[int, int], float]] = defaultdict(lambda: defaultdict(float))
    for state in np.random.default_rng(0).permutation(lattice.states)[:MOST_STATES_ASKED].tolist():
        x, y = place[state]
        for choice in mdp.choices(state):
            targets, probabilities, _ = mdp.lottery(choice)
            steps = moves[mdp.choice_label.item(choice)]
            for target, probability in zip(targets.tolist(), probabilities.tolist(), strict=True):
                to_x, to_y = place.get(target, (x, y))
                steps[to_x - x, to_y - y] += float(probability)
    return moves


def _heading(moves: dict[tuple[int, int], float], mean: Floats) -> Floats:
    """The direction of the step that does most to make the mean; zeros if there is no step."""
    units = {step: np.divide(step, np.hypot(*step)) for step in moves if any(step)}
    if not units:
        return np.zeros(2)
    return np.asarray(units[max(units, key=lambda step: moves[step] * (units[step] @ mean))])
