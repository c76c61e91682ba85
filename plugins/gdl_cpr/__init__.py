"""Cumulative proportional reinforcement, over actions and over strategies."""

from gdl_cpr.learners import ActionCpr, StrategyCpr

__all__ = ["ActionCpr", "StrategyCpr"]
