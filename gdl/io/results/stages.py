"""Action values and ties after stage 0. A result holds neither, so they are found from its values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from gdl.analysis.mdps.arrays import picked, zeros
from gdl.analysis.mdps.equations import Equations
from gdl.model.mdp import Mdp
from gdl.model.views import ActionSets, ByChoice, View

if TYPE_CHECKING:
    from gdl.io.results.tidy import Saveable


def later_views(result: Saveable) -> Iterator[dict[str, View[Any]]]:
    """From stage 1 of an MDP: the action values, and the actions that the error bound cannot tell from the best."""
    entries, stages = result.entries(), result.staged().get("values")
    is_solved = "q_values" in entries and "error_bound" in entries  # learnt values need not obey Bellman's equation
    if not (is_solved and stages and isinstance(mdp := stages[0].model, Mdp)):
        return
    equations, final = Equations.of(mdp), mdp.objective.final_values
    sign = -1 if "values" in entries.get("costs", ()) else 1
    for stage in range(1, len(stages)):
        later: Any = sign * stages[stage + 1].array if stage + 1 < len(stages) else final
        later = zeros(equations.states, equations.exact) if later is None else later
        q_values = equations.reward + equations.discount * equations.expected(later)
        views: dict[str, View[Any]] = {"q_values": ByChoice(mdp, 0 + sign * q_values, stages[stage].points)}  # no -0.0
        if "optimal_actions" in entries:
            seen = equations.appraise(later, compiled=False)
            lowest = equations.each_choice(seen.improvement - picked(seen.slack, seen.best))
            is_optimal = seen.advantage + seen.slack + 2 * _error(entries, equations) >= lowest
            views["optimal_actions"] = ActionSets(mdp, is_optimal, stages[stage].points)
        yield views


def _error(entries: dict[str, Any], equations: Equations) -> Any:
    """Of the values that each choice is compared by."""
    if "error_bounds" in entries:
        return equations.each_choice(entries["error_bounds"].array)
    return entries.get("error_bound", 0)
