"""Stochastic games by way of MDPs: what a policy earns in each state, each player's best response, and the graph.

A policy has a probability for every choice of every player, in any form that `read_policy` takes. A `player` is a
position in the game's `players`. An exact game gives fractions.
"""
