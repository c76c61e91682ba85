"""A sweep on disk: `sweep.json` says what was asked, and `cells/` has a file for each finished cell."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from gdl.files import UNWRITABLE, write_text
from gdl.jit.fingerprints import Fingerprint
from gdl.learning.learner import Learner
from gdl.sweeps import format_1
from gdl.sweeps.grid import Cell
from gdl.sweeps.problems import CHANGED, NOT_A_SWEEP, UNCHECKED_CODE
from gdl.sweeps.software import code_fingerprint, own_classes
from gdl.sweeps.work import Record
from gdl.text import listed

FORMAT = 1
_ELSEWHERE = "name a new folder"


_KEEP_PLAIN = "make that object inside a method, not beside the class"


@attrs.frozen(kw_only=True)
class Manifest:
    """What a folder was made for."""

    versions: Mapping[str, str | None]
    seed: int
    settings: Mapping[str, Any]
    code: Mapping[str, str | None] | None
    """The fingerprint of each learner that has code of the user's. gdl 0.1.0 kept a weaker one among the settings."""


@attrs.frozen(kw_only=True)
class Asked:
    """What the sweep in hand is for."""

    versions: Mapping[str, str | None]
    seed: int | None
    settings: Mapping[str, Any]
    learners: Mapping[str, Sequence[Learner]]
    """Each learner by name, with every setting of its options."""

    @cached_property
    def code(self) -> dict[str, Fingerprint]:
        return {name: found for name, variants in self.learners.items() if (found := code_fingerprint(variants))}


@attrs.frozen
class Folder:
    path: Path

    def manifest(self) -> Manifest | None:
        """None if the folder is new."""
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
            return Manifest(
                versions=dict(manifest["versions"]),
                seed=int(manifest["seed"]),
                settings=dict(manifest["settings"]),
                code=dict(manifest["code"]) if "code" in manifest else None,
            )
        except OSError as error:
            raise NOT_A_SWEEP.error(None, f"cannot read {self.path}: {error.strerror}", _ELSEWHERE) from None
        except (ValueError, LookupError, TypeError):
            raise NOT_A_SWEEP.error(None, f"{file} is damaged, or is not a sweep's", _ELSEWHERE) from None

    def open(self, asked: Asked, drawn_seed: int, cells: Sequence[Cell]) -> tuple[int, dict[str, Record]]:
        """Start a sweep, or go on with the same one. Gives its seed, and the records that need no more work."""
        stored = self.manifest()
        if stored is None:
            return self._start(asked, drawn_seed), {}
        code = _compared_code(stored, asked)
        changes = [*_changed_settings(stored, asked), *(f"the code of {name} has changed" for name in code.changed)]
        if (changes or code.unknown) and not self._has_results():
            return self._start(asked, drawn_seed), {}
        if changes:
            message = f"{self.path} holds another sweep: {'; '.join(changes)}"
            raise CHANGED.error(None, message, f"undo the change to resume it, or {_ELSEWHERE}")
        records = {cell.key: _read(self._file(cell)) for cell in cells}
        done = {key: record for key, record in records.items() if record and not record.get("retry")}
        is_finished = len(done) == len(cells)
        for name in code.unknown:
            doubt = f"gdl cannot tell whether the code of {name} has changed since {self.path} was begun"
            if stored.code is not None:
                raise CHANGED.error(None, f"{doubt}: it uses {asked.code[name].obstacle}", _ELSEWHERE)
            if not is_finished:
                raise CHANGED.error(None, doubt, f"finish it with gdl 0.1.0, or {_ELSEWHERE}")
            UNCHECKED_CODE.at(None, f"{doubt}, and these are the results from then", f"to run it, {_ELSEWHERE}").warn()
        if stored.versions != asked.versions and not is_finished:
            then = listed(f"{name} {version}" for name, version in stored.versions.items())
            message = f"{self.path} was begun with {then}, and finishing it with other versions would mix their results"
            raise CHANGED.error(None, message, f"install those versions, or {_ELSEWHERE}")
        return stored.seed, done

    def save(self, cell: Cell, record: Record) -> None:
        write_text(self._file(cell), json.dumps({"format": FORMAT, "cell": cell.identity, **record}) + "\n", keep=())

    def _file(self, cell: Cell) -> Path:
        return self.path / "cells" / f"{cell.key}.json"

    def _has_results(self) -> bool:
        return any("measures" in (_read(file) or ()) for file in self.path.glob("cells/*.json"))

    def _start(self, asked: Asked, drawn_seed: int) -> int:
        """Gives the seed. Any cells here hold only errors, and go first, so that none outlives its settings."""
        for name, code in asked.code.items():
            if not code.digest:
                message = f"this sweep cannot be resumed: {name} uses {code.obstacle}, in which gdl cannot see a change"
                UNCHECKED_CODE.at(None, message, _KEEP_PLAIN).warn()
        manifest = Manifest(
            versions=asked.versions,
            seed=drawn_seed if asked.seed is None else asked.seed,
            settings=asked.settings,
            code={name: code.digest for name, code in asked.code.items()},
        )
        text = json.dumps({"format": FORMAT, **attrs.asdict(manifest)}, indent=2) + "\n"
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            for file in self.path.glob("cells/*.json"):
                file.unlink()
            write_text(self.path / "sweep.json", text, keep=())
            (self.path / "cells").mkdir(exist_ok=True)
        except OSError as error:
            raise UNWRITABLE.error(None, f"cannot write {self.path}: {error.strerror}", _ELSEWHERE) from None
        return manifest.seed


def _read(file: Path) -> Record | None:
    """A file that a power cut left empty counts as work still to do."""
    try:
        record = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) and record.get("format") == FORMAT else None


def _changed_settings(stored: Manifest, asked: Asked) -> Iterator[str]:
    old = {name: value for name, value in stored.settings.items() if not name.startswith("code of ")}
    new = dict(asked.settings)
    if asked.seed is not None:
        old["seed"], new["seed"] = stored.seed, asked.seed
    for name in old | new:
        if old.get(name) == new.get(name):
            continue
        if name == "model":
            yield "the model has changed"
        else:
            yield f"{name} was {_text(old.get(name))}, and is now {_text(new.get(name))}"


class _Comparison(NamedTuple):
    """Names of learners."""

    changed: list[str]
    unknown: list[str]


def _compared_code(stored: Manifest, asked: Asked) -> _Comparison:
    if stored.code is None:
        then = {name: stored.settings.get(f"code of {name}", "") for name in asked.learners}
        classes = {name: own_classes(variants[-1]) for name, variants in asked.learners.items()}
        now = {name: format_1.digest_of_classes(each) for name, each in classes.items() if each}
    else:
        then = dict(stored.code)
        now = {name: code.digest for name, code in asked.code.items()}
    unknown = [name for name, digest in now.items() if digest is None]
    changed = [name for name in asked.learners if name not in unknown and then.get(name, "") != now.get(name, "")]
    return _Comparison(changed, unknown)


def _text(value: Any) -> str:
    values = value if isinstance(value, list) else [value]
    return listed("not set" if each is None else each for each in values) or "not set"
