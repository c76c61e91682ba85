"""Shared lotteries, against following every path with fractions."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl.model.names import ListedNames


def mdp_of(states, choices, shared):
    """State 0 has all the choices. Each lottery is a list of (target, probability, reward)."""
    target, probability, reward = zip(*(branch for row in choices + shared for branch in row), strict=True)
    return gdl.Mdp(
        points=ListedNames([f"s{state}" for state in range(states)]),
        labels=tuple(f"a{choice}" for choice in range(len(choices))),
        choice_start=[0] + [len(choices)] * states,
        choice_label=range(len(choices)),
        objective=gdl.Objective(discount=Fraction(1, 2)),
        start_state=[0],
        start_probability=np.array([Fraction(1)]),
        branch_start=np.cumsum([0, *map(len, choices + shared)]),
        branch_target=target,
        branch_probability=np.array(list(map(Fraction, probability))),
        branch_reward=np.array(list(map(Fraction, reward))),
    )


@st.composite
def graphs(draw):
    def lottery(targets):
        branch = st.tuples(st.integers(0, targets - 1).map(lambda back: targets - 1 - back), *numbers)
        branches = draw(st.lists(branch, min_size=1, max_size=3))
        total = sum(weight for _, weight, _ in branches)
        return [(target, Fraction(weight, total), reward) for target, weight, reward in branches]

    numbers = st.integers(1, 3), st.integers(-2, 2)
    states, count = draw(st.integers(1, 3)), draw(st.integers(1, 4))
    shared = [lottery(states + earlier) for earlier in range(count)]
    return states, [lottery(states + count) for _ in range(draw(st.integers(1, 8)))], shared


def followed(lottery, states, shared):
    """(state, total reward) → probability."""
    outcomes = Counter()
    for target, probability, reward in lottery:
        later = {(target, 0): 1} if target < states else followed(shared[target - states], states, shared)
        for (state, more), chance in later.items():
            outcomes[state, reward + more] += probability * chance
    return outcomes


@given(graphs(), st.booleans())
def test_outcomes_look_ups_and_arrays_follow_every_path(graph, exact):
    states, choices, shared = graph
    mdp = mdp_of(*graph) if exact else mdp_of(*graph).rounded()
    about = (lambda wanted: wanted) if exact else pytest.approx
    R, Q, _ = mdp.to_quantecon()
    for choice, lottery in enumerate(choices):
        wanted = followed(lottery, states, shared)
        own = mdp.outcomes(choice)
        found = {(mdp.outcome_state[o], mdp.outcome_reward[o]): mdp.outcome_probability[o] for o in own}
        assert (found, len(own)) == (about(dict(wanted)), len(wanted))
        chance, paid = Counter(), Counter()
        for (state, reward), probability in wanted.items():
            chance[f"s{state}"] += probability
            paid[f"s{state}"] += probability * reward
        assert mdp.transitions("s0", f"a{choice}") == about(dict(chance))
        assert mdp.reward("s0", f"a{choice}") == about(paid.total())
        for state in chance:
            assert mdp.reward("s0", f"a{choice}", state) == about(paid[state] / chance[state])
        assert R[0, choice] == pytest.approx(paid.total())
        assert Q[0, choice] == pytest.approx([chance[state] for state in mdp.states])
    assert {type(number) for number in mdp.outcome_reward.tolist()} == {Fraction if exact else float}


def coin_tosses(count):
    """Toss `k` pays 2^k for heads, so every path has a reward of its own."""
    shared = [[(1 + toss, 0.5, 0), (1 + toss, 0.5, 2**toss)] for toss in range(count)]
    return mdp_of(2, [[(1 + count, 1, 0)]], shared).rounded()


def test_look_ups_arrays_and_environments_never_list_the_rewards():
    mdp, mean = coin_tosses(40), (2**40 - 1) / 2
    assert (mdp.transitions("s0", "a0"), mdp.reward("s0", "a0")) == ({"s1": 1}, mean)
    assert mdp.to_quantecon()[0][0, 0] == mdp.to_mdptoolbox(sparse=True)[1][0, 0] == mean
    env = gdl.to_gymnasium(mdp)
    assert env.P[0][0] == [(1, 1, mean, True)]
    rewards = []
    for seed in range(200):
        env.reset(seed=seed)
        rewards.append(env.step(0)[1])
    assert len(set(rewards)) == 200
    assert np.mean(rewards) == pytest.approx(mean, rel=0.15)  # 3.7 standard errors


def test_too_many_outcomes_are_refused_before_they_are_made():
    units = [(1, Fraction(1, 10_000), reward) for reward in range(10_000)]
    myriads = [(0, Fraction(1, 10_000), reward * 10_000) for reward in range(10_000)]
    with pytest.raises(gdl.GdlError, match="more than 50,000,000 outcomes"):
        mdp_of(1, [units], [myriads]).rounded().to_rows()


def test_an_outcome_whose_probability_underflows_is_left_out():
    mdp = mdp_of(2, [[(2, 1e-200, 0), (0, 1, 0)]], [[(1, 1e-200, 0), (0, 1, 0)]]).rounded()
    assert mdp.transitions("s0", "a0") == {"s0": 1}
