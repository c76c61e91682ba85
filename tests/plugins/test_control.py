import attrs
import numpy as np
import pytest

import gdl

LEARNERS = ["q-learning", "sarsa", "monte-carlo"]
CONSTANT = {"step_halving": "never", "epsilon_halving": "never"}
KNOWN = {("A", "X"): 2325 / 38, ("A", "Y"): 1025 / 19, ("B", "X"): 650 / 7, ("B", "Y"): 1025 / 19}


def corridor(discount):
    return gdl.Mdp.from_rows([["a", "b", "go", 1, 1], ["b", "c", "go", 1, 10]], discount, terminal=["c"])


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_defaults_converge_on_environment_1(examples, learner):
    result = gdl.run(gdl.load(examples / "environment1.game"), learner, episodes=1e5, runs=10, seed=1)
    assert result.policy["A"]["X"] == result.policy["B"]["X"] == 1
    assert result.start_value == pytest.approx([2325 / 38])
    assert result.metrics["optimality_gap"]["mean"] == pytest.approx(0, abs=1e-5)
    for (state, action), value in KNOWN.items():
        assert result.action_values[state][action] == pytest.approx(value, rel=0.03)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_defaults_converge_at_a_high_discount_where_every_episode_is_cut(learner):
    mdp = gdl.Mdp.from_rows([["s", "s", "less", 1, 4], ["s", "s", "more", 1, 5]], 0.99)
    result = gdl.run(mdp, learner, episodes=2000, runs=2, seed=1, max_steps=100)
    assert result.action_values["s"]["more"] == pytest.approx(500, rel=0.03)
    assert "100% of the episodes were cut at 100 steps." in result.notes
    assert result.steps == 2 * 2000 * 100


@pytest.mark.parametrize(
    ("learner", "values"), [("q-learning", [2, 7.5]), ("sarsa", [2, 7.5]), ("monte-carlo", [4.5, 7.5])]
)
def test_two_episodes_by_hand(learner, values):
    """At step 1/2, b goes 5, 7.5. Looking one step ahead, a goes 0.5, then halfway to 1 + 5/2; from returns, 3, 4.5."""
    result = gdl.run(corridor(0.5), learner, step=0.5, episodes=2, runs=1, **CONSTANT)
    assert result.action_values.array.tolist() == values


def test_the_step_has_halved_when_its_option_says():
    errors = [
        10 - gdl.run(corridor(1), "q-learning", step=0.1, step_halving=7, episodes=n, runs=1).action_values["b"]["go"]
        for n in (7, 8)
    ]
    assert 1 - errors[1] / errors[0] == pytest.approx(0.05)


@pytest.mark.parametrize(("learner", "value"), [("q-learning", 10), ("sarsa", 8), ("monte-carlo", 8)])
def test_only_q_learning_ignores_its_own_exploration(learner, value):
    rows = [["a", "b", "go", 1, 0], ["b", "c", "good", 1, 10], ["b", "c", "bad", 1, 0]]
    mdp = gdl.Mdp.from_rows(rows, 1, terminal=["c"])
    result = gdl.run(mdp, learner, epsilon=0.4, epsilon_halving="never", episodes=20_000, runs=10, seed=1)
    assert result.action_values["a"]["go"] == pytest.approx(value, abs=0.3)
    assert result.counts["b"]["bad"] == pytest.approx(0.2 * 20_000, rel=0.03)


def test_starts_and_outcomes_are_drawn_by_their_probabilities():
    rows = [["a", "z", "go", p, r] for p, r in [(0.1, 0), (0.2, 10), (0.7, 20)]] + [["b", "z", "go", 1, 0]]
    mdp = gdl.Mdp.from_rows(rows, 0.9, terminal=["z"], start={"a": 0.25, "b": 0.5, "z": 0.25})
    result = gdl.run(mdp, "q-learning", episodes=40_000, runs=20, seed=1)
    assert result.counts.array == pytest.approx([10_000, 20_000], rel=0.01)
    assert result.action_values["a"]["go"] == pytest.approx(16, abs=0.3)


def test_the_gap_is_the_greedy_policys_and_unseen_states_are_played_at_random():
    rows = [["a", "b", "go", 1, 0], ["b", "c", "good", 1, 10], ["b", "c", "bad", 1, 0]]
    result = gdl.run(gdl.Mdp.from_rows(rows, 0.5, terminal=["c"]), "q-learning", max_steps=1, episodes=9, runs=2)
    assert result.policy["b"] == {"good": 0.5, "bad": 0.5}
    assert [*result.start_value, result.metrics["optimality_gap"]["mean"]] == pytest.approx([2.5, 2.5])


def test_a_greedy_policy_that_loses_for_ever_has_an_infinite_gap():
    mdp = gdl.Mdp.from_rows([["s", "s", "stay", 1, -1], ["s", "t", "leave", 1, -100]], 1, terminal=["t"])
    result = gdl.run(mdp, "q-learning", episodes=10_000, max_steps=2, runs=3, seed=1)
    assert result.curves["optimality_gap"]["mean"][0] == np.inf
    assert result.start_value == pytest.approx([-100])


def test_a_horizon_is_refused():
    with pytest.raises(gdl.GdlError, match="depends on the stage"):
        gdl.run(attrs.evolve(corridor(1), objective=gdl.Objective(discount=1.0, horizon=2)), "sarsa")


def test_values_that_overflow_stop_the_run_and_name_the_state():
    with pytest.raises(gdl.GdlError, match=r"values at the state `a` (overflow|include NaN)"):
        mdp = gdl.Mdp.from_rows([["a", "a", "stay", 1, 0], ["a", "b", "leave", 1, 1]], 1, terminal=["b"])
        gdl.run(mdp, Doubling, episodes=2000, debug=True)


@attrs.frozen
class Doubling(gdl.MdpLearner):
    @staticmethod
    def update(actions, chosen, reward, next_actions, opt):
        actions[chosen].value = 2 * actions[chosen].value + reward


@pytest.mark.filterwarnings("error")
def test_a_loose_bound_on_the_true_values_is_one_note():
    rows = [["a", "a", "much", 1, 1000 * 2**0.5], ["a", "a", "little", 1, 1]]
    result = gdl.run(gdl.Mdp.from_rows(rows, 0.999999), "q-learning", episodes=2, max_steps=20, debug=True, seed=1)
    assert sum(note.startswith("Rounding may") for note in result.notes) == 1


def test_settings_that_drop_the_inherited_ones_are_refused():
    class Bare(Doubling):
        def settings(self, model):
            return {"epsilon": 0.1}

    with pytest.raises(gdl.GdlError, match=r"super\(\).settings"):
        gdl.run(corridor(1), Bare)
