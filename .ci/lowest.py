"""Print pip constraints that hold each library that users install to its lowest version in pyproject.toml."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in [*project["dependencies"], *extras["cluster"], *extras["environments"], *extras["pandas"]]:
    floor = re.match(r"(?P<name>[\w.-]+)(\[.*\])?>=(?P<version>[\w.]+)", requirement)
    print(f"{floor['name']}=={floor['version']}")
