"""The base of every learner, and what it is given to run with."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

import attrs

from gdl.diagnostics import Diagnostic, Problem
from gdl.jit.threads import Threads
from gdl.learning.result import Result
from gdl.model.arrays import Floats
from gdl.model.base import Model
from gdl.model.properties import Property

WRONG_KIND = Problem("L001", "wrong-kind-of-model", "A learner for games was given an MDP, or the reverse.")
UNMET_NEED = Problem("L002", "unmet-need", "The model lacks a property that the learner needs.")
OTHER_CRITERION = Problem("L011", "other-criterion", "The learner does not declare the model's criterion.")
UNMET_ASSUMPTION = Problem(
    "L003",
    "unmet-assumption",
    "The model lacks a property that the learner's theory assumes.",
    severity="warning",
)


@attrs.define(kw_only=True, eq=False)
class Context(Threads):
    """How to run, with threads to run on (`map`, `aside`) and the handling of Ctrl-C."""

    episodes: int | None = None
    """How many episodes each run is to play, or None for the learner's own default."""
    runs: int | None = None
    """How many independent runs to make, or None for the learner's own default."""
    seed: int = 0
    """The source of all random numbers."""
    exact: bool = False
    """Whether the model holds fractions, and the answer should."""
    subjects: int | None = None
    """How many subjects share each role, if a population was asked for. An episode is then a round of all."""
    matching: str = "random"
    """`random` if subjects are matched anew in each round, or `fixed`."""
    every: int | None = None
    """The episodes between the points of the curves, or None for the learner's own points."""
    log: bool = False
    """Whether the result should have `plays`."""
    progress: Callable[[float], None] = lambda share: None
    """Call it now and then with the share of the work that is done, from 0 to 1."""
    interrupted: bool = attrs.field(default=False, init=False)
    """Whether Ctrl-C has ended an `until_interrupted` block."""

    @contextmanager
    def until_interrupted(self) -> Iterator[None]:
        """Ctrl-C ends this block and sets `interrupted`, so that the work so far can be reported."""
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True


@attrs.frozen
class Learner(ABC):
    """A frozen attrs class whose fields, made by `gdl.option`, are its options."""

    accepts: ClassVar[type[Model]] = Model  # type: ignore[type-abstract]
    """The kind of model that it takes."""
    criteria: ClassVar[tuple[str, ...]] = ("discounted", "total", "horizon")
    """The values of `Objective.criterion` that it is right for. `final` and `average` are the others."""
    amounts: ClassVar[tuple[str, ...]] = ()
    """Its own keys whose numbers are amounts of reward, at any depth of `extra`, `metrics`, `curves` and `each_run`.

    A learner works in rewards. Under `minimize`, gdl turns these into costs, with those of its bases and the standard
    ones. A difference that is never negative, such as a gap or a residual, is not one.
    """
    titles: ClassVar[Mapping[str, str]] = {}
    """Words for its own keys, as a plot's axis shows them. A key without any has spaces for its underscores."""
    needs: ClassVar[tuple[Property, ...]] = ()
    """Properties without which it refuses a model."""
    assumes: ClassVar[tuple[Property, ...]] = ()
    """Properties without which it warns."""
    unassured: ClassVar[str] = "the learner's theory does not apply"
    """What follows when an assumption fails."""
    source: ClassVar[str] = ""
    """The paper or book that defines it."""
    by_default: ClassVar[bool] = False
    """Whether it runs when no learner is named."""
    last_resort: ClassVar[bool] = False
    """Whether, as a default learner, it gives way to any other default one that suits the model and does not sample."""
    random: ClassVar[bool] = False
    """Whether it uses `context.seed`."""
    exact: ClassVar[bool] = False
    """Whether it can answer in fractions. If asked to, it is given `model.exact()`."""

    def __init_subclass__(cls) -> None:
        """attrs would drop a bare `option = 5` without a word, and keep the base's default."""
        for field in getattr(super(cls, cls), "__attrs_attrs__", ()):
            value = vars(cls).get(field.name)
            if isinstance(value, int | float | str) and field.name not in inspect.get_annotations(cls):
                wanted = f'{field.name}: {type(value).__name__} = gdl.option({value!r}, "…")'
                raise TypeError(f"to give an option another default, write `{wanted}`")

    def check(self, model: Any) -> Iterator[Diagnostic]:
        """Errors, for which it refuses the model, and warnings. Extend it for checks that depend on options."""
        for need in self.needs:
            if witness := need.witness(model):
                message = f"this learner needs {need.meaning}, but {witness.text}"
                fix = "choose another learner: `gdl learners` lists them"
                yield UNMET_NEED.at(witness.span, message, fix, witness.notes)
        for assumption in self.assumes:
            if witness := assumption.witness(model):
                message = f"{self.unassured}: it assumes {assumption.meaning}, but {witness.text}"
                yield UNMET_ASSUMPTION.at(witness.span, message, notes=witness.notes)
                break

    def honours(self, model: Any) -> Collection[str]:
        """Those of the context's `subjects`, `every` and `log` that it heeds on this model. The others are refused."""
        return ()

    def predictor(self, model: Any) -> Callable[[Any], Floats] | None:
        """For `gdl fit`, if it predicts the same play in every round: a function of this learner with any options.

        The function gives each choice's log-probability. It is called many times, so do here what the options do
        not change. An episode rule needs none, since it is replayed.
        """
        return None

    @abstractmethod
    def run(self, model: Any, context: Context) -> Result:
        """Learn or solve a model of the type `accepts` that passed `check`."""
