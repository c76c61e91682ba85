import attrs
import numpy as np
import pytest

import gdl
from gdl.learning.episodes import following


@pytest.fixture
def environment1(examples):
    return gdl.load(examples / "environment1.game")


def played(rules, **settings):
    return gdl.run(gdl.loads(f"mdp\nstart a\n{rules}"), "rollout", seed=1, **settings)


@pytest.mark.parametrize(
    ("policy", "value"),
    [("optimal", 2325 / 38), ("coin", 28475 / 824), ([0.5] * 4, 28475 / 824), ({"A": "X", "B": "X"}, 2325 / 38)],
)
def test_the_mean_return_is_the_policys_value(environment1, policy, value):
    result = gdl.run(environment1, "rollout", policy=policy, episodes=50_000, seed=1)
    mean, error = result.metrics["return"].values()
    assert abs(mean - value) < 4 * error
    assert (mean, error) == pytest.approx((result.returns.mean(), result.returns.std(ddof=1) / 50_000**0.5))


def test_a_seed_gives_the_same_episodes_however_they_are_run(environment1, monkeypatch):
    def returns(jobs, seed=7):
        return gdl.run(environment1, "rollout", policy="coin", episodes=500, seed=seed, jobs=jobs).returns

    monkeypatch.setattr(following, "PLAIN_STEPS", 10**9)
    plain = returns(1)
    monkeypatch.setattr(following, "PLAIN_STEPS", 0)
    monkeypatch.setattr(following, "LARGEST_BATCH", 7)
    assert np.array_equal(plain, returns(3))
    assert not np.array_equal(plain, returns(1, seed=8))


def test_a_few_episodes_are_given_step_by_step(environment1):
    result = gdl.run(environment1, "rollout", policy="coin", episodes=3, seed=1)
    for steps, total in zip(result.steps, result.returns, strict=True):
        assert [step["state"] for step in steps] + ["End"] == ["A"] + [step["next"] for step in steps]
        assert all(step["reward"] == environment1.reward(step["state"], step["action"], step["next"]) for step in steps)
        assert total == pytest.approx(sum(0.8**at * step["reward"] for at, step in enumerate(steps)))
    assert "episode 3: return" in repr(result)
    assert len(result.to_dict()["steps"]) == 3


def test_rewards_on_the_way_to_one_state_stay_distinct():
    result = played("discount 1\nstate a = chance { 1/2 -> (0); _ -> (2) }", episodes=100)
    assert set(result.returns) == {0, 2}


def test_the_optimal_policy_follows_the_stage():
    result = played("horizon 3\nstate a = choose { work -> reward 1 then a; sell -> (5) }", episodes=1)
    assert [step["action"] for step in result.steps[0]] == ["work", "work", "sell"]
    assert result.start_value == [7]


def test_a_discounted_loop_is_cut_where_it_no_longer_counts(environment1):
    result = gdl.run(environment1, "rollout", policy="always_y", seed=1)
    assert result.start_value == [pytest.approx(25, abs=1e-7)]
    assert not result.warnings


def test_a_cut_that_matters_is_a_warning():
    with pytest.warns(gdl.GdlWarning, match="had not ended at step 1,000"):
        assert played("discount 1\nstate a = reward 1 then a", episodes=2).start_value == [1000]
    with pytest.warns(gdl.GdlWarning, match="had not ended at step 2"):
        assert played("discount 1/2\nstate a = reward 1 then a", steps=2).start_value == [1.5]


def test_an_idle_loop_is_stopped_at_once():
    result = played("discount 1\nstate a = reward 3 then b\nstate b = choose { wait -> b }", episodes=20)
    assert (result.start_value, result.metrics["length"]["mean"], result.unfinished) == ([3], 1, 20)


def test_episodes_start_as_the_model_says():
    rows = [["a", "z", "go", 1, 0], ["b", "z", "go", 1, 1]]
    mdp = gdl.Mdp.from_rows(rows, discount=1, terminal=["z"], start={"a": 0.25, "b": 0.75})
    assert gdl.run(mdp, "rollout", episodes=10_000, seed=1).start_value == [pytest.approx(0.75, abs=0.02)]


def test_it_follows_only_one_policy(environment1):
    with pytest.raises(gdl.GdlError, match="one policy"):
        gdl.run(environment1, "rollout", policy="coin,always_x")


@pytest.mark.parametrize(("steps", "value"), [("auto", 1 + 1 / 2 + 40 / 4), (1, 1)])
@pytest.mark.filterwarnings("ignore::gdl.GdlWarning")
def test_the_final_value_counts_at_the_horizon_alone(steps, value):
    mdp = gdl.Mdp.from_rows([["a", "b", "go", 1, 1], ["b", "a", "go", 1, 1]], 0.5)
    mdp = attrs.evolve(mdp, objective=gdl.Objective(discount=0.5, horizon=2, final_values=[40, 800]))
    assert gdl.run(mdp, "rollout", steps=steps, episodes=3).start_value == [value]


def test_rewards_add_up_through_shared_lotteries(two_coins):
    result = gdl.run(two_coins, "rollout", episodes=40_000, seed=1)
    returns, counts = np.unique(result.returns, return_counts=True)
    assert returns.tolist() == [1, 11, 101, 111]
    assert counts / 40_000 == pytest.approx([3 / 8, 3 / 8, 1 / 8, 1 / 8], abs=0.01)
    assert result.metrics["length"]["mean"] == 1


def test_ctrl_c_reports_the_episodes_so_far(environment1):
    def press(share):
        raise KeyboardInterrupt

    result = gdl.run(environment1, "rollout", episodes=1e12, seed=1, progress=press)
    assert result.interrupted and result.episodes < 1e12
    assert result.start_value == [pytest.approx(2325 / 38, abs=0.5)]


def test_a_tree_is_played_by_its_equilibrium_by_default(examples):
    assert gdl.run(gdl.load(examples / "chain_store.game"), "rollout", episodes=5).start_value == [3, 3]
    earned = gdl.run(gdl.load(examples / "kuhn.game"), "rollout", episodes=200_000, seed=1).metrics["return"]
    assert abs(earned["mean"][0] + 1 / 18) < 4 * earned["se"][0] < 0.02


def test_a_session_is_simulated_from_a_policy(examples):
    game, policy = gdl.load(examples / "chain_store.game"), [0.25, 0.75, 0.4, 0.6]
    settings = {"policy": policy, "episodes": 100, "runs": 20, "subjects": 5, "seed": 1}
    result = gdl.run(game, "rollout", log=True, **settings)
    plays = result.plays
    assert np.bincount(plays.end)[game.ends] / 10_000 == pytest.approx([0.25, 0.3, 0.45], abs=0.02)
    assert result.start_value == pytest.approx(game.payoffs[plays.end].mean(axis=0))
    assert result.start_value == gdl.run(game, "rollout", **settings).start_value
    seats = plays.seats.reshape(20, 100, 10) - 10 * np.arange(20)[:, None, None]
    assert (np.sort(seats) == np.arange(10)).all()
    assert np.mean(plays.seats[:, 1] - plays.seats[:, 0] == 5) == pytest.approx(1 / 5, abs=0.02)
    assert (np.diff(gdl.run(game, "rollout", log=True, matching="fixed", **settings).plays.seats) == 5).all()


def test_a_learner_with_its_options_may_give_the_policy():
    game = gdl.loads("game\nplayers A\nstart A { low -> (0); high -> (1) }")
    result = gdl.run(game, "rollout", policy="qre precision=2", episodes=50_000, seed=1)
    assert result.start_value[0] == pytest.approx(1 / (1 + np.exp(-2)), abs=0.007)


def test_under_average_it_gives_the_reward_a_step():
    ring = gdl.loads("mdp\naverage\nstart a\nstate a = choose { on -> b }\nstate b = choose { on -> reward 3 then a }")
    result = gdl.run(ring, "rollout", episodes=20, steps=100)
    assert result.start_value == [1.5] == [result.metrics["reward_per_step"]["mean"]]
    assert not result.warnings
