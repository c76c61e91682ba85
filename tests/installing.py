"""Install a plugin beside gdl without touching the environment."""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def installed(package, site):
    """Install a package's folder into `site`, offline, and give a function that runs `gdl` with it."""
    source = shutil.copytree(package, site.with_name("source"))  # building leaves files behind
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", site, source], check=True)

    def gdl(*words):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [Path(sys.executable).with_name("gdl"), *words]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return gdl
