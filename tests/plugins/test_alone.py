"""No plugin needs another."""

import subprocess
import sys
from importlib.metadata import distribution

import pytest

ENTRIES = [entry for entry in distribution("gdl-lang").entry_points if entry.module.startswith("gdl_")]
PACKAGES = sorted({entry.module for entry in ENTRIES})
PROGRAM = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[2].split()))  # importing any of these now fails
import gdl
NEEDED = {"evaluate": {"policy": "uniform"}}
EXAMPLES = {"differential-sarsa": ["admission"]}
for name in sys.argv[3].split():
    ran = 0
    for example in EXAMPLES.get(name, ["chain_store", "environment1"]):
        model = gdl.load(f"{sys.argv[1]}/{example}.game")
        try:
            repr(gdl.run(model, name, episodes=3, runs=2, debug=True, options=NEEDED.get(name)))
            ran += 1
        except gdl.GdlError as error:
            assert error.diagnostics[0].name == "wrong-kind-of-model", error
    assert ran, name
"""


@pytest.mark.parametrize("package", PACKAGES)
def test_a_plugin_works_with_the_others_hidden(examples, package):
    hidden = " ".join(other for other in PACKAGES if other != package)
    names = " ".join(entry.name for entry in ENTRIES if entry.module == package)
    done = subprocess.run([sys.executable, "-c", PROGRAM, examples, hidden, names], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "broken-plugin" not in done.stderr and "skipped" not in done.stderr
