"""Finding the states that the start can reach, level by level: on columns where a level is wide."""

from __future__ import annotations

from bisect import bisect_right

import numpy as np

from gdl.builder.columns import Unfit, column, rows_of
from gdl.builder.limits import Fault, add_notes
from gdl.builder.mdps.batch import Batch
from gdl.builder.mdps.family import Family
from gdl.builder.mdps.scout import Scout
from gdl.builder.mdps.states import States
from gdl.builder.mdps.store import Store
from gdl.builder.mdps.walker import Walker
from gdl.builder.program import Program
from gdl.builder.steps import Rule
from gdl.builder.values import Env, brief_call, in_call
from gdl.diagnostics import GdlError, Note

FEWEST_FOR_COLUMNS = 16
WIDEST = 1 << 14
CELLS_IN_A_BATCH = 1 << 19
OUTCOMES_IN_A_FLUSH = 1 << 16
STEPS_SHOWN = 8


class Explorer:
    def __init__(self, program: Program) -> None:
        self.program, self.meter = program, program.meter
        self.states, self.store = States(program.meter), Store(program.exact)
        self.walker = Walker(program, self.states.number, self.store.single_choices, self.store.single_outcomes)
        self.done = self.starts = 0
        self._width: dict[Rule, int] = {}
        """How many of a rule's states to take at once; 0 once they have proved unfit for columns."""
        self._widest: dict[Rule, int] = {}

    def explore(self, horizon: int | None) -> None:
        """Expand the states numbered so far, and all that they lead to."""
        states, depth = self.states, 0
        self.starts, scout = len(states), Scout(self.program, states)
        while self.done < len(states) and depth != horizon:
            if depth > self.meter.max_depth:
                raise self._at(self.meter.too_deep(self._call(self.done)[0].span), self.done)
            is_thin = len(states) - self.done < FEWEST_FOR_COLUMNS
            depth += 1 + (scout.look_ahead(self.done) if is_thin and horizon is None else 0)
            self._level(len(states))
        self._flush(len(states))

    def _level(self, stop: int) -> None:
        states, store = self.states, self.store
        while self.done < stop:
            last = min(stop, self.done + max(min(self._width.values(), default=WIDEST), FEWEST_FOR_COLUMNS))
            if stop - self.done < FEWEST_FOR_COLUMNS:
                for state, (rule, arguments) in enumerate(states.calls(self.done, last), self.done):
                    self._one(state, rule, arguments)
            else:
                for family, start, end in states.between(self.done, last):
                    self._rows(family, start, end)
            self.done, waiting = last, store.waiting
            if waiting > OUTCOMES_IN_A_FLUSH or waiting + len(store.branch_target) > self.meter.max_size:
                self._flush(last)

    def _rows(self, family: Family, start: int, stop: int) -> None:
        rule = family.rule
        while start < stop:
            width = self._width.get(rule, WIDEST)
            end = min(stop, start + (width or WIDEST))
            if width and (width < FEWEST_FOR_COLUMNS or 4 * (end - start) >= FEWEST_FOR_COLUMNS):
                if not self._together(family, start, end):
                    continue
            else:
                ids, arguments = family.read(start, end)
                for state, row in zip(ids.tolist(), rows_of(arguments, len(ids)), strict=True):
                    self._one(state, rule, row)
            start = end

    def _together(self, family: Family, start: int, stop: int) -> bool:
        """Expand some states on columns, or else narrow the rule's batches."""
        rule, walker = family.rule, self.walker
        try:
            batch = Batch(self.program, rule, *family.read(start, stop, column), self.store.choice_count)
            self.store.add(batch.choices, *batch.outcomes(self.states))
        except (Unfit, Fault, GdlError) as failure:
            self._width[rule] = self._widest[rule] = (stop - start) // 8 if isinstance(failure, Unfit) else 0
            return False
        fitting = max(CELLS_IN_A_BATCH * (stop - start) // (batch.cells + 1), 1)
        self._width[rule] = min(fitting, self._widest.get(rule, WIDEST))
        walker.has_chosen |= batch.has_chosen
        if batch.without_choice is not None and rule not in walker.without_choice:
            walker.without_choice[rule] = self._call(batch.without_choice)[1]
        return True

    def _one(self, state: int, rule: Rule, arguments: Env) -> None:
        choices, outcomes = self.store.single_choices, self.store.single_outcomes
        before = len(choices), len(outcomes)
        try:
            self.walker.expand(state, rule, arguments)
        except GdlError as error:
            action = self.program.labels.plain[choices[-1]] if len(choices) > before[0] else None
            del choices[before[0] :], outcomes[before[1] :]
            self._at(error, state, action if rule not in self.walker.without_choice else None)
            raise

    def _flush(self, stop: int) -> None:
        try:
            self.store.flush(stop)
        except Fault as fault:
            raise fault.at(self.program.file.span) from None
        if len(self.store.branch_target) > self.meter.max_size:
            last = bisect_right(self.store.choice_start, len(self.store.choice_label) - 1) - 1
            raise self._at(self.meter.too_large(self._call(last)[0].span, "transitions"), last)

    def _call(self, state: int) -> tuple[Rule, Env]:
        return self.states.calls(state, state + 1)[0]

    def _name(self, state: int) -> str:
        rule, arguments = self._call(state)
        return brief_call(rule.name, arguments)

    def _at(self, error: GdlError, state: int, action: str | None = None) -> GdlError:
        """Add to an error the state that it happened in, and the last steps of a play that leads there."""
        store, (rule, arguments) = self.store, self._call(state)
        note = in_call(rule.name, arguments, rule.span)
        add_notes(error, Note(f"{note.text}, taking `{action}`", note.span) if action else note)
        store.flush(len(self.states))
        steps: list[str] = []
        targets = np.asarray(store.branch_target)
        while state >= self.starts and len(steps) < STEPS_SHOWN and (leads := targets == state).any():
            choice = bisect_right(store.branch_start, int(leads.argmax())) - 1
            state = bisect_right(store.choice_start, choice) - 1
            steps.append(f"`{self.program.labels.plain[store.choice_label[choice]]}` at `{self._name(state)}`")
        if steps:
            add_notes(error, Note("after " + ", ".join(["…"] * (state >= self.starts) + steps[::-1])))
        return error
