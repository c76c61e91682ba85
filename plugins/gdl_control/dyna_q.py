"""Dyna-Q: Q-learning that also plans, by replaying steps from a model that it has learnt."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

import gdl
from gdl_control.control import Control, step_halving_option, step_option, step_size

# Outcomes kept for each action. With only the last, one that leads far away would stay, and be replayed, for longer.
KEPT = 8


def replay(action: Any, outcome: int, memory: Any, start: Any, opt: Any) -> None:
    reached = int(action.leads_to[outcome])
    ahead = gdl.best_value(memory[start[reached] : start[reached + 1]])
    target = action.reward[outcome] + action.discount[outcome] * ahead
    action.value += step_size(action.updates, opt) * (target - action.value)
    action.updates += 1


@attrs.frozen(kw_only=True)
class DynaQ(Control):
    """Q-learning that, after each step, replays recent outcomes of some actions that it has tried."""

    source = "R. Sutton, Integrated architectures for learning, planning, and reacting (1990)"
    planning: int = gdl.option(5, "Replayed steps after each real one", low=0, high=1e4)
    # An outcome is used six times, so one that was only lucky must count for less each time.
    step: float = step_option(0.005)
    step_halving: float | str = step_halving_option(12_000.0)

    def initial_memory(self, layout: gdl.Layout) -> Mapping[str, ArrayLike]:
        outcomes = dict.fromkeys(["reward", "discount", "leads_to"], np.zeros((layout.size, KEPT)))
        return {**super().initial_memory(layout), "updates": 0, **outcomes}

    def initial_run_memory(self, layout: gdl.Layout) -> Mapping[str, ArrayLike]:
        return {"tried": np.zeros(layout.size, np.int32), "tried_count": np.int64(0)}

    @staticmethod
    def update(
        actions: Any, chosen: int, reward: float, next_actions: Any, opt: Any,
        run: Any, memory: Any, start: Any, state: int, next_state: int,
    ) -> None:  # fmt: skip
        action, newest = actions[chosen], int(actions[chosen].count) % KEPT
        if action.count == 0:
            run.tried[run.tried_count] = start[state] + chosen
            run.tried_count += 1
        action.count += 1
        action.reward[newest], action.discount[newest], action.leads_to[newest] = reward, opt.discount, next_state
        replay(action, newest, memory, start, opt)
        for _ in range(opt.planning):
            old = memory[run.tried[int(gdl.uniform(run) * run.tried_count)]]
            replay(old, int(gdl.uniform(run) * min(old.count, KEPT)), memory, start, opt)
