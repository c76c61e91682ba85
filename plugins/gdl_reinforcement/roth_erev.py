"""Proportional reinforcement with forgetting and experimentation."""

from typing import Any

import attrs

import gdl

FAINT = 1e-150
FLOOR = 1e-300


@attrs.frozen
class RothErev(gdl.Reinforcement, gdl.ActionLearner):
    """Proportional reinforcement whose past fades, and which shares each payoff with the other actions."""

    source = "I. Erev and A. E. Roth, Predicting how people play games (1998)"
    forgetting: float = gdl.option(0.01, "Share of each weight lost at a visit", low=0, high=1, fitted=True)
    experimentation: float = gdl.option(
        0.05, "Share of a payoff that goes to the other actions", low=0, high=1, fitted=True
    )

    @staticmethod
    def update(actions: Any, chosen: int, payoff: float, opt: Any) -> None:
        kept = 1 - opt.forgetting
        if payoff == 0:
            # Fading alone changes no probability, so it can stop before the weights underflow.
            largest = 0.0
            for action in actions:
                largest = max(largest, action.weight)
            if largest * kept < FAINT:
                return
        spilt = payoff * opt.experimentation if len(actions) > 1 else 0.0
        each = spilt / max(len(actions) - 1, 1)
        for position in range(len(actions)):
            weight = actions[position].weight * kept + (payoff - spilt if position == chosen else each)
            actions[position].weight = max(weight, FLOOR)
