"""Sort runs by where they ended.

Each run is a point, its *place*. A group gathers round a peak of the density of places that is far from every higher
peak, with a valley between them. So one cloud of runs stays one group, however wide it is.
"""

from __future__ import annotations

import numpy as np

from gdl.model.arrays import Floats, Ints, items_of
from gdl.model.game import GameTree

NEAR = 0.2
"""The density at a place is the number of runs within this distance."""
APART = 0.5
"""Peaks are at least this far apart."""
MOST_GROUPS = 12
FEWEST_RUNS, LEAST_SHARE = 3, 0.02
"""Where there are more peaks than that, a group needs this many runs, and this share of them."""
SURVEYED = 500
"""Peaks are sought among this many runs."""
NO_GROUP = -1
RESEMBLING = 0.05
"""A mean stands for its runs if this share of them are like it."""
UNLIKELY = 1e-3
MOST_PROBABILITIES = 10**7


def places_in_game(game: GameTree, policies: Floats) -> Floats:
    """Runs × coordinates, such that the distance of two runs is the Hellinger distance of their laws of play.

    That is 0 if they play alike on the path, and 1 if they have no play in common. The plays below a node that is
    seldom reached count as one, so the work stays near the likely paths.
    """
    unlikely = max(UNLIKELY, len(policies) / MOST_PROBABILITIES)
    nodes: Ints = np.zeros(1, np.int64)
    reach, plays = np.ones((1, len(policies))), []
    while len(nodes):
        opened = (game.node_infoset[nodes] != game.END) & (reach.mean(axis=1) >= unlikely)
        plays.append(reach[~opened])
        parents = nodes[opened]
        nodes = items_of(game.child_start, parents)
        reach = np.repeat(reach[opened], game.child_start[parents + 1] - game.child_start[parents], axis=0)
        reach *= game.node_probability[nodes, None]
        choices = game.node_choice[nodes]
        reach[choices >= 0] *= policies.T[choices[choices >= 0]]
    return np.asarray(np.sqrt(np.concatenate(plays) / 2).T)


def group_of_each(places: Floats) -> Ints:
    """Each run's group, the largest first. If there are too many, runs outside the main ones get `NO_GROUP`."""
    peaks = _peaks(places[:SURVEYED])
    if len(peaks) == 1:
        return np.zeros(len(places), np.int64)
    distances = _squared_distances(places, places[peaks[:MOST_GROUPS]])
    nearest = distances.argmin(axis=1)
    grouped = np.ones(len(places), bool)
    if len(peaks) > MOST_GROUPS:
        is_close = distances.min(axis=1) < APART**2
        sizes = np.bincount(nearest, is_close)
        grouped = is_close & (sizes[nearest] >= max(FEWEST_RUNS, LEAST_SHARE * len(places)))
    by_size = np.argsort(-np.bincount(nearest, grouped), kind="stable")
    return np.where(grouped, np.argsort(by_size)[nearest], NO_GROUP)


def _peaks(places: Floats) -> list[int]:
    """The runs at the peaks, highest first; at most one more than `MOST_GROUPS`."""
    distances = _squared_distances(places, places)
    density = (distances < NEAR**2).sum(axis=1)
    candidates = np.argsort(-density, kind="stable")
    peaks: list[int] = []
    while len(candidates) and len(peaks) <= MOST_GROUPS:
        peaks.append(peak := int(candidates[0]))
        candidates = candidates[distances[peak, candidates] >= APART**2]
        # From each point halfway to the peak to each run, by Apollonius's theorem.
        from_halfway = (distances[candidates] + distances[peak]) / 2 - distances[candidates, peak, None] / 4
        has_valley = 2 * (from_halfway < NEAR**2).sum(axis=1) <= density[candidates]
        candidates = candidates[has_valley]
    return peaks


def _squared_distances(these: Floats, those: Floats) -> Floats:
    lengths = [np.einsum("ij,ij->i", each, each) for each in (these, those)]
    return np.asarray(np.add.outer(*lengths) - 2 * these @ those.T)


def typical_run(policies: Floats, mean: Floats, tolerance: float) -> int | None:
    """None if some runs are within `tolerance` of the mean policy at every choice. Else the run nearest to it."""
    distances = np.einsum("ij,ij->i", policies, policies) - 2 * np.einsum("ij,j->i", policies, mean)
    nearest_first = np.argsort(distances, kind="stable")
    witness = policies[nearest_first[int(RESEMBLING * len(policies))]]
    return None if np.allclose(witness, mean, rtol=0, atol=tolerance) else int(nearest_first[0])
