"""Who gets which rule and which option."""

import json

import pytest

import gdl

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GdlWarning")
STORE = """game
players A, B
start A { S -> (2, -5); C -> B { S -> (1, 1); C -> (3, 3) } }
policy tough { B -> S }
"""
QUICK = {"episodes": 2, "runs": 2, "debug": True}


@pytest.fixture
def store():
    return gdl.loads(STORE)


@pytest.fixture
def goods(examples):
    return gdl.load(examples / "public_goods.game", n=3)


def test_the_narrowest_option_wins(goods):
    options = {"P[2].phi": 0.4, "P.rho": 0.3, "ewa.phi": 0.2, "phi": 0.1, "forgetting": 0.5, "shift": "auto"}
    found = gdl.run(goods, {"P": "ewa", "P[0]": "roth-erev"}, options=options, **QUICK).options
    assert [found[key] for key in ("P.phi", "P.rho", "P[2].phi", "P[2].rho", "P[0].forgetting")] == [
        0.2,
        0.3,
        0.4,
        0.3,
        0.5,
    ]


def test_one_rule_for_all_takes_an_option_for_one_player(store):
    result = gdl.run(store, "a-cpr", initial=1, options={"B.initial": 7, "B.shift": 5}, **QUICK)
    assert (result.learner, result.initial, result.shift) == ("a-cpr", {"A": 1, "B": 7}, {"A": 0, "B": 5})


def test_a_rule_is_not_refused_for_what_another_player_is_paid(store):
    assert gdl.run(store, {"A": "a-cpr", "B": "ewa"}, **QUICK).warnings == ()
    with pytest.raises(gdl.GdlError, match=r"the rule of B: a negative payoff .* B gets -5"):
        gdl.run(store, {"A": "ewa", "B": "a-cpr"}, **QUICK)


def test_a_fixed_player_needs_no_rule(store):
    result = gdl.run(store.fix("tough"), {"A": "a-cpr"}, initial=1, episodes=1, runs=20_000, seed=1)
    assert result.policy["A"]["S"] == pytest.approx((3 / 4 + 1 / 3) / 2, abs=0.005)
    with pytest.raises(gdl.GdlError, match="B follows the fixed policy `tough`"):
        gdl.run(store.fix("tough"), {"A": "ewa", "B": "ewa"})


@pytest.mark.parametrize(
    ("learner", "settings", "message"),
    [
        ({"A": "ewa"}, {}, "there is no rule for B"),
        ({"A": "ewa", "b": "ewa"}, {}, "(?s)no player `b`.*did you mean `B`"),
        ({"A": "ewa", "B": "nash"}, {}, "`nash` does not learn by playing"),
        ({"A": "ewa", "B": "sarsa"}, {}, "the rule of B: it takes"),
        ({}, {}, "needs the players' names"),
        ({"A": "ewa", "B": "a-cpr"}, {"B.phi": 1}, "no option `phi` for a-cpr"),
        ({"A": "ewa", "B": "ewa"}, {"C.phi": 1}, "no player with a rule"),
        ("ewa", {"C.phi": 1}, "`C` is not a player"),
        ("ewa", {"pak.patience": 1}, "`pak`, which is not being run"),
        ("nash", {"subjects": 2}, "--subjects does not apply to nash"),
        ("ewa", {"matching": "fixed"}, "no population to match"),
        ("ewa", {"subjects": 2, "matching": "fix"}, "did you mean `fixed`"),
        ("ewa", {"subjects": 0}, "subjects cannot be `0`"),
        (["ewa", "pak"], {"log": True}, "play of one learner"),
    ],
)
def test_refusals(store, learner, settings, message):
    with pytest.raises(gdl.GdlError, match=message):
        gdl.run(store, learner, **settings)


def test_an_mdp_has_no_players_and_no_subjects(examples):
    mdp = gdl.load(examples / "environment1.game")
    with pytest.raises(gdl.GdlError, match="has no players"):
        gdl.run(mdp, {"A": "sarsa"})
    with pytest.raises(gdl.GdlError, match="--subjects does not apply to sarsa"):
        gdl.run(mdp, "sarsa", subjects=2)


def test_the_command_gives_one_result_beside_a_solver_and_a_log(cli, examples, tmp_path):
    words = ["Entrant=a-cpr", "nash", "Incumbent=s-cpr", "--subjects", 2, "--episodes", 3, "--runs", 2, "--debug"]
    done = cli("run", examples / "chain_store.game", *words, "--json", "--log", tmp_path / "log.csv")
    assert [result["learner"] for result in json.loads(done.out)] == ["Entrant=a-cpr Incumbent=s-cpr", "nash"]
    assert (tmp_path / "log.csv").read_text().count("Entrant") == 2 * 3 * 2


def test_a_sweep_varies_a_players_option_and_the_population(examples, tmp_path):
    file, rules = examples / "chain_store.game", {"Entrant": "a-cpr", "Incumbent": "s-cpr"}
    settings = {"subjects": [1, 3], "episodes": 1, "runs": 2000, "seed": 1, "keep": "policy", "jobs": 1}
    settings |= {"options": {"Entrant.initial": [1, 1e9]}, "out": tmp_path / "cells"}
    table = gdl.sweep(file, rules, **settings).table
    assert table.select("Entrant.initial", "subjects").rows() == [(1, 1), (1, 3), (1e9, 1), (1e9, 3)]
    assert "option_subjects" not in table.columns
    after_one = 3 / 4 / 2 + (1 / 3 + 1 / 5) / 4
    assert table["policy[Entrant][S]"].to_list() == pytest.approx([after_one] * 2 + [0.5] * 2, abs=0.02)
    assert gdl.sweep(file, rules, **settings).resumed == 4
    with pytest.raises(gdl.GdlError, match="no rule for Incumbent"):
        gdl.sweep(file, {"Entrant": "a-cpr"})
