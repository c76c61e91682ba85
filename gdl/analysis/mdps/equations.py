"""Bellman's equations for a model, and how far some values are from solving them."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import attrs
import numpy as np

from gdl.analysis.mdps import arrays
from gdl.analysis.mdps.arrays import (
    NO_CHOICE,
    UNDERFLOW,
    UNIT,
    Array,
    Rows,
    for_kernel,
    indices,
    largest,
    picked,
    rounding,
    row_means,
    zeros,
)
from gdl.analysis.mdps.lotteries import Lotteries
from gdl.analysis.mdps.work import Work
from gdl.jit.kernels import kernel
from gdl.model.arrays import items_of, starts_of
from gdl.model.mdp import Mdp

SMALL_STATES = 500
LARGEST_REWARD = 1e250


@attrs.frozen(eq=False)
class Appraisal:
    """One application of Bellman's operator T to `values`: (Tv)(s) = max over a of Q(s, a)."""

    values: Array
    """v, for each state."""
    advantage: Array
    """Q(s, a) − v(s), for each choice."""
    slack: Array
    """The most by which each advantage differs from the one in the exact model."""
    best: Array
    """Each state's first choice of greatest advantage."""
    improvement: Array
    """That advantage, Tv − v."""
    ceiling: float
    """No advantage in the exact model is greater."""

    @cached_property
    def residual(self) -> float:
        """The span of Tv − v."""
        return float(self.improvement.max() - self.improvement.min())

    @cached_property
    def floor(self) -> float:
        """The residual that rounding alone can explain."""
        return 4 * UNIT * largest(self.values) + largest(picked(self.slack, self.best))


@attrs.frozen(eq=False, kw_only=True)
class Equations:
    """V(s) = max over the choices c of s of reward[c] + discount · Σ probability · V(target); 0 with no choices.

    Here a *policy* is an array with a choice for each state, and `NO_CHOICE` where it has none.
    """

    choice_start: Array = attrs.field(converter=indices)
    """The choices of state `s` are `choice_start[s]` up to `choice_start[s + 1]`."""
    branch_start: Array = attrs.field(converter=indices)
    """The branches of choice `c` are `branch_start[c]` up to `branch_start[c + 1]`."""
    target: Array = attrs.field(converter=indices)
    """For each branch, a state, or `states + k` for shared lottery `k`."""
    probability: Array
    """For each branch."""
    reward: Array
    """For each choice, the expected reward on the whole way to the next state."""
    noise: Array
    """The most by which each expected reward differs from the exact model's."""
    discount: Any
    """A float, or a `Fraction` if the equations are exact."""
    shared: Lotteries | None = None
    """None if every target is a state. Its `start`, `target` and `probability` are the lotteries' rows, and its
    `means(values)` extends the states' values to all targets; `paths(values)` sums them over all ways instead."""
    work: Work
    """Threads and progress."""

    @classmethod
    def of(cls, mdp: Mdp, work: Work | None = None) -> Equations:
        """The equations of a model. They share its arrays."""
        work, choices = work or Work(), len(mdp.choice_label)
        starts, target, probability = mdp.branch_start, mdp.branch_target, mdp.branch_probability
        if mdp.is_exact:
            # Floats that were read as decimals may sum to a hair from 1.
            probability = probability / np.repeat(np.add.reduceat(probability, starts[:-1]), np.diff(starts))
        reward, noise = _row_rewards(starts, probability, mdp.branch_reward, work)
        end, shared = starts[choices], None
        if mdp.shared_lotteries:
            shared = Lotteries(
                states=len(mdp.states), start=starts[choices:] - end, target=target[end:], probability=probability[end:]
            )
            later = shared.totals(reward[choices:])
            if not mdp.is_exact:
                noise += rounding(np.diff(starts)) * row_means(starts, target, probability, abs(later))
                noise += 1.001 * row_means(starts, target, probability, shared.totals(noise[choices:]))
            reward = reward + row_means(starts, target, probability, later)
        return cls(
            choice_start=mdp.choice_start,
            branch_start=starts[: choices + 1],
            target=target[:end],
            probability=probability[:end],
            reward=reward[:choices],
            noise=noise[:choices],
            discount=mdp.discount if mdp.is_exact else float(mdp.discount),
            shared=shared,
            work=work,
        )

    @property
    def states(self) -> int:
        """How many there are."""
        return len(self.choice_start) - 1

    @property
    def choices(self) -> int:
        """How many there are."""
        return len(self.reward)

    @property
    def transitions(self) -> int:
        """How many branches are stored, those of shared lotteries included."""
        return len(self.target) + (len(self.shared.target) if self.shared else 0)

    @property
    def exact(self) -> bool:
        """Whether the numbers are fractions."""
        return bool(self.probability.dtype == object)

    @property
    def small(self) -> bool:
        """Whether NumPy alone solves them before Numba could be imported."""
        return self.states <= SMALL_STATES and self.transitions <= arrays.SMALL_TRANSITIONS

    @cached_property
    def terminal(self) -> Array:
        """Which states have no choice."""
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
        """The number of each choice's branches."""
        return np.diff(self.branch_start)

    @cached_property
    def rows(self) -> Rows:
        """For kernels: `choice_start`, `branch_start` and `target`, unsigned, and `probability` in floats."""
        starts = for_kernel(self.choice_start), for_kernel(self.branch_start)
        return *starts, for_kernel(self.target), for_kernel(np.asarray(self.probability, float))

    def each_choice(self, per_state: Array) -> Array:
        """Each state's entry, repeated for each of its choices."""
        return np.repeat(per_state, np.diff(self.choice_start))

    def may_enter(self, states: Array) -> Array:
        """Which choices may lead to a state in that mask."""
        entered = self.shared.paths(states) > 0 if self.shared else states
        return np.logical_or.reduceat(entered[self.target], self.branch_start[:-1])

    def expected(self, values: Array) -> Array:
        """For each choice, the expected value of the next state."""
        self.work.touched += self.transitions
        return row_means(self.branch_start, self.target, self.probability, self._at_targets(values))

    def _at_targets(self, values: Array) -> Array:
        return self.shared.means(values) if self.shared else values

    def first_of(self, choices: Array) -> Array:
        """The policy that takes each state's first choice in that mask."""
        policy = np.full(self.states, NO_CHOICE, np.int32)
        listed = np.flatnonzero(choices)
        owners = self.owner[listed]
        leads = np.diff(owners, prepend=NO_CHOICE) > 0
        policy[owners[leads]] = listed[leads]
        return policy

    def keeping(self, choices: Array) -> Equations:
        """Only the choices in that mask."""
        return self.rearranged(np.flatnonzero(choices), starts_of(choices)[self.choice_start])

    def rearranged(self, choices: Array, choice_start: Array) -> Equations:
        """The listed choices, dealt out to states afresh."""
        branches = items_of(self.branch_start, choices)
        return attrs.evolve(
            self,
            choice_start=choice_start,
            branch_start=starts_of(self.branch_start[choices + 1] - self.branch_start[choices]),
            target=self.target[branches],
            probability=self.probability[branches],
            reward=self.reward[choices],
            noise=self.noise[choices],
        )

    def merged(self, choices: Array, number: Array, states: int) -> Equations:
        """The listed choices among that many states, of which `number` says which one each of today's becomes."""
        node = np.append(number, states + np.arange(len(self.shared or ())))
        shared = attrs.evolve(self.shared, states=states, target=node[self.shared.target]) if self.shared else None
        owner = number[self.owner[choices]]
        kept = self.rearranged(
            choices[np.argsort(owner, kind="stable")], starts_of(np.bincount(owner, minlength=states))
        )
        return attrs.evolve(kept, target=node[kept.target], shared=shared)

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
            noise += rounding(counts) * np.add.reduceat(weights * abs(parts.reward), firsts)
        return attrs.evolve(
            parts,
            choice_start=starts_of(~parts.terminal),
            branch_start=np.append(parts.branch_start[firsts], len(parts.target)),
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
        rough = attrs.evolve(self, probability=self.rows[3], shared=self.shared.rounded() if self.shared else None)
        return attrs.evolve(rough, reward=reward, noise=UNIT * abs(reward), discount=discount)

    def with_lotteries_as_states(self) -> Equations:
        """Each shared lottery as a further state, with one further choice that pays nothing.

        The same moves are possible, and at discount 1 the values are the same.
        """
        if not (shared := self.shared):
            return self
        return attrs.evolve(
            self,
            choice_start=np.append(self.choice_start, self.choices + 1 + np.arange(len(shared))),
            branch_start=np.append(self.branch_start, len(self.target) + shared.start[1:]),
            target=np.append(self.target, shared.target),
            probability=np.append(self.probability, shared.probability),
            reward=np.append(self.reward, zeros(len(shared), self.exact)),
            noise=np.append(self.noise, np.zeros(len(shared))),
            shared=None,
        )

    def appraise(self, values: Array, *, compiled: bool = True) -> Appraisal:
        """Advantages, as r + γ Σ p (v′ − v) − (1 − γ) v. Unless `compiled`, NumPy does it at any size.

        Exact probabilities sum to 1, so this is Q − v. In this form, their rounding is multiplied only by
        differences of values, which are far smaller than the values when the discount is near 1.
        """
        at_targets, noise = self._at_targets(values), self.noise
        if self.shared and not self.exact:
            noise = noise + row_means(self.branch_start, self.target, self.probability, self.shared.errors(at_targets))
        # With shared lotteries no other step needs a kernel, however many the states.
        brief = self.small or (self.shared and self.transitions <= arrays.SMALL_TRANSITIONS)
        if self.exact or brief or not compiled:
            return self._appraise_in_numpy(values, at_targets, noise)
        advantage, slack = np.empty(self.choices), np.empty(self.choices)
        best, improvement = np.empty(self.states, np.int32), np.empty(self.states)
        given, found = (self.rows, self.reward, noise, self.discount, at_targets), (advantage, slack, best, improvement)
        ceilings = self.work.split(_appraise.compiled, self.states, self.transitions, *given, *found)
        return Appraisal(values, *found, max(ceilings))

    def _appraise_in_numpy(self, values: Array, at_targets: Array, noise: Array) -> Appraisal:
        self.work.touched += self.transitions
        own, starts = values[self.owner], self.branch_start[:-1]
        terms = self.probability * (at_targets[self.target] - np.repeat(own, self.lengths))
        advantage = self.reward + self.discount * np.add.reduceat(terms, starts) - (1 - self.discount) * own
        improvement = self.greatest(advantage)
        best = self.first_of(~(advantage < improvement[self.owner]))
        if self.exact:
            self.work.spend(3 * self.transitions)
            return Appraisal(values, advantage, zeros(self.choices, True), best, improvement, improvement.max())
        slack = noise + rounding(self.lengths) * np.add.reduceat(abs(terms), starts)
        slack += _discount_rounding(self.discount) * abs(own) + UNDERFLOW
        return Appraisal(values, advantage, slack, best, improvement, (advantage + slack).max(initial=-np.inf))

    def best_paid(self) -> Array:
        """The policy that takes each state's first choice of greatest reward."""
        if self.exact or self.transitions <= arrays.SMALL_TRANSITIONS:
            return self.first_of(self.reward == self.each_choice(self.greatest(self.reward)))
        return _first_greatest.compiled(self.rows[0], self.reward)

    def greatest(self, per_choice: Array) -> Array:
        """For each state, the greatest entry of its choices; 0 if it has none."""
        found = zeros(self.states, self.exact)
        found[~self.terminal] = np.maximum.reduceat(per_choice, self.choice_start[:-1][~self.terminal])
        return found


def _row_rewards(starts: Array, probability: Array, paid: Array, work: Work) -> tuple[Array, Array]:
    """The expected reward of each row's own branches, and the most by which it is off."""
    reward, noise = np.zeros(len(starts) - 1), np.zeros(len(starts) - 1)
    if paid.dtype == object:
        return np.add.reduceat(probability * paid, starts[:-1]), noise
    if len(paid) > arrays.SMALL_TRANSITIONS:
        given = map(for_kernel, (starts, probability, paid))
        work.split(_expect_rewards.compiled, len(reward), len(paid), *given, reward, noise)
        return reward, noise
    terms = probability * paid
    return np.add.reduceat(terms, starts[:-1]), rounding(np.diff(starts)) * np.add.reduceat(abs(terms), starts[:-1])


def _discount_rounding(discount: float) -> float:
    """The error in (1 − γ) v, as a share of v. The discount is off by half a unit at most, unless it is 1."""
    return 0.0 if discount == 1 else (0.51 + 5 * (1 - discount)) * UNIT


@kernel
def _expect_rewards(
    first: int, last: int, starts: Array, probability: Array, paid: Array, reward: Array, noise: Array
) -> None:
    for choice in range(np.uint64(first), np.uint64(last)):
        total = size = 0.0
        for branch in range(starts[choice], starts[choice + 1]):
            term = probability[branch] * paid[branch]
            total += term
            size += abs(term)
        reward[choice] = total
        noise[choice] = rounding(starts[choice + 1] - starts[choice]) * size


@kernel
def _first_greatest(starts: Array, numbers: Array) -> Array:
    leaders = np.full(len(starts) - 1, NO_CHOICE, np.int32)
    for row in range(len(leaders)):
        top = -np.inf
        for item in range(starts[row], starts[row + 1]):
            if numbers[item] > top:
                top, leaders[row] = numbers[item], item
    return leaders


@kernel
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
    improvement: Array,
) -> float:
    choice_start, starts, target, probability = rows
    ceiling, drift = -np.inf, _discount_rounding(discount)
    for state in range(first, last):
        own, top, leader = values[state], -np.inf, NO_CHOICE
        own_doubt = drift * abs(own) + UNDERFLOW
        for choice in range(choice_start[state], choice_start[state + 1]):
            total = size = 0.0
            for branch in range(starts[choice], starts[choice + 1]):
                term = probability[branch] * (values[target[branch]] - own)
                total += term
                size += abs(term)
            ahead = reward[choice] + discount * total - (1 - discount) * own
            doubt = noise[choice] + rounding(starts[choice + 1] - starts[choice]) * size + own_doubt
            advantage[choice], slack[choice] = ahead, doubt
            ceiling = max(ceiling, ahead + doubt)
            if ahead > top or leader == NO_CHOICE:
                top, leader = ahead, np.int64(choice)  # type: ignore[assignment]
        best[state], improvement[state] = leader, 0.0 if leader == NO_CHOICE else top
    return ceiling
