import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

UNUSED = "game\nplayers A\nparam cost = 3\nstart A { l -> (1); r -> (2) }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("unused.game").write_text(UNUSED)
    Path("wrong.game").write_text("game\nplayers A\nstart A { é (1) }\n", "utf-8")


def test_every_example_is_clean(cli, examples):
    status, out, err = cli("lint", "--strict", examples)
    assert (status, out, err) == (0, f"No problems in {len(list(examples.rglob('*.game')))} files\n", "")


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("unused.game", 0),
        ("unused.game --strict", 1),
        ("unused.game --strict --ignore W101 --extend-select H", 0),
        ("unused.game --for bellman", 1),
        ("wrong.game", 1),
        ("", 1),
        ("missing.game", 1),
        ("unused.game --select Z9", 2),
        ("unused.game --for nobody", 2),
        ("unused.game --set nothing=1", 2),
        ("--explain Z9", 2),
    ],
)
def test_exit_status(cli, words, status):
    assert cli("lint", *words.split()).status == status


def test_strict_can_be_a_setting(cli):
    Path("pyproject.toml").write_text("[tool.gdl.lint]\nstrict = true")
    assert cli("lint", "unused.game").status == 1


def test_a_finding_has_its_place_excerpt_and_fix(cli):
    assert cli("lint", "wrong.game").out == (
        "wrong.game:3:13: error[S007]: this branch has no `->`\n"
        "    3 | start A { é (1) }\n"
        "      |             ^^^\n"
        "  fix: write `->` before the step\n\n"
        "1 error in 1 file\n"
    )


def test_json_covers_every_file_once(cli):
    Path("latin.game").write_bytes(b"game\n# caf\xe9\n")
    rows = json.loads(cli("lint", "--json", ".", "wrong.game").out)
    assert [[row[key] for key in ("file", "code", "severity", "line", "column")] for row in rows] == [
        ["latin.game", "F001", "error", None, None],
        ["unused.game", "W101", "warning", 3, 7],
        ["wrong.game", "S007", "error", 3, 13],
    ]


def test_github_annotations_keep_names_as_text(cli):
    Path("unused.game").rename("50%,a.game")
    assert cli("lint", "50%,a.game", "--format", "github").out.splitlines()[0] == (
        "::warning title=gdl W101 unused-parameter,file=50%25%2Ca.game,line=3,col=7,endColumn=11::"
        "the parameter `cost` is never used, so setting it changes nothing%0Afix: use it, or delete it"
    )


def test_explain_and_the_list(cli):
    assert re.search("Bad:.*left \\(1\\).*Good:.*left -> \\(1\\)", cli("lint", "--explain", "S007").out, re.DOTALL)
    assert re.search("^W101 +warning +unused-parameter", cli("lint", "--rules").out, re.MULTILINE)


def test_the_pre_commit_hooks_run(cli, examples):
    entries = re.findall("entry: gdl (.*)", (examples.parent / ".pre-commit-hooks.yaml").read_text())
    assert entries == ["lint --changed", "fmt"]
    assert [cli(*shlex.split(entry), "wrong.game").status for entry in entries] == [1, 1]


def test_ordinary_files_need_no_heavy_library(examples):
    Path("hushed.game").write_text(UNUSED + "# gdl: ignore-file[G010]\n")
    files = [".", *(str(examples / f"{name}.game") for name in ("chain_store", "environment1", "gambler"))]
    program = (
        f"import sys; from gdl.cli import main; main(['lint', *{files}]); main(['fmt', '--check', *{files}]);"
        "print({'numba', 'scipy', 'polars', 'matplotlib', 'rich', 'pygls'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == ["set()"], done.stderr


def test_the_hook_checks_a_changed_table_through_the_files_that_name_it(cli, examples):
    hooks = (examples.parent / ".pre-commit-hooks.yaml").read_text()
    words, pattern = shlex.split(re.findall("entry: gdl (.*)", hooks)[0]), re.findall("files: (.*)", hooks)[0]
    Path("models").mkdir()
    Path("models/robot.game").write_text('mdp\ndiscount 0.9\ntable "../robot.csv"\n')
    Path("robot.csv").write_text("s,a,next,p,r\nx,go,x,0.5,0\n")
    Path("prices.csv").write_text("apple,3\n")
    assert re.search(pattern, "robot.csv")
    status, out, _ = cli(*words, "robot.csv", "prices.csv")
    assert (status, out.splitlines()[-1]) == (1, "1 error in 1 file") and "robot.csv:2:" in out
    assert cli(*words, "prices.csv")[:2] == (0, "No problems in 0 files\n")
    assert cli(*words, "robot.csv", "models/robot.game", "unused.game").out.endswith("1 warning in 2 files\n")


def test_a_pattern_that_the_shell_left_alone_is_expanded(cli):
    assert cli("lint", "*.game") == cli("lint", "unused.game", "wrong.game")
    assert cli("fmt", "--check", "u*.game").out == "1 file already formatted\n"
    assert "cannot read z*.game" in cli("lint", "z*.game").out
    Path("[u]nused.game").write_text("game\nplayers A\nstart (1)\n")
    assert cli("lint", "[u]nused.game").out == "No problems in 1 file\n"


def test_excels_unicode_text_is_linted_as_a_table(cli):
    Path("t.txt").write_text("s\ta\tnext\tp\tr\né\tgo\té\t1\t0\n", "utf-16")
    assert cli("lint", "t.txt", "--set", "discount=0.9") == (0, "No problems in 1 file\n", "")
