"""Choose learners for a model, give them their options, check that they suit it, and run them."""

import os
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any, overload

import attrs

from gdl.diagnostics import Diagnostic, GdlError, Note, Problem, suggest, usage_error
from gdl.files import PathLike
from gdl.learning.configuring import Named, Wanted, configure
from gdl.learning.costs import in_costs
from gdl.learning.faults import LEARNER_FAILED, blaming
from gdl.learning.learner import OTHER_CRITERION, WRONG_KIND, Context, Learner
from gdl.learning.lineup import BAD_LINEUP, Lineup, as_seen_by, is_about_theory, members, options_of
from gdl.learning.options import count
from gdl.learning.registry import find, learners
from gdl.learning.result import Result, malformations
from gdl.model.base import Model
from gdl.model.objective import CRITERIA
from gdl.text import listed

LEFT_OUT = Problem("L007", "left-out", "A default learner does not suit the model.", severity="note")
NONE_SUITS = Problem("L010", "no-default-learner", "No learner was named, and no default one suits the model.")
NOT_EXACT = Problem("L008", "not-exact", "A learner cannot answer in fractions.", severity="warning")

MATCHINGS = ("random", "fixed")
_HEEDED_BY = {
    "subjects": "a learning rule on a game tree",
    "every": "a learner that plays episodes and learns from them",
    "log": "a learning rule, or rollout, on a game tree",
}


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
    subjects: int | None = None,
    matching: str | None = None,
    every: float | None = None,
    log: PathLike | bool = False,
    jobs: int | None = None,
    exact: bool = False,
    debug: bool = False,
    progress: Callable[[float], None] | None = None,
    options: Mapping[str, Any] | None = None,
    **more: Any,
) -> Result | list[Result]:
    """Run a learner, given by name, Python file or instance. Other keywords, or `options`, set its options.

    A list of learners gives a list of results. So does none: the default learners that suit the model run.
    A dict of player → rule gives one result, and `options={"PLAYER.OPTION": …}` sets one player's option.

    `subjects` is the size of a population in each role, whose `matching` is `"random"` or `"fixed"`. `every` spaces
    the points of the curves evenly. With `log`, the result has `plays`; if it is a path, they are also written there.
    """
    if not isinstance(model, Model):
        raise usage_error(f"gdl.run takes a model, not {type(model).__name__}", "pass gdl.load(path)")
    several = isinstance(learner, list | tuple)
    wanted: Any = learner if several else [learner]
    room = {"subjects": subjects, "matching": matching, "every": every, "log": bool(log)}
    request = Request(episodes=episodes, runs=runs, seed=seed, jobs=jobs, exact=exact, debug=debug, **room)
    path = log if isinstance(log, str | os.PathLike) else None
    if path:
        from gdl.io.plays import check_log_path, write_plays

        check_log_path(path, model.sources)
    planned = plan(model, wanted, {**(options or {}), **more}, request)
    _check_unambiguous(room, options or {}, [learner for _, learner, _ in planned])
    results = []
    for name, each, warnings in planned:
        results.append(run_one(model, name, each, warnings, request, progress))
        if path and results[-1].plays is not None:
            write_plays(results[-1].plays, path)
        if results[-1].interrupted:
            break
    return results if several else results[0]


def _check_unambiguous(keywords: Mapping[str, Any], options: Mapping[str, Any], chosen: Sequence[Learner]) -> None:
    """A keyword that is also the name of an option may have been meant for that option."""
    own = {key.rpartition(".")[2] for learner in chosen for key in options_of(learner)}
    for name in own - {key.rpartition(".")[2] for key in options}:
        if keywords.get(name):
            message = f"`{name}` is both a keyword of gdl.run and an option of the learner"
            raise usage_error(message, f'give the option as options={{"{name}": …}}, also if you want the keyword')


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
    subjects: Any = _at_least(1)
    matching: Any = None
    every: Any = _at_least(1)
    log: Any = False
    drawn_seed: int = attrs.field(init=False, factory=lambda: secrets.randbelow(10**9))

    def __attrs_post_init__(self) -> None:
        if self.matching not in (None, *MATCHINGS):
            raise usage_error(f"matching cannot be `{self.matching}`", suggest(str(self.matching), MATCHINGS))
        if self.matching and not self.subjects:
            raise usage_error("there is a matching, but no population to match", "add --subjects N")

    def check(self, model: Model, named: Sequence[Named]) -> None:
        """Refuse what would go unheeded. A solver may run beside a learner that heeds it, for comparison."""
        for setting, heeded_by in _HEEDED_BY.items():
            if not getattr(self, setting):
                continue
            takers = [name for name, learner in named if setting in learner.honours(model)]
            deaf = [name for name, learner in named if name not in takers and (learner.random or not takers)]
            if deaf:
                message = f"--{setting} does not apply to {listed(deaf)} on {model.noun}"
                raise usage_error(message, f"leave it out: it is for {heeded_by}")
            if setting == "log" and len(takers) > 1:
                message = f"a log holds the play of one learner, and {len(takers)} would play: {listed(takers)}"
                raise usage_error(message, "name one of them")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def plan(
    model: Model, wanted: Sequence[Wanted], options: Mapping[str, Any], request: Request | None = None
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
    if refusals and (wanted or any(errors[0].code == BAD_LINEUP.code for errors in refusals.values())):
        raise GdlError(*(_refusal(name, error, model) for name, errors in refusals.items() for error in errors))
    if not wanted and any(not (each.random or each.last_resort) for _, each, _ in suited):
        suited = [(name, each, findings) for name, each, findings in suited if not each.last_resort]
    is_solved = any(each.last_resort for _, each, _ in suited)
    left_out: dict[tuple[str, str], list[str]] = {}
    for name, (first, *_) in refusals.items():
        if first.code != WRONG_KIND.code and (find(name).random or not is_solved):
            left_out.setdefault((first.message, first.fix), []).append(name)
    for reason, names in left_out.items():
        LEFT_OUT.at(None, f"left out {' and '.join(names)}: {'; '.join(filter(None, reason))}").warn()
    if not suited:
        others = _suitable(model)
        fix = f"after the file, name one that does: {others}" if others else "`gdl learners` lists the others"
        raise NONE_SUITS.error(model.span, "no default learner suits this model", fix)
    if request:
        request.check(model, [(name, learner) for name, learner, _ in suited])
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
    if isinstance(learner, Lineup):
        return list(learner.misfits(model)) or list(_findings_of_roles(learner, model))
    fix = "choose another learner: `gdl learners` lists them"
    if not isinstance(model, learner.accepts):
        return [WRONG_KIND.at(model.span, f"it takes {learner.accepts.noun}, and this is {model.noun}", fix)]
    objective = getattr(model, "objective", None)
    if objective and objective.criterion not in learner.criteria:
        message = f"it is not made for {CRITERIA[objective.criterion]}"
        note = Note(f'to take such models, a learner lists "{objective.criterion}" in its `criteria`')
        return [OTHER_CRITERION.at(model.span, message, fix, [note])]
    return list(learner.check(model))


def _findings_of_roles(lineup: Lineup, model: Model) -> Iterator[Diagnostic]:
    roles = lineup.roles(model)
    if len(roles) == 1:
        yield from refusals_and_warnings(roles[0].learner, model)
        return
    for role in roles:
        who = listed(model.players[player] for player in role.players)
        for finding in refusals_and_warnings(role.learner, as_seen_by(role, model)):
            if not is_about_theory(finding):
                yield _about(f"the rule of {who}", finding)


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
        subjects=request.subjects,
        matching=request.matching or MATCHINGS[0],
        every=request.every,
        log=request.log,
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
        result = in_costs(result, type(next(iter(members(learner).values()))))
    return attrs.evolve(
        result,
        model=model,
        learner=name,
        options=options_of(learner),
        titles={**_titles(learner), **result.titles},
        seed=seed if learner.random else None,
        notes=[*result.notes, *map(_held_to, model.fixed.items())],
        warnings=(*warnings, *result.warnings),
    )


def _titles(learner: Learner) -> dict[str, str]:
    """Those of its bases too."""
    kinds = [kind for member in members(learner).values() for kind in reversed(type(member).__mro__)]
    return {key: words for kind in kinds for key, words in vars(kind).get("titles", {}).items()}


def _held_to(fixed: tuple[str, Sequence[str]]) -> str:
    policy, players = fixed
    if not players:
        return f"Fixing `{policy}` had no effect: an earlier policy left it no decision."
    return f"`{policy}` is fixed for {listed(players)}: nothing here says that it is a best reply."
