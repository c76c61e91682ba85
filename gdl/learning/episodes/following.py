"""Episodes of an MDP under a fixed policy. Each is one run of the shared loop, with nothing to learn."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gdl.learning.episodes import mdp_loop
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.sampling import cumulative
from gdl.learning.episodes.signatures import MDP_RULES
from gdl.learning.episodes.streams import new_runs
from gdl.learning.learner import Context
from gdl.model.arrays import Bools, Floats, Ints
from gdl.model.mdp import Mdp

LARGEST_BATCH = 1 << 16
PLAIN_STEPS = 10_000
"""Up to this many steps take less time in plain Python than loading the compiled loop does."""
_NO_MEMORY = np.zeros(0, [("value", float)])
_NO_BUDGET = 1 << 62


class Episodes(NamedTuple):
    """A batch of episodes, with an entry for each in every field."""

    returns: Floats
    """The discounted sum of rewards. One that reaches the horizon also has its last state's final value."""
    lengths: Ints
    """The number of steps."""
    last_states: Ints
    """Where it ended or was cut."""
    trails: Any
    """Episodes × `traced` records of a `state`, the position `chosen` and the `reward`. Those past the end are 0."""


def follow(
    mdp: Mdp,
    policy: Floats,
    context: Context,
    *,
    episodes: int,
    steps: int,
    plan: Ints | None = None,
    stops: Bools | None = None,
    traced: int = 0,
) -> Iterator[Episodes]:
    """Sample episodes of at most `steps` steps, batch by batch. They depend on `context.seed`, and not on the threads.

    `policy` has a probability for each choice. `plan`, of stages × states, has a choice to take in its place, or -1.
    An episode ends at a terminal state, at the horizon, and at any state that `stops` marks.
    The first `traced` steps of each are recorded.
    """
    mdp = mdp.rounded()
    steps = min(steps, mdp.horizon or steps)
    fixed = mdp_loop.FixedPolicy(
        before=cumulative(mdp.choice_start, np.asarray(policy, float)),
        plan=np.zeros((0, 0), np.int32) if plan is None else np.ascontiguousarray(plan, np.int32),
        stops=mdp.is_terminal | (False if stops is None else stops),
    )
    settings = {"max_steps": steps, "discount": float(mdp.discount)}
    rules = Rules(mdp_loop.IDLE_RULES, MDP_RULES, settings, (), None, context.debug or episodes * steps <= PLAIN_STEPS)
    world, opt = mdp_loop.world_of(mdp, fixed), rules.opt(*settings)

    def arguments(runs: Any, trails: Any) -> tuple[Any, ...]:
        return world, _NO_MEMORY, runs, trails[: mdp_loop.MOST_LANES], context.stop, 1, _NO_BUDGET, opt

    sample = arguments(np.zeros(1, mdp_loop.RUN), mdp_loop.new_trails(0))
    play = rules.runnable(mdp_loop.bound(mdp, rules, follows=True), sample)
    # The loop keeps a trail for each lane, so a traced batch must fit in the lanes.
    size = mdp_loop.MOST_LANES if traced else min(max(episodes // 64, 64), LARGEST_BATCH)
    for first in range(0, episodes, size):
        runs = new_runs(context.seed, min(size, episodes - first), mdp_loop.RUN, first)
        trails = np.zeros((len(runs), traced), mdp_loop.STEP)
        pieces = min(context.jobs, len(runs))
        blocks = zip(np.array_split(runs, pieces), np.array_split(trails, pieces), strict=True)
        context.map(lambda block: play(*arguments(*block)), blocks, meanwhile=lambda: None)
        yield Episodes(_returns(mdp, runs), runs["steps"].copy(), runs["state"].astype(np.int64), trails)


def _returns(mdp: Mdp, runs: Any) -> Floats:
    returns: Floats = runs["earned"].copy()
    if mdp.objective.final_values is not None:
        reached = runs["steps"] == mdp.horizon
        returns[reached] += runs["discount"][reached] * mdp.objective.final_values[runs["state"][reached]]
    return returns
