"""What the core knows of MDPs without any plugin, judged by enumerating policies in fractions."""

import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import gdl
from benchmarks import mdps
from gdl import analysis
from tests.plugins.gdl_bellman.models import (
    best_values,
    chain_values,
    following,
    mdp_of,
    random_shared,
    within,
    written_out,
)


def cases(count, discounts=(1,)):
    for seed in range(count):
        stored, lotteries = random_shared(random.Random(seed))
        discount = discounts[seed % len(discounts)]
        yield written_out(stored, lotteries), discount, mdp_of(stored, discount, lotteries=lotteries)


def after(spec, state):
    found = {state}
    for _ in spec:
        found |= {target for each in found for action in spec[each] for _, target, _ in action}
    return found


def test_optimal_values_and_those_of_a_policy():
    for spec, discount, mdp in cases(200, (Fraction(9, 10), 1)):
        if best := best_values(spec, discount):
            solution = analysis.optimal_values(mdp)
            assert within(solution.values, best, solution.error_bound)
            assert within(
                solution.values, chain_values(following(spec, solution.policy), discount), solution.error_bound
            )
        uniform = chain_values(following(spec, mdp.exact().uniform_policy()), discount)
        if all(value == value for value in uniform):
            assert within(analysis.policy_values(mdp.exact(), "uniform").values, uniform, 0)


def test_a_large_model_by_plain_policy_iteration():
    mdp, work = mdps.stopping_chain(3_000, 1.0), analysis.Work()
    solution = analysis.optimal_values(mdp, work=work)
    assert abs(solution.start_value - (95 * 3_000 + 10)) <= solution.error_bound < 1e-4
    assert work.touched < 1_000 * len(mdp.branch_target)  # far fewer rounds than states


def test_the_graph_through_shared_lotteries():
    for spec, _, mdp in cases(200):
        states = range(len(spec))
        assert set(np.flatnonzero(analysis.reachable(mdp))) == after(spec, 0)
        assert analysis.can_end(mdp).tolist() == [any(not spec[t] for t in after(spec, s)) for s in states]
        first, is_first = [state[:1] for state in spec], mdp.choice_label == 0
        reaching = analysis.can_reach(mdp, np.arange(len(spec)) == 0, is_first)
        assert reaching.tolist() == [0 in after(first, s) for s in states]
        actions = [action for state in spec for action in state]
        assert analysis.expected_rewards(mdp.exact()).tolist() == [sum(p * r for p, _, r in each) for each in actions]


def test_a_fair_bet_in_a_shared_lottery_pays():
    mdp = mdp_of([[[(1, 1, 0)], [(1, 0, 0)]]], 1, lotteries=[[("1/2", 0, 1), ("1/2", 0, -1)]])
    assert analysis.paying_choices(mdp).tolist() == [True, False]


def test_a_gaining_loop_is_found_if_there_is_one_and_does_gain():
    found = 0
    for spec, _, mdp in cases(300):
        actions, loop = [action for state in spec for action in state], analysis.gaining_loop(mdp)
        chains = product(*(state or [[]] for state in spec))
        assert bool(len(loop)) == any(math.inf in chain_values(chain, 1) for chain in chains)
        if len(loop):
            taken = {mdp.choice_point[choice]: actions[choice] for choice in loop}
            values = chain_values([taken.get(state, []) for state in range(len(spec))], 1)
            assert all(values[state] == math.inf for state in taken)
            found += 1
    assert 50 < found < 250


@pytest.mark.parametrize(("back", "length"), [(-(10**6), 2), (-(10**6) - 1, 0), (Fraction(1, 10**20) - 10**6 - 1, 2)])
def test_a_loop_that_gains_little(back, length):
    spec = [[[(1, 1, 10**6 + 1)], [(1, 2, 0)]], [[(1, 0, back)]], []]
    assert len(analysis.gaining_loop(mdp_of(spec, 1))) == length


def test_a_bad_guess_gets_an_honest_bound():
    class Lazy(analysis.Method):
        verbatim = True

        def guess(self, eq, goal, start, watch):
            return analysis.Guess.of(eq, eq.appraise(np.zeros(eq.states)))

    solution = analysis.optimal_values(mdp_of([[[(1, 0, 1)]]], "9/10"), method=Lazy())
    assert (solution.start_value, solution.meets_tolerance) == (0, False)
    assert 10 <= solution.error_bound < 10.1


def test_no_policy_is_not_taken_for_the_optimum():
    with pytest.raises(gdl.GdlError, match="policy"):
        analysis.policy_values(mdp_of([[[(1, 0, 1)]]], "9/10"), None)
