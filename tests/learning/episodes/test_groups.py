"""Runs that end in different places."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from gdl.learning.episodes.groups import MOST_GROUPS, NO_GROUP, group_of_each, places_in_game

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GdlWarning")
PENNIES = "together A, B { h, h -> (1, 0); h, t -> (0, 1); t, h -> (0, 1); t, t -> (1, 0) }"


def game(start):
    return gdl.loads(f"game\nplayers A, B\nstart {start}")


def coordination(actions):
    cells = [f"a{i}, a{j} -> ({int(i == j)}, {int(i == j)})" for i in range(actions) for j in range(actions)]
    return game(f"together A, B {{ {'; '.join(cells)} }}")


@pytest.mark.parametrize("learner", ["a-cpr", "s-cpr", "roth-erev", "epsilon-greedy"])
def test_the_battle_of_the_sexes_ends_at_its_two_pure_equilibria(examples, learner):
    result = gdl.run(gdl.load(examples / "battle_of_the_sexes.game"), learner, episodes=20_000, seed=1)
    at_ballet = result.each_run["policy"][:, 0] > 0.5
    assert len(result.groups) == 2 and result.groups[0].share >= result.groups[1].share
    for group in result.groups:
        ballet = group.policy["Ann"]["ballet"] > 0.5
        assert group.share == pytest.approx(np.mean(at_ballet == ballet), abs=0.02)
        assert group.policy.array == pytest.approx([1, 0, 1, 0] if ballet else [0, 1, 0, 1], abs=0.1)
        assert group.start_value == pytest.approx([2, 1] if ballet else [1, 2], abs=0.25)
    assert result.policy.array == pytest.approx(result.each_run["policy"].mean(axis=0))
    assert f"ballet {result.policy['Ann']['ballet']:.3g}" not in repr(result)
    assert [group["share"] for group in result.to_dict()["groups"]] == list(np.bincount(result.each_run["group"]) / 100)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("learner", ["a-cpr", "s-cpr"])
def test_runs_around_one_mixed_point_are_one_group(examples, learner, seed):
    for model in game(PENNIES), gdl.load(examples / "kuhn.game"):
        assert len(gdl.run(model, learner, shift="auto", episodes=10_000, seed=seed).groups) == 1


def test_runs_spread_evenly_are_one_group():
    """Pólya's urn: the limit is uniform between the two actions."""
    result = gdl.run(game("A { l -> (1, 1); r -> (1, 1) }"), "a-cpr", episodes=1000, runs=1000, seed=1)
    assert [group.share for group in result.groups] == [1]


def test_runs_past_the_most_groups_are_left_over():
    result = gdl.run(coordination(30), "epsilon-greedy", episodes=3000, seed=1)
    *groups, others = result.groups
    assert len(groups) == MOST_GROUPS and others.policy is None
    assert others.share == np.mean(result.each_run["group"] == NO_GROUP)
    assert sum(group.share for group in result.groups) == pytest.approx(1)


@settings(max_examples=30, derandomize=True)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=4), st.integers(0, 99))
def test_planted_groups_are_found_however_small(sizes, seed):
    random = np.random.default_rng(seed)
    sizes = [size // len(sizes) + 1 for size in sizes]
    planted = random.permutation(np.repeat(range(len(sizes)), sizes))
    own = [random.dirichlet(1 + 100 * np.eye(4)[action], 2).ravel() for action in planted]
    found = group_of_each(places_in_game(coordination(4), np.array(own)))
    assert len({*zip(planted, found, strict=True)}) == len(sizes)
    assert list(np.bincount(found)) == sorted(sizes, reverse=True)


def test_distances_are_hellingers():
    first, second = places_in_game(game(PENNIES), np.array([[1, 0, 0.5, 0.5], [0.25, 0.75, 1, 0]]))
    assert np.sum((first - second) ** 2) == pytest.approx(1 - (0.5 * 0.25) ** 0.5)


def test_a_policy_that_no_run_plays_is_not_shown_for_its_group():
    """Each run comes to prefer one of two equal actions, at a set that is seldom reached."""
    rare = "A { l -> chance { 1/2 -> (0, 0); _ -> (1, 0) }; r -> chance { 1/2 -> (0, 0); _ -> (1, 0) } }"
    result = gdl.run(game(f"chance {{ 0.02 -> {rare}; _ -> (1, 1) }}"), "epsilon-greedy", episodes=20_000, seed=1)
    (group,) = result.groups
    assert result.policy.array == pytest.approx([0.5, 0.5], abs=0.2)
    assert sorted(group.policy.array) == pytest.approx([0.05, 0.95])
    assert any("typical" in note for note in result.notes)


def test_runs_that_gather_nowhere_are_one_group_and_say_so():
    """Each of twelve equally likely signals gets one of three equal actions, so hardly two runs agree."""
    idle = game("uniform { for i in 1..12 { i -> A { x -> (1, 0); y -> (1, 0); z -> (1, 0) } } }")
    result = gdl.run(idle, "a-cpr", options={"initial": 1e-6}, episodes=300, seed=1)
    [group] = result.groups
    assert group.share == 1 and "none of them common" in repr(result)
    assert (result.each_run["policy"] == group.policy.array).all(axis=1).any()


def test_a_common_place_stands_out_among_scattered_runs():
    places = np.eye(100)[[0] * 20 + list(range(1, 81))]
    assert group_of_each(places).tolist() == [0] * 20 + [NO_GROUP] * 80
