"""Which code a sweep's results depend on: packages by their versions, and users' learners by their content."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from importlib.metadata import PackageNotFoundError, distribution, version
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from gdl.discovery import entries
from gdl.jit.kernels import Kernel, fingerprint
from gdl.learning.learner import Learner
from gdl.learning.registry import GROUP
from gdl.sweeps.problems import CANNOT_SEND

DISTRIBUTION = "gdl-lang"
LIBRARIES = ("numpy", "numba", "scipy")


def _plugin_packages() -> dict[str, str]:
    """The distribution of each top-level module that holds an installed learner."""
    found = (entry for rivals in entries(GROUP).values() for entry in rivals)
    return {"gdl": DISTRIBUTION} | {entry.module.partition(".")[0]: entry.dist.name for entry in found if entry.dist}


def _classes(learner: Learner) -> Iterator[tuple[type, str | None]]:
    """A learner's class and its bases, each with the distribution that installs it, if one does."""
    packages = _plugin_packages()
    for each in type(learner).__mro__:
        if each.__module__.partition(".")[0] not in ("builtins", "abc", "typing"):
            yield each, packages.get(each.__module__.partition(".")[0])


def needed_versions(learners: Iterable[Learner]) -> dict[str, str | None]:
    """gdl, and the plugins that these learners come from or extend."""
    kinds = {type(learner): learner for learner in learners}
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


def code_digest(learner: Learner) -> str | None:
    """What changes when a learner is edited, if no version number would."""
    own = [each for each, package in _classes(learner) if not package or _is_editable_plugin(package)]
    members = [(name, inspect.unwrap(member)) for each in own for name, member in sorted(vars(each).items())]
    code = [(name, _content(member)) for name, member in members if not name.startswith(("__", "_abc_"))]
    return fingerprint(tuple(code)) if own else None


def _is_editable_plugin(package: str) -> bool:
    origin = json.loads(distribution(package).read_text("direct_url.json") or "{}")
    return package != DISTRIBUTION and bool(origin.get("dir_info", {}).get("editable"))


def _content(member: Any) -> Any:
    if isinstance(member, Kernel):
        return member.python
    if isinstance(member, property):
        return member.fget
    if isinstance(member, dict | list | tuple):
        return tuple(map(_content, member.items() if isinstance(member, dict) else member))
    return member if isinstance(member, FunctionType | np.ndarray | float | int | str) else None


def packed(value: Any, learners: Iterable[Learner]) -> bytes:
    """`value` as bytes that carry the code of any learner that is not installed."""
    modules: set[ModuleType] = set()
    for learner in {type(learner): learner for learner in learners}.values():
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
