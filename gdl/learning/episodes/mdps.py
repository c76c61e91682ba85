"""The base of learners that act in an MDP."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import attrs

from gdl.diagnostics import Diagnostic, usage_error
from gdl.learning.episodes import mdp_loop
from gdl.learning.episodes.base import EpisodeLearner, first_seats, seat_record
from gdl.learning.episodes.dispatch import RULE, joint_opt, joint_rules
from gdl.learning.episodes.greedy import mostly_greedy
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.mdp_scores import MdpScorer, PredictionScorer, StochasticGameScorer
from gdl.learning.episodes.minds import Mind
from gdl.learning.episodes.prediction import as_prediction, chain_of, policy_of
from gdl.learning.episodes.problems import BAD_RULE, HAS_HORIZON, NOTHING_TO_PREDICT
from gdl.learning.episodes.room import Part, Room
from gdl.learning.episodes.rules import Rules, missing_rule, rule_of
from gdl.learning.episodes.setups import Setup
from gdl.learning.episodes.signatures import MDP_RULES
from gdl.learning.episodes.study import Records, Scorer
from gdl.learning.episodes.training import Loop
from gdl.learning.episodes.watching import Watcher
from gdl.learning.episodes.worlds import record_order, world_of
from gdl.learning.learner import Context
from gdl.learning.lineup import Role
from gdl.learning.options import option
from gdl.learning.result import Result
from gdl.model.markov import MarkovModel
from gdl.model.stochastic import StochasticGame
from gdl.model.views import ByChoice

FOR_LOOP = "max_steps", "discount"
"""The settings that the loop itself reads."""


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

    def honours(self, model: Any) -> Collection[str]:
        return ("every",)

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

    def _rules(self, rules: Callable[..., Rules]) -> Rules:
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
        if not own.settings.keys() >= set(FOR_LOOP):
            message = f"`settings` of {type(self).__name__} leaves out `max_steps` or `discount`"
            raise BAD_RULE.error(None, message, "extend `super().settings(model)`")
        return own

    def _setup(self, roles: Sequence[Role], model: MarkovModel, context: Context) -> Setup:
        if len({role.learner.max_steps for role in roles}) > 1:
            raise usage_error("the players' rules differ in `max_steps`", "give -o max_steps=N, which holds for all")
        if len(roles) > 1:
            parts = [Part(each._mind(model, context.debug, players), players, 0) for _, each, players in roles]
            room = Room(model, parts)
            loop = self._loop(model, room.minds)
            seats = room.first_seats(seat_record(loop.run.descr + RULE, room.minds, context))
            reader: Room | Mind = room
        else:
            reader = self._mind(model, context.debug)
            loop = self._loop(model, [reader])
            seats = first_seats(reader, loop, context)
        return Setup(
            model=model,
            loop=loop,
            scorer=self._scorer(model),
            reader=reader,
            first=reader.first,
            seats=seats,
            watcher=Watcher(model),
            default_runs=self._default_runs,
            # Episodes that can end mostly do so long before the cut.
            typical_steps=loop.steps / 10 if model.is_terminal.any() else loop.steps,
        )

    def _loop(self, model: MarkovModel, minds: Sequence[Mind]) -> Loop:
        every, world = [mind.rules for mind in minds], world_of(model)
        opts = [rules.opt(*FOR_LOOP) for rules in every]
        opt = joint_opt(opts, *FOR_LOOP) if len(opts) > 1 else opts[0]
        reviews = any(rules.functions["review"] is not mdp_loop.no_review for rules in every)
        return Loop(
            mdp_loop.bound(world, *every),
            joint_rules(every),
            world,
            mdp_loop.RUN,
            partial(mdp_loop.new_scratch, world.players, self.max_steps if reviews else 0, opt),
            opt,
            self.max_steps,
            seats=world.players,
            order=record_order(model),
            totals=mdp_loop.TOTALS,
        )

    def _scorer(self, model: Any) -> Scorer:
        if isinstance(model, StochasticGame):
            return StochasticGameScorer(model, self.max_steps)
        return (PredictionScorer if self._predicts else MdpScorer)(model, self.max_steps)
