"""What keeps a build finite, and how its errors learn their place."""

from collections.abc import Callable
from typing import Any, TypeVar

import attrs

from gdl.builder import problems
from gdl.diagnostics import GdlError, Note, Problem, Span

MAX_SIZE = 50_000_000
MAX_CALL_DEPTH = 1_000_000
MAX_ITEMS = 10_000_000
MAX_LIST_DEPTH = 200
LEVELS_ON_A_STACK = 40
CALLS_SHOWN = 5
RAISE_LIMIT = "check that the rules come to an end, or raise the limit with `--max-size`"
T = TypeVar("T")


class Fault(Exception):
    """An error that does not know its place yet."""

    def __init__(self, problem: Problem, message: str, fix: str = "") -> None:
        self.problem, self.message, self.fix = problem, message, fix

    def at(self, span: Span | None) -> GdlError:
        return self.problem.error(span, self.message, self.fix)


def add_notes(error: GdlError, *notes: Note) -> None:
    error.args = error.diagnostics = tuple(attrs.evolve(d, notes=(*d.notes, *notes)) for d in error.diagnostics)


def wants_calls(error: GdlError) -> bool:
    return len(error.diagnostics[0].notes) < CALLS_SHOWN


class Meter:
    """Counts steps of evaluation, and the words of memory held in the arguments of calls.

    Steps are bounded for each declaration, call or state, and in total. Hot loops lower `left` themselves.
    """

    __slots__ = ("allowance", "left", "max_depth", "max_size", "reserve", "room")

    def __init__(self, max_size: int) -> None:
        self.max_size = max_size
        self.max_depth = max(MAX_CALL_DEPTH, max_size * MAX_CALL_DEPTH // MAX_SIZE)
        self.allowance = max(3 * MAX_ITEMS, max_size * 3 * MAX_ITEMS // MAX_SIZE)
        self.reserve = 200_000 + 40 * max_size
        self.room = 200_000 + 2 * max_size
        self.left = 0
        self.renew()

    def renew(self) -> None:
        """Begin a declaration, call or state."""
        total = self.reserve + self.left
        self.left = self.allowance if total > self.allowance else total
        self.reserve = total - self.left

    def spend(self, steps: int, span: Span | None) -> None:
        self.left -= steps
        if self.left < 0:
            raise self.exhausted(span)

    def exhausted(self, span: Span | None) -> GdlError:
        return problems.TOO_MUCH_WORK.error(span, "this takes too many steps to evaluate", RAISE_LIMIT)

    def hold(self, words: int, span: Span | None) -> None:
        self.room -= words
        if self.room < 0:
            message = "the lists and numbers passed to rules keep growing, and take too much memory"
            raise problems.TOO_MUCH_WORK.error(span, message, RAISE_LIMIT)

    def too_deep(self, span: Span | None) -> GdlError:
        return problems.TOO_DEEP.error(span, f"calls go more than {self.max_depth:,} deep", RAISE_LIMIT)

    def too_large(self, span: Span | None, things: str, size: str = "") -> GdlError:
        """`size` says how many there are, if that is known."""
        limit = f"{self.max_size:,}"
        message = f"{size} {things}, and the limit is {limit}" if size else f"more than {limit} {things}"
        return problems.TOO_LARGE.error(span, f"the model has {message}", RAISE_LIMIT)


def how_many(count: float) -> str:
    """A count for a message, with only the digits that a float would know."""
    if count < 1e15:
        return f"{int(count):,}"
    return f"about {float(count):.1e}" if count < 1e300 else "over 1e+300"


def on_fresh_stack(function: Callable[..., T], *arguments: Any) -> T:
    """Call in a new thread, and wait. Python counts recursion by thread, so its limit need not be raised."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


class Recursive:
    """For a class whose methods recurse as deep as a text nests."""

    _depth = 0

    def deeper(self, method: Callable[..., T], *arguments: Any) -> T:
        self._depth += 1
        try:
            return method(*arguments) if self._depth % LEVELS_ON_A_STACK else on_fresh_stack(method, *arguments)
        finally:
            self._depth -= 1
