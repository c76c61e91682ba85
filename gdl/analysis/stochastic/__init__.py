"""Stochastic games by way of MDPs: what a policy earns in each state, each player's best response, and the graph.

A policy has a probability for every choice of every player, in any form that `read_policy` takes. A `player` is a
position in the game's `players`. An exact game gives fractions.
"""

from gdl.analysis.stochastic.deviations import Deviations, backed_up, deviations
from gdl.analysis.stochastic.graph import cycle, endless_play, joint_mdp, strong_components
from gdl.analysis.stochastic.responses import (
    StateValues,
    chain,
    q_values,
    response_mdp,
    response_policy,
    state_values,
)

__all__ = [
    "Deviations",
    "StateValues",
    "backed_up",
    "chain",
    "cycle",
    "deviations",
    "endless_play",
    "joint_mdp",
    "q_values",
    "response_mdp",
    "response_policy",
    "state_values",
    "strong_components",
]
