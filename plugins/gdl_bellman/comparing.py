"""Several policies beside each other and the optimum."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import combinations
from numbers import Real
from typing import Any

import attrs
import numpy as np

import gdl
from gdl import analysis
from gdl_bellman.arrays import Array

OPTIMAL = "optimal"


def policies_in(mdp: gdl.Mdp, option: Any) -> dict[str, Any]:
    """Name → policy, with None for the optimum, from one policy, names with commas between them, or a list."""
    if isinstance(option, str):
        option = [name.strip() for name in option.split(",")]
    if not isinstance(option, list | tuple) or not option or isinstance(option[0], Real):
        return {"policy": option}
    policies: dict[str, Any] = {}
    for number, each in enumerate(option, 1):
        name = each if isinstance(each, str) else f"policy {number}"
        if name == OPTIMAL and name not in mdp.policies:
            policies[name] = None
        else:
            analysis.read_policy(mdp, each)  # a slip in the last should not wait for the first to be solved
            policies[name] = each
    return policies


def beside_optimum(mdp: gdl.Mdp, valued: dict[str, gdl.Result], optimum: Callable[[], analysis.Solution]) -> gdl.Result:
    """The first policy's result, with its gap to the optimum, and with the others if there are any."""
    first_name, first = next(iter(valued.items()))
    named: dict[str, dict[str, Any]] = {
        name: {"start_value": each.start_value, "values": each.values, "q_values": each.q_values}
        for name, each in valued.items()
    }
    notes, extra, best_error = [], dict(first.extra), 0
    try:
        best = optimum()
    except gdl.GdlError as error:
        if error.diagnostics[0].code != analysis.UNDEFINED_TOTAL.code:
            raise
        notes.append(f"There is no optimum to compare with, since {error.diagnostics[0].message}.")
    else:
        best_error = _start_error(mdp, best.error_bound, best.error_bounds)
        for entry in named.values():
            gaps = np.maximum(_difference(best.values, entry["values"].array), 0)
            entry |= {"gap": analysis.start_value(mdp, gaps), "gaps": gdl.ByPoint(mdp, gaps, entry["values"].points)}
        extra |= {key: named[first_name][key] for key in ("gap", "gaps")}
    bound = max(each.error_bound for each in valued.values())
    if len(named) > 1:
        compared = [_compare(mdp, named, *pair, 2 * bound) for pair in combinations(named, 2)]
        extra |= {"policies": named, "comparison": [entry for entry, _ in compared]}
        notes = [f"The first table is for {first_name}.", *(sentence for _, sentence in compared), *notes]
    rows = []
    for name, each in valued.items():
        within = _start_error(mdp, each.error_bound, None if each.error_bounds is None else each.error_bounds.array)
        start, gap = named[name]["start_value"][0], named[name].get("gap")
        rows.append([name, _known(mdp.objective.shown(start), within), _known(gap, within + best_error)])
    noun = "cost" if mdp.objective.minimize else "gain" if mdp.objective.average else "value"
    table = gdl.Table(["policy", f"start {noun}", "gap to the optimum"], rows)
    warnings = next((each.warnings for each in valued.values() if each.warnings), ())
    return attrs.evolve(first, extra=extra, notes=notes, tables=[table], error_bound=bound, warnings=warnings)


def _start_error(mdp: gdl.Mdp, bound: Any, by_state: Array | None) -> Any:
    return bound if by_state is None else analysis.start_value(mdp, by_state)


def _known(number: Any, within: float) -> Any:
    """Without the digits that the bound does not cover."""
    return gdl.show_number(number, within=within) if isinstance(number, float) else number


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
    scope = " that play can start in" if mdp.objective.is_finite else ""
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
