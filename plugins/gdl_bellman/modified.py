"""Modified policy iteration, for models that mix fast: the span of Tv − v then shrinks long before its size."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import gdl
from gdl import analysis
from gdl_bellman.arrays import NO_CHOICE, Array, Rows

SLOW = 0.9
"""If a sweep leaves more than this share of the span, other methods are better."""
BRISK = 0.96
"""Up to this discount, sweeps converge soon enough whatever the model."""
TRIAL_SWEEPS = 8
ROUNDING = 2.0**-50
"""A span below this share of the values is noise."""
OPENING_SWEEPS = 2
"""For the first policy, which takes the best rewards. Its full value would mislead, and loosen every ceiling."""
CYCLE = 6
"""Sweeps between extrapolations."""
FAST = 0.6
"""Sweeps that leave less than this share of the span need no extrapolation."""
BATCH = 64
"""States whose rows are listed before any is read, so that the waits for memory overlap."""
# Rows are summed in pairs, which halves the additions that wait for each other. Unsigned steps keep indices unsigned.
ONE, TWO = np.uint64(1), np.uint64(2)


class Held(NamedTuple):
    """A policy, and a copy of its rows. Only changes in value are computed on it, so single precision will do."""

    policy: Array
    start: Array
    """Each state has room for its longest row."""
    end: Array
    target: Array
    weight: Array


def _nothing_held(eq: analysis.Equations) -> Held:
    room = np.zeros(eq.states, np.int32)
    eq.work.split(_longest_rows.compiled, eq.states, eq.choices, eq.rows, room)
    start = analysis.starts_of(room).astype(np.uint32)
    rows = np.empty(start[-1], np.uint32), np.empty(start[-1], np.float32)
    return Held(np.full(eq.states, NO_CHOICE, np.int32), start, start[:-1].copy(), *rows)


def modified_policy_iteration(eq: analysis.Equations, goal: analysis.Goal, slow: float = SLOW) -> tuple[Array, bool]:
    """Values, and whether they meet `goal`, as they do unless the model is slow. With no end, they lack a constant."""
    values, improvement, held = np.zeros(eq.states), np.zeros(eq.states), _nothing_held(eq)
    # A choice's Q-value is at most its `ceiling` plus `risen`, so most need not be computed again.
    ceiling, risen = np.empty(eq.choices), 0.0
    endless, least, stalls, slow_policies = not eq.terminal.any(), np.inf, 0, 0
    while stalls < (20 if eq.discount <= BRISK else 6) and slow_policies < 3:
        given = eq.rows, eq.reward, eq.discount, values, least == np.inf, ceiling, risen, held, improvement
        counts = eq.work.split(_improve.compiled, eq.states, eq.transitions, *given)
        switched, read = np.sum(counts, axis=0).tolist()
        eq.work.touched += read - eq.transitions
        span = float(improvement.max() - improvement.min())
        enough = 0.9 * goal.span(values, improvement)
        if span <= max(enough, ROUNDING * max(values.max(), -values.min())):
            return values, True
        eq.work.converge(span, enough)
        is_opening = least == np.inf and eq.decides
        least, stalls = (span, 0) if span < least / 2 else (least, stalls + 1)
        # There is no point in evaluating a policy more finely than the next improvement will change it.
        accuracy = max(min(0.1, 0.2 * switched / eq.states), 0.5 * enough / span, 2e-6)
        scaled = (improvement - improvement.mean() * endless) / span
        change, fast = _evaluate(eq, held, scaled.astype(np.float32), accuracy, slow, is_opening)
        values += np.multiply(change, span, dtype=float)
        risen += eq.discount * span * float(change.max())
        slow_policies += not fast
    return values, False


def _evaluate(
    eq: analysis.Equations, held: Held, improvement: Array, accuracy: float, slow: float, is_opening: bool
) -> tuple[Array, bool]:
    """The change in values that following the policy brings, and whether it came fast."""
    size, changes, spans = len(held.target), [improvement], [1.0]
    # However slow they are, sweeps are worth as much work as one improvement. Far more would be
    # wasted where one late change of choice starts them all again.
    patience = max(TRIAL_SWEEPS, min(eq.transitions // size, 100))
    most = OPENING_SWEEPS if is_opening else round(0.3 * patience / (1 - slow))
    slow = (1 + BRISK) / 2 if eq.discount <= BRISK else slow
    while spans[-1] > accuracy and len(spans) <= most:
        if len(changes) > CYCLE:
            changes = [_extrapolated(np.array(changes), not eq.terminal.any())]
        after = np.empty_like(improvement)
        ranges = eq.work.split(_step.compiled, eq.states, size, held, improvement, changes[-1], after)
        spans.append(max(high for _, high in ranges) - min(low for low, _ in ranges))
        is_fast = spans[-1] < spans[-1 - len(changes)] * FAST ** len(changes)
        changes = [after] if is_fast else [*changes, after]
        if len(spans) > patience and spans[-1] > spans[-1 - TRIAL_SWEEPS] * slow**TRIAL_SWEEPS:
            return after, spans[-1] < 1e-4  # below that, it is single precision that has run out
    return changes[-1], True


def _extrapolated(changes: Array, endless: bool) -> Array:
    weights = analysis.extrapolation(np.diff(changes, axis=0), endless=endless)
    return np.asarray(np.einsum("i,is->s", weights, changes[1:]))


@gdl.kernel
def _longest_rows(first: int, last: int, rows: Rows, room: Array) -> None:
    choice_start, starts, _, _ = rows
    for state in range(np.uint64(first), np.uint64(last)):
        for choice in range(choice_start[state], choice_start[state + ONE]):
            room[state] = max(room[state], starts[choice + ONE] - starts[choice])


@gdl.kernel
def _improve(
    first: int,
    last: int,
    rows: Rows,
    reward: Array,
    discount: float,
    values: Array,
    all_zero: bool,
    ceiling: Array,
    risen: float,
    held: Held,
    improvement: Array,
) -> tuple[int, int]:
    """Hold each state's best choice. Give how many changed, and how many transitions were read."""
    choice_start, starts, target, probability = rows
    room = 1
    for cut in range(first, last, BATCH):
        room = max(room, 1 + int(np.int64(choice_start[min(cut + BATCH, last)] - choice_start[cut])))
    listed, owner = np.empty(room, np.uint32), np.empty(room, np.uint32)
    top, leader = np.empty(BATCH), np.empty(BATCH, np.int32)
    policy, switched, read = held.policy, 0, 0
    for cut in range(first, last, BATCH):
        base, size = np.uint64(cut), np.uint64(min(BATCH, last - cut))
        for place in range(size):
            high, best = -np.inf, np.int32(NO_CHOICE)
            if all_zero:
                for choice in range(choice_start[base + place], choice_start[base + place + ONE]):
                    worth = ceiling[choice] = reward[choice]
                    high, best = max(worth, high), gdl.select(worth > high, np.int32(choice), best)
            top[place], leader[place] = high, best
        # The choices held go first, to set a high bar for the others.
        for turn in range(0 if all_zero else 2):
            count = np.uint64(0)
            for place in range(size):
                if turn == 0:
                    listed[count], owner[count] = max(policy[base + place], 0), place
                    count += np.uint64(policy[base + place] != NO_CHOICE)
                else:
                    bar = top[place] - risen
                    for choice in range(choice_start[base + place], choice_start[base + place + ONE]):
                        listed[count], owner[count] = choice, place
                        count += np.uint64(ceiling[choice] > bar)
            read += _fetch(rows, listed[:count])
            for entry in range(count):
                row, slot = listed[entry], owner[entry]
                if ceiling[row] > top[slot] - risen:
                    total, at, end = 0.0, np.uint64(starts[row]), starts[row + ONE]
                    read += int(np.int64(end) - np.int64(at))
                    while at + ONE < end:
                        second = probability[at + ONE] * values[target[at + ONE]]
                        total += probability[at] * values[target[at]] + second
                        at += TWO
                    if at < end:
                        total += probability[at] * values[target[at]]
                    worth = reward[row] + discount * total
                    ceiling[row] = worth - risen
                    leader[slot] = gdl.select(worth > top[slot], np.int32(row), leader[slot])
                    top[slot] = max(worth, top[slot])
        for place in range(size):
            if leader[place] != NO_CHOICE:
                improvement[base + place] = top[place] - values[base + place]
        switched += _hold(rows, discount, base, leader[:size], held)
    return switched, read


def _fetch(rows: Rows, choices: Array) -> int:
    """Bring both ends of each row into the cache. The result is 0, and using it keeps the reads from being dropped."""
    _, starts, target, probability = rows
    total = 0.0
    for choice in choices:
        first, last = starts[choice], starts[choice + ONE] - ONE
        total += probability[first] + target[first] + probability[last] + target[last]
    return int(total < 0)


def _hold(rows: Rows, discount: float, first: np.uint64, choices: Array, held: Held) -> int:
    """Take those choices in the states from `first` on, and give how many are new."""
    _, starts, target, probability = rows
    policy, slot_start, slot_end, slot_target, slot_weight = held
    switched = 0
    for place, choice in enumerate(choices):
        state = first + np.uint64(place)
        if choice != policy[state] and choice != NO_CHOICE:
            source, slot = np.uint64(starts[choice]), slot_start[state]
            policy[state], slot_end[state], switched = choice, slot + starts[choice + 1] - source, switched + 1
            for step in range(np.uint64(slot_end[state] - slot)):
                slot_target[slot + step] = target[source + step]
                slot_weight[slot + step] = discount * probability[source + step]
    return switched


@gdl.kernel
def _step(first: int, last: int, held: Held, improvement: Array, before: Array, after: Array) -> tuple[float, float]:
    _, starts, ends, target, weight = held
    low, high = np.float32(np.inf), np.float32(-np.inf)
    for state in range(np.uint64(first), np.uint64(last)):
        total, at, end = improvement[state], np.uint64(starts[state]), ends[state]
        while at + ONE < end:
            total += weight[at] * before[target[at]] + weight[at + ONE] * before[target[at + ONE]]
            at += TWO
        if at < end:
            total += weight[at] * before[target[at]]
        after[state] = total
        low, high = min(low, total - before[state]), max(high, total - before[state])
    return float(low), float(high)
