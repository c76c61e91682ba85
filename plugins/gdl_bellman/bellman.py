"""The learner `bellman`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from typing import Any, ClassVar

import attrs
import numpy as np

import gdl
from gdl import analysis
from gdl_bellman.arrays import NO_CHOICE, Array
from gdl_bellman.comparing import beside_optimum, policies_in
from gdl_bellman.methods import Fastest, PolicyIteration, ValueIteration
from gdl_bellman.problems import TOLERANCE_MISSED


@attrs.frozen
class Bellman(gdl.Learner):
    """Solve an MDP, or value its policies, with a proven bound on the error.

    V*(s) = max over a of Q*(s, a), where Q*(s, a) = Σ p(s′ | s, a) · (r + γ V*(s′)).
    Under `average`, a value is the long-run reward a step.
    """

    accepts = gdl.Mdp
    criteria = (*gdl.Learner.criteria, "final", "average")
    amounts = ("bias", "q_bias")
    titles: ClassVar = {"residual": "Bellman residual"}
    source = "Puterman, Markov Decision Processes (1994)"
    by_default = True
    exact = True

    policy: Any = gdl.option(None, "Policies to value in place of the optimum: NAME or NAME,NAME,…")
    tolerance: float = gdl.option(1e-8, "The error bound to reach, as a share of the start value", above=0)
    method: str = gdl.option("auto", "How to solve", words=("auto", "value-iteration", "policy-iteration"))
    sweeps: int = gdl.option(1_000_000, "The most sweeps that `value-iteration` makes", low=1)

    def check(self, model: gdl.Mdp) -> Iterator[gdl.Diagnostic]:
        return analysis.horizon_refusals(model)

    def run(self, model: gdl.Mdp, context: gdl.Context) -> gdl.Result:
        work = analysis.Work(context, context.progress)
        if self.policy is None:
            result = self._value(model, None, work)
        else:
            policies = policies_in(model, self.policy)
            valued = {name: self._value(model, policy, work) for name, policy in policies.items()}
            result = beside_optimum(
                model,
                valued,
                lambda: analysis.optimal_values(model, tolerance=self.tolerance, method=Fastest(), work=work),
            )
        return attrs.evolve(result, notes=[*result.notes, *self._notes(model, result)])

    def _value(self, mdp: gdl.Mdp, policy: Any, work: analysis.Work) -> gdl.Result:
        """Of a policy, or with None of the optimum."""
        course = _Course(mdp, "sweeps" if self.method == "value-iteration" else "rounds")
        how: dict[str, Any] = {
            "tolerance": self.tolerance,
            "method": Fastest() if mdp.objective.average else self._method(),
            "work": work,
            "watch": course.record,
        }
        solution = analysis.optimal_values(mdp, **how) if policy is None else analysis.policy_values(mdp, policy, **how)
        warnings = () if solution.meets_tolerance else (self._missed(solution.error_bound, course.made),)
        return attrs.evolve(_result(solution), curves=course.curves(), warnings=warnings)

    def _method(self) -> analysis.Method:
        if self.method == "value-iteration":
            return ValueIteration(iter(range(self.sweeps)), self.tolerance)
        return PolicyIteration() if self.method == "policy-iteration" else Fastest()

    def _notes(self, mdp: gdl.Mdp, result: gdl.Result) -> Iterator[str]:
        if mdp.objective.is_finite:
            yield "The first table is stage 0's."
            if self.method != "auto":
                yield "With a horizon, the method is always backward induction."
        elif mdp.objective.average:
            if "bias" not in result.extra:
                yield "The bias is left out, since floating point cannot find it. --exact can."
            if self.method != "auto":
                yield "Under `average`, the method is always `auto`."
        elif mdp.objective.is_total and result.values is not None:
            yield from _on_infinities(mdp, result.values.array)

    def _missed(self, bound: float, steps: int) -> gdl.Diagnostic:
        if self.method == "value-iteration" and steps >= self.sweeps:
            cause, fix = f"after {self.sweeps:,} sweeps", "raise `-o sweeps`, or leave out `-o method`"
        else:
            cause, fix = "in floating point", "use --exact, or accept that bound with a larger `-o tolerance`"
        shown = float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(bound))
        message = f"the relative tolerance {self.tolerance:g} is not met {cause}: the bound that holds is {shown:.2g}"
        return TOLERANCE_MISSED.at(None, message, fix)


def _on_infinities(mdp: gdl.Mdp, values: Array) -> Iterator[str]:
    objective = mdp.objective
    for infinite, verb in (math.inf, "gain"), (-math.inf, "lose"):
        if (found := values == infinite).any():
            name = mdp.states[int(found.argmax())]
            worth = f"{'costs' if objective.minimize else 'is worth'} {objective.shown(infinite)}"
            yield f"From `{name}`, play may go on for ever and {verb} without limit, so it {worth}."
    if (abs(values) == math.inf).any():
        yield f"For the long-run {objective.amount_noun} a step, write `average` in place of the discount."


def _result(solution: analysis.Solution) -> gdl.Result:
    mdp, stages, errors = solution.mdp, solution.stages, solution.error_bounds
    points = stages.reachable[0] if stages else None
    return gdl.Result(
        policy=gdl.ByChoice(mdp, solution.policy, points),
        start_value=[solution.start_value],
        values=gdl.ByPoint(mdp, solution.values, points),
        q_values=gdl.ByChoice(mdp, solution.q_values, points),
        optimal_actions=gdl.ActionSets(mdp, solution.optimal, points) if solution.given is None else None,
        error_bound=solution.error_bound,
        error_bounds=None if errors is None else gdl.ByPoint(mdp, errors, points),
        extra=_by_stage(mdp, stages, solution.given) if stages else _biases(solution),
    )


def _biases(solution: analysis.Solution) -> dict[str, Any]:
    if solution.bias is None or solution.q_bias is None:
        return {}
    return {
        "bias": gdl.ByPoint(solution.mdp, solution.bias, title="bias", column="bias"),
        "q_bias": gdl.ByChoice(solution.mdp, solution.q_bias, title="action biases"),
    }


def _by_stage(mdp: gdl.Mdp, stages: analysis.Stages, given: Array | None) -> dict[str, gdl.ByStage]:
    policies, values = [], []
    for choices, stage_values, states in zip(stages.choices, stages.values, stages.reachable, strict=False):
        policies.append(gdl.ByChoice(mdp, _taking(mdp, choices) if given is None else given, states))
        values.append(gdl.ByPoint(mdp, stage_values, states))
    return {"policy_by_stage": gdl.ByStage("policy", policies), "values_by_stage": gdl.ByStage("values", values)}


def _taking(mdp: gdl.Mdp, choices: Array) -> Array:
    """A probability for each choice. There is one such array for every stage, so floats are single."""
    taken = np.zeros(len(mdp.choice_label), np.int8)
    taken[choices[choices != NO_CHOICE]] = 1
    return taken.astype(object) * Fraction(1) if mdp.is_exact else taken.astype(np.float32)


@attrs.define
class _Course:
    """The sweeps of a named method: each of the first hundred, then about a hundred a decade, and the last."""

    mdp: gdl.Mdp
    axis: str
    rows: list[tuple[int, Any, Any]] = attrs.Factory(list)
    made: int = 0
    latest: tuple[Callable[[], Array], Any] | None = None

    def record(self, values: Callable[[], Array], residual: Any) -> None:
        self.made, self.latest = self.made + 1, (values, residual)
        if self.made <= 100 or self.made >= 1.025 * self.rows[-1][0]:
            self._keep()

    def _keep(self) -> None:
        if self.latest:
            values, residual = self.latest
            self.rows.append((self.made, analysis.start_value(self.mdp, values()), residual))
        self.latest = None

    def curves(self) -> dict[str, dict[str, list[Any]]]:
        self._keep()
        if not self.rows:
            return {}
        steps, starts, residuals = map(list, zip(*self.rows, strict=True))
        return {"start_value": {self.axis: steps, "mean": starts}, "residual": {self.axis: steps, "mean": residuals}}
