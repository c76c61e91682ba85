"""Regret matching."""

import math
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_reinforcement.frequencies import Frequencies, count_reply
from gdl_reinforcement.units import rounding


@attrs.frozen
class RegretMatching(Frequencies):
    """Plays each action in proportion to how much more it would have paid so far, and evenly if none would have."""

    source = "S. Hart and A. Mas-Colell, A simple adaptive procedure leading to correlated equilibrium (2000)"
    titles = {"mean_regret": "largest regret per visit"}
    memory = {"weight": 1.0, "regret": 0.0, **Frequencies.memory}

    def settings(self, model: gdl.GameTree) -> Mapping[str, Any]:
        return {**super().settings(model), "rounding": rounding(model)}

    def measure(self, layout: gdl.Layout, memory: Any) -> Mapping[str, Any]:
        visits = memory["visits"][:, layout.start[layout.menu]]
        return {"mean_regret": (memory["regret"] / np.maximum(visits, 1)).max(axis=1, initial=0)}

    @staticmethod
    def update(actions: Any, chosen: int, payoff: float, opt: Any, forgone: Any) -> None:
        count_reply(actions, chosen)
        regrets, least = False, opt.rounding * actions[0].visits
        for position, action in enumerate(actions):
            if not math.isnan(forgone[position]):
                action.regret += forgone[position] - payoff
            action.weight = action.regret if action.regret > least else 0.0
            regrets |= action.regret > least
        if not regrets:
            for action in actions:
                action.weight = 1.0
