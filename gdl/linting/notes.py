"""Rules for what is often meant, but worth a look. They are off until selected."""

from collections.abc import Iterator

import numpy as np

from gdl.diagnostics import Diagnostic
from gdl.linting import problems
from gdl.linting.rule import LintRule
from gdl.model.base import Model
from gdl.model.game import GameTree

NO_CHOICE = "next"
"""The one action of a state that has no `choose`."""


class PayoffTie(LintRule):
    problem = problems.PAYOFF_TIE
    accepts = GameTree

    def check(self, game: GameTree) -> Iterator[Diagnostic]:
        from gdl.model.properties import generic

        if tie := generic.witness(game):
            fix = "if the tie is not meant, change one payoff: with it there may be several subgame-perfect equilibria"
            yield self.problem.at(tie.span, f"the game is not generic: {tie.text}", fix, tie.notes)


class DominatedAction(LintRule):
    problem = problems.DOMINATED_ACTION

    def check(self, model: Model) -> Iterator[Diagnostic]:
        from gdl.linting.dominance import dominated

        shown = set()
        for worse, better in dominated(model):
            point = int(model.choice_point[worse])
            place = model.point_place(point)
            if place not in shown:
                shown.add(place)
                action = model.action_name(worse)
                message = f"at `{model.points[point]}`, `{action}` always pays less than `{model.action_name(better)}`"
                yield self.problem.at(place, message, f"if `{action}` should sometimes be worth it, check the payoffs")


class SingleOption(LintRule):
    problem = problems.SINGLE_OPTION

    def check(self, model: Model) -> Iterator[Diagnostic]:
        counts = np.diff(model.choice_start)
        single = {model.point_place(point): point for point in np.flatnonzero(counts == 1)[::-1].tolist()}
        # A move that is only sometimes forced, like the last of tic-tac-toe, is no slip.
        free = {model.point_place(point) for point in np.flatnonzero(counts > 1).tolist()} if single else ()
        for place, point in single.items():
            action = model.action_name(model.choice_start[point])
            if place not in free and action != NO_CHOICE:
                message = f"`{action}` is the only action at `{model.points[point]}`"
                yield self.problem.at(place, message, "add another, or go straight on to its step")
