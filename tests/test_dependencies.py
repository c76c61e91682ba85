"""What the code imports is what pyproject.toml declares."""

import ast
import re
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
DISTRIBUTIONS = {"bs4": "beautifulsoup4", "distributed": "dask", "lazy_loader": "lazy-loader"}


def imported():
    for file in [*ROOT.glob("gdl/**/*.py"), *ROOT.glob("plugins/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_every_library_that_is_imported_is_declared_with_a_lowest_version_and_no_other():
    packages = {module.partition(".")[0] for module in imported()} - sys.stdlib_module_names
    libraries = {DISTRIBUTIONS.get(name, name) for name in packages if not name.startswith("gdl")}
    libraries.remove("pytest")  # `gdl.testing` imports it only when pytest is the caller
    extras = PROJECT["optional-dependencies"]
    requirements = [*PROJECT["dependencies"], *extras["cluster"], *extras["environments"], *extras["pandas"]]
    assert libraries == {re.match(r"[\w-]+", each)[0] for each in requirements if ">=" in each}
