from fractions import Fraction

import pytest

import gdl
from tests.builder.building import WAYS, built, evaluating, refusal


def final_values(text):
    mdp = built(text).exact()
    values = mdp.objective.final_values
    return {} if values is None else {state: value for state, value in zip(mdp.states, values, strict=True) if value}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("last", "each"),
    [("(3 * k)", 3), ("reward k then sell(k)", Fraction(3, 2)), ("chance { 1/4 -> (8 * k); _ -> end }", 2)],
)
def test_a_state_that_only_pays_and_ends_has_a_final_value(way, last, each):
    rules = f"state s(t, k) = if t == 2 then {last} else choose {{ keep -> s(t + 1, k); add -> s(t + 1, k + 1) }}"
    text = f"mdp\nhorizon 2\nstart s(0, 0)\n{rules}\nnode sell(k) = (k / 2)"
    with evaluating(way):
        assert final_values(text) == {"s(2, 1)": each, "s(2, 2)": 2 * each}


def test_a_state_reached_before_the_horizon_has_its_final_value_too():
    text = "mdp\nhorizon 2\nstart a\nstate a = choose { wait -> a; go -> prize }\nstate prize = (5)"
    assert final_values(text) == {"prize": 5} and built(text).warnings == ()


@pytest.mark.parametrize(
    "step",
    [
        "choose { stop -> (1); on -> s(t + 1) }",
        "chance { 1/2 -> (1); _ -> s(t + 1) }",
        "reward [1, 2][t] then if t < 0 then end else choose { on -> s(t + 1) }",
    ],
)
def test_a_state_that_may_go_on_has_none(step):
    assert final_values(f"mdp\nhorizon 2\nstart s(0)\nstate s(t) = {step}") == {}


def test_a_fault_in_a_final_value_is_reported():
    assert refusal("mdp\nhorizon 1\nstart a\nstate a = choose { go -> b }\nstate b = (1 / 0)").code == "V004"


def test_a_discount_below_1_stays_below_1():
    mdp = built("mdp\ndiscount 1 - 1e-17\nstart a\nstate a = choose { go -> reward 1 then a }")
    assert mdp.discount < 1 and mdp.exact().discount == 1 - Fraction(1, 10**17)
    assert gdl.run(mdp, "bellman").values["a"] == pytest.approx(1e17)


@pytest.mark.parametrize("power", [35, 40])
def test_a_remainder_lost_in_rounding_cannot_be_the_only_end(power):
    rules = f"start s\nstate s = choose {{ a -> chance {{ 1 - exp(-{power}) -> reward 1 then s; _ -> end }} }}"
    assert refusal(f"mdp\ndiscount 1\n{rules}").code == "D012"
    assert built(f"mdp\ndiscount 0.9\n{rules}").reward("s", "a") == pytest.approx(1)


def test_a_lost_tail_is_harmless_if_play_ends_anyway():
    lottery = "chance { for k in 0..40 { poisson(k, 2) -> (k) }; _ -> (41) }"
    assert built(f"mdp\ndiscount 1\nstart s\nstate s = choose {{ a -> {lottery} }}").reward("s", "a") == pytest.approx(
        2
    )


def test_bellman_counts_a_final_value_discounted_as_the_next_step():
    rules = "state s(t) = if t == 2 then (8) else choose { on -> reward 1 then s(t + 1) }"
    mdp = built(f"mdp\nhorizon 2\ndiscount 1/2\nstart s(0)\n{rules}")
    assert gdl.run(mdp, "bellman").values["s(0)"] == 1 + 1 / 2 + 8 / 4
