"""The graph of distinct calls, from which every kind of model is assembled.

A *vertex* has *choices*, and a choice has *branches*, each with a probability, rewards and a target vertex. Vertex
`k` from 0 is a distinct call. Vertex `~k`, which is negative, is an *inner* one: a move or an end inside a call of a
game, or a lottery that an MDP shares. The `explorer` finds the calls level by level, and a `walk` evaluates them.
"""
