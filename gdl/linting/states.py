"""Rules for the states of an MDP."""

from collections.abc import Iterator

import numpy as np

from gdl.diagnostics import Diagnostic, Note
from gdl.linting import problems
from gdl.linting.rule import LintRule
from gdl.model.arrays import Ints
from gdl.model.mdp import Mdp
from gdl.syntax import nodes
from gdl.text import counted, listed

MOST_SHOWN = 10
MOST_NAMED = 5


def _others(mdp: Mdp, states: Ints) -> list[Note]:
    """A note that names some more states with the same fault."""
    if not len(states):
        return []
    names = [f"`{mdp.states[state]}`" for state in states[:MOST_NAMED]]
    if len(states) > MOST_NAMED:
        names.append("…")
    return [Note(f"the same holds for {counted(len(states), 'other state')}: {', '.join(names)}")]


class UnreachableState(LintRule):
    problem = problems.UNREACHABLE_STATE
    accepts = Mdp

    def check(self, mdp: Mdp) -> Iterator[Diagnostic]:
        if self.subject.file and any(
            isinstance(each, nodes.Rule) and each.kind == "state" for each in self.subject.file.declarations
        ):
            return  # rules make only what can be reached
        from gdl.analysis import reachable
        from gdl.model.rows import UNLISTED_TERMINAL

        lost = np.flatnonzero(~reachable(mdp))
        if unlisted := {each.span for each in mdp.warnings if each.code == UNLISTED_TERMINAL.code}:
            lost = np.setdiff1d(lost, [state for state in lost[mdp.is_terminal[lost]] if mdp.place(state) in unlisted])
        for number, state in enumerate(lost[:MOST_SHOWN], 1):
            message = f"`{mdp.states[state]}` cannot be reached from the start"
            fix = "check `start` and the `next` column, or delete the state"
            notes = _others(mdp, lost[number:]) if number == MOST_SHOWN else []
            yield self.problem.at(mdp.place(state), message, fix, notes)


class StateCannotEnd(LintRule):
    problem = problems.STATE_CANNOT_END
    accepts = Mdp

    def check(self, mdp: Mdp) -> Iterator[Diagnostic]:
        if not mdp.objective.is_total:
            return
        from gdl.analysis import can_end

        stuck = np.flatnonzero(~can_end(mdp))
        if len(stuck):
            message = f"the discount is 1, but no terminal state can be reached from `{mdp.states[stuck[0]]}`"
            fix = "give it a way to `end`, make it terminal, or set a `horizon`, a discount below 1 or `average`"
            yield self.problem.at(mdp.place(stuck[0]), message, fix, _others(mdp, stuck[1:]))


class EndlessReward(LintRule):
    problem = problems.ENDLESS_REWARD
    accepts = Mdp

    def check(self, mdp: Mdp) -> Iterator[Diagnostic]:
        if not mdp.objective.is_total:
            return
        from gdl.analysis import gaining_loop

        loop = gaining_loop(mdp)
        if len(loop):
            states = mdp.choice_point[loop]
            steps = (f"`{mdp.action_name(c)}` at `{mdp.states[s]}`" for c, s in zip(loop[:50], states, strict=False))
            message = f"a loop through `{mdp.states[states[0]]}` pays for ever, so its value is infinite"
            fix = "write `average` for the reward a step, set a `horizon` or a discount below 1, or charge for the loop"
            yield self.problem.at(mdp.place(states[0]), message, fix, [Note(f"the loop takes {listed(steps)}")])
