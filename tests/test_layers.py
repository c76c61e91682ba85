"""The design's rules about who may import what."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import gdl

ROOT = Path(__file__).parent.parent


def imports(folder):
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_plugins_use_only_the_public_api():
    public = {"gdl", *(f"gdl.{name}" for name in gdl.__all__)}
    assert {name for name in imports("plugins") if name.split(".")[0] in ("gdl", "numba")} <= public


def test_the_core_imports_no_plugin():
    assert [name for name in imports("gdl") if name.startswith("gdl_")] == []


def test_models_know_nothing_of_syntax():
    assert [name for name in imports("gdl/model") if name.startswith(("gdl.syntax", "gdl.builder", "lark"))] == []


def test_every_public_name_exists():
    assert all(hasattr(gdl, name) for name in gdl.__all__)


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        "learners",
        "lint examples/leduc.game",
        "fmt --check examples/leduc.game",
        "info examples/kuhn.game",
        "run examples/environment1.game",
    ],
)
def test_light_commands_import_no_heavy_library(command):
    program = (
        "import sys; from gdl.cli import main; assert main(sys.argv[1:]) == 0;"
        "print({'numba', 'scipy', 'polars', 'matplotlib', 'rich', 'pygls'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program, *command.split()], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == ["set()"], done.stderr
