"""Each learner moves Q(s, a) towards a target of its own. They share the schedules.

After n updates of an action, its step size is `step` / (1 + cn)^(3/4), with c set by `step_halving`.
After n updates in a state, it explores with probability `epsilon` / √(1 + 3n / `epsilon_halving`).
So the steps sum to infinity and their squares do not, and play turns greedy but never stops exploring.
Steps that fell like 1 / n would leave an error that falls only like n^-(1 - discount).
"""

import math
from collections.abc import Mapping
from typing import Any

import attrs
from numpy.typing import ArrayLike

import gdl


def move_towards(actions: Any, chosen: int, target: float, opt: Any) -> None:
    action = actions[chosen]
    root = math.sqrt(1 + action.count * opt.step_decay)
    action.value += opt.step / (root * math.sqrt(root)) * (target - action.value)
    action.count += 1


def _decay(halving: float | str, power: float) -> float:
    """The c for which (1 + cn)^-power is 1/2 at n = `halving`."""
    return 0.0 if halving == "never" else float((2 ** (1 / power) - 1) / float(halving))


def _epsilon_halving(default: float) -> Any:
    return gdl.option(default, "Updates in a state after which its epsilon has halved", above=0, words=["never"])


@attrs.frozen(kw_only=True)
class Control(gdl.MdpLearner):
    """Epsilon-greedy play, with a step size and an epsilon that fall."""

    step: float = gdl.option(1.0, "The first step size", above=0, high=1)
    step_halving: float | str = gdl.option(
        20.0, "Updates of an action after which its step size has halved", above=0, words=["never"]
    )
    epsilon: float = gdl.option(1.0, "The first probability of a uniformly random action", low=0, high=1)
    epsilon_halving: float | str = _epsilon_halving(100.0)
    initial_value: float = gdl.option(0.0, "Every action's first value")

    def initial_memory(self, layout: gdl.Layout) -> Mapping[str, ArrayLike]:
        return {"value": self.initial_value, "count": 0}

    def settings(self, model: gdl.Mdp) -> Mapping[str, Any]:
        decays = {"step_decay": _decay(self.step_halving, 3 / 4), "epsilon_decay": _decay(self.epsilon_halving, 1 / 2)}
        return {**super().settings(model), **decays}

    def report(self, layout: gdl.Layout, memory: Any) -> Mapping[str, Any]:
        return {**super().report(layout, memory), "counts": gdl.ByChoice(layout.model, memory["count"].mean(axis=0))}

    @staticmethod
    def choose(actions: Any, run: Any, opt: Any) -> int:
        visits = 0.0
        for action in actions:
            visits += action.count
        return gdl.epsilon_greedy(actions, opt.epsilon / math.sqrt(1 + opt.epsilon_decay * visits), run)


@attrs.frozen(kw_only=True)
class QLearning(Control):
    """Learns from the reward and the best value of the next state."""

    source = "C. Watkins, Learning from delayed rewards (1989)"

    @staticmethod
    def update(actions: Any, chosen: int, reward: float, next_actions: Any, opt: Any) -> None:
        move_towards(actions, chosen, reward + opt.discount * gdl.best_value(next_actions), opt)


@attrs.frozen(kw_only=True)
class Sarsa(Control):
    """Learns from the reward and the value of the action that it takes next."""

    source = "G. Rummery and M. Niranjan, On-line Q-learning using connectionist systems (1994)"

    @staticmethod
    def update_on_policy(
        actions: Any, chosen: int, reward: float, next_actions: Any, next_chosen: int, opt: Any
    ) -> None:
        ahead = next_actions[next_chosen].value if len(next_actions) else 0.0
        move_towards(actions, chosen, reward + opt.discount * ahead, opt)


@attrs.frozen(kw_only=True)
class MonteCarlo(Control):
    """Learns, once an episode is over, from the return that followed each step."""

    source = "R. Sutton and A. Barto, Reinforcement Learning: An Introduction, chapter 5 (2018)"
    # Whole returns are noisy, so an action needs more tries before it is written off.
    epsilon_halving: float | str = _epsilon_halving(1000.0)

    @staticmethod
    def review(actions: Any, chosen: int, gain: float, opt: Any) -> None:
        move_towards(actions, chosen, gain, opt)
