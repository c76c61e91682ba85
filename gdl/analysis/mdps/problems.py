"""What the analyses of MDPs refuse."""

from gdl.diagnostics import Problem

UNDEFINED_TOTAL = Problem("M030", "undefined-total", "At discount 1, some total reward does not exist.")
"""The problem of a total reward that does not exist."""
TOO_LARGE = Problem("M032", "too-large", "The stages would not fit in memory, or the values in a float.")
"""The problem of an MDP whose solution cannot be held."""
