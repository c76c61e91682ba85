"""The learner `rollout`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

import gdl
from gdl import analysis
from gdl_bellman.arrays import Array
from gdl_bellman.comparing import OPTIMAL, policies_in
from gdl_bellman.sampling import SHOWN_STEPS, Sample, Sampler

CUT_SHORT = gdl.Problem(
    "BEL005", "cut-short", "Episodes were cut while they could still earn rewards.", severity="warning"
)

EPISODES = 1_000
FEW = 10
LISTED = 100_000
NEGLIGIBLE = 1e-9
"""A discounted episode is cut once its rewards count for less than this share."""
MOST_STEPS = 10_000_000
ENDLESS_STEPS = 1_000


def _as_given(policy: Any) -> Any:
    """Since its default is text, a dict or an array would be made text too."""
    return policy


@attrs.frozen
class Rollout(gdl.Learner):
    """Sample episodes of an MDP under a policy, and average their discounted returns."""

    accepts = gdl.Mdp
    source = "Sutton and Barto, Reinforcement Learning: An Introduction (2018), section 5.1"
    random = True

    policy: Any = gdl.option(OPTIMAL, "The policy to follow: its name, `optimal` or `uniform`", kind=_as_given)
    steps: int | str = gdl.option("auto", "The most steps in an episode", low=1, high=2**62, words=["auto"])

    def run(self, model: gdl.Mdp, context: gdl.Context) -> gdl.Result:
        weights, plan = self._behaviour(model)
        idle, endless = _fates(model, weights if plan is None else np.ones(len(weights)))
        cap = self.steps if isinstance(self.steps, int) else _enough_steps(model, endless)
        cap = cap if model.horizon is None else min(cap, model.horizon)
        episodes = (context.episodes or EPISODES) * (context.runs or 1)
        sample = Sampler(model, weights, plan, idle, cap).sample(episodes, context, traced=episodes <= FEW)
        matters = cap != model.horizon and model.discount**cap > NEGLIGIBLE
        extra: dict[str, Any] = {"unfinished": 0 if cap == model.horizon else sample.cut + sample.idle}
        if episodes <= LISTED:
            extra["returns"] = sample.each["return"]
        if episodes <= FEW:
            extra["steps"] = [list(_steps(model, trace)) for trace in sample.traces]
        return gdl.Result(
            start_value=[sample.returns.mean],
            metrics={"return": sample.returns.estimate(), "length": sample.lengths.estimate()},
            episodes=sample.returns.count,
            extra=extra,
            tables=list(_tables(extra.get("steps", []), sample)),
            notes=list(_notes(sample, cap, negligible=not matters and cap != model.horizon)),
            warnings=(_cut_short(sample, cap),) if matters and sample.cut else (),
            each_run=sample.each,
            interrupted=sample.returns.count < episodes,
        )

    def _behaviour(self, mdp: gdl.Mdp) -> tuple[Array, Array | None]:
        """A probability for each choice, and, if the policy changes with the stage, each stage's choices."""
        policy, *others = policies_in(mdp, self.policy).values()
        if others:
            raise analysis.BAD_POLICY.error(
                None, "rollout follows one policy", "name one, or compare them with `bellman`"
            )
        if policy is not None:
            return analysis.mdp_policy(mdp, policy), None
        best = analysis.optimal_values(mdp)
        return best.policy, best.stages.choices if best.stages else None


def _fates(mdp: gdl.Mdp, weights: Array) -> tuple[Array, bool]:
    """The states after which nothing more can happen, and whether an episode may be paid for ever."""
    if mdp.horizon is not None:
        return mdp.is_terminal, False
    used, paid = weights > 0, np.zeros(len(mdp.states), bool)
    paid[mdp.choice_point[used & analysis.paying_choices(mdp)]] = True
    idle = mdp.is_terminal | ~analysis.can_reach(mdp, paid | mdp.is_terminal, used)
    trapped = ~analysis.can_reach(mdp, idle, used)
    return idle, bool(trapped.any() and analysis.can_reach(mdp, trapped, used)[mdp.start_state].any())


def _enough_steps(mdp: gdl.Mdp, endless: bool) -> int:
    if mdp.horizon is not None:
        return mdp.horizon
    if mdp.discount == 1:
        return ENDLESS_STEPS if endless else MOST_STEPS
    return min(MOST_STEPS, 1 + int(math.log(NEGLIGIBLE) / math.log(mdp.discount)) if mdp.discount else 1)


def _steps(mdp: gdl.Mdp, trace: Array) -> Iterator[dict[str, Any]]:
    for choice, outcome in trace.tolist():
        yield {
            "state": mdp.states[mdp.choice_point[choice]],
            "action": mdp.action_name(choice),
            "reward": float(mdp.outcome_reward[outcome]),
            "next": mdp.states[mdp.outcome_state[outcome]],
        }


def _tables(episodes: list[list[dict[str, Any]]], sample: Sample) -> Iterator[gdl.Table]:
    for number, steps in enumerate(episodes):
        length, total = int(sample.each["length"][number]), gdl.show_number(sample.each["return"][number])
        rows: list[list[Any]] = [[at, *step.values()] for at, step in enumerate(steps[:SHOWN_STEPS])]
        if length > SHOWN_STEPS:
            rows.append(["…", f"{length - SHOWN_STEPS:,} more", "", "", ""])
        yield gdl.Table(["step", "state", "action", "reward", "next"], rows, f"episode {number + 1}: return {total}")


def _notes(sample: Sample, cap: int, negligible: bool) -> Iterator[str]:
    of_all = f"of the {sample.returns.count:,} episodes"
    if sample.idle:
        yield f"{sample.idle:,} {of_all} never end. Each was stopped once it could earn nothing more."
    if sample.cut and negligible:
        yield f"{sample.cut:,} {of_all} were cut at step {cap:,}, past which the discount leaves next to nothing."


def _cut_short(sample: Sample, cap: int) -> gdl.Diagnostic:
    message = (
        f"{sample.cut:,} of the {sample.returns.count:,} episodes had not ended at step {cap:,}, "
        "so the mean is only of the rewards until then"
    )
    return CUT_SHORT.at(None, message, "raise `-o steps`, or get the whole value from `bellman`")
