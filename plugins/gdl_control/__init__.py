"""Learners that sample an MDP's steps: tabular control, and rollouts of a given policy."""

from gdl_control.learners import MonteCarlo, QLearning, Sarsa
from gdl_control.rollout import Rollout

__all__ = ["MonteCarlo", "QLearning", "Rollout", "Sarsa"]
