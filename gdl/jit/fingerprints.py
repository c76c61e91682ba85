"""A hash of code with all that it reads, the same in every process.

The kinds of value in `_Reader.parts` are a closed list. Code that reads any other has no fingerprint, and nothing made
from it may be reused.
"""

from __future__ import annotations

import dataclasses
import enum
import functools
import hashlib
import importlib
import logging
import re
import sys
from abc import ABCMeta
from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from types import CodeType, EllipsisType, FunctionType, MethodType, ModuleType, NoneType
from typing import Any

import attrs
import numpy as np

from gdl.jit.functions import LIBRARIES, StandIn, cells_of, globals_of, members_of, names_in, operands, package_of

_SAID_BY_REPR = {NoneType, EllipsisType, bool, int, float, complex, str, bytes, range, Fraction, Decimal}
_CACHED_FUNCTION = type(functools.cache(int))
# These hold callables that do not say where they are from.
_OTHER_HOMES = "numpy", "numpy.random", "scipy.special", "random"
_CLASS_MAKERS = "attr", "collections", "dataclasses", "enum", "reprlib"


@attrs.frozen
class Fingerprint:
    digest: str | None
    """None if the code reads something that is not understood."""
    obstacle: str = ""
    """What that is."""
    precompiled: bool = False
    """Whether it calls what Numba has already compiled for its author, perhaps with older constants."""


def fingerprint(value: Any, is_library: Callable[[str], bool] = LIBRARIES.__contains__) -> Fingerprint:
    """Of a function, class or constant. What belongs to a top-level package that `is_library` counts by name alone."""
    reader = _Reader(is_library)
    try:
        reader.read(value)
        reader.read_overloads()
    except _NotUnderstood as error:
        return Fingerprint(None, str(error))
    except RecursionError:
        return Fingerprint(None, "data that is nested too deeply")
    return Fingerprint(reader.hash.hexdigest()[:20], precompiled=reader.precompiled)


class _NotUnderstood(Exception):
    def __init__(self, value: Any) -> None:
        kind = type(value)
        super().__init__(f"the class {value.__name__}" if isinstance(value, type) else f"a {kind.__name__} object")


class _Reader:
    def __init__(self, is_library: Callable[[str], bool]) -> None:
        self.hash = hashlib.sha256()
        self.precompiled = False
        self._is_library = is_library
        self._names: set[str] = set()
        # An object is kept with its number, so that its id is not given to another.
        self._seen: dict[int, tuple[int, Any]] = {}

    def read(self, value: Any) -> None:
        if type(value) in _SAID_BY_REPR:
            self.hash.update(f"{value!r},".encode())
        elif id(value) in self._seen:
            self.hash.update(f"#{self._seen[id(value)][0]},".encode())
        else:
            # Whether equal constants are one object is an accident, and they cannot lead back to themselves.
            if not isinstance(value, tuple | frozenset | CodeType | np.generic | np.dtype):
                self._seen[id(value)] = len(self._seen), value
            self.hash.update(f"{type(value).__name__}(".encode())
            for part in self.parts(value):
                self.read(part)
            self.hash.update(b"),")

    def parts(self, value: Any) -> Iterator[Any]:
        """The simpler values that decide what this one does."""
        kind = type(value)
        if kind in (tuple, list):
            yield from value
        elif kind in (dict, defaultdict):
            yield from value.items()
            yield getattr(value, "default_factory", None)
        elif kind in (set, frozenset):
            yield from sorted(value, key=repr)
        elif isinstance(value, enum.Enum):
            yield from (kind, value.name, value.value)
        elif isinstance(value, tuple) and hasattr(value, "_fields"):
            yield from (kind, *value)
        elif kind is np.ndarray or kind is np.recarray or isinstance(value, np.generic):
            yield from (value.dtype, value.shape, value.flags.c_contiguous)
            yield value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).digest()
        elif isinstance(value, np.dtype | PurePath):
            yield repr(value)
        elif isinstance(value, re.Pattern):
            yield from (value.pattern, value.flags)
        elif isinstance(value, logging.Logger):
            yield value.name
        elif isinstance(value, CodeType):
            yield from (value.co_code, value.co_exceptiontable, value.co_consts, value.co_names, value.co_varnames)
            yield from (value.co_argcount, value.co_kwonlyargcount)
        elif isinstance(value, ModuleType) and self._in_library(value.__name__):
            yield value.__name__
        elif isinstance(value, StandIn):
            yield from value.definition()
        elif isinstance(value, FunctionType):
            yield from self._function(value)
        elif isinstance(value, MethodType):
            yield from (value.__func__, value.__self__)
        elif kind in (staticmethod, classmethod, _CACHED_FUNCTION):
            yield value.__wrapped__
        elif kind is property:
            yield from (value.fget, value.fset)
        elif kind is functools.cached_property:
            yield value.func
        elif kind is functools.partial:
            yield from (value.func, value.args, value.keywords)
        elif kind is attrs.Factory:
            yield value.factory
        elif isinstance(value, type):
            yield from self._class(value)
        elif (parts := self._compiled_by_author(value)) is not None:
            yield from parts
        elif name := self._name_in_library(value):
            yield name
        elif all(not self._in_library(base.__module__) for base in kind.__mro__[:-1]) and kind is not object:
            yield from (kind, object.__getstate__(value))
        else:
            raise _NotUnderstood(value)

    def _in_library(self, module: str | None) -> bool:
        return self._is_library(package_of(module))

    def _function(self, function: FunctionType) -> Iterator[Any]:
        code, home = function.__code__, function.__globals__.get("__name__")
        yield code.co_name
        if self._in_library(home):
            yield from (home, code.co_qualname)
            if not self._name_in_library(function):  # a decorator's wrapper, say, which holds the author's function
                yield from cells_of(function)
            return
        self._names.update(names_in(code))
        yield from (code, function.__defaults__, function.__kwdefaults__, vars(function))
        try:
            cells = cells_of(function)
        except ValueError:  # a cell has no value yet
            raise _NotUnderstood(function) from None
        for used in (*cells, *globals_of(function).values(), *self._imports(function)):
            yield self._as_used(used, code, ())

    def _as_used(self, value: Any, code: CodeType, within: tuple[ModuleType, ...]) -> Any:
        """Of the author's modules, only the members that the code names."""
        if not isinstance(value, ModuleType) or self._in_library(value.__name__):
            return value
        if value in within:
            return value.__name__
        return {name: self._as_used(member, code, (*within, value)) for name, member in members_of(value, code).items()}

    def _imports(self, function: FunctionType) -> Iterator[ModuleType]:
        """The author's modules that a function imports as it runs."""
        for name in operands(function.__code__, "IMPORT_NAME"):
            if not self._in_library(name):
                try:
                    yield from map(importlib.import_module, (package_of(name), name))
                except Exception:
                    raise _NotUnderstood(function) from None

    def _class(self, kind: type) -> Iterator[Any]:
        yield kind.__name__
        if self._in_library(kind.__module__) and self._name_in_library(kind):
            yield package_of(kind.__module__)
            return
        if type(kind) not in (type, ABCMeta, enum.EnumType):  # a jitclass, say
            raise _NotUnderstood(kind)
        yield from (kind.__bases__, _fields(kind))
        for name, member in sorted(vars(kind).items()):
            if not _is_generated(kind, name, member):
                yield name, member

    def _compiled_by_author(self, value: Any) -> list[Any] | None:
        """The parts of what `numba.njit` or `numba.vectorize` made, and of Numba's types."""
        if package_of(type(value).__module__) != "numba":
            return None
        from numba.core.dispatcher import Dispatcher
        from numba.core.types import Number
        from numba.np.ufunc.dufunc import DUFunc

        if isinstance(value, Number):
            return [value.name]
        dispatcher: Any = getattr(value, "_dispatcher", value)
        if isinstance(value, DUFunc):
            is_closed, signatures, cache = value._frozen, value.types, dispatcher.cache
        elif isinstance(value, Dispatcher):
            is_closed, cache = not dispatcher._can_compile, dispatcher._cache
            signatures = [str(each) for each in dispatcher.nopython_signatures]
        else:
            return None
        self.precompiled |= bool(dispatcher.overloads) or cache.cache_path is not None
        local_types = {name: str(kind) for name, kind in dispatcher.locals.items()}
        return [dispatcher.py_func, dispatcher.targetoptions, local_types, signatures if is_closed else None]

    def _name_in_library(self, value: Any) -> str | None:
        """The name under which a library holds this very callable."""
        if callable(value):
            for home in (getattr(value, "__module__", None), *_OTHER_HOMES):
                if home in sys.modules and self._in_library(home):
                    for name, member in list(vars(sys.modules[home]).items()):
                        if member is value:
                            return f"{home}.{name}"
        return None

    def read_overloads(self) -> None:
        """`numba.extending.overload` gives a function or method a compiled form that no caller names."""
        unread = list(_authors_overloads(self._is_library, _registrations()))
        # Reading one overload can bring others within reach.
        while used := next((each for each in unread if self._reaches(each[0])), None):
            unread.remove(used)
            self.read(used[1])

    def _reaches(self, target: Any) -> bool:
        """Methods, and the functions of libraries, are known here only by their names."""
        if isinstance(target, str):
            return target in self._names
        is_named = getattr(target, "__name__", None) in self._names and self._name_in_library(target) is not None
        return is_named or id(target) in self._seen


def _registrations() -> int:
    """How many entries Numba's registry has. It only grows."""
    if "numba" not in sys.modules:
        return 0
    from numba.core.typing.templates import builtin_registry

    return len(builtin_registry.globals) + len(builtin_registry.attributes)


@functools.lru_cache(maxsize=2)
def _authors_overloads(is_library: Callable[[str], bool], registrations: int) -> list[tuple[Any, FunctionType]]:
    """Kept until the registry grows, since to search it takes as long as a small run."""
    every = _overloads() if registrations else ()
    return [each for each in every if not is_library(package_of(each[1].__globals__.get("__name__")))]


def _overloads() -> Iterator[tuple[Any, FunctionType]]:
    """Each function, or method's name, that Numba has an overload for, with that overload."""
    from numba.core.typing.templates import builtin_registry

    templates = [
        (function, each) for function, kind in builtin_registry.globals for each in getattr(kind, "templates", ())
    ]
    templates += [(getattr(each, "_attr", None), each) for each in builtin_registry.attributes]
    for target, template in templates:
        if isinstance(overload := getattr(template, "_overload_func", None), FunctionType):
            yield target, overload


def _fields(kind: type) -> Any:
    """The names and defaults from which attrs, `dataclass` or `namedtuple` wrote a class's methods."""
    if attrs.has(kind):
        return [(field.name, field.default) for field in attrs.fields(kind) if field.default is not attrs.NOTHING]
    if dataclasses.is_dataclass(kind):
        return [
            (field.name, [each for each in (field.default, field.default_factory) if each is not dataclasses.MISSING])
            for field in dataclasses.fields(kind)
        ]
    if issubclass(kind, enum.Enum):
        return {name: member.value for name, member in kind.__members__.items()}
    return getattr(kind, "_fields", None), getattr(kind, "_field_defaults", None)


def _is_generated(kind: type, name: str, member: Any) -> bool:
    """Whether Python or a class decorator put this in a class, from what `_fields` gives."""
    function = getattr(member, "__func__", member)
    if isinstance(function, FunctionType):
        home, code = package_of(function.__globals__.get("__name__")), function.__code__
        if code.co_filename.startswith("<attrs generated") or code.co_qualname.startswith("__create_fn__"):
            return True
        return name.startswith("_") and (home in _CLASS_MAKERS or home.startswith("namedtuple_"))
    is_special = name.startswith(("__", "_abc_")) or (issubclass(kind, enum.Enum) and name.startswith("_"))
    return is_special or type(member).__name__ in ("member_descriptor", "_tuplegetter")
