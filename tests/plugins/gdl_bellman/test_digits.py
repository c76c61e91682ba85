"""The unit of reward changes nothing, and small values keep their digits."""

import math
from fractions import Fraction

import attrs
import numpy as np
import pytest

import gdl
from benchmarks import mdps
from tests.plugins.gdl_bellman.models import mdp_of


def far_goal(size, discount, horizon=None):
    """A slippery grid that pays 1 for reaching the far corner."""
    grid = mdps.grid(size, discount)
    objective = gdl.Objective(discount=discount, horizon=horizon)
    return attrs.evolve(grid, branch_reward=1.0 * (grid.branch_target == size * size - 1), objective=objective)


def swept(mdp, sweeps):
    """Value iteration. No term is negative, so each value is right to its own last digits."""
    values = np.zeros(len(mdp.states))
    for _ in range(sweeps):
        worth = mdp.branch_probability * (mdp.branch_reward + mdp.discount * values[mdp.branch_target])
        values[:-1] = np.add.reduceat(worth, mdp.branch_start[:-1]).reshape(-1, 4).max(1)
    return values


MODELS = {
    "random": lambda: mdps.scattered(1_000, 0.9, 4, 4, ends=300),
    "small grid": lambda: mdps.grid(8, 0.95),
    "grid": lambda: mdps.grid(30, 0.99),
    "undiscounted grid": lambda: mdps.grid(25, 1.0),
    "far goal": lambda: far_goal(30, 0.7),
    "horizon": lambda: far_goal(8, 0.9, horizon=20),
    "queue": lambda: mdps.queue(800, 0.99),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_unit_of_reward_changes_nothing(name):
    plain = gdl.run(mdp := MODELS[name](), "bellman")
    for unit in 1e-12, 3e-7, 0.1, 7e5, 1e12:
        scaled = gdl.run(attrs.evolve(mdp, branch_reward=unit * mdp.branch_reward), "bellman")
        assert np.array_equal(scaled.policy.array, plain.policy.array)
        assert np.array_equal(scaled.optimal_actions.array, plain.optimal_actions.array)
        assert scaled.values.array / unit == pytest.approx(plain.values.array, rel=1e-9, abs=0)
        assert scaled.error_bound <= 1e-8 * abs(scaled.values.array).max()


@pytest.mark.parametrize(("size", "discount", "horizon"), [(12, 0.2, None), (40, 0.6, None), (20, 0.4, 60)])
def test_a_start_value_that_others_dwarf_has_its_digits(size, discount, horizon):
    result = gdl.run(mdp := far_goal(size, discount, horizon), "bellman")
    true, errors = swept(mdp, horizon or 400), result.error_bounds.array
    assert true[0] < 1e-14
    assert errors[0] <= 1e-8 * true[0]
    assert (abs(result.values.array - true) <= errors + 1e-14 * true).all()
    assert result.optimal_actions["0"] == ["0", "1"]


def test_rounding_does_not_settle_ties_in_a_large_model():
    """The last action is the first with its outcomes in the other order."""
    single = mdps.scattered(50_000, 0.9, 1, 6)
    columns = (column.reshape(-1, 1, 6) for column in single.flattened()[1:])
    twins = mdps.assembled(*(np.concatenate([column, column[..., ::-1]], 1) for column in columns), 0.9)
    assert gdl.run(twins, "bellman").policy.array[::2].all()


def test_a_near_tie_in_a_larger_model_is_told_apart():
    mdp = mdps.scattered(1_000, 0.9, 1, 4)
    target, probability, reward = (column.reshape(-1, 1, 4) for column in mdp.flattened()[1:])
    twins = mdps.assembled(target, probability, reward + np.array([[0], [1e-11]]), 0.9)
    assert list(gdl.run(twins, "bellman").optimal_actions.values()) == [["1"]] * 1_000


def test_a_discount_that_floats_round_to_1():
    result = gdl.run(mdp_of([[[(1, 0, 1)]]], 1 - Fraction(1, 10**17)), "bellman")
    assert abs(result.start_value[0] - 1e17) <= result.error_bound <= 1e3


def test_such_a_discount_is_refused_where_fractions_are_too_slow():
    with pytest.raises(gdl.GdlError, match="too near 1"):
        gdl.run(mdps.queue(5_000, math.nextafter(1, 0)), "bellman")


def test_an_exit_too_rare_to_change_the_other_probability():
    mdp = mdps.assembled(np.array([[[0, 1]]]), np.array([1, math.exp(-40)]), np.array([1.0, 0]), 1.0, ends=1)
    assert gdl.run(mdp, "bellman").start_value == [pytest.approx(math.exp(40))]
