"""What rows alone do not say: the terminal states, the objective and the start."""

from __future__ import annotations

import sys
from collections.abc import Container, Iterable, Mapping
from fractions import Fraction
from functools import partial
from numbers import Integral, Real
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic
from gdl.io.problems import BAD_SETTING
from gdl.model.arrays import starts_of, to_fraction, to_fractions
from gdl.model.lottery import checked_lottery
from gdl.model.mdp import Mdp
from gdl.model.names import ListedNames
from gdl.model.objective import Objective
from gdl.model.rows import Rows, mdp_of
from gdl.syntax.literals import normal, spell_number


def is_number(value: Any) -> bool:
    if isinstance(value, bool) or not issubclass(type(value), Real):
        return False
    return bool(abs(value) < np.inf)


def name_of(value: object) -> str:
    """A Python value as a state or action. A number has its one spelling, so 2.0 is `2`."""
    if is_number(value):
        return str(value) if isinstance(value, Integral) else spell_number(to_fraction(value))
    return normal(str(value))


def _is_by_state(given: object) -> bool:
    """A pandas Series is no Mapping, and a loop over it would take its numbers for the states."""
    return hasattr(given, "items")


def terminal_values(terminal: Any) -> dict[str, Fraction]:
    """Each terminal state's value by name: from a mapping, or 0 for each of several states, one state or None."""
    if terminal is None:
        return {}
    if isinstance(terminal, str) or not isinstance(terminal, Iterable):
        terminal = [terminal]
    if not _is_by_state(terminal):
        return dict.fromkeys(map(name_of, terminal), Fraction(0))
    return {name_of(state): _fraction(value, f"the value of `{state}`") for state, value in terminal.items()}


def unused_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _fraction(value: object, what: str) -> Fraction:
    if not is_number(value):
        raise BAD_SETTING.error(None, f"{what} is {value!r}, which is not a finite number", "give a number")
    return to_fraction(value)


def _flag(value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise BAD_SETTING.error(None, f"`average` and `minimize` cannot be {value!r}", "give true or false")
    return bool(value)


@attrs.frozen(kw_only=True)
class Settings:
    discount: Any = None
    terminal: dict[str, Fraction] = attrs.field(default=None, converter=terminal_values)
    """The value of each terminal state."""
    start: Any = None
    """A state, or a mapping from states to probabilities. By default, the first state."""
    horizon: Any = None
    average: bool = attrs.field(default=False, converter=_flag)
    minimize: bool = attrs.field(default=False, converter=_flag)
    """Whether the amounts of rows and the values of terminal states are costs."""
    title: str = ""

    def __attrs_post_init__(self) -> None:
        if self.average:
            for name in "discount", "horizon":
                if getattr(self, name) is not None:
                    raise BAD_SETTING.error(None, f"a long-run average has no {name}", f"give `average` or `{name}`")
            if any(self.terminal.values()):
                message = "a terminal state's value is paid once, so it adds nothing to a long-run average"
                raise BAD_SETTING.error(None, message, "list the terminal states without values")
        elif self.horizon is None and self.discount is None:
            fix = "give one from 0 to 1, as in discount=0.9; or average=True"
            raise BAD_SETTING.error(None, "the MDP has no discount", fix)
        if self.discount is not None and not 0 <= _fraction(self.discount, "the discount") <= 1:
            raise BAD_SETTING.error(None, f"the discount is {self.discount}", "give one from 0 to 1")
        if self.horizon is not None and (not 1 <= _fraction(self.horizon, "the horizon") < 2**62 or self.horizon % 1):
            raise BAD_SETTING.error(None, f"the horizon is {self.horizon}", "give a whole number from 1 to 2^62")
        for state, value in self.terminal.items():
            if value and abs(value) > sys.float_info.max:
                raise BAD_SETTING.error(None, f"the value of `{state}` is too large", "keep it below 1e308")

    def mdp(self, rows: Rows, exact: bool = False) -> Mdp:
        if self.minimize:
            rows = attrs.evolve(rows, reward=0 - rows.reward)
        table = mdp_of(rows, dict.fromkeys(self.terminal), exact=exact)
        mdp = self.applied_to(table)
        numbers = [to_fraction(self.discount or 0), *filter(None, self.terminal.values())]
        if exact or all(to_fraction(float(number)) == number for number in numbers):
            return mdp
        return attrs.evolve(mdp, build_exact=partial(self._applied_exactly, table))

    def _applied_exactly(self, mdp: Mdp) -> Mdp:
        return self.applied_to(mdp.exact())

    def applied_to(self, mdp: Mdp) -> Mdp:
        """An MDP that was made with these terminal states, given the rest."""
        objective = Objective(
            discount=to_fraction(1 if self.discount is None else self.discount),
            horizon=None if self.horizon is None else int(self.horizon),
            average=self.average,
            minimize=self.minimize,
        )
        warnings: list[Diagnostic] = []
        start = self._start(mdp, warnings)
        mdp = attrs.evolve(
            mdp,
            title=self.title,
            objective=objective if mdp.is_exact else objective.rounded(),
            start_state=list(start),
            start_probability=np.array(list(start.values()), mdp.branch_probability.dtype),
            warnings=(*mdp.warnings, *warnings),
        )
        values = {mdp.point(state): objective.shown(value) for state, value in self.terminal.items() if value}
        return _paying_to_end(mdp, values) if values else mdp

    def _start(self, mdp: Mdp, warnings: list[Diagnostic]) -> dict[int, Fraction]:
        """The probability of each state where play can start."""
        if self.start is None:
            return {0: Fraction(1)}
        given = self.start if _is_by_state(self.start) else {name_of(self.start): 1}
        chances: dict[int, Fraction] = {}
        for state, chance in given.items():
            point = mdp.point(name_of(state))
            chances[point] = chances.get(point, 0) + _fraction(chance, f"the chance of starting at `{state}`")
        lottery = checked_lottery(list(chances.values()), None, warnings.append, "the probabilities of the start")
        return {point: Fraction(chance) for point, chance in zip(chances, lottery, strict=True) if chance}


def _paying_to_end(mdp: Mdp, values: Mapping[int, Fraction]) -> Mdp:
    """The MDP in which each of those terminal states has one step, which pays its value and leads to an added state.

    That is how the language holds a state that only pays, so the value counts at the horizon too.
    """
    states, end = np.array(sorted(values)), len(mdp.states)
    labels = tuple(dict.fromkeys([*mdp.labels, "next"]))
    worth = np.array([values.get(state, Fraction(0)) for state in range(end + 1)], mdp.branch_reward.dtype)
    choice_counts = np.append(np.diff(mdp.choice_start), 0)
    choice_counts[states] = 1
    choices = mdp.choice_start[states]
    branches = mdp.branch_start[choices]
    return attrs.evolve(
        mdp,
        points=ListedNames([*mdp.states, unused_name("end", mdp.states)]),
        labels=labels,
        choice_start=starts_of(choice_counts),
        choice_label=np.insert(mdp.choice_label, choices, labels.index("next")),
        branch_start=starts_of(np.insert(np.diff(mdp.branch_start), choices, 1)),
        branch_target=np.insert(mdp.branch_target, branches, end),
        branch_probability=np.insert(mdp.branch_probability, branches, to_fractions([1])),
        branch_reward=np.insert(mdp.branch_reward, branches, worth[states]),
        objective=attrs.evolve(mdp.objective, final_values=worth if mdp.objective.is_finite else None),
    )
