"""From a learner, its free options and the observations to its fit."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import Diagnostic, GdlError, Note, usage_error
from gdl.fitting.candidates import Candidate
from gdl.fitting.clusters import Clusters
from gdl.fitting.fits import Fit
from gdl.fitting.likelihood import Likelihood, Observations
from gdl.fitting.problems import IMPOSSIBLE_CHOICE, NOT_CONVERGED
from gdl.fitting.ranges import Range
from gdl.fitting.search import Peak, Surface
from gdl.fitting.uncertainty import uncertainty
from gdl.learning.faults import blaming
from gdl.learning.learner import Learner
from gdl.learning.lineup import OTHERS
from gdl.learning.runner import refusals_and_warnings
from gdl.model.arrays import Floats
from gdl.model.game import GameTree
from gdl.text import counted

_RIVAL = 5
"""How far below the best, on a sample, the log-likelihood of a peak may be if it is to be climbed on all the data."""


@attrs.frozen(eq=False)
class Estimation:
    candidate: Candidate
    free: Mapping[str, Range]
    likelihood: Likelihood

    @classmethod
    def of(cls, candidate: Candidate, observations: Observations) -> Estimation:
        """It raises the learner's refusal. Its warnings are about long runs, and do not touch a likelihood."""
        games = observations.plays.games
        if observations.plays.symmetric and list(candidate.rules) != [OTHERS]:
            message = f"{candidate.name} has a rule or an option for one player, but the data do not name the players"
            raise usage_error(message, "name their column, as in --column player=HEADING")
        candidate = candidate.in_use(games)
        with blaming(candidate.name, "report this to the learner's author"):
            free = {name: Range.of(each.option, games) for name, each in candidate.free.items()}
            for name, each in candidate.free.items():
                if not each.option.fitted:  # its declared bounds were not made for a search
                    free[name] = free[name].narrowed(partial(_accepts, candidate, games, name))
            typical = candidate.learner({name: each.value(0.5) for name, each in free.items()})
            if refusal := _refusal(typical, games):
                raise GdlError(attrs.evolve(refusal, message=f"{candidate.name}: {refusal.message}"))
            return cls(candidate, free, Likelihood.of(candidate.name, typical, observations))

    def at(self, point: Floats) -> Learner:
        pairs = zip(self.free.items(), point.tolist(), strict=True)
        return self.candidate.learner({name: each.value(place) for (name, each), place in pairs})

    def surface(self, likelihood: Likelihood) -> Surface:
        def log_probabilities(point: Floats) -> Floats:
            try:
                return likelihood(self.at(point))
            except GdlError:  # as when weights overflow; if no point is better, `fit` meets the error again
                return np.full(len(likelihood.observations), -np.inf)

        low, high = np.array([each.ends for each in self.free.values()], float).T
        return Surface(log_probabilities, low, high)

    def peak(self, progress: Callable[[float], None]) -> Peak:
        """The highest that any start leads to. Large data are explored on a sample."""
        whole = explored = self.surface(self.likelihood)
        sample = self.likelihood.observations.sample()
        if sample is not self.likelihood.observations:
            explored = self.surface(Likelihood.of(self.candidate.name, self.at(np.full(len(self.free), 0.5)), sample))
        starts, peaks = explored.starts(), []
        for start in starts:
            peaks.append(explored.climb(start))
            progress(len(peaks) / (len(starts) + 1))
        if explored is not whole:
            peaks = [whole.climb(start) for start in _restarts(explored, peaks)]
        return whole.settled(max(peaks, key=lambda peak: peak.height))

    def fit(self, clusters: Clusters, sources: Sequence[Path], progress: Callable[[float], None]) -> Fit:
        """Where players start unevenly by default, one `initial` for all would bias the rest, so BIC picks."""
        observed = self.likelihood.observations
        apart = None if observed.plays.symmetric else self.candidate.by_player(observed.plays.games)
        if apart is None:
            return self._fit(clusters, sources, progress)
        shared = self._fit(clusters, sources, lambda share: progress(share / 2))
        each = Estimation.of(apart, observed)._fit(clusters, sources, lambda share: progress((1 + share) / 2))
        return each if each.bic < shared.bic else shared

    def _fit(self, clusters: Clusters, sources: Sequence[Path], progress: Callable[[float], None]) -> Fit:
        peak = self.peak(progress) if self.free else Peak(np.zeros(0), math.nan)
        learner = self.at(peak.point)
        logs = self.likelihood(learner)
        is_possible = bool(np.isfinite(logs).all())
        return Fit(
            learner=self.candidate.name,
            fitted=learner,
            estimates=self._estimates(peak, clusters) if self.free and is_possible else {},
            free=tuple(self.free),
            held=self.candidate.held,
            log_likelihood=float(logs.sum()) if is_possible else -math.inf,
            warnings=tuple(self._warnings(peak, logs)),
            clusters=clusters,
            likelihood=self.likelihood,
            sources=sources,
        )

    def _estimates(self, peak: Peak, clusters: Clusters) -> dict[str, dict[str, Any]]:
        limits = [each.limit(coordinate) for each, coordinate in zip(self.free.values(), peak.point, strict=True)]
        at_limit = np.array([limit is not None for limit in limits])
        known = uncertainty(self.surface(self.likelihood), peak, clusters.of_each, at_limit)
        estimates = {}
        for axis, (name, each) in enumerate(self.free.items()):
            coordinate = peak.point.item(axis)
            estimate: dict[str, Any] = {"value": each.value(coordinate), "se": None, "interval": None}
            estimate["status"] = "estimated"
            if known.idle[axis] or known.confounded[axis]:
                estimate["status"] = "flat" if known.idle[axis] else "confounded"
            elif at_limit[axis]:
                estimate |= {"value": limits[axis], "status": "limit"}
            elif coordinate in each.ends:
                estimate["status"] = "bound"
            elif np.isfinite(error := known.errors.item(axis)):
                estimate["se"] = error * _slope(each, coordinate)
            if np.isfinite(known.intervals[axis]).all():
                estimate["interval"] = _values(each, known.intervals[axis])
            estimates[name] = estimate
        return estimates

    def _warnings(self, peak: Peak, logs: Floats) -> Iterator[Diagnostic]:
        observations = self.likelihood.observations
        impossible = observations.moves[~np.isfinite(logs)].tolist()
        if impossible:
            plays, first = observations.plays, impossible[0]
            message = f"{self.candidate.name} gives probability 0 to {plays.describe(first)}"
            message += ", with the best options found" if self.free else ""
            notes = [Note(f"and to {counted(len(impossible) - 1, 'more choice')}")] if impossible[1:] else []
            fix = "it cannot have made these data: use options, or a rule, under which every action keeps some chance"
            yield IMPOSSIBLE_CHOICE.at(plays.place(first), message, fix, notes)
        elif not peak.converged:
            message = f"{self.candidate.name}: the likelihood was still rising when the search ended"
            yield NOT_CONVERGED.at(None, message, "hold an option fixed with -o")


def _refusal(learner: Learner, games: Sequence[GameTree]) -> Diagnostic | None:
    findings = (finding for game in games for finding in refusals_and_warnings(learner, game))
    return next((finding for finding in findings if finding.severity == "error"), None)


def _accepts(candidate: Candidate, games: Sequence[GameTree], option: str, value: float) -> bool:
    """The option of other players moves too, lest its default be what is refused."""
    alike = [name for name, each in candidate.free.items() if each.field == candidate.free[option].field]
    return not _refusal(candidate.learner(dict.fromkeys(alike, value)), games)


def _restarts(sample: Surface, peaks: list[Peak]) -> Iterator[Floats]:
    """Where to start on all the data: at the sample's peaks that are near the best, one of each height."""
    best = max(peak.height for peak in peaks)
    for peak in {round(best - peak.height, 2): peak for peak in peaks if peak.height > best - _RIVAL}.values():
        point = sample.settled(peak).point
        yield point
        # A sample may not show a peak that lies inside, and from an end no slope need lead to it.
        if (at_end := (point <= sample.low) | (point >= sample.high)).any():
            yield np.where(at_end, 0.5, point)


def _slope(values: Range, coordinate: float) -> float:
    """For a standard error by the delta method."""
    step = 1e-6
    return (values.value(coordinate) - values.value(coordinate - step)) / step


def _values(values: Range, coordinates: Floats) -> list[float]:
    ends = np.clip(coordinates, *values.ends).tolist()
    return [values.value(end) if (limit := values.limit(end)) is None else limit for end in ends]
