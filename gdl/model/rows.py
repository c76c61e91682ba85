"""From rows of (state, action, next state, probability, reward) to an `Mdp`, whatever their source."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, GdlError, Note, Problem, Span, suggest
from gdl.model.arrays import Bools, Ints, Numbers, row_of_each, starts_of, to_fraction, to_fractions
from gdl.model.lottery import LARGEST_GAP, NEARLY_ZERO, SILENT_GAP, checked_lottery
from gdl.model.mdp import Mdp
from gdl.model.names import ListedNames
from gdl.model.objective import Objective
from gdl.text import counted

MOST_ERRORS = 10
FEW_ROWS = 2_000
"""Up to this many rows are merged and rescaled as fractions, and so rounded only once."""

_TABLE = "mdp\ndiscount 0.9\n{}table {{\n  state  action  next  prob  reward\n  high   go      low   1     1\n{}}}\n"
_BACK = "  low    go      {}  1     0\n"
UNKNOWN_NEXT_STATE = Problem(
    "T001",
    "unknown-next-state",
    "A next state has no rows and is not terminal.",
    bad=_TABLE.format("", _BACK.format("hihg")),
    good=_TABLE.format("", _BACK.format("high")),
)
TERMINAL_WITH_ROWS = Problem(
    "T002",
    "terminal-with-rows",
    "A terminal state has a row that leaves it or pays.",
    bad=_TABLE.format("terminal low\n", _BACK.format("high")),
    good=_TABLE.format("terminal low\n", ""),
)
UNLISTED_TERMINAL = Problem(
    "T003",
    "unlisted-terminal",
    "A terminal state is in no row of the table.",
    severity="warning",
    bad=_TABLE.format("terminal low, lost\n", ""),
    good=_TABLE.format("terminal low\n", ""),
)

Place = Callable[[int, str], Span | None]
"""Where a row's `state`, `next`, `prob` or `reward` was written. It must be picklable."""


def nowhere(row: int, column: str) -> None:
    return None


@attrs.frozen(kw_only=True, eq=False)
class Rows:
    """`state` and `next` index `states`, and `action` indexes `labels`. The numbers are float64 or objects."""

    states: Sequence[str]
    labels: Sequence[str]
    state: Ints
    action: Ints
    next: Ints
    probability: Numbers
    reward: Numbers
    place: Place = nowhere


def mdp_of(rows: Rows, terminal: Mapping[str, Span | None], *, exact: bool = False) -> Mdp:
    """The MDP of those rows, at discount 1 and starting from the first state.

    A state's actions, and an action's outcomes, keep the order of their first rows.
    """
    warnings: list[Diagnostic] = []
    states, is_terminal = _with_terminals(rows.states, terminal, warnings)
    _check_states(rows, is_terminal, terminal)
    order, starts = _grouped(rows, is_terminal)
    firsts = order[starts[:-1]]
    probability = _lotteries(rows, order, starts, warnings)
    target, reward = rows.next[order], rows.reward[order]
    kept = _merge(row_of_each(starts).astype(np.int64) * len(states) + target, probability, reward)
    if not kept.all():
        starts = starts_of(kept)[starts]
        target, probability, reward = target[kept], probability[kept], reward[kept]
    choice_start = starts_of(np.bincount(rows.state[firsts], minlength=len(states)))

    def stored(numbers: Numbers) -> Numbers:
        return to_fractions(numbers) if exact else numbers.astype(float, copy=False)

    return Mdp(
        points=ListedNames(states),
        labels=tuple(rows.labels),
        choice_start=choice_start,
        choice_label=rows.action[firsts],
        objective=Objective(discount=to_fraction(1) if exact else 1.0),
        start_state=[0],
        start_probability=stored(np.ones(1)),
        branch_start=starts,
        branch_target=target,
        branch_probability=stored(probability),
        branch_reward=stored(reward),
        warnings=tuple(warnings),
        places=None if rows.place is nowhere else _StatePlaces(rows.place, firsts, choice_start, states, terminal),
    )


@attrs.frozen(eq=False)
class _StatePlaces:
    """A state is placed at its first row, or else where it was declared terminal."""

    place: Place
    choice_row: Ints
    choice_start: Ints
    states: Sequence[str]
    terminal: Mapping[str, Span | None]

    def __call__(self, state: int) -> Span | None:
        if state >= len(self.states):  # added later, and written nowhere
            return None
        first, last = self.choice_start[state : state + 2]
        return self.place(self.choice_row[first], "state") if first < last else self.terminal[self.states[state]]


def _with_terminals(
    states: Sequence[str], terminal: Mapping[str, Span | None], warnings: list[Diagnostic]
) -> tuple[Sequence[str], Bools]:
    if not terminal:
        return states, np.zeros(len(states), bool)
    is_terminal = np.fromiter(map(terminal.__contains__, states), bool, len(states))
    listed = {states[state] for state in np.flatnonzero(is_terminal).tolist()}
    unlisted = [name for name in terminal if name not in listed]
    for name in unlisted[:MOST_ERRORS]:
        message = f"the terminal state `{name}` is in no row"
        warnings.append(UNLISTED_TERMINAL.at(terminal[name], message, suggest(name, states)))
    return [*states, *unlisted], np.append(is_terminal, np.ones(len(unlisted), bool))


def _check_states(rows: Rows, is_terminal: Bools, terminal: Mapping[str, Span | None]) -> None:
    known = is_terminal.copy()
    known[rows.state] = True
    errors = []
    for state in np.flatnonzero(~known)[:MOST_ERRORS]:
        name = rows.states[state]
        near = suggest(name, (other for other, ok in zip(rows.states, known, strict=False) if ok))
        fix = f"give `{name}` rows; or, if play ends there and it is worth 0, declare it terminal"
        fix = f"{near} If not, {fix}" if near.endswith("?") else fix
        span = rows.place(int(np.argmax(rows.next == state)), "next")
        errors.append(UNKNOWN_NEXT_STATE.at(span, f"the next state `{name}` has no rows and is not terminal", fix))
    ended = np.flatnonzero(is_terminal[rows.state])
    moves = (rows.next[ended] != rows.state[ended]) | (rows.reward[ended] != 0)
    live = ended[moves & (rows.probability[ended] != 0)]
    for row in live[np.unique(rows.state[live], return_index=True)[1][:MOST_ERRORS]]:
        name = rows.states[rows.state[row]]
        does = "pays a reward" if rows.next[row] == rows.state[row] else f"leads to `{rows.states[rows.next[row]]}`"
        notes = [Note("it is declared terminal here", terminal[name])] if terminal[name] else []
        message, fix = f"`{name}` is terminal, but has a row that {does}", "remove its rows, or do not make it terminal"
        errors.append(TERMINAL_WITH_ROWS.at(rows.place(row, "state"), message, fix, notes))
    if errors:
        raise GdlError(*errors)


def _grouped(rows: Rows, is_terminal: Bools) -> tuple[Ints, Ints]:
    """The rows of live states, sorted by choice, and where each choice starts among them."""
    order = np.flatnonzero(~is_terminal[rows.state])
    state = rows.state[order].astype(np.int64)
    key = state * len(rows.labels) + rows.action[order]
    heads = _run_heads(key)
    if (np.diff(state[heads]) < 0).any() or not np.diff(np.sort(key[heads])).all():
        _, first, choice = np.unique(key, return_index=True, return_inverse=True)
        shuffle = np.argsort(state * len(key) + first[choice], kind="stable")
        order, heads = order[shuffle], _run_heads(key[shuffle])
    return order, np.append(heads, len(order))


def _run_heads(key: Ints) -> Ints:
    return np.flatnonzero(np.diff(key, prepend=-1))


def _lotteries(rows: Rows, order: Ints, starts: Ints, warnings: list[Diagnostic]) -> Numbers:
    """The probabilities in that order, under `checked_lottery`, which is asked only about the doubtful choices."""
    probability = rows.probability[order]
    for row in np.flatnonzero(probability < 0):
        if isinstance(probability[row], float) and probability[row] >= -NEARLY_ZERO:
            probability[row] = 0
    with np.errstate(over="ignore"):
        totals = np.add.reduceat(probability, starts[:-1])
    gaps = abs(totals - 1)

    def beyond(gap: Any) -> Bools:
        # A float sum may stray just past a limit that the decimals behind it keep to.
        far: Bools = gaps > (gap if probability.dtype == object else float(gap) + NEARLY_ZERO)
        return far

    def check(choice: int) -> list[Diagnostic]:
        own = probability[starts[choice] : starts[choice + 1]]
        row = order[starts[choice] + np.argmax(own < 0)]
        subject = f"the probabilities of `{rows.labels[rows.action[row]]}` at `{rows.states[rows.state[row]]}`"
        found: list[Diagnostic] = []
        try:
            checked_lottery(to_fractions(own).tolist(), rows.place(row, "prob"), found.append, subject)
        except GdlError as error:
            found += error.diagnostics
        return found

    wrong = beyond(LARGEST_GAP)
    wrong[np.searchsorted(starts, np.flatnonzero(probability < 0), "right") - 1] = True
    if wrong.any():
        raise GdlError(*(error for choice in np.flatnonzero(wrong)[:MOST_ERRORS] for error in check(choice)))
    rounded = np.flatnonzero(beyond(SILENT_GAP))
    if len(rounded):
        others = [Note(f"so were those of {counted(len(rounded) - 1, 'other action')}")] if len(rounded) > 1 else []
        warnings += [attrs.evolve(warning, notes=tuple(others)) for warning in check(rounded[0])]
    counts = np.diff(starts)
    off = gaps > (0 if probability.dtype == object else counts * 2.0**-53)
    if not off.any():
        return probability
    scaled: Numbers = probability / np.repeat(np.where(off, totals, 1), counts)
    return scaled


def _merge(key: Ints, probability: Numbers, reward: Numbers) -> Bools:
    """Add the probabilities of equal outcomes into the first of them, in place; which outcomes remain."""
    if not np.diff(np.sort(key)).all():
        order = np.argsort(key, kind="stable")
        repeats = np.diff(key[order]) == 0
        twins = order[np.append(repeats, False) | np.append(False, repeats)]
        paid = np.unique(reward[twins], return_inverse=True)[1]
        shuffle = np.lexsort((paid, key[twins]))
        twins = twins[shuffle]
        heads = np.flatnonzero(np.diff(key[twins], prepend=-1) | np.diff(paid[shuffle], prepend=-1))
        sums = np.add.reduceat(probability[twins], heads)
        probability[twins] = 0
        probability[twins[heads]] = sums
    return probability > 0
