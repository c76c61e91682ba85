"""From the paths that a command is given to the files it works on."""

import os
from collections.abc import Iterable
from pathlib import Path

from gdl.linting.settings import project_settings

SKIPPED_FOLDERS = ("node_modules", "site-packages", "__pycache__")


def game_files(paths: Iterable[Path]) -> list[Path]:
    """Each file, and the `.game` files in each folder but for hidden and excluded ones. None comes twice."""
    found: dict[str, Path] = {}
    for path in paths:
        for file in _under(path) if os.path.isdir(path) else [path]:
            found.setdefault(os.path.abspath(file), file)
    return list(found.values())


def _under(top: Path) -> list[Path]:
    files = []
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in SKIPPED_FOLDERS]
        games = [Path(folder, name) for name in names if name.lower().endswith(".game") and not name.startswith(".")]
        if games:
            settings = project_settings(Path(folder))
            files += [file for file in games if not settings.excludes(file)]
    return sorted(files)
