"""Solvers that compute a game's equilibria."""

from gdl_equilibrium.backward_induction import BackwardInduction
from gdl_equilibrium.correlated import Correlated
from gdl_equilibrium.equilibrium import Equilibrium
from gdl_equilibrium.evaluate import Evaluate
from gdl_equilibrium.nash import Nash
from gdl_equilibrium.qre import Qre

__all__ = ["BackwardInduction", "Correlated", "Equilibrium", "Evaluate", "Nash", "Qre"]
