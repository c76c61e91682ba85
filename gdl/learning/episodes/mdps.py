"""The base of learners that act in an MDP."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, ClassVar

import attrs
import numpy as np

from gdl import analysis
from gdl.diagnostics import Diagnostic, GdlError
from gdl.learning.episodes import mdp_loop
from gdl.learning.episodes.base import EpisodeLearner
from gdl.learning.episodes.curves import estimate
from gdl.learning.episodes.groups import APART
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.problems import BAD_RULE, HAS_HORIZON
from gdl.learning.episodes.rules import Rules, missing_rule, rule_of
from gdl.learning.episodes.sampling import shares
from gdl.learning.episodes.signatures import MDP_RULES
from gdl.learning.episodes.study import Records, Samples, Scorer
from gdl.learning.episodes.training import Loop
from gdl.learning.options import option
from gdl.model.arrays import Bools, Floats
from gdl.model.mdp import Mdp
from gdl.model.views import ByChoice
from gdl.text import counted

VALUES_APART = 0.1
"""Runs can be in different groups if their values differ by this share of the largest."""


@attrs.frozen(kw_only=True)
class MdpLearner(EpisodeLearner):
    """A rule that learns a `value` for each action. Its policy is greedy in those values.

    Its static methods are at least one of `update`, `update_on_policy` and `review`, and, if it likes, `choose`.
    """

    max_steps: int = option(
        1000, "Steps after which an episode is cut off; the cut is not taken for an end", low=1, high=1e7
    )
    accepts = Mdp
    amounts = ("action_values", "episode_return")
    memory = {"value": 0.0}
    _default_runs = 10
    _signatures = MDP_RULES

    def check(self, model: Mdp) -> Iterator[Diagnostic]:
        if model.horizon is not None:
            message = "it learns one policy for all stages, but with a horizon the best action depends on the stage"
            fix = "take out `horizon`, and give the states an argument that counts the steps; or solve it exactly"
            yield HAS_HORIZON.at(model.span, message, fix)
        yield from super().check(model)

    def settings(self, model: Mdp) -> Mapping[str, Any]:
        return {"epsilon": 0.1, "discount": float(model.discount), **super().settings(model)}

    def report(self, layout: Layout, memory: Records) -> Mapping[str, Any]:
        return {"action_values": ByChoice(layout.model, memory["value"].mean(axis=0), title="action values")}

    def _typical_steps(self, model: Mdp, loop: Loop) -> float:
        """Episodes that can end mostly do so long before the cut."""
        return loop.steps / 10 if model.is_terminal.any() else loop.steps

    def _prepare(self, layout: Layout, rules: Callable[..., Rules]) -> tuple[Loop, Scorer]:
        update, on_policy, review = (rule_of(self, name) for name in ("update", "update_on_policy", "review"))
        if not (update or on_policy or review):
            raise missing_rule(self)
        own = rules(
            "value",
            update=update or mdp_loop.no_update,
            update_on_policy=on_policy or mdp_loop.no_update_on_policy,
            review=review or mdp_loop.no_review,
            choose=rule_of(self, "choose") or mdp_loop.mostly_greedy,
        )
        if not own.settings.keys() >= {"max_steps", "discount"}:
            message = f"`settings` of {type(self).__name__} leaves out `max_steps` or `discount`"
            raise BAD_RULE.error(None, message, "extend `super().settings(model)`")
        mdp, opt = layout.model, own.opt("max_steps", "discount")
        trails = partial(mdp_loop.new_trails, self.max_steps if review else 0)
        loop = Loop(mdp_loop.bound(mdp, own), own, mdp_loop.world_of(mdp), mdp_loop.RUN, trails, opt, self.max_steps)
        return loop, MdpScorer(mdp, self.max_steps)


class MdpScorer:
    """Solves for the true value of each greedy policy, once however many runs share it."""

    allowance: ClassVar[float] = 5e8
    tolerance: ClassVar[float] = 1e-9

    def __init__(self, mdp: Mdp, max_steps: int) -> None:
        self._mdp, self._max_steps = mdp, max_steps
        self._known: dict[bytes, tuple[float, float]] = {}
        self._loose_bounds: list[float] = []
        self._waits = _free_waits(mdp)
        self._best, self._best_error = self._start_value(analysis.optimal_values(mdp))

    def steps(self, runs: int) -> float:
        policies = min(runs, 2.0 ** min(len(self._mdp.choice_label), 64))
        return 100.0 * runs + policies * (2e4 + 20 * len(self._mdp.branch_target))

    def policies(self, memory: Records, runs: Records) -> Floats:
        """Ties share the probability, so a state that was never visited is played at random."""
        values, starts = memory["value"], np.unique(self._mdp.choice_start)
        if not values.size:
            return np.zeros(values.shape)
        # To wait for free is truly as good as the best action, if only once. A policy that did would earn nothing.
        values = np.where(self._waits, 0, values)
        best = np.repeat(np.maximum.reduceat(values, starts[:-1], axis=1), np.diff(starts), axis=1)
        return shares(starts, (values == best).astype(float))

    def scores(self, memory: Records, runs: Records, policies: Floats, final: bool) -> Samples:
        values, errors = np.array([self._value(policy) for policy in policies]).T
        with np.errstate(invalid="ignore"):
            is_optimal = values + errors >= self._best - self._best_error
            scores = {"optimality_gap": np.where(is_optimal, 0, self._best - values)}
        if self._mdp.objective.is_total:
            scores["looping"] = 1.0 - np.isfinite(values)
        return scores | ({"start_value": values[:, None]} if final else {})

    def _value(self, policy: Floats) -> tuple[float, float]:
        key = hashlib.sha256(policy.tobytes()).digest()
        if key not in self._known:
            try:
                self._known[key] = self._start_value(analysis.policy_values(self._mdp, policy))
            except GdlError:  # at discount 1, a policy's total may be undefined
                self._known[key] = np.nan, 0
        return self._known[key]

    def _start_value(self, solution: Any) -> tuple[float, float]:
        """With the bound on its error."""
        if not solution.meets_tolerance:
            self._loose_bounds.append(solution.error_bound)
        return float(solution.start_value), float(solution.error_bound) if solution.meets_tolerance else 0.0

    def by_point(self, policies: Floats) -> Iterator[tuple[str, str, Floats]]:
        return iter(())

    def estimates(self, samples: Samples) -> dict[str, dict[str, Any]]:
        """One run with no finite value would hide all the others, so those are only counted, unless all are so."""
        ending = np.equal(samples.get("looping", 0), 0)
        values = ("optimality_gap", "start_value") if "looping" in samples and ending.any() else ()
        return {name: estimate(rows[ending] if name in values else rows) for name, rows in samples.items()}

    def places(self, policies: Floats, start_values: Floats) -> Floats:
        """Runs that earn the same belong together, however they break ties."""
        values = np.append(start_values, self._best)
        scale = abs(values[np.isfinite(values)]).max(initial=0) or 1
        shares_of_scale = np.nan_to_num(start_values / scale, nan=-3, posinf=2, neginf=-2)
        return np.asarray(shares_of_scale * APART / VALUES_APART)

    def notes(self, runs: Records) -> list[str]:
        notes = []
        if cut := runs["truncated"].sum():
            share = cut / runs["played"].sum()
            notes.append(f"{100 * share:.3g}% of the episodes were cut at {counted(self._max_steps, 'step')}.")
        if not all(np.isfinite(value) for value, _ in self._known.values()):
            notes.append("`looping` is the share of runs whose greedy policy may loop for ever, with no finite total.")
            notes.append("The start value and the gap are of the other runs, if there are any.")
        if self._loose_bounds:
            notes.append(f"Rounding may put the true values of the policies off by {max(self._loose_bounds):.2g}.")
        return notes


def _free_waits(mdp: Mdp) -> Bools:
    """The choices that surely stay in their state, with no reward and no discount."""
    first, last = mdp.branch_start[: len(mdp.choice_label)], mdp.branch_start[1 : len(mdp.choice_label) + 1] - 1
    stays = (first == last) & (mdp.branch_target[first] == mdp.choice_point)
    return np.asarray(stays & (mdp.branch_reward[first] == 0) & mdp.objective.is_total)
