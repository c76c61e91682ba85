"""What is measured of the episodes of an MDP, and prediction under a given policy."""

import attrs
import numpy as np
import pytest

import gdl

HALF = {"step": 0.5, "step_halving": "never"}
WALK = """mdp
discount 1
start at(3)
state at(n) = if n == 0 or n == 6 then end else choose {
  left -> at(n - 1)
  right -> reward (if n == 5 then 1 else 0) then at(n + 1)
}
policy rightwards { _ -> right }
"""


class Patient(gdl.MdpLearner):
    """In episode n it waits n - 1 times, and then leaves."""

    @staticmethod
    def choose(actions, run, opt):
        return 0 if run.step < run.played else 1

    @staticmethod
    def update(actions, chosen, reward, next_actions, opt): ...


@pytest.mark.parametrize("episodes", [501, 1500])
def test_each_point_is_the_undiscounted_mean_since_the_one_before(episodes):
    mdp = gdl.Mdp.from_rows([["s", "s", "wait", 1, 2], ["s", "z", "leave", 1, 7]], 0.5, terminal=["z"])
    result = gdl.run(mdp, Patient, episodes=episodes, runs=2, max_steps=2000)
    points = np.array([0, *result.curves["episode_steps"]["episodes"]])
    steps = (points[:-1] + 1 + points[1:]) / 2
    assert result.curves["episode_steps"]["mean"] == pytest.approx(steps)
    assert result.curves["episode_return"]["mean"] == pytest.approx(2 * (steps - 1) + 7)
    assert result.metrics["episode_steps"]["mean"] == steps[-1]
    assert points[-1] - points[-2] > 25
    assert (points[:21].tolist() == list(range(21))) == (episodes == 501)


def test_the_rms_error_by_hand():
    """The true values are 6 and 10. At step 1/2 they are learnt as 0.5 and 5, and then as 2 and 7.5."""
    mdp = gdl.Mdp.from_rows([["a", "b", "go", 1, 1], ["b", "c", "go", 1, 10]], 0.5, terminal=["c"])
    curve = gdl.run(mdp, "q-learning", episodes=2, runs=1, debug=True, **HALF).curves["rms_error"]
    assert curve["mean"] == pytest.approx(np.hypot([5.5, 4], [5, 2.5]) / 2**0.5)


@pytest.mark.parametrize("learner", ["q-learning", "sarsa", "monte-carlo"])
def test_every_learner_predicts_the_random_walk(learner):
    result = gdl.run(gdl.loads(WALK), learner, policy="uniform", episodes=20_000, seed=1)
    assert dict(result.values) == pytest.approx({f"at({n})": n / 6 for n in range(1, 6)}, abs=0.02)
    assert result.policy["at(3)"] == {"left": 0.5, "right": 0.5}
    assert result.start_value == [pytest.approx(result.values["at(3)"])]
    assert result.metrics["episode_steps"]["mean"] == pytest.approx(9, abs=0.2)
    assert result.metrics["rms_error"]["mean"] < 0.05
    assert result.counts["at(3)"] > 20_000


def test_states_that_the_policy_never_reaches_get_no_prediction():
    result = gdl.run(gdl.loads(WALK), "q-learning", policy="rightwards", episodes=100, debug=True, **HALF)
    assert dict(result.values) == pytest.approx({"at(3)": 1, "at(4)": 1, "at(5)": 1})
    assert result.metrics["rms_error"]["mean"] == pytest.approx(0)


def test_prediction_draws_through_shared_lotteries():
    """`high` pays 1 and then tosses for 10, and `low` only tosses: 6 and 5."""
    plain = gdl.Mdp.from_rows([["s", "z", "high", 1, 0], ["s", "z", "low", 1, 0]], 0.5, terminal=["z"])
    branches = {"branch_target": [2, 2, 1, 1], "branch_probability": [1, 1, 0.5, 0.5], "branch_reward": [1, 0, 10, 0]}
    mdp = attrs.evolve(plain, branch_start=[0, 1, 2, 4], **branches)
    result = gdl.run(mdp, "q-learning", policy={"s": {"high": 0.8, "low": 0.2}}, seed=1)
    assert result.metrics["episode_return"]["mean"] == pytest.approx(5.8, abs=0.03)
    assert result.values["s"] == pytest.approx(5.8, abs=0.2)


class Relative(gdl.MdpLearner):
    """Relative value iteration, by samples."""

    criteria = ("average",)

    @staticmethod
    def update(actions, chosen, reward, next_actions, opt, memory):
        target = reward - memory[0].value + gdl.best_value(next_actions)
        actions[chosen].value += 0.1 * (target - actions[chosen].value)


@pytest.mark.parametrize("minimize", [False, True])
def test_a_rule_for_the_average_is_scored_by_its_gain(minimize):
    rows = [["a", "a", "stay", 1, 1], ["a", "b", "move", 1, 0], ["b", "a", "back", 1, 3]]
    mdp = gdl.Mdp.from_rows(rows, average=True, minimize=minimize)
    result = gdl.run(mdp, Relative, episodes=20, runs=2, seed=1)
    assert result.start_value == [pytest.approx(1 if minimize else 1.5)]
    assert result.metrics["optimality_gap"]["mean"] == 0
    assert result.metrics["rms_error"]["mean"] == pytest.approx(0, abs=1e-6)
    assert 1000 < result.metrics["episode_return"]["mean"] < 1500
    relative = gdl.run(mdp, Relative, policy={"a": "move"}, episodes=20, runs=2, seed=1).relative_values
    assert relative["b"] - relative["a"] == pytest.approx(1.5)


def test_a_learners_own_option_called_policy_keeps_its_meaning():
    @attrs.frozen
    class Own(Patient):
        policy: str = gdl.option("softmax", "")

    assert gdl.run(gdl.loads(WALK), Own, episodes=1, debug=True).values is None
