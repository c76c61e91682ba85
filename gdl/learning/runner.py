"""Choose learners for a model, give them their options, check that they suit it, and run them."""

import os
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any, overload

import attrs

from gdl.diagnostics import Diagnostic, GdlError, Note, Problem, suggest, usage_error
from gdl.learning.costs import in_costs
from gdl.learning.faults import LEARNER_FAILED, blaming
from gdl.learning.learner import OTHER_CRITERION, WRONG_KIND, Context, Learner
from gdl.learning.options import count, option_of
from gdl.learning.registry import check_declarations, find, learners, name_of
from gdl.learning.result import Result, malformations
from gdl.model.base import Model
from gdl.model.objective import CRITERIA
from gdl.text import listed

LEFT_OUT = Problem("L007", "left-out", "A default learner does not suit the model.", severity="note")
NONE_SUITS = Problem("L010", "no-default-learner", "No learner was named, and no default one suits the model.")
NOT_EXACT = Problem("L008", "not-exact", "A learner cannot answer in fractions.", severity="warning")

Wanted = str | os.PathLike[str] | Learner | type[Learner]
Named = tuple[str, Learner]


@overload
def run(model: Model, learner: Wanted, /, **settings: Any) -> Result: ...
@overload
def run(model: Model, learner: list[Any] | tuple[Any, ...] = (), /, **settings: Any) -> list[Result]: ...
def run(
    model: Model,
    learner: Wanted | Sequence[Wanted] = (),
    /,
    *,
    episodes: float | None = None,
    runs: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    exact: bool = False,
    debug: bool = False,
    progress: Callable[[float], None] | None = None,
    options: Mapping[str, Any] | None = None,
    **more: Any,
) -> Result | list[Result]:
    """Run a learner, given by name, Python file or instance. Other keywords, or `options`, set its options.

    A list of learners gives a list of results. So does none: the default learners that suit the model run.
    """
    if not isinstance(model, Model):
        raise usage_error(f"gdl.run takes a model, not {type(model).__name__}", "pass gdl.load(path)")
    several = isinstance(learner, list | tuple)
    wanted: Any = learner if several else [learner]
    request = Request(episodes=episodes, runs=runs, seed=seed, jobs=jobs, exact=exact, debug=debug)
    results = []
    for name, each, warnings in plan(model, wanted, {**(options or {}), **more}):
        results.append(run_one(model, name, each, warnings, request, progress))
        if results[-1].interrupted:
            break
    return results if several else results[0]


def _at_least(low: int) -> Any:
    def convert(value: Any, field: Any) -> int | None:
        return None if value is None else count(field.name, value, low)

    return attrs.field(default=None, converter=attrs.Converter(convert, takes_field=True))


@attrs.frozen(kw_only=True)
class Request:
    """What the user asked of every learner in one call, checked."""

    episodes: Any = _at_least(1)
    runs: Any = _at_least(1)
    seed: int | None = _at_least(0)
    jobs: int | None = _at_least(1)
    exact: bool = False
    debug: bool = False
    drawn_seed: int = attrs.field(init=False, factory=lambda: secrets.randbelow(10**9))


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def plan(
    model: Model, wanted: Sequence[Wanted], options: Mapping[str, Any]
) -> list[tuple[str, Learner, list[Diagnostic]]]:
    """The learners to run, each with its warnings. Any refusal comes now, before work starts."""
    suited, refusals = [], {}
    for name, learner in configure(wanted or _defaults(), options):
        with blaming(name, "report this to the learner's author"):
            findings = refusals_and_warnings(learner, model)
        if errors := [finding for finding in findings if finding.severity == "error"]:
            refusals[name] = errors
        else:
            suited.append((name, learner, findings))
    if refusals and wanted:
        raise GdlError(*(_refusal(name, error, model) for name, errors in refusals.items() for error in errors))
    if not wanted and any(not (each.random or each.last_resort) for _, each, _ in suited):
        suited = [(name, each, findings) for name, each, findings in suited if not each.last_resort]
    is_solved = any(each.last_resort for _, each, _ in suited)
    for name, (first, *_) in refusals.items():
        if first.code != WRONG_KIND.code and (find(name).random or not is_solved):
            LEFT_OUT.at(None, f"left out {name}: {first.message}", first.fix).warn()
    if not suited:
        others = _suitable(model)
        fix = f"after the file, name one that does: {others}" if others else "`gdl learners` lists the others"
        raise NONE_SUITS.error(model.span, "no default learner suits this model", fix)
    return suited


def _refusal(name: str, error: Diagnostic, model: Model) -> Diagnostic:
    """A user is told which learners take the criterion, and the author of one that is not installed how to."""
    if error.code == OTHER_CRITERION.code:
        others = _suitable(model)
        notes = () if name in learners() else error.notes
        error = attrs.evolve(error, fix=f"choose one that is: {others}" if others else error.fix, notes=notes)
    return _about(name, error)


def _suitable(model: Model) -> str:
    return ", ".join(name for name, each in learners().items() if _suits(each.learner, model))


def _suits(kind: type[Learner], model: Model) -> bool:
    with suppress(Exception):  # it is only a suggestion, so a plugin that fails here is passed over
        return all(finding.severity != "error" for finding in refusals_and_warnings(kind(), model))
    return False


def _defaults() -> list[str]:
    """Those that sample come first, so that the solvers' answer is the last thing read."""
    chosen = {name: each.learner for name, each in learners().items() if each.learner.by_default}
    return sorted(chosen, key=lambda name: not chosen[name].random)


def _about(name: str, diagnostic: Diagnostic) -> Diagnostic:
    return attrs.evolve(diagnostic, message=f"{name}: {diagnostic.message}")


def refusals_and_warnings(learner: Learner, model: Model) -> list[Diagnostic]:
    fix = "choose another learner: `gdl learners` lists them"
    if not isinstance(model, learner.accepts):
        return [WRONG_KIND.at(model.span, f"it takes {learner.accepts.noun}, and this is {model.noun}", fix)]
    objective = getattr(model, "objective", None)
    if objective and objective.criterion not in learner.criteria:
        message = f"it is not made for {CRITERIA[objective.criterion]}"
        note = Note(f'to take such models, a learner lists "{objective.criterion}" in its `criteria`')
        return [OTHER_CRITERION.at(model.span, message, fix, [note])]
    return list(learner.check(model))


def configure(wanted: Iterable[Wanted], options: Mapping[str, Any]) -> list[Named]:
    """The learners with their options. `OPTION` goes to all that have it, and `LEARNER.OPTION` to one."""
    named = [_resolve(each) for each in wanted]
    fields = {name: {field.alias: field for field in attrs.fields(kind) if field.init} for name, kind, _ in named}
    settings: dict[str, dict[str, Any]] = {name: {} for name in fields}
    for key in sorted(options, key=lambda key: "." in key):  # so one learner's own setting wins
        owner, _, option = key.rpartition(".")
        if owner and owner not in fields:
            raise usage_error(f"`{key}` is for `{owner}`, which is not being run", suggest(owner, fields))
        owners, option = [owner] if owner else list(fields), option.replace("-", "_")
        takers = [name for name in owners if option in fields[name]]
        if not takers:
            known = dict.fromkeys(each for name in owners for each in fields[name])
            fix = suggest(option, known) or "leave it out"
            raise usage_error(f"there is no option `{option}` for {' or '.join(owners)}", fix)
        for name in takers:
            field, value = fields[name][option], options[key]
            is_unread = isinstance(value, str) and not field.converter  # a plain field would take "false" for true
            settings[name][option] = option_of(field).convert(value, field) if is_unread else value
    made = []
    for name, kind, given in named:
        with blaming(name, f"check its options: `gdl learners {name}` lists them"):
            made.append((name, attrs.evolve(given, **settings[name]) if given else kind(**settings[name])))
    return made


def _resolve(wanted: Wanted) -> tuple[str, type[Learner], Learner | None]:
    if isinstance(wanted, str | os.PathLike):
        return os.fspath(wanted), find(os.fspath(wanted)), None
    kind, given = (type(wanted), wanted) if isinstance(wanted, Learner) else (wanted, None)
    if not (isinstance(kind, type) and issubclass(kind, Learner)):
        raise usage_error(f"{wanted!r} is not a learner", "give a learner's name, or an instance of a gdl.Learner")
    with blaming(kind.__name__, "mend the class"):
        check_declarations(kind)
    return name_of(kind), kind, given


def run_one(
    model: Model,
    name: str,
    learner: Learner,
    warnings: list[Diagnostic],
    request: Request,
    progress: Callable[[float], None] | None,
) -> Result:
    """Run one entry of a `plan`, and stamp its result with how to repeat it."""
    if request.exact and not learner.exact:
        warnings = [*warnings, NOT_EXACT.at(None, "it works in floating point, so its answer is not in fractions")]
    for warning in warnings:
        _about(name, warning).warn()
    seed = request.drawn_seed if request.seed is None and learner.random else request.seed
    exact = learner.exact and (request.exact or model.is_exact)
    context = Context(
        episodes=request.episodes,
        runs=request.runs,
        seed=seed or 0,
        jobs=request.jobs or available_cores(),
        exact=exact,
        debug=request.debug,
        progress=progress or (lambda share: None),
    )
    with nullcontext() if request.debug else blaming(name, "run it with --debug for the traceback"):
        result = learner.run(model.exact() if exact else model.rounded(), context)
    if not isinstance(result, Result):
        raise LEARNER_FAILED.error(None, f"{name} returned {type(result).__name__}", "return a gdl.Result from `run`")
    if fault := next(malformations(result, model), ""):
        raise LEARNER_FAILED.error(None, f"in the result of {name}, {fault}", "mend the learner, or tell its author")
    for warning in result.warnings:
        _about(name, warning).warn()
    if (objective := getattr(model, "objective", None)) and objective.minimize:
        result = in_costs(result, type(learner))
    return attrs.evolve(
        result,
        model=model,
        learner=name,
        options=attrs.asdict(learner, recurse=False),
        seed=seed,
        notes=[*result.notes, *map(_held_to, model.fixed.items())],
        warnings=(*warnings, *result.warnings),
    )


def _held_to(fixed: tuple[str, Sequence[str]]) -> str:
    policy, players = fixed
    if not players:
        return f"Fixing `{policy}` had no effect: an earlier policy left it no decision."
    return f"`{policy}` is fixed for {listed(players)}: nothing here says that it is a best reply."
