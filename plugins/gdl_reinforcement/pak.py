"""Pak's rule: play the action whose random index is highest."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

import gdl
from gdl_reinforcement.averages import Averaging

MARGIN = 0.25
"""How far random values reach past a player's payoffs, as a share of their range, so that any action can win."""
SLOTS_A_RUN = 2_000_000
MERGED = gdl.Problem("PAK001", "merged-payoffs", "There are too many payoffs to remember apart.", severity="warning")


@attrs.frozen
class Pak(Averaging):
    """Gives each action a random index, and plays the highest.

    After n uses, the index is a random value with probability 1 / (1 + n / patience), and otherwise
    one of the action's n past payoffs.
    """

    source = "M. Pak, as described by Laslier and Walliser (2004)"
    patience: float = gdl.option(1.0, "Uses after which an action's index is a random value half the time", above=0)

    def initial_memory(self, layout: gdl.Layout) -> Mapping[str, ArrayLike]:
        payoffs = layout.model.payoffs[layout.model.ends]
        low, spread = payoffs.min(axis=0), np.ptp(payoffs, axis=0)
        spread = np.where(spread > 0, spread, np.maximum(abs(low), 1))
        slots = np.zeros((1, min(_slots(layout.model))))
        bounds = {"low": (low - MARGIN * spread)[layout.player], "spread": (1 + 2 * MARGIN) * spread[layout.player]}
        return {"count": 0, "total": 0, **bounds, "payoffs": slots, "times": slots}

    def check(self, model: gdl.GameTree) -> Iterator[gdl.Diagnostic]:
        needed, room = _slots(model)
        if needed > room:
            message = f"each action remembers {room:,} distinct payoffs, and merges any more with the nearest"
            yield MERGED.at(model.span, message)

    @staticmethod
    def choose(actions: Any, run: Any, opt: Any) -> int:
        chosen, best, ties = 0, -math.inf, 0
        for position in range(len(actions)):
            index = _index(actions[position], run, opt.patience)
            if index > best:
                chosen, best, ties = position, index, 1
            elif index == best:
                ties += 1
                chosen = position if gdl.uniform(run) * ties < 1 else chosen
        return chosen

    @staticmethod
    def update(actions: Any, chosen: int, payoff: float, opt: Any) -> None:
        action, slot = actions[chosen], 0
        action.count += 1
        action.total += payoff
        for other in range(len(action.times)):
            if action.times[other] == 0 or action.payoffs[other] == payoff:
                slot, action.payoffs[other] = other, payoff
                break
            if abs(action.payoffs[other] - payoff) < abs(action.payoffs[slot] - payoff):
                slot = other
        action.times[slot] += 1
        action.payoffs[slot] += (payoff - action.payoffs[slot]) / action.times[slot]


def _index(action: Any, run: Any, patience: float) -> Any:
    mark = gdl.uniform(run) * (action.count + patience)
    for slot in range(len(action.times)):
        if action.times[slot] == 0:
            break
        mark -= action.times[slot]
        if mark < 0:
            return action.payoffs[slot]
    return action.low + action.spread * gdl.uniform(run)


def _slots(game: gdl.GameTree) -> tuple[int, int]:
    """How many distinct payoffs an action may meet, and how many there is room for."""
    distinct = max(len(np.unique(column)) for column in game.payoffs[game.ends].T)
    room = SLOTS_A_RUN // max(len(game.choice_label), 1)
    # Powers of two, so that most games share compiled code.
    return max(8, 1 << (distinct - 1).bit_length()), max(8, (1 << room.bit_length()) // 2)
