"""Loops written once in plain Python, and compiled by Numba when the work is worth it."""

from __future__ import annotations

import hashlib
import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any, Generic, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# Python does about this many loop steps in the time it takes to import Numba and load cached code.
WORTH_COMPILING = 300_000
_compiling = threading.RLock()


class Kernel(Generic[F]):
    """A function over arrays and numbers. The plain functions that it calls are compiled with it.

    `python` is the function as written, which also takes arrays of fractions. `compiled` releases
    the GIL, and is cached on disk under a hash of its code, its callees and their constants.
    """

    def __init__(self, function: F, **flags: Any) -> None:
        self.python = function
        self._flags = {"nogil": True, "error_model": "numpy", **flags}

    def for_work(self, steps: float, exact: bool = False) -> F:
        """The quicker form for a job of that many loop steps; the plain one for fractions."""
        loaded = "compiled" in vars(self)
        return self.python if exact or (steps < WORTH_COMPILING and not loaded) else self.compiled

    def bind(self, **names: Any) -> Kernel[F]:
        """This kernel with some of its global names, such as a learner's rule, replaced."""
        return Kernel(cast(F, _copy(cast(FunctionType, self.python), names)), **self._flags)

    @cached_property
    def compiled(self) -> F:
        import numba

        with _compiling:
            function = _link(cast(FunctionType, self.python), self._flags, {})
            digest = hashlib.sha256(repr([self._flags, *_describe(self.python, set())]).encode())
            # Numba names its cache files after the function, and misses edits to callees.
            function.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:16]}"
            try:
                return cast(F, numba.njit(cache=True, **self._flags)(function))
            except RuntimeError:  # no cache folder is writable
                return cast(F, numba.njit(**self._flags)(function))


def kernel(function: F) -> Kernel[F]:
    """Mark a loop that may be compiled; see `Kernel`."""
    return Kernel(function)


def _copy(function: FunctionType, names: dict[str, Any]) -> FunctionType:
    scope = function.__globals__ | names
    return FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _globals(function: FunctionType) -> dict[str, Any]:
    scope = function.__globals__
    return {name: scope[name] for name in _names(function.__code__) if name in scope}


def _link(function: FunctionType, flags: dict[str, Any], linked: dict[FunctionType, Any]) -> FunctionType:
    """A copy of `function` that calls compiled copies of the plain functions it names."""
    import numba

    copy = _copy(function, {})
    linked[function] = numba.njit(**flags)(copy)
    for name, value in _globals(function).items():
        if isinstance(value, FunctionType):
            if value not in linked:
                _link(value, flags, linked)
            copy.__globals__[name] = linked[value]
    return copy


def _describe(value: Any, seen: set[int]) -> Iterator[object]:
    """All that decides what a function compiles to, in a form that is the same in every process."""
    if isinstance(value, FunctionType):
        if id(value) not in seen:
            seen.add(id(value))
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _describe((value.__code__, value.__defaults__, *cells, *_globals(value).items()), seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _describe(value.co_consts, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _describe(item, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, ModuleType) or callable(value):
        yield getattr(value, "__name__", type(value).__name__)
    else:
        yield value
