"""Double Q-learning: one table picks the best next action, and the other values it."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

import gdl
from gdl_control.control import Control, step_size


def value_of_best(actions: Any, picker: int, run: Any) -> float:
    """What the other table makes of the action that `picker` likes best. Ties are broken at random."""
    best, value, ties = -np.inf, 0.0, 0
    for action in actions:
        if action.tables[picker] > best:
            best, value, ties = action.tables[picker], action.tables[1 - picker], 1
        elif action.tables[picker] == best:
            ties += 1
            if gdl.uniform(run) * ties < 1:
                value = action.tables[1 - picker]
    return value


@attrs.frozen(kw_only=True)
class DoubleQ(Control):
    """Q-learning with two tables, so that the best of many noisy values is not overrated."""

    source = "H. van Hasselt, Double Q-learning (2010)"

    def initial_memory(self, layout: gdl.Layout) -> Mapping[str, ArrayLike]:
        return {**super().initial_memory(layout), "tables": np.full((layout.size, 2), self.first_value(layout.model))}

    @staticmethod
    def update(actions: Any, chosen: int, reward: float, next_actions: Any, opt: Any, run: Any) -> None:
        action, table = actions[chosen], int(gdl.uniform(run) < 0.5)
        target = reward + opt.discount * value_of_best(next_actions, table, run)
        action.tables[table] += step_size(action.count, opt) * (target - action.tables[table])
        action.value = (action.tables[0] + action.tables[1]) / 2
        action.count += 1
