"""An MDP as a Gymnasium environment."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from gdl.diagnostics import usage_error
from gdl.io.stepping import Episode
from gdl.model.arrays import Floats
from gdl.model.mdp import Mdp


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
        self._episode: Episode | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._episode = Episode(self.mdp, self.np_random)
        return self._episode.state, {"action_mask": self.action_masks()}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self._actions or action % 1:
            raise usage_error(f"there is no action {action}", f"give a whole number from 0 to {self._actions - 1}")
        episode = self._under_way()
        is_illegal = not (episode.terminated or self.action_masks()[int(action)])
        [reward] = episode.step(self._position(episode.state, action), self.np_random).tolist()
        info = {"action_mask": self.action_masks(), "illegal_action": is_illegal}
        return episode.state, reward, episode.terminated, episode.truncated, info

    def action_masks(self) -> NDArray[np.int8]:
        mask, choices = np.zeros(self._actions, np.int8), self.mdp.choices(self._under_way().state)
        mask[self.mdp.choice_label[choices.start : choices.stop]] = 1
        return mask

    def render(self) -> Any:
        return self.mdp.states[self._under_way().state] if self.render_mode == "ansi" else None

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
            choice = mdp.choices(state)[self._position(state, action)]
            return outcomes[start[choice] : start[choice + 1]]

        return {s: {a: listed(s, a) for a in range(self._actions)} for s in range(len(mdp.states))}

    @cached_property
    def initial_state_distrib(self) -> Floats:
        return np.bincount(self.mdp.start_state, self.mdp.start_probability, len(self.mdp.states)).astype(float)

    def _under_way(self) -> Episode:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._episode

    def _position(self, state: int, action: int) -> int:
        """Of an action among the state's; 0 if it is not on offer."""
        choices = self.mdp.choices(state)
        return int(np.argmax(self.mdp.choice_label[choices.start : choices.stop] == action)) if choices else 0
