"""The learner `bellman`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from decimal import ROUND_CEILING, Context
from itertools import combinations
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_bellman import horizon
from gdl_bellman.arrays import Array
from gdl_bellman.horizon import Staged
from gdl_bellman.policies import Policy, answer, optimum, policies_in, weights_of
from gdl_bellman.problems import TOLERANCE_MISSED, UNDEFINED_TOTAL
from gdl_bellman.solve import Solution, Task, start_value
from gdl_bellman.work import Work


@attrs.frozen
class Bellman(gdl.Learner):
    """Solve an MDP, or value its policies, with a proven bound on the error.

    V*(s) = max over a of Q*(s, a), where Q*(s, a) = Σ p(s′ | s, a) · (r + γ V*(s′)).
    """

    accepts = gdl.Mdp
    source = "Puterman, Markov Decision Processes (1994)"
    by_default = True
    exact = True

    policy: Any = gdl.option(None, "Policies to value in place of the optimum: NAME or NAME,NAME,…")
    tolerance: float = gdl.option(1e-6, "The error bound to reach", above=0)
    method: str = gdl.option("auto", "How to solve", words=("auto", "value-iteration", "policy-iteration"))
    sweeps: int = gdl.option(1_000_000, "The most sweeps that `value-iteration` makes", low=1)

    def check(self, model: gdl.Mdp) -> Iterator[gdl.Diagnostic]:
        return horizon.refusals(model)

    def run(self, model: gdl.Mdp, context: gdl.Context) -> gdl.Result:
        task = Task(mdp=model, work=Work(context.jobs, context.progress), tolerance=self.tolerance)
        policies = [] if self.policy is None else policies_in(self.policy)
        for policy in policies:  # a slip in the last should not wait for the first to be solved
            if len(policies) > 1 and not policy.is_optimal(model):
                policy.weights(model)
        valued = [self._value(task, policy) for policy in policies]
        result = _beside_optimum(task, policies, valued) if policies else self._value(task, None)
        notes = [*result.notes, *self._notes(model, result)]
        return attrs.evolve(result, notes=notes, warnings=tuple(self._warnings(result)))

    def _value(self, task: Task, policy: Policy | None) -> gdl.Result:
        mdp, course = task.mdp, _Course(task.mdp, "sweeps" if self.method == "value-iteration" else "rounds")
        task = attrs.evolve(task, method=self.method, sweeps=self.sweeps, watch=course.record)
        if policy is None or policy.is_optimal(mdp):
            solution, weights = answer(task), None
        else:
            weights = policy.weights(mdp)
            solution = answer(attrs.evolve(task, weights=lambda twin: weights if twin is mdp else policy.weights(twin)))
        return attrs.evolve(_result(mdp, solution, weights), curves=course.curves())

    def _notes(self, mdp: gdl.Mdp, result: gdl.Result) -> Iterator[str]:
        if mdp.horizon is not None:
            yield "These are stage 0's. --json and --out give every stage."
            if self.method != "auto":
                yield "With a horizon, the method is always backward induction."
        elif mdp.discount == 1 and result.values is not None:
            for infinite, verb in (math.inf, "gain"), (-math.inf, "lose"):
                if (found := result.values.array == infinite).any():
                    name = mdp.states[int(found.argmax())]
                    yield f"From `{name}`, play may go on for ever and {verb} without limit, so it is worth {infinite}."

    def _warnings(self, result: gdl.Result) -> Iterator[gdl.Diagnostic]:
        if result.error_bound > self.tolerance:
            capped = self.method == "value-iteration" and result.curves
            if capped and result.curves["residual"]["sweeps"][-1] >= self.sweeps:
                cause, fix = f"after {self.sweeps:,} sweeps", "raise `-o sweeps`, or leave out `-o method`"
            else:
                cause, fix = "in floating point", "use --exact, or accept that bound with `-o tolerance`"
            bound = float(Context(prec=2, rounding=ROUND_CEILING).create_decimal(result.error_bound))
            message = f"the tolerance {self.tolerance:g} is not met {cause}: the bound that holds is {bound:.2g}"
            yield TOLERANCE_MISSED.at(None, message, fix)


def _result(mdp: gdl.Mdp, solution: Solution, weights: Array | None) -> gdl.Result:
    """Of the optimum, or of the policy with those weights."""
    points, extra = None, {}
    if isinstance(solution, Staged):
        points, stages = solution.reachable[0], solution.reachable[: mdp.horizon]
        extra = {
            "policy_by_stage": [
                gdl.ByChoice(mdp, weights_of(mdp, policy, np.float32) if weights is None else weights, states)
                for policy, states in zip(solution.stage_policies, stages, strict=True)
            ],
            "values_by_stage": [gdl.ByPoint(mdp, *stage) for stage in zip(solution.stage_values, stages, strict=True)],
        }
    return gdl.Result(
        policy=gdl.ByChoice(mdp, weights_of(mdp, solution.policy) if weights is None else weights, points),
        start_value=[start_value(mdp, solution.values)],
        values=gdl.ByPoint(mdp, solution.values, points),
        q_values=gdl.ByChoice(mdp, solution.q_values, points),
        optimal_actions=gdl.ActionSets(mdp, solution.optimal, points) if weights is None else None,
        error_bound=solution.bound,
        extra=extra,
    )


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
            self.rows.append((self.made, start_value(self.mdp, values()), residual))
        self.latest = None

    def curves(self) -> dict[str, dict[str, list[Any]]]:
        self._keep()
        if not self.rows:
            return {}
        steps, starts, residuals = map(list, zip(*self.rows, strict=True))
        return {"start_value": {self.axis: steps, "mean": starts}, "residual": {self.axis: steps, "mean": residuals}}


def _beside_optimum(task: Task, policies: list[Policy], valued: list[gdl.Result]) -> gdl.Result:
    """The first policy's result, with its gap to the optimum, and with the others if there are any."""
    mdp, first, notes = task.mdp, valued[0], []
    entries: list[dict[str, Any]] = [
        {"start_value": each.start_value, "values": each.values, "q_values": each.q_values} for each in valued
    ]
    try:
        best = optimum(task).values
        for entry in entries:
            gaps = np.maximum(_difference(best, entry["values"].array), 0)
            entry |= {"gap": start_value(mdp, gaps), "gaps": gdl.ByPoint(mdp, gaps, entry["values"].points)}
    except gdl.GdlError as error:
        if error.diagnostics[0].code != UNDEFINED_TOTAL.code:
            raise
        notes.append(f"There is no optimum to compare with, since {error.diagnostics[0].message}.")
    extra: dict[str, Any] = {**first.extra, **{key: entries[0][key] for key in ("gap", "gaps") if key in entries[0]}}
    named = {policy.name: entry for policy, entry in zip(policies, entries, strict=True)}
    rows = [[name, entry["start_value"][0], entry.get("gap")] for name, entry in named.items()]
    bound = max(each.error_bound for each in valued)
    if len(named) > 1:
        compared = [_compare(mdp, named, *pair, 2 * bound) for pair in combinations(named, 2)]
        extra |= {"policies": named, "comparison": [entry for entry, _ in compared]}
        notes = [f"The first table is for {policies[0].name}.", *(sentence for _, sentence in compared), *notes]
    table = gdl.Table(["policy", "start value", "gap to the optimum"], rows)
    return attrs.evolve(first, extra=extra, notes=notes, tables=[table], error_bound=bound)


def _difference(first: Array, second: Array) -> Array:
    """Equal infinities differ by 0."""
    both = (first == second) & (abs(first) == math.inf)
    return np.asarray(np.where(both, 0, first) - np.where(both, 0, second))


def _compare(
    mdp: gdl.Mdp, named: dict[str, dict[str, Any]], first: str, second: str, margin: Any
) -> tuple[dict[str, str], str]:
    points = named[first]["values"].points
    lead = _difference(named[first]["values"].array[points], named[second]["values"].array[points])
    ahead, behind = lead.max() > margin, lead.min() < -margin
    scope = "" if mdp.horizon is None else " that play can start in"
    if ahead and behind:
        won, lost = mdp.states[points[lead.argmax()]], mdp.states[points[lead.argmin()]]
        relation, sentence = "incomparable", f"{first} and {second} are incomparable: "
        sentence += f"{first} is ahead at `{won}`, and {second} at `{lost}`."
    elif ahead or behind:
        relation, (winner, loser) = ("better", (first, second)) if ahead else ("worse", (second, first))
        sentence = f"{winner} is better than {loser}."
    else:
        relation, sentence = "equal", f"{first} and {second} are equally good in every state{scope}."
    return {"first": first, "second": second, "relation": relation}, sentence
