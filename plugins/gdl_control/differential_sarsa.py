"""SARSA for the long-run average: it learns one gain, and each action's value relative to it."""

from typing import Any

import attrs
import numpy as np

import gdl
from gdl_control.control import Sarsa, step_size


def _an_end(mdp: gdl.Mdp) -> gdl.Witness | None:
    ends = np.flatnonzero(mdp.is_terminal)
    return gdl.Witness(f"`{mdp.states[ends[0]]}` is terminal", mdp.place(ends[0])) if len(ends) else None


@attrs.frozen(kw_only=True)
class DifferentialSarsa(Sarsa):
    """Learns from how far each reward lies above the average, and from the action that it takes next."""

    source = "R. Sutton and A. Barto, Reinforcement Learning: An Introduction, section 10.3 (2018)"
    criteria = ("average",)
    needs = (gdl.Property("continuing", "a task that never ends", gdl.Mdp, _an_end),)
    gain_step: float = gdl.option(0.1, "The step size of the average reward, as a share of the action's", above=0)
    run_memory = {"gain": 0.0}

    @staticmethod
    def update_on_policy(  # type: ignore[override]
        actions: Any, chosen: int, reward: float, next_actions: Any, next_chosen: int, opt: Any, run: Any
    ) -> None:
        action = actions[chosen]
        error = reward - run.gain + next_actions[next_chosen].value - action.value
        change = step_size(action.count, opt) * error
        action.value += change
        run.gain += opt.gain_step * change
        action.count += 1
