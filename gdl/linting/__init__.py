"""The linter: syntax errors, then the evaluator's findings, then those of rules, which are plugins."""

from gdl.linting.linter import lint
from gdl.linting.rule import LintRule

__all__ = ["LintRule", "lint"]
