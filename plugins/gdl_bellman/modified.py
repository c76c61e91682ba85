"""Modified policy iteration, for models that mix fast: the span of Tv − v then shrinks long before its size."""

from __future__ import annotations

import numpy as np

import gdl
from gdl_bellman.arrays import NONE, UNIT, Array, Rows, for_kernel, largest
from gdl_bellman.equations import Equations

SLOW = 0.9
"""If a sweep leaves more than this share of the span, other methods are better."""
BRISK = 0.96
"""Up to this discount, sweeps converge soon enough whatever the model."""
TRIAL_SWEEPS = 8
# Rows are summed in pairs, which halves the additions that wait for each other. Unsigned steps keep indices unsigned.
ONE, TWO = np.uint64(1), np.uint64(2)


def modified_policy_iteration(eq: Equations, goal: float) -> Array:
    """Values whose residual is within `goal`, unless the model proves slow. With no end, they lack a constant."""
    values, gain = np.zeros(eq.states), np.zeros(eq.states)
    policy = np.where(eq.terminal, NONE, eq.choice_start[:-1]).astype(np.int32)
    lengths = np.zeros(eq.states + 1, np.uint32)
    # A choice's Q-value is at most its `ceiling` plus `risen`, so most need not be computed again.
    ceiling, risen = eq.reward.copy(), 0.0
    endless, least, stalls, slow_policies = not eq.terminal.any(), np.inf, 0, 0
    while stalls < (20 if eq.discount <= BRISK else 6) and slow_policies < 3:
        given = eq.rows, eq.reward, eq.discount, values, ceiling, risen, policy, gain, lengths
        counts = eq.work.split(_improve.compiled, eq.states, eq.transitions, *given)
        switched, read = np.sum(counts, axis=0).tolist()
        eq.work.touched += read - eq.transitions
        span = float(gain.max() - gain.min())
        if span <= max(goal, 8 * UNIT * largest(values)):
            break
        eq.work.converge(span, goal)
        least, stalls = (span, 0) if span < least / 2 else (least, stalls + 1)
        # There is no point in evaluating a policy more finely than the next improvement will change it.
        accuracy = max(min(0.1, 0.2 * switched / eq.states), 0.5 * goal / span, 2e-6)
        scaled = (gain - gain.mean() * endless) / span
        change, fast = _evaluate(eq, policy, np.cumsum(lengths, dtype=np.uint32), scaled.astype(np.float32), accuracy)
        values += np.multiply(change, span, dtype=float)
        risen += eq.discount * span * float(change.max())
        slow_policies += not fast
    return values


def _evaluate(eq: Equations, policy: Array, starts: Array, gain: Array, accuracy: float) -> tuple[Array, bool]:
    """The change in values that following the policy brings, and whether it came fast.

    Only the change is computed here, so single precision will do, and twice as much fits in the cache.
    """
    size = int(starts[-1])
    target, weight = np.empty(size, np.uint32), np.empty(size, np.float32)
    eq.work.split(_compact.compiled, eq.states, size, eq.rows, eq.discount, policy, starts, target, weight)
    change, after, spans = gain.copy(), np.empty_like(gain), [1.0]
    # However slow they are, sweeps are worth as much work as one improvement. Far more would be
    # wasted where one late change of choice starts them all again.
    patience = max(TRIAL_SWEEPS, min(eq.transitions // size, 100))
    slow = (1 + BRISK) / 2 if eq.discount <= BRISK else SLOW
    while spans[-1] > accuracy and len(spans) <= 3 * patience:
        ranges = eq.work.split(_step.compiled, eq.states, size, starts, target, weight, for_kernel(gain), change, after)
        change, after = after, change
        spans.append(max(high for _, high in ranges) - min(low for low, _ in ranges))
        if len(spans) > patience and spans[-1] > spans[-1 - TRIAL_SWEEPS] * slow**TRIAL_SWEEPS:
            return change, spans[-1] < 1e-4  # below that, it is single precision that has run out
    return change, True


@gdl.kernel
def _improve(
    first: int,
    last: int,
    rows: Rows,
    reward: Array,
    discount: float,
    values: Array,
    ceiling: Array,
    risen: float,
    policy: Array,
    gain: Array,
    lengths: Array,
) -> tuple[int, int]:
    choice_start, starts, target, odds = rows
    switched = read = 0
    for state in range(first, last):
        if policy[state] == NONE:
            continue
        held = leader = np.uint32(policy[state])
        top = -np.inf
        # The choice held goes first, to set a high bar for the others.
        for turn in range(int(choice_start[state]) - 1, int(choice_start[state + 1])):
            opening = turn < choice_start[state]
            choice = held if opening else np.uint32(turn)
            if opening or (ceiling[choice] + risen > top and choice != held):
                total, at, end = 0.0, np.uint64(starts[choice]), starts[choice + 1]
                while at + ONE < end:
                    total += odds[at] * values[target[at]] + odds[at + ONE] * values[target[at + ONE]]
                    at += TWO
                if at < end:
                    total += odds[at] * values[target[at]]
                read += int(np.int64(end) - starts[choice])
                worth = reward[choice] + discount * total
                ceiling[choice] = worth - risen
                if worth > top:
                    top, leader = worth, choice
        switched += leader != held
        policy[state], gain[state] = leader, top - values[state]
        lengths[state + 1] = starts[leader + 1] - starts[leader]
    return switched, read


@gdl.kernel
def _compact(
    first: int, last: int, rows: Rows, discount: float, policy: Array, packed: Array, target: Array, weight: Array
) -> None:
    _, starts, all_targets, odds = rows
    for state in range(first, last):
        source = starts[policy[state]]
        for step in range(np.uint64(packed[state + 1] - packed[state])):
            target[packed[state] + step] = all_targets[source + step]
            weight[packed[state] + step] = discount * odds[source + step]


@gdl.kernel
def _step(
    first: int, last: int, starts: Array, target: Array, weight: Array, gain: Array, before: Array, after: Array
) -> tuple[float, float]:
    low, high = np.float32(np.inf), np.float32(-np.inf)
    for state in range(np.uint64(first), np.uint64(last)):
        total, at, end = gain[state], np.uint64(starts[state]), starts[state + ONE]
        while at + ONE < end:
            total += weight[at] * before[target[at]] + weight[at + ONE] * before[target[at + ONE]]
            at += TWO
        if at < end:
            total += weight[at] * before[target[at]]
        after[state] = total
        low, high = min(low, total - before[state]), max(high, total - before[state])
    return float(low), float(high)
