"""The base of learners that act in an MDP."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, GdlError
from gdl.learning.episodes import mdp_loop
from gdl.learning.episodes.base import EpisodeLearner, Judge, Records
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.problems import BAD_RULE, HAS_HORIZON
from gdl.learning.episodes.rules import Rules, missing_rule, rule_of
from gdl.learning.episodes.sampling import shares
from gdl.learning.episodes.training import Loop
from gdl.learning.learner import Context
from gdl.learning.options import option
from gdl.learning.registry import find
from gdl.model.arrays import Floats
from gdl.model.mdp import Mdp
from gdl.model.views import ByChoice
from gdl.text import counted

SOLVER = "bellman"


@attrs.frozen(kw_only=True)
class MdpLearner(EpisodeLearner):
    """A rule that learns a `value` for each action. Its policy is greedy in those values.

    Its static methods are at least one of `update`, `update_on_policy` and `review`, and, if it likes, `choose`.
    """

    max_steps: int = option(
        1000, "Steps after which an episode is cut off; the cut is not taken for an end", low=1, high=1e7
    )
    accepts = Mdp
    memory = {"value": 0.0}
    _default_runs = 10
    _default_episodes = 10**4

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

    def _prepare(self, layout: Layout, rules: Callable[..., Rules]) -> tuple[Loop, Judge]:
        update = rule_of(self, "update", parameters := "actions, chosen, reward, next_actions, opt")
        on_policy = rule_of(self, "update_on_policy", "actions, chosen, reward, next_actions, next_chosen, opt")
        review = rule_of(self, "review", "actions, chosen, gain, opt")
        if not (update or on_policy or review):
            raise missing_rule(self, parameters)
        own = rules(
            "value",
            update=update or mdp_loop.no_update,
            update_on_policy=on_policy or mdp_loop.no_update_on_policy,
            review=review or mdp_loop.no_review,
            choose=rule_of(self, "choose", "actions, run, opt") or mdp_loop.mostly_greedy,
        )
        if not own.settings.keys() >= {"max_steps", "discount"}:
            message = f"`settings` of {type(self).__name__} leaves out `max_steps` or `discount`"
            raise BAD_RULE.error(None, message, "extend `super().settings(model)`")
        kernel, trails = mdp_loop.bound(layout.model, own), partial(mdp_loop.new_trails, self.max_steps * bool(review))
        world, opt = mdp_loop.world_of(layout.model), own.opt("max_steps", "discount")
        return Loop(kernel, own, world, trails, opt, self.max_steps), MdpJudge(layout.model, self.max_steps)


class MdpJudge:
    """Solves for the true value of each greedy policy, once however many runs share it."""

    def __init__(self, mdp: Mdp, max_steps: int) -> None:
        self._mdp, self._max_steps = mdp, max_steps
        self._solver, self._loose_bounds = find(SOLVER), list[float]()
        self._best = self._solved()
        self._known: dict[bytes, float] = {}
        self.steps = 1e5 + 100.0 * len(mdp.outcome_state)

    def policies(self, memory: Records, runs: Records) -> Floats:
        """Ties share the probability, so a state that was never visited is played at random."""
        values, starts = memory["value"], np.unique(self._mdp.choice_start)
        if not values.size:
            return np.zeros(values.shape)
        best = np.repeat(np.maximum.reduceat(values, starts[:-1], axis=1), np.diff(starts), axis=1)
        return shares(starts, (values == best).astype(float))

    def scores(self, memory: Records, runs: Records, policies: Floats, final: bool) -> dict[str, Floats]:
        values = np.array([self._value(policy) for policy in policies])
        with np.errstate(invalid="ignore"):
            gaps = np.where(values >= self._best, 0, self._best - values)
        return {"optimality_gap": gaps} | ({"start_value": values[:, None]} if final else {})

    def _value(self, policy: Floats) -> float:
        key = hashlib.sha256(policy.tobytes()).digest()
        if key not in self._known:
            try:
                self._known[key] = self._solved(policy=policy)
            except GdlError:  # at discount 1, a policy's total may be undefined
                self._known[key] = np.nan
        return self._known[key]

    def _solved(self, **options: Any) -> float:
        # Not through `gdl.run`, which would repeat the solver's warning for each policy.
        result = self._solver(**options).run(self._mdp, Context())
        if result.warnings:
            self._loose_bounds.append(result.error_bound)
        return float(result.entries()["start_value"][0])

    def notes(self, runs: Records) -> list[str]:
        notes = []
        if cut := runs["truncated"].sum():
            share = cut / runs["played"].sum()
            notes.append(f"{100 * share:.3g}% of the episodes were cut at {counted(self._max_steps, 'step')}.")
        if np.isnan(list(self._known.values())).any():
            notes.append("Some greedy policies have no defined total, and are left out of the means.")
        if self._loose_bounds:
            notes.append(f"Rounding may put the true values of the policies off by {max(self._loose_bounds):.2g}.")
        return notes
