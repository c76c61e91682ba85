"""What a lint rule is, and what it is told."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar

import attrs

from gdl.builder import Resolution, resolve
from gdl.diagnostics import Diagnostic, Problem, Source
from gdl.discovery import discover
from gdl.model.base import Model
from gdl.syntax.nodes import File

GROUP = "gdl.lint_rules"


@attrs.frozen
class Subject:
    """The file being linted. `file` is its syntax tree, or None if it is not a `.game` file."""

    source: Source
    file: File | None

    @cached_property
    def names(self) -> Resolution:
        """What each name in the tree refers to."""
        return resolve(self.file) if self.file else Resolution()


@attrs.frozen
class LintRule:
    """Looks for one `problem`, in the model, in the syntax tree, or in both.

    Register a subclass in the entry-point group `gdl.lint_rules`. A note is off until it is selected.
    """

    problem: ClassVar[Problem]
    accepts: ClassVar[type] = Model
    """The class of the models that `check` is given."""

    subject: Subject
    """The file being linted: its `source`, its syntax tree `file`, and what its `names` refer to."""

    def check(self, model: Any) -> Iterable[Diagnostic]:
        """The findings in a model of the type in `accepts`."""
        return ()

    def check_syntax(self, file: File) -> Iterable[Diagnostic]:
        """The findings in a `.game` file's tree, whether or not its model can be built."""
        return ()


def installed_rules() -> list[type[LintRule]]:
    return [plugin.value for plugin in discover(GROUP, check_rule).values()]


def check_rule(value: Any) -> None:
    if not (isinstance(value, type) and issubclass(value, LintRule)):
        raise TypeError(f"{value!r} is not a subclass of gdl.LintRule")
    if not isinstance(getattr(value, "problem", None), Problem):
        raise TypeError(f"{value.__name__}.problem is not a gdl.Problem")
