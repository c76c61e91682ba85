"""The long-run average: each state's gain with a proven bound, a policy that earns it, and that policy's bias."""

from __future__ import annotations

import math
from contextlib import suppress

import attrs
import numpy as np

from gdl.analysis.mdps import solve
from gdl.analysis.mdps.arrays import NO_CHOICE, UNDERFLOW, UNIT, Array, largest, marked, picked
from gdl.analysis.mdps.bounds import written
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.gains import Gains, best_gains
from gdl.analysis.mdps.laurent import exact_average
from gdl.analysis.mdps.problems import TOO_LARGE
from gdl.analysis.mdps.relative import Accuracy, Relative, gain_radius, relative_values
from gdl.analysis.mdps.solution import Solution, Task
from gdl.analysis.mdps.work import TooCostlyError

CLOSE = 1e-5
"""In a small model, choices whose biases differ by less than this share of the rewards are compared in fractions."""
RARE = 1e-7
"""A small model with a probability below this is solved in fractions too, since rounding may add up in its bias."""


@attrs.frozen(eq=False)
class _Answer:
    """For some equations."""

    policy: Array
    gain: Array
    bias: Array | None
    optimal: Array
    radius: float = 0
    advantage: Array | None = None
    """r + Ph − h under the bias h, if the search has left it."""
    is_delicate: bool = False
    """Whether some other choice is nearly as good as the policy's, or some move is very rare."""


def solve_average(task: Task) -> Solution:
    own, posed = task.equations()
    with np.errstate(all="ignore"):
        answer = _exactly(task, posed) if own.exact else _finished(task, posed, _in_floats(task, posed))
        gain, bias = answer.gain, answer.bias
        is_constant = gain.min() == gain.max()
        q_values = own.each_choice(gain) if is_constant else own.expected(gain)
        rounding = (
            0
            if is_constant or own.exact
            else 2 * largest(own.paying(0).appraise(gain).slack + UNIT * abs(q_values) * own.lengths)
        )
        return Solution(
            mdp=task.mdp,
            values=gain,
            q_values=q_values,
            bias=bias,
            q_bias=_q_bias(own, answer, q_values),
            choices=answer.policy,
            optimal=answer.optimal if posed is own else np.ones(own.choices, bool),
            error_bound=0 if own.exact else written(answer.radius + rounding, gain),
        )


def _q_bias(own: Equations, answer: _Answer, q_values: Array) -> Array | None:
    if answer.bias is None:
        return None
    if answer.advantage is not None and len(answer.advantage) == own.choices:
        return np.asarray(own.each_choice(answer.bias - answer.gain) + answer.advantage)
    return np.asarray(own.reward + own.expected(answer.bias) - q_values)


def with_best_gain(task: Task, solution: Solution) -> Solution:
    """At discount 1, where the total is infinite, take the policy of best gain among those that earn that total."""
    infinite = abs(solution.values) == math.inf
    own = Equations.of(task.mdp, task.work)
    allowed = marked(own.choices, solution.choices) | (own.each_choice(infinite) & solution.optimal)
    if not (eq := own.keeping(allowed)).decides:
        return solution
    with np.errstate(all="ignore"):
        answer = (_exactly if eq.exact else _in_floats)(task, eq)
    if not (answer.gain[solution.values == math.inf] > answer.radius).all():
        return solution  # the new policy is not proven to gain, so it may lose the infinite total
    return attrs.evolve(solution, choices=_among(allowed, answer.policy))


def _among(kept: Array, policy: Array) -> Array:
    """From a policy over the choices in a mask to the same over all."""
    return np.asarray(np.append(np.flatnonzero(kept), NO_CHOICE)[policy])


def _exactly(task: Task, eq: Equations, policy: Array | None = None) -> _Answer:
    if policy is None:
        rough = attrs.evolve(task, tolerance=math.inf)
        policy = _in_floats(rough, eq.rounded()).policy if eq.decides else eq.best_paid()
    found = exact_average(eq, policy)
    return _Answer(found.policy, found.gain, found.bias, found.optimal)


def _finished(task: Task, eq: Equations, answer: _Answer) -> _Answer:
    """Settle in fractions what floats have left open, if that is quick."""
    missed = answer.bias is None or answer.radius > task.allowed(answer.gain, answer.radius)
    allowance = solve.FOR_TOLERANCE if missed else solve.FOR_TIES if answer.is_delicate else 0
    if allowance and eq.transitions <= solve.FINISHABLE and (missed or solve.has_exact_meaning(task.mdp)):
        with suppress(TooCostlyError):
            precise = task.in_fractions(allowance)
            exact = _exactly(precise, precise.equations()[1], answer.policy)
            try:
                gain, bias = exact.gain.astype(float), np.asarray(exact.bias).astype(float)
            except OverflowError:
                raise TOO_LARGE.error(task.mdp.span, "the bias is too large for floats", "use --exact") from None
            # Floats that were computed may stand for other fractions, so only their own proof holds.
            radius = 0 if solve.has_exact_meaning(task.mdp) else answer.radius + largest(gain - answer.gain)
            return attrs.evolve(exact, gain=gain, bias=bias, radius=radius)
    return answer


def _in_floats(task: Task, eq: Equations) -> _Answer:
    """The gain, then the best choices by the relative values h, then among those a policy with the least P* h.

    That policy's bias is h − P* h.
    """
    if not eq.choices:
        return _Answer(eq.best_paid(), np.zeros(eq.states), np.zeros(eq.states), np.zeros(0, bool))
    accuracy = Accuracy(share=0 if eq.small else min(task.tolerance, 1e-6))
    gains = best_gains(eq, task, accuracy)
    accuracy = Accuracy(absolute=accuracy.of(gains.values))
    conserving, relative = _relative(task, eq, gains, accuracy)
    tied = conserving.copy()
    tied[conserving] = relative.tied()

    rest = eq.keeping(tied)
    reward = rest.each_choice(-relative.values)
    rest = attrs.evolve(rest, reward=reward, noise=UNIT * abs(reward))
    shift = best_gains(rest, task, accuracy, proven=False)
    if rest.decides:
        kept, further = _relative(task, rest, shift, accuracy)
        policy = _among(tied, _among(kept, further.equations.first_of(further.tied())))
    else:
        policy = eq.first_of(tied)

    size = largest(relative.values) or math.inf  # with nothing to average, nothing can be off
    is_known = relative.is_settled and shift.radius <= 1e-6 * max(size, largest(gains.values))
    radius = _radius(task, eq, gains, policy, accuracy)
    is_known &= radius <= 1e-6 * largest(eq.reward) + 1e6 * UNDERFLOW
    return _Answer(
        policy=policy,
        gain=gains.values,
        bias=relative.values + shift.values if is_known else None,
        optimal=tied,
        radius=radius,
        advantage=relative.seen.advantage if gains.relative and shift.is_constant else None,
        is_delicate=eq.small and (_is_close(relative) or eq.probability.min() < RARE),
    )


def _relative(task: Task, eq: Equations, gains: Gains, accuracy: Accuracy) -> tuple[Array, Relative]:
    """The choices that keep the gain, and the relative values among them."""
    conserving = gains.conserving(eq)
    if gains.relative:
        return conserving, gains.relative
    kept = eq if conserving.all() else eq.keeping(conserving)
    kept = attrs.evolve(kept, reward=kept.reward - kept.each_choice(gains.values), noise=kept.noise + gains.radius)
    attainable = accuracy if eq.small else Accuracy(absolute=max(accuracy.absolute, 16 * gains.radius))
    return conserving, relative_values(kept, task.method, attainable, gain=0)


def _radius(task: Task, eq: Equations, gains: Gains, policy: Array, accuracy: Accuracy) -> float:
    """How far the gains can be both from the best, and from what the policy earns."""
    if not eq.decides or (gains.relative and np.array_equal(policy, gains.relative.seen.best)):
        return gains.radius
    if gains.relative:
        return gain_radius(gains.relative, task.method, task.tolerance * largest(gains.values), policy)
    earned = best_gains(eq.keeping(marked(eq.choices, policy)), task, accuracy)
    return max(gains.radius, float((gains.values - earned.values).max()) + earned.radius)


def _is_close(relative: Relative) -> bool:
    eq, seen = relative.equations, relative.seen
    margin = CLOSE * largest(picked(eq.reward, seen.best))
    return bool((seen.advantage >= eq.each_choice(seen.improvement) - margin).sum() > (~eq.terminal).sum())
