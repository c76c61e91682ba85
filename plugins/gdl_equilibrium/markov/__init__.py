"""Stochastic games, for `equilibrium`, `backward-induction` and `evaluate`."""
