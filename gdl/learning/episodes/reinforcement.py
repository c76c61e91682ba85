"""The options of rules that add payoffs to weights, and so cannot take a negative one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from gdl.diagnostics import Diagnostic
from gdl.learning.episodes.games import GameLearner
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.problems import NEGATIVE_PAYOFF
from gdl.learning.options import option
from gdl.model.arrays import Floats
from gdl.model.game import GameTree
from gdl.text import listed, show_number


@attrs.frozen
class Reinforcement(GameLearner):
    """Name it before `ActionLearner` or `StrategyLearner` among a learner's bases."""

    initial: Any = option(
        None,
        "Each choice's first weight, by default its player's largest payoff; or a policy, for their proportions",
        above=0,
        kind=float,
        or_policy=True,
        fitted=True,
        unit="payoff",
    )
    shift: float | str = option(
        0.0, "Added to every payoff; `auto` makes each player's smallest payoff 1", words=["auto"], unit="payoff"
    )

    def shifts(self, game: GameTree) -> Floats:
        """What is added to each player's payoffs."""
        if self.shift == "auto":
            return np.asarray(1 - _own_payoffs(game).min(axis=1))
        return np.full(len(game.players), self.shift, float)

    def payoffs(self, game: GameTree) -> Floats:
        payoffs = np.asarray(game.payoffs, float)
        if self.shift == "auto":  # in this order, rounding cannot take the smallest below 1
            return np.asarray(payoffs - _own_payoffs(game).min(axis=1) + 1)
        payoffs = payoffs + float(self.shift)
        if game.fixed:  # a player who is fixed learns nothing, and so may lose
            idle = np.bincount(game.infoset_player, minlength=len(game.players)) == 0
            payoffs[:, idle] = abs(payoffs[:, idle])
        return np.asarray(payoffs)

    def _initials(self, game: GameTree) -> Floats:
        """For each player. The default makes learning the same in any unit of money."""
        if isinstance(self.initial, float):
            return np.full(len(game.players), self.initial)
        largest = _own_payoffs(game).max(axis=1) + self.shifts(game)
        return np.where(largest > 0, largest, 1)

    def _starts_unevenly(self, game: GameTree) -> bool:
        return len(set(self._initials(game)[game.infoset_player].tolist())) > 1

    def initial_weights(self, layout: Layout) -> Floats:
        """Each record's first weight. A policy shares out the total that each menu has by default."""
        even = np.asarray(self._initials(layout.model)[layout.player] * layout.stands_for)
        if isinstance(self.initial, float | None):
            return even
        return np.asarray(np.bincount(layout.menu, even)[layout.menu] * layout.shares(self.initial))

    def report(self, layout: Layout, memory: Any) -> Mapping[str, Any]:
        game = layout.model
        numbers = {"initial": self._initials(game), "shift": self.shifts(game)}
        return {name: dict(zip(game.players, each.tolist(), strict=True)) for name, each in numbers.items()}

    def notes(self, layout: Layout) -> list[str]:
        game, notes = layout.model, super().notes(layout)
        if self.shift == "auto":
            notes.append(f"shift: {_by_player(layout, self.shifts(game))}")
        if not isinstance(self.initial, float):
            on_average = "" if self.initial is None else ", on average over a set's actions"
            notes.append(f"initial: {_by_player(layout, self._initials(game))}{on_average}")
        return notes

    def initial_memory(self, layout: Layout) -> Mapping[str, ArrayLike]:
        return {**self.memory, "weight": self.initial_weights(layout)}

    def check(self, model: Any) -> Iterator[Diagnostic]:
        payoffs = self.payoffs(model)[model.ends]
        row, player = np.unravel_index(np.argmin(payoffs), payoffs.shape)
        if payoffs[row, player] < 0:
            end = model.ends[row]
            worst = model.payoffs[end, player]
            shifted = f", or {show_number(payoffs[row, player])} with the shift" if self.shift else ""
            message = (
                f"a negative payoff cannot be added to a weight, and {model.players[player]} "
                f"gets {show_number(worst)} {model.describe_play(end)}{shifted}"
            )
            fix = f"add -o shift=auto, or -o shift={show_number(-worst, 17)} or more; a shift changes how play evolves"
            yield NEGATIVE_PAYOFF.at(model.place(end), message, fix)
        yield from super().check(model)


def _by_player(layout: Layout, numbers: Floats) -> str:
    names = layout.model.players
    return listed(f"{names[player]} {show_number(numbers[player])}" for player in layout.only or range(len(names)))


def _own_payoffs(game: GameTree) -> Floats:
    """Players × ends."""
    return np.ascontiguousarray(game.payoffs[game.ends].T, float)
