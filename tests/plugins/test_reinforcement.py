import numpy as np
import pytest

import gdl
from gdl_reinforcement import pak

LOW_OR_HIGH = "game\nplayers A\nstart A { low -> (1); high -> (3) }"


@pytest.fixture
def chain_store(examples):
    return gdl.load(examples / "chain_store.game")


def test_epsilon_greedy_reaches_the_equilibrium_up_to_epsilon(chain_store):
    result = gdl.run(chain_store, "epsilon-greedy", epsilon=0.2, episodes=20_000, runs=20, seed=1)
    assert result.policy.array == pytest.approx([0.1, 0.9, 0.1, 0.9])
    assert result.action_values.array == pytest.approx([2, 0.1 * 1 + 0.9 * 3, 1, 3], abs=0.01)
    assert result.counts["Entrant"]["S"] == pytest.approx(2000, rel=0.05)


def test_epsilon_greedy_tries_everything_once_and_shares_ties():
    game = gdl.loads("game\nplayers A\nstart A { a -> (-0.1); b -> (-5); c -> (-0.1) }")
    result = gdl.run(game, "epsilon-greedy", epsilon=0, episodes=50, runs=2, seed=1, debug=True)
    assert result.counts["A"]["b"] == 1
    assert result.policy.array.tolist() == [0.5, 0, 0.5]


def test_pak_follows_its_schedule():
    """Random values are uniform on 0.5 to 3.5. After one use, an index is still random with probability 2/3."""
    result = gdl.run(gdl.loads(LOW_OR_HIGH), "pak", patience=2, episodes=1, runs=400, seed=1)
    took_high, high = result.each_run["count"][:, 1] == 1, result.each_run["policy"][:, 1]
    assert took_high.mean() == pytest.approx(1 / 2, abs=0.1)
    for runs in took_high, ~took_high:
        assert high[runs].mean() == pytest.approx(2 / 3 * 1 / 2 + 1 / 3 * 5 / 6, abs=0.005)


def test_pak_draws_past_payoffs_by_frequency():
    game = gdl.loads("game\nplayers A\nstart A { safe -> (2); risky -> chance { 1/4 -> (3); _ -> (-9) } }")
    result = gdl.run(game, "pak", episodes=20_000, runs=10, seed=1)
    assert result.policy["A"]["risky"] == pytest.approx(1 / 4, abs=0.02)
    assert result.action_values["A"] == pytest.approx({"safe": 2, "risky": -6}, abs=0.1)


def test_pak_learns_the_chain_store(chain_store):
    assert gdl.run(chain_store, "pak", episodes=20_000, runs=20, seed=1).metrics["spe_path_probability"]["mean"] > 0.98


def test_pak_says_when_it_merges_payoffs_and_keeps_their_total(monkeypatch):
    monkeypatch.setattr(pak, "SLOTS_A_RUN", 8)
    game = gdl.loads("game\nplayers A\nstart A { go -> uniform { for x in 1..20 { paid(x) -> (x) } } }")
    with pytest.warns(gdl.GdlWarning, match="remembers 8 distinct"):
        each_run = gdl.run(game, "pak", episodes=100, runs=1, seed=1, debug=True).each_run
    assert (each_run["payoffs"] * each_run["times"]).sum() == pytest.approx(each_run["total"].sum())


def test_one_step_of_roth_erev():
    options = {"initial": 10, "forgetting": 0.1, "experimentation": 0.2}
    weights = gdl.run(gdl.loads(LOW_OR_HIGH), "roth-erev", episodes=1, runs=50, seed=1, **options).each_run["weight"]
    assert np.unique(weights, axis=0) == pytest.approx(np.array([[9 + 0.6, 9 + 2.4], [9 + 0.8, 9 + 0.2]]))


def test_roth_erev_with_neither_addition_is_cpr(chain_store):
    result = gdl.run(
        chain_store, "roth-erev", initial=1, forgetting=0, experimentation=0, episodes=10, runs=100_000, seed=1
    )
    assert result.metrics["spe_path_probability"]["mean"] == pytest.approx(0.375575, abs=0.004)


def test_roth_erev_gives_a_forced_move_its_whole_payoff():
    game = gdl.loads("game\nplayers A\nstart A { only -> (4) }")
    result = gdl.run(game, "roth-erev", initial=1, forgetting=0, episodes=3, runs=1, debug=True)
    assert result.each_run["weight"].tolist() == [[13]]


@pytest.mark.parametrize("forgetting", [0.5, 1])
def test_roth_erev_survives_weights_that_fade_for_ever(forgetting):
    game = gdl.loads("game\nplayers A, B\nstart A { l -> (0, 0); r -> B { l -> (0, 0); r -> (0, 1) } }")
    result = gdl.run(game, "roth-erev", forgetting=forgetting, experimentation=0, episodes=20_000, runs=5, seed=1)
    assert result.policy.array == pytest.approx([0.5, 0.5, 0, 1])
