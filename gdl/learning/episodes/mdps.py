"""The base of learners that act in an MDP."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import attrs

from gdl.diagnostics import Diagnostic
from gdl.learning.episodes import mdp_loop
from gdl.learning.episodes.base import EpisodeLearner
from gdl.learning.episodes.greedy import mostly_greedy
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.mdp_scores import MdpScorer, PredictionScorer, StochasticGameScorer
from gdl.learning.episodes.prediction import as_prediction, chain_of, policy_of
from gdl.learning.episodes.problems import BAD_RULE, HAS_HORIZON, NOTHING_TO_PREDICT
from gdl.learning.episodes.rules import Rules, missing_rule, rule_of
from gdl.learning.episodes.signatures import MDP_RULES
from gdl.learning.episodes.study import Records, Scorer
from gdl.learning.episodes.training import Loop
from gdl.learning.episodes.worlds import record_order, world_of
from gdl.learning.learner import Context
from gdl.learning.options import option
from gdl.learning.result import Result
from gdl.model.markov import MarkovModel
from gdl.model.stochastic import StochasticGame
from gdl.model.views import ByChoice


@attrs.frozen(kw_only=True)
class MdpLearner(EpisodeLearner):
    """A rule that learns a `value` for each action. Its policy is greedy in those values.

    Its static methods are at least one of `update`, `update_on_policy` and `review`, and, if it likes, `choose`.
    In a stochastic game each player learns by it independently, with a memory of their own.
    """

    max_steps: int = option(
        1000, "Steps after which an episode is cut off; the cut is not taken for an end", low=1, high=1e7
    )
    policy: Any = option(None, "A policy to follow and predict the values of: its name, `optimal` or `uniform`")
    accepts = MarkovModel
    amounts = ("action_values", "relative_values", "episode_return")
    memory = {"value": 0.0}
    _default_runs = 10
    _signatures = MDP_RULES

    @property
    def _predicts(self) -> bool:
        """A subclass may have an option `policy` that means something else."""
        meaning, own = (attrs.fields(kind).policy.metadata for kind in (MdpLearner, type(self)))
        return self.policy is not None and own == meaning

    def check(self, model: Any) -> Iterator[Diagnostic]:
        if model.horizon is not None:
            message = "it learns one policy for all stages, but with a horizon the best action depends on the stage"
            fix = "take out `horizon`, and give the states an argument that counts the steps; or solve it exactly"
            yield HAS_HORIZON.at(model.span, message, fix)
        if self._predicts and isinstance(model, StochasticGame):
            message = "it predicts a policy's values only in an MDP"
            fix = "leave out `policy`; `--fix POLICY` has some players follow it while the others learn"
            yield NOTHING_TO_PREDICT.at(model.span, message, fix)
        yield from super().check(model)

    def settings(self, model: Any) -> Mapping[str, Any]:
        return {"epsilon": 0.1, "discount": float(model.discount), **super().settings(model)}

    def report(self, layout: Layout, memory: Records) -> Mapping[str, Any]:
        if self._predicts:  # they are then the result's `values`
            return {}
        return {"action_values": ByChoice(layout.model, memory["value"].mean(axis=0), title="action values")}

    def run(self, model: Any, context: Context) -> Result:
        if not self._predicts:
            return super().run(model, context)
        policy = policy_of(model, self.policy)
        chain = chain_of(model, policy)
        return as_prediction(super().run(chain, context), chain, model, policy)

    def _typical_steps(self, model: MarkovModel, loop: Loop) -> float:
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
            choose=rule_of(self, "choose") or mostly_greedy,
        )
        if not own.settings.keys() >= {"max_steps", "discount"}:
            message = f"`settings` of {type(self).__name__} leaves out `max_steps` or `discount`"
            raise BAD_RULE.error(None, message, "extend `super().settings(model)`")
        model, opt, world = layout.model, own.opt("max_steps", "discount"), world_of(layout.model)
        loop = Loop(
            mdp_loop.bound(world, own),
            own,
            world,
            mdp_loop.RUN,
            partial(mdp_loop.new_scratch, world.players, self.max_steps if review else 0, opt),
            opt,
            self.max_steps,
            seats=world.players,
            order=record_order(model),
            totals=mdp_loop.TOTALS,
        )
        if isinstance(model, StochasticGame):
            return loop, StochasticGameScorer(model, self.max_steps)
        return loop, (PredictionScorer if self._predicts else MdpScorer)(model, self.max_steps)
