"""EWA, fictitious play and regret matching in play. The tests of replay hold each to its definition."""

import math

import attrs
import numpy as np
import pytest

import gdl
from gdl_reinforcement import FictitiousPlay

SKEWED = np.array([[2, -1], [-1, 1]])  # both play their first action 2/5 of the time
SHAPLEY = np.roll(np.eye(3), 1, axis=1), np.roll(np.eye(3), 2, axis=1)
NAMES = ["ewa", "fictitious-play", "regret-matching"]


def logistic(gap):
    return 1 / (1 + math.exp(-gap))


def test_ewa_after_one_round_of_a_tree(examples):
    game = gdl.load(examples / "chain_store.game")
    result = gdl.run(game, "ewa", phi=1, rho=1, delta=0.5, precision=1, episodes=1, runs=60, seed=1)
    # Twice the attractions of C and S: unknown and 2 after staying out, else 1 or 3, and half of 2.
    expected = {round(logistic(gap / 2), 9) for gap in (0 - 2, 1 - 1, 3 - 1)}
    assert set(result.each_run["policy"][:, game.choice("Entrant", "C")].round(9)) == expected


def test_ewa_starts_from_a_policy_that_plays_everything():
    game = gdl.loads("game\nplayers A\nstart A { a -> (0); b -> (0) }\npolicy pure { A -> a }")
    result = gdl.run(game, "ewa", initial={"A": {"a": 9, "b": 1}}, phi=1, rho=1, episodes=1, runs=1)
    assert result.policy.array == pytest.approx([0.75, 0.25])  # the attractions are halved
    with pytest.raises(gdl.GdlError, match="`initial` never plays `b` at the information set `A`"):
        gdl.run(game, "ewa", initial="pure")


def test_a_logit_choice_never_overflows():
    game = gdl.loads("game\nplayers A\nstart A { a -> (-1e9); b -> (-2e9); c -> (-1e9) }")
    result = gdl.run(game, "ewa", delta=1, precision=1e6, episodes=100, runs=2, seed=1)
    assert result.policy.array.tolist() == [0.5, 0, 0.5]


@pytest.mark.parametrize("name", NAMES)
def test_the_defaults_do_not_depend_on_the_unit(name):
    payoffs = np.random.default_rng(3).integers(0, 4, (2, 4, 4))
    games = (gdl.GameTree.from_arrays(*(payoffs * unit)) for unit in (1, 0.1))
    first, second = (gdl.run(game, name, episodes=60, runs=30, seed=1).each_run["policy"] for game in games)
    assert first == pytest.approx(second)


@pytest.mark.parametrize("name", NAMES[1:])
def test_frequencies_converge_in_a_zero_sum_game(name):
    result = gdl.run(gdl.GameTree.from_arrays(SKEWED), name, episodes=50_000, runs=5, seed=1)
    assert result.each_run["policy"] == pytest.approx(np.tile([0.4, 0.6], (5, 2)), abs=0.02)
    assert result.start_value == pytest.approx([0.2, -0.2], abs=0.01) and "frequency" in repr(result)


def test_fictitious_play_cycles_in_shapleys_game():
    curve = gdl.run(gdl.GameTree.from_arrays(*SHAPLEY), "fictitious-play", episodes=10**7, runs=20, seed=1).curves
    assert min(curve["nash_conv"]["mean"][-8:]) > 0.1


def test_regrets_vanish_in_shapleys_game():
    """Blackwell's bound is the range of payoffs times the root of actions over episodes."""
    result = gdl.run(gdl.GameTree.from_arrays(*SHAPLEY), "regret-matching", episodes=30_000, runs=10, seed=1)
    assert 0 < result.metrics["mean_regret"]["mean"] < math.sqrt(3 / 30_000)


@attrs.frozen
class StepByStep(FictitiousPlay):
    leap = None


def plain_fictitious_play(first, second, start, episodes):
    """How often each action is played after the `start`, in a game without ties."""
    counts = [np.eye(size)[action] for size, action in zip(first.shape, start, strict=True)]
    for _ in range(episodes - 1):
        row, column = (first @ counts[1]).argmax(), (counts[0] @ second).argmax()
        counts[0][row] += 1
        counts[1][column] += 1
    return tuple(np.concatenate(counts) - np.isin(range(sum(first.shape)), [start[0], len(first) + start[1]]))


@pytest.mark.parametrize("rule", [FictitiousPlay, StepByStep])
def test_streaks_and_single_steps_follow_plain_fictitious_play(rule):
    first = np.random.default_rng(2).normal(size=(3, 4))
    second = np.random.default_rng(3).normal(size=(3, 4)) / 4 - first
    expected = {plain_fictitious_play(first, second, start, 700) for start in np.ndindex(3, 4)}
    result = gdl.run(gdl.GameTree.from_arrays(first, second), rule, episodes=700, runs=150, seed=1)
    assert len(expected) > 6 and set(map(tuple, result.each_run["replies"])) == expected


def test_streaks_share_ties_as_single_steps_do():
    game = gdl.GameTree.from_arrays(np.array([[2, 0, 1], [0, 1, 1], [2, 0, 1]]))
    quick, slow = (gdl.run(game, rule, episodes=12, runs=20_000, seed=1) for rule in (FictitiousPlay, StepByStep))
    assert quick.policy.array == pytest.approx(slow.policy.array, abs=0.01)
    assert quick.policy.array[0] == pytest.approx(quick.policy.array[2], abs=0.01)


def test_fictitious_play_tries_what_it_knows_nothing_of(examples):
    result = gdl.run(gdl.load(examples / "chain_store.game"), "fictitious-play", episodes=100, runs=50, seed=1)
    assert (result.each_run["count"] > 0).all()
