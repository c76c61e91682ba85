"""Models whose shared lotteries would be vast if written out. Small ones are in test_bellman_properties.py."""

import math
import subprocess
import sys
from pathlib import Path

import attrs
import numpy as np
import pytest

import gdl
from benchmarks.mdps import Numbered
from gdl.model.arrays import starts_of
from tests.plugins.gdl_bellman.models import mdp_of

pytestmark = pytest.mark.usefixtures("never_flattened")


def car_rental(cap: int, discount: float) -> gdl.Mdp:
    """Sutton and Barto's example 4.2. Each day's rentals and returns at the two lots are four shared lotteries."""
    lots = [(a, b) for a in range(cap + 1) for b in range(cap + 1)]

    def node(level: int, a: int, b: int) -> int:
        return level * len(lots) + a * (cap + 1) + b

    def capped(most: int, mean: float) -> list[tuple[int, float]]:
        below = [math.exp(-mean) * mean**k / math.factorial(k) for k in range(most)]
        return list(enumerate([*below, 1 - sum(below)]))

    moves = [range(-min(5, b), min(5, a) + 1) for a, b in lots]
    rows = [
        [(node(4, min(a - m, cap), min(b + m, cap)), 1.0, -2 * abs(m))]
        for (a, b), possible in zip(lots, moves, strict=True)
        for m in possible
    ]
    rows += [[(node(0, a, b + k), p, 0) for k, p in capped(cap - b, 2)] for a, b in lots]
    rows += [[(node(1, a + k, b), p, 0) for k, p in capped(cap - a, 3)] for a, b in lots]
    rows += [[(node(2, a, b - k), p, 10 * k) for k, p in capped(b, 4)] for a, b in lots]
    rows += [[(node(3, a - k, b), p, 10 * k) for k, p in capped(a, 3)] for a, b in lots]
    target, probability, reward = np.array([branch for row in rows for branch in row]).T
    return gdl.Mdp(
        points=Numbered(len(lots)),
        labels=tuple(map(str, range(-5, 6))),
        choice_start=starts_of([len(possible) for possible in moves]),
        choice_label=[m + 5 for possible in moves for m in possible],
        objective=gdl.Objective(discount=discount),
        start_state=[0],
        start_probability=[1.0],
        branch_start=starts_of([len(row) for row in rows]),
        branch_target=target,
        branch_probability=probability,
        branch_reward=reward,
    )


def dense(mdp):
    """Each choice's expected reward and its probability of each next state."""
    states, choices = len(mdp.states), len(mdp.choice_label)
    nodes = np.zeros((states + mdp.shared_lotteries, states + 1))
    nodes[:states, :states] = np.eye(states)

    def row(number):
        part = slice(*mdp.branch_start[number : number + 2])
        mean = mdp.branch_probability[part] @ nodes[mdp.branch_target[part]]
        mean[-1] += mdp.branch_probability[part] @ mdp.branch_reward[part]
        return mean

    for lottery in range(mdp.shared_lotteries):
        nodes[states + lottery] = row(choices + lottery)
    rows = np.array([row(choice) for choice in range(choices)])
    return rows[:, -1], rows[:, :-1]


def test_jacks_car_rental():
    result = gdl.run(car_rental(20, 0.9), "bellman")
    assert result.start_value == [pytest.approx(421.4140634, abs=1e-6)]
    assert result.policy[str(20 * 21)]["5"] == 1


@pytest.mark.parametrize(("cap", "discount"), [(8, 0.9), (12, 0.9999), (23, 0.9)])
@pytest.mark.parametrize("options", [{}, {"method": "policy-iteration"}, {"policy": "uniform"}])
def test_against_dense_matrices(cap, discount, options):
    result = gdl.run(mdp := car_rental(cap, discount), "bellman", **options)
    reward, moves = dense(mdp)
    mixing = (mdp.choice_point == np.arange(len(mdp.states))[:, None]) * result.policy.array
    values = np.linalg.solve(np.eye(len(mixing)) - discount * mixing @ moves, mixing @ reward)
    q = reward + discount * moves @ values
    assert result.values.array == pytest.approx(values, rel=1e-9)
    assert result.q_values.array == pytest.approx(q, rel=1e-9)
    assert "policy" in options or (q <= values[mdp.choice_point] * (1 + 1e-9)).all()


@pytest.mark.parametrize("discount", [0.9, 1.0])
@pytest.mark.filterwarnings("ignore::gdl.GdlWarning")
def test_a_lottery_takes_no_sweep_and_no_stage(discount):
    spec = [[[(1, 3, 1)], [(1, 2, 0)]], [[(1, 3, 2)]], []]
    mdp = mdp_of(spec, discount, lotteries=[[("1/4", 0, 0), ("1/4", 1, 4), ("1/2", 2, 0)]])
    swept = gdl.run(mdp, "bellman", method="value-iteration", sweeps=2)
    assert swept.curves["start_value"]["mean"] == pytest.approx([2, 2 + discount * 5 / 4])
    staged = gdl.run(attrs.evolve(mdp, objective=gdl.Objective(discount=discount, horizon=2)), "bellman")
    assert staged.start_value == [pytest.approx(2 + discount * 5 / 4)]
    assert list(staged.values_by_stage[1]) == ["s0", "s1", "s2"]


@pytest.mark.parametrize("exact", [False, True])
def test_lotteries_may_nest_deeply(exact):
    """A hundred coins pay 1 for each head: 2^100 ways."""
    coins = [[("1/2", below, 1), ("1/2", below, 0)] for below in range(100)]
    result = gdl.run(mdp_of([[[(1, 100, 0)]]], "1/2", lotteries=coins), "bellman", exact=exact)
    assert abs(result.start_value[0] - 100) <= result.error_bound < 1e-9


def test_car_rental_needs_numpy_alone():
    program = (
        "import gdl, sys; from tests.plugins.gdl_bellman.test_shared_lotteries import car_rental;"
        "gdl.run(car_rental(20, 0.9), 'bellman');"
        "print({'numba', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[3], capture_output=True, text=True
    )
    assert done.stdout.strip() == "set()", done.stderr
