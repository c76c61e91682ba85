"""Gambit's files: `.efg` for game trees and `.nfg` for payoff tables."""

from gdl.formats.gambit.efg import read_efg
from gdl.formats.gambit.nfg import read_nfg

__all__ = ["read_efg", "read_nfg"]
