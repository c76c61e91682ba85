"""The option `policy`, in each form that users give it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from numbers import Real
from typing import Any
from weakref import WeakKeyDictionary

import attrs
import numpy as np

import gdl
from gdl_bellman.arrays import Array, marked, zeros
from gdl_bellman.horizon import induct
from gdl_bellman.problems import BAD_POLICY
from gdl_bellman.solve import Solution, Task, solve

OPTIMAL = "optimal"
UNIFORM = "uniform"
_FORMS = "give a name, a dict of state → action or state → action → probability, or an array over the choices"
_optima: WeakKeyDictionary[gdl.Mdp, dict[float, Solution]] = WeakKeyDictionary()


@attrs.frozen(eq=False)
class Policy:
    name: str
    given: Any

    def is_optimal(self, mdp: gdl.Mdp) -> bool:
        return isinstance(self.given, str) and self.given == OPTIMAL and OPTIMAL not in mdp.policies

    def weights(self, mdp: gdl.Mdp) -> Array:
        """A probability for each choice, in the model's kind of number."""
        if isinstance(self.given, gdl.Result) and _changes_by_stage(self.given):
            message = "that result's policy changes with the stage, and one given here holds for all stages"
            raise BAD_POLICY.error(None, message, f'pass "{OPTIMAL}" for the best plan')
        given = self.given.policy if isinstance(self.given, gdl.Result) else self.given
        if isinstance(given, str):
            return _named(mdp, given)
        if isinstance(given, gdl.ByChoice) and given.model is mdp:
            given = given.array
        try:
            weights = _from_mapping(mdp, given) if isinstance(given, Mapping) else np.asarray(given)
            rough = weights.astype(float)
        except (TypeError, ValueError, ArithmeticError):
            raise BAD_POLICY.error(None, "the policy's probabilities are not all numbers", _FORMS) from None
        _check(mdp, rough)
        return np.array([Fraction(str(x + 0)) for x in weights.tolist()], object) if mdp.is_exact else rough


def policies_in(option: Any) -> list[Policy]:
    """One policy, names with commas between them, or a list of policies."""
    if isinstance(option, str):
        option = [name.strip() for name in option.split(",")]
    if not isinstance(option, list | tuple) or not option or isinstance(option[0], Real):
        return [Policy("policy", option)]
    named = {each if isinstance(each, str) else f"policy {i}": each for i, each in enumerate(option, 1)}
    return [Policy(name, each) for name, each in named.items()]


def _changes_by_stage(result: gdl.Result) -> bool:
    stages = result.extra.get("policy_by_stage", ())
    return any((stage.array != stages[0].array).any() for stage in stages)


def _named(mdp: gdl.Mdp, name: str) -> Array:
    if name in mdp.policies:
        return np.asarray(mdp.policies[name])
    if name == UNIFORM:
        return mdp.uniform_policy()
    fix = gdl.suggest(name, dict.fromkeys([*mdp.policies, OPTIMAL, UNIFORM]))
    raise BAD_POLICY.error(None, f"the model has no policy `{name}`", fix)


def _from_mapping(mdp: gdl.Mdp, given: Mapping[Any, Any]) -> Array:
    """A state with a single action may be left out."""
    weights: Array = (np.diff(mdp.choice_start) == 1)[mdp.choice_point].astype(int).astype(object)
    for state, entry in given.items():
        for action, odds in entry.items() if isinstance(entry, Mapping) else [(entry, 1)]:
            weights[mdp.choice(state, action)] = Fraction(odds) if isinstance(odds, str) else odds
    return weights


def _check(mdp: gdl.Mdp, weights: Array) -> None:
    if weights.shape != mdp.choice_label.shape:
        message = f"the policy has shape {weights.shape}, and the model has {len(mdp.choice_label):,} choices"
        raise BAD_POLICY.error(None, message, _FORMS)
    if not (sound := (weights >= 0) & (weights < math.inf)).all():
        choice = int(sound.argmin())
        where = f"`{mdp.action_name(choice)}` at `{mdp.states[mdp.choice_point[choice]]}`"
        raise BAD_POLICY.error(None, f"the policy gives {where} the probability {weights[choice]:g}", _FORMS)
    sums = np.bincount(mdp.choice_point, weights, len(mdp.states))
    if (wrong := (abs(sums - 1) > 1e-5) & ~mdp.is_terminal).any():
        name, total = mdp.states[int(wrong.argmax())], sums[wrong.argmax()]
        if total == 0:
            raise BAD_POLICY.error(None, f"the policy has no action at `{name}`", gdl.suggest("", mdp.actions(name)))
        raise BAD_POLICY.error(None, f"the policy's probabilities at `{name}` sum to {total:g}", "make them sum to 1")


def weights_of(mdp: gdl.Mdp, policy: Array, dtype: Any = float) -> Array:
    """From a choice for each state to a probability for each choice."""
    taken = marked(len(mdp.choice_label), policy)
    return zeros(len(taken), exact=True) + taken.astype(int) if mdp.is_exact else taken.astype(dtype)


def answer(task: Task) -> Solution:
    return solve(task) if task.mdp.horizon is None else induct(task)


def optimum(task: Task) -> Solution:
    """The optimal solution, kept while the model lives, since one policy after another is measured against it."""
    known = _optima.setdefault(task.mdp, {})
    if task.tolerance not in known:
        known[task.tolerance] = answer(Task(mdp=task.mdp, work=task.work, tolerance=task.tolerance))
    return known[task.tolerance]
