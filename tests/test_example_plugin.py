import json
import subprocess
import sys

import pytest

from tests.installing import installed


@pytest.mark.parametrize("plugin", ["gdl-boltzmann", "gdl-calvano"])
def test_it_passes_its_own_tests(examples, plugin):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", examples / plugin]
    tested = subprocess.run(command, capture_output=True, text=True)
    assert tested.returncode == 0, tested.stdout


def test_once_installed_its_learner_and_rule_are_found(examples, tmp_path):
    gdl = installed(examples / "gdl-boltzmann", tmp_path / "site")
    (result,) = json.loads(gdl("run", examples / "chain_store.game", "boltzmann", "--episodes", "100", "--json").stdout)
    assert result["options"] == {"temperature": 1}
    file = tmp_path / "unpaid.game"
    file.write_text("game\nplayers A, B\nstart B { left -> (A: 1); right -> (A: 2) }\n")
    assert [finding["code"] for finding in json.loads(gdl("lint", file, "--json").stdout)] == ["BOLTZ001"]
