"""An MDP or a stochastic game as `mdp_loop` reads it. An MDP is the case of one player."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gdl.learning.episodes.sampling import cumulative
from gdl.model.arrays import Bools, Floats, Ints, starts_of
from gdl.model.markov import MarkovModel
from gdl.model.stochastic import StochasticGame


class FixedPolicy(NamedTuple):
    """What runs follow in place of a rule's choices."""

    before: Floats
    """For each record, the probability of the earlier ones of its menu."""
    plan: Ints
    """Stages × states: a choice that overrides those probabilities, or -1. It may have no stages."""
    stops: Bools
    """The states that end an episode. They include the terminal ones."""


class World(NamedTuple):
    """A model's arrays, with unsigned indices, and with the probability `before` each branch of a lottery.

    In the loop, a run's records go player by player, so that each learner has a memory of its own.
    """

    start_state: Ints
    start_before: Floats
    first_record: Ints
    """Players + 1: where each one's records start."""
    menu_start: Ints
    """Players × (states + 1): where a state's actions start among the player's records. Only a mover has any."""
    stride: Ints
    """Players × states: how many rows apart the player's actions are."""
    row_start: Ints
    branch_start: Ints
    branch_before: Floats
    branch_target: Ints
    branch_reward: Floats
    """Branches × players, flattened."""
    policy: FixedPolicy | None
    tally: Floats | None = None
    """Runs × records: how often each has been played, if that is watched."""

    @property
    def players(self) -> int:
        return len(self.menu_start)

    @property
    def widths(self) -> Ints:
        """Players × the states that are not terminal: the number of actions."""
        return np.asarray(np.diff(self.menu_start)[:, np.diff(self.row_start) > 0])


def world_of(model: MarkovModel, policy: FixedPolicy | None = None) -> World:
    menu_start: Ints
    if isinstance(model, StochasticGame):
        widths, stride = np.zeros((2, model.player_count, len(model.states)), np.int32)
        widths[model.point_player, model.point_state] = np.diff(model.choice_start)
        stride[model.point_player, model.point_state] = model.point_stride
        menu_start = np.array([starts_of(own) for own in widths], np.int32)
        menu_start.setflags(write=False)
    else:
        menu_start, stride = model.choice_start[None], np.zeros((1, 0), np.int32)
    return World(
        model.start_state.view(np.uint32),
        cumulative(np.array([0, len(model.start_state)]), model.start_probability),
        starts_of(menu_start[:, -1]),
        menu_start,
        stride,
        model.row_start.view(np.uint32),
        model.branch_start.view(np.uint32),
        cumulative(model.branch_start, model.branch_probability),
        model.branch_target.view(np.uint32),
        model.branch_reward.reshape(-1),
        policy,
    )


def record_order(model: MarkovModel) -> Ints | None:
    """The choice that each of the loop's records stands for, or None if they are in the model's order."""
    return np.argsort(model.choice_player, kind="stable") if isinstance(model, StochasticGame) else None
