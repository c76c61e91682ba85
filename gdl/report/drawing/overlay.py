"""What a result or a written policy adds to a drawing."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property

import attrs
import numpy as np

from gdl.diagnostics import suggest, usage_error
from gdl.learning.result import Result
from gdl.model.arrays import Numbers
from gdl.model.base import Model
from gdl.model.views import ByChoice
from gdl.report.drawing.diagram import Words
from gdl.report.drawing.words import digits_for, found_probability, in_brackets, rounded, typeset
from gdl.report.figures import GREY, STOPPED_EARLY, colour
from gdl.report.precision import Precision
from gdl.text import counted, shortened

LONGEST_FRACTION = 12


@attrs.frozen(eq=False)
class Overlay:
    result: Result = attrs.Factory(Result)
    subject: str = ""
    """What the policy is, for the caption."""

    @classmethod
    def of(cls, result: Result) -> Overlay:
        runs, episodes = result.runs or 1, result.episodes
        learnt = f" after {counted(episodes, 'episode')}" if episodes else ""
        mean = f", {'typical' if result.groups else 'the mean'} of {runs:,} runs" if runs > 1 else ""
        stage = " at stage 0" if "policy" in result.staged() else ""
        return cls(result, f"the policy of {shortened(result.learner)}{stage}{learnt}{mean}")

    @classmethod
    def of_solution(cls, result: Result, number: int) -> Overlay:
        """One of the result's solutions, by its number from 1."""
        count, learner = len(result.solutions), shortened(result.learner)
        if not 1 <= number <= count:
            fix = f"give a number from 1 to {count:,}" if count else "leave the number out"
            raise usage_error(f"`{learner}` lists {counted(count, 'solution')}, so there is no number {number}", fix)
        solution = result.solutions[number - 1]
        alone = Result(
            model=result.model, policy=solution.policy, beliefs=solution.beliefs, interrupted=result.interrupted
        )
        title = f": {shortened(solution.title, 80)}" if solution.title else ""
        return cls(alone, f"solution {number:,} of {count:,} from {learner}{title}")

    @classmethod
    def of_written(cls, model: Model, name: str) -> Overlay:
        if name not in model.policies:
            fix = suggest(name, model.policies) if model.policies else "write one in the file, with `policy`"
            raise usage_error(f"there is no policy `{name}`", fix)
        result = Result(model=model, policy=ByChoice(model, model.policies[name]))
        return cls(result, f"the written policy {shortened(name)}")

    @cached_property
    def _precision(self) -> Precision:
        return Precision.of(self.result)

    def at(self, point: int) -> Numbers | None:
        """The probability of each action; None where the policy says nothing."""
        policy = self.result.policy
        if policy is None or not policy.has(point):
            return None
        shares = policy.array[slice(*policy.model.choice_start[point : point + 2])]
        return None if np.isnan(shares.astype(float)).any() else shares

    def jointly(self, points: Iterable[int]) -> Numbers | None:
        """The probability of each combination of actions at those points, the last changing fastest."""
        if self.result.policy is None:
            return None
        joint: Numbers = np.ones(1, int)
        for point in points:
            if (shares := self.at(point)) is None:
                return None
            joint = np.outer(joint, shares).ravel()
        return joint

    def belief(self, node: int) -> str:
        beliefs = self.result.beliefs
        belief = np.nan if beliefs is None else beliefs.array[node]
        return f"[{found_probability(belief)}]" if belief == belief else ""

    def value(self, state: int) -> Words:
        values = self.result.values
        if not values or not values.has(state):
            return ()
        texts = []
        for value in np.atleast_1d(values.at(state)).tolist():
            text = self._precision.at_entry(values, state).value(value, digits_for(value))
            texts.append(rounded(value) if isinstance(value, Fraction) and len(text) > LONGEST_FRACTION else text)
        return ((f"V = {typeset(in_brackets(texts))}", colour(0)),)

    def captions(self, lead: str = "Thick lines show", more: str = "") -> list[Words]:
        if not self.subject:
            return []
        caption = ((f"{lead} {self.subject}.{more}", GREY),)
        return [caption, ((STOPPED_EARLY, colour(1)),)] if self.result.interrupted else [caption]
