"""Questions about an MDP that need no values. `choices` is a mask of those that may be taken, or None for all."""

from __future__ import annotations

from contextlib import suppress

import attrs
import numpy as np

from gdl.analysis.mdps import solve
from gdl.analysis.mdps.arrays import Array, marked
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.analysis.mdps.methods import Method
from gdl.analysis.mdps.solution import Task
from gdl.analysis.mdps.total import NeedsFractionsError, gaining_policy
from gdl.analysis.mdps.work import TooCostlyError
from gdl.model.graph import UNREACHED as UNREACHED
from gdl.model.graph import can_end as can_end
from gdl.model.mdp import Mdp

MOST_WEIGHED = 50_000


def reachable(mdp: Mdp, choices: Array | None = None) -> Array:
    """For each state, whether it may be reached from the start by that mask of choices, or by any."""
    return MdpGraph(Equations.of(mdp)).reached_from(mdp.start_state, choices)


def can_reach(mdp: Mdp, goals: Array, choices: Array | None = None) -> Array:
    """For each state, whether it may reach one in the mask `goals` by that mask of choices, or by any."""
    return MdpGraph(Equations.of(mdp)).reaching(goals, choices)


def expected_rewards(mdp: Mdp) -> Array:
    """For each choice, the expected reward on the way to the next state."""
    return Equations.of(mdp).reward


def paying_choices(mdp: Mdp) -> Array:
    """For each choice, whether it may meet a reward other than 0 on the way to the next state."""
    return Equations.of(attrs.evolve(mdp, branch_reward=abs(mdp.branch_reward))).reward > 0


def gaining_loop(mdp: Mdp) -> Array:
    """The choices of a loop that play can stay in for ever, gaining on average; none if there is no such loop.

    The first has a positive reward. Discount and horizon play no part. Loops with losses among their rewards are
    searched only while they have at most 50,000 choices in all.
    """
    with np.errstate(all="ignore"), suppress(TooCostlyError):
        try:
            return _gaining_loop(Equations.of(mdp.rounded()))
        except NeedsFractionsError:
            if len(mdp.branch_target) <= MOST_WEIGHED:
                return _gaining_loop(Task(mdp=mdp).in_fractions(solve.FOR_TOLERANCE).equations()[0])
    return np.zeros(0, int)


def _gaining_loop(eq: Equations) -> Array:
    reward = np.where(abs(eq.reward) < eq.noise, 0, eq.reward)  # a fair bet may round to a gain
    if not (reward > 0).any():
        return np.zeros(0, int)
    policy = gaining_policy(attrs.evolve(eq, reward=reward, discount=1), Method(), MOST_WEIGHED)
    label, looping = MdpGraph(eq).end_components(marked(eq.choices, policy))
    if not (paying := looping & (reward > 0)).any():
        return np.zeros(0, int)
    loop = np.flatnonzero(looping & (label[eq.owner] == label[eq.owner[paying.argmax()]]))
    return loop[np.argsort(reward[loop] <= 0, kind="stable")]
