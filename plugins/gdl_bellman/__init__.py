"""Solve MDPs with a proven bound, and value their policies."""

from gdl_bellman.bellman import Bellman

__all__ = ["Bellman"]
