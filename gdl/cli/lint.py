"""`gdl lint`"""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from gdl.cli import common
from gdl.cli.progress import showing_progress


@click.command()
@common.paths
@click.option("--select", multiple=True, metavar="CODES", help="Report just these: codes, prefixes, names or ALL.")
@click.option("--extend-select", multiple=True, metavar="CODES", help="Report these too; H turns on the notes.")
@click.option("--ignore", multiple=True, metavar="CODES", help="Do not report these.")
@click.option("--for", "learners", multiple=True, metavar="LEARNER", help="Check what a learner needs and assumes.")
@click.option("--changed", is_flag=True, help="Check the .game files that a change to each PATH affects.")
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@click.option(
    "--format",
    "--output-format",
    "output",
    type=click.Choice(["full", "concise", "json", "github"]),
    default="full",
    help="How to print; github makes annotations.",
)
@common.json
@click.option("--explain", metavar="CODE", help="Show a rule's bad and good example.")
@click.option("--rules", "listing", is_flag=True, help="List every code.")
@common.sets
@common.max_size
def lint(
    paths: Sequence[Path],
    select: Sequence[str],
    extend_select: Sequence[str],
    ignore: Sequence[str],
    learners: tuple[str, ...],
    changed: bool,
    strict: bool,
    output: str,
    json: bool,
    explain: str | None,
    listing: bool,
    sets: Sequence[str],
    max_size: str | None,
) -> None:
    """Report errors and likely slips in .game files.

    A PATH is a file, a folder or a pattern; by default, this folder.
    """
    from gdl.linting import catalogue
    from gdl.linting.linter import Linter
    from gdl.linting.output import FORMATS, Findings, summary
    from gdl.linting.paths import affected_files, game_files
    from gdl.linting.settings import Settings

    given = Settings(select=select, extend_select=extend_select, ignore=ignore, learners=learners, strict=strict)
    linter = Linter(given, params=common.expressions(sets), max_size=common.size_limit(max_size))
    if explain is not None or listing:
        print(catalogue.listing(linter.rules) if explain is None else catalogue.explain(explain, linter.rules))
        return
    output = "json" if json else output
    files = affected_files(paths) if changed else game_files(paths or [Path()])
    findings: Findings = []
    for file in files:
        with showing_progress(file.name) as progress:
            findings += [(file, found) for found in linter.lint_file(file, progress)]
    sys.stdout.write(FORMATS[output](findings))
    if output != "json":
        print(summary(findings, len(files)))
    if any(
        found.severity == "error" or (found.severity == "warning" and linter.settings(file).strict)
        for file, found in findings
    ):
        sys.exit(1)
