"""What a Python function reads from outside itself: globals, closure cells and the attributes of modules."""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterator
from functools import lru_cache
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, TypeGuard

LIBRARIES = frozenset({"numba", "llvmlite", "numpy", *sys.stdlib_module_names})
"""Numba has its own versions of what these packages hold, if it has any."""


def package_of(module: str | None) -> str:
    return str(module).partition(".")[0]


def is_plain(value: Any) -> TypeGuard[FunctionType]:
    """Whether this is a function that is compiled from its own code."""
    return isinstance(value, FunctionType) and package_of(value.__module__) not in ("numba", "numpy")


def is_plain_module(value: Any) -> TypeGuard[ModuleType]:
    return isinstance(value, ModuleType) and package_of(value.__name__) not in LIBRARIES


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """Some code, then that of the functions and comprehensions in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def names_in(code: CodeType) -> list[str]:
    """The global names and attributes that some code mentions."""
    return [name for each in nested_code(code) for name in each.co_names]


def globals_of(function: FunctionType) -> dict[str, Any]:
    """The globals that a function reads."""
    scope = function.__globals__
    # The body of a class that the function defines uses the second instruction.
    names = [*operands(function.__code__, "LOAD_GLOBAL"), *operands(function.__code__, "LOAD_NAME")]
    return {name: scope[name] for name in names if name in scope}


@lru_cache(4096)
def operands(code: CodeType, operation: str) -> list[str]:
    """The names that some code gives to one kind of instruction."""
    opcode = dis.opmap[operation]
    users = (each for each in nested_code(code) if opcode in each.co_code[::2])
    return [step.argval for each in users for step in dis.get_instructions(each) if step.opcode == opcode]


def cells_of(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def members_of(module: ModuleType, code: CodeType) -> dict[str, Any]:
    """What some code may take from a module, as in `gdl.uniform`."""
    mentioned = set(names_in(code)).intersection(dir(module))
    return {name: getattr(module, name) for name in sorted(mentioned)}


def copy_of(function: FunctionType, names: dict[str, Any]) -> FunctionType:
    """A function with globals and cells of its own, and those global names replaced."""
    cells = tuple(map(CellType, cells_of(function)))
    return FunctionType(function.__code__, function.__globals__ | names, None, function.__defaults__, cells)


class StandIn:
    """A callable that is the function `python` in plain Python, and something else in compiled code."""

    python: Any

    def __call__(self, *arguments: Any) -> Any:
        return self.python(*arguments)

    def definition(self) -> tuple[Any, ...]:
        """All that decides its compiled form."""
        raise NotImplementedError

    def linked(self, link: Any, flags: dict[str, Any]) -> Any:
        """Its form in a caller that is compiled with those flags. `link(function, flags)` compiles a plain function."""
        raise NotImplementedError
