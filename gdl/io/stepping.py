"""What the environments share: drawing a step, and numbering each agent's actions."""

import numpy as np

from gdl.model.arrays import Floats, Ints
from gdl.model.base import Model
from gdl.model.markov import MarkovModel


def drawn(random: np.random.Generator, probabilities: Floats) -> int:
    """A position, drawn with those probabilities."""
    if len(probabilities) == 1:
        return 0
    sums = probabilities.cumsum()
    return int(sums.searchsorted(random.random() * sums[-1], "right"))


class Episode:
    """One play of a model with states, from a start that it draws."""

    def __init__(self, model: MarkovModel, random: np.random.Generator) -> None:
        self.model, self.steps = model, 0
        self.state = int(model.start_state[drawn(random, model.start_probability)])

    @property
    def terminated(self) -> bool:
        return bool(self.model.is_terminal[self.state])

    @property
    def truncated(self) -> bool:
        return self.model.horizon is not None and self.steps >= self.model.horizon

    def step(self, within: int, random: np.random.Generator) -> Floats:
        """Take the state's row at that position, through any shared lotteries, and give each player's reward.

        The step that reaches the horizon also pays its state's final value, discounted once.
        """
        model, reward = self.model, np.zeros(self.model.player_count)
        if not self.terminated:
            target = self._branch(model.rows(self.state)[within], reward, random)
            while target >= len(model.states):
                target = self._branch(model.row_count + target - len(model.states), reward, random)
            self.state = target
        self.steps += 1
        if self.steps == model.horizon and model.objective.final_values is not None:
            reward += model.discount * model.objective.final_values[self.state]
        return reward

    def _branch(self, row: int, reward: Floats, random: np.random.Generator) -> int:
        """Draw one, add what it pays to `reward`, and give its target."""
        first, last = self.model.branch_start[row : row + 2]
        branch = first + drawn(random, self.model.branch_probability[first:last])
        reward += self.model.branch_reward[branch]
        return int(self.model.branch_target[branch])


def numbered_actions(game: Model) -> tuple[dict[str, list[str]], Ints]:
    """Each player's actions, as they first come up in the game, and each choice's position among its mover's."""
    assert game.point_player is not None
    actions, position = {}, np.zeros(len(game.choice_label), np.int64)
    _, firsts, label_of_each = np.unique(game.choice_label, return_index=True, return_inverse=True)
    first_with_label = firsts[label_of_each]
    for player, agent in enumerate(game.players):
        own = game.point_player[game.choice_point] == player
        choices, position[own] = np.unique(first_with_label[own], return_inverse=True)
        actions[agent] = [game.action_name(choice) for choice in choices.tolist()]
    return actions, position
