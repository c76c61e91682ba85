"""A learner and a lint rule. The entry points in pyproject.toml make gdl find them."""

import math

import attrs
import numpy as np

import gdl


@attrs.frozen
class Boltzmann(gdl.ActionLearner):
    """Play each action in proportion to exp(its average payoff / temperature)."""

    source = "Sutton and Barto (2018), Reinforcement Learning: An Introduction"

    temperature: float = gdl.option(1.0, "The payoff gap that makes an action e times as likely", above=0)

    memory = {"weight": 1.0, "average": 0.0, "uses": 0.0}

    @staticmethod
    def update(actions, chosen, payoff, opt):
        used = actions[chosen]
        used.uses += 1
        used.average += (payoff - used.average) / used.uses
        best = used.average
        for action in actions:
            best = max(best, action.average)
        for action in actions:  # measured from the best, so that exp cannot overflow
            action.weight = math.exp((action.average - best) / opt.temperature)


class IndifferentPlayer(gdl.LintRule):
    problem = gdl.Problem(
        "BOLTZ001",
        "indifferent-player",
        "A player makes choices, but is paid the same whatever happens.",
        severity="warning",
        bad="game\nplayers A, B\nstart B { left -> (A: 1); right -> (A: 2) }\n",
        good="game\nplayers A, B\nstart B { left -> (A: 1, B: 3); right -> (A: 2) }\n",
    )
    accepts = gdl.GameTree

    def check(self, game):
        for player, name in enumerate(game.players):
            decisions = game.infoset_node[(game.infoset_player == player) & (np.diff(game.choice_start) > 1)]
            payoffs = game.payoffs[game.ends, player]
            if len(decisions) and (payoffs == payoffs[0]).all():
                message = f"{name} chooses here, but gets {gdl.show_number(payoffs[0])} whatever happens"
                yield self.problem.at(game.place(decisions[0]), message, f"give {name} a payoff that varies")
