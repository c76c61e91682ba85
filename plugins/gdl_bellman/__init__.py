"""Solve MDPs with a proven bound, value their policies, and find where they spend their time."""

from gdl_bellman.bellman import Bellman
from gdl_bellman.occupancy import Occupancy

__all__ = ["Bellman", "Occupancy"]
