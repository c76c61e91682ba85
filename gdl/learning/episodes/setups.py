"""From a loop that is ready to play, and what the user asked for, to a result."""

from __future__ import annotations

import math
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import usage_error
from gdl.learning.episodes.curves import MOST_POINTS
from gdl.learning.episodes.minds import Reader
from gdl.learning.episodes.problems import TOO_MUCH_MEMORY
from gdl.learning.episodes.streams import new_runs
from gdl.learning.episodes.study import Scorer, Study
from gdl.learning.episodes.training import Loop, Records, Training
from gdl.learning.episodes.watching import check_log
from gdl.learning.learner import Context
from gdl.learning.result import Result
from gdl.text import counted

MOST_BYTES = 4 * 10**9
MOST_EPISODES = 10**15
"""Counts are kept in floats, which are exact up to here."""
DEFAULT_EPISODES = 10**5
CACHE_LINE = 64
BYTES_AT_ONCE = 1 << 23


@attrs.frozen(kw_only=True, eq=False)
class Setup:
    model: Any
    loop: Loop
    scorer: Scorer
    reader: Reader
    first: Records
    """The records that each table starts with, in the layout's order."""
    seats: Records
    """And its seats, without their streams."""
    tables: int = 1
    """How many groups are matched anew in each round of a run."""
    watcher: Any
    """A `Watcher`; in a tree, a `TreeWatcher`."""
    default_runs: int
    typical_steps: float
    """Of one table's episode, for the default number of episodes."""

    def result(self, context: Context) -> Result:
        """Groups that are never matched anew are independent, and so each is played as a run of its own."""
        groups = context.subjects or 1
        sessions, episodes = self._sizes(context, groups)
        count, loop = sessions * groups // self.tables, self.loop
        if context.every and episodes > context.every * MOST_POINTS:
            message = (
                f"a point every {counted(context.every, 'episode')} of {episodes:,} is over {MOST_POINTS:,} points"
            )
            raise usage_error(
                message, f"ask for --every {math.ceil(episodes / MOST_POINTS)} or more, or fewer --episodes"
            )
        if context.log:
            check_log(self.model, sessions, groups, episodes)

        seats = _copies(self.seats, count, self.tables, context)
        fresh = new_runs(context.seed, seats.size).reshape(seats.shape)
        seats["stream"], seats["stuck_at"] = fresh["stream"], fresh["stuck_at"]
        memory = _copies(self.first if loop.order is None else self.first[loop.order], count, self.tables, context)
        if is_watched(context):
            loop = self.watcher.start(loop, seats, self.tables, bool(context.every), episodes * context.log)
        study = Study(self.model, self.scorer, self.reader, Training(loop, memory, seats, context), self.watcher)
        result = study.result(episodes)

        asked = {
            "subjects": context.subjects,
            "matching": context.subjects and context.matching,
            "every": context.every,
        }
        return attrs.evolve(
            result,
            runs=sessions,
            extra={**result.extra, **{name: value for name, value in asked.items() if value}},
            notes=[*_population_notes(context), *result.notes],
            plays=self.watcher.plays(sessions) if context.log else None,
        )

    def _sizes(self, context: Context, groups: int) -> tuple[int, int]:
        """The numbers of runs and episodes. The defaults take about a second."""
        model = self.model
        each = groups * (self.first.nbytes + 8 * (len(model.choice_label) + 16) + self.seats.nbytes)
        if each > MOST_BYTES and groups > 1:
            message = f"{groups:,} subjects in each role need {_over_the_limit(each)}"
            raise TOO_MUCH_MEMORY.error(model.span, message, f"ask for at most {max(1, MOST_BYTES * groups // each):,}")
        runs = context.runs or (1 if context.debug else max(1, min(self.default_runs, 10**8 // each)))
        if runs * each > MOST_BYTES and runs > 1:
            fix = f"ask for at most {counted(max(1, MOST_BYTES // each), 'run')}, and use other seeds for more"
            raise TOO_MUCH_MEMORY.error(model.span, f"{runs:,} runs need {_over_the_limit(runs * each)}", fix)
        steps_each = (10**4 if context.debug else 10**8) / min(runs, self.default_runs)
        affordable = steps_each / max(groups * self.typical_steps, 1)
        episodes = context.episodes or min(DEFAULT_EPISODES, 10 ** max(1, int(math.log10(affordable))))
        if episodes > MOST_EPISODES:
            raise usage_error(f"{episodes:,} episodes are too many to count exactly", "ask for at most 1e15")
        return runs, episodes


def is_watched(context: Context) -> bool:
    """Whether every episode has to be seen, so that none may be leapt over."""
    return bool(context.every or context.log)


def _over_the_limit(size: int) -> str:
    return f"{size / 1e9:,.1f} GB, and the limit is {MOST_BYTES / 1e9:g} GB"


def _population_notes(context: Context) -> list[str]:
    if not context.subjects or context.subjects == 1:
        return []
    each_role = f"Each role has {context.subjects:,} subjects"
    if context.matching == "fixed":
        return [f"{each_role}, in fixed groups. Each group counts as a run in the shares and errors."]
    return [f"{each_role}, matched anew in each round. A policy is how a subject drawn from the role plays."]


def _copies(first: Records, runs: int, tables: int, context: Context) -> Records:
    """Runs × all their tables' records. They start at a cache line, so that a small menu need not straddle two."""
    count = runs * tables
    room = np.empty(count * first.nbytes + CACHE_LINE, np.uint8)
    rows = room[-room.ctypes.data % CACHE_LINE :][: count * first.nbytes].reshape(count, first.nbytes)
    # As bytes, which is far quicker than field by field. New pages are slow to touch, so the threads share them.
    step = max(1, BYTES_AT_ONCE // max(first.nbytes, 1))
    context.map(lambda at: np.copyto(rows[at : at + step], first.view(np.uint8)), range(0, count, step))
    return rows.reshape(runs, tables * first.nbytes).view(first.dtype)
