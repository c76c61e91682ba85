from fractions import Fraction
from math import comb
from random import Random

import pytest

from tests.builder.building import WAYS, built, evaluating, refusal, table_of
from tests.builder.random_mdps import RandomMdp

HEAD = "mdp\ndiscount 0.9\n"


def stored_in(mdp):
    return sorted(zip(mdp.branch_probability.tolist(), mdp.branch_reward.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_every_way_of_evaluating_builds_the_model_that_brute_force_finds(seed):
    mdp = RandomMdp(Random(seed))
    expected = mdp.solved()
    for way in WAYS:
        with evaluating(way):
            model = built(mdp.text)
            assert table_of(model.exact()) == expected, f"{way}\n{mdp.text}"
            assert stored_in(model) == stored_in(model.exact().rounded()), f"{way}\n{mdp.text}"


@pytest.mark.parametrize(
    "step",
    [
        "chance { 0.4 -> s(min(n + 1, 2000), k); _ -> s(max(n - 1, 0), k) }",
        "chance { 0.5 -> s(min(n + 3, 2000), 1 - k); _ -> s(0, k) }",
        "if n == 1500 then end else s(n + 1, if n > 700 then 1 else 0)",
        "if n == 900 then s(0, 0) else reward 1 / (900 - n) then s(n + 1, k)",
    ],
)
def test_looking_ahead_in_a_thin_model_adds_only_states_that_are_reached(step):
    text = f"{HEAD}start s(0, 0)\nstate s(n, k) = choose {{ go -> {step}; stop -> (n) }}"
    with evaluating("single"):
        expected = table_of(built(text))
    assert len(expected) > 900 and table_of(built(text)) == expected


def test_nested_lotteries_merge_into_the_binomial_law():
    flips = (
        "node flip(n, k) = if n == 0 then reward k then a else uniform { h -> flip(n - 1, k + 1); t -> flip(n - 1, k) }"
    )
    [(_, outcomes)] = table_of(built(f"{HEAD}start a\nstate a = choose {{ go -> flip(40, 0) }}\n{flips}").exact())["a"]
    assert outcomes == {("a", k): Fraction(comb(40, k), 2**40) for k in range(41)}


def test_a_reward_before_the_choice_is_paid_with_each_action():
    mdp = built(f"{HEAD}start a\nstate a = reward 2 then choose {{ x -> (1); y -> a }}")
    assert table_of(mdp) == {"a": [("x", {("end", 3): 1}), ("y", {("a", 2): 1})], "end": []}


def test_a_horizon_bounds_an_endless_model():
    mdp = built("mdp\nhorizon 3\nstart s(0)\nstate s(n) = choose { up -> s(n + 1) }")
    assert list(mdp.states) == ["s(0)", "s(1)", "s(2)", "s(3)"] and mdp.discount == 1


def test_states_that_print_alike_get_different_names():
    mdp = built(f'{HEAD}start uniform {{ a -> s(1); b -> s("1"); c -> s(true); d -> s("true") }}\nstate s(x) = end')
    assert len(set(mdp.states)) == 4


@pytest.mark.parametrize("way", WAYS)
def test_an_error_shows_its_call_and_the_play_that_led_there(way):
    with evaluating(way):
        error = refusal(
            f"{HEAD}start s(2)\nstate s(n) = choose {{ down -> pay(n - 1) }}\nnode pay(k) = reward 1 / k then s(k)"
        )
    assert error.code == "V004"
    assert [note.text for note in error.notes] == ["in `pay(0)`", "in `s(1)`, taking `down`", "after `down` at `s(2)`"]


def test_a_random_policy_keeps_its_probabilities():
    rules = "start s(0)\nstate s(n) = choose { l -> s(1 - n); r -> (1) }\n"
    mdp = built(HEAD + rules + "policy p { s(0) -> l; s(n) -> chance { n / 4 -> l; _ -> r } }")
    assert mdp.policies["p"].tolist() == [1, 0, 0.25, 0.75]


STOCK = 'start s("low")\nstate s(level) = choose { buy -> s("high"); sell -> s("low") }\n'
STOCK_TABLE = """table {
  s       a    next    p r
  s(low)  buy  s(high) 1 0
  s(low)  sell s(low)  1 0
  s(high) buy  s(high) 1 0
  s(high) sell s(low)  1 0
}
"""


@pytest.mark.parametrize("model", [STOCK, STOCK_TABLE])
def test_a_policy_cannot_take_a_word_without_its_quotes_for_a_variable(model):
    error = refusal(HEAD + model + "policy p { s(high) -> sell; _ -> buy }")
    assert (error.code, error.span.text) == ("N004", "high")
    for branches in ('s("high") -> sell; s(other) -> buy', 's(high) -> if high == "high" then sell else buy'):
        assert built(f"{HEAD}{model}policy p {{ {branches} }}").policies["p"].tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("guard", ["if count > 0", "for _ in 1..count"])
def test_a_policy_branch_that_the_parameters_leave_out_is_no_slip(guard):
    text = f'{HEAD}param count = 0\n{STOCK}policy p {{ {guard} {{ s("none") -> sell }}; _ -> buy }}'
    assert built(text).warnings == ()
    assert [warning.code for warning in built(text, count=1).warnings] == ["D010"]


def test_only_the_first_catch_all_of_a_policy_may_be_idle():
    rules = HEAD + "start a\nstate a = choose { l -> a; r -> (1) }\n"
    assert built(rules + "policy p { a -> l; _ -> r }").warnings == ()
    assert [warning.code for warning in built(rules + "policy p { _ -> l; _ -> r }").warnings] == ["D010"]


def test_a_policy_computes_a_numeric_action_with_let():
    rules = HEAD + "start s(0)\nstate s(n) = choose { for k in 0..1 { k -> s(k) } }\n"
    assert built(rules + "policy p { s(n) -> let k = max(1 - n, 0); k }").policies["p"].tolist() == [0, 1, 1, 0]
    assert built(rules + "policy p { let k = 2 - 1; _ -> k }").policies["p"].tolist() == [0, 1, 0, 1]
    assert "`let a = max(1 - n, 0); a`" in refusal(rules + "policy p { s(n) -> max(1 - n, 0) }").fix
