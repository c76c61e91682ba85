"""Policies in game trees and stochastic games, and fixing them."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import gdl
from tests.builder.building import WAYS, built, evaluating, refusal

POKER = """game
param bluff = 1/3
players One, Two
start uniform seen by One { for c in 1..3 { card(c) -> open(c) } }
node open(c) = One { bet -> reward (-1, 0) then reply(c, Two); fold -> (-1, 1) }
node reply(c, me) = me { call -> (2 * c - 3, 4 - 2 * c); fold -> One { show -> (2, -1); hide -> (2, -1) } }
"""
ONE = """policy one {
  open(1) -> chance { bluff -> bet; _ -> fold }
  open(c) -> if c == 2 then fold else bet
  One -> hide
}
"""
DILEMMA = """game
players Row, Column
discount 9/10
start last("C", "C")
state last(row, column) = together Row, Column pick ["C", "D"] as [a, b] then
  reward ((a == "D") + 2 * (b == "C"), (b == "D") + 2 * (a == "C")) then last(a, b)
"""


def played(model, name="p"):
    """Each covered point's actions that have some probability."""
    policy = model.exact().policies[name]
    shares = {
        point: {model.action_name(c): policy[c] for c in model.choices(number) if policy[c] > 0}
        for number, point in enumerate(model.points)
        if policy[model.choice_start[number]] == policy[model.choice_start[number]]
    }
    return {point: own if len(own) > 1 else next(iter(own)) for point, own in shares.items()}


@pytest.mark.parametrize("way", WAYS)
def test_a_node_binds_its_arguments_and_other_players_stay_open(way):
    with evaluating(way):
        game = built(POKER + ONE)
        assert played(game, "one") == {
            "One after card(1)": {"bet": Fraction(1, 3), "fold": Fraction(2, 3)},
            "One after card(2)": "fold",
            "One after card(3)": "bet",
            **{f"One after card({c}), bet, fold": "hide" for c in (1, 2, 3)},
        }
    assert np.isnan(game.policies["one"][game.choices(game.point("Two after bet"))]).all()
    assert not game.warnings


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "branch",
    ["Two", '"Two after bet"', "Two, reply(_, _)", "Two, _", "Two, reply(_, Two)", 'Two, "Two after bet"', '"Two"'],
)
def test_ways_to_name_a_decision(way, branch):
    with evaluating(way):
        assert played(built(POKER + f"policy p {{ {branch} -> call }}")) == {"Two after bet": "call"}


def test_a_decision_belongs_to_the_node_that_it_is_written_in():
    game = built(POKER + 'policy p { One, reply(c, _) -> if c > 1 then "show" else hide; One -> bet }')
    assert [played(game)[f"One after card({c}), bet, fold"] for c in (1, 2, 3)] == ["hide", "show", "show"]


def test_quotes_tell_a_first_set_from_its_player():
    game = built('game\nplayers A\nstart A { l -> A { x -> (1) }; r -> (2) }\npolicy p { "A" -> r; A -> x }')
    assert played(game) == {"A": "r", "A after l": "x"}


@pytest.mark.parametrize(
    ("branches", "actions"),
    [
        ("P[1] -> 2; P -> 1", "121"),
        ("for k in 0..2 { P[k] -> if k == 0 then 2 else 1 }", "211"),
        ("for p in P { p -> 2 }", "222"),
        ("_ -> 1", "111"),
    ],
)
def test_many_players(branches, actions):
    game = built(f"game\nplayers P[3]\nstart together P pick 1..2 as xs then (xs)\npolicy p {{ {branches} }}")
    assert played(game) == {f"P[{k}]": action for k, action in enumerate(actions)}


@pytest.mark.parametrize("way", WAYS)
def test_a_policy_that_peeks_shows_both_plays(way):
    with evaluating(way):
        error = refusal(POKER + "policy p { Two, reply(c, _) -> if c == 1 then call else fold }")
    assert (error.name, error.span.line) == ("policy-peeks", 7)
    assert error.notes[0].text == "after card(1), bet, it plays `call`"
    assert error.notes[1].text.endswith("bet, it plays `fold`")


@pytest.mark.parametrize(
    ("branches", "name", "words"),
    [
        ("open(_) -> bet", "uncovered-state", "`One after card(1), bet, fold`, nor 2 other information sets"),
        ("Two, reply(1, _) -> call", "uncovered-state", "`Two after bet`"),
        ("Two -> bet", "action-not-offered", "`Two after bet` has no action `bet`"),
        ("Tow -> call", "undefined-rule", "no player or node named `Tow`"),
        ("Tow, _ -> call", "undefined-name", "no player `Tow`"),
        ("reply(c) -> call", "argument-count", "takes 2"),
        ("Two -> (1, 2)", "wrong-kind", "in a policy"),
    ],
)
def test_mistakes(branches, name, words):
    error = refusal(POKER + f"policy p {{ {branches} }}")
    assert error.name == name
    assert words in error.message


def test_a_misspelt_set_is_a_warning():
    game = built(POKER + 'policy p { "Two after bett" -> fold; Two -> call }')
    assert [warning.name for warning in game.warnings] == ["unmatched-branch"]


@pytest.mark.parametrize("way", WAYS)
def test_tit_for_tat(way):
    with evaluating(way):
        game = built(DILEMMA + "policy p { Row, last(_, column) -> column; Column, last(row, _) -> row }")
        rows = {f"Row at last({a}, {b})": b for a in "CD" for b in "CD"}
        assert played(game) == rows | {f"Column at last({a}, {b})": a for a in "CD" for b in "CD"}


def test_one_player_of_a_stochastic_game():
    game = built(DILEMMA + 'policy p { "Column at last(C, C)" -> C; Column -> D }')
    assert played(game) == {f"Column at last({a}, {b})": "C" if a == b == "C" else "D" for a in "CD" for b in "CD"}
    assert game.fix("p").exact().transitions("last(C, C)", "D") == {"last(D, C)": 1}


def test_a_variable_is_an_action_in_an_mdp_too():
    mdp = built("mdp\ndiscount 1/2\nstart s(1)\nstate s(k) = choose { 1 -> s(2); 2 -> s(1) }\npolicy p { s(k) -> k }")
    assert played(mdp) == {"s(1)": "1", "s(2)": "2"}


def test_a_fixed_game_is_the_game_written_with_lotteries():
    fixed = pickle.loads(pickle.dumps(built(POKER + ONE + "policy two { Two -> call }").fix("one"))).exact()
    assert list(fixed.infosets) == ["Two after bet"]
    ends = {
        " ".join(fixed.play(end)): (np.prod(fixed.node_probability[fixed.path(end)]), fixed.payoffs[end].tolist())
        for end in fixed.ends
    }
    ninth = Fraction(1, 9)
    assert ends == {
        "card(1) fold": (2 * ninth, [-1, 1]),
        "card(2) fold": (3 * ninth, [-1, 1]),
        "card(1) bet call": (ninth, [-2, 2]),
        "card(3) bet call": (3 * ninth, [2, -2]),
        "card(1) bet fold hide": (ninth, [1, -1]),
        "card(3) bet fold hide": (3 * ninth, [1, -1]),
    }
    assert fixed.point_place(0).line == 6
    assert fixed.fix("two").facts()["random_play_value"] == [-ninth, ninth]


def test_sets_are_numbered_by_the_first_nodes_that_are_left():
    text = """game
    players A, B
    start A hidden { l -> guess(0); m -> B knows (1) { u -> (0, 1) }; r -> guess(2) }
    node guess(k) = B knows (0) { x -> (k, 0); y -> (0, k) }
    policy p { A -> uniform { m -> m; r -> r } }
    """
    fixed = built(text).fix("p")
    assert [(name, fixed.actions(name)) for name in fixed.infosets] == [("B knows 1", ["u"]), ("B knows 0", ["x", "y"])]
    assert fixed.node_infoset[1:3].tolist() == [0, 1]


def test_a_sweep_keeps_the_fixed_policy(tmp_path):
    (tmp_path / "poker.game").write_text(POKER + ONE + "policy timid { Two -> fold }")
    settings = {"params": {"bluff": [0, 0.5]}, "out": tmp_path / "cells", "jobs": 1}
    done = gdl.sweep(tmp_path / "poker.game", "nash", fix="one", **settings)
    # Two folds against a player who never bluffs, and calls one who does so half the time.
    assert done.table["start_value_Two"].to_list() == pytest.approx([1 / 3, 1 / 6])
    with pytest.raises(gdl.GdlError):
        gdl.sweep(tmp_path / "poker.game", "nash", fix="timid", **settings)


def test_fix_on_the_command_line(cli, tmp_path, examples):
    (tmp_path / "poker.game").write_text(POKER + ONE)
    assert "1 information set" in cli("info", tmp_path / "poker.game", "--fix", "one", "--exact").out
    with pytest.raises(gdl.GdlError, match="only a game"):
        gdl.load(examples / "gambler.game").fix("bold")


@pytest.mark.parametrize(
    "text", [POKER + ONE, "game\nplayers P[2]\nstart together P pick 1..2 as xs then (xs)\npolicy one { P[1] -> 2 }"]
)
def test_a_saved_game_keeps_its_policies(text, tmp_path):
    game = built(text.replace("param", "let"))
    gdl.save(game, tmp_path / "saved.game")
    assert list(played(gdl.load(tmp_path / "saved.game"), "one").values()) == list(played(game, "one").values())
    with pytest.warns(gdl.GdlWarning) as warnings:
        gdl.save(game, tmp_path / "saved.efg")
    assert any("policies (one)" in str(each.message) for each in warnings)
