"""Fictitious play, in terms of the payoffs that past play would have brought."""

import math
from collections.abc import Mapping
from typing import Any

import attrs

import gdl
from gdl_reinforcement.frequencies import Frequencies, count_reply
from gdl_reinforcement.streaks import matrices_of, play_streaks
from gdl_reinforcement.units import rounding


@attrs.frozen
class FictitiousPlay(Frequencies):
    """Plays a best reply, or a logit one, to the discounted mean of each action's payoffs, received and forgone.

    Tied actions are equally likely, and one with no known payoff yet ties with the best.
    """

    source = "G. W. Brown, Iterative solution of games by fictitious play (1951)"
    discount: float = gdl.option(1.0, "Weight of a payoff against the next one", low=0, high=1, fitted=True)
    precision: float | None = gdl.option(
        None, "Of a logit reply; by default, the reply is a best one", low=0, fitted=True, unit="1/payoff"
    )
    memory = {"log_weight": 0.0, "total": 0.0, "count": 0.0, **Frequencies.memory}

    def settings(self, model: gdl.GameTree) -> Mapping[str, Any]:
        if self.precision is not None:
            return {**super().settings(model), "rounding": 0.0}
        return {**super().settings(model), "precision": math.inf, "rounding": rounding(model)}

    def workspace(self, tree: gdl.PlayTree) -> Any:
        return matrices_of(tree)

    leap = staticmethod(play_streaks)

    @staticmethod
    def update(actions: Any, chosen: int, payoff: float, opt: Any, forgone: Any) -> None:
        count_reply(actions, chosen)
        best = -math.inf
        for position, action in enumerate(actions):
            if not math.isnan(forgone[position]):
                action.total = opt.discount * action.total + forgone[position]
                action.count = opt.discount * action.count + 1
            action.log_weight = mean = action.total / action.count
            if mean > best:
                best = mean
        tied = best - opt.rounding
        for action in actions:
            action.log_weight = opt.precision * (action.log_weight - best) if action.log_weight < tied else 0.0
