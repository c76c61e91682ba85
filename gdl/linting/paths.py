"""From the paths that a command is given to the files it works on."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from gdl.builder import resolve
from gdl.diagnostics import GdlError
from gdl.files import read_source
from gdl.linting.settings import project_settings
from gdl.syntax.parser import read

SKIPPED_FOLDERS = ("node_modules", "site-packages", "__pycache__")


def game_files(paths: Iterable[Path]) -> list[Path]:
    """Each file, and the `.game` files in each folder but for hidden and excluded ones. None comes twice."""
    found: dict[str, Path] = {}
    for pattern in paths:
        for path in _matching(pattern):
            for file in _under(path) if os.path.isdir(path) else [path]:
                found.setdefault(os.path.abspath(file), file)
    return list(found.values())


def affected_files(changed: Iterable[Path]) -> list[Path]:
    """The `.game` files among those, and the ones under this folder whose table or data is among them."""
    files = game_files(changed)
    games = [file for file in files if _is_game(file.name)]
    tables = {Path(os.path.realpath(file)) for file in files if not _is_game(file.name)}
    readers = [file for file in _under(Path()) if tables & _tables_of(file)] if tables else []
    return game_files(games + readers)


def _matching(pattern: Path) -> list[Path]:
    """Windows's shells leave `*.game` for the program to expand. What matches nothing is kept, to be reported."""
    matches = [] if os.path.lexists(pattern) else glob.glob(str(pattern), recursive=True)
    return sorted(map(Path, matches)) or [pattern]


def _is_game(name: str) -> bool:
    return name.lower().endswith(".game")


def _tables_of(file: Path) -> set[Path]:
    """Where the tables and data that a file names really are. It is found without building the model."""
    try:
        source = read_source(file)
    except GdlError:
        return set()
    tree = read(source).file if re.search("table|column|matrix", source.text) else None
    names = resolve(tree).files if tree else {}
    return {Path(os.path.realpath(file.parent / name)) for name in names if "\0" not in name}


def _under(top: Path) -> list[Path]:
    files = []
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in SKIPPED_FOLDERS]
        games = [Path(folder, name) for name in names if _is_game(name) and not name.startswith(".")]
        if games:
            settings = project_settings(Path(folder))
            files += [file for file in games if not settings.excludes(file)]
    return sorted(files)
