"""Counterfactual regret minimisation."""

from gdl_cfr.learner import CfrPlus

__all__ = ["CfrPlus"]
