"""Each subject's observed moves and what they paid: all that a replay needs and the options leave alone."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from gdl.learning.episodes.action_loop import tree_of
from gdl.learning.episodes.forgone import forgone_of_each
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.strategies import Strategies
from gdl.model.arrays import Floats, Ints, items_of, row_of_each, starts_of
from gdl.model.game import GameTree
from gdl.model.plays import Plays

CASE = np.dtype(
    [(name, np.int64) for name in ("treatment", "player", "record", "width", "chosen", "place")], align=True
)
"""A decision of a play that reached one end. Its actions are the `width` records from `record` on, and what they
would have paid starts at `place`."""
MOVE = np.dtype([(name, np.uint32) for name in ("number", "case", "subject", "played")])
"""`number` is its place in `Plays.moves`, and `played` counts the earlier rounds of its session."""


@attrs.frozen(eq=False)
class Cases:
    """The distinct cases of one treatment, by their `end` and by the node that each decision `led_to`."""

    layout: Layout
    remembered: Ints
    end: Ints
    led_to: Ints

    @property
    def game(self) -> GameTree:
        game: GameTree = self.layout.model
        return game

    @cached_property
    def node(self) -> Ints:
        return self.game.parent[self.led_to]

    @cached_property
    def start(self) -> Ints:
        """Where each case's actions start, among those of all."""
        return starts_of(np.diff(self.game.child_start)[self.node])

    @cached_property
    def places(self) -> Ints:
        """Where each of those actions is, once a case's actions are in the order of the memory."""
        game = self.game
        choices = self.remembered[items_of(game.choice_start, game.node_infoset[self.node])]
        return np.asarray(self.start[row_of_each(self.start)] + choices - game.choice_start[game.choice_point[choices]])

    def records(self, treatment: int, first_place: int) -> Any:
        game, cases = self.game, np.zeros(len(self.end), CASE)
        choice = self.remembered[game.node_choice[self.led_to]]
        infoset = game.choice_point[choice]
        cases["treatment"], cases["player"] = treatment, game.infoset_player[infoset]
        cases["record"] = self.layout.start[cases["player"] if isinstance(self.layout, Strategies) else infoset]
        cases["width"], cases["chosen"] = np.diff(self.start), choice - game.choice_start[infoset]
        cases["place"] = first_place + self.start[:-1]
        return cases

    def paid(self, payoffs: Floats, with_forgone: bool) -> Floats:
        """What each action of each case paid or would have. If not `with_forgone`, all have the chosen one's."""
        game = self.game
        if not with_forgone:
            received = np.asarray(payoffs, float)[self.end, game.infoset_player[game.node_infoset[self.node]]]
            return np.repeat(received, np.diff(self.start))
        paid = np.empty(self.start[-1])
        paid[self.places] = forgone_of_each(tree_of(game, payoffs), game, self.end, self.node, self.start)
        return paid


class Histories:
    """The moves of some plays, subject by subject."""

    def __init__(self, plays: Plays, layouts: list[Layout]) -> None:
        play, led_to = plays.steps()
        decided = plays.gather([game.node_choice for game in plays.games], play, led_to) >= 0
        play, led_to = play[decided], led_to[decided]
        treatment = plays.treatment[play]

        shape = len(layouts), *[max(game.node_count for game in plays.games)] * 2
        distinct, case = np.unique(
            np.ravel_multi_index((treatment, plays.end[play], led_to), shape), return_inverse=True
        )
        treatments, ends, nodes = np.unravel_index(distinct, shape)
        cuts = np.searchsorted(treatments, np.arange(1, len(layouts)))
        parts = enumerate(zip(layouts, np.split(ends, cuts), np.split(nodes, cuts), strict=True))
        self.treatments = [Cases(layout, plays.remembered(number), *found) for number, (layout, *found) in parts]
        self._first_places = starts_of([each.start[-1] for each in self.treatments])
        records = [each.records(number, self._first_places[number]) for number, each in enumerate(self.treatments)]
        self.cases = np.concatenate(records)
        self.case: Ints = case
        """Of each of `Plays.moves`."""

        moves, subject = np.zeros(len(play), MOVE), plays.moves.subject
        moves["number"], moves["case"], moves["subject"] = np.arange(len(play)), case, subject
        moves["played"] = _earlier_rounds(plays)[play]
        moves = moves.take(np.argsort(subject, kind="stable"))
        firsts = np.flatnonzero(np.diff(moves["subject"], prepend=-1))
        began = np.repeat(treatment[moves["number"][firsts]], np.diff(firsts, append=len(moves)))
        self.moves = {int(number): moves.compress(began == number) for number in np.unique(began)}
        """By the treatment in which their subject began."""

    def spread(self) -> tuple[Ints, Ints]:
        """Where each move's actions start, among those of all; and where each is, if in the order of the memory."""
        start = starts_of(self.cases["width"][self.case])
        shifts = np.concatenate([each.places - np.arange(len(each.places)) for each in self.treatments])
        places = items_of(np.append(self.cases["place"], self._first_places[-1]), self.case)
        return start, np.arange(start[-1]) + shifts[places]


def _earlier_rounds(plays: Plays) -> Ints:
    """For each play, how many rounds its session had before."""
    is_new = (np.diff(plays.session, prepend=-1) != 0) | (np.diff(plays.round, prepend=0) != 0)
    rounds = np.cumsum(is_new)
    return np.asarray(rounds - rounds[np.searchsorted(plays.session, plays.session)])
