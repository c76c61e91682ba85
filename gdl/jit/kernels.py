"""Loops written once in plain Python, and compiled by Numba when the work is worth it."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cached_property
from types import FunctionType
from typing import Any, Generic, TypeVar, cast

import numpy as np

from gdl.jit.fingerprints import fingerprint
from gdl.jit.functions import StandIn, cells_of, copy_of, globals_of, is_plain, is_plain_module, members_of
from gdl.jit.interrupts import ctrl_c_deferred

F = TypeVar("F", bound=Callable[..., Any])

# Python does about this many loop steps in the time it takes to import Numba and load cached code.
WORTH_COMPILING = 300_000
# And this many in the time it takes to load one more kernel.
WORTH_LOADING = 30_000
_HANDED_DOWN = "_nrt", "no_cfunc_wrapper", "no_cpython_wrapper"


class Kernel(StandIn, Generic[F]):
    """A function over arrays and numbers. The plain functions that it calls are compiled with it.

    `python` is the function as written, which also takes arrays of fractions. `compiled` releases the GIL, and is
    cached on disk under a fingerprint of its code, its callees and their constants. A kernel that another one calls
    keeps its own flags.
    """

    python: F

    def __init__(self, function: F, **flags: Any) -> None:
        self.python = function
        self.flags = {"nogil": True, "error_model": "numpy", **flags}
        self._steps_asked = 0.0

    def for_work(self, steps: float, exact: bool = False) -> F:
        """The quicker form for a job of that many loop steps; the plain one for fractions."""
        if exact:
            return self.python
        self._steps_asked += steps  # many small jobs add up
        worth = WORTH_LOADING if "gdl.jit.linking" in sys.modules else WORTH_COMPILING
        return self.compiled if self._steps_asked >= worth or "compiled" in vars(self) else self.python

    def bind(self, **names: Any) -> Kernel[F]:
        """This kernel with some of its global names, such as a learner's rule, replaced."""
        return Kernel(cast(F, copy_of(cast(FunctionType, self.python), names)), **self.flags)

    @cached_property
    def compiled(self) -> F:
        """The form that compiles when it is first called. Under `NUMBA_DISABLE_JIT=1` it is plain Python."""
        if not can_compile():
            return np.errstate(all="ignore")(self.python)
        return cast(F, self._dispatcher(counting=True, inner=False))

    def compiled_for(self, *arguments: Any) -> F:
        """Compile now for such arguments, with no reference counting unless the code makes arrays."""
        if not can_compile():
            return self.compiled
        from gdl.jit.linking import compiled_for

        return cast(F, compiled_for(self.python, self.flags, fingerprint(self), arguments))

    def definition(self) -> tuple[Any, ...]:
        return self.python, self.flags

    def linked(self, link: Any, flags: dict[str, Any]) -> Any:
        if self.flags.get("forceinline"):
            return link(self.python, self.flags | {name: flags[name] for name in _HANDED_DOWN})
        return self._dispatcher(counting=flags["_nrt"], inner=True)

    def _dispatcher(self, *, counting: bool, inner: bool) -> Any:
        from gdl.jit.linking import dispatcher_of

        return dispatcher_of(self.python, self.flags, fingerprint(self), counting=counting, inner=inner)


def kernel(function: F) -> Kernel[F]:
    """Mark a function of arrays and numbers as a loop that may be compiled, with the plain functions that it calls.

    Call `loop.for_work(steps)(...)`: it is the compiled form if a job of that many steps repays loading it, and the
    function as written otherwise. `loop.compiled` and `loop.python` are the two forms.
    """
    return Kernel(function)


class Intrinsic(StandIn, Generic[F]):
    """A plain function, and a maker of the Numba intrinsic that stands for it in compiled code."""

    python: F

    def __init__(self, python: F, make: Callable[[], Any]) -> None:
        self.python, self.make = python, make

    def definition(self) -> tuple[Any, ...]:
        return (self.make,)

    def linked(self, link: Any, flags: dict[str, Any]) -> Any:
        return self.make()


@ctrl_c_deferred()
def can_compile() -> bool:
    """False under `NUMBA_DISABLE_JIT=1`, where every loop runs as plain Python. Asking imports Numba."""
    import numba

    return not numba.config.DISABLE_JIT


def reached(value: Any) -> list[FunctionType]:
    """The plain functions that are compiled with a function or kernel, itself first."""
    found, waiting = [], [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, Kernel):
            waiting.append(value.python)
        elif is_plain(value) and value not in found:
            found.append(value)
            for used in [*globals_of(value).values(), *cells_of(value)]:
                waiting += members_of(used, value.__code__).values() if is_plain_module(used) else [used]
    return found
