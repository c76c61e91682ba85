import pickle
import re
from fractions import Fraction

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl


def test_an_mdp_answers_by_name(examples):
    mdp = gdl.load(examples / "environment1.game")
    assert sorted(mdp.actions("B")) == ["X", "Y"]
    assert mdp.transitions("B", "X") == {"End": 0.8, "B": 0.2}
    assert mdp.reward("B", "X", "End") == 100
    assert mdp.reward("End", "X", "End") == 0
    assert mdp.exact().reward("A", "X") == Fraction(-11, 2)
    assert mdp.exact().rounded().transitions("B", "X") == {"End": 0.8, "B": 0.2}
    with pytest.raises(gdl.GdlError, match="did you mean `End`"):
        mdp.actions("end")


def test_a_game_answers_by_name(examples):
    game = gdl.load(examples / "chain_store.game")
    assert game.infosets == ["Entrant", "Incumbent after C"]
    assert game.actions("Incumbent after C") == ["S", "C"]
    assert game.player("Incumbent after C") == "Incumbent"
    assert game.payoff("C", "S") == [1, 1]
    with pytest.raises(gdl.GdlError, match="goes on"):
        game.payoff("C")


def test_a_model_cannot_be_changed(examples):
    game = gdl.load(examples / "chain_store.game")
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        game.title = "Other"
    with pytest.raises(ValueError, match="read-only"):
        game.payoffs[0] = 1


@pytest.mark.parametrize("name", ["kuhn", "gambler", "environment1"])
def test_a_model_survives_pickling(examples, name):
    model = gdl.load(examples / f"{name}.game")
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.points, repr(copy.exact()), str(copy.place(1))) == (
        model.points,
        repr(model.exact()),
        str(model.place(1)),
    )


GRID = """mdp
param n = 3
discount 0.5
start cell(0, 0)
state cell(x, y) = if x == n or y == n then end else choose { right -> cell(x + 1, y); up -> cell(x, y + 1) }
"""
ODD = """mdp
discount 0.5
start s(0.04, true, "low", [1, -2])
state s(p, flag, word, pair) = choose { 0.5 -> s(1/3, false, "high", [10, 2]); 2 -> s(-7, flag, word, pair) }
"""


def named(mdp):
    """A view in which each state's entry is its number."""
    return gdl.ByPoint(mdp, np.arange(len(mdp.states)))


@pytest.mark.parametrize(
    "key, name",
    [
        ("s(0.04,true,low,[1,-2])", "s(1/25, true, low, [1, -2])"),
        (" s ( 2 / 50 , true , low , [ 1.0 , -2 ] ) ", "s(1/25, true, low, [1, -2])"),
        (("s", 0.04, True, "low", [1, -2]), "s(1/25, true, low, [1, -2])"),
        (("s", 4e-2, np.True_, "low", "[1, -2]"), "s(1/25, true, low, [1, -2])"),
        (("s", Fraction(1, 3), False, "high", (10, 2)), "s(1/3, false, high, [10, 2])"),
        (("s", np.float64(1 / 3), False, "high", [10, 2]), "s(1/3, false, high, [10, 2])"),
        (("s", -7.0, False, "high", [10, 2]), "s(-7, false, high, [10, 2])"),
    ],
)
def test_a_state_is_found_however_it_is_written(key, name):
    view = named(gdl.loads(ODD))
    assert view.model.states[view[key]] == name
    assert key in view and view.get(key) == view[key]
    assert view.model.transitions(key, 0.5) == {"s(1/3, false, high, [10, 2])": 1}


def test_a_number_that_is_only_close_is_not_found():
    assert ("s", 0.3333, False, "high", [10, 2]) not in named(gdl.loads(ODD))


@given(st.integers(-1, 4), st.integers(-1, 4))
def test_just_the_states_that_exist_are_found(x, y):
    view = named(gdl.loads(GRID))
    exists = min(x, y) >= 0 and max(x, y) <= 3 and (x, y) != (3, 3)
    assert (("cell", x, y) in view) == (f"cell({x},{y})" in view) == exists
    assert not exists or view.model.states[view["cell", x, y]] == f"cell({x}, {y})"


def test_look_ups_and_near_matches_make_no_other_names(monkeypatch):
    view = named(gdl.loads(GRID, n=300))
    monkeypatch.setattr(type(view.names), "tolist", None)
    assert view.names[view["cell(299,300)"]] == "cell(299, 300)"
    for key, near in [(("cell", 305, 7), "cell(300, 7)"), ("cel(250,7)", "cell(250, 7)"), ("cell(8)", "cell(8, 0)")]:
        with pytest.raises(KeyError, match=re.escape(f"did you mean `{near}`?")):
            view[key]


def test_a_state_with_no_entry_says_why():
    mdp = gdl.loads(GRID)
    with pytest.raises(KeyError, match="play ends there"):
        gdl.ByChoice(mdp, mdp.uniform_policy())["cell", 3, 0]


def test_a_tables_own_spellings_are_found_unless_two_are_alike():
    names = ["s(0,0.5)", "(1, 2)", "7", "t(1,2)", "t(1 ,2)"]
    view = named(gdl.Mdp.from_rows([[name, name, "go", 1, 0] for name in names], discount=0.5))
    assert [view[key] for key in [("s", 0, 0.5), "s(0, 1/2)", (1, 2), 7, 7.0, "t(1 ,2)"]] == [0, 0, 1, 2, 2, 4]
    assert "t(1, 2)" not in view


def test_sets_and_decisions_are_found_by_their_parts(examples):
    result = gdl.run(gdl.load(examples / "kuhn.game"), "equilibrium")
    for key in ["Two after card(3),bet", ("Two", "card(3)", "bet")]:
        assert result.policy[key] == {"fold": 0, "call": 1}
        assert list(result.beliefs[key]) == ["card(1), card(3), bet", "card(2), card(3), bet"]
    game = gdl.loads(
        "game\nplayers A, B\ndiscount 0.5\nstart at(0, 1)\nstate at(i, j) = together A, B { x, y -> at(j, i) }"
    )
    policy = gdl.ByChoice(game, game.uniform_policy())
    assert policy["B at at(1,0)"] == policy["B", "at", 1, 0] == policy["B", "at(1,0)"] == {"y": 1}
    assert gdl.ByState(game, [5, 6])["at", 1, 0] == 6
    with pytest.raises(KeyError, match=re.escape("did you mean `B at at(1, 0)`")):
        policy["B at at(2,0)"]


def test_minimize_in_a_game_is_one_error():
    text = "game\nplayers A, B\nminimize\ndiscount 0.5\nstart s\nstate s = A { x -> reward (1, 2) then s }"
    with pytest.raises(gdl.GdlError) as caught:
        gdl.loads(text)
    assert [each.message for each in caught.value.diagnostics] == ["`minimize` cannot stand in a game"]


def test_the_nearest_fraction_is_suggested():
    mdp = gdl.loads("mdp\ndiscount 0.5\nstart belief(0)\nstate belief(p) = belief(min(1, p + 0.04))")
    with pytest.raises(KeyError, match=re.escape("did you mean `belief(1/25)`")):
        named(mdp)["belief", 0.05]


def test_digits_with_a_leading_zero_are_not_the_number():
    rows = [[name, name, "stay", 1, 0] for name in ("7", "08", "bin(09)")]
    view = named(gdl.Mdp.from_rows(rows, discount=0.5))
    assert [view.get(key) for key in (7, "7.0", "08", "bin( 09 )")] == [0, 0, 1, 2]
    assert [view.get(key) for key in ("007", 8, "008", ("bin", 9))] == [None] * 4


def test_a_list_may_be_an_array_and_a_miss_names_the_nearest_list():
    rule = "state shelf(ages) = choose { for k in 0..3 { k -> shelf([ages[1], k]) } }"
    mdp = gdl.loads(f"mdp\ndiscount 0.5\nstart shelf([0, 0])\n{rule}")
    assert named(mdp)["shelf", np.array([1, 2])] == mdp.states.index("shelf([1, 2])")
    with pytest.raises(KeyError, match=re.escape("did you mean `shelf([2, 3])`")):
        named(mdp)["shelf", [2, 4]]


def test_an_action_is_spelt_as_freely_as_a_state():
    mdp = gdl.loads("mdp\ndiscount 0.5\nstart s\nstate s = choose { 0.8 -> end; order(1, 2) -> end }")
    view = gdl.ByChoice(mdp, [10, 20])
    for row in (view["s"], view.get("s"), pickle.loads(pickle.dumps(view["s"]))):
        assert row == {"4/5": 10, "order(1, 2)": 20}
        assert (row[0.8], row.get("0.8"), row["order", 1, 2], row.get(0.7, 0)) == (10, 10, 20, 0)
        assert ("order(1,2)" in row, "order(2,1)" in row) == (True, False)
    with pytest.raises(KeyError, match="no action `wait`"):
        view["s"]["wait"]
