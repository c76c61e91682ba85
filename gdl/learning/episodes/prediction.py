"""Predicting a policy's values with a rule that was written for control.

The rule is run on the chain that the policy makes, where each state has one action. That action's value is the
state's, whether the rule looks to the best next action or to the one that is taken.
"""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

from gdl import analysis
from gdl.learning.result import Result
from gdl.model.arrays import Floats, starts_of
from gdl.model.mdp import Mdp
from gdl.model.views import ByChoice, ByPoint


def policy_of(mdp: Mdp, given: Any) -> Floats:
    """As `read_policy`, which does not know the word `optimal`."""
    if isinstance(given, str) and given == "optimal" and given not in mdp.policies:
        return np.asarray(analysis.optimal_values(mdp).policy)
    return analysis.read_policy(mdp, given)


def chain_of(mdp: Mdp, policy: Floats) -> Mdp:
    """A state's one lottery has the branches of all the choices that the policy may take there."""
    taken, shared = np.flatnonzero(policy > 0), np.arange(mdp.shared_lotteries)
    start, target, probability, reward = mdp.branches.rows(np.append(taken, mdp.row_count + shared))
    weights = np.append(policy[taken], np.ones(len(shared)))
    merged = np.bincount(mdp.choice_point[taken], minlength=len(mdp.states))[~mdp.is_terminal]
    return attrs.evolve(
        mdp,
        labels=("policy",),
        choice_start=starts_of(~mdp.is_terminal),
        choice_label=np.zeros(len(merged), np.int32),
        branch_start=start[starts_of(np.append(merged, np.ones_like(shared)))],
        branch_target=target,
        branch_probability=probability * np.repeat(weights, np.diff(start)),
        branch_reward=reward,
        policies={},
        build_exact=None,
    )


def as_prediction(result: Result, chain: Mdp, mdp: Mdp, policy: Floats) -> Result:
    """A result on the chain, in the terms of the model. States that the policy never reaches have no prediction."""
    reached = np.flatnonzero(analysis.reachable(chain) & ~chain.is_terminal)

    def by_state(numbers: Any, title: str = "", column: str = "") -> ByPoint:
        spread = np.zeros(len(mdp.states), numbers.dtype)
        spread[chain.choice_point] = numbers
        return ByPoint(mdp, spread, reached, title=title, column=column)

    def translated(entry: Any) -> Any:
        return by_state(entry.array, entry.title, entry.column) if isinstance(entry, ByChoice) else entry

    learnt = result.each_run["value"].mean(axis=0)
    extra = {key: translated(entry) for key, entry in result.extra.items()}
    each_run = {name: rows for name, rows in result.each_run.items() if name not in ("policy", "group")}
    result = attrs.evolve(result, policy=ByChoice(mdp, policy), groups=(), extra=extra, each_run=each_run)
    result = attrs.evolve(result, curves={name: curve for name, curve in result.curves.items() if name != "frequency"})
    if mdp.objective.average:  # `values` and `start_value` would be read as gains
        extra["relative_values"] = by_state(learnt, "relative value")
        del each_run["start_value"]
        return attrs.evolve(result, start_value=None)
    return attrs.evolve(result, values=by_state(learnt))
