from collections import Counter

import gymnasium
import pytest
from gymnasium.envs.toy_text import CliffWalkingEnv
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import gdl
from gdl import Mdp

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def start_value(mdp):
    return gdl.run(mdp, "bellman").start_value[0]


def test_repeated_successors_add_up():
    lake = Mdp.from_gymnasium(gymnasium.make("FrozenLake-v1"), 1)
    assert lake.transitions(0, 0) == pytest.approx({"0": 2 / 3, "4": 1 / 3})
    assert [name for name, ended in zip(lake.states, lake.is_terminal, strict=True) if ended] == [
        "5",
        "7",
        "11",
        "12",
        "15",
    ]


def test_the_goals_own_rows_are_not_played():
    assert start_value(Mdp.from_gymnasium(CliffWalkingEnv(), 1)) == pytest.approx(-13)


def test_termination_belongs_to_the_transition():
    table = {0: {0: [(1.0, 1, 5, True)], 1: [(1.0, 1, 0, False)]}, 1: {0: [(1.0, 0, 2, True)]}}
    mdp = Mdp.from_gymnasium(table, 1)
    assert mdp.to_rows() == [[0, "end", 0, 1, 5], [0, 1, 1, 1, 0], [1, "end", 0, 1, 2]]


def test_an_environment_without_a_table_is_refused():
    with pytest.raises(gdl.GdlError, match="no table"):
        Mdp.from_gymnasium(gymnasium.make("CartPole-v1"), 0.9)


@pytest.mark.parametrize("name", ["environment1", "gambler", "slippery_grid"])
def test_gymnasiums_checker_passes(examples, name):
    mdp = gdl.load(examples / f"{name}.game")
    check_env(env := gdl.to_gymnasium(mdp, "ansi"))
    assert start_value(Mdp.from_gymnasium(env, mdp.discount)) == pytest.approx(start_value(mdp), abs=1e-5)


def test_steps_follow_the_table():
    rows = [["a", "a", "go", 0.25, 1], ["a", "b", "go", 0.75, 2], ["b", "z", "quit", 1, 3]]
    env, seen = gdl.to_gymnasium(Mdp.from_rows(rows, horizon=2, terminal=["z"])), Counter()
    assert env.reset(seed=1)[1]["action_mask"].tolist() == [1, 0]
    for _ in range(2000):
        env.reset()
        first, second = env.step(0), env.step(1)
        seen[first[:4], second[2], second[3], second[4]["illegal_action"]] += 1
    assert seen.keys() == {((0, 1, False, False), False, True, True), ((1, 2, False, False), True, True, False)}
    assert min(seen.values()) == pytest.approx(500, abs=80)


@pytest.mark.parametrize("name", ["kuhn", "chain_store", "absent_minded", "public_goods"])
def test_pettingzoos_checkers_pass(examples, name):
    game = gdl.load(examples / f"{name}.game")
    api_test(gdl.to_pettingzoo(game), num_cycles=50)
    seed_test(lambda: gdl.to_pettingzoo(game), num_cycles=20)


def test_a_game_that_chance_ends_at_once():
    api_test(env := gdl.to_pettingzoo(gdl.loads("game\nplayers A, B\nstart uniform { x -> (1, 2); y -> (1, 2) }")))
    env.reset()
    env.step(0)
    assert env.rewards == {"A": 1, "B": 2}


def test_a_player_observes_only_their_information_set(examples):
    game = gdl.load(examples / "kuhn.game")
    env, deals = gdl.to_pettingzoo(game, "ansi"), set()
    for seed in range(60):
        env.reset(seed=seed)
        mine, theirs = env.render().split(", ")
        deals.add((mine, theirs))
        assert env.infoset("One", env.observe("One")["observation"]) == f"One after {mine}"
        assert (env.observe("Two")["observation"], env.observe("Two")["action_mask"].any()) == (0, False)
        with pytest.raises(gdl.UsageError, match="cannot take"):
            env.step(env.actions["One"].index("fold"))
        env.step(env.actions["One"].index("bet"))
        env.step(env.actions["Two"].index("call"))
        assert env.rewards["One"] == (2 if mine > theirs else -2)
    assert len(deals) == 6


def test_a_missing_extra_and_a_wrong_kind_are_named(examples, monkeypatch):
    game = gdl.load(examples / "chain_store.game")
    with pytest.raises(gdl.GdlError, match="to_pettingzoo"):
        gdl.to_gymnasium(game)
    monkeypatch.setattr("gdl.io.environments.find_spec", lambda name: None)
    with pytest.raises(gdl.GdlError, match=r"gdl-lang\[environments\]"):
        gdl.to_pettingzoo(game)


def test_actions_are_numbered_as_they_are_first_offered():
    """A trained agent's stored policy depends on these numbers."""
    text = "game\nplayers A\nstart A { for x in 1..2 { bid(x) -> A { stay -> (x); leave -> (0) } } }"
    env = gdl.to_pettingzoo(gdl.loads(text))
    assert env.actions["A"] == ["bid(1)", "bid(2)", "stay", "leave"]
    env.reset()
    env.step(1)
    env.step(2)
    assert env.rewards == {"A": 2}


def test_players_who_take_turns_number_their_actions_alike(examples):
    first, second = gdl.to_pettingzoo(gdl.load(examples / "bargaining.game")).actions.values()
    assert first == second and first[0] == "offer(0)"
