"""Plugins, found through entry points. One that is broken or a duplicate is reported and skipped."""

import os
import sys
from collections.abc import Callable
from functools import lru_cache
from importlib.metadata import Distribution, EntryPoint, entry_points
from typing import Any

import attrs

from gdl.diagnostics import Problem

BROKEN_PLUGIN = Problem("L004", "broken-plugin", "A plugin cannot be loaded, and is skipped.", severity="warning")
DUPLICATE_PLUGIN = Problem(
    "L005", "duplicate-plugin", "Two packages register one name, and one of them is skipped.", severity="warning"
)


@attrs.frozen
class Plugin:
    entry: EntryPoint
    value: Any

    @property
    def package(self) -> str:
        return _package(self.entry)

    @property
    def version(self) -> str:
        return _name_and_version(self.entry.dist)[1] if self.entry.dist else ""


@lru_cache(64)
def _name_and_version(distribution: Distribution) -> tuple[str, str]:
    """Each look at the metadata parses its file again, and one package may have many plugins."""
    metadata = distribution.metadata
    return metadata["Name"], metadata["Version"]


def _package(entry: EntryPoint) -> str:
    return _name_and_version(entry.dist)[0] if entry.dist else entry.module


def _changed_at(folder: str) -> int | None:
    try:
        return os.stat(folder or ".").st_mtime_ns
    except OSError:
        return None


@lru_cache(8)
def _entries(group: str, _folders: tuple[object, ...]) -> dict[str, list[EntryPoint]]:
    by_name: dict[str, list[EntryPoint]] = {}
    for entry in entry_points(group=group):
        by_name.setdefault(entry.name, []).append(entry)
    return dict(sorted(by_name.items()))


def entries(group: str, *, rescan: bool = False) -> dict[str, list[EntryPoint]]:
    """What is registered under each name, without importing any of it.

    It is read again when a folder on `sys.path` changes, as one does when a package is installed.
    """
    if rescan:
        _entries.cache_clear()
    return _entries(group, tuple((folder, _changed_at(folder)) for folder in sys.path))


def load_plugin(rivals: list[EntryPoint], check: Callable[[Any], object]) -> Plugin | None:
    """The first of one name's entries that loads. `check` raises an exception if a value will not do."""
    if len(rivals) > 1:
        # Installing a package must not change what a built-in name means.
        rivals = sorted(rivals, key=lambda entry: (_package(entry) != "gdl-lang", _package(entry)))
    plugin = None
    for entry in rivals:
        if plugin:
            message = f"skipped `{entry.name}` of {_package(entry)}: {plugin.package} has a plugin of that name"
            DUPLICATE_PLUGIN.at(None, message, f"rename its entry point, or `pip uninstall {_package(entry)}`").warn()
            continue
        try:
            value = entry.load()
            check(value)
        except (Exception, SystemExit) as error:
            message = f"skipped `{entry.name}` of {_package(entry)}: {type(error).__name__}: {error}"
            BROKEN_PLUGIN.at(None, message, f"mend {entry.value}, or `pip uninstall {_package(entry)}`").warn()
        else:
            plugin = Plugin(entry, value)
    return plugin


def discover(group: str, check: Callable[[Any], object]) -> dict[str, Plugin]:
    """Every working plugin of a group, by name."""
    loaded = {name: load_plugin(rivals, check) for name, rivals in entries(group).items()}
    return {name: plugin for name, plugin in loaded.items() if plugin}
