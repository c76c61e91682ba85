"""Each rule's two examples are its tests, its `--explain` and its row in the manual."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gdl.linting import catalogue
from gdl.linting.rule import installed_rules

MANUAL = Path(__file__).parents[2] / "docs/lint.md"
RULES = installed_rules()
KNOWN = catalogue.problems(RULES)
WITH_EXAMPLES = [problem for problem in KNOWN if problem.bad]
each_problem = pytest.mark.parametrize("problem", WITH_EXAMPLES, ids=lambda problem: problem.name)


@each_problem
def test_it_fires_on_its_bad_example(lint, problem):
    size = {} if problem.name == "calls-too-deep" else {"max_size": 100_000}
    found = lint(problem.bad, extend_select=problem.code, **size)
    assert {each.code for each in found if each.severity == problem.severity} == {problem.code}
    assert all(each.span for each in found)


@each_problem
def test_its_good_example_is_clean(lint, problem):
    assert lint(problem.good, extend_select=problem.code) == []


def test_every_rule_and_every_fault_of_the_language_has_examples():
    without = {problem.name for problem in KNOWN if re.fullmatch(r"[SNVGDWHX]\d+", problem.code) and not problem.bad}
    assert without == {"unsafe-format", "rule-failed", "not-fully-checked"}
    assert {rule.problem for rule in RULES} <= set(WITH_EXAMPLES)


def test_no_code_is_used_twice():
    codes = [problem.code for problem in KNOWN]
    assert [code for code in codes if codes.count(code) > 1] == []


def test_explain_shows_both_examples():
    problem = next(each for each in KNOWN if each.code == "W101")
    text = catalogue.explain("w101", RULES)
    assert text == catalogue.explain("unused-parameter", RULES)
    head, bad, good = re.split("\n\n(?:Bad|Good):\n    ", text)
    assert problem.summary in head
    assert (bad.replace("\n    ", "\n"), good.replace("\n    ", "\n")) == (problem.bad, problem.good)


def test_the_manual_lists_the_rules():
    """`UPDATE_DOCS=1 pytest tests/linting/test_catalogue.py` writes the table."""
    rows = [(each.code, each.name, each.severity, each.summary.replace("|", r"\|")) for each in WITH_EXAMPLES]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    before, header, _ = MANUAL.read_text("utf-8").partition("| Code | Name | Severity | Meaning |\n|---|---|---|---|\n")
    if os.environ.get("UPDATE_DOCS"):
        MANUAL.write_text(before + header + table, "utf-8")
    assert MANUAL.read_text("utf-8") == before + header + table, "run this test with UPDATE_DOCS=1"


@pytest.mark.parametrize(
    ("selector", "code", "matches"),
    [("W", "W101", True), ("w1", "W101", True), ("ALL", "W101", True), ("W2", "W101", False), ("C", "CPR001", False)],
)
def test_selectors(selector, code, matches):
    assert catalogue.matches(selector, code, "some-name") == matches


def test_problems_are_found_in_modules_that_lint_does_not_import():
    program = (
        "import sys; from gdl.linting import catalogue; catalogue.explain('N001', []);"
        "print('gdl.lsp.problems' in sys.modules, catalogue.explain('X103', []).split()[1])"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["False", "not-fully-checked"], done.stderr
