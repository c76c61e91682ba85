"""Modified policy iteration, for models that mix fast: the span of Tv − v then shrinks long before its size."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import gdl
from gdl import analysis
from gdl_bellman.arrays import NO_CHOICE, Array, Rows, starts_of

SLOW = 0.9
"""If a sweep leaves more than this share of the span, other methods are better."""
BRISK = 0.96
"""Up to this discount, sweeps converge soon enough whatever the model."""
TRIAL_SWEEPS = 8
ROUNDING = 2.0**-50
"""A span below this share of the values is noise."""
LONG_ROWS = 24
"""Shorter rows are read sooner in one stream than by skipping those that cannot win."""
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
    start = starts_of(room).view(np.uint32)
    rows = np.empty(start[-1], np.uint32), np.empty(start[-1], np.float32)
    return Held(np.full(eq.states, NO_CHOICE, np.int32), start, start[:-1].copy(), *rows)


def modified_policy_iteration(eq: analysis.Equations, goal: analysis.Goal, slow: float = SLOW) -> tuple[Array, bool]:
    """Values, and whether they meet `goal`, as they do unless the model is slow. With no end, they lack a constant."""
    values, improvement, held = np.zeros(eq.states), np.zeros(eq.states), _nothing_held(eq)
    # A choice's Q-value is at most its `ceiling` plus `risen`, so most need not be computed again.
    ceiling, risen = eq.reward.copy() if eq.transitions >= LONG_ROWS * eq.choices else np.zeros(0), 0.0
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
        least, stalls = (span, 0) if span < least / 2 else (least, stalls + 1)
        # There is no point in evaluating a policy more finely than the next improvement will change it.
        accuracy = max(min(0.1, 0.2 * switched / eq.states), 0.5 * enough / span, 2e-6)
        scaled = (improvement - improvement.mean() * endless) / span
        change, fast = _evaluate(eq, held, scaled.astype(np.float32), accuracy, slow)
        values += np.multiply(change, span, dtype=float)
        risen += eq.discount * span * float(change.max())
        slow_policies += not fast
    return values, False


def _evaluate(
    eq: analysis.Equations, held: Held, improvement: Array, accuracy: float, slow: float
) -> tuple[Array, bool]:
    """The change in values that following the policy brings, and whether it came fast."""
    size, change, after, spans = len(held.target), improvement.copy(), np.empty_like(improvement), [1.0]
    # However slow they are, sweeps are worth as much work as one improvement. Far more would be
    # wasted where one late change of choice starts them all again.
    patience = max(TRIAL_SWEEPS, min(eq.transitions // size, 100))
    most = round(0.3 * patience / (1 - slow))
    slow = (1 + BRISK) / 2 if eq.discount <= BRISK else slow
    while spans[-1] > accuracy and len(spans) <= most:
        ranges = eq.work.split(_step.compiled, eq.states, size, held, improvement, change, after)
        change, after = after, change
        spans.append(max(high for _, high in ranges) - min(low for low, _ in ranges))
        if len(spans) > patience and spans[-1] > spans[-1 - TRIAL_SWEEPS] * slow**TRIAL_SWEEPS:
            return change, spans[-1] < 1e-4  # below that, it is single precision that has run out
    return change, True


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
    choice_start, starts, target, probability = rows
    policy, slot_start, slot_end, slot_target, slot_weight = held
    switched, read, skips = 0, 0, len(ceiling) > 0 and not all_zero
    for state in range(np.uint64(first), np.uint64(last)):
        low, high = np.int64(choice_start[state]), np.int64(choice_start[state + ONE])
        top, leader = -np.inf, low
        # Where rows are skipped, the choice held has an extra turn first, to set a high bar for the others.
        for turn in range(low - (skips and low < high), high):
            choice = np.uint64(np.int64(policy[state]) if turn < low else turn)
            if skips and turn >= low and (turn == policy[state] or ceiling[choice] + risen <= top):
                continue
            total, at, end = 0.0, np.uint64(starts[choice]), starts[choice] if all_zero else starts[choice + ONE]
            read += int(np.int64(end) - np.int64(at))
            while at + ONE < end:
                total += probability[at] * values[target[at]] + probability[at + ONE] * values[target[at + ONE]]
                at += TWO
            if at < end:
                total += probability[at] * values[target[at]]
            worth = reward[choice] + discount * total
            if skips:
                ceiling[choice] = worth - risen
            leader, top = gdl.select(worth > top, np.int64(choice), leader), worth if worth > top else top
        if low < high:
            improvement[state] = top - values[state]
            if leader != policy[state]:
                source, slot = np.uint64(starts[leader]), slot_start[state]
                policy[state], slot_end[state], switched = leader, slot + starts[leader + 1] - source, switched + 1
                for step in range(np.uint64(slot_end[state] - slot)):
                    slot_target[slot + step] = target[source + step]
                    slot_weight[slot + step] = discount * probability[source + step]
    return switched, read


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
