"""The iterations of CFR+, on the sequence form: no tree is walked, and chance is summed out in advance."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import gdl

Array = NDArray[Any]
add_counterfactual_payoffs, fill_plan = gdl.analysis.add_counterfactual_payoffs, gdl.analysis.fill_plan
_fill_plan = gdl.kernel(fill_plan)


def scaled_form(game: gdl.GameTree) -> gdl.analysis.SequenceForm:
    """Each player's payoffs times a power of two, which changes no policy, so that sums of regrets cannot overflow."""
    form = gdl.analysis.sequence_form(game)
    _, exponents = np.frexp(abs(form.end_payoffs).max(axis=1, keepdims=True))
    return form._replace(end_payoffs=np.ldexp(form.end_payoffs, -exponents))


class State(NamedTuple):
    """Each array of numbers has an entry for each choice, and `plan` and `worth` one more for the empty sequence."""

    iterations: Array
    """How many are done. The kernel counts them, so that an interrupt cannot lose any."""
    policy: Array
    regret: Array
    plan: Array
    plan_sum: Array
    worth: Array

    @classmethod
    def initial(cls, game: gdl.GameTree, form: gdl.analysis.SequenceForm) -> Self:
        policy = game.uniform_policy()
        plan = np.ones(len(policy) + 1)
        fill = _fill_plan.for_work(len(policy))
        for player in range(len(game.players)):
            fill(form, player, policy, plan)
        return cls(np.zeros(1, np.int64), policy, np.zeros_like(policy), plan, np.zeros_like(policy), plan.copy())

    def average_policy(self, game: gdl.GameTree) -> Array:
        """The policy that plays the weighted mean of the plans so far. It is the current one where none has led."""
        totals = np.bincount(game.choice_point, self.plan_sum)[game.choice_point]
        return np.asarray(np.divide(self.plan_sum, totals, out=self.policy.copy(), where=totals > 0))


@gdl.kernel
def iterate(form: gdl.analysis.SequenceForm, state: State, until: int) -> None:
    iterations, policy, regret, plan, plan_sum, worth = state
    while iterations[0] < until:
        weight = iterations[0] + 1.0
        for player in range(len(form.player_start) - 1):
            worth[:] = 0
            add_counterfactual_payoffs(form, player, plan, worth)
            for infoset in form.sets[form.player_start[player] : form.player_start[player + 1]][::-1]:
                first, last = form.choice_start[infoset], form.choice_start[infoset + 1]
                value = total = 0.0
                for choice in range(first, last):
                    value += policy[choice] * worth[choice]
                    plan_sum[choice] += weight * plan[choice]
                worth[form.set_sequence[infoset]] += value
                for choice in range(first, last):
                    regret[choice] = max(regret[choice] + (worth[choice] - value), 0.0)
                    total += regret[choice]
                for choice in range(first, last):
                    policy[choice] = regret[choice] / total if total > 0 else 1 / (last - first)
            fill_plan(form, player, policy, plan)
        iterations[0] += 1
