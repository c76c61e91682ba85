"""All of one file's problems, in one pass."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from gdl.builder import MAX_SIZE
from gdl.diagnostics import Diagnostic, GdlError, Source, UsageError, usage_error
from gdl.files import OTHER_FORMATS, PathLike
from gdl.linting.comments import Comments
from gdl.linting.paths import game_files
from gdl.linting.problems import RULE_FAILED
from gdl.linting.rule import LintRule, Subject, check_rule, installed_rules
from gdl.linting.settings import Settings, project_settings
from gdl.loading import is_table, read_input, read_model
from gdl.model.base import Model
from gdl.syntax.parser import Reading, read


def lint(
    path: PathLike,
    params: Mapping[str, Any] | None = None,
    *,
    select: str | Iterable[str] = (),
    extend_select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    learners: str | Iterable[str] = (),
    rules: Iterable[type[LintRule]] = (),
    max_size: int = MAX_SIZE,
) -> list[Diagnostic]:
    """The problems of a file, or of the `.game` files in a folder, in the order of the text.

    The keywords are the options of `gdl lint`, with `learners` for `--for`. `rules` join the installed ones.
    """
    extra = list(rules)
    for rule in extra:
        try:
            check_rule(rule)
        except TypeError as error:
            raise usage_error(str(error), "pass classes with a `problem` and a `check` method") from None
    names = (learners,) if isinstance(learners, str) else tuple(learners)
    given = Settings(select=select, extend_select=extend_select, ignore=ignore, learners=names)
    linter = Linter(given, list(dict.fromkeys(installed_rules() + extra)), params or {}, max_size)
    return [found for file in game_files([Path(path)]) for found in linter.lint_file(file)]


@attrs.define
class Linter:
    """`given` goes on top of each file's own project settings."""

    given: Settings = attrs.Factory(Settings)
    rules: list[type[LintRule]] = attrs.Factory(installed_rules)
    params: Mapping[str, Any] = attrs.Factory(dict)
    max_size: int = MAX_SIZE
    _checked: set[Settings] = attrs.field(factory=set, init=False)

    def settings(self, file: Path) -> Settings:
        settings = project_settings(file.parent).under(self.given)
        if settings not in self._checked:
            settings.check(self.rules)
            self._checked.add(settings)
        return settings

    def lint_file(self, file: Path, progress: Callable[[str], object] | None = None) -> list[Diagnostic]:
        try:
            source = read_input(file)
        except GdlError as error:
            return list(error.diagnostics)
        return self.lint_source(source, progress=progress)

    def lint_source(
        self, source: Source, *, build: bool = True, progress: Callable[[str], object] | None = None
    ) -> list[Diagnostic]:
        """An error that leaves no model cannot be ignored, since every other command would stop at it."""
        settings = self.settings(Path(source.name))
        is_foreign = is_table(source) or source.name.lower().endswith(OTHER_FORMATS)
        reading = Reading(None, [], []) if is_foreign else read(source)
        if reading.errors:
            return _in_order(source, _with_salvage(reading, reading.errors))
        subject = Subject(source, reading.file)
        errors = list(subject.names.diagnostics)
        model = None
        if build and not errors:
            try:
                model = read_model(source, self.params, max_size=self.max_size, progress=progress)
            except GdlError as error:
                if isinstance(error, UsageError):
                    raise
                errors = list(error.diagnostics)
        if errors:
            errors = _with_salvage(reading, errors)
        comments = Comments(source, self.rules)
        findings = [*comments.faults, *self._findings(subject, model, settings)]
        kept = [found for found in findings if settings.wants(found) and not comments.ignores(found)]
        return _in_order(source, errors + kept)

    def _findings(self, subject: Subject, model: Model | None, settings: Settings) -> Iterator[Diagnostic]:
        for kind in self.rules:
            if settings.wants(kind.problem):
                yield from _guarded(kind, subject, model)
        if settings.learners:
            yield from _for_learners(settings.learners, model)
        if model:
            yield from model.warnings


def _for_learners(names: tuple[str, ...], model: Model | None) -> Iterator[Diagnostic]:
    from gdl.learning.configuring import configure
    from gdl.learning.faults import blaming
    from gdl.learning.runner import refusals_and_warnings

    for name, learner in configure(names, {}):  # even with no model, so that a misspelt name is told at once
        with blaming(name, "report this to the learner's author"):
            findings = refusals_and_warnings(learner, model) if model else []
        yield from (attrs.evolve(found, message=f"{name}: {found.message}") for found in findings)


def _guarded(kind: type[LintRule], subject: Subject, model: Model | None) -> list[Diagnostic]:
    """A rule's findings. One that fails must not take the others' with it."""
    try:
        rule = kind(subject)
        found = list(rule.check_syntax(subject.file) or ()) if subject.file else []
        found += (rule.check(model) or ()) if isinstance(model, rule.accepts) else ()
        if not all(isinstance(each, Diagnostic) for each in found):
            raise TypeError("it must yield what `self.problem.at(…)` returns")
    except GdlError as error:
        return list(error.diagnostics)
    except Exception as error:
        message = f"the rule {kind.__module__}:{kind.__name__} failed: {type(error).__name__}: {error}"
        return [RULE_FAILED.at(None, message, "mend the rule, or leave it out with `--ignore`")]
    return found


def _with_salvage(reading: Reading, errors: list[Diagnostic]) -> list[Diagnostic]:
    from gdl.linting.salvage import after_syntax_errors, in_written_moves

    if not reading.file:
        return errors
    known = {(error.code, error.span) for error in errors}
    more = after_syntax_errors(reading) if reading.errors else in_written_moves(reading.file)
    return errors + [found for found in more if (found.code, found.span) not in known]


def _in_order(source: Source, found: list[Diagnostic]) -> list[Diagnostic]:
    def place(each: Diagnostic) -> tuple[bool, int]:
        return (each.span.source.name != source.name, each.span.start) if each.span else (False, 0)

    return sorted(dict.fromkeys(found), key=place)
