"""What a worker does: run one cell, and give back its record as JSON-ready data."""

from __future__ import annotations

import math
import pickle
import sysconfig
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import GdlError, GdlWarning, suggest, usage_error
from gdl.io.results.json import plain
from gdl.learning.episodes.curves import estimate
from gdl.learning.faults import LEARNER_FAILED
from gdl.learning.learner import Learner
from gdl.learning.result import Group, Result
from gdl.learning.runner import Request, plan, run_one
from gdl.model.base import Model
from gdl.model.views import ActionSets
from gdl.report.precision import Precision
from gdl.report.terminal import heading
from gdl.report.titles import column_titles
from gdl.sweeps.grid import Cell
from gdl.sweeps.problems import TOO_MANY_COLUMNS
from gdl.sweeps.software import installed_versions, packed
from gdl.sweeps.subject import Subject

Record = dict[str, Any]
MOST_KEPT = 2000
GROUP_DIGITS = 4


@attrs.frozen(kw_only=True, eq=False)
class Study:
    """All that a sweep's cells share. It travels to the workers as bytes."""

    subject: Subject
    learners: Sequence[Learner]
    versions: Mapping[str, str | None]
    runs: int | None
    seed: int
    exact: bool
    keep: Sequence[str]
    each_run: bool


def pack(study: Study) -> bytes:
    """The versions go outside, so that a worker reads them before any bytecode that could crash it."""
    return pickle.dumps((sysconfig.get_python_version(), dict(study.versions), packed(study, study.learners)))


def run_cell(packed_study: bytes, packed_cell: bytes, threads: int = 1) -> Record:
    # The record carries the warnings, and the user's own process shows them.
    warnings.filterwarnings("ignore", category=GdlWarning)
    try:
        return _record(_unpacked(packed_study), pickle.loads(packed_cell), threads)
    except GdlError as error:
        first = error.diagnostics[0]
        place = f"{first.span}: " if first.span else ""
        return failure(place + first.message, fix=first.fix, retry=first.code == LEARNER_FAILED.code)
    except (Exception, SystemExit) as error:
        return failure(f"{type(error).__name__}: {error}")


def failure(message: str, fix: str = "", retry: bool = True) -> Record:
    """The record of a failed cell. A refusal is final; a crash is tried again when the sweep is resumed."""
    return {"error": message, "fix": fix, "retry": retry}


@lru_cache(1)
def _unpacked(packed_study: bytes) -> Study:
    python, versions, content = pickle.loads(packed_study)
    # A worker may have joined a cluster after the others were checked.
    needed = {"Python": python} | versions
    found = {"Python": sysconfig.get_python_version()} | installed_versions(versions)
    if found != needed:
        raise RuntimeError(f"the worker has {found}, and the sweep needs {needed}")
    study: Study = pickle.loads(content)
    return study


@lru_cache(1)
def _model(subject: Subject, packed_params: bytes) -> Model:
    return subject.build(pickle.loads(packed_params))


def _record(study: Study, cell: Cell, threads: int) -> Record:
    model = _model(study.subject, pickle.dumps(cell.params))
    learner = study.learners[cell.learner]
    # Only a sampler promises the same bits on any number of threads.
    seed, jobs = (cell.seed(study.seed), threads) if learner.random else (None, 1)
    request = Request(episodes=cell.episodes, runs=study.runs, seed=seed, jobs=jobs, exact=study.exact, **cell.room)
    [(_, _, findings)] = plan(model, [learner], {}, request)
    result = run_one(model, cell.name, learner, findings, request, None)
    if result.interrupted:
        return failure("it was stopped before its end", "repeat the command")
    precision = Precision.of(result).at_start(result.model)
    groups = result.groups if len(result.groups) > 1 else ()
    cautions = [*model.warnings, *result.warnings]
    kept = dict(_kept(result.entries(), study.keep))
    actions = {name: each for name, each in kept.items() if isinstance(each, str)}
    record = {
        "title": model.caption,
        "titles": column_titles(result),
        "episodes": result.episodes,
        "runs": result.runs,
        "seed": seed,
        "measures": _worded(result, {name: value for name, value in _measures(result) if name not in cell.room})
        | {name: kept[name] for name in kept if name not in actions},
        "actions": actions,
        "fixed_policies": ", ".join(model.fixed) or None,
        "printed": _printed(result, result, precision),
        "groups": [_group(result, group, precision, study.keep) for group in groups],
        "each_run": _worded(result, dict(_each_run(result))) if study.each_run else {},
        "warnings": [{"code": each.code, "name": each.name, "message": each.message} for each in cautions],
    }
    return dict(plain(record))


def _worded(result: Result, measures: dict[str, Any]) -> dict[str, Any]:
    """Under `minimize`, `start_value` is called `start_cost`, and so on; and with `average`, `start_average_cost`."""
    return {_worded_name(result, name): value for name, value in measures.items()}


def _worded_name(result: Result, name: str) -> str:
    key = name.removesuffix("_se")
    if key == "start_value" and key in result.costs:
        return heading(result, name, key).replace(" ", "_")
    return result.worded(name, key)


def _by_player(result: Result, name: str, numbers: Any) -> Iterator[tuple[str, Any]]:
    """A column for each player's entry; one for an MDP's."""
    players = result.model.players if result.model else ()
    if len(numbers) == len(players):
        yield from zip((f"{name}_{player}" for player in players), numbers, strict=True)
    elif len(numbers) == 1:
        yield name, numbers[0]


def _measures(result: Result) -> Iterator[tuple[str, Any]]:
    each_run = dict(_each_run(result))
    for name, value in _by_player(result, "start_value", result.start_value or ()):
        yield name, value
        if len(samples := np.asarray(each_run.get(name, ()), float)) > 1:
            # A finite value leaves out the runs that loop for ever.
            counted = samples[np.isfinite(samples)] if math.isfinite(value) else samples
            yield f"{name}_se", estimate(counted)["se"]
    for name, metric in result.metrics.items():
        for suffix, number in (("", metric["mean"]), ("_se", metric.get("se"))):
            if isinstance(number, Real):
                yield name + suffix, number
    for name, number in {"error_bound": result.error_bound, **result.extra}.items():
        if isinstance(number, Real | np.bool_):
            yield name, number


def _group(result: Result, group: Group, precision: Precision, keep: Sequence[str]) -> dict[str, Any]:
    """The share of the runs that ended in one place, and their own means."""
    measures = dict(_by_player(result, "start_value", group.start_value or ())) | _metric_means(group)
    policy = dict(_kept({"policy": group.policy}, keep)) if group.policy else {}
    policy_texts = {name: str(precision.figure_text(number, GROUP_DIGITS)) for name, number in policy.items()}
    return {
        "share": group.share,
        "measures": _worded(result, measures) | policy,
        "printed": _printed(result, group, precision, GROUP_DIGITS) | policy_texts,
    }


def _metric_means(runs: Result | Group) -> dict[str, Any]:
    return {name: metric["mean"] for name, metric in runs.metrics.items() if isinstance(metric["mean"], Real)}


def _printed(result: Result, runs: Result | Group, precision: Precision, digits: int = 6) -> dict[str, str]:
    """Means as text, with only the digits that are known. That takes the whole result, which a record does not hold."""
    values = _by_player(result, "start_value", runs.start_value or ())
    texts = {name: str(precision.value(value, digits)) for name, value in values}
    texts |= {name: str(precision.figure_text(mean, digits)) for name, mean in _metric_means(runs).items()}
    return _worded(result, texts)


def _each_run(result: Result) -> Iterator[tuple[str, Any]]:
    for name, array in result.each_run.items():
        if array.ndim == 1:
            yield name, array
        elif name == "start_value":
            yield from _by_player(result, name, array.T)


def _kept(entries: Mapping[str, Any], keys: Sequence[str]) -> Iterator[tuple[str, Any]]:
    """The numbers under those keys of a result, named as in `policy[Entrant][C]`; and sets of actions, as text."""
    for key in keys:
        name, *path = key.replace("]", "").split("[")
        if name not in entries:
            continue
        value = entries[name]
        are_actions = isinstance(value, ActionSets)
        for step in path:
            if not isinstance(value, Mapping) or step not in value:
                known = value if isinstance(value, Mapping) else ()
                raise usage_error(f"cannot keep `{key}`: there is no `{step}`", suggest(step, known))
            value = value[step]
        for count, column in enumerate(_flattened(key, value, are_actions)):
            if count == MOST_KEPT:
                message = f"`{key}` has more than {MOST_KEPT:,} numbers"
                raise TOO_MANY_COLUMNS.error(None, message, f"keep a part of it, as in {name}[NAME]")
            yield column


def _flattened(name: str, value: Any, are_actions: bool) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Real | np.bool_):
        yield name, value
    elif are_actions and isinstance(value, list):
        yield name, " or ".join(value)
    elif isinstance(value, Mapping | list | tuple | np.ndarray):
        for key, each in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _flattened(f"{name}[{key}]", each, are_actions)
