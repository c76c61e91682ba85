from pathlib import Path

import attrs
import numpy as np
import pytest

import gdl

LEARNERS = ["q-learning", "sarsa", "monte-carlo"]
LATER_LEARNERS = ["td-lambda", "double-q", "dyna-q"]
CONSTANT = {"step_halving": "never", "epsilon_halving": "never"}
KNOWN = {("A", "X"): 2325 / 38, ("A", "Y"): 1025 / 19, ("B", "X"): 650 / 7, ("B", "Y"): 1025 / 19}
EXAMPLES = Path(__file__).parents[2] / "examples"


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
    result = gdl.run(mdp, learner, episodes=10_000, runs=2, seed=1, max_steps=100)
    assert result.action_values["s"]["more"] == pytest.approx(500, rel=0.03)
    assert "100% of the episodes were cut at 100 steps." in result.notes
    assert result.steps == 2 * 10_000 * 100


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
def test_a_loose_bound_on_the_true_values_is_one_note(monkeypatch):
    solve = gdl.analysis.policy_values

    def loosely(*given, **named):
        return attrs.evolve(solve(*given, **named), meets_tolerance=False, error_bound=0.5)

    monkeypatch.setattr(gdl.analysis, "policy_values", loosely)
    result = gdl.run(corridor(0.5), "q-learning", episodes=20, debug=True, seed=1)
    assert sum(note.startswith("Rounding may") for note in result.notes) == 1


def test_settings_that_drop_the_inherited_ones_are_refused():
    class Bare(Doubling):
        def settings(self, model):
            return {"epsilon": 0.1}

    with pytest.raises(gdl.GdlError, match=r"super\(\).settings"):
        gdl.run(corridor(1), Bare)


def examples_and_their_learners():
    """The cliff has a test of its own, since on-policy learners rightly keep away from its edge."""
    for file in sorted(EXAMPLES.glob("*.game")):
        declarations = {line.split(" ")[0] for line in file.read_text().splitlines()}
        if "mdp" in declarations and "horizon" not in declarations and file.stem != "cliff":
            learners = ["differential-sarsa"] if "average" in declarations else [*LEARNERS, *LATER_LEARNERS]
            yield from (pytest.param(file, learner, id=f"{file.stem}-{learner}") for learner in learners)


@pytest.mark.parametrize(("file", "learner"), list(examples_and_their_learners()))
def test_the_defaults_come_near_the_optimum_of_every_example(file, learner):
    mdp = gdl.load(file)
    (best,) = gdl.run(mdp, "bellman").start_value
    assert gdl.run(mdp, learner, runs=2, seed=1).start_value == [pytest.approx(best, rel=0.05)]


@pytest.mark.parametrize("episodes", [1e4, 3e5])
def test_every_run_of_q_learning_finds_bold_play_and_keeps_it(episodes):
    result = gdl.run(gdl.load(EXAMPLES / "gambler.game"), "q-learning", episodes=episodes, seed=2)
    assert result.each_run["start_value"] == pytest.approx(0.4, abs=0.02)


@pytest.mark.parametrize(
    ("learner", "least"),
    [
        ("q-learning", -13),
        ("double-q", -13),
        ("dyna-q", -13),
        ("sarsa", -13.5),
        ("td-lambda", -15),
        ("monte-carlo", -19),
    ],
)
def test_the_defaults_on_the_cliff(learner, least):
    """The edge takes 13 steps, and the path farthest from it 17."""
    assert gdl.run(gdl.load(EXAMPLES / "cliff.game"), learner, runs=4, seed=1).start_value[0] >= least - 1e-6


def test_sarsa_reports_the_epsilon_that_it_chose():
    costly = gdl.Mdp.from_rows([["a", "z", "go", 1, -1]], 1, terminal=["z"])
    for mdp, note in (costly, "epsilon: 0.01 at first"), (corridor(1), "epsilon: 1 at first"):
        assert note in gdl.run(mdp, "sarsa", episodes=1, debug=True).notes


@pytest.mark.parametrize("learner", LEARNERS)
def test_steps_are_drawn_through_shared_lotteries(two_coins, learner):
    result = gdl.run(two_coins, learner, seed=1)
    assert result.action_values["s"] == pytest.approx({"high": 31, "low": 25}, abs=1.5)
    assert result.start_value == [pytest.approx(31)]


def test_looping_runs_are_counted_and_the_others_keep_their_value():
    """After one step a run has tried one action at a loss, and so prefers the other."""
    mdp = gdl.Mdp.from_rows([["s", "s", "stay", 1, -1], ["s", "t", "leave", 1, -3]], 1, terminal=["t"])
    result = gdl.run(mdp, "sarsa", episodes=1, max_steps=1, runs=400, seed=1)
    looping = np.mean(result.each_run["count"][:, 1] == 1)
    assert 0.4 < looping < 0.6
    assert result.start_value == [pytest.approx(-3)]
    assert (result.metrics["looping"]["mean"], result.curves["optimality_gap"]["mean"]) == (looping, [0])
    shares = {round(group.start_value[0], 6): group.share for group in result.groups}
    assert shares == pytest.approx({-np.inf: looping, -3: 1 - looping})


def test_runs_that_earn_different_amounts_are_different_groups():
    mdp = gdl.Mdp.from_rows([["s", "z", "more", 1, 2], ["s", "z", "less", 1, 1]], 0.9, terminal=["z"])
    result = gdl.run(mdp, "q-learning", episodes=1, runs=50, seed=1)
    assert {group.policy["s"]["more"]: round(group.start_value[0], 6) for group in result.groups} == {1: 2, 0: 1}


def test_runs_that_break_a_tie_differently_are_one_group_with_one_runs_policy():
    mdp = gdl.Mdp.from_rows([["s", "z", "this", 1, 1], ["s", "z", "that", 1, 1]], 0.9, terminal=["z"])
    result = gdl.run(mdp, "q-learning", step=1, episodes=1, runs=50, seed=1)
    (group,) = result.groups
    assert sorted(group.policy.array) == [0, 1]
    assert "this 1, that 0" in repr(result) or "this 0, that 1" in repr(result)


def test_a_free_wait_is_not_taken_for_ever():
    """Staking 0 ties with the best stake, and Q-learning's value for it never falls."""
    text = (EXAMPLES / "gambler.game").read_text().replace("for s in 1..", "for s in 0..")
    result = gdl.run(gdl.loads(text, goal=10), "q-learning", episodes=10_000, runs=4, seed=1, max_steps=100)
    timid = (1.5**5 - 1) / (1.5**10 - 1)
    assert (result.each_run["start_value"] > timid).all()
