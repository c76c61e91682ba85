"""`gdl lint`"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from gdl.cli import common


class Format(StrEnum):
    FULL = "full"
    CONCISE = "concise"
    JSON = "json"
    GITHUB = "github"


def _codes(meaning: str) -> Any:
    return typer.Option(metavar="CODES", help=meaning)


def lint(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Files and folders.", show_default="this folder")
    ] = None,
    select: Annotated[list[str] | None, _codes("Report just these: codes, prefixes, names or ALL.")] = None,
    extend_select: Annotated[list[str] | None, _codes("Report these too; H turns on the notes.")] = None,
    ignore: Annotated[list[str] | None, _codes("Do not report these.")] = None,
    learners: Annotated[
        list[str] | None, typer.Option("--for", metavar="LEARNER", help="Check what a learner needs and assumes.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on warnings too.")] = False,
    output: Annotated[
        Format, typer.Option("--format", "--output-format", help="How to print; github makes annotations.")
    ] = Format.FULL,
    json: common.Json = False,
    explain: Annotated[str | None, typer.Option(metavar="CODE", help="Show a rule's bad and good example.")] = None,
    listing: Annotated[bool, typer.Option("--rules", help="List every code.")] = False,
    sets: common.Sets = None,
    max_size: common.MaxSize = None,
) -> None:
    """Report errors and likely slips in .game files."""
    from gdl.linting import catalogue
    from gdl.linting.linter import Linter
    from gdl.linting.output import FORMATS, summary
    from gdl.linting.paths import game_files
    from gdl.linting.settings import Settings

    given = Settings(
        select=select or (),
        extend_select=extend_select or (),
        ignore=ignore or (),
        learners=tuple(learners or ()),
        strict=strict,
    )
    linter = Linter(given, params=common.expressions(sets), max_size=common.size_limit(max_size))
    if explain is not None or listing:
        print(catalogue.listing(linter.rules) if explain is None else catalogue.explain(explain, linter.rules))
        return
    output = Format.JSON if json else output
    files = game_files(paths or [Path()])
    findings = [(file, found) for file in files for found in linter.lint_file(file)]
    sys.stdout.write(FORMATS[output](findings))
    if output != Format.JSON:
        print(summary(findings, len(files)))
    if any(
        found.severity == "error" or (found.severity == "warning" and linter.settings(file).strict)
        for file, found in findings
    ):
        raise typer.Exit(1)
