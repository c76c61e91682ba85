"""Solvers that compute a game's equilibria."""

from gdl_equilibrium.backward_induction import BackwardInduction
from gdl_equilibrium.nash import Nash

__all__ = ["BackwardInduction", "Nash"]
