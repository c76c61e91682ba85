"""What policies earn in a game, how far they are from equilibrium, and the game's other forms.

A policy is anything that `read_policy` takes, and is checked. Functions that take `policies` take one, or an array
with a row for each run, and answer in the same shape. An exact game gives fractions. All of them may be called from
several threads.
"""
