"""A policy for an MDP, in each form that users give it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from gdl.analysis.mdps.arrays import Array
from gdl.analysis.mdps.problems import BAD_POLICY
from gdl.diagnostics import suggest
from gdl.model.mdp import Mdp
from gdl.model.views import ByChoice

OPTIMAL = "optimal"
UNIFORM = "uniform"
_FORMS = "give a name, a dict of state → action or state → action → probability, or an array over the choices"


def mdp_policy(mdp: Mdp, given: Any) -> Array:
    """A probability for each choice, in the model's kind of number.

    `given` is the name of one of the model's policies or `"uniform"`; a dict of state → action, or of state →
    action → probability, which may leave out states with one action; an array over the choices; or a learner's
    result. Anything else raises a `GdlError` of the problem `BAD_POLICY`.
    """
    if hasattr(given, "staged"):  # a result
        stages = given.staged().get("policy", ())
        if any((stage.array != stages[0].array).any() for stage in stages):
            message = "that result's policy changes with the stage, and one given here holds for all stages"
            raise BAD_POLICY.error(None, message, f'pass "{OPTIMAL}" for the best plan')
        if given.policy is None:
            raise BAD_POLICY.error(None, "that result has no policy", _FORMS)
        given = given.policy
    if isinstance(given, str):
        return _named(mdp, given)
    if isinstance(given, ByChoice) and given.model is mdp:
        given = given.array
    try:
        weights = _from_mapping(mdp, given) if isinstance(given, Mapping) else np.asarray(given)
        rough = weights.astype(float)
    except (TypeError, ValueError, ArithmeticError):
        raise BAD_POLICY.error(None, "the policy's probabilities are not all numbers", _FORMS) from None
    _check(mdp, rough)
    return np.array([Fraction(str(x + 0)) for x in weights.tolist()], object) if mdp.is_exact else rough


def _named(mdp: Mdp, name: str) -> Array:
    if name in mdp.policies:
        return np.asarray(mdp.policies[name])
    if name == UNIFORM:
        return mdp.uniform_policy()
    fix = suggest(name, dict.fromkeys([*mdp.policies, OPTIMAL, UNIFORM]))
    raise BAD_POLICY.error(None, f"the model has no policy `{name}`", fix)


def _from_mapping(mdp: Mdp, given: Mapping[Any, Any]) -> Array:
    """A state with a single action may be left out."""
    weights: Array = (np.diff(mdp.choice_start) == 1)[mdp.choice_point].astype(int).astype(object)
    for state, entry in given.items():
        for action, share in entry.items() if isinstance(entry, Mapping) else [(entry, 1)]:
            weights[mdp.choice(state, action)] = Fraction(share) if isinstance(share, str) else share
    return weights


def _check(mdp: Mdp, weights: Array) -> None:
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
            raise BAD_POLICY.error(None, f"the policy has no action at `{name}`", suggest("", mdp.actions(name)))
        raise BAD_POLICY.error(None, f"the policy's probabilities at `{name}` sum to {total:g}", "make them sum to 1")
