"""Episodes under a fixed policy. In an MDP or a stochastic game, each is a run of the loop with nothing to learn."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gdl import analysis
from gdl.diagnostics import usage_error
from gdl.learning.episodes import mdp_loop
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.sampling import cumulative
from gdl.learning.episodes.signatures import MDP_RULES
from gdl.learning.episodes.streams import new_runs
from gdl.learning.episodes.watching import check_log, simulated_plays
from gdl.learning.episodes.worlds import FixedPolicy, record_order, world_of
from gdl.learning.learner import Context
from gdl.model.arrays import Bools, Floats, Ints
from gdl.model.game import GameTree
from gdl.model.markov import MarkovModel
from gdl.model.plays import Plays

LARGEST_BATCH = 1 << 16
PLAIN_STEPS = 10_000
"""Up to this many steps take less time in plain Python than loading the compiled loop does."""
_NO_MEMORY = np.zeros(0, [("value", float)])
_NO_BUDGET = 1 << 62


class Episodes(NamedTuple):
    """A batch of episodes, with an entry for each in every field.

    In a stochastic game, `returns` and `trails` have a last axis of players. Only a mover's `chosen` means anything.
    """

    returns: Floats
    """The discounted sum of rewards. One that reaches the horizon also has its last state's final value."""
    lengths: Ints
    """The number of steps."""
    last_states: Ints
    """Where it ended or was cut."""
    trails: Any
    """Episodes × `traced` records of a `state`, the position `chosen` and the `reward`. Those past the end are 0."""


def follow(
    mdp: MarkovModel,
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

    `policy` has a probability for each choice. `plan`, of stages × states, has a choice to take in its place, or -1;
    it is for an MDP only.
    An episode ends at a terminal state, at the horizon, and at any state that `stops` marks.
    The first `traced` steps of each are recorded.
    """
    mdp = mdp.rounded()
    steps = min(steps, mdp.horizon or steps)
    if plan is not None and mdp.players:
        raise usage_error("a plan has one choice in each state, so it is for an MDP", "leave it out")
    before, order = cumulative(mdp.choice_start, np.asarray(policy, float)), record_order(mdp)
    fixed = FixedPolicy(
        before=before if order is None else before[order],
        plan=np.zeros((0, 0), np.int32) if plan is None else np.ascontiguousarray(plan, np.int32),
        stops=mdp.is_terminal | (False if stops is None else stops),
    )
    settings = {"max_steps": steps, "discount": float(mdp.discount)}
    is_plain = context.debug or episodes * steps <= PLAIN_STEPS
    rules = Rules(mdp_loop.IDLE_RULES, MDP_RULES, settings, (), None, is_plain)
    world, opt, players = world_of(mdp, fixed), rules.opt(*settings), mdp.player_count
    idle = mdp_loop.new_scratch(players, 0, opt)

    def arguments(seats: Any, trails: Any) -> tuple[Any, ...]:
        scratch = idle._replace(trails=trails[: mdp_loop.MOST_LANES])
        return world, _NO_MEMORY, seats.reshape(-1), scratch, context.stop, 1, _NO_BUDGET, opt

    play = rules.runnable(mdp_loop.bound(world, rules), arguments(np.zeros(players, mdp_loop.RUN), idle.trails))
    # The loop keeps a trail for each lane, so a traced batch must fit in the lanes.
    size = mdp_loop.MOST_LANES if traced else min(max(episodes // 64, 64), LARGEST_BATCH)
    for first in range(0, episodes, size):
        count = min(size, episodes - first)
        seats = new_runs(context.seed, count * players, mdp_loop.RUN, first * players).reshape(count, players)
        trails = np.zeros((count, players, traced), mdp_loop.STEP)
        pieces = min(context.jobs, count)
        blocks = zip(np.array_split(seats, pieces), np.array_split(trails, pieces), strict=True)
        context.map(lambda block: play(*arguments(*block)), blocks, meanwhile=lambda: None)
        yield _episodes(mdp, seats, trails)


def _episodes(model: MarkovModel, seats: Any, trails: Any) -> Episodes:
    returns, lengths, last = seats["earned"].copy(), seats["steps"][:, 0].copy(), seats["state"][:, 0].astype(np.int64)
    if (final := model.objective.final_values) is not None:
        reached = lengths == model.horizon
        returns[reached] += seats["discount"][reached] * final.reshape(len(final), -1)[last[reached]]
    trails = trails[["state", "chosen", "reward"]].swapaxes(1, 2)
    if not model.players:
        returns, trails = returns[:, 0], trails[..., 0]
    return Episodes(returns, lengths, last, trails)


def follow_tree(game: GameTree, policy: Floats, context: Context, *, rounds: int) -> Iterator[Ints]:
    """Sample plays of a game tree, and yield the nodes at which they end, batch by batch.

    There is a play for each of the context's runs, for each round, and for each of its `subjects`, in that order.
    """
    if context.log:
        check_log(game, context.runs or 1, context.subjects or 1, rounds)
    reach = np.cumsum(analysis.node_reach(game, policy)[game.ends], dtype=float)
    random, plays = np.random.default_rng(context.seed), (context.runs or 1) * rounds * (context.subjects or 1)
    for first in range(0, plays, LARGEST_BATCH):
        marks = random.random(min(LARGEST_BATCH, plays - first))
        yield game.ends[np.searchsorted(reach / reach[-1], marks, "right")]


def as_plays(game: GameTree, ends: Ints, context: Context, *, rounds: int) -> Plays:
    """The ends from `follow_tree`, or the first of them, as plays by the context's subjects under its `matching`."""
    groups = context.subjects or 1
    played = len(ends) // groups
    within_role = np.tile(np.arange(groups)[:, None], (played, 1, len(game.players)))
    if context.matching == "random":
        within_role[..., 1:] = np.random.default_rng([context.seed, 1]).permuted(within_role[..., 1:], axis=1)
    session, round_ = np.divmod(np.arange(played).repeat(groups), rounds)
    return simulated_plays(game, groups, session, round_, ends[: len(session)], within_role.reshape(len(session), -1))
