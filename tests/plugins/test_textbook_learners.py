"""TD(λ), double Q-learning, Dyna-Q and differential SARSA, by hand and against Sutton and Barto's figures."""

import numpy as np
import pytest

import gdl

CONSTANT = {"step_halving": "never", "epsilon_halving": "never", "epsilon": 0.1}
CORRIDOR = [["a", "b", "go", 1, 1], ["b", "c", "go", 1, 10]]


def at(result, curve, episode):
    return result.curves[curve]["mean"][list(result.curves[curve]["episodes"]).index(episode)]


@pytest.mark.parametrize(("episodes", "values"), [(1, [1.75, 5]), (2, [3.25, 7.5])])
def test_traces_by_hand(episodes, values):
    """The errors are 1 and 10, then 7/4 and 5. The first state's trace is 1/4 at the second step, and then cleared."""
    mdp = gdl.Mdp.from_rows(CORRIDOR, 0.5, terminal=["c"])
    result = gdl.run(mdp, "td-lambda", step=0.5, trace_decay=0.5, episodes=episodes, runs=1, **CONSTANT)
    assert result.action_values.array.tolist() == values


def test_traces_accumulate():
    """Two steps in one state: the value is 1/2, and then gains half of the error 3/4, times the trace 3/2."""
    mdp = gdl.Mdp.from_rows([["s", "s", "stay", 1, 1]], 0.5)
    result = gdl.run(mdp, "td-lambda", step=0.5, trace_decay=1, episodes=1, max_steps=2, runs=1, **CONSTANT)
    assert result.action_values["s"]["stay"] == 0.5 + 0.5 * 0.75 * 1.5


def test_td_lambda_predicts_the_random_walk(examples):
    result = gdl.run(gdl.load(examples / "random_walk.game"), "td-lambda", policy="random", trace_decay=0.8, seed=1)
    assert [result.values[f"at({i})"] for i in range(1, 6)] == pytest.approx(np.arange(1, 6) / 6, abs=0.02)


def test_double_q_escapes_the_maximisation_bias(examples):
    """An episode that goes left takes two steps. Exploring alone goes left in 5% of them."""
    mdp = gdl.load(examples / "maximisation_bias.game")
    single, double = gdl.run(mdp, ["q-learning", "double-q"], step=0.1, episodes=300, runs=1000, seed=1, **CONSTANT)
    assert at(single, "episode_steps", 20) - 1 > 0.8
    assert max(double.curves["episode_steps"]["mean"]) - 1 < 0.6
    assert 0.05 < at(double, "episode_steps", 300) - 1 < 0.09 < at(single, "episode_steps", 300) - 1


def test_each_planning_step_is_one_more_update():
    mdp = gdl.Mdp.from_rows([["a", "z", "go", 1, 16]], 1, terminal=["z"])
    result = gdl.run(mdp, "dyna-q", step=0.5, planning=3, episodes=1, runs=1, **CONSTANT)
    assert result.action_values["a"]["go"] == 15


def test_planning_solves_the_maze_in_a_few_episodes(examples):
    maze = gdl.load(examples / "dyna_maze.game")
    settings = {"step": 0.1, "max_steps": 100_000, "episodes": 10, "runs": 30, "seed": 1, **CONSTANT}
    none, many = (gdl.run(maze, "dyna-q", planning=steps, **settings) for steps in (0, 50))
    assert 14 <= at(many, "episode_steps", 5) < 25
    assert at(none, "episode_steps", 5) > 100


def test_differential_sarsa_learns_the_gain_of_a_periodic_chain():
    rows = [["a", "a", "stay", 1, 1], ["a", "b", "move", 1, 0], ["b", "a", "back", 1, 3]]
    result = gdl.run(gdl.Mdp.from_rows(rows, average=True), "differential-sarsa", runs=2, seed=1)
    assert result.policy["a"]["move"] == 1
    assert result.start_value == [pytest.approx(1.5)]
    assert result.each_run["gain"] == pytest.approx(1.5, abs=0.03)
    assert result.action_values["b"]["back"] - result.action_values["a"]["move"] == pytest.approx(1.5, abs=0.05)


@pytest.mark.parametrize(
    ("settings", "cause"), [({"discount": 0.5}, "not made for a discount"), ({"average": True}, "`c` is terminal")]
)
def test_differential_sarsa_needs_an_average_that_goes_on(settings, cause):
    with pytest.raises(gdl.GdlError, match=cause):
        gdl.run(gdl.Mdp.from_rows(CORRIDOR, terminal=["c"], **settings), "differential-sarsa")
