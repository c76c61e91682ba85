"""What the learners share: the measure of a gain, and the keys that describe a policy."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

import gdl
from gdl_equilibrium.markov.parts import Array

Stages = list[gdl.analysis.Deviations]
ENDLESS = gdl.Problem("EQ040", "endless-play", "A stochastic game has no discount, and play need not end.")


def refusals(game: gdl.StochasticGame) -> Iterator[gdl.Diagnostic]:
    """A game from a file has passed the first check already, but one made from arrays has not."""
    if game.objective.is_total and (loop := gdl.analysis.endless_play(game)):
        yield ENDLESS.at(loop.span, loop.text, "give it a `discount` below 1, or a `horizon`", loop.notes)
    yield from gdl.analysis.horizon_refusals(gdl.analysis.joint_mdp(game))


def payoff_ranges(game: gdl.StochasticGame, stages: Stages) -> Array:
    """For each player, the range of a step's rewards, or the size of their values if many steps make that larger."""
    amounts = [game.row_reward, np.zeros((int(game.is_terminal.any()), len(game.players)))]
    amounts += [] if game.objective.final_values is None else [game.objective.final_values]
    ranges = np.ptp(np.concatenate(amounts).astype(float), axis=0)
    sizes = np.max([abs(stage.values).max(axis=0) for stage in stages], axis=0).astype(float)
    steps = game.horizon or (np.inf if game.discount == 1 else 1 / (1 - float(game.discount)))
    # A player with one payoff has no regret, whatever rounding makes of it.
    return np.where(ranges > 0, np.clip(sizes, ranges, steps * np.maximum(ranges, 1e-300)), np.inf)


def start_mean(game: gdl.StochasticGame, per_state: Array) -> Array:
    return np.asarray(game.start_probability @ per_state[game.start_state])


def as_numbers(game: gdl.StochasticGame, array: Array) -> Array:
    """In an exact game, whole numbers too are written as fractions."""
    return array + Fraction(0) if game.is_exact else array


def described(game: gdl.StochasticGame, stages: Stages, notes: list[str], **extra: Any) -> dict[str, Any]:
    """The arguments of a `gdl.Result`. With a horizon, the standard keys are stage 0's."""
    policies, values = [], []
    for stage in stages:
        points = np.flatnonzero(stage.possible[game.point_state])
        policies.append(gdl.ByChoice(game, as_numbers(game, stage.policy), points))
        values.append(gdl.ByState(game, as_numbers(game, stage.values), np.flatnonzero(stage.possible)))
    if game.objective.is_finite:
        extra |= {"policy_by_stage": gdl.ByStage("policy", policies), "values_by_stage": gdl.ByStage("values", values)}
        notes = [*notes, "Values and play are shown for stage 0."]
    return {
        "policy": policies[0],
        "values": values[0],
        "start_value": start_mean(game, stages[0].values),
        "q_values": gdl.ByChoice(game, as_numbers(game, stages[0].q_values), policies[0].points),
        "metrics": {"nash_conv": {"mean": start_mean(game, stages[0].gains).sum(), "se": 0}},
        "extra": extra,
        "notes": notes,
    }
