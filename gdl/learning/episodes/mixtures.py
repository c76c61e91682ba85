"""What mixtures of strategies earn. Where a player forgets, no policy need earn the same."""

from __future__ import annotations

import numpy as np

from gdl.learning.episodes.strategies import Strategies
from gdl.model.arrays import Floats, Ints


class Mixtures:
    """A *history* is all of one player's own moves on the way to a node, remembered or not."""

    def __init__(self, strategies: Strategies) -> None:
        game = strategies.model
        probability = game.node_probability.tolist()
        for node, parent in enumerate(game.parent[1:].tolist(), 1):
            probability[node] *= probability[parent]
        self._probability, self._payoffs = np.array(probability)[game.ends], game.payoffs[game.ends]
        self._players = [_histories(strategies, player) for player in range(len(game.players))]

    def expected_payoffs(self, shares: Floats) -> Floats:
        """From runs × strategies to runs × players."""
        earned = np.empty((len(shares), len(self._players)))
        for run, own in enumerate(shares):
            reach = self._probability.copy()
            for at_end, history, strategy in self._players:
                reach *= np.bincount(history, own[strategy], at_end.max() + 1)[at_end]
            earned[run] = (reach[:, None] * self._payoffs).sum(axis=0)
        return earned


def _histories(strategies: Strategies, player: int) -> tuple[Ints, Ints, Ints]:
    """The history at each end; and, in pairs, each history and each strategy that makes all of its moves."""
    game, root = strategies.model, len(strategies.model.choice_label) + player
    is_own = np.append(game.infoset_player[game.choice_point] == player, False)[game.node_choice]
    everyone = np.arange(strategies.counts[root], dtype=np.int32)
    # For each history, the numbers of its strategies: from the root, and from its last choice on.
    followers = [(everyone, everyone)]
    at, known = [0] * game.node_count, dict[tuple[int, int], int]()
    for node in range(1, game.node_count):
        at[node] = before = at[game.parent[node]]
        if not is_own[node]:
            continue
        choice = int(game.node_choice[node])
        at[node] = known.setdefault((before, choice), len(followers))
        if at[node] == len(followers):
            infoset, (numbers, onward) = game.choice_point[choice], followers[before]
            source = numbers if strategies.hangs_from[infoset] == root else onward
            offset = strategies.offsets[choice] - strategies.offsets[game.choice_start[infoset]]
            digit = source // strategies.strides[infoset] % strategies.set_counts[infoset] - offset
            kept = (digit >= 0) & (digit < strategies.counts[choice])
            followers.append((numbers[kept], digit[kept].astype(np.int32)))
    history = np.repeat(np.arange(len(followers)), [len(numbers) for numbers, _ in followers])
    strategy = np.concatenate([numbers for numbers, _ in followers]) + strategies.start[player]
    return np.array(at)[game.ends], history, strategy
