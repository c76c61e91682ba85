"""EWA in a symmetric matrix game, as an experimenter would write it: NumPy, vectorised over subjects."""

from typing import NamedTuple

import numpy as np

import gdl
from gdl.model.plays import Plays

PAYOFFS = np.array([[50, 10, 120, 30], [120, 50, 10, 30], [10, 120, 50, 30], [70, 70, 70, 10]], float)
"""To the player of the row."""
ROOM = 12
"""Subjects in a session."""


class Experiment(NamedTuple):
    """Rounds × subjects."""

    actions: np.ndarray
    partners: np.ndarray


def _log_choice(attractions, precision):
    exponents = precision * (attractions - attractions.max(axis=1, keepdims=True))
    return exponents - np.log(np.exp(exponents).sum(axis=1, keepdims=True))


def _learn(attractions, experience, actions, partners, phi, rho, delta):
    weights = np.where(actions[:, None] == np.arange(len(PAYOFFS)), 1, delta)
    after = rho * experience + 1
    return (phi * experience * attractions + weights * PAYOFFS.T[actions[partners]]) / after, after


def simulate(sessions, rounds, phi, rho, delta, precision, seed=0) -> Experiment:
    random, count = np.random.default_rng(seed), sessions * ROOM
    attractions, experience = np.zeros((count, len(PAYOFFS))), 1
    experiment = Experiment(*np.zeros((2, rounds, count), int))
    for actions, partners in zip(*experiment, strict=True):
        pairs = random.permuted(np.arange(count).reshape(sessions, ROOM), axis=1).reshape(-1, 2)
        partners[pairs] = pairs[:, ::-1]
        actions[:] = (_log_choice(attractions, precision) + random.gumbel(size=attractions.shape)).argmax(axis=1)
        attractions, experience = _learn(attractions, experience, actions, partners, phi, rho, delta)
    return experiment


def log_likelihoods(experiment: Experiment, phi, rho, delta, precision):
    """Of each subject's choices."""
    subjects = np.arange(experiment.actions.shape[1])
    attractions, experience, total = np.zeros((len(subjects), len(PAYOFFS))), 1, 0
    for actions, partners in zip(*experiment, strict=True):
        total = total + _log_choice(attractions, precision)[subjects, actions]
        attractions, experience = _learn(attractions, experience, actions, partners, phi, rho, delta)
    return total


def as_plays(experiment: Experiment, unit: float = 1) -> Plays:
    """The same data for gdl, with the payoffs multiplied by `unit`."""
    names = list("abcd")
    game = gdl.GameTree.from_arrays(unit * PAYOFFS, unit * PAYOFFS.T, actions=[names, names])
    ends = np.array([[game.node(row, column) for column in names] for row in names])
    actions, partners = experiment
    count = actions.shape[1]
    rounds, first = np.nonzero(np.arange(count) < partners)
    order = np.lexsort((rounds, first // ROOM))
    rounds, first = rounds[order], first[order]
    second = partners[rounds, first]
    return Plays(
        games=(game,),
        sessions=[str(number + 1) for number in range(count // ROOM)],
        subjects=[str(number % ROOM + 1) for number in range(count)],
        symmetric=True,
        treatment=np.zeros(len(rounds)),
        session=first // ROOM,
        round=rounds + 1,
        end=ends[actions[rounds, first], actions[rounds, second]],
        seats=np.column_stack([first, second]),
    )
