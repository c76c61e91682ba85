"""From a plain function to a Numba dispatcher, which calls compiled copies of the plain functions that it names."""

from __future__ import annotations

import secrets
import threading
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba

from gdl.jit.caching import CheckedCache
from gdl.jit.fingerprints import Fingerprint
from gdl.jit.functions import StandIn, copy_of, globals_of, is_plain, is_plain_module, members_of
from gdl.jit.interrupts import ctrl_c_deferred

_linking = threading.RLock()
_dispatchers: dict[tuple[str, bool], Any] = {}


def dispatcher_of(function: Any, flags: dict[str, Any], identity: Fingerprint, *, counting: bool, inner: bool) -> Any:
    """The dispatcher of a function, shared in this process and cached on disk if the function has a fingerprint.

    Only code that is `counting` references can make arrays. An `inner` one can be called from compiled code only.
    """
    # Outer ones share a name whether they count or not, so a later process finds the one that compiled.
    name = (identity.digest or secrets.token_hex(10)) + (f"_inner{counting:d}" if inner else "")
    flags = flags | {"_nrt": counting, "no_cfunc_wrapper": True}
    with _linking:
        if (name, counting) in _dispatchers:
            return _dispatchers[name, counting]
        # A wrapper that unpacks Python's arguments takes longer to compile than most functions do.
        dispatcher = _Linker(name).link(function, flags | {"no_cpython_wrapper": True})
        if not inner:
            dispatcher = numba.njit(**flags)(dispatcher.py_func)
            dispatcher.compile = ctrl_c_deferred()(dispatcher.compile)
        if identity.digest:
            with suppress(RuntimeError):  # no cache folder is writable
                dispatcher._cache = CheckedCache(dispatcher.py_func, read_only=identity.precompiled)
            _dispatchers[name, counting] = dispatcher
        return dispatcher


def compiled_for(function: Any, flags: dict[str, Any], identity: Fingerprint, arguments: tuple[Any, ...]) -> Any:
    """A dispatcher that is compiled for such arguments, and counts references only if the code makes arrays."""
    signature = tuple(map(numba.typeof, arguments))
    dispatcher = dispatcher_of(function, flags, identity, counting=False, inner=False)
    try:
        dispatcher.compile(signature)
    except numba.NumbaError:
        dispatcher = dispatcher_of(function, flags, identity, counting=True, inner=False)
        dispatcher.compile(signature)
        if identity.digest:
            _dispatchers[identity.digest, False] = dispatcher
    return dispatcher


class _Linker:
    def __init__(self, name: str) -> None:
        self._name = name
        self._linked: dict[FunctionType, Any] = {}

    def link(self, value: Any, flags: dict[str, Any]) -> Any:
        """What stands for a value in code that is compiled with those flags."""
        if isinstance(value, StandIn):
            return value.linked(self.link, flags)
        if not is_plain(value):
            return value
        if value not in self._linked:
            copy = copy_of(value, {})
            # Numba names cache files and symbols after the function, and misses edits to callees.
            copy.__qualname__ = f"{value.__name__}_{self._name}"
            # Loading cached code imports this module, and a rule's own may have no importable name.
            copy.__module__ = __name__
            self._linked[value] = numba.njit(**flags)(copy)
            for name, used in globals_of(value).items():
                copy.__globals__[name] = self._link_used(used, value.__code__, flags, ())
            for cell in copy.__closure__ or ():
                cell.cell_contents = self._link_used(cell.cell_contents, value.__code__, flags, ())
        return self._linked[value]

    def _link_used(self, value: Any, code: CodeType, flags: dict[str, Any], within: tuple[ModuleType, ...]) -> Any:
        """A module gives way to one that holds the linked forms of what the code takes from it."""
        if not is_plain_module(value) or value in within:
            return self.link(value, flags)
        module = ModuleType(value.__name__)
        for name, member in members_of(value, code).items():
            setattr(module, name, self._link_used(member, code, flags, (*within, value)))
        return module
