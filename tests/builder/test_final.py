"""`final`, and steps in parentheses."""

from fractions import Fraction

import pytest

from tests.builder.building import WAYS, built, evaluating, refusal, table_of

STOCK = """mdp
horizon 2
start s(2)
state s(k) = if k == 0 then end else if k == 4 then (100) else choose { up -> s(k + 1); down -> s(k - 1); quit -> end }
"""


def finals(text):
    mdp = built(text).exact()
    return {name: value for name, value in zip(mdp.states, mdp.objective.final_values, strict=True) if value}


@pytest.mark.parametrize("way", WAYS)
def test_final_values_go_to_the_states_that_play_on(way):
    branches = "s(1) -> cost 5 then end; s(k) -> chance { 1/3 -> (k); _ -> reward 1 then (2) }; _ -> (7)"
    with evaluating(way):
        values = finals(STOCK + f"final {{ {branches} }}")
    assert values == {"s(1)": -5, "s(2)": Fraction(8, 3), "s(3)": 3, "s(4)": 100}


def test_it_is_0_where_nothing_matches_and_a_cost_under_minimize():
    assert finals(STOCK + "minimize\nfinal { s(3) -> (2) }") == {"s(3)": -2, "s(4)": -100}


def test_final_with_a_table():
    table = "table {\n state action next prob reward\n a(1) go a(2) 1 0\n a(2) go z 1 0\n}\nterminal z\n"
    assert finals(f"mdp\nhorizon 1\n{table}final {{ a(k) -> (k); _ -> (9) }}") == {"a(1)": 1, "a(2)": 2}


def test_warnings():
    endless = STOCK.replace("horizon 2", "discount 1/2")
    assert [each.name for each in built(endless + "final { _ -> (1) }").warnings] == ["final-without-horizon"]
    assert [each.name for each in built(STOCK + "final { s(9) -> (1) }").warnings] == ["unmatched-branch"]


@pytest.mark.parametrize("step", ["s(1)", "choose { a -> end }", "(1, 2)"])
def test_a_final_step_only_pays(step):
    assert refusal(STOCK + f"final {{ _ -> {step} }}").span.line == 5


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "step", ["end", "s(0)", "if k < 20 then s(k + 1) else end", "reward 1 then s(0)", "if k < 9 then s(k + 1) else (k)"]
)
def test_parentheses_round_a_step_change_nothing(way, step):
    text = "mdp\ndiscount 1/2\nstart s(0)\nstate s(k) = choose {{ go -> reward k then {} }}\npolicy p {{ _ -> (go) }}"
    with evaluating(way):
        assert table_of(built(text.format(f"({step})"))) == table_of(built(text.format(step)))


def test_a_value_wins_over_a_rule_of_its_name():
    game = built("game\nplayers A\nlet n = 3\nstart A { l -> (n); r -> (m) }\nnode n = (1)\nnode m = n")
    assert (game.payoff("l"), game.payoff("r")) == ([3], [1])


def test_final_in_a_stochastic_game():
    text = "game\nplayers A, B\nhorizon 2\nstart s(0)\nstate s(k) = A { up -> s(k + 1); stop -> end }\n"
    game = built(text + 'final { "s(2)" -> (8, 4); s(1) -> (B: 3) }')
    values = dict(zip(game.states, game.objective.final_values.tolist(), strict=True))
    assert values == {"s(0)": [0, 0], "s(1)": [0, 3], "s(2)": [8, 4], "end": [0, 0]}
