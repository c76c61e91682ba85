import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from gdl.cli import main
from gdl.scaffold import package_files
from gdl.testing import CHECKS
from tests.installing import installed


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("kind", "model"),
    [("game", "chain_store.game"), ("forgone", "chicken.game"), ("mdp", "environment1.game"), ("solver", "kuhn.game")],
)
def test_the_package_installs_runs_and_passes_its_tests(kind, model, examples, tmp_path):
    assert main(["new-learner", "my-rule", "--kind", kind]) == 0
    tested = subprocess.run([sys.executable, "-m", "pytest", "-q", "my-rule"], capture_output=True, text=True)
    assert f"{len(CHECKS) + 1 + (kind == 'forgone')} passed" in tested.stdout and not tested.returncode, tested.stdout
    gdl = installed(Path("my-rule"), tmp_path / "site")
    (result,) = json.loads(gdl("run", examples / model, "my-rule", "--episodes", "100", "--json").stdout)
    assert result["learner"] == "my-rule"
    assert [sum(odds.values()) for odds in result["policy"].values()] == pytest.approx([1] * len(result["policy"]))


@pytest.mark.parametrize("name", ["none", "class", "random", "My_Rule2", "gdl", "x"])
def test_awkward_names_give_working_code(name):
    files = package_files(name, "solver")
    module, _, learner = tomllib.loads(files["pyproject.toml"])["project"]["entry-points"]["gdl.learners"][
        name
    ].partition(":")
    scope = {"__name__": __name__}
    exec(files[f"{module}.py"], scope)
    assert scope[learner]().rounds == 20


@pytest.mark.parametrize(
    "name",
    ["", "2fast", "a b", "../up", "a/b", "rule.py", "é", "a--b", "a-", 'a"', "a\n", "x" * 41, "nash", "cfr", "lang"],
)
def test_bad_or_taken_names_write_nothing(name, capsys):
    assert main(["new-learner", name]) == 2
    assert "fix:" in capsys.readouterr().err
    assert os.listdir() == []


@pytest.mark.parametrize("make", [Path.mkdir, Path.touch, lambda path: path.symlink_to("nowhere")])
def test_it_never_overwrites(make, capsys):
    make(Path("mine"))
    assert main(["new-learner", "mine"]) == 1
    assert "mine already exists" in capsys.readouterr().err
    assert list(Path().rglob("*")) == [Path("mine")]


def test_a_failed_write_leaves_nothing(monkeypatch, capsys):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    assert main(["new-learner", "mine"]) == 1
    assert "No space left" in capsys.readouterr().err
    assert os.listdir() == []
