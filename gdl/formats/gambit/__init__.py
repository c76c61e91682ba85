"""Gambit's files: `.efg` for game trees and `.nfg` for payoff tables."""
