"""A stochastic game as a PettingZoo environment in which all agents act at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from gdl.diagnostics import usage_error
from gdl.io.stepping import Episode, numbered_actions
from gdl.model.stochastic import StochasticGame

PASS = 0


class StochasticEnv(ParallelEnv):  # type: ignore[misc]
    """An observation is the state's number and an action mask. Action `j` is `actions[agent][j]`.

    An agent who has no move is offered action 0 alone, and what they give is not read; `info["moves"]` says which.
    The step that reaches the horizon also pays its state's final values, discounted once.
    """

    metadata = {"name": "gdl_stochastic_game", "render_modes": ["ansi"]}

    def __init__(self, game: StochasticGame, render_mode: str | None = None) -> None:
        self.game, self.render_mode, self.possible_agents = game, render_mode, list(game.players)
        self.agents: list[str] = []
        self.actions, self._action = numbered_actions(game)
        counts = {agent: max(len(own), 1) for agent, own in self.actions.items()}
        self.action_spaces = {agent: spaces.Discrete(count) for agent, count in counts.items()}
        self.state_space = spaces.Discrete(len(game.states))
        self.observation_spaces = {
            agent: spaces.Dict(observation=spaces.Discrete(len(game.states)), action_mask=spaces.MultiBinary(count))
            for agent, count in counts.items()
        }
        self._random = np.random.default_rng()
        self._episode = Episode(game, self._random)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self.agents, self._episode = list(self.possible_agents), Episode(self.game, self._random)
        return self._seen()

    def step(self, actions: Mapping[str, int]) -> tuple[Any, Any, Any, Any, Any]:
        if not self.agents:
            raise usage_error("no episode is under way", "call reset() first")
        episode, within = self._episode, 0
        for agent, offered in self._offered().items():
            if (action := actions.get(agent)) not in offered:
                fix = f"choose from {offered}, as the mask shows"
                raise usage_error(f"{agent} cannot take action {action} here", fix)
            within = within * len(offered) + offered.index(action)
        rewards = dict(zip(self.agents, episode.step(within, self._random).tolist(), strict=True))
        terminated, truncated = (dict.fromkeys(self.agents, flag) for flag in (episode.terminated, episode.truncated))
        observations, infos = self._seen()
        if episode.terminated or episode.truncated:
            self.agents = []
        return observations, rewards, terminated, truncated, infos

    def state(self) -> np.int64:
        return np.int64(self._episode.state)

    def render(self) -> str | None:
        return self.game.states[self._episode.state] if self.render_mode == "ansi" else None

    def _offered(self) -> dict[str, list[int]]:
        """Each mover's actions, in the order of the state's decisions."""
        game = self.game
        return {
            game.players[game.point_player[point]]: self._action[game.choices(point)].tolist()
            for point in game.decisions(self._episode.state)
        }

    def _seen(self) -> tuple[dict[str, Any], dict[str, Any]]:
        offered, observations = self._offered(), {}
        for agent, space in self.action_spaces.items():
            mask = np.zeros(space.n, np.int8)
            mask[offered.get(agent, PASS)] = 1
            observations[agent] = {"observation": self.state(), "action_mask": mask}
        return observations, {agent: {"moves": agent in offered} for agent in self.possible_agents}
