"""Solve MDPs with a proven bound, value their policies, and sample their episodes."""

from gdl_bellman.bellman import Bellman
from gdl_bellman.rollout import Rollout

__all__ = ["Bellman", "Rollout"]
