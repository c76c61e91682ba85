"""Gambit's files: `.efg` for game trees and `.nfg` for payoff tables."""

from gdl.io.gambit.efg import read_efg
from gdl.io.gambit.nfg import read_nfg

__all__ = ["read_efg", "read_nfg"]
