"""The scale of a game's money, for defaults that do not depend on its unit."""

import numpy as np

import gdl


def payoff_range(game: gdl.GameTree) -> float:
    """The most that one player's payoffs differ by; 1 if none do."""
    return float(np.ptp(game.payoffs[game.ends], axis=0).max()) or 1.0


def rounding(game: gdl.GameTree) -> float:
    """Mean payoffs that differ by less than this are tied, as 0.1 + 0.2 is with 0.3."""
    return 1e-12 * float(abs(game.payoffs).max())
