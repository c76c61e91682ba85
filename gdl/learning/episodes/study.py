"""Train all the runs, measure them on the way, and sum them up as a result."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple, Protocol

import attrs
import numpy as np

from gdl.learning.episodes.curves import Schedule, curves_of, estimate, even_schedule, usual_schedule
from gdl.learning.episodes.groups import NO_GROUP, group_of_each, typical_run
from gdl.learning.episodes.minds import Reader
from gdl.learning.episodes.training import Records as Records
from gdl.learning.episodes.training import State, Training
from gdl.learning.episodes.watching import Watcher
from gdl.learning.result import Group, Result
from gdl.model.arrays import Floats, Ints
from gdl.model.views import ByChoice, ByPoint
from gdl.text import counted

BLOCK = 1 << 18
"""How many numbers are measured at once."""
SHARE = 0.05
"""The curves may add this share to the steps played, or a scorer's `allowance` if that is more."""
ASKED_ALLOWANCE, FEW_POINTS = 5e7, 100
"""The steps of scoring for points that the user asked for; and how many may have the usual allowance instead."""
KEPT_BYTES = 1 << 23
"""How much is kept of the runs' earlier states, to be measured together."""
Points = dict[int, dict[str, dict[str, Any]]]
"""Episodes → name → `mean` and `se`."""
Samples = dict[str, Floats]
"""Name → an array with a row for each run."""


class Scorer(Protocol):
    """Reads and scores what runs have learnt in one kind of model. `memory` and `seats` are of a block of runs."""

    allowance: ClassVar[float]
    """The steps of scoring that the curves may always take."""
    tolerance: ClassVar[float]
    """How far a mean policy may be from a run's, at any choice, and still stand for it."""

    def steps(self, runs: int) -> float:
        """Roughly the work of scoring that many runs."""

    def policies(self, memory: Records, seats: Records) -> Floats:
        """Runs × choices."""

    def scores(self, memory: Records, seats: Records, policies: Floats, final: bool) -> Samples:
        """A number for each run. In the end, also `start_value` as runs × players."""

    def tracked_at(self, episodes: int, runs: int) -> list[int]:
        """The episodes before the last at which to take `tracked`."""

    def tracked(self, memory: Records, recent: Samples) -> Samples:
        """What is cheap enough to measure often: a number for each run, or for each of its players."""

    def by_point(self, policies: Floats) -> Iterator[tuple[str, str, Floats]]:
        """In the end: a key, the name of its column in a table, and runs × points."""

    def estimates(self, samples: Samples) -> dict[str, dict[str, Any]]:
        """The `mean` and `se` of each, over the runs on its first axis."""

    def places(self, policies: Floats, start_values: Floats) -> Floats:
        """Runs × coordinates, for `groups`."""

    def notes(self, runs: Records) -> list[str]:
        """What the reader should know about the scores."""


class _Kept(NamedTuple):
    state: list[bytes]
    tally: Floats | None


class _Measured(NamedTuple):
    samples: Samples
    sums: dict[tuple[str, str], Floats]
    """What `by_point` gives, summed over the runs."""
    by_choice: frozenset[str] = frozenset()
    """The samples that have a number for each choice."""


@attrs.frozen
class Study:
    """One learner's runs on one model, or those of several that play together."""

    model: Any
    scorer: Scorer
    reader: Reader
    training: Training
    watcher: Watcher

    @property
    def tally(self) -> Floats | None:
        return self.watcher.tally

    def result(self, episodes: int) -> Result:
        runs, context = self.training.runs, self.training.context
        policies = np.empty((len(runs), len(self.model.choice_label)))
        points: Points = {}
        schedule, last = self._schedule(episodes), None
        with context.until_interrupted():
            self._follow(schedule, episodes, points)
            self._advance(episodes, episodes)
            last = self._measure(self.training.state, policies)
        if not runs["played"].any():
            raise KeyboardInterrupt
        result = self._summary(last or self._measure(self.training.state, policies), policies, points, schedule)
        return attrs.evolve(result, notes=[*result.notes, *(schedule.notes if result.curves else ())])

    def _schedule(self, episodes: int) -> Schedule:
        runs, every = len(self.training.runs), self.training.context.every
        played = runs * episodes * self.training.loop.steps
        affordable = max(self.scorer.allowance, SHARE * played) / self.scorer.steps(runs)
        if every:
            many = max(min(affordable, FEW_POINTS), ASKED_ALLOWANCE / self.scorer.steps(runs))
            return even_schedule(episodes, every, many, len(self.model.choice_label))
        return usual_schedule(episodes, affordable, self.scorer.tracked_at(episodes, runs))

    def _follow(self, schedule: Schedule, episodes: int, points: Points) -> None:
        """Stop at each point. Evenly spaced ones may be thousands, so they are kept, and measured many at once."""
        training, kept = self.training, dict[int, _Kept]()
        together = KEPT_BYTES // sum(array.nbytes for array in training.state) if training.context.every else 0
        try:
            for point in schedule.points:
                self._advance(point, episodes)
                if training.done.all():
                    break
                if together > 1:
                    kept[point] = _Kept(training.state.frozen(), None if self.tally is None else self.tally.copy())
                else:
                    measured = self._measure(training.state, scored=point in schedule.scored)
                    points[point] = self._estimates(measured.samples, self.tally, schedule)
                if self.tally is not None:
                    self.tally[:] = 0
                if len(kept) == together > 1:
                    self._measure_kept(kept, schedule, points)
        except KeyboardInterrupt:
            self._measure_kept(kept, schedule, points)
            raise
        self._measure_kept(kept, schedule, points)

    def _measure_kept(self, kept: dict[int, _Kept], schedule: Schedule, points: Points) -> None:
        """Move them all from `kept` to `points`."""
        training = self.training
        if kept:
            self.reader.require_sound(training.memory(), training.seats, 0)  # here, where a run has its own number
        for scored in (True, False):
            if not (own := {point: each for point, each in kept.items() if (point in schedule.scored) == scored}):
                continue
            states, tallies = zip(*own.values(), strict=True)
            samples = self._measure(training.state.stacked(states), scored=scored).samples
            by_run = {name: np.stack(np.split(rows, len(own)), axis=1) for name, rows in samples.items()}
            estimates = self._estimates(by_run, None if self.tally is None else np.stack(tallies, axis=1), schedule)
            for place, point in enumerate(own):
                points[point] = {
                    name: {key: numbers and numbers[place] for key, numbers in each.items()}
                    for name, each in estimates.items()
                }
        kept.clear()

    def _estimates(self, samples: Samples, tally: Floats | None, schedule: Schedule) -> dict[str, dict[str, Any]]:
        return self._played(tally, schedule) | self.scorer.estimates(samples)

    def _played(self, tally: Floats | None, schedule: Schedule) -> dict[str, dict[str, Any]]:
        return {} if tally is None else self.watcher.estimates(tally, schedule.has_frequencies)

    def _advance(self, target: int, total: int) -> None:
        self.training.advance(target, total)
        self.reader.require_unstuck(self.training)

    def _measure(self, state: State, last_policies: Floats | None = None, scored: bool = True) -> _Measured:
        """Measure every run. In the end, `last_policies` is there to be filled in."""
        training, (count, records) = self.training, state.memory.shape

        def measure(block: slice) -> _Measured:
            memory, seats = training.memory(block, state), state.seats[block]
            if state is training.state:
                self.reader.require_sound(memory, seats, block.start)
            samples, sums = {}, {}
            if scored:
                policies = self.scorer.policies(memory, seats)
                samples = self.scorer.scores(memory, seats, policies, final=last_policies is not None)
            if last_policies is not None:
                last_policies[block] = policies
                sums = {(key, column): rows.sum(axis=0) for key, column, rows in self.scorer.by_point(policies)}
            own = dict(self.reader.measure(memory, seats))
            by_choice = frozenset(name for name, rows in own.items() if rows.ndim > 1)
            return _Measured(
                samples | self.scorer.tracked(memory, training.recent(block, state)) | own, sums, by_choice
            )

        # Sums are added block by block, so the blocks must not depend on the number of threads.
        size = max(8, BLOCK // max(records, len(self.model.choice_label), 1))
        blocks = (slice(first, min(first + size, count)) for first in range(0, count, size))
        parts = training.map(measure, blocks, self.scorer.steps(count) if scored else count * records)
        return _Measured(
            {name: np.concatenate([part.samples[name] for part in parts]) for name in parts[0].samples},
            {name: np.sum([part.sums[name] for part in parts], axis=0) for name in parts[0].sums},
            parts[0].by_choice,
        )

    def _summary(self, last: _Measured, policies: Floats, points: Points, schedule: Schedule) -> Result:
        model, runs, memory = self.model, self.training.runs, self.training.memory()
        samples, played = last.samples, runs["played"]
        estimates = self.scorer.estimates(samples)
        start_value = estimates.pop("start_value")["mean"]
        episodes = math.ceil(played.mean()) if played.min() < played.max() else int(played[0])
        done, seats = self.training.done, self.training.seats
        end = int(played.max()) if done.any() else episodes
        # Ctrl-C may have come just after a point, when the tally is empty.
        curves = curves_of(points | {end: self._played(self.tally, schedule) | points.get(end, {}) | estimates})
        for name, curve in curves.items():
            if name in last.by_choice or (name == "frequency" and name not in estimates):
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
        extra = dict(self.reader.report(memory, seats))
        for (key, column), total in last.sums.items():
            extra[key] = ByPoint(model, total / len(runs), column=column)
        if "steps" in (runs.dtype.names or ()):
            extra["steps"] = int(runs["steps"].sum())
        fields = dict(self.reader.fields(memory, seats))
        return Result(
            policy=ByChoice(model, mean_policy),
            start_value=start_value,
            metrics={name: each for name, each in estimates.items() if name not in last.by_choice},
            groups=groups,
            curves=curves,
            episodes=episodes,
            runs=len(runs),
            extra=extra,
            notes=[*self.reader.notes(), *notes],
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
                extra = dict(self.reader.report(self.training.memory(alone), self.training.seats[alone]))
            group = Group(
                share=len(members) / len(policies),
                policy=ByChoice(self.model, policy),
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
