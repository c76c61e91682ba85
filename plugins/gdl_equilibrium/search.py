"""Candidates for an equilibrium of a tree, the cheapest first. None of them is checked here."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

import gdl
from gdl_equilibrium import one_shot
from gdl_equilibrium.action_values import ActionValues, Scaled, action_values, half_ranges, one_shot_shape
from gdl_equilibrium.finish import Profile, finish
from gdl_equilibrium.linear_program import minimax_policy
from gdl_equilibrium.logit import Logit, normalised
from gdl_equilibrium.paths import Array, follow

MOST_ACTIONS = 1000
"""Past this, a two-player constant-sum game needs only a Nash equilibrium."""
_FIRST_FINISH, _LAST_FINISH = np.log(20), np.log(1e30)
_BETWEEN_FINISHES = np.log(2.5)
_MOST_REPLIES = 30
_SMALL, _MEDIUM = 100, 300
_ROUNDS, _SHARPNESS = 300, 200


class Candidate(NamedTuple):
    profile: Profile
    settled: bool = True
    """False for one that is good only if nothing better turns up."""
    sequential: bool = True
    """Whether it is meant to be sequential, and not only a Nash equilibrium."""


def candidates(game: gdl.GameTree, context: gdl.Context, starts: int) -> Iterator[Candidate | None]:
    """None marks the end of each logit path."""
    if gdl.properties.perfect_information.holds(game):
        yield Candidate(Profile.of(gdl.analysis.subgame_perfect(game).policy))
    scaled, count = Scaled.of(game, half_ranges(game)), len(game.choice_label)
    if shape := one_shot_shape(game):
        tensors = [scaled.payoffs[game.ends, player].reshape(shape) for player in game.infoset_player]
        for policy in islice(one_shot.guesses(tensors, lambda: context.progress(0)), 4):
            yield Candidate(Profile.of(policy))
    if count > MOST_ACTIONS and len(game.players) == 2 and gdl.properties.constant_sum.holds(game):
        context.progress(0)
        if (minimax := minimax_policy(game, context)) is not None:
            yield Candidate(Profile.of(minimax), sequential=False)
    values = action_values(game, scaled)
    if count > _SMALL and not shape:
        yield from _best_replies(values, context.progress)
    random = np.random.default_rng(0)
    for start in range(starts):
        # A prior drawn at random breaks the symmetries and ties at which paths cross.
        log_prior = random.normal(size=count) if start else np.zeros(count)
        if count > _MEDIUM:
            log_prior = _fictitious_play(values, log_prior, context.progress)
        yield from _path(values, log_prior, context.progress)
        yield None


def _best_replies(values: ActionValues, progress: Callable[[float], None]) -> Iterator[Candidate]:
    """A pure equilibrium, if one comes of letting every mover reply best, again and again."""
    game = values.game
    policy, taken = game.uniform_policy(), game.choice_start[:-1]
    for _ in range(_MOST_REPLIES):
        progress(0)
        profile = Profile.of(policy)
        q = values(np.log(profile.weight), profile.order.astype(float)).q
        best = np.lexsort((-q, game.choice_point))[game.choice_start[:-1]]
        improves = q[best] > q[taken] + 1e-15
        if not improves.any() and (policy[taken] == 1).all():
            yield Candidate(profile)
            return
        taken = np.where(improves, best, taken)
        policy = np.bincount(taken, minlength=len(q)).astype(float)


def _fictitious_play(values: ActionValues, logs: Array, progress: Callable[[float], None]) -> Array:
    """The logs of a policy nearer to an equilibrium. In a large game, the path from uniform play winds for long."""
    game = values.game
    policy, orders = np.exp(normalised(game.choice_point, logs)), np.zeros(len(logs))
    for done in range(_ROUNDS):
        progress(0)
        q = values(np.log(policy), orders).q
        shortfalls = np.maximum.reduceat(q, game.choice_start[:-1])[game.choice_point] - q
        reply = np.exp(normalised(game.choice_point, -_SHARPNESS * shortfalls))
        policy += (reply - policy) * 2 / (done + 4)
    return np.log(policy)


def _path(values: ActionValues, log_prior: Array, progress: Callable[[float], None]) -> Iterator[Candidate]:
    """Try to finish each time that the precision has grown by some factor."""
    logit = Logit(values, log_prior)
    due, most_steps = _FIRST_FINISH, 500 + 5 * len(logit.start)
    for point in islice(follow(logit, logit.start, accuracy=1e-3, longest=1.5), most_steps):
        reached = point.position[-1]
        progress(min(max(reached, 0) / np.log(1e9), 0.99))
        if reached >= due and point.tangent[-1] > 0:
            yield Candidate(*finish(values, logit.logs(point), logit.decay(point)))
            due = reached + _BETWEEN_FINISHES
        if not -1e-3 < reached < _LAST_FINISH:
            return
