"""Valuing and comparing policies."""

import math
from fractions import Fraction

import pytest

import gdl

COIN = {"A": Fraction(28475, 824), "B": Fraction(24775, 412), "End": 0}
HALVES = {"X": 0.5, "Y": "1/2"}


@pytest.mark.parametrize("policy", ["coin", "uniform", {"A": HALVES, "B": HALVES}, [0.5] * 4])
def test_each_form_of_a_policy(environment1, policy):
    exact = gdl.run(environment1, "bellman", policy=policy, exact=True)
    assert dict(exact.values) == COIN
    assert exact.gap == Fraction(2325, 38) - COIN["A"]
    rounded = gdl.run(environment1, "bellman", policy=policy)
    assert dict(rounded.values) == pytest.approx(COIN)
    assert rounded.gaps["B"] == pytest.approx(650 / 7 - COIN["B"])
    assert rounded.to_dict()["policy"]["A"] == {"X": 0.5, "Y": 0.5}


def test_a_dict_of_actions(environment1):
    result = gdl.run(environment1, "bellman", policy={"A": "Y", "B": "Y"})
    assert result.values["A"] == result.values["B"] == pytest.approx(25)
    assert result.q_values["B"]["X"] == pytest.approx(78 + 0.8 * 0.2 * 25)


@pytest.mark.parametrize("exact", [False, True])
def test_a_result_is_a_policy(environment1, exact):
    best = gdl.run(environment1, "bellman")
    for policy in best, best.policy:
        result = gdl.run(environment1, "bellman", policy=policy, exact=exact)
        assert result.to_dict()["gap"] in ("0", 0)


def test_comparisons(environment1):
    result = gdl.run(environment1, "bellman", policy="coin, always_x,optimal")
    assert [tuple(each.values()) for each in result.comparison] == [
        ("coin", "always_x", "worse"),
        ("coin", "optimal", "worse"),
        ("always_x", "optimal", "equal"),
    ]
    assert result.policies["always_x"]["start_value"] == [pytest.approx(2325 / 38)]
    assert "always_x is better than coin." in repr(result)


def test_policies_may_be_incomparable():
    rows = [[state, state, action, 1, int(state == action)] for state in "ab" for action in "ab"]
    mdp = gdl.Mdp.from_rows(rows, discount=0.5)
    result = gdl.run(mdp, "bellman", policy=[{"a": "a", "b": "a"}, {"a": "b", "b": "b"}])
    assert result.comparison[0]["relation"] == "incomparable"
    assert "policy 1 is ahead at `a`, and policy 2 at `b`" in repr(result)


def test_the_gap_to_an_infinite_optimum(examples):
    result = gdl.run(gdl.load(examples / "environment1.game", gamma=1), "bellman", policy="always_x,always_y")
    assert result.values["B"] == pytest.approx(78 / 0.8)
    assert [entry["gap"] for entry in result.policies.values()] == [math.inf, 0]


def test_a_policy_has_a_value_where_the_optimum_has_none():
    rules = "state a = choose { on -> reward 1 then b; quit -> (4) }\nstate b = reward -1 then a"
    result = gdl.run(gdl.loads(f"mdp\ndiscount 1\nstart a\n{rules}"), "bellman", policy={"a": "quit"})
    assert result.values["b"] == 3
    assert "no optimum" in result.notes[0]


def test_a_policy_over_a_horizon():
    rules = "state a = choose { work -> reward 1 then a; sell -> (5) }\npolicy busy { _ -> work }"
    result = gdl.run(gdl.loads(f"mdp\nhorizon 3\nstart a\n{rules}"), "bellman", policy="busy")
    assert (result.start_value, result.gap, result.q_values["a"]) == ([3], 4, {"work": 3, "sell": 5})


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        ("con", "did you mean `coin`"),
        ("coin,", "no policy"),
        ({"A": "X"}, "no action at `B`"),
        ({"A": "Z", "B": "X"}, "`Z`"),
        ({"A": "X", "B": "X", "C": "X"}, "`C`"),
        ({"A": {"X": 0.5}, "B": "X"}, "sum to 0.5"),
        ({"A": {"X": 2, "Y": -1}, "B": "X"}, "probability -1"),
        ({"A": {"X": math.nan}, "B": "X"}, "probability nan"),
        ({"A": {"X": "half"}, "B": "X"}, "not all numbers"),
        ([1, 0], "has 4 choices"),
    ],
)
def test_a_bad_policy_is_explained(environment1, policy, complaint):
    with pytest.raises(gdl.GdlError, match=complaint):
        gdl.run(environment1, "bellman", policy=policy)


SAVING = """mdp
horizon 3
start poor
state poor = choose { spend -> reward 1 then poor; save -> rich }
state rich = choose { spend -> reward 3 then poor; hoard -> rich }
policy spender { _ -> spend }
policy miser { poor -> spend; rich -> hoard }"""


def test_with_a_horizon_policies_are_compared_only_where_play_starts():
    """The spender is ahead at `rich`."""
    result = gdl.run(gdl.loads(SAVING), "bellman", policy="spender,miser")
    assert "spender and miser are equally good in every state that play can start in." in result.notes


@pytest.mark.parametrize("learner", ["bellman", "rollout"])
def test_a_plan_is_not_taken_for_its_first_stage(learner):
    """The best plan earns 4. To keep to its first stage, and always spend, earns 3."""
    plan = gdl.run(mdp := gdl.loads(SAVING), "bellman")
    with pytest.raises(gdl.GdlError, match="changes with the stage"):
        gdl.run(mdp, learner, policy=plan)
