"""What is asked of an MDP, and the answer."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from gdl.analysis.mdps.arrays import UNIT, Array, finite, largest, marked, zeros
from gdl.analysis.mdps.equations import LARGEST_REWARD, Equations
from gdl.analysis.mdps.methods import Method
from gdl.analysis.mdps.problems import TOO_LARGE, UNDEFINED_TOTAL
from gdl.analysis.mdps.work import Work
from gdl.analysis.policies import read_policy
from gdl.diagnostics import GdlError
from gdl.model.mdp import Mdp

TOLERANCE = 1e-8


@attrs.frozen(kw_only=True, eq=False)
class Task:
    """The optimum of a model, or the value of a policy in any form that `read_policy` takes."""

    mdp: Mdp
    policy: Any = None
    tolerance: float = TOLERANCE
    method: Method = attrs.Factory(Method)
    work: Work = attrs.Factory(Work)
    watch: Callable[[Callable[[], Array], Any], None] | None = None

    @cached_property
    def weights(self) -> Array | None:
        return None if self.policy is None else read_policy(self.mdp, self.policy)

    def equations(self) -> tuple[Equations, Equations]:
        """The model's own, and those to solve."""
        own = Equations.of(self.mdp, self.work)
        if not own.exact and not largest(own.noise) < LARGEST_REWARD * UNIT:
            message = "the rewards are so large that their sums may overflow"
            raise TOO_LARGE.error(self.mdp.span, message, "scale them down, or use --exact")
        return own, own if self.weights is None else own.mixed(self.weights)

    def in_fractions(self, allowance: float = math.inf) -> Task:
        try:
            exact = self.mdp.exact()
        except GdlError:  # it has irrational numbers, so their decimals must do
            exact = attrs.evolve(self.mdp, build_exact=None).exact()
        return Task(mdp=exact, policy=self.policy, method=self.method, work=Work(allowance=allowance))

    def start_size(self, values: Array) -> float:
        """The start value, of which the tolerance is a share; the largest finite value if it is infinite."""
        start = float(self.mdp.start_probability @ values[self.mdp.start_state])
        return start if math.isfinite(start) else largest(finite(values))

    def allowed(self, values: Array, bound: float) -> float:
        """The most error that meets the tolerance: its share of the largest value, or reward if all may be 0."""
        size = largest(finite(values))
        if size <= bound < math.inf:
            size = largest(self.mdp.branch_reward) or 1
        return self.tolerance * size


@attrs.frozen(eq=False)
class Stages:
    """The solution at each of the H stages before a horizon, for S states."""

    values: Array
    """[H, S]."""
    choices: Array
    """[H, S]: the optimal choice, or `NO_CHOICE`. For a given policy they say nothing."""
    reachable: list[Array]
    """The states that can be reached by each stage. The model may not hold enough to value any others."""


@attrs.frozen(kw_only=True, eq=False)
class Solution:
    """Values with a proven bound: the optimum's or a given policy's. With a horizon, they are stage 0's."""

    mdp: Mdp
    """The model."""
    values: Array
    """For each state. At discount 1 some may be infinite. Under `average` they are the gains."""
    q_values: Array
    """For each choice. Under `average`, the expected gain of the next state."""
    bias: Array | None = None
    """Under `average`, each state's total reward beyond the gain under `policy`; None if floats cannot find it."""
    q_bias: Array | None = None
    """The same for each choice: its reward, less its entry of `q_values`, plus the bias of the next state."""
    choices: Array
    """For each state an optimal choice, or `NO_CHOICE`. For a given policy they say nothing."""
    optimal: Array
    """Which choices are not proved worse than the best. For a given policy it says nothing."""
    error_bound: Any
    """No value is further than this from the true one, nor from what `policy` earns. It is 0 in fractions."""
    error_bounds: Array | None = None
    """A bound for each state's value and Q-values, where `error_bound` is too coarse for the start value."""
    meets_tolerance: bool = True
    """Whether `error_bound` is within the tolerance's share of the largest value."""
    given: Array | None = None
    """The policy that was valued, if one was."""
    stages: Stages | None = None
    """Every stage, if there is a horizon."""

    @cached_property
    def policy(self) -> Array:
        """A probability for each choice."""
        if self.given is not None:
            return self.given
        taken = marked(len(self.q_values), self.choices)
        return zeros(len(taken), exact=True) + taken.astype(int) if self.mdp.is_exact else taken.astype(float)

    @property
    def start_value(self) -> Any:
        """The expected value of the first state."""
        return start_value(self.mdp, self.values)


def start_value(mdp: Mdp, values: Array) -> Any:
    """The mean of a number for each state under the start's distribution. A gamble between ±∞ is an error."""
    shares = mdp.start_probability * values[mdp.start_state]
    if math.inf in shares and -math.inf in shares:
        raise undefined(mdp, mdp.start_state[:0], breaks_even=False)
    return sum(shares) if mdp.is_exact else math.fsum(shares)


def undefined(mdp: Mdp, states: Array, breaks_even: bool) -> GdlError:
    names = [f"`{mdp.states[state]}`" for state in states[:6].tolist()]
    where = ", ".join(names + ["…"] * (len(states) > 6)) or "the start"
    if breaks_even:
        cause = f"the loop through {where} has gains and losses that cancel on average, so their sum never settles"
    else:
        cause = f"from {where}, chance may lead both to endless gains and to endless losses"
    span = mdp.place(states[0]) if names else mdp.span
    return UNDEFINED_TOTAL.error(
        span, f"the total reward is undefined: {cause}", "set a discount below 1, or a horizon"
    )


def covering_q(own: Equations, errors: Array, solution: Solution, slack: Array) -> Array:
    """From the errors of the values to `Solution.error_bounds`. A Q-value's own last digits are not counted."""
    cancelled = np.where(slack > 1e-12 * abs(solution.q_values), slack, 0)
    errors = np.maximum(errors, own.greatest(own.expected(errors) + cancelled))
    errors = 1.001 * errors + 6 * UNIT * abs(finite(solution.values))
    return np.asarray(np.minimum(errors, solution.error_bound))
