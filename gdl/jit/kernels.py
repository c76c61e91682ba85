"""Loops written once in plain Python, and compiled by Numba when the work is worth it."""

from __future__ import annotations

import hashlib
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, Generic, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# Python does about this many loop steps in the time it takes to import Numba and load cached code.
WORTH_COMPILING = 300_000
# And this many in the time it takes to load one more kernel.
WORTH_LOADING = 30_000
# Numba has its own versions of what these packages hold.
_NUMBA_KNOWS = {"numba", "numpy", *sys.stdlib_module_names}
_compiling = threading.RLock()
_dispatchers: dict[tuple[str, bool, bool], Any] = {}
_HANDED_DOWN = "_nrt", "no_cfunc_wrapper", "no_cpython_wrapper"


class Kernel(Generic[F]):
    """A function over arrays and numbers. The plain functions that it calls are compiled with it.

    `python` is the function as written, which also takes arrays of fractions. `compiled` releases
    the GIL, and is cached on disk under a hash of its code, its callees and their constants.
    A kernel that another one calls keeps its own flags.
    """

    def __init__(self, function: F, **flags: Any) -> None:
        self.python = function
        self.flags = {"nogil": True, "error_model": "numpy", **flags}
        self._asked = 0.0

    def __call__(self, *arguments: Any) -> Any:
        return self.python(*arguments)

    def for_work(self, steps: float, exact: bool = False) -> F:
        """The quicker form for a job of that many loop steps; the plain one for fractions."""
        if exact:
            return self.python
        self._asked += steps  # many small jobs add up
        worth = WORTH_LOADING if _dispatchers else WORTH_COMPILING
        return self.compiled if self._asked >= worth or "compiled" in vars(self) else self.python

    def bind(self, **names: Any) -> Kernel[F]:
        """This kernel with some of its global names, such as a learner's rule, replaced."""
        return Kernel(cast(F, _copy(cast(FunctionType, self.python), names)), **self.flags)

    @cached_property
    def compiled(self) -> F:
        return cast(F, self._dispatcher(counting=True))

    def compiled_for(self, *arguments: Any) -> F:
        """Compile now for such arguments, with no reference counting unless the code makes arrays."""
        import numba

        signature = tuple(map(numba.typeof, arguments))
        try:
            (dispatcher := self._dispatcher(counting=False)).compile(signature)
        except numba.NumbaError:
            (dispatcher := self._dispatcher(counting=True)).compile(signature)
            _dispatchers[self._digest, False, False] = dispatcher
        return cast(F, dispatcher)

    @cached_property
    def _digest(self) -> str:
        return fingerprint(self)

    def _dispatcher(self, counting: bool, inner: bool = False) -> Any:
        """An `inner` one can be called from compiled code only, and is kept for all the kernels that call it.

        Outer ones share a name in the cache whether they count or not, so a later process finds the one that compiled.
        """
        import numba

        with _compiling:
            if (key := (self._digest, counting, inner)) not in _dispatchers:
                flags = self.flags | {"_nrt": counting, "no_cfunc_wrapper": True}
                name = f"{self._digest}_inner{counting:d}" if inner else self._digest
                # A wrapper that unpacks Python's arguments takes longer to compile than most functions do.
                dispatcher = _Linker(name).link(self.python, flags | {"no_cpython_wrapper": True})
                if not inner:
                    dispatcher = numba.njit(**flags)(dispatcher.py_func)
                with suppress(RuntimeError):  # no cache folder is writable
                    dispatcher._cache = _forgiving_cache()(dispatcher.py_func)
                _dispatchers[key] = dispatcher
            return _dispatchers[key]


@cache
def _forgiving_cache() -> Any:
    """Numba's cache, but a full disk or a spoilt file costs only a compilation."""
    from numba.core.caching import FunctionCache

    faults = OSError, EOFError, pickle.UnpicklingError

    class Cache(FunctionCache):  # type: ignore[misc]
        def load_overload(self, signature: Any, context: Any) -> Any:
            with suppress(*faults):
                found = super().load_overload(signature, context)
                # Two processes that save at once can give one file name to two signatures.
                if found and found.signature.args == tuple(signature):
                    return found
            return None

        def save_overload(self, signature: Any, compiled: Any) -> None:
            with suppress(*faults):
                super().save_overload(signature, compiled)

        def _index_key(self, signature: Any, codegen: Any) -> Any:
            """The name holds all else. Numba's own hash of a closure differs in every process."""
            return signature, codegen.magic_tuple()

    return Cache


def kernel(function: F) -> Kernel[F]:
    """Mark a loop that may be compiled; see `Kernel`."""
    return Kernel(function)


class Intrinsic(Generic[F]):
    """A plain function, and a maker of the Numba intrinsic that stands for it in compiled code."""

    def __init__(self, python: F, make: Callable[[], Any]) -> None:
        self.python, self.make = python, make

    def __call__(self, *arguments: Any) -> Any:
        return self.python(*arguments)


def fingerprint(value: Any) -> str:
    """A hash of a function with its callees and constants, or of a tuple of them, the same in every process."""
    return hashlib.sha256(repr([*_describe(value, set())]).encode()).hexdigest()[:16]


def reached(value: Any) -> list[FunctionType]:
    """The plain functions that are compiled with a function or kernel, itself first."""
    found, waiting = [], [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, Kernel):
            waiting.append(value.python)
        elif _is_plain(value) and value not in found:
            found.append(value)
            names = names_in(value.__code__)
            for used in [*globals_of(value).values(), *_cells(value)]:
                waiting += [used, *_members(used, names).values()]
    return found


def names_in(code: CodeType) -> list[str]:
    """The global names and attributes that some code mentions."""
    inner = (name for constant in code.co_consts if isinstance(constant, CodeType) for name in names_in(constant))
    return [*code.co_names, *inner]


def globals_of(function: FunctionType) -> dict[str, Any]:
    scope = function.__globals__
    return {name: scope[name] for name in names_in(function.__code__) if name in scope}


def _is_plain(value: Any) -> bool:
    return isinstance(value, FunctionType) and str(value.__module__).partition(".")[0] not in ("numba", "numpy")


def _cells(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _members(value: Any, names: list[str]) -> dict[str, Any]:
    """What a function may take from a module of ordinary code, as in `gdl.uniform`."""
    if not isinstance(value, ModuleType) or value.__name__.partition(".")[0] in _NUMBA_KNOWS:
        return {}
    return {name: getattr(value, name) for name in sorted({*names}.intersection(dir(value)))}


def _copy(function: FunctionType, names: dict[str, Any]) -> FunctionType:
    cells = tuple(map(CellType, _cells(function)))
    return FunctionType(function.__code__, function.__globals__ | names, None, function.__defaults__, cells)


class _Linker:
    """Makes compiled copies of functions, which call compiled copies of the plain functions that they name."""

    def __init__(self, digest: str) -> None:
        self._digest = digest
        self._linked: dict[FunctionType, Any] = {}

    def link(self, value: Any, flags: dict[str, Any]) -> Any:
        import numba

        if isinstance(value, Intrinsic):
            return value.make()
        if isinstance(value, Kernel):
            if value.flags.get("forceinline"):
                return self.link(value.python, value.flags | {name: flags[name] for name in _HANDED_DOWN})
            return value._dispatcher(flags["_nrt"], inner=True)
        if not _is_plain(value):
            return value
        if value not in self._linked:
            copy = _copy(value, {})
            # Numba names cache files and symbols after the function, and misses edits to callees.
            copy.__qualname__ = f"{value.__name__}_{self._digest}"
            # Loading cached code imports this module, and a rule's own may have no importable name.
            copy.__module__ = __name__
            self._linked[value] = numba.njit(**flags)(copy)
            names = names_in(value.__code__)
            for name, used in globals_of(value).items():
                copy.__globals__[name] = self._link_used(used, names, flags)
            for cell in copy.__closure__ or ():
                cell.cell_contents = self._link_used(cell.cell_contents, names, flags)
        return self._linked[value]

    def _link_used(self, value: Any, names: list[str], flags: dict[str, Any]) -> Any:
        if not (members := _members(value, names)):
            return self.link(value, flags)
        module = ModuleType(value.__name__)
        vars(module).update({name: self.link(member, flags) for name, member in members.items()})
        return module


def _describe(value: Any, seen: set[int]) -> Iterator[object]:
    """All that decides what a function compiles to, in a form that is the same in every process."""
    if isinstance(value, Kernel):
        yield value.flags
        yield from _describe(value.python, seen)
    elif isinstance(value, Intrinsic):
        yield from _describe(value.make, seen)
    elif _is_plain(value):
        if id(value) not in seen:
            seen.add(id(value))
            used = [*_cells(value), *globals_of(value).values()]
            members = [member for each in used for member in _members(each, names_in(value.__code__)).values()]
            yield from _describe((value.__code__, value.__defaults__, *used, *members), seen)
        yield value.__name__
    elif callable(value) and hasattr(value, "py_func"):  # compiled by its author
        yield from _describe(value.py_func, seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_argcount
        yield from _describe(value.co_consts, seen)
    elif isinstance(value, tuple):
        yield len(value)
        for item in value:
            yield from _describe(item, seen)
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, ModuleType) or callable(value):
        yield getattr(value, "__name__", type(value).__name__)
    else:
        yield value
