"""How well runs have learnt in an MDP or a stochastic game."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from gdl import analysis
from gdl.analysis import profiles
from gdl.diagnostics import GdlError
from gdl.learning.episodes.curves import close_checkpoints, estimate
from gdl.learning.episodes.groups import APART
from gdl.learning.episodes.sampling import shares
from gdl.learning.episodes.study import Records, Samples
from gdl.model.arrays import Bools, Floats
from gdl.model.markov import MarkovModel
from gdl.model.mdp import Mdp
from gdl.model.stochastic import StochasticGame
from gdl.text import counted

VALUES_APART = 0.1
"""Runs can be in different groups if their values differ by this share of the largest."""


class GreedyScorer(ABC):
    """Each run's policy is greedy in its values. It is scored once, however many runs share it."""

    allowance: ClassVar[float] = 5e8
    tolerance: ClassVar[float] = 1e-9

    def __init__(self, model: MarkovModel, max_steps: int) -> None:
        self._model, self._max_steps = model, max_steps
        self._menus = np.unique(model.choice_start)
        self._known: dict[bytes, Floats] = {}

    @abstractmethod
    def _score(self, policy: Floats) -> Floats: ...

    def _scored(self, policies: Floats) -> Floats:
        keys = [hashlib.sha256(policy.tobytes()).digest() for policy in policies]
        for key, policy in zip(keys, policies, strict=True):
            if key not in self._known:
                self._known[key] = self._score(policy)
        return np.array([self._known[key] for key in keys])

    def steps(self, runs: int) -> float:
        policies = min(runs, 2.0 ** min(len(self._model.choice_label), 64))
        return 100.0 * runs + policies * (2e4 + 20 * len(self._model.branch_target))

    def _values(self, memory: Records) -> Floats:
        values: Floats = memory["value"]
        return values

    def _best(self, values: Floats) -> Floats:
        """Runs × the points that have choices."""
        return np.maximum.reduceat(values, self._menus[:-1], axis=1) if values.size else values

    def policies(self, memory: Records, seats: Records) -> Floats:
        """Ties share the probability, so a state that was never visited is played at random."""
        values = self._values(memory)
        is_best = values == np.repeat(self._best(values), np.diff(self._menus), axis=1)
        return shares(self._menus, is_best.astype(float))

    def tracked_at(self, episodes: int, runs: int) -> list[int]:
        return close_checkpoints(episodes, self.allowance / (runs * (100 + 10 * len(self._model.choice_label))))

    def tracked(self, memory: Records, recent: Samples) -> Samples:
        episodes = recent["played"][:, 0]
        with np.errstate(invalid="ignore"):
            returns, steps = recent["earned_in_all"] / episodes[:, None], recent["steps"][:, 0] / episodes
        return {"episode_return": returns if self._model.players else returns[:, 0], "episode_steps": steps}

    def by_point(self, policies: Floats) -> Iterator[tuple[str, str, Floats]]:
        return iter(())

    def estimates(self, samples: Samples) -> dict[str, dict[str, Any]]:
        return {name: estimate(rows) for name, rows in samples.items()}

    def _places(self, start_values: Floats, least_scale: float) -> Floats:
        """Runs that earn the same belong together, however they break ties."""
        values = np.append(start_values, least_scale)
        scale = abs(values[np.isfinite(values)]).max(initial=0) or 1
        shares_of_scale = np.nan_to_num(start_values / scale, nan=-3, posinf=2, neginf=-2)
        return np.asarray(shares_of_scale * APART / VALUES_APART)

    def notes(self, runs: Records) -> list[str]:
        if not (cut := runs["truncated"].sum()):
            return []
        share = cut / runs["played"].sum()
        return [f"{100 * share:.3g}% of the episodes were cut at {counted(self._max_steps, 'step')}."]


class MdpScorer(GreedyScorer):
    """Compares the values, and the true worth of the greedy policy, with the optimum."""

    def __init__(self, mdp: Mdp, max_steps: int) -> None:
        super().__init__(mdp, max_steps)
        self._mdp, self._waits = mdp, _free_waits(mdp)
        self._loose_bounds: list[float] = []
        optimum = analysis.optimal_values(mdp)
        self._optimum, self._optimum_error = self._start_value(optimum)
        # Under `average` a rule learns each state's advantage over the others, and not its gain.
        truth = optimum.bias if mdp.objective.average else optimum.values
        truth = np.full(len(mdp.states), np.nan) if truth is None else truth
        compared = analysis.reachable(mdp) & np.isfinite(truth) & ~mdp.is_terminal
        self._compared, self._truth = compared[~mdp.is_terminal], truth[compared]

    def _values(self, memory: Records) -> Floats:
        """To wait for free is truly as good as the best action, if only once. A policy that did would earn nothing."""
        return np.where(self._waits, 0, memory["value"])

    def tracked(self, memory: Records, recent: Samples) -> Samples:
        samples = super().tracked(memory, recent)
        if len(self._truth):
            errors = self._best(memory["value"])[:, self._compared] - self._truth
            if self._mdp.objective.average:  # such values are defined up to a constant
                errors -= errors.mean(axis=1, keepdims=True)
            with np.errstate(over="ignore"):
                samples["rms_error"] = np.sqrt(np.mean(errors**2, axis=1))
        return samples

    def scores(self, memory: Records, seats: Records, policies: Floats, final: bool) -> Samples:
        values, errors = self._scored(policies).T
        with np.errstate(invalid="ignore"):
            is_optimal = values + errors >= self._optimum - self._optimum_error
            scores = {"optimality_gap": np.where(is_optimal, 0, self._optimum - values)}
        if self._mdp.objective.is_total:
            scores["looping"] = 1.0 - np.isfinite(values)
        return scores | ({"start_value": values[:, None]} if final else {})

    def _score(self, policy: Floats) -> Floats:
        try:
            return self._start_value(analysis.policy_values(self._mdp, policy))
        except GdlError:  # at discount 1, a policy's total may be undefined
            return np.array([np.nan, 0])

    def _start_value(self, solution: Any) -> Floats:
        """With the bound on its error."""
        if not solution.meets_tolerance:
            self._loose_bounds.append(solution.error_bound)
        return np.array([solution.start_value, solution.error_bound if solution.meets_tolerance else 0], float)

    def estimates(self, samples: Samples) -> dict[str, dict[str, Any]]:
        """One run with no finite value would hide all the others, so those are only counted, unless all are so."""
        ending = np.equal(samples.get("looping", 0), 0)
        for name in samples.keys() & {"optimality_gap", "start_value"} if "looping" in samples else ():
            is_counted = (ending | ~ending.any(axis=0)).T
            samples = samples | {name: np.where(is_counted, samples[name].T, np.nan).T}
        return super().estimates(samples)

    def places(self, policies: Floats, start_values: Floats) -> Floats:
        return self._places(start_values, self._optimum)

    def notes(self, runs: Records) -> list[str]:
        notes = super().notes(runs)
        if not all(np.isfinite(value) for value, _ in self._known.values()):
            notes.append("`looping` is the share of runs whose greedy policy may loop for ever, with no finite total.")
            notes.append("The start value and the gap are of the other runs, if there are any.")
        if self._loose_bounds:
            notes.append(f"Rounding may put the true values of the policies off by {max(self._loose_bounds):.2g}.")
        return notes


class PredictionScorer(MdpScorer):
    """For a chain, where there is nothing to choose. The start value is the one that the runs predict."""

    def steps(self, runs: int) -> float:
        return float(runs * (100 + len(self._mdp.states)))

    def scores(self, memory: Records, seats: Records, policies: Floats, final: bool) -> Samples:
        mdp = self._mdp
        at_start = np.bincount(mdp.start_state, mdp.start_probability, len(mdp.states))[mdp.choice_point]
        return {"start_value": (memory["value"] * at_start).sum(axis=1, keepdims=True)} if final else {}

    def places(self, policies: Floats, start_values: Floats) -> Floats:
        return np.zeros_like(start_values)


class StochasticGameScorer(GreedyScorer):
    """Solves for what each player earns if all play greedily, and for what they would gain by a best response."""

    def __init__(self, game: StochasticGame, max_steps: int) -> None:
        super().__init__(game, max_steps)
        self._game, self._largest_reward = game, float(abs(game.branch_reward).max(initial=0))

    def steps(self, runs: int) -> float:
        return 2 * self._game.player_count * super().steps(runs)

    def _score(self, policy: Floats) -> Floats:
        """Each player's payoff, and then `nash_conv`."""
        return np.append(profiles.expected_payoffs(self._game, policy), profiles.nash_conv(self._game, policy))

    def scores(self, memory: Records, seats: Records, policies: Floats, final: bool) -> Samples:
        scored = self._scored(policies)
        return {"nash_conv": scored[:, -1]} | ({"start_value": scored[:, :-1]} if final else {})

    def places(self, policies: Floats, start_values: Floats) -> Floats:
        return self._places(start_values, self._largest_reward)


def _free_waits(mdp: Mdp) -> Bools:
    """The choices that surely stay in their state, with no reward and no discount."""
    first, last = mdp.branch_start[: len(mdp.choice_label)], mdp.branch_start[1 : len(mdp.choice_label) + 1] - 1
    stays = (first == last) & (mdp.branch_target[first] == mdp.choice_point)
    return np.asarray(stays & (mdp.branch_reward[first] == 0) & mdp.objective.is_total)
