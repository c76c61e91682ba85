"""Experience-weighted attraction."""

import math
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_reinforcement.units import payoff_range

PRECISION = 10
"""By default, over the range of payoffs."""
NEVER_PLAYED = gdl.Problem("EWA001", "never-played", "A logit choice cannot start with a probability of 0.")


@attrs.frozen
class Ewa(gdl.ActionLearner):
    """Experience-weighted attraction: a logit choice by past payoffs, received and forgone.

    N′ = rho·N + 1 and A′ = (phi·N·A + w·payoff) / N′, where w is 1 for the chosen action and delta for the others.
    """

    source = "C. Camerer and T.-H. Ho, Experience-weighted attraction learning in normal form games (1999)"
    phi: float = gdl.option(0.9, "Share of past attractions that is kept", low=0, high=1, fitted=True)
    rho: float = gdl.option(0.9, "Share of past experience that is kept", low=0, high=1, fitted=True)
    delta: float = gdl.option(0.5, "Weight of a forgone payoff", low=0, high=1, fitted=True)
    precision: float | None = gdl.option(
        None, "Of the logit choice; by default, 10 over the range of payoffs", low=0, fitted=True, unit="1/payoff"
    )
    experience: float = gdl.option(1.0, "How many rounds the first attractions count for", low=0)
    initial: Any = gdl.option(None, "A policy that first play follows; by default, attractions start at 0")
    memory = {"log_weight": 0.0, "experience": 0.0}  # the log weight is precision × attraction

    def initial_memory(self, layout: gdl.Layout) -> Mapping[str, Any]:
        if self.initial is None:
            return {"log_weight": 0.0, "experience": self.experience}
        shares = layout.shares(self.initial)
        for record in np.flatnonzero(shares == 0).tolist():
            message = f"`initial` never plays `{layout.name(record)}` {layout.describe(layout.menu[record])}"
            raise NEVER_PLAYED.error(None, message, "give every action a share above 0, as a logit choice does")
        return {"log_weight": np.log(shares), "experience": self.experience}

    def settings(self, model: gdl.GameTree) -> Mapping[str, Any]:
        precision = PRECISION / payoff_range(model) if self.precision is None else self.precision
        return {**super().settings(model), "precision": precision}

    def notes(self, layout: gdl.Layout) -> list[str]:
        precision = gdl.show_number(self.settings(layout.model)["precision"])
        return [f"precision: {precision}"] if self.precision is None else []

    @staticmethod
    def update(actions: Any, chosen: int, payoff: float, opt: Any, forgone: Any) -> None:
        before = actions[0].experience
        after = opt.rho * before + 1
        kept, scale = opt.phi * before / after, opt.precision / after
        for position, action in enumerate(actions):
            paid = payoff if position == chosen else opt.delta * forgone[position]
            action.log_weight = kept * action.log_weight + (0.0 if math.isnan(paid) else scale * paid)
            action.experience = after
