"""An author's functions: checked, compiled or run as plain Python, and blamed at the author's line."""

from __future__ import annotations

import difflib
import inspect
import numbers
import os
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from types import FunctionType
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import GdlError, Span, suggest
from gdl.jit.functions import globals_of, names_in
from gdl.jit.kernels import Kernel, can_compile, reached
from gdl.learning.episodes.problems import BAD_CHOICE, BAD_RULE, RULE_RAISED
from gdl.learning.episodes.signatures import Signature, parameters_of
from gdl.learning.episodes.uncompilable import DEBUG, Vocabulary, definition, uncompilable
from gdl.learning.faults import python_line
from gdl.text import listed

_CORE = os.path.dirname(__file__) + os.sep


def rule_of(learner: Any, name: str) -> FunctionType | None:
    """One of a learner's static methods, if it has it."""
    function = getattr(learner, name, None)
    if function is None:
        return None
    plain, signature = getattr(function, "__func__", function), learner._signatures[name]
    span = definition(plain) if isinstance(plain, FunctionType) else None
    if not isinstance(function, FunctionType) or signature.arguments_for(function) is None:
        message = f"`{name}` of {type(learner).__name__} must be a static method of ({signature})"
        fix = f"write `@staticmethod`, and under it `def {name}({signature}):`"
        if isinstance(function, FunctionType) and (unknown := _unknown_request(function, signature)):
            message = f"`{name}` cannot ask for `{unknown}`, only for {listed(signature.optional)}"
            fix = suggest(unknown, signature.optional) or "leave it out"
        raise BAD_RULE.error(span, message, fix)
    for each in reached(function):
        if _draws_elsewhere(each):
            message = f"`{each.__name__}` draws random numbers of its own, so a seed would not repeat the run"
            raise BAD_RULE.error(definition(each), message, "take `run` as an argument, and call gdl.uniform(run)")
    return function


def _unknown_request(function: FunctionType, signature: Signature) -> str:
    """A parameter beside all the usual ones that is not on offer."""
    parameters = parameters_of(function)
    unknown = [name for name in parameters if name not in ("self", *signature.usual, *signature.optional)]
    return unknown[0] if unknown and signature.optional and set(signature.usual) <= set(parameters) else ""


def missing_rule(learner: Any) -> GdlError:
    """For a learner with no `update`. A method with nearly that name is likely meant for it."""
    kind, parameters = type(learner), learner._signatures["update"]
    message = f"{kind.__name__} has no rule called `update`"
    for name in difflib.get_close_matches("update", vars(kind)):
        if isinstance(function := getattr(kind, name), FunctionType):
            return BAD_RULE.error(definition(function), message, f"rename `{name}` to `update`")
    return BAD_RULE.error(None, message, f"write `@staticmethod`, and under it `def update({parameters}):`")


def _draws_elsewhere(function: FunctionType) -> bool:
    for used in globals_of(function).values():
        home = used.__name__ if inspect.ismodule(used) else type(getattr(used, "__self__", used)).__module__
        if home == "random" or home.startswith("numpy.random"):
            return True
        if used is np and "random" in names_in(function.__code__):
            return True
    return False


@attrs.frozen
class Rules:
    """The functions that a loop is to call, by the names it calls them, and the settings that they may read."""

    functions: Mapping[str, Any]
    signatures: Mapping[str, Signature]
    settings: Mapping[str, Any]
    fields: Sequence[str]
    decisive: str | None
    """The field that the policy is read from, if there is one."""
    debug: bool
    run_fields: Sequence[str] = ()
    """The numbers that the learner keeps for a whole run."""
    module: str = ""
    """Where the learner's class is defined."""

    @cached_property
    def named(self) -> set[str]:
        """The attributes, keys and globals that the rules mention."""
        codes = [each.__code__ for rule in self.functions.values() for each in reached(rule)]
        keys = {key for code in codes for key in code.co_consts if isinstance(key, str)}
        return keys.union(*map(names_in, codes))

    @property
    def may_end_runs(self) -> bool:
        return "done" in self.named

    @property
    def asks_forgone(self) -> bool:
        return "forgone" in (self.signatures["update"].arguments_for(self.functions["update"]) or ())

    def place(self, name: str) -> Span | None:
        """Where the author defined a rule."""
        function = self.functions[name]
        return definition(function) if function in self._authored() else None

    def _authored(self) -> list[FunctionType]:
        """The functions outside this package. Those of the learner's own file come before those that it inherits."""
        every = (each for function in self.functions.values() for each in reached(function))
        outside = [each for each in every if not each.__code__.co_filename.startswith(_CORE)]
        return sorted(outside, key=lambda each: each.__module__ != self.module)

    def kernels(self) -> dict[str, Any]:
        """For `Kernel.bind`. An author's slip must not write outside the records, so indices are checked."""
        return {
            name: self.signatures[name].adapted(Kernel(rule, forceinline=name != "leap", boundscheck=name != "leap"))
            for name, rule in self.functions.items()
        }

    def opt(self, *always: str) -> np.void:
        """The settings as one record. Those that no rule names are left out, so their types force no compilation."""
        kinds = {numbers.Real: "f8", numbers.Integral: "i8", bool | np.bool_: "?", str: "U64"}
        fields: dict[str, tuple[str, Any]] = {}
        for name, value in self.settings.items():
            for kind, code in kinds.items():
                if (name in self.named or name in always) and isinstance(value, kind):
                    fields[name] = code, value
        # A record cannot be empty, and Numba takes one that starts like another for a kind of it.
        fields["_"] = "?", False
        dtype = np.dtype([(name, code) for name, (code, _) in fields.items()], align=True)
        record: np.void = np.array([tuple(value for _, value in fields.values())], dtype)[0]
        return record

    def runnable(self, loop: Kernel[Any], arguments: Sequence[Any]) -> Callable[..., Any]:
        """The bound loop, compiled for such arguments unless it is being debugged."""
        if self.debug or not can_compile():
            return interpreted(loop)
        try:
            compiled: Callable[..., Any] = loop.compiled_for(*arguments)
        except Exception as error:
            raise uncompilable(error, self._vocabulary()) from error
        return compiled

    def _vocabulary(self) -> Vocabulary:
        optional = {rule: self.signatures[name].optional for name, rule in self.functions.items()}
        return Vocabulary(self._authored(), self.settings, self.fields, self.run_fields, optional)

    def blame(self, error: Exception) -> GdlError:
        """An exception from the loop, at the innermost line that the author wrote."""
        authored = self._authored()
        files = {each.__code__.co_filename for each in authored}
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
        if frames:
            span = python_line(frames[-1].filename, frames[-1].lineno or 0)
        elif isinstance(error, TypeError) and "None" in str(error) and (span := self.place("choose")):
            return BAD_CHOICE.error(span, "`choose` returned None", "end every path through it with a `return`")
        else:
            span = definition(authored[0]) if authored else None
        if isinstance(error, StopIteration):  # what a compiled `max` or `min` raises
            fix = "test its length first: at a terminal state, `next_actions` is empty"
            return RULE_RAISED.error(span, "the rule took the `max` or `min` of nothing", fix)
        fix = "put breakpoint() before that line to look around" if self.debug else DEBUG
        return RULE_RAISED.error(span, f"the rule raised {type(error).__name__}: {error}".removesuffix(": "), fix)


def interpreted(loop: Kernel[Any]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):  # as in compiled code, where the generator wraps and 1 / 0.0 is inf
            return loop.python(*map(_with_attributes, arguments))

    return call


def _with_attributes(value: Any) -> Any:
    """Records whose fields read as attributes, as they do when compiled."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_with_attributes, value))
    if isinstance(value, np.void):
        (options := np.array([value])).setflags(write=False)
        return _with_attributes(options)[0]
    if isinstance(value, np.ndarray) and value.dtype.names:
        return value.view(_typed(value.dtype), _classes(value.dtype.names)[1])
    return value


@cache
def _typed(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same layout, with such a class for the record and for each record within it."""
    if not dtype.names or not dtype.fields:
        return dtype
    kinds, offsets = zip(*(dtype.fields[name][:2] for name in dtype.names), strict=True)
    layout = {"names": dtype.names, "formats": [*map(_typed, kinds)], "offsets": offsets, "itemsize": dtype.itemsize}
    return np.dtype((_classes(dtype.names)[0], layout))


@cache
def _classes(names: tuple[str, ...]) -> tuple[type, type]:
    """NumPy's own record classes would hide a field called `mean`, `sum` or `trace` behind a method."""

    def field(name: str) -> property:
        return property(lambda self: self[name], lambda self, value: self.__setitem__(name, value))

    members = {"__slots__": (), **{name: field(name) for name in names}}
    return type("record", (np.void,), members), type("records", (np.ndarray,), members)
