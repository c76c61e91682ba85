# mypy: disable-error-code="empty-body"
"""What games and MDPs share: named points at which someone picks among labelled choices."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, cast

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, Problem, Span, suggest, usage_error
from gdl.hooks import supplied
from gdl.model.arrays import Ints, Numbers, frozen_ints, row_of_each, to_fractions
from gdl.model.names import ListedNames, Names, Places
from gdl.model.objective import Objective
from gdl.model.spelling import respelt, spellings
from gdl.text import listed

NOT_IN_MODEL = Problem("M001", "not-in-model", "A state, information set or action is not in the model.")


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Model(ABC):
    """A *point* is an information set, a state or a decision, and a *choice* is one action at one point.

    The choices of point `p` are `choice_start[p]` up to `choice_start[p + 1]`. A policy is an
    array with a probability for each choice.
    """

    kind: ClassVar[str]
    """`game`, `mdp` or `stochastic-game`."""
    noun: ClassVar[str] = "any model"
    """Its kind in a sentence: `a game tree`, `an MDP`."""
    point_noun: ClassVar[str]
    """A point in a sentence: `information set`, `state`."""
    point_key: ClassVar[str]
    """A point as the name of a column: `infoset`, `state`."""
    drawn_as: ClassVar[Literal["tree", "states"]]
    """Whether its picture is a tree or a state diagram."""

    points: Names
    """The name of each point."""
    labels: tuple[str, ...]
    """The distinct names of actions and branches."""
    choice_start: Ints = attrs.field(converter=frozen_ints)
    """Points + 1: each point's first choice, and then the number of choices."""
    choice_label: Ints = attrs.field(converter=frozen_ints)
    """For each choice, its action's position in `labels`."""
    players: tuple[str, ...] = ()
    """The players' names. An MDP's one player has none."""
    policies: Mapping[str, Numbers] = attrs.Factory(dict)
    """The named policies, each a probability for every choice; NaN for a player whom it does not cover."""

    title: str = ""
    """The title in its file, if any."""
    params: Mapping[str, Any] = attrs.Factory(dict)
    """The value of each parameter."""
    fixed: Mapping[str, tuple[str, ...]] = attrs.Factory(dict)
    """The policies that `fix` has turned into lotteries, each with the players that it moves for."""
    warnings: tuple[Diagnostic, ...] = ()
    """What was found while it was built."""
    span: Span | None = None
    """The head of the file, for findings about the model as a whole."""
    places: Places | None = None
    """Where each node or state was written."""
    sources: tuple[Path, ...] = ()
    """The files that the model was read from, as absolute paths. Nothing that gdl writes may replace one."""
    build_exact: Callable[[], Model] | None = None
    """Makes the model again from its source, with fractions. It must be picklable."""

    @property
    @abstractmethod
    def is_exact(self) -> bool:
        """Whether the arrays of numbers hold `Fraction` objects in place of float64."""

    @property
    @abstractmethod
    def all_payoffs(self) -> Numbers:
        """Every payoff or reward that it stores, in no particular order."""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """Its sizes and settings, as `gdl info --json` gives them."""

    @abstractmethod
    def summary(self, show_value: Callable[[Any], str]) -> dict[str, str]:
        """The lines of `gdl info`, by their titles. `show_value` makes the text of a value."""

    @abstractmethod
    def details(self, points: Iterable[int]) -> Iterator[dict[str, Any]]:
        """What is at each of those points, as `gdl info --list --json` gives it."""

    @abstractmethod
    def _with_fractions(self) -> Self: ...

    def exact(self) -> Self:
        """This model with its numbers as the fractions that they were rounded from."""
        return self if self.is_exact else cast(Self, self._exact)

    def fix(self, name: str) -> Model:
        """This game with the moves of the players that the named policy covers as lotteries."""
        message = f"only a game can have a policy fixed: in {self.noun} nobody would be left to decide"
        raise usage_error(message, f"evaluate it with `-o policy={name}`")

    def _fixed_with(self, name: str) -> dict[str, tuple[str, ...]]:
        """What `fixed` becomes when that policy is fixed too."""
        is_covered = ~np.isnan(self.policies[name][self.choice_start[:-1]].astype(float))
        movers = np.unique(np.asarray(self.point_player)[is_covered])
        return {**self.fixed, name: tuple(self.players[mover] for mover in movers)}

    @property
    def caption(self) -> str:
        """Its title, and which policies are fixed in it."""
        if not self.fixed:
            return self.title
        return f"{self.title or 'Untitled'} ({listed(self.fixed)} fixed)"

    def rounded(self) -> Self:
        """This model with its numbers as float64."""
        if not self.is_exact:
            return self
        fields = attrs.asdict(self, recurse=False, filter=lambda field, _: field.init)
        return attrs.evolve(self, **{name: _rounded(value) for name, value in fields.items() if name != "params"})

    @cached_property
    def _exact(self) -> Model:
        return attrs.evolve(self.build_exact(), sources=self.sources) if self.build_exact else self._with_fractions()

    @property
    def player_count(self) -> int:
        """How many numbers a payoff or a start value has: 1 in an MDP."""
        return len(self.players) or 1

    @property
    def point_player(self) -> Ints | None:
        """For each point, its mover's position in `players`; None if points do not belong to players."""
        return None

    @property
    def start_points(self) -> tuple[Ints, Numbers] | None:
        """The states in which play may start, and their probabilities; None for a tree, which starts at a node."""
        return None

    def point_place(self, point: int) -> Span | None:
        """Where a point was written."""
        return self.place(point)

    @cached_property
    def choice_point(self) -> Ints:
        """For each choice, its point."""
        return frozen_ints(row_of_each(self.choice_start))

    def choices(self, point: int) -> range:
        """The choices at the point with that number."""
        return range(self.choice_start[point], self.choice_start[point + 1])

    def action_name(self, choice: int) -> str:
        """The name of a choice's action."""
        return self.labels[int(self.choice_label[choice])]

    def place(self, node_or_state: int) -> Span | None:
        """Where the node or state with that number was written."""
        return self.places(int(node_or_state)) if self.places else self.span

    def point(self, name: object) -> int:
        """The number of the point with that name."""
        return position_of(name, self.points, self.point_noun)

    def actions(self, point: object) -> list[str]:
        """The actions on offer at the point with that name."""
        return [self.action_name(choice) for choice in self.choices(self.point(point))]

    def choice(self, point: object, action: object) -> int:
        """The number of the choice with those names."""
        offered = self.actions(point)
        position = ListedNames(offered).look_up(action)
        if position is None:
            raise NOT_IN_MODEL.error(None, f"`{point}` has no action `{action}`", suggest(str(action), offered))
        return self.choices(self.point(point))[position]

    def uniform_policy(self) -> Numbers:
        """The policy that gives each action at a point the same probability."""
        counts = np.diff(self.choice_start)[self.choice_point]
        return 1 / (to_fractions(counts) if self.is_exact else counts)

    @supplied  # noqa: B027
    def _repr_html_(self) -> str:
        """For notebooks: what `gdl info` says, and the drawing of a small model."""


class Game(Model):
    """A `GameTree` or a `StochasticGame`, for the `accepts` of a learner that takes both."""

    __slots__ = ()
    kind: ClassVar[str] = "game"
    noun: ClassVar[str] = "a game"


def position_of(name: object, names: Names, noun: str) -> int:
    position = names.look_up(name)
    if position is None:
        text = next(spellings(name))
        wanted = respelt(text)
        raise NOT_IN_MODEL.error(None, f"there is no {noun} `{text}`", suggest(wanted, names.near(wanted)))
    return position


def _rounded(value: Any) -> Any:
    if isinstance(value, Objective):
        return value.rounded()
    if isinstance(value, Mapping):
        return {name: _rounded(each) for name, each in value.items()}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return value.astype(float)
    return value
