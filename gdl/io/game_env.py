"""A game as a PettingZoo environment in which agents take turns."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from gdl.diagnostics import usage_error
from gdl.io.stepping import drawn, numbered_actions
from gdl.model.game import GameTree


class GameEnv(AECEnv):  # type: ignore[misc]
    """An observation is a number and an action mask. The environment plays chance, and pays at the end.

    The number is 0 when the agent has no decision, and else `1 + i` at their `i`-th information set,
    whose name `infoset(agent, number)` gives. Action `j` is `actions[agent][j]`.
    """

    metadata = {"name": "gdl_game", "render_modes": ["ansi"], "is_parallelizable": False}

    def __init__(self, game: GameTree, render_mode: str | None = None) -> None:
        super().__init__()
        self.game, self.render_mode, self.possible_agents = game, render_mode, list(game.players)
        self._sets = {agent: np.flatnonzero(game.infoset_player == p) for p, agent in enumerate(game.players)}
        self.actions, self._action = numbered_actions(game)
        self.action_spaces, self.observation_spaces = {}, {}
        for agent in game.players:
            count = max(len(self.actions[agent]), 1)
            self.action_spaces[agent] = spaces.Discrete(count)
            self.observation_spaces[agent] = spaces.Dict(
                observation=spaces.Discrete(1 + len(self._sets[agent])), action_mask=spaces.MultiBinary(count)
            )
        self._random, self._node = np.random.default_rng(), 0

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def infoset(self, agent: str, observation: int) -> str | None:
        """The name of the information set behind an observation's number."""
        return self.game.points[self._sets[agent][observation - 1]] if observation else None

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[0]
        self._go(0)

    def observe(self, agent: str) -> dict[str, Any]:
        mask, number = np.zeros(self.action_spaces[agent].n, np.int8), 0
        if agent == self.agent_selection and not self.terminations.get(agent, True):
            mask[self._offered()] = 1
            if (infoset := self.game.node_infoset[self._node]) >= 0:
                number = 1 + int(np.searchsorted(self._sets[agent], infoset))
        return {"observation": np.int64(number), "action_mask": mask}

    def step(self, action: int | None) -> None:
        agent, game = self.agent_selection, self.game
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if action not in (offered := self._offered()):
            raise usage_error(f"{agent} cannot take action {action} here", f"choose from {offered}, as the mask shows")
        if game.node_infoset[self._node] != game.END:
            self._go(game.children(self._node)[offered.index(action)])
        if game.node_infoset[self._node] == game.END:
            self.rewards = dict(zip(game.players, game.payoffs[self._node].tolist(), strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()

    def render(self) -> str | None:
        """The play so far, hidden moves included."""
        return ", ".join(self.game.play(self._node)) if self.render_mode == "ansi" else None

    def close(self) -> None:
        """There is nothing to release."""

    def _offered(self) -> list[int]:
        """PettingZoo cannot end a game at its reset, so if chance does, the first agent passes with action 0."""
        infoset = self.game.node_infoset[self._node]
        return [0] if infoset < 0 else [int(self._action[choice]) for choice in self.game.choices(infoset)]

    def _go(self, node: int) -> None:
        game = self.game
        while game.node_infoset[node] == game.CHANCE:
            children = game.children(node)
            node = children[drawn(self._random, game.node_probability[children.start : children.stop])]
        self._node = node
        if game.node_infoset[node] >= 0:
            self.agent_selection = game.players[int(game.infoset_player[game.node_infoset[node]])]
