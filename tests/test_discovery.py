import os
from importlib.metadata import entry_points

import pytest

import gdl
from gdl import discovery

WORKING = """
import attrs, gdl

@attrs.frozen
class Seven(gdl.Learner):
    def run(self, model, context):
        return gdl.Result(start_value=7)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(package, name, code):
        (tmp_path / f"{package}.py").write_text(code)
        info = tmp_path / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[gdl.learners]\n{name} = {package}:Seven\n")
        monkeypatch.syspath_prepend(tmp_path)

    return install


def test_an_outside_learner_is_found_by_its_entry_point(install, examples):
    install("outside", "seven", WORKING)
    assert gdl.learners()["seven"].package == "outside"
    assert gdl.run(gdl.load(examples / "chain_store.game"), "seven").start_value == [7]


@pytest.mark.parametrize(
    ("package", "code", "cause"),
    [
        ("lacking", "import no_such_module", "no_such_module"),
        ("exiting", "raise SystemExit(3)", "SystemExit"),
        ("number", "Seven = 7", "not a subclass"),
        ("hollow", "import gdl\nclass Seven(gdl.Learner): pass", "does not define run"),
    ],
)
def test_a_broken_plugin_is_reported_and_skipped(install, cli, package, code, cause):
    install(package, "seven", code)
    status, out, err = cli("learners")
    assert status == 0
    assert "bellman" in out and "seven" not in out
    assert package in err and cause in err


def test_a_duplicate_does_not_replace_a_built_in(install, cli, examples):
    install("a_rival", "bellman", WORKING)
    status, out, err = cli("run", examples / "environment1.game", "bellman")
    assert status == 0
    assert "61.1842" in out
    assert "skipped `bellman` of a_rival" in err


def test_entry_points_are_read_again_only_after_an_install(install, tmp_path, monkeypatch):
    install("earlier", "seven", WORKING)
    scans = []
    monkeypatch.setattr(discovery, "entry_points", lambda group: scans.append(group) or entry_points(group=group))
    for _ in range(3):
        assert "seven" in discovery.discover("gdl.learners", lambda value: None)
    assert len(scans) <= 2  # the import may have added a __pycache__
    (tmp_path / "earlier-1.0.dist-info" / "entry_points.txt").write_text("[gdl.learners]\neight = earlier:Seven\n")
    os.utime(tmp_path, (0, 0))
    assert "eight" in gdl.learners()
