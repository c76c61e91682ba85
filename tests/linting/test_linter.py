import faulthandler
import re

import pytest

import gdl
from gdl.diagnostics import Source
from gdl.linting.linter import Linter
from gdl.linting.settings import Settings
from tests.syntax.mutations import mutants

GAME = "game\nplayers A\n"
UNTIDY = GAME + "param cost = 3\nlet prize = 1\nstart A { only -> (1) }\n"


def codes(found):
    return [each.code for each in found]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, ["W101", "W102"]),
        ({"select": "W102"}, ["W102"]),
        ({"select": ["unused-parameter", "H003"]}, ["W101", "H003"]),
        ({"select": "ALL"}, ["W101", "W102", "H003"]),
        ({"extend_select": "H"}, ["W101", "W102", "H003"]),
        ({"ignore": "W101, W102"}, []),
        ({"select": "W102", "ignore": "W"}, ["W102"]),
        ({"select": "W", "ignore": "W102"}, ["W101"]),
    ],
)
def test_choosing_rules(lint, options, wanted):
    assert codes(lint(UNTIDY, **options)) == wanted


def test_an_error_cannot_be_silenced(lint):
    assert codes(lint(GAME + "start (x)  # gdl: ignore[N001]", ignore="ALL")) == ["N001"]


def test_an_unknown_selector_is_wrong_usage(lint):
    with pytest.raises(gdl.UsageError, match="did you mean `unused-parameter`"):
        lint(UNTIDY, ignore="unused-paramter")


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        ("param a = 1  # gdl: ignore[W101]\nparam b = 1", [("W101", 4)]),
        ("# gdl: ignore[unused-parameter]\n\n# why\nparam a = 1\nparam b = 1", [("W101", 7)]),
        ("param a = 1; let b = 1  # kept # gdl: ignore[W101, W102]", []),
        ("param a = 1  # gdl: ignore[W102]", [("W101", 3)]),
        ("param a = 1\nparam b = 1\n# gdl: ignore-file[W101]", []),
        ('param a = "# gdl: ignore[W101]"', [("W101", 3)]),
        ("param a = 1  # gdl: ignore", [("W101", 3), ("W108", 3)]),
        ("param a = 1  # gdl: ignore[W999]", [("W101", 3), ("W108", 3)]),
    ],
)
def test_comments(lint, lines, wanted):
    assert [(each.code, each.span.line) for each in lint(f"{GAME}{lines}\nstart end")] == wanted


def test_a_comment_silences_a_warning_of_the_model(lint):
    assert lint(GAME + "start chance { 0.333333 -> (1); 0.666666 -> (2) }  # gdl: ignore[M004]") == []


def test_faults_of_evaluation_come_together_and_once(lint):
    text = """param unused = 1
start A { l -> a; r -> b; l -> end }
node a = chance { 1/2 -> end; 1/3 -> end }
node b = chance { 0.7 -> end; 0.7 -> end; _ -> end }
node _fine = chance { 0.5 -> end; 1/4 -> end; _ -> end }"""
    assert codes(lint(GAME + text)) == ["W101", "G002", "M003", "M002"]


def test_parameters_are_set(lint):
    text = GAME + "param n = 1\nrequire n > 0\nstart end"
    assert (codes(lint(text)), codes(lint(text, {"n": 0}))) == ([], ["N015"])


def test_project_settings(lint, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.gdl.lint]\nignore = ["W101"]\nextend-select = ["H003"]')
    assert codes(lint(UNTIDY)) == ["W102", "H003"]
    assert codes(lint(UNTIDY, ignore="W102")) == ["H003"]
    assert codes(lint(UNTIDY, select="W101")) == ["W101"]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ('ignor = ["W101"]', "did you mean `ignore`"),
        ('ignore = "W101"', "wrong type"),
        ('ignore = ["W999"]', "no rule"),
        ("ignore = [", "cannot be read"),
        ('for = ["mine.py"]', "only installed learners"),
    ],
)
def test_wrong_settings_are_explained(lint, tmp_path, setting, words):
    (tmp_path / "pyproject.toml").write_text(f"[tool.gdl.lint]\n{setting}")
    with pytest.raises(gdl.UsageError, match=words):
        lint(UNTIDY)


def test_folders_are_searched_but_for_hidden_and_excluded_parts(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.gdl.lint]\nexclude = ["drafts", "old_*.game"]')
    for name in ("b.game", "sub/a.game", "sub/old_a.game", "drafts/deep/a.game", ".venv/a.game", "notes.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("")
    assert [each.span.source.name for each in gdl.lint(tmp_path)] == [
        str(tmp_path / name) for name in ("b.game", "sub/a.game")
    ]
    assert codes(gdl.lint(tmp_path / "sub/old_a.game")) == ["S002"]


def test_what_a_learner_needs_is_an_error_and_what_it_assumes_a_warning(lint, examples):
    (need,) = gdl.lint(examples / "kuhn.game", learners="backward-induction")
    assert need.severity == "error" and need.message.startswith("backward-induction: ")
    tie = lint("game\nplayers A, B\nstart A { l -> (1, 2); r -> (1, 3) }", learners="a-cpr")
    assert {each.severity for each in tie} == {"warning"}
    assert gdl.lint(examples / "chain_store.game", learners=["a-cpr", "backward-induction"]) == []


class Untitled(gdl.LintRule):
    problem = gdl.Problem("ACME001", "untitled", "A file has no title.", severity="warning")

    def check_syntax(self, file):
        if not file.title:
            yield self.problem.at(file.span, "there is no title", "add one")


class Broken(gdl.LintRule):
    problem = gdl.Problem("ACME002", "broken", "It fails.", severity="warning")

    def check(self, model):
        raise KeyError("oops")


def test_an_outside_rule_is_like_a_built_in_one(lint):
    assert codes(lint(GAME + "start (x)", rules=[Untitled])) == ["ACME001", "N001"]
    assert codes(lint(UNTIDY, rules=[Untitled], select="ACME")) == ["ACME001"]
    assert lint("game  # gdl: ignore[untitled]\nplayers A\nstart end", rules=[Untitled]) == []


def test_a_rule_that_fails_does_not_stop_the_others(lint):
    found = lint(UNTIDY, rules=[Broken])
    assert codes(found) == ["W109", "W101", "W102"]
    assert "KeyError" in found[0].message


@pytest.mark.parametrize("seed", range(4))
def test_mutated_examples_give_diagnostics_and_never_an_exception_or_a_hang(seed):
    linter, seen = Linter(Settings(select="ALL"), max_size=300), set()
    faulthandler.dump_traceback_later(900, exit=True)  # only so that a hang shows its place
    try:
        for text in mutants(600, seed):
            for found in linter.lint_source(Source("a.game", text)):
                assert found.name != "rule-failed", f"{text}\n{found}"
                assert found.span and found.span.start <= found.span.end <= len(text), f"{text}\n{found}"
                assert not re.search(r"\b(NAME|NUMBER|STRING|STRAY|_BREAK|TABLE_BODY)\b|\$END", str(found))
                seen.add(found.code)
    finally:
        faulthandler.cancel_dump_traceback_later()
    assert len(seen) > 15
