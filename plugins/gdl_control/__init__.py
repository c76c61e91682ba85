"""Learners that sample an MDP's steps: tabular control, and rollouts of a given policy."""

from gdl_control.control import MonteCarlo, QLearning, Sarsa
from gdl_control.differential_sarsa import DifferentialSarsa
from gdl_control.double_q import DoubleQ
from gdl_control.dyna_q import DynaQ
from gdl_control.rollout import Rollout
from gdl_control.td_lambda import TdLambda

__all__ = ["DifferentialSarsa", "DoubleQ", "DynaQ", "MonteCarlo", "QLearning", "Rollout", "Sarsa", "TdLambda"]
