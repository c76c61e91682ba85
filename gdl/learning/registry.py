"""From a name to a learner class: an entry point, or a Python file."""

import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

from gdl.diagnostics import suggest, usage_error
from gdl.discovery import discover, entries, load_plugin
from gdl.files import read_source
from gdl.learning.faults import LEARNER_FAILED, blaming
from gdl.learning.learner import Learner
from gdl.model.objective import CRITERIA
from gdl.model.properties import Property

GROUP = "gdl.learners"
_UNBUILT_FIELD = type(attrs.field())


@attrs.frozen
class Registered:
    learner: type[Learner]
    package: str
    version: str


def learners() -> dict[str, Registered]:
    """Every installed learner, by name."""
    plugins = discover(GROUP, _check)
    return {name: Registered(plugin.value, plugin.package, plugin.version) for name, plugin in plugins.items()}


def find(name: str) -> type[Learner]:
    """The learner installed under a name, or the one in `FILE.py` or `FILE.py:Class`."""
    file, suffix, chosen = name.rpartition(".py")
    if suffix and (not chosen or chosen.startswith(":")):
        return _from_file(Path(file + suffix), chosen[1:])
    rivals = entries(GROUP).get(name) or entries(GROUP, rescan=True).get(name)
    if not rivals:
        raise usage_error(f"there is no learner `{name}`", suggest(name, entries(GROUP)))
    plugin = load_plugin(rivals, _check)
    if not plugin:
        raise LEARNER_FAILED.error(None, f"the learner `{name}` cannot be loaded", "mend it, or choose another")
    learner: type[Learner] = plugin.value
    return learner


def is_installed(name: str) -> bool:
    return name in entries(GROUP)


def name_of(learner: type[Learner]) -> str:
    """The name that a class is installed under, or else its own."""
    for name, rivals in entries(GROUP).items():
        for entry in rivals:
            if entry.attr == learner.__name__ and getattr(sys.modules.get(entry.module), entry.attr, None) is learner:
                return name
    return learner.__name__


def _check(value: Any) -> None:
    if not (isinstance(value, type) and issubclass(value, Learner)):
        raise TypeError(f"{value!r} is not a subclass of gdl.Learner")
    if inspect.isabstract(value):
        raise TypeError(f"{value.__name__} does not define {', '.join(sorted(value.__abstractmethods__))}")
    check_declarations(value)


def check_declarations(learner: type[Learner]) -> None:
    """Name the slips in a learner's class that would otherwise fail far from their cause."""
    for name, value in {name: each for kind in learner.__mro__[::-1] for name, each in vars(kind).items()}.items():
        if isinstance(value, _UNBUILT_FIELD):
            raise TypeError(f"{learner.__name__} has the option `{name}`, so it needs `@attrs.frozen` above it")
    for name in ("needs", "assumes"):
        listed = getattr(learner, name)
        if not (isinstance(listed, tuple | list) and all(isinstance(each, Property) for each in listed)):
            raise TypeError(f"{learner.__name__}.{name} must be a tuple of properties, as `(gdl.properties.generic,)`")
    if isinstance(learner.criteria, str) or not set(learner.criteria) <= CRITERIA.keys():
        raise TypeError(f"{learner.__name__}.criteria must be a tuple of some of {', '.join(CRITERIA)}")
    if isinstance(learner.amounts, str):
        raise TypeError(f'{learner.__name__}.amounts must be a tuple of keys, as `("{learner.amounts}",)`')
    if not isinstance(learner.titles, Mapping):
        raise TypeError(f"{learner.__name__}.titles must be a dict of key → words; an option needs another name")


def _from_file(path: Path, chosen: str) -> type[Learner]:
    # Compiled from its text each time: a .pyc file would hide an edit made within the same second.
    source = read_source(path)
    module = ModuleType(f"gdl_file_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    with blaming(f"loading {path}", "mend the file"):
        exec(compile(source.text, str(path), "exec"), vars(module))
    defined = {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Learner) and value.__module__ == module.__name__
    }
    if not defined:
        fix = "define a subclass of gdl.ActionLearner, gdl.MdpLearner or gdl.Learner: `gdl new-learner` writes one"
        raise LEARNER_FAILED.error(None, f"{path} defines no learner", fix)
    if chosen and chosen not in defined:
        raise usage_error(f"{path} has no learner `{chosen}`", suggest(chosen, defined))
    if not chosen and len(defined) > 1:
        raise usage_error(
            f"{path} defines several learners", f"name one: {' or '.join(f'{path}:{n}' for n in defined)}"
        )
    learner = defined[chosen or next(iter(defined))]
    with blaming(f"loading {path}", "mend the file"):
        _check(learner)
    return learner
