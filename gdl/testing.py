"""What every learner must do, as tests. In a pytest file, one line runs them all:

test_conformance = gdl.testing.conformance(MyLearner)
"""

import copy
import json
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import Any
from unittest.mock import patch

import attrs
import numpy as np

from gdl.diagnostics import GdlError, GdlWarning
from gdl.jit.kernels import Kernel
from gdl.learning.configuring import Wanted, configure
from gdl.learning.episodes import MdpLearner, training
from gdl.learning.episodes.games import GameLearner
from gdl.learning.episodes.problems import NOT_REPLAYABLE
from gdl.learning.episodes.replay import Replay
from gdl.learning.learner import Learner
from gdl.learning.result import Result
from gdl.learning.runner import refusals_and_warnings, run
from gdl.loading import loads
from gdl.model.arrays import items_of, row_of_each
from gdl.model.base import Model
from gdl.model.views import ByChoice, View

__all__ = ["check", "conformance"]

SAMPLE_STEPS = 20
REPLAYED_EPISODES = 60_000
SURPRISE = 25
"""An honest learner's count of an action is too far from its expectation with a probability below 2 exp(−this)."""
# Between them they have each property of `gdl.properties`, and lack it.
SAMPLES = (
    """game "entry, with chance and a forced move"
    players A, B
    start A {
      out -> (2, 5)
      in -> B { fight -> (1, 1); wait -> A { go -> (4, 2) }; share -> chance { up: 1/4 -> (7, 3); down: _ -> (3, 4) } }
    }""",
    """game "three players, with ties and zeros"
    players A, B, C
    start A { stop -> (0, 0, 0); go -> together B, C {
      l, l -> (1, 2, 0); l, r -> (0, 2, 0); r, l -> (1, 0, 0); r, r -> (3, 0, 0)
    } }""",
    """game "a hidden card, with losses"
    players A, B
    start uniform seen by A { high -> bet(2); low -> bet(-2) }
    node bet(win) = A { fold -> (-1, 1); raise -> B { fold -> (1, -1); call -> (win, -win) } }""",
    """game "a coordination problem"
    players A, B
    start together A, B { l, l -> (3, 2); l, r -> (1, 1); r, l -> (1, 1); r, r -> (2, 3) }""",
    """game "a forgetful driver"
    players A
    expect imperfect_recall
    start A knows ("road") { exit -> (1); on -> A knows ("road") { exit -> (5); on -> (2) } }""",
    """mdp "a risky goal"
    discount 0.9
    start far
    state far = choose { quit -> reward 1 then end; wait -> far; go -> chance { 3/4 -> reward -1 then near; _ -> far } }
    state near = choose { finish -> reward 6 then end }""",
    """mdp "a machine that never stops"
    discount 0.5
    start good
    state good = choose { work -> reward 2 then chance { 1/2 -> good; _ -> worn } }
    state worn = choose { work -> reward 1 then worn; mend -> reward -1 then good }""",
    """mdp "an undiscounted search"
    discount 1
    start lost
    state lost = choose { look -> reward -1 then chance { 1/2 -> end; _ -> lost }; pay -> reward -3 then end }""",
    """mdp "a machine that is judged by the long run"
    average
    start good
    state good = choose { work -> reward 2 then chance { 1/2 -> good; _ -> worn } }
    state worn = choose { work -> reward 1 then worn; mend -> reward -1 then good }""",
    """game "a chase, in turns and at once"
    players A, B
    discount 0.5
    start far
    state far = A { quit -> (0, 1); close -> reward (-1, 0) then near }
    state near = together B, A {
      l, l -> (4, -4); l, r -> far; r, l -> far; r, r -> chance { 1/2 -> (6, -2); _ -> near }
    }
    policy bold { far -> close; near -> l }""",
    """mdp "three steps"
    horizon 3
    start poor
    state poor = choose { spend -> reward 1 then poor; save -> rich }
    state rich = choose { spend -> reward 3 then poor }""",
)


@attrs.frozen
class Trial:
    """One learner on one model."""

    learner: Learner
    model: Model
    settings: Mapping[str, Any]

    def run(self, **changes: Any) -> Result:
        return run(self.model, self.learner, **{**self.settings, **changes})

    def require(self, condition: object, fault: str) -> None:
        if not condition:
            raise AssertionError(f"{type(self.learner).__name__} on “{self.model.title or 'a model'}”: {fault}")

    def require_same(self, first: Result, second: Result, tolerance: float, fault: str) -> None:
        data = [each.to_dict() | {"seed": None, "each_run": _lists(each.each_run)} for each in (first, second)]
        where = next(_differences(data[0], data[1], tolerance, "result"), "")
        self.require(not where, f"{fault}: {where}")


def _lists(arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.asarray(array).tolist() for name, array in arrays.items()}


def _differences(first: Any, second: Any, tolerance: float, where: str) -> Iterator[str]:
    if isinstance(first, dict) and isinstance(second, dict):
        for key in first | second:
            yield from _differences(first.get(key), second.get(key), tolerance, f"{where}/{key}")
    elif isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        for position, pair in enumerate(zip(first, second, strict=True)):
            yield from _differences(pair[0], pair[1], tolerance, f"{where}/{position}")
    elif first != second:
        floats = isinstance(first, float) and isinstance(second, float)
        if not (floats and np.isclose(first, second, tolerance, tolerance, equal_nan=True)):
            yield f"{where} is {first!r}, then {second!r}"


def legal_actions(trial: Trial) -> None:
    """Every answer is about this model's own points, actions and players."""
    result, model = trial.run(), trial.model
    for name in "policy", "q_values", "optimal_actions", "values":
        if (view := getattr(result, name)) is None:
            continue
        for point in view:
            names = getattr(model, "states", model.points) if name == "values" else model.points
            known = point in names and (name == "values" or set(view[point]) <= set(model.actions(point)))
            trial.require(known, f"`{name}` has `{point}`: {view[point]}, which the model does not offer")
    fits = result.start_value is None or len(result.start_value) == model.player_count
    trial.require(fits, f"`start_value` is {result.start_value}, not one number for each player")


def probabilities_sum_to_one(trial: Trial) -> None:
    """That holds for the policy, and for each run's own."""
    result = trial.run()
    if result.policy is None:
        return
    each_run = (ByChoice(trial.model, row, result.policy.points) for row in result.each_run.get("policy", ()))
    for policy in (result.policy, *each_run):
        for point, shares in policy.items():
            proper = all(p >= 0 for p in shares.values()) and math.isclose(sum(shares.values()), 1)
            trial.require(proper, f"the policy at `{point}` is {shares}, which is not a distribution")


def same_result_for_a_seed(trial: Trial) -> None:
    """That holds with any number of jobs, and with any seed unless the learner says it is `random`."""
    first = trial.run(jobs=1)
    trial.require_same(first, trial.run(jobs=1), 0, "one seed gave two results; draw only from `context.seed`")
    with patch.object(training, "BRIEF", 0):  # or so little work would never be shared among threads
        for jobs in (2, 3):
            trial.require_same(first, trial.run(jobs=jobs), 0, f"the result changes with --jobs {jobs}")
    if not trial.learner.random:
        other = trial.run(jobs=1, seed=trial.settings["seed"] + 1)
        trial.require_same(first, other, 0, "the result depends on the seed, so set `random = True`")


def compiled_equals_interpreted(trial: Trial) -> None:
    """Kernels are compiled however small the work, and then not at all."""
    with patch.object(Kernel, "for_work", lambda self, steps, exact=False: self.python if exact else self.compiled):
        compiled = trial.run()
    with patch.object(Kernel, "for_work", lambda self, steps, exact=False: self.python):
        interpreted = trial.run(debug=True)
    trial.require_same(compiled, interpreted, 1e-9, "compiled code and --debug disagree")


def replayed_as_played(trial: Trial) -> None:
    """If a rule can be fitted, it plays each action as often as a replay of that play expects."""
    if not isinstance(trial.learner, GameLearner):
        return
    game, runs = trial.model, max(1, REPLAYED_EPISODES // trial.settings["episodes"])
    plays = trial.run(runs=runs, subjects=1, log=True).plays
    assert plays is not None
    try:
        start, stated = Replay(trial.learner, plays).probabilities(trial.learner)
    except GdlError as error:
        if error.diagnostics[0].code == NOT_REPLAYABLE.code:
            return
        raise
    trial.require(np.isfinite(stated).all(), "in a replay of its own play, its probabilities are no distribution")
    choices = items_of(game.choice_start, game.choice_point[plays.moves.choice])
    played = choices == plays.moves.choice[row_of_each(start)]
    # Each tenth of the range is counted apart, so that too much here does not make up for too little there.
    cells = 11 * choices + (10 * stated).astype(int)
    count, expected, variance = (np.bincount(cells, each) for each in (played, stated, stated * (1 - stated)))
    excess = abs(count - expected) - (np.sqrt(2 * SURPRISE * abs(variance)) + 2 * SURPRISE / 3)  # Freedman's bound
    excess[cells[played & (stated == 0)]] = np.inf
    if (excess > 0).any():
        choice = (cell := int(excess.argmax())) // 11
        action = f"`{game.action_name(choice)}` at `{game.points[game.choice_point[choice]]}`"
        fault = f"it played {action} {count[cell]:,.0f} times where a replay expects {expected[cell]:,.0f}"
        trial.require(False, f"{fault}; `choose` must draw by `probabilities`, and only `update` may remember")


def model_untouched(trial: Trial) -> None:
    before = copy.deepcopy(_contents(trial.model))
    trial.run()
    where = next(_differences(before, _contents(trial.model), 0, "model"), "")
    trial.require(not where, f"the model was changed: {where}")


def _contents(model: Model) -> dict[str, Any]:
    fields = attrs.asdict(model, recurse=False) | {"points": model.points.tolist(), "params": dict(model.params)}
    return {
        name: value.tolist() if isinstance(value, np.ndarray) else value
        for name, value in fields.items()
        if isinstance(value, np.ndarray | str | float | int | list) or name in ("labels", "players", "params")
    }


def needs_enforced(trial: Trial) -> None:
    """A model that lacks a declared need is refused, even if the learner has a `check` of its own."""
    if isinstance(trial.model, trial.learner.accepts):
        for need in trial.learner.needs:
            fault = f"it needs {need.meaning}, but does not refuse; yield from `super().check(model)`"
            trial.require(need.holds(trial.model) or _refuses(trial), fault)


def results_serialise(trial: Trial) -> None:
    """Nothing is lost on the way to JSON, and the result prints."""
    result = trial.run()
    for name, value in result.entries().items():
        strange = [] if name == "options" else list(_not_data(value))
        trial.require(not strange, f"`{name}` holds {strange[:1]}, which JSON cannot")
    data = result.to_dict()
    trial.require(json.loads(json.dumps(data, allow_nan=False)) == data, "the JSON does not read back as it was")
    repr(result)


def _not_data(value: Any) -> Iterator[object]:
    if isinstance(value, View):
        value = value.array
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _not_data(each)
    elif not (value is None or isinstance(value, str | int | float | Fraction)):
        yield value


CHECKS: dict[str, Callable[[Trial], None]] = {
    each.__name__: each
    for each in (
        model_untouched,  # first, since a change that an earlier run made would go unseen
        legal_actions,
        probabilities_sum_to_one,
        same_result_for_a_seed,
        compiled_equals_interpreted,
        replayed_as_played,
        needs_enforced,
        results_serialise,
    )
}


def _refuses(trial: Trial) -> bool:
    return any(finding.severity == "error" for finding in refusals_and_warnings(trial.learner, trial.model))


def _with_short_episodes(learner: Learner) -> Learner:
    """One sample never ends, and plain Python would take long to reach the usual cap."""
    if isinstance(learner, MdpLearner):
        return attrs.evolve(learner, max_steps=min(learner.max_steps, SAMPLE_STEPS))
    return learner


@contextmanager
def _naming(model: Model) -> Iterator[None]:
    try:
        yield
    except GdlError as error:
        fix = "If the learner is not meant for such a model, say so in `accepts`, `needs` or `check`."
        raise AssertionError(f"the run failed on “{model.title or 'a model'}”:\n{error}\n{fix}") from error


def check(learner: Wanted, *models: Model, only: str = "", episodes: int = 30, runs: int = 5, seed: int = 1) -> None:
    """Raise an `AssertionError` unless a learner passes every one of `CHECKS`, or the one named `only`.

    `learner` is a class, an instance with its options, or a name. It is tried on each model that
    it does not refuse, among `SAMPLES` and `models`.
    """
    ((name, instance),) = configure([learner], {})
    settings = {"episodes": episodes, "runs": runs, "seed": seed}
    with warnings.catch_warnings(action="ignore", category=GdlWarning):
        trials = [Trial(_with_short_episodes(instance), loads(text), settings) for text in SAMPLES]
        trials += [Trial(instance, model, settings) for model in models]
        accepted = [trial for trial in trials if not _refuses(trial)]
        if not accepted:
            raise AssertionError(f"{name} refuses every sample; pass a model that it takes after the learner")
        for each in [CHECKS[only]] if only else CHECKS.values():
            for trial in trials if each is needs_enforced else accepted:
                with _naming(trial.model):
                    each(trial)


def conformance(learner: Wanted, *models: Model, **settings: Any) -> Any:
    """A pytest test with a case for each of `CHECKS`. Give it a name that starts with `test_`. See `check`."""
    import pytest

    @pytest.mark.parametrize("requirement", CHECKS)
    def test(requirement: str) -> None:
        try:
            check(learner, *models, only=requirement, **settings)
        except AssertionError as failure:  # it names the author's line, which gdl's own frames would bury
            raise pytest.fail.Exception(str(failure), pytrace=False) from None

    return test
