"""Other reinforcement rules for games, to set beside CPR."""

from gdl_reinforcement.epsilon_greedy import EpsilonGreedy
from gdl_reinforcement.pak import Pak
from gdl_reinforcement.roth_erev import RothErev

__all__ = ["EpsilonGreedy", "Pak", "RothErev"]
