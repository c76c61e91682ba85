"""A sweep on disk: `sweep.json` says what was asked, and `cells/` has a file for each finished cell."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from gdl.files import UNWRITABLE, write_text
from gdl.sweeps.grid import Cell
from gdl.sweeps.problems import CHANGED, NOT_A_SWEEP
from gdl.sweeps.work import Record
from gdl.text import listed

FORMAT = 1
_ELSEWHERE = "name a new folder"


@attrs.frozen
class Folder:
    path: Path

    def manifest(self) -> dict[str, Any] | None:
        """What the folder was made for; None if it is new."""
        file = self.path / "sweep.json"
        try:
            if not file.exists():
                if self.path.exists() and any(not each.name.startswith(".") for each in self.path.iterdir()):
                    raise NOT_A_SWEEP.error(None, f"{self.path} holds other files, and no sweep", _ELSEWHERE)
                return None
            manifest = json.loads(file.read_bytes())
            if manifest["format"] != FORMAT:
                message = f"{file} has format {manifest['format']}, and this release reads format {FORMAT}"
                raise NOT_A_SWEEP.error(None, message, f"upgrade gdl, or {_ELSEWHERE}")
            return {
                "settings": dict(manifest["settings"]),
                "seed": int(manifest["seed"]),
                "versions": manifest["versions"],
            }
        except OSError as error:
            raise NOT_A_SWEEP.error(None, f"cannot read {self.path}: {error.strerror}", _ELSEWHERE) from None
        except (ValueError, LookupError, TypeError):
            raise NOT_A_SWEEP.error(None, f"{file} is damaged, or is not a sweep's", _ELSEWHERE) from None

    def open(self, asked: Mapping[str, Any], drawn_seed: int, cells: Sequence[Cell]) -> tuple[int, dict[str, Record]]:
        """Start a sweep, or go on with the same one. Gives its seed, and the records that need no more work."""
        stored = self.manifest()
        changes = _changes(stored, asked) if stored else []
        if not stored or (changes and not self._has_results()):
            seed = drawn_seed if asked["seed"] is None else asked["seed"]
            self._start({"format": FORMAT, **asked, "seed": seed})
            return seed, {}
        if changes:
            message = f"{self.path} holds another sweep: {'; '.join(changes)}"
            raise CHANGED.error(None, message, f"undo the change to resume it, or {_ELSEWHERE}")
        records = {cell.key: _read(self._file(cell)) for cell in cells}
        done = {key: record for key, record in records.items() if record and not record.get("retry")}
        if stored["versions"] != asked["versions"] and len(done) < len(cells):
            then = listed(f"{name} {version}" for name, version in stored["versions"].items())
            message = f"{self.path} was begun with {then}, and finishing it with other versions would mix their results"
            raise CHANGED.error(None, message, f"install those versions, or {_ELSEWHERE}")
        return stored["seed"], done

    def save(self, cell: Cell, record: Record) -> None:
        write_text(self._file(cell), json.dumps({"format": FORMAT, "cell": cell.identity, **record}) + "\n")

    def _file(self, cell: Cell) -> Path:
        return self.path / "cells" / f"{cell.key}.json"

    def _has_results(self) -> bool:
        return any("measures" in (_read(file) or ()) for file in self.path.glob("cells/*.json"))

    def _start(self, manifest: Mapping[str, Any]) -> None:
        """Any cells here hold only errors. They go first, so that none outlives its settings."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            for file in self.path.glob("cells/*.json"):
                file.unlink()
            write_text(self.path / "sweep.json", json.dumps(manifest, indent=2) + "\n")
            (self.path / "cells").mkdir(exist_ok=True)
        except OSError as error:
            raise UNWRITABLE.error(None, f"cannot write {self.path}: {error.strerror}", _ELSEWHERE) from None


def _read(file: Path) -> Record | None:
    """A file that a power cut left empty counts as work still to do."""
    try:
        record = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and record.get("format") == FORMAT else None


def _changes(stored: Mapping[str, Any], asked: Mapping[str, Any]) -> list[str]:
    old, new = dict(stored["settings"]), dict(asked["settings"])
    if asked["seed"] is not None:
        old["seed"], new["seed"] = stored["seed"], asked["seed"]
    changes = []
    for name in old | new:
        if old.get(name) == new.get(name):
            continue
        if name == "model" or name.startswith("code of "):
            changes.append(f"the {name} has changed")
        else:
            changes.append(f"{name} was {_text(old.get(name))}, and is now {_text(new.get(name))}")
    return changes


def _text(value: Any) -> str:
    values = value if isinstance(value, list) else [value]
    return listed("not set" if each is None else each for each in values) or "not set"
