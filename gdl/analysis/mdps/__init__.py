"""The values of an MDP with a proven bound, its policies, and its graph.

`optimal_values` and `policy_values` answer most questions. To write a faster solver, subclass `Method`: it guesses
at `Equations` in any way, and they prove how close it came. Everything works through shared lotteries.
"""
