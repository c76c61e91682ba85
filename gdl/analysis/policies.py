"""A policy for any model, in each form that users give it."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from gdl.diagnostics import GdlError, Problem, suggest
from gdl.jit.kernels import kernel
from gdl.model.arrays import Floats, Ints, Numbers, summing_to_one
from gdl.model.base import Model
from gdl.model.views import ByChoice
from gdl.text import listed

BAD_POLICY = Problem("M031", "bad-policy", "A policy is unknown, incomplete, or not made of probabilities.")
"""The problem of a policy that does not fit its model."""
OPTIMAL = "optimal"
UNIFORM = "uniform"
_SUM_TOLERANCE = 1e-5


def read_policy(model: Model, given: Any, *, apart_from: int | None = None) -> Numbers:
    """A checked probability for each choice, in the model's kind of number.

    `given` is the name of one of the model's policies or `"uniform"`; a dict or pandas series of point → action, or
    of point → action → probability, which may leave out points with one action; an array over the choices; or a
    learner's result. Anything else raises a `GdlError` of the problem `BAD_POLICY`. The part of the player at the
    position `apart_from` is not read, and comes back uniform.
    """
    name = given if isinstance(given, str) else None
    try:
        weights = _weights(model, given)
        rough = weights.astype(float)
    except (TypeError, ValueError, ArithmeticError):
        raise BAD_POLICY.error(None, "the policy's probabilities are not all numbers", _forms(model)) from None
    if rough.shape != model.choice_label.shape:
        raise _wrong_shape(model, rough.shape)
    if apart_from is not None and model.point_player is not None:
        unread = model.point_player[model.choice_point] == apart_from
        weights = np.where(unread, model.uniform_policy(), weights)
        rough = weights.astype(float)
    _check(model, rough[None], name)
    return summing_to_one(weights, model.choice_start) if model.is_exact else rough


def read_proportions(model: Model, given: Any) -> Floats:
    """As `read_policy`, from numbers of any sum. A point that has none gets even shares."""
    try:
        weights = _weights(model, given).astype(float)
    except (TypeError, ValueError, ArithmeticError):
        raise BAD_POLICY.error(None, "the proportions are not all numbers", _forms(model)) from None
    if weights.shape != model.choice_label.shape:
        raise _wrong_shape(model, weights.shape)
    weights[np.isnan(weights)] = 0
    for choice in np.flatnonzero((weights < 0) | np.isinf(weights)).tolist():
        where = model.points[model.choice_point[choice]]
        message = f"`{model.action_name(choice)}` at `{where}` has the proportion {weights[choice]:g}"
        raise BAD_POLICY.error(None, message, "give a finite number, 0 or more")
    weights[np.bincount(model.choice_point, weights)[model.choice_point] == 0] = 1
    return np.asarray(weights / np.bincount(model.choice_point, weights)[model.choice_point])


def is_batch(given: Any) -> bool:
    """Whether it is an array with a policy in each row."""
    if isinstance(given, list | tuple):
        return bool(given) and isinstance(given[0], list | tuple | np.ndarray | ByChoice)
    return bool(getattr(given, "ndim", 1) == 2)


def read_policies(model: Model, given: Any) -> Numbers:
    """Runs × choices, from one policy or a batch."""
    if not is_batch(given):
        return read_policy(model, given)[None]
    if model.is_exact or getattr(given, "dtype", None) != np.float64:
        rows = [read_policy(model, row) for row in (given if isinstance(given, list | tuple) else np.asarray(given))]
        return np.array(rows).reshape(len(rows), len(model.choice_label))
    if given.shape[1] != len(model.choice_label):
        raise _wrong_shape(model, given.shape)
    batch = np.ascontiguousarray(given)
    _check(model, batch)
    return batch


def _weights(model: Model, given: Any) -> Numbers:
    if hasattr(given, "staged"):
        given = _policy_of_result(model, given)
    if isinstance(given, str):
        return _named(model, given)
    if isinstance(given, ByChoice) and _same_choices(given.model, model):
        return given.array
    if callable(given):
        raise BAD_POLICY.error(None, "a function is not a policy", _forms(model))
    if _is_series_by_point(model, given):
        given = given.dropna().to_dict()  # a terminal state's row has no action
    return _from_mapping(model, given) if isinstance(given, Mapping) else np.asarray(given)


def _is_series_by_point(model: Model, given: Any) -> bool:
    """A pandas series with an entry for each choice, and an index with no name, is an array."""
    is_series = hasattr(given, "dropna") and given.ndim == 1
    return is_series and (given.index.name is not None or len(given) != len(model.choice_label))


def _policy_of_result(model: Model, result: Any) -> Any:
    stages = result.staged().get("policy", ())
    if any((stage.array != stages[0].array).any() for stage in stages):
        message = "that result's policy changes with the stage, and one given here holds for all stages"
        raise BAD_POLICY.error(None, message, f'pass "{OPTIMAL}" for the best plan')
    if result.policy is None:
        raise BAD_POLICY.error(None, "that result has no policy", _forms(model))
    return result.policy


def _same_choices(one: Model, other: Model) -> bool:
    """True of a model and its exact or rounded form."""
    return one is other or (
        one.labels == other.labels
        and np.array_equal(one.choice_start, other.choice_start)
        and np.array_equal(one.choice_label, other.choice_label)
        and list(one.points) == list(other.points)
    )


def _named(model: Model, name: str) -> Numbers:
    if name in model.policies:
        return np.asarray(model.policies[name])
    if name == UNIFORM:
        return model.uniform_policy()
    known = [*model.policies, UNIFORM] if model.players else [*model.policies, OPTIMAL, UNIFORM]
    raise BAD_POLICY.error(None, f"the model has no policy `{name}`", suggest(name, dict.fromkeys(known)))


def _from_mapping(model: Model, given: Mapping[Any, Any]) -> Numbers:
    """A point with a single action may be left out."""
    weights: Numbers = (np.diff(model.choice_start) == 1)[model.choice_point].astype(int).astype(object)
    for point, entry in given.items():
        for action, share in entry.items() if isinstance(entry, Mapping) else [(entry, 1)]:
            weights[model.choice(point, action)] = Fraction(share) if isinstance(share, str) else share
    return weights


def _forms(model: Model) -> str:
    point = model.point_noun
    return f"give a name, a dict of {point} → action or {point} → action → probability, or an array over the choices"


def _wrong_shape(model: Model, shape: tuple[int, ...]) -> GdlError:
    message = f"the policy has shape {shape}, and the model has {len(model.choice_label):,} choices"
    return BAD_POLICY.error(None, message, _forms(model))


def _check(model: Model, batch: Floats, name: str | None = None) -> None:
    run, point = _first_fault.for_work(batch.size)(model.choice_start, batch)
    if run >= 0:
        subject = f"the policy `{name}`" if name else f"the policy in row {run}" if len(batch) > 1 else "the policy"
        raise _fault(model, batch[run], point, subject, name)


@kernel
def _first_fault(choice_start: Ints, batch: Floats) -> tuple[int, int]:
    """The first run and point whose numbers are not a lottery, or (-1, -1)."""
    for run in range(len(batch)):
        for point in range(len(choice_start) - 1):
            first, last = choice_start[point], choice_start[point + 1]
            total, least = 0.0, 0.0
            for probability in batch[run, first:last]:
                total += probability
                least = min(least, probability)
            if first < last and (least < 0 or not abs(total - 1) <= _SUM_TOLERANCE):
                return run, point
    return -1, -1


def _fault(model: Model, policy: Floats, point: int, subject: str, name: str | None) -> GdlError:
    where, choices = model.points[point], model.choices(point)
    is_silent = np.isnan(policy) | (policy == 0)
    if (absent := _absent_players(model, is_silent)) and is_silent[choices].all():
        fix = f"give every player's actions, or have the others answer it: `gdl run FILE --fix {name or 'POLICY'}`"
        return BAD_POLICY.error(None, f"{subject} does not say what {listed(absent)} should do", fix)
    if np.isnan(policy[choices]).all() or not policy[choices].any():
        return BAD_POLICY.error(None, f"{subject} has no action at `{where}`", suggest("", model.actions(where)))
    for choice in choices:
        if not 0 <= policy[choice] < np.inf:
            message = f"{subject} gives `{model.action_name(choice)}` at `{where}` the probability {policy[choice]:g}"
            return BAD_POLICY.error(None, message, _forms(model))
    message = f"the probabilities at `{where}` sum to {policy[choices].sum():g} in {subject}"
    return BAD_POLICY.error(None, message, "make them sum to 1")


def _absent_players(model: Model, is_silent: Numbers) -> list[str]:
    """Those who have real choices, of which the policy mentions none."""
    if model.point_player is None:
        return []
    is_real = (np.diff(model.choice_start) > 1)[model.choice_point]
    owner = model.point_player[model.choice_point]
    return [model.players[player] for player in np.setdiff1d(owner[is_real], owner[is_real & ~is_silent])]
