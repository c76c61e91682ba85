import math

import attrs
import numpy as np
import pytest

import gdl

THREE = gdl.loads("game\nplayers A\nstart A { a -> (1); b -> (2); c -> (3) }")


@attrs.frozen
class Steady(gdl.ActionLearner):
    logs: tuple = ()
    memory = {"log_weight": 0.0, "count": 0.0}

    def initial_memory(self, layout):
        return {**self.memory, "log_weight": self.logs}

    @staticmethod
    def update(actions, chosen, payoff, opt):
        actions[chosen].count += 1


@pytest.mark.parametrize("level", [0, 5000, -5000])
def test_log_weights_play_in_proportion_to_their_exponentials(level):
    result = gdl.run(THREE, Steady((level, -math.inf, level + math.log(3))), episodes=40_000, runs=1, seed=1)
    assert result.policy.array == pytest.approx([0.25, 0, 0.75])
    assert result.each_run["count"][0] / 40_000 == pytest.approx([0.25, 0, 0.75], abs=0.01)


@pytest.mark.parametrize(
    ("logs", "fault"),
    [((0, math.nan, 0), "include NaN"), ((0, math.inf, 0), "overflow"), ([-math.inf] * 3, "all -inf")],
)
def test_log_weights_that_allow_no_draw_are_named(logs, fault):
    with pytest.raises(gdl.GdlError, match=f"the log_weights at the information set `A` .*{fault}"):
        gdl.run(THREE, Steady(logs), episodes=5, runs=1)


def test_a_weight_beside_them_is_what_is_played_by():
    both = type("Both", (Steady,), {"memory": {**Steady.memory, "weight": 1.0}})
    assert gdl.run(THREE, both((0, 5, 9)), episodes=1, runs=1).policy.array == pytest.approx([1 / 3] * 3)


@attrs.frozen
class Unsure(gdl.ActionLearner):
    @staticmethod
    def update(actions, chosen, payoff, opt):
        pass

    @staticmethod
    def probabilities(actions, into, opt):
        into[:] = 0.5


def test_probabilities_need_a_choose():
    with pytest.raises(gdl.GdlError, match="has `probabilities`, but no `choose`"):
        gdl.run(THREE, Unsure)


def test_probabilities_must_sum_to_one():
    members = {"choose": staticmethod(lambda actions, run, opt: 0), "probabilities": vars(Unsure)["probabilities"]}
    with pytest.raises(gdl.GdlError, match=r"`probabilities` gave 0\.5, 0\.5, 0\.5 at the information set `A`"):
        gdl.run(THREE, type("Wrong", (Unsure,), members), episodes=1, runs=1, debug=True)


def test_a_learner_may_report_another_policy_than_it_plays():
    @attrs.frozen
    class Reversed(Steady):
        def policy_weights(self, layout, memory, playing):
            return 2 * playing[:, ::-1]

    result = gdl.run(THREE, Reversed(np.log([1, 2, 7])), episodes=1, runs=1)
    assert result.policy.array == pytest.approx([0.7, 0.2, 0.1])
