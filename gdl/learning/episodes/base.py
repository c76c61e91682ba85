"""What every learner that plays episodes shares: its memory, and the way from a model to a result."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np
from numpy.typing import ArrayLike

from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.minds import Mind, first_memory, first_run_memory, run_record
from gdl.learning.episodes.problems import BAD_RULE
from gdl.learning.episodes.rules import Rules
from gdl.learning.episodes.setups import Setup, is_watched
from gdl.learning.episodes.signatures import Signature
from gdl.learning.episodes.training import Loop, Records
from gdl.learning.episodes.watching import ROWS
from gdl.learning.learner import Context, Learner
from gdl.learning.lineup import Role
from gdl.learning.result import Result
from gdl.model.arrays import Floats


@attrs.frozen
class EpisodeLearner(Learner):
    """The options and the methods here run in Python. The static methods of a subclass are compiled."""

    random = True
    memory: ClassVar[Mapping[str, float]] = {}
    """The fields of each record, with their first values."""
    run_memory: ClassVar[Mapping[str, ArrayLike]] = {}
    """Numbers and arrays that last for a whole run, with their first values. A rule finds them as fields of `run`."""
    _default_runs: ClassVar[int]
    _signatures: ClassVar[Mapping[str, Signature]]

    def initial_memory(self, layout: Layout) -> Mapping[str, ArrayLike]:
        """Each field's first value: a number, one for each record, or a row of numbers for each record."""
        return self.memory

    def initial_run_memory(self, layout: Layout) -> Mapping[str, ArrayLike]:
        """The first value of each of the run's own fields. They hold floats, unless given as NumPy integers."""
        return self.run_memory

    def settings(self, model: Any) -> Mapping[str, Any]:
        """What the rules read from `opt`: the options, unless this is extended."""
        return attrs.asdict(self, recurse=False)

    def measure(self, layout: Layout, memory: Records) -> Mapping[str, Floats]:
        """The learner's own curves, from runs × records: for each run a number, or a number for each choice."""
        return {}

    def report(self, layout: Layout, memory: Records) -> Mapping[str, Any]:
        """More keys for the result, from the runs × records at the end."""
        return {}

    def notes(self, layout: Layout) -> list[str]:
        """Sentences to print with the result, such as the number that an option's default came to."""
        return []

    def _layout(self, model: Any) -> Layout:
        return Layout(model)

    @abstractmethod
    def _rules(self, rules: Callable[..., Rules]) -> Rules:
        """Call `rules` with the field that the policy is read from, and the functions by name."""

    @abstractmethod
    def _setup(self, roles: Sequence[Role], model: Any, context: Context) -> Setup:
        """For the players of those roles, of which this is the first; or, with no roles, for this learner alone."""

    def run(self, model: Any, context: Context) -> Result:
        return self._run_together((), model, context)

    def _run_together(self, roles: Sequence[Role], model: Any, context: Context) -> Result:
        return self._setup(roles, model, context).result(context)

    def _mind(self, model: Any, debug: bool = False, players: Sequence[int] = ()) -> Mind:
        """`players` are those who learn by it, if not all."""
        layout = attrs.evolve(self._layout(model), only=tuple(players))
        first, kept = first_memory(self, layout), first_run_memory(self, layout)

        def rules(decisive: str | None, **functions: Any) -> Rules:
            fields = first.dtype.names or ()
            if not fields or (decisive and (decisive not in fields or first[decisive].ndim > 1)):
                message = f"the memory of {type(self).__name__} needs a number called `{decisive or 'weight'}`"
                raise BAD_RULE.error(None, message, "add it to `memory`: the policy is read from it")
            settings, module = self.settings(model), type(self).__module__
            return Rules(functions, self._signatures, settings, fields, decisive, debug, list(kept), module)

        return Mind(self, layout, first, kept, self._rules(rules))


def seat_record(loops_own: Any, minds: Sequence[Mind], context: Context) -> np.dtype[np.void]:
    """The rows of a watch come first, since Numba takes a record that starts like another for a kind of it."""
    return run_record(np.dtype(ROWS * is_watched(context) + loops_own), [(mind.learner, mind.kept) for mind in minds])


def first_seats(mind: Mind, loop: Loop, context: Context) -> Records:
    """Those of a run in which one learner plays alone."""
    seats = np.zeros(loop.seats, seat_record(loop.run.descr, [mind], context))
    for name, value in mind.kept.items():
        seats[name] = value
    return seats
