"""Tabular control: learn the values of an MDP's actions from sampled steps."""

from gdl_control.learners import MonteCarlo, QLearning, Sarsa

__all__ = ["MonteCarlo", "QLearning", "Sarsa"]
