"""The learner `occupancy`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

import gdl
from gdl import analysis
from gdl_bellman.comparing import OPTIMAL, policies_in
from gdl_bellman.methods import Fastest
from gdl_bellman.problems import FEW_DIGITS

TRUSTED = 1e-6


@attrs.frozen
class Occupancy(gdl.Learner):
    """Find how often each state of an MDP is visited under a policy, and its long-run share of the time."""

    accepts = gdl.Mdp
    criteria = (*gdl.Learner.criteria, "final", "average")
    amounts = ()
    source = "Puterman, Markov Decision Processes (1994), section 6.9 and appendix A"
    exact = True

    policy: Any = gdl.option(None, "The policy to follow, in place of the optimum: its name, or `uniform`")

    def check(self, model: gdl.Mdp) -> Iterator[gdl.Diagnostic]:
        return analysis.horizon_refusals(model)

    def run(self, model: gdl.Mdp, context: gdl.Context) -> gdl.Result:
        work = analysis.Work(context, context.progress)
        policy, *others = policies_in(model, OPTIMAL if self.policy is None else self.policy).values()
        if others:
            raise analysis.BAD_POLICY.error(None, "occupancy follows one policy", "name just one")
        if policy is None or self.policy is None:
            policy = analysis.optimal_values(model, method=Fastest(), work=work)
        found = analysis.state_occupancy(model, policy, work=work)
        weights = policy.policy if isinstance(policy, analysis.Solution) else analysis.read_policy(model, policy)
        last_title = "long-run share" if found.stages is None else "at the horizon"
        extra: dict[str, Any] = {
            "visits": gdl.ByPoint(model, found.visits, title="visits", column="visits"),
            "long_run": gdl.ByPoint(model, found.long_run, title=last_title, column="long_run"),
        }
        notes, points = [], None
        if found.stages is not None:
            stages = [gdl.ByPoint(model, row, np.flatnonzero(row), column="probability") for row in found.stages]
            extra["distribution_by_stage"] = gdl.ByStage("distribution", stages)
            notes.append("The policy is stage 0's.")
            points = stages[0].points
        message = f"rounding may have put these off by about {found.doubt:.1g} of their sum"
        return gdl.Result(
            policy=gdl.ByChoice(model, weights, points),
            extra=extra,
            notes=notes,
            warnings=(FEW_DIGITS.at(None, message, "use --exact"),) if found.doubt > TRUSTED else (),
        )
