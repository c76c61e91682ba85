"""Ties after stage 0. A result holds only one best action for those stages, so the others are found from its values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from gdl.analysis.mdps.arrays import picked, zeros
from gdl.analysis.mdps.equations import Equations
from gdl.io.results.tidy import Saveable
from gdl.model.mdp import Mdp
from gdl.model.views import ActionSets


def later_optimal_actions(result: Saveable) -> Iterator[ActionSets]:
    """From stage 1, the actions that the error bound cannot tell from the best. Only an MDP's optimum has any."""
    entries, stages = result.entries(), result.staged().get("values")
    if not (stages and "optimal_actions" in entries and isinstance(mdp := stages[0].model, Mdp)):
        return
    equations, final = Equations.of(mdp), mdp.objective.final_values
    sign = -1 if "values" in entries.get("costs", ()) else 1
    for stage in range(1, len(stages)):
        later: Any = sign * stages[stage + 1].array if stage + 1 < len(stages) else final
        seen = equations.appraise(zeros(equations.states, equations.exact) if later is None else later, compiled=False)
        lowest = equations.each_choice(seen.improvement - picked(seen.slack, seen.best))
        is_optimal = seen.advantage + seen.slack + 2 * _error(entries, equations) >= lowest
        yield ActionSets(mdp, is_optimal, stages[stage].points)


def _error(entries: dict[str, Any], equations: Equations) -> Any:
    """Of the values that each choice is compared by."""
    if "error_bounds" in entries:
        return equations.each_choice(entries["error_bounds"].array)
    return entries.get("error_bound", 0)
