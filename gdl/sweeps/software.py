"""Which code a sweep's results depend on: packages by their versions, and users' learners by their content."""

from __future__ import annotations

import json
import site
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution, version
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from gdl.discovery import entries
from gdl.jit.fingerprints import Fingerprint, fingerprint
from gdl.learning.learner import Learner
from gdl.learning.lineup import members, options_of
from gdl.learning.registry import GROUP
from gdl.sweeps.problems import CANNOT_SEND

DISTRIBUTION = "gdl-lang"
LIBRARIES = ("numpy", "numba", "scipy")


def _plugin_packages() -> dict[str, str]:
    """The distribution of each top-level module that holds an installed learner."""
    found = (entry for rivals in entries(GROUP).values() for entry in rivals)
    return {"gdl": DISTRIBUTION} | {entry.module.partition(".")[0]: entry.dist.name for entry in found if entry.dist}


def _kinds(learner: Learner) -> tuple[type, ...]:
    return tuple(map(type, members(learner).values()))


def _classes(learner: Learner) -> Iterator[tuple[type, str | None]]:
    """A learner's class and its bases, each with the distribution that installs it, if one does."""
    packages = _plugin_packages()
    for each in dict.fromkeys(base for kind in _kinds(learner) for base in kind.__mro__):
        if each.__module__.partition(".")[0] not in ("builtins", "abc", "typing"):
            yield each, packages.get(each.__module__.partition(".")[0])


def needed_versions(learners: Iterable[Learner]) -> dict[str, str | None]:
    """gdl, and the plugins that these learners come from or extend."""
    kinds = {_kinds(learner): learner for learner in learners}
    names = {DISTRIBUTION, *(package for each in kinds.values() for _, package in _classes(each) if package)}
    return installed_versions(sorted(names))


def installed_versions(names: Iterable[str]) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for name in names:
        try:
            found[name] = version(name)
        except PackageNotFoundError:
            found[name] = None
    return found


def own_classes(learner: Learner) -> list[type]:
    """The classes of a learner that can be edited with no change of version."""
    return [each for each, package in _classes(learner) if not package or _is_editable_plugin(package)]


def code_fingerprint(variants: Sequence[Learner]) -> Fingerprint | None:
    """Of the user's own code in one learner with several settings of its options; None if there is no such code."""
    classes = [each for kind in {_kinds(each): each for each in variants}.values() for each in own_classes(kind)]
    options = [value for each in variants for value in options_of(each).values()]
    # Plain values are compared as settings, in any order.
    objects = [value for value in options if callable(value) or hasattr(value, "__dict__")]
    if not classes and not objects:
        return None
    plugins = _plugin_packages()

    @cache
    def is_library(module: str) -> bool:
        if module in plugins:
            return not _is_editable_plugin(plugins[module])
        return module in sys.stdlib_module_names or _is_installed(module)

    parts = [fingerprint(each, is_library) for each in (*classes, *objects)]
    unknown = next((part for part in parts if not part.digest), None)
    return unknown or fingerprint(sorted({str(part.digest) for part in parts}))


def _is_editable_plugin(package: str) -> bool:
    origin = json.loads(distribution(package).read_text("direct_url.json") or "{}")
    return package != DISTRIBUTION and bool(origin.get("dir_info", {}).get("editable"))


def _is_installed(module: str) -> bool:
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):  # it was made in memory
        return False
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    is_known = module in ("attr", "attrs", "llvmlite", *LIBRARIES)  # wherever they lie
    return is_known or bool(spec and spec.origin and any(map(Path(spec.origin).is_relative_to, folders)))


def packed(value: Any, learners: Iterable[Learner]) -> bytes:
    """`value` as bytes that carry the code of any learner that is not installed."""
    modules: set[ModuleType] = set()
    for learner in {_kinds(learner): learner for learner in learners}.values():
        names = (each.__module__ for each, package in _classes(learner) if not package)
        modules |= {sys.modules[name] for name in names if name in sys.modules and name != "__main__"}
    with ExitStack() as stack:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return bytes(cloudpickle.dumps(value))
        except Exception as error:
            fix = "keep open files, locks and the like out of the learner and the globals that it uses"
            raise CANNOT_SEND.error(None, f"the work cannot be sent to other processes: {error}", fix) from None
