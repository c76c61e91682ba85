"""`bellman` on models with known answers."""

import json
import math
import subprocess
import sys
from fractions import Fraction

import pytest

import gdl

OPTIMUM = {"A": Fraction(2325, 38), "B": Fraction(650, 7), "End": 0}


def solved(rules, **options):
    return gdl.run(gdl.loads(f"mdp\n{rules}"), "bellman", **options)


def total(rules, **options):
    return solved(f"discount 1\nstart a\n{rules}", **options)


@pytest.mark.parametrize("method", ["auto", "value-iteration", "policy-iteration"])
def test_environment_1(environment1, method):
    result = gdl.run(environment1, "bellman", method=method)
    assert result.error_bound <= 1e-6
    assert all(abs(Fraction(result.values[state]) - value) <= result.error_bound for state, value in OPTIMUM.items())
    assert result.q_values["B"]["Y"] == pytest.approx(1025 / 19)
    assert result.policy["A"] == {"X": 1, "Y": 0}
    assert dict(result.optimal_actions) == {"A": ["X"], "B": ["X"]}
    exact = gdl.run(environment1, "bellman", method=method, exact=True)
    assert (dict(exact.values), exact.error_bound) == (OPTIMUM, 0)


def test_fractions_reach_the_json(cli, examples):
    ran = cli("run", examples / "environment1.game", "bellman", "--exact", "--json")
    assert json.loads(ran.out)[0]["values"]["B"] == "650/7"


@pytest.mark.parametrize("name", ["environment1", "gambler", "bandit"])
def test_a_small_model_loads_no_heavy_library(examples, name):
    program = "import gdl, sys; gdl.run(gdl.load(sys.argv[1]), 'bellman'); print({'numba', 'scipy'} & set(sys.modules))"
    command = [sys.executable, "-c", program, examples / f"{name}.game"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == "set()"


def test_the_gambler_is_bold_at_bad_odds_and_timid_at_good_ones(examples):
    bad = gdl.run(gdl.load(examples / "gambler.game"), "bellman")
    assert [bad.values[f"capital({c})"] for c in (25, 50, 75)] == pytest.approx([0.16, 0.4, 0.64], abs=1e-12)
    assert bad.optimal_actions["capital(51)"] == ["stake(1)", "stake(49)"]
    good = gdl.run(gdl.load(examples / "gambler.game", heads=0.6), "bellman")
    assert list(good.optimal_actions.values()) == [["stake(1)"]] * 99
    assert good.values["capital(1)"] == pytest.approx((1 - 2 / 3) / (1 - (2 / 3) ** 100))


def test_a_tie_that_floats_would_break():
    result = total("state a = choose { x -> reward 0.1 then b; y -> (0.3) }\nstate b = choose { on -> (0.2) }")
    assert result.optimal_actions["a"] == ["x", "y"]


def test_a_discount_near_1_is_finished_in_fractions():
    result = solved("discount 0.9999999999\nstart a\nstate a = reward 1 then a")
    assert abs(result.values["a"] - 10**10) <= result.error_bound <= 1e-4


def test_a_tolerance_beyond_floats_is_reported(environment1):
    with pytest.warns(gdl.GdlWarning, match="not met in floating point"):
        assert gdl.run(environment1, "bellman", tolerance=1e-20).error_bound > 1e-20


def test_rewards_that_would_overflow_are_refused():
    with pytest.raises(gdl.GdlError, match="overflow"):
        solved("discount 0.9\nstart a\nstate a = reward 1e308 then a")


def test_value_iteration_shows_its_own_sweeps():
    with pytest.warns(gdl.GdlWarning, match="not met after 3 sweeps"):
        result = solved("discount 1/2\nstart a\nstate a = reward 1 then a", method="value-iteration", sweeps=3)
    assert result.curves["start_value"] == {"sweeps": [1, 2, 3], "mean": [1, 1.5, 1.75]}
    assert result.curves["residual"]["mean"] == [0.5, 0.25, 0.125]
    assert (result.values["a"], result.error_bound) == (1.75, pytest.approx(0.25))


def test_value_iteration_has_no_silent_cap():
    result = solved("discount 0.99\nstart a\nstate a = reward 1 then a", method="value-iteration")
    assert abs(result.values["a"] - 100) <= result.error_bound <= 1e-6
    steps = result.curves["residual"]["sweeps"]
    assert steps[-1] > 1800 and len(steps) < 300


def test_policy_iteration_starts_from_the_first_actions():
    rules = "discount 1/2\nstart a\nstate a = choose { poor -> reward 1 then a; rich -> reward 3 then a }"
    assert solved(rules, method="policy-iteration").curves["start_value"] == {"rounds": [1, 2], "mean": [2, 6]}


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("rules", "value", "action"),
    [
        ("state a = choose { idle -> a; try -> chance { 1/4 -> (1); _ -> (0) } }", 0.25, "try"),
        ("state a = choose { borrow -> reward 1 then b; wait -> a }\nstate b = choose { repay -> (-2) }", 0, "wait"),
        ("state a = choose { wait -> reward -1 then a; go -> (-5) }", -5, "go"),
        ("state a = choose { try -> chance { 1e-12 -> (1); _ -> a } }", 1, "try"),
        ("state a = choose { quit -> (0); pump -> reward 1 then a }", math.inf, "pump"),
        ("state a = choose { quit -> (0); on -> reward 2 then b }\nstate b = reward -1 then a", math.inf, "on"),
        ("state a = choose { on -> reward 1 then b; quit -> (0) }\nstate b = reward -2 then a", 0, "quit"),
        ("state a = choose { on -> chance { 1/2 -> (9); _ -> b } }\nstate b = reward -1 then b", -math.inf, "on"),
        ("state a = choose { bet -> chance { 0.1 -> reward 2.7 then a; _ -> reward -0.3 then a } }", 0, "bet"),
    ],
)
def test_totals_at_discount_1(rules, value, action, exact):
    result = total(rules, exact=exact)
    assert result.values["a"] == pytest.approx(value, abs=1e-9)
    assert result.policy["a"][action] == 1
    assert any("without limit" in note for note in result.notes) == math.isinf(value)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("state a = reward 1 then b\nstate b = reward -1 then a", "loop through `a`, `b`"),
        ("state a = chance { 1/2 -> b; _ -> c }\nstate b = reward 1 then b\nstate c = reward -1 then c", "from `a`"),
    ],
)
def test_an_undefined_total_is_refused_at_its_place(rules, cause):
    with pytest.raises(gdl.GdlError, match=cause) as caught:
        total(rules)
    assert caught.value.diagnostics[0].span.line == 4


def test_the_policy_changes_with_the_stage():
    result = solved("horizon 3\nstart a\nstate a = choose { work -> reward 1 then a; sell -> (5) }")
    assert [stage["a"]["sell"] for stage in result.policy_by_stage] == [0, 0, 1]
    assert [stage["a"] for stage in result.values_by_stage] == [7, 6, 5]


def test_a_stage_holds_only_what_can_be_reached():
    result = solved("horizon 3\nstart s(0)\nstate s(n) = choose { on -> reward n then s(n + 1) }")
    assert dict(result.values) == {"s(0)": 3}
    assert dict(result.values_by_stage[1]) == {"s(0)": 1, "s(1)": 3}


def test_putermans_inventory(examples):
    assert gdl.run(gdl.load(examples / "inventory.game"), "bellman", exact=True).start_value == [Fraction(67, 16)]


def test_too_many_stages_are_refused():
    mdp = gdl.Mdp.from_rows([["a", "a", "go", 1, 1]], horizon=10**9)
    with pytest.raises(gdl.GdlError, match="1,000,000,000 stages"):
        gdl.run(mdp, "bellman")
