"""Train all the runs, measure them on the way, and sum them up as a result."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple, Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from gdl.learning.episodes import health
from gdl.learning.episodes.curves import checkpoints, curves_of, estimate
from gdl.learning.episodes.groups import NO_GROUP, group_of_each, typical_run
from gdl.learning.episodes.layout import Layout
from gdl.learning.episodes.problems import BAD_RULE
from gdl.learning.episodes.training import Training
from gdl.learning.result import Group, Result
from gdl.model.arrays import Floats, Ints
from gdl.model.views import ByChoice, ByPoint
from gdl.text import counted

BLOCK = 1 << 18
"""How many numbers are measured at once."""
SHARE = 0.05
"""The curves may add this share to the steps played, or a scorer's `allowance` if that is more."""
Records = NDArray[np.void]
Samples = dict[str, Floats]
"""Name → an array with a row for each run."""


class Scorer(Protocol):
    """Reads and scores what runs have learnt in one kind of model. `memory` and `runs` are of a block of runs."""

    allowance: ClassVar[float]
    """The steps of scoring that the curves may always take."""
    tolerance: ClassVar[float]
    """How far a mean policy may be from a run's, at any choice, and still stand for it."""

    def steps(self, runs: int) -> float:
        """Roughly the work of scoring that many runs."""

    def policies(self, memory: Records, runs: Records) -> Floats:
        """Runs × choices."""

    def scores(self, memory: Records, runs: Records, policies: Floats, final: bool) -> Samples:
        """A number for each run. In the end, also `start_value` as runs × players."""

    def tracked_at(self, episodes: int, runs: int) -> list[int]:
        """The episodes before the last at which to take `tracked`."""

    def tracked(self, memory: Records, recent: Samples) -> Samples:
        """What is cheap enough to measure often: a number for each run, or for each of its players."""

    def by_point(self, policies: Floats) -> Iterator[tuple[str, str, Floats]]:
        """In the end: a key, the name of its column in a table, and runs × points."""

    def estimates(self, samples: Samples) -> dict[str, dict[str, Any]]:
        """The `mean` and `se` of each, over all the runs."""

    def places(self, policies: Floats, start_values: Floats) -> Floats:
        """Runs × coordinates, for `groups`."""

    def notes(self, runs: Records) -> list[str]:
        """What the reader should know about the scores."""


class _Measured(NamedTuple):
    samples: Samples
    sums: dict[tuple[str, str], Floats]
    """What `by_point` gives, summed over the runs."""
    by_choice: frozenset[str] = frozenset()
    """The samples that have a number for each choice."""


@attrs.frozen
class Study:
    """One learner's runs on one model. `own_measures` and `own_report` are its methods, of memory and seats."""

    layout: Layout
    scorer: Scorer
    training: Training
    own_measures: Callable[[Records, Records], Mapping[str, Floats]]
    own_report: Callable[[Records, Records], Mapping[str, Any]]

    def result(self, episodes: int) -> Result:
        runs, context = self.training.runs, self.training.context
        allowance = max(self.scorer.allowance, SHARE * len(runs) * episodes * self.training.loop.steps)
        planned = checkpoints(episodes, affordable=allowance / self.scorer.steps(len(runs)))
        tracked = self.scorer.tracked_at(episodes, len(runs))
        policies = np.empty((len(runs), len(self.layout.model.choice_label)))
        points, last = {}, None
        with context.until_interrupted():
            for checkpoint in tracked or planned:
                self._advance(checkpoint, episodes)
                if self.training.done.all():
                    break
                points[checkpoint] = self.scorer.estimates(self._measure(scored=checkpoint in planned).samples)
            self._advance(episodes, episodes)
            last = self._measure(policies)
        if not runs["played"].any():
            raise KeyboardInterrupt
        result = self._summary(last or self._measure(policies), policies, points)
        if episodes > 1 and not planned and result.curves:
            note = "Scoring so many runs is slow, so the scores have only their last point. Fewer runs get more."
            return attrs.evolve(result, notes=[*result.notes, note])
        return result

    def _advance(self, target: int, total: int) -> None:
        self.training.advance(target, total)
        health.require_unstuck(self.layout, self.training)

    def _measure(self, last_policies: Floats | None = None, scored: bool = True) -> _Measured:
        """Measure every run. In the end, `last_policies` is there to be filled in."""
        training, count = self.training, len(self.training.runs)

        def measure(block: slice) -> _Measured:
            memory, runs, seats = training.memory(block), training.runs[block], training.seats[block]
            health.require_sound(self.layout, training.loop.rules, memory, runs, block.start)
            samples, sums = {}, {}
            if scored:
                policies = self.scorer.policies(memory, runs)
                samples = self.scorer.scores(memory, runs, policies, final=last_policies is not None)
            if last_policies is not None:
                last_policies[block] = policies
                sums = {(key, column): rows.sum(axis=0) for key, column, rows in self.scorer.by_point(policies)}
            own = self._checked_measures(memory, seats)
            by_choice = frozenset(name for name, rows in own.items() if rows.ndim > 1)
            return _Measured(samples | self.scorer.tracked(memory, training.recent(block)) | own, sums, by_choice)

        # Sums are added block by block, so the blocks must not depend on the number of threads.
        size = max(8, BLOCK // max(self.layout.size, len(self.layout.model.choice_label), 1))
        blocks = (slice(first, min(first + size, count)) for first in range(0, count, size))
        parts = training.map(measure, blocks, self.scorer.steps(count) if scored else count * self.layout.size)
        return _Measured(
            {name: np.concatenate([part.samples[name] for part in parts]) for name in parts[0].samples},
            {name: np.sum([part.sums[name] for part in parts], axis=0) for name in parts[0].sums},
            parts[0].by_choice,
        )

    def _checked_measures(self, memory: Records, seats: Records) -> Samples:
        samples = {name: np.asarray(rows) for name, rows in self.own_measures(memory, seats).items()}
        by_run, by_choice = (len(memory),), (len(memory), len(self.layout.model.choice_label))
        for name, rows in samples.items():
            if rows.shape not in (by_run, by_choice):
                message = f"`measure` gave `{name}` the shape {rows.shape}, not {by_run} or {by_choice}"
                raise BAD_RULE.error(None, message, "give a number for each run, or runs × choices")
        return samples

    def _summary(self, last: _Measured, policies: Floats, points: dict[int, Any]) -> Result:
        model, runs, memory = self.layout.model, self.training.runs, self.training.memory()
        samples, played = last.samples, runs["played"]
        estimates = self.scorer.estimates(samples)
        start_value = estimates.pop("start_value")["mean"]
        episodes = math.ceil(played.mean()) if played.min() < played.max() else int(played[0])
        done, seats = self.training.done, self.training.seats
        curves = curves_of(points | {int(played.max()) if done.any() else episodes: estimates})
        for name, curve in curves.items():
            if name in last.by_choice:
                curve["labels"] = [
                    f"{model.points[p]}: {model.action_name(c)}" for c, p in enumerate(model.choice_point)
                ]

        mean_policy = policies.mean(axis=0)
        group_of = group_of_each(self.scorer.places(policies, samples["start_value"]))
        if is_scattered := (group_of == NO_GROUP).all():
            group_of[:] = 0
        groups, notes = self._groups(group_of, policies, mean_policy, samples)
        if is_scattered:
            notes.insert(0, "The runs ended in many places, none of them common. The start value is their mean.")
        notes += self.scorer.notes(runs)
        if done.any():
            notes.append(f"The rule ended {done.sum():,} of {counted(len(runs), 'run')}.")
        elif played.min() < played.max():
            notes.append(f"The runs were stopped after {played.min():,} to {played.max():,} episodes.")
        extra = dict(self.own_report(memory, seats))
        for (key, column), total in last.sums.items():
            extra[key] = ByPoint(model, total / len(runs), column=column)
        if "steps" in (runs.dtype.names or ()):
            extra["steps"] = int(runs["steps"].sum())
        fields = {name: seats[name] for name in self.training.loop.rules.run_fields}
        fields |= {name: memory[name] for name in memory.dtype.names or ()}
        return Result(
            policy=ByChoice(model, mean_policy),
            start_value=start_value,
            metrics={name: each for name, each in estimates.items() if name not in last.by_choice},
            groups=groups,
            curves=curves,
            episodes=episodes,
            runs=len(runs),
            extra=extra,
            notes=notes,
            each_run=fields | samples | {"policy": policies, "episodes": played, "group": group_of},
            interrupted=self.training.context.interrupted,
        )

    def _groups(
        self, group_of: Ints, policies: Floats, mean_policy: Floats, samples: Samples
    ) -> tuple[list[Group], list[str]]:
        """The groups, and a note if one run's policy has to stand for a whole group."""
        groups, typical_runs = [], []
        for number in range(group_of.max() + 1):
            members = np.flatnonzero(group_of == number)
            is_all = len(members) == len(policies)
            own = policies if is_all else policies[members]
            policy, extra = mean_policy if is_all else own.mean(axis=0), {}
            if (typical := typical_run(own, policy, self.scorer.tolerance)) is not None:
                typical_runs.append(run := members[typical])
                policy = policies[run].copy()
                alone = slice(run, run + 1)
                extra = dict(self.own_report(self.training.memory(alone), self.training.seats[alone]))
            group = Group(
                share=len(members) / len(policies),
                policy=ByChoice(self.layout.model, policy),
                start_value=estimate(samples["start_value"][members])["mean"],
                metrics={name: estimate(rows[members]) for name, rows in samples.items() if rows.ndim == 1},
                extra=extra,
            )
            groups.append(group)
        if left_over := float(np.mean(group_of == NO_GROUP)):
            groups.append(Group(share=left_over))
        if not typical_runs:
            return groups, []
        if len(groups) > 1:
            return groups, ["Where the policies within a group differ in places, that of a typical run is shown."]
        return groups, [
            f"The runs' policies differ in places, so run {typical_runs[0] + 1:,} is shown, as a typical one."
        ]
