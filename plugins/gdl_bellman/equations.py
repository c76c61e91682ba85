"""Bellman's equations for a model, and how far some values are from solving them."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_bellman.arrays import NONE, UNIT, Array, Rows, for_kernel, items_of, largest, picked, starts_of, zeros
from gdl_bellman.work import Work

# Up to these sizes NumPy is done before Numba could be imported.
SMALL_STATES = 500
SMALL_TRANSITIONS = 100_000
LARGEST_REWARD = 1e250
UNDERFLOW = 1e-300
"""More than a sum can lose through terms that are too small for a float."""


def _indices(values: Array) -> Array:
    return np.asarray(values, np.int32)


@attrs.frozen(eq=False)
class Appraisal:
    """One application of Bellman's operator to `values`."""

    values: Array
    advantage: Array
    """Q(s, a) − v(s), for each choice."""
    slack: Array
    """The most by which each advantage differs from the one in the exact model."""
    best: Array
    """Each state's first choice of greatest advantage."""
    gain: Array
    """That advantage, Tv − v."""
    ceiling: float
    """No advantage in the exact model is greater."""

    @cached_property
    def residual(self) -> float:
        return float(self.gain.max() - self.gain.min())

    @cached_property
    def floor(self) -> float:
        """The residual that rounding alone can explain."""
        return 4 * UNIT * largest(self.values) + largest(picked(self.slack, self.best))

    def meets(self, goal: float) -> bool:
        return self.residual <= goal or self.residual <= self.floor


@attrs.frozen(eq=False, kw_only=True)
class Equations:
    """V(s) = max over the choices c of s of reward[c] + discount · Σ probability · V(target); 0 with no choices."""

    choice_start: Array = attrs.field(converter=_indices)
    outcome_start: Array = attrs.field(converter=_indices)
    target: Array = attrs.field(converter=_indices)
    probability: Array
    reward: Array
    noise: Array
    """The most by which each expected reward differs from the exact model's."""
    discount: Any
    work: Work

    @classmethod
    def of(cls, mdp: gdl.Mdp, work: Work, choices: Array | None = None) -> Equations:
        """The equations of a model, or of a mask of its choices. Only the latter copies the transitions."""
        choice_start, starts = mdp.choice_start, mdp.outcome_start
        target, odds, paid = mdp.outcome_state, mdp.outcome_probability, mdp.outcome_reward
        if choices is not None:
            outcomes, starts = items_of(starts, np.flatnonzero(choices))
            choice_start = starts_of(choices)[choice_start]
            target, odds, paid = target[outcomes], odds[outcomes], paid[outcomes]
        reward, noise = np.zeros(len(starts) - 1), np.zeros(len(starts) - 1)
        if mdp.is_exact:
            work.spend(3 * len(odds))
            # Floats that were read as decimals may sum to a hair from 1.
            odds = odds / np.repeat(np.add.reduceat(odds, starts[:-1]), np.diff(starts))
            reward = np.add.reduceat(odds * paid, starts[:-1])
        else:
            arrays = map(for_kernel, (starts, odds, paid))
            if len(odds) > SMALL_TRANSITIONS:
                work.split(_expect_rewards.compiled, len(reward), len(odds), *arrays, reward, noise)
            else:
                reward = np.add.reduceat(odds * paid, starts[:-1])
                noise = _rounding(np.diff(starts)) * np.add.reduceat(odds * abs(paid), starts[:-1])
        return cls(
            choice_start=choice_start,
            outcome_start=starts,
            target=target,
            probability=odds,
            reward=reward,
            noise=noise,
            discount=mdp.discount if mdp.is_exact else float(mdp.discount),
            work=work,
        )

    @property
    def states(self) -> int:
        return len(self.choice_start) - 1

    @property
    def choices(self) -> int:
        return len(self.reward)

    @property
    def transitions(self) -> int:
        return len(self.target)

    @property
    def exact(self) -> bool:
        return bool(self.probability.dtype == object)

    @property
    def small(self) -> bool:
        return self.states <= SMALL_STATES and self.transitions <= SMALL_TRANSITIONS

    @cached_property
    def terminal(self) -> Array:
        return np.asarray(self.choice_start[1:] == self.choice_start[:-1])

    @property
    def decides(self) -> bool:
        """Whether some state has several choices."""
        return bool(self.choices > self.states - self.terminal.sum())

    @cached_property
    def owner(self) -> Array:
        """The state of each choice."""
        return self.each_choice(np.arange(self.states, dtype=np.int32))

    @cached_property
    def lengths(self) -> Array:
        return np.diff(self.outcome_start)

    @cached_property
    def rows(self) -> Rows:
        """Kernels never do arithmetic on fractions, so they are given rounded probabilities."""
        starts = for_kernel(self.choice_start), for_kernel(self.outcome_start)
        return *starts, for_kernel(self.target), for_kernel(np.asarray(self.probability, float))

    def each_choice(self, per_state: Array) -> Array:
        return np.repeat(per_state, np.diff(self.choice_start))

    def may_enter(self, states: Array) -> Array:
        """Which choices have an outcome in that mask of states."""
        return np.logical_or.reduceat(states[self.target], self.outcome_start[:-1])

    def first_of(self, choices: Array) -> Array:
        """The policy that takes each state's first choice in that mask."""
        policy = np.full(self.states, NONE, np.int32)
        listed = np.flatnonzero(choices)
        owners = self.owner[listed]
        leads = np.diff(owners, prepend=NONE) > 0
        policy[owners[leads]] = listed[leads]
        return policy

    def keeping(self, choices: Array) -> Equations:
        """Only the choices in that mask."""
        return self.rearranged(np.flatnonzero(choices), starts_of(choices)[self.choice_start])

    def rearranged(self, choices: Array, choice_start: Array) -> Equations:
        """The listed choices, dealt out to states afresh."""
        outcomes, starts = items_of(self.outcome_start, choices)
        return attrs.evolve(
            self,
            choice_start=choice_start,
            outcome_start=starts,
            target=self.target[outcomes],
            probability=self.probability[outcomes],
            reward=self.reward[choices],
            noise=self.noise[choices],
        )

    def mixed(self, weights: Array) -> Equations:
        """The Markov chain of a random policy: each state's choices become one."""
        used = weights > 0
        parts, weights = self.keeping(used), weights[used]
        firsts = parts.choice_start[:-1][~parts.terminal]
        counts = np.diff(parts.choice_start)[~parts.terminal]
        weights = weights / np.repeat(np.add.reduceat(weights, firsts), counts)
        noise = np.zeros(len(firsts))
        if not self.exact:
            noise = np.add.reduceat(weights * parts.noise, firsts)
            noise += _rounding(counts) * np.add.reduceat(weights * abs(parts.reward), firsts)
        return attrs.evolve(
            parts,
            choice_start=starts_of(~parts.terminal),
            outcome_start=np.append(parts.outcome_start[firsts], parts.transitions),
            probability=parts.probability * np.repeat(weights, parts.lengths),
            reward=np.add.reduceat(weights * parts.reward, firsts),
            noise=noise,
        )

    def paying(self, reward: float) -> Equations:
        """The same moves with that reward for each."""
        return attrs.evolve(self, reward=np.full(self.choices, float(reward)), noise=np.zeros(self.choices))

    def rounded(self) -> Equations:
        """Floats near an exact model's numbers, for a first guess."""
        reward = np.clip(self.reward, -LARGEST_REWARD, LARGEST_REWARD).astype(float)
        discount = 1.0 if self.discount == 1 else min(float(self.discount), 1 - 1e-12)
        return attrs.evolve(self, probability=self.rows[3], reward=reward, noise=UNIT * abs(reward), discount=discount)

    def appraise(self, values: Array) -> Appraisal:
        """Advantages, as r + γ Σ p (v′ − v) − (1 − γ) v.

        Exact probabilities sum to 1, so this is Q − v. In this form, their rounding is multiplied only by
        differences of values, which are far smaller than the values when the discount is near 1.
        """
        if self.exact or self.small:
            return self.appraise_in_numpy(values)
        advantage, slack = np.empty(self.choices), np.empty(self.choices)
        best, gain = np.empty(self.states, np.int32), np.empty(self.states)
        given = self.rows, self.reward, self.noise, self.discount, values
        tops = self.work.split(_appraise.compiled, self.states, self.transitions, *given, advantage, slack, best, gain)
        return Appraisal(values, advantage, slack, best, gain, max(tops))

    def appraise_in_numpy(self, values: Array) -> Appraisal:
        self.work.touched += self.transitions
        own, starts = values[self.owner], self.outcome_start[:-1]
        terms = self.probability * (values[self.target] - np.repeat(own, self.lengths))
        advantage = self.reward + self.discount * np.add.reduceat(terms, starts) - (1 - self.discount) * own
        gain = zeros(self.states, self.exact)
        gain[~self.terminal] = np.maximum.reduceat(advantage, self.choice_start[:-1][~self.terminal])
        best = self.first_of(~(advantage < gain[self.owner]))
        if self.exact:
            self.work.spend(3 * self.transitions)
            return Appraisal(values, advantage, zeros(self.choices, True), best, gain, gain.max())
        slack = self.noise + _rounding(self.lengths) * np.add.reduceat(abs(terms), starts)
        slack += _discount_rounding(self.discount) * abs(own) + UNDERFLOW
        return Appraisal(values, advantage, slack, best, gain, (advantage + slack).max(initial=-np.inf))


def _rounding(length: Any) -> Any:
    """The relative error of a sum of that many products, counting the rounding and rescaling of its inputs."""
    return (2.0 * length + 8) * UNIT


def _discount_rounding(discount: float) -> float:
    """The error in (1 − γ) v, as a share of v. The discount is off by half a unit at most, unless it is 1."""
    return 0.0 if discount == 1 else (0.51 + 5 * (1 - discount)) * UNIT


@gdl.kernel
def _expect_rewards(
    first: int, last: int, starts: Array, odds: Array, paid: Array, reward: Array, noise: Array
) -> None:
    for choice in range(np.uint64(first), np.uint64(last)):
        total = size = 0.0
        for outcome in range(starts[choice], starts[choice + 1]):
            term = odds[outcome] * paid[outcome]
            total += term
            size += abs(term)
        reward[choice] = total
        noise[choice] = _rounding(starts[choice + 1] - starts[choice]) * size


@gdl.kernel
def _appraise(
    first: int,
    last: int,
    rows: Rows,
    reward: Array,
    noise: Array,
    discount: float,
    values: Array,
    advantage: Array,
    slack: Array,
    best: Array,
    gain: Array,
) -> float:
    choice_start, starts, target, odds = rows
    ceiling, drift = -np.inf, _discount_rounding(discount)
    for state in range(first, last):
        own, top, leader = values[state], -np.inf, NONE
        own_doubt = drift * abs(own) + UNDERFLOW
        for choice in range(choice_start[state], choice_start[state + 1]):
            total = size = 0.0
            for outcome in range(starts[choice], starts[choice + 1]):
                term = odds[outcome] * (values[target[outcome]] - own)
                total += term
                size += abs(term)
            ahead = reward[choice] + discount * total - (1 - discount) * own
            doubt = noise[choice] + _rounding(starts[choice + 1] - starts[choice]) * size + own_doubt
            advantage[choice], slack[choice] = ahead, doubt
            ceiling = max(ceiling, ahead + doubt)
            if ahead > top or leader == NONE:
                top, leader = ahead, np.int64(choice)  # type: ignore[assignment]
        best[state], gain[state] = leader, 0.0 if leader == NONE else top
    return ceiling
