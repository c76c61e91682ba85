"""The hash of code that gdl 0.1.0 put in sweep folders. It must never change, so that those folders open."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gdl.jit.functions import cells_of, is_plain, is_plain_module, members_of, names_in, package_of
from gdl.jit.kernels import Kernel


class _Lost(Exception):
    """The hash took in gdl's own code as it was then."""


def digest_of_classes(classes: Sequence[type]) -> str | None:
    members = [(name, inspect.unwrap(member)) for each in classes for name, member in sorted(vars(each).items())]
    return digest_of(tuple((name, _content(each)) for name, each in members if not name.startswith(("__", "_abc_"))))


def digest_of(value: Any) -> str | None:
    """None if the hash cannot be found again."""
    try:
        return hashlib.sha256(repr([*_describe(value, set())]).encode()).hexdigest()[:16]
    except _Lost:
        return None


def _content(member: Any) -> Any:
    if isinstance(member, Kernel):
        return member.python
    if isinstance(member, property):
        return member.fget
    if isinstance(member, dict | list | tuple):
        return tuple(map(_content, member.items() if isinstance(member, dict) else member))
    return member if isinstance(member, FunctionType | np.ndarray | float | int | str) else None


def _describe(value: Any, seen: set[int]) -> Iterator[object]:
    if isinstance(value, Kernel):
        yield value.flags
        yield from _describe(value.python, seen)
    elif is_plain(value):
        if package_of(value.__module__) == "gdl":
            raise _Lost
        if id(value) not in seen:
            seen.add(id(value))
            code, scope = value.__code__, value.__globals__
            used = [*cells_of(value), *{name: scope[name] for name in names_in(code) if name in scope}.values()]
            members = [member for each in used if is_plain_module(each) for member in members_of(each, code).values()]
            yield from _describe((code, value.__defaults__, *used, *members), seen)
        yield value.__name__
    elif callable(value) and hasattr(value, "py_func"):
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
