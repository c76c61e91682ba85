"""MDP learners as independent learners in a stochastic game."""

import numpy as np
import pytest

import gdl
from gdl.learning.episodes import training
from tests.stochastic_games import RandomGame, dilemma, make_game

LEARNERS = ["q-learning", "sarsa", "monte-carlo"]
WHOLE = {"step": 1, "step_halving": "never"}


def relay():
    """B, A, nobody, B, A, B: one action each, and step k pays A 10^k and B twice that."""
    movers = ["B", "A", None, "B", "A", "B"]
    states = {
        f"s{k}": ({who: ["on"]} if who else {}, lambda *_, k=k: [(1, (10**k, 2 * 10**k), f"s{k + 1}")])
        for k, who in enumerate(movers)
    }
    return make_game(["A", "B"], states | {"s6": None}, 0.5)


def onward(first, last=6):
    return sum(10**k * 0.5 ** (k - first) for k in range(first, last))


@pytest.mark.parametrize(("learner", "debug"), [("q-learning", False), *((each, True) for each in LEARNERS)])
def test_a_players_step_lasts_until_their_next_decision(learner, debug):
    result = gdl.run(relay(), learner, episodes=3, runs=2, debug=debug, **WHOLE)
    assert result.action_values.array == pytest.approx([2 * onward(0), onward(1), 2 * onward(3), onward(4), 2e5])
    assert result.counts.array.tolist() == [3] * 5
    assert result.start_value == pytest.approx([onward(0), 2 * onward(0)])
    assert result.metrics["episode_return"]["mean"] == [111_111, 222_222]
    assert result.metrics["episode_steps"]["mean"] == 6


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_cut_drops_only_the_step_that_is_unfinished(learner):
    """After four steps A is to move, and B's second step is still open."""
    result = gdl.run(relay(), learner, episodes=1, max_steps=4, initial_value=8, debug=True, **WHOLE)
    assert result.action_values.array == pytest.approx([2 * onward(0, 3) + 1, onward(1, 4) + 1, 8, 8, 8])


class Counter(gdl.MdpLearner):
    memory = {"value": 0.0, "sweeps": 0.0}
    run_memory = {"updates": 0}

    @staticmethod
    def update(actions, chosen, reward, next_actions, opt, run, memory, start, state):
        memory[start[state]].value = reward
        memory.sweeps[:] += 1
        run.updates += 1
        run.done = run.updates >= 7


def test_each_player_has_their_own_memory_and_the_run_ends_when_all_are_done():
    """A has two steps an episode and B three, so A's seventh ends in the fourth episode."""
    each = gdl.run(relay(), Counter, episodes=100, runs=2).each_run
    assert each["updates"].tolist() == [[7, 10]] * 2
    assert each["sweeps"].tolist() == [[10, 7, 10, 7, 10]] * 2
    assert each["value"][0, 1] == onward(1, 4)


def test_against_a_fixed_player_a_learner_finds_the_best_response():
    """Against grim, cooperating for ever pays 3 / (1 - 0.9)."""
    result = gdl.run(dilemma().fix("column_is_grim"), "q-learning", episodes=20_000, max_steps=10, runs=3, seed=1)
    assert result.start_value == pytest.approx([30, 30])
    assert result.metrics["nash_conv"]["mean"] == 0
    assert result.action_values["Row at last(C, C)"] == pytest.approx({"C": 30, "D": 14}, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_random_games_are_played_and_scored_as_plain_algebra_says(seed):
    """Under uniform play, Sarsa's values average to the state's."""
    random = RandomGame(seed, players=3, discount=0.7)
    game = random.game
    result = gdl.run(game, "sarsa", epsilon=1, epsilon_halving="never", episodes=30_000, runs=4, max_steps=50, seed=1)
    values = random.values(gdl.ByChoice(game, game.uniform_policy()))
    seen = [point for point, name in enumerate(game.points) if min(result.counts[name].values()) > 1000]
    learnt = [np.mean(list(result.action_values.at(point).values())) for point in seen]
    assert learnt == pytest.approx(values[game.point_state, game.point_player][seen], abs=0.12)
    for run, row in enumerate(result.each_run["policy"]):
        earned, best = (each(gdl.ByChoice(game, row))[0] for each in (random.values, random.best_values))
        assert result.each_run["start_value"][run] == pytest.approx(earned)
        assert result.each_run["nash_conv"][run] == pytest.approx((best - earned).sum(), abs=1e-7)


def test_runs_that_settle_on_different_conventions_are_different_groups():
    paid = {"ll": (3, 1), "rr": (1, 3)}
    meet = {"A": "lr", "B": "lr"}, lambda a, b: [(1, paid.get(a + b, (0, 0)), "over")]
    result = gdl.run(make_game(["A", "B"], {"meet": meet, "over": None}, 1), "q-learning", runs=20, seed=1)
    assert sorted(group.start_value for group in result.groups) == [pytest.approx([1, 3]), pytest.approx([3, 1])]
    assert result.metrics["nash_conv"]["mean"] == 0
    assert "ended in different places" in repr(result)


def test_a_bad_choice_names_the_decision():
    class Astray(Counter):
        @staticmethod
        def choose(actions, run, opt, state):
            return int(state == 3)

    with pytest.raises(gdl.GdlError, match="at the decision `B at s3`"):
        gdl.run(relay(), Astray, debug=True)


def test_the_loop_counts_no_references_where_players_take_turns(monkeypatch):
    loops, start = [], training.Training.__init__
    monkeypatch.setattr(training.Training, "__init__", lambda self, *given: loops.append(self) or start(self, *given))
    gdl.run(relay(), "monte-carlo", episodes=1, runs=1)
    assert loops[0]._play.targetoptions["_nrt"] is False


def test_prediction_is_refused():
    with pytest.raises(gdl.GdlError, match="--fix"):
        gdl.run(dilemma(), "sarsa", policy="grim")


def test_rollout_gives_each_players_return_and_the_joint_actions():
    random = RandomGame(1, players=3, discount=0.7)
    result = gdl.run(random.game, "rollout", policy="uniform", episodes=40_000, seed=1)
    truth = random.values(gdl.ByChoice(random.game, random.game.uniform_policy()))[0]
    assert (abs(result.start_value - truth) < 4 * np.array(result.metrics["return"]["se"])).all()
    (steps,) = gdl.run(dilemma(), "rollout", policy=[0, 1, 1, 0] * 4, episodes=1).steps
    assert steps[0] == {"state": "last(C, C)", "action": "D, C", "reward": [5, 0], "next": "last(D, C)"}
    assert "return 50, 0" in repr(gdl.run(dilemma(), "rollout", policy=[0, 1, 1, 0] * 4, episodes=1))
    with pytest.raises(gdl.GdlError, match="one of: grim, tit_for_tat"):
        gdl.run(dilemma(), "rollout")
