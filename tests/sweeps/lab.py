"""A folder with a model, the probe learner and its log."""

import os
import shutil
import sys
import time
from pathlib import Path

import gdl

GDL = Path(sys.executable).with_name("gdl")


class Lab:
    def __init__(self, folder):
        self.folder, self.model, self.probe, self.out = (folder / name for name in ("", "m.game", "probe.py", "out"))
        self.model.write_text('game\nplayers A\nparam n = 1\nrequire n > 0, "n is too small"\nstart (n * n)\n')
        shutil.copy(Path(__file__).with_name("probe.py"), self.probe)

    def sweep(self, values, **settings):
        settings = {"options": {"folder": str(self.folder)}, "jobs": 2} | settings
        return gdl.sweep(self.model, self.probe, params={"n": values}, **settings)

    def command(self, values, *more):
        words = [GDL, "sweep", self.model, self.probe, "--set", f"n={values}", "-o", f'folder="{self.folder}"', *more]
        return [str(word) for word in words]

    def log(self):
        """The `n` and the process of each cell that was started."""
        file = self.folder / "log"
        return [tuple(map(int, line.split())) for line in file.read_text().splitlines()] if file.exists() else []

    def started(self):
        return sorted(n for n, _ in self.log())

    def saved(self):
        return list(self.out.glob("cells/[0-9a-f]*.json"))


def install(folder, name, version, entry_points=""):
    """Make `folder` hold a distribution, and give its metadata's folder."""
    info = folder / f"{name.replace('-', '_')}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (info / "entry_points.txt").write_text(entry_points)
    return info


def python_path(*folders):
    """A PYTHONPATH with those folders first."""
    return os.pathsep.join([*map(str, folders), *filter(None, [os.environ.get("PYTHONPATH")])])


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found
