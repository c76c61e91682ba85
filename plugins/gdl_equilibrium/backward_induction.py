"""`backward-induction`"""

import attrs
import numpy as np

import gdl


@attrs.frozen
class BackwardInduction(gdl.Learner):
    """The subgame-perfect equilibrium of a game of perfect information.

    From the ends backwards, each mover takes the action whose continuation pays them most, and a
    lottery is worth its expectation. An indifferent mover takes the first action listed.
    """

    accepts = gdl.GameTree
    needs = (gdl.properties.perfect_information,)
    source = "Kuhn (1953), Extensive games and the problem of information"
    by_default = True
    exact = True

    def run(self, game: gdl.GameTree, context: gdl.Context) -> gdl.Result:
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
    others = f", and there are ties at {len(tied) - 1:,} more" if len(tied) > 1 else ""
    return (
        f"Other equilibria exist: {game.players[game.infoset_player[tied[0]]]} is indifferent at "
        f"`{game.infosets[tied[0]]}`{others}. This one takes the first of the best actions."
    )
