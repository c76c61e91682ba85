"""TD(λ) over action values, which is Sarsa(λ), with accumulating traces."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

import gdl
from gdl_control.control import Sarsa, next_value, step_size

# A fainter trace is dropped, so that a step's work does not grow with the model.
FAINTEST = 1e-6


def spread(error: float, fading: float, memory: Any, run: Any, opt: Any) -> None:
    """Credit the error to every action that has a trace, and fade the traces."""
    kept = 0
    for position in range(run.traced_count):
        action = memory[run.traced[position]]
        action.value += step_size(action.count - 1, opt) * action.trace * error
        action.trace *= fading
        if action.trace < FAINTEST:
            action.trace = 0
        else:
            run.traced[kept] = run.traced[position]
            kept += 1
    run.traced_count = kept


@attrs.frozen(kw_only=True)
class TdLambda(Sarsa):
    """SARSA that credits each error to the earlier steps too, less and less."""

    source = "R. Sutton, Learning to predict by the methods of temporal differences (1988)"
    trace_decay: float = gdl.option(0.3, "λ: 0 is one-step SARSA, and 1 is like Monte Carlo", low=0, high=1)

    def initial_memory(self, layout: gdl.Layout) -> Mapping[str, ArrayLike]:
        return {**super().initial_memory(layout), "trace": 0}

    def initial_run_memory(self, layout: gdl.Layout) -> Mapping[str, ArrayLike]:
        return {"traced": np.zeros(layout.size, np.int32), "traced_count": np.int64(0)}

    @staticmethod
    def update_on_policy(  # type: ignore[override]
        actions: Any, chosen: int, reward: float, next_actions: Any, next_chosen: int, opt: Any,
        run: Any, memory: Any, start: Any, state: int,
    ) -> None:  # fmt: skip
        if run.step == 0:
            spread(0.0, 0.0, memory, run, opt)
        action = actions[chosen]
        if action.trace == 0:
            run.traced[run.traced_count] = start[state] + chosen
            run.traced_count += 1
        action.trace += 1
        action.count += 1
        error = reward + opt.discount * next_value(next_actions, next_chosen) - action.value
        spread(error, opt.discount * opt.trace_decay, memory, run, opt)
