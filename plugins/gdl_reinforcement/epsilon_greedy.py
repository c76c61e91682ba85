"""The valuation rule: mostly play what has paid best."""

import math
from typing import Any

import attrs

import gdl
from gdl_reinforcement.averages import Averaging


@attrs.frozen
class EpsilonGreedy(Averaging):
    """Plays the action with the best average payoff, or with probability epsilon any action.

    An untried action counts as the best, and tied actions are equally likely.
    """

    source = "P. Jehiel and D. Samet, Learning to play games in extensive form by valuation (2005)"
    epsilon: float = gdl.option(0.1, "Probability of a uniformly random action", low=0, high=1, fitted=True)
    memory = {"weight": 1.0, "value": math.inf, "total": 0.0, "count": 0.0}

    @staticmethod
    def update(actions: Any, chosen: int, payoff: float, opt: Any) -> None:
        used = actions[chosen]
        used.count += 1
        used.total += payoff
        # A running mean stays exactly at a constant payoff, so that ties stay ties.
        used.value = payoff if used.count == 1 else used.value + (payoff - used.value) / used.count
        best, ties = gdl.best_value(actions), 0
        for action in actions:
            ties += action.value == best
        for action in actions:
            action.weight = opt.epsilon * ties + (1 - opt.epsilon) * len(actions) * (action.value == best)
