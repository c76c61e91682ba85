"""`backward-induction`"""

from collections.abc import Iterator

import attrs
import numpy as np

import gdl
from gdl_equilibrium.markov import induction


@attrs.frozen
class BackwardInduction(gdl.Learner):
    """The subgame-perfect equilibrium of a game of perfect information.

    From the ends backwards, each mover takes the action whose continuation pays them most, and a
    lottery is worth its expectation. An indifferent mover takes the first action listed.

    A stochastic game with no cycles, or with a horizon, is solved on its graph.
    """

    accepts = gdl.Game
    criteria = ("discounted", "total", "horizon", "final")
    needs = (gdl.properties.perfect_information,)
    source = "Kuhn (1953), Extensive games and the problem of information"
    by_default = True
    exact = True

    def check(self, game: gdl.Game) -> Iterator[gdl.Diagnostic]:
        yield from super().check(game)
        if isinstance(game, gdl.StochasticGame):
            yield from induction.refusals(game)

    def run(self, game: gdl.GameTree | gdl.StochasticGame, context: gdl.Context) -> gdl.Result:
        if isinstance(game, gdl.StochasticGame):
            return induction.solve(game, context)
        equilibrium = gdl.analysis.subgame_perfect(game)
        point = game.choice_point
        child = game.child_start[game.infoset_node[point]] + np.arange(len(point)) - game.choice_start[point]
        return gdl.Result(
            policy=gdl.ByChoice(game, equilibrium.policy),
            start_value=equilibrium.values[0],
            values=gdl.ByPoint(game, equilibrium.values[game.infoset_node]),
            q_values=gdl.ByChoice(game, equilibrium.values[child, game.infoset_player[point]]),
            optimal_actions=gdl.ActionSets(game, equilibrium.optimal),
            metrics={"nash_conv": {"mean": gdl.analysis.nash_conv(game, equilibrium.policy), "se": 0}},
            extra={"unique": equilibrium.unique},
            notes=[] if equilibrium.unique else [_ties(game, equilibrium)],
        )


def _ties(game: gdl.GameTree, equilibrium: gdl.analysis.Equilibrium) -> str:
    tied = np.flatnonzero(np.bincount(game.choice_point[equilibrium.optimal]) > 1)
    return induction.ties_note(game, tied)
