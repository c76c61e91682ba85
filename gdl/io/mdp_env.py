"""An MDP as a Gymnasium environment."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import usage_error
from gdl.model.arrays import Floats
from gdl.model.mdp import Mdp


def drawn(random: np.random.Generator, probabilities: Floats) -> int:
    """A position, drawn with those probabilities."""
    if len(probabilities) == 1:
        return 0
    sums = probabilities.cumsum()
    return int(sums.searchsorted(random.random() * sums[-1], "right"))


class MdpEnv(gymnasium.Env[int, int]):
    """`info["action_mask"]` marks the actions on offer.

    Any other action plays the state's first, so an agent that ignores the mask can earn no more than the MDP allows.
    The step that reaches the horizon also pays its state's final value, discounted once.
    It pays rewards under any objective, so a cost is negative. `mdp.objective` says how they are to be added up.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}

    def __init__(self, mdp: Mdp, render_mode: str | None = None) -> None:
        self.mdp, self.render_mode = mdp, render_mode
        self.observation_space = gymnasium.spaces.Discrete(len(mdp.states))  # type: ignore[assignment]
        self._actions = max(len(mdp.labels), 1)
        self.action_space = gymnasium.spaces.Discrete(self._actions)  # type: ignore[assignment]
        self._state: int | None = None
        self._steps = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, self._steps = int(self.mdp.start_state[drawn(self.np_random, self.mdp.start_probability)]), 0
        return self._state, {"action_mask": self.action_masks()}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self._actions or action % 1:
            raise usage_error(f"there is no action {action}", f"give a whole number from 0 to {self._actions - 1}")
        mdp, state, reward, offered = self.mdp, self._here(), 0.0, True
        if not mdp.is_terminal[state]:
            choice = self._choice(state, action)
            state, reward = self._outcome(choice)
            offered = bool(mdp.choice_label[choice] == action)
        self._state, self._steps = state, self._steps + 1
        truncated = mdp.horizon is not None and self._steps >= mdp.horizon
        if self._steps == mdp.horizon and mdp.objective.final_values is not None:
            reward += float(mdp.discount * mdp.objective.final_values[state])
        info = {"action_mask": self.action_masks(), "illegal_action": not offered}
        return state, reward, bool(mdp.is_terminal[state]), truncated, info

    def action_masks(self) -> NDArray[np.int8]:
        mask, choices = np.zeros(self._actions, np.int8), self.mdp.choices(self._here())
        mask[self.mdp.choice_label[choices.start : choices.stop]] = 1
        return mask

    def render(self) -> Any:
        return self.mdp.states[self._here()] if self.render_mode == "ansi" else None

    @cached_property
    def P(self) -> dict[int, dict[int, list[tuple[float, int, float, bool]]]]:
        """The table that Gymnasium's own tabular environments have. Shared lotteries give their mean rewards."""
        mdp = self.mdp
        start, target, probability, reward = mdp.compact_outcomes()
        columns = probability, target, reward, mdp.is_terminal[target]
        outcomes = list(zip(*(column.tolist() for column in columns), strict=True))

        def listed(state: int, action: int) -> list[Any]:
            if mdp.is_terminal[state]:
                return [(1.0, state, 0.0, True)]
            choice = self._choice(state, action)
            return outcomes[start[choice] : start[choice + 1]]

        return {s: {a: listed(s, a) for a in range(self._actions)} for s in range(len(mdp.states))}

    @cached_property
    def initial_state_distrib(self) -> Floats:
        return np.bincount(self.mdp.start_state, self.mdp.start_probability, len(self.mdp.states)).astype(float)

    def _outcome(self, choice: int) -> tuple[int, float]:
        """A next state and a reward, drawn through any shared lotteries."""
        mdp, row, reward = self.mdp, choice, 0.0
        while True:
            first, last = mdp.branch_start[row : row + 2]
            branch = first + drawn(self.np_random, mdp.branch_probability[first:last])
            reward += float(mdp.branch_reward[branch])
            target = int(mdp.branch_target[branch])
            if target < len(mdp.states):
                return target, reward
            row = len(mdp.choice_label) + target - len(mdp.states)

    def _here(self) -> int:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._state

    def _choice(self, state: int, action: int) -> int:
        choices = self.mdp.choices(state)
        return choices.start + int(np.argmax(self.mdp.choice_label[choices.start : choices.stop] == action))
