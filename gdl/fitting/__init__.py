"""`gdl.fit`: the options of learners that make the choices in an experiment most likely."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, overload

import attrs

from gdl.builder import MAX_SIZE
from gdl.diagnostics import GdlError, usage_error
from gdl.files import PathLike
from gdl.fitting.candidates import candidates
from gdl.fitting.clusters import Clusters
from gdl.fitting.estimation import Estimation
from gdl.fitting.fits import Fit, Fits
from gdl.fitting.games import game_builder
from gdl.fitting.likelihood import Observations
from gdl.fitting.problems import NO_OBSERVATIONS
from gdl.learning.configuring import Wanted
from gdl.learning.faults import blaming
from gdl.model.base import Model
from gdl.model.plays import Plays


@overload
def fit(game: PathLike | Model, data: Any, learner: Wanted, /, **settings: Any) -> Fit: ...
@overload
def fit(game: PathLike | Model, data: Any, learner: list[Any] | tuple[Any, ...], /, **settings: Any) -> Fits: ...
def fit(
    game: PathLike | Model,
    data: Any,
    learner: Wanted | Sequence[Wanted],
    /,
    *,
    free: str | Sequence[str] = (),
    cluster: str | None = None,
    params: Mapping[str, Any] | None = None,
    fix: str | Sequence[str] = (),
    columns: Mapping[str, str] | None = None,
    labels: Mapping[Any, Any] | None = None,
    where: Mapping[str, Any] | None = None,
    max_size: int = MAX_SIZE,
    progress: Callable[[float], None] | None = None,
    options: Mapping[str, Any] | None = None,
    **more: Any,
) -> Fit | Fits:
    """Fit a learner, or each of a list, by maximum likelihood. Other keywords, or `options`, hold options fixed.

    `game` is a game or its file; only a file can be given `params`, or treatments by the data. `data` is a table's
    file, a pandas or Polars frame, or a result's `plays`. A learner may be a dict of player → rule. `free` names
    more options to estimate, as `OPTION` or `PLAYER.OPTION`. `cluster` is `session`, `subject` or `choice`. `columns`
    gives the headings of columns that are called otherwise, `labels` the actions that codes stand for, and `where`
    the values of the rows to keep.
    """
    several = isinstance(learner, list | tuple)
    wanted: Any = learner if several else [learner]
    if not wanted:
        raise usage_error("there is no learner to fit", "name one or more: `gdl learners` lists them")
    chosen = candidates(wanted, {**(options or {}), **more}, [free] if isinstance(free, str) else free)
    build = game_builder(game, params or {}, [fix] if isinstance(fix, str) else fix, max_size)
    if isinstance(data, Plays):
        plays = data
    else:
        from gdl.io.plays import read_plays

        plays = read_plays(data, build({}), build=build, columns=columns, labels=labels, where=where)
    for warning in plays.warnings:
        warning.warn()
    observations = Observations.of(plays)
    if not len(observations):
        raise NO_OBSERVATIONS.error(
            None, "no subject in the data had a choice of actions", "check the game and the data"
        )
    clusters = Clusters.of(observations, cluster)
    sources = [*plays.games[0].sources, *([Path(data)] if isinstance(data, str | os.PathLike) else [])]

    # Every refusal comes before the work.
    estimations = [Estimation.of(candidate, observations) for candidate in chosen]
    fits: list[Fit] = []

    def report(share: float) -> None:
        if progress:
            progress((len(fits) + share) / len(estimations))

    for each in estimations:
        with blaming(each.candidate.name, "report this to the learner's author"):
            fits.append(each.fit(clusters, sources, report))
    _report(fits)
    return Fits(fits) if several else fits[0]


def _report(fits: Sequence[Fit]) -> None:
    """An impossible choice is an error only if it leaves no learner to rank."""
    if all(each.log_likelihood == -math.inf for each in fits):
        raise GdlError(*(attrs.evolve(each.warnings[-1], severity="error") for each in fits))
    for each in fits:
        for warning in each.warnings:
            warning.warn()
