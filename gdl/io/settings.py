"""What rows alone do not say: the terminal states, the discount, the start and the horizon."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, Span
from gdl.io.problems import BAD_SETTING
from gdl.model.arrays import to_fraction
from gdl.model.lottery import checked_lottery
from gdl.model.mdp import Mdp
from gdl.model.objective import Objective
from gdl.model.rows import Rows, mdp_of
from gdl.syntax.literals import normal, spell_number


def _is_number(value: Any) -> bool:
    return abs(value) < np.inf and not isinstance(value, bool) if issubclass(type(value), Real) else False


def name_of(value: object) -> str:
    """A Python value as a state or action. A number has its one spelling, so 2.0 is `2`."""
    if _is_number(value):
        return str(value) if isinstance(value, Integral) else spell_number(to_fraction(value))
    return normal(str(value))


def names_of(states: Any) -> dict[str, Span | None]:
    """The names of several states, one state or None."""
    several = isinstance(states, Iterable) and not isinstance(states, str)
    return dict.fromkeys(map(name_of, states if several else [] if states is None else [states]))


def _fraction(value: object, what: str) -> Fraction:
    if not _is_number(value):
        raise BAD_SETTING.error(None, f"{what} is {value!r}, which is not a number", "give a number")
    return to_fraction(value)


@attrs.frozen(kw_only=True)
class Settings:
    discount: Any = None
    terminal: dict[str, Span | None] = attrs.field(default=(), converter=names_of)
    start: Any = None
    """A state, or a mapping from states to probabilities. By default, the first state."""
    horizon: Any = None
    title: str = ""

    def __attrs_post_init__(self) -> None:
        if self.horizon is None and self.discount is None:
            raise BAD_SETTING.error(None, "the MDP has no discount", "give one from 0 to 1, as in discount=0.9")
        if self.discount is not None and not 0 <= _fraction(self.discount, "the discount") <= 1:
            raise BAD_SETTING.error(None, f"the discount is {self.discount}", "give one from 0 to 1")
        if self.horizon is not None and (not 1 <= _fraction(self.horizon, "the horizon") < 2**62 or self.horizon % 1):
            raise BAD_SETTING.error(None, f"the horizon is {self.horizon}", "give a whole number from 1 to 2^62")

    def applied_to(self, mdp: Mdp) -> Mdp:
        """An MDP that was made with these terminal states, given the rest."""
        number = to_fraction if mdp.is_exact else float
        warnings: list[Diagnostic] = []
        odds: dict[int, Any] = {0: 1} if self.start is None else {}
        if self.start is not None:
            for state, p in self.start.items() if isinstance(self.start, Mapping) else [(self.start, 1)]:
                point = mdp.point(name_of(state))
                odds[point] = odds.get(point, 0) + _fraction(p, f"the chance of starting at `{state}`")
        lottery = checked_lottery(list(odds.values()), None, warnings.append, "the probabilities of the start")
        start = {state: number(p) for state, p in zip(odds, lottery, strict=True) if p}
        return attrs.evolve(
            mdp,
            title=self.title,
            objective=Objective(
                discount=number(1 if self.discount is None else to_fraction(self.discount)),
                horizon=None if self.horizon is None else int(self.horizon),
            ),
            start_state=list(start),
            start_probability=np.array(list(start.values())),
            warnings=(*mdp.warnings, *warnings),
        )

    def mdp(self, rows: Rows, exact: bool = False) -> Mdp:
        return self.applied_to(mdp_of(rows, self.terminal, exact=exact))
