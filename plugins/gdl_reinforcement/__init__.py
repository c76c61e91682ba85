"""Other rules of learning in games, to set beside CPR."""

from gdl_reinforcement.epsilon_greedy import EpsilonGreedy
from gdl_reinforcement.ewa import Ewa
from gdl_reinforcement.fictitious_play import FictitiousPlay
from gdl_reinforcement.pak import Pak
from gdl_reinforcement.regret_matching import RegretMatching
from gdl_reinforcement.roth_erev import RothErev

__all__ = ["EpsilonGreedy", "Ewa", "FictitiousPlay", "Pak", "RegretMatching", "RothErev"]
