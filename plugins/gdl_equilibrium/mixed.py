"""The extreme equilibria of a tree with two players, through its reduced normal form."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

import gdl
from gdl_equilibrium.mixed_dominance import Mixture
from gdl_equilibrium.preferences import Array, numbered


class Extreme(NamedTuple):
    mixtures: list[Mixture]
    """For each player, reduced strategy → its probability."""
    payoffs: list[Fraction]
    component: int

    @property
    def is_pure(self) -> bool:
        return all(len(mixture) == 1 for mixture in self.mixtures)


class Extremes(NamedTuple):
    form: gdl.analysis.NormalForm
    """The reduced normal form."""
    found: list[Extreme]
    has_recall: bool

    def policy(self, extreme: Extreme) -> Array | None:
        """The policy that plays as the mixtures do (Kuhn, 1953). Without perfect recall there may be none."""
        game = self.form.game
        if not (extreme.is_pure or self.has_recall):
            return None
        policy = gdl.analysis.pure_policy(game, np.zeros(len(game.points), int))
        for player, mixture in enumerate(extreme.mixtures):
            firsts = game.choice_start[self.form.sets[player]]
            for first, lottery in zip(firsts, behaviour(self.form, player, mixture), strict=True):
                if lottery:
                    policy[first] = Fraction(0)
                    policy[first + list(lottery)] = list(lottery.values())
        return policy

    def play(self, extreme: Extreme) -> tuple[Any, ...]:
        """Equal for two that have the same lottery at every set, as different mixtures of strategies may."""
        plans = (behaviour(self.form, player, mixture) for player, mixture in enumerate(extreme.mixtures))
        return tuple(frozenset(lottery.items()) for plan in plans for lottery in plan)


def behaviour(form: gdl.analysis.NormalForm, player: int, mixture: Mixture) -> list[Mixture]:
    """For each of the player's sets, action → its probability there; nothing if the mixture rules the set out."""
    game, sets = form.game, form.sets[player]
    if len(sets) == 1:
        return [mixture]
    lotteries: list[Mixture] = [{} for _ in sets]
    for strategy, probability in mixture.items():
        actions = form.strategies[player][strategy]
        for position in np.flatnonzero(_is_reachable(game, sets, actions)):
            lottery, action = lotteries[position], int(actions[position])
            lottery[action] = lottery.get(action, 0) + probability
    return [{action: each / sum(lottery.values()) for action, each in lottery.items()} for lottery in lotteries]


def _is_reachable(game: gdl.GameTree, sets: Array, actions: Array) -> Array:
    """For each of a player's sets, whether their own actions let play get there."""
    if (actions < 0).any() or not gdl.properties.perfect_recall.holds(game):
        return actions >= 0
    taken = np.zeros(len(game.points), int)
    taken[sets] = actions
    plan, form = np.ones(len(game.choice_label) + 1), gdl.analysis.sequence_form(game)
    for player in np.unique(game.infoset_player[sets]):
        gdl.analysis.fill_plan(form, player, gdl.analysis.pure_policy(game, taken), plan)
    return np.asarray(plan[form.set_sequence[sets]] > 0)


def extremes(
    form: gdl.analysis.NormalForm,
    survivors: list[Array],
    size: int,
    threads: gdl.Context,
    progress: Callable[[float], None],
) -> Extremes:
    """No equilibrium plays a strategy that iterated strict dominance deletes, so only `survivors` are searched."""
    game = form.game
    if gdl.analysis.strategy_counts(game, reduced=True) != list(form.counts):
        form = gdl.analysis.normal_form(game, reduced=True, limit=len(form.payoffs))
        survivors = [
            np.flatnonzero(np.isin(numbered(game, strategies, sets), left))
            for sets, strategies, left in zip(form.sets, form.strategies, survivors, strict=True)
        ]
    rows, columns = survivors
    gdl.analysis.check_matrix_size(len(rows), len(columns), size)
    payoffs, denominator = form.whole_payoffs((rows[:, None] * form.counts[1] + columns).ravel())
    matrices = payoffs.T.reshape(2, len(rows), len(columns))
    found = []
    for each in gdl.analysis.extreme_equilibria(*matrices, size=size, threads=threads, progress=progress):
        mixtures = [
            {int(left[strategy]): probability for strategy, probability in mixture.items()}
            for left, mixture in zip(survivors, each.mixtures, strict=True)
        ]
        found.append(Extreme(mixtures, [payoff / denominator for payoff in each.payoffs], each.component))
    return Extremes(form, found, gdl.properties.perfect_recall.holds(game))
