"""Each learner moves Q(s, a) towards a target of its own. They share the schedules.

After n updates of an action, its step size is `step` / (1 + cn)^(3/4), with c set by `step_halving`.
After n updates in a state, it explores with probability `epsilon` / √(1 + 3n / `epsilon_halving`).
So the steps sum to infinity and their squares do not, and play turns greedy but never stops exploring.
Steps that fell like 1 / n would leave an error that falls only like n^-(1 - discount).

The first step is small. With a large one, the best of many noisy values is far too high, the states before it learn
that, and at a discount near 1 they hand it back to one another for longer than any run lasts.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
from numpy.typing import ArrayLike

import gdl

_EPSILON = "The first probability of a uniformly random action"


def step_size(updates: float, opt: Any) -> float:
    root = math.sqrt(1 + updates * opt.step_decay)
    return float(opt.step / (root * math.sqrt(root)))


def next_value(next_actions: Any, next_chosen: int) -> float:
    """The value of the action taken next; 0 at a terminal state."""
    return float(next_actions[next_chosen].value) if len(next_actions) else 0.0


def move_towards(actions: Any, chosen: int, target: float, opt: Any) -> None:
    action = actions[chosen]
    action.value += step_size(action.count, opt) * (target - action.value)
    action.count += 1


def _decay(halving: float | str, power: float) -> float:
    """The c for which (1 + cn)^-power is 1/2 at n = `halving`."""
    return 0.0 if halving == "never" else float((2 ** (1 / power) - 1) / float(halving))


def step_option(default: float) -> Any:
    return gdl.option(default, "The first step size", above=0, high=1)


def step_halving_option(default: float) -> Any:
    return gdl.option(default, "Updates of an action after which its step size has halved", above=0, words=["never"])


@attrs.frozen(kw_only=True)
class Control(gdl.MdpLearner):
    """Epsilon-greedy play, with a step size and an epsilon that fall."""

    amounts: ClassVar[tuple[str, ...]] = ("value",)  # type: ignore[assignment]

    step: float = step_option(0.03)
    step_halving: float | str = step_halving_option(2000.0)
    epsilon: float | str = gdl.option(1.0, _EPSILON, low=0, high=1)
    epsilon_halving: float | str = gdl.option(
        1000.0, "Updates in a state after which its epsilon has halved", above=0, words=["never"]
    )
    initial_value: float = gdl.option(0.0, "Every action's first value; under `minimize`, a cost")

    def first_value(self, model: Any) -> float:
        """`initial_value` as a reward."""
        return float(model.objective.shown(self.initial_value))

    def initial_memory(self, layout: gdl.Layout) -> Mapping[str, ArrayLike]:
        return {"value": self.first_value(layout.model), "count": 0}

    def settings(self, model: gdl.MarkovModel) -> Mapping[str, Any]:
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
    epsilon: float | str = gdl.option("auto", _EPSILON, low=0, high=1, words=["auto"])

    def _first_epsilon(self, model: gdl.MarkovModel) -> float:
        """Its values pay for exploring. So it hardly does where optimistic first values make it try everything."""
        if self.epsilon != "auto":
            return float(self.epsilon)
        return 0.01 if model.branch_reward.max(initial=0) <= 0 <= self.first_value(model) else 1.0

    def settings(self, model: gdl.MarkovModel) -> Mapping[str, Any]:
        return {**super().settings(model), "epsilon": self._first_epsilon(model)}

    def notes(self, layout: gdl.Layout) -> list[str]:
        return [f"epsilon: {self._first_epsilon(layout.model):g} at first"] if self.epsilon == "auto" else []

    @staticmethod
    def update_on_policy(
        actions: Any, chosen: int, reward: float, next_actions: Any, next_chosen: int, opt: Any
    ) -> None:
        move_towards(actions, chosen, reward + opt.discount * next_value(next_actions, next_chosen), opt)


@attrs.frozen(kw_only=True)
class MonteCarlo(Control):
    """Learns, once an episode is over, from the return that followed each step."""

    source = "R. Sutton and A. Barto, Reinforcement Learning: An Introduction, chapter 5 (2018)"
    # A return owes nothing to other values, so its error feeds no loop. The early ones must be forgotten quickly.
    step: float = step_option(1.0)
    step_halving: float | str = step_halving_option(20.0)

    @staticmethod
    def review(actions: Any, chosen: int, return_: float, opt: Any) -> None:
        move_towards(actions, chosen, return_, opt)
