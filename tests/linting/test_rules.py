"""The edges of each rule. Its plain cases are its own examples, in test_catalogue.py."""

import cProfile
import itertools
import random

import attrs
import numpy as np
import pytest

import gdl
from gdl.diagnostics import Source
from gdl.linting.dominance import dominated
from gdl.linting.rule import Subject, installed_rules

GAME = "game\nplayers A\n"
DUEL = "game\nplayers A, B\n"
TOTAL = "mdp\ndiscount 1\nstart a\n"


def table(*rows, head="mdp\ndiscount 0.9\n"):
    return head + "table {\ns a next p r\n" + "\n".join(rows) + "\n}\n"


@pytest.mark.parametrize(
    ("text", "name", "place", "witness"),
    [
        (GAME + "param p = 1\nstart let p = 2; (p)", "unused-parameter", (3, 7), "`p`"),
        (table("x go x 1 0 # cost", head="mdp\ndiscount 0.9\nparam cost = 1\n"), "unused-parameter", (3, 7), "`cost`"),
        (table("x go x 1 0", head="mdp\ndiscount 0.9\nparam p = 1\n"), "unused-parameter", (3, 7), "`p`"),
        (GAME + "let f(x) = x\nstart end", "unused-constant", (3, 5), "`f`"),
        (GAME + "start let [a, b] = [1, 2]; (a)", "unused-constant", (3, 15), "`b`"),
        (GAME + "start end\nnode n(k) = if k == 0 then end else n(k - 1)", "unused-rule", (4, 6), "`n`"),
        ("mdp\ndiscount 0.5\nstart a\nstate a = end\nstate b = choose { go -> a }", "unused-rule", (5, 7), "`b`"),
        ("game\nplayers A, B, C\nstart A { l -> (A: 1, B: 2); r -> end }", "unused-player", (2, 15), "`C`"),
        (table("x go x 1 0", "y go x 1 0"), "unreachable-state", (6, 1), "`y`"),
        (TOTAL + "state a = choose { l -> end; r -> b }\nstate b = choose { r -> b }", "state-cannot-end", 5, "`b`"),
        (
            TOTAL + "state a = choose { up -> reward 3 then b; l -> end }\nstate b = choose { r -> reward -2 then a }",
            "endless-reward",
            4,
            "`up` at `a`, `r` at `b`",
        ),
        (
            TOTAL + "state a = choose { go -> reward 1000001 then b; quit -> end }\n"
            "state b = choose { back -> reward -1000000 then a }",
            "endless-reward",
            4,
            "`go` at `a`, `back` at `b`",
        ),
        (DUEL + "start A { l -> (1, 2); r -> (3, 2) }", "payoff-tie", 3, "B"),
        (
            DUEL + "start together A, B { c, c -> (3, 3); c, d -> (0, 2); d, c -> (5, 0); d, d -> (1, 1) }",
            "dominated-action",
            3,
            "at `A`, `c` always pays less than `d`",
        ),
        (table("x go x 1 0", "x run x 1 1"), "dominated-action", 5, "`go` always pays less than `run`"),
        (table("x go x 1 0"), "single-option", 5, "`go`"),
    ],
)
def test_a_rule_fires_with_a_witness(lint, text, name, place, witness):
    (found,) = lint(text, select=name)
    assert found.name == name
    assert place in (found.span.line, (found.span.line, found.span.column))
    assert witness in " ".join([found.message, *(note.text for note in found.notes)])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (GAME + "param p = 1\nstart if true then end else (p)", "unused-parameter"),
        (GAME + "param _p = 1\nstart end", "unused-parameter"),
        (table("x go x 1 2*cost", head="mdp\ndiscount 0.9\nparam cost = 1\n"), "unused-parameter"),
        (GAME + "start let [a, _] = [1, 2]; (a)", "unused-constant"),
        (GAME + "param long = false\nstart if long then n else end\nnode n = (1)", "unused-rule"),
        (DUEL + "start A { keep -> (2, 0); share -> (1, 1) }", "unused-player"),
        ("game\nplayers P[2]\nstart P[0] { l -> (1, 0) }", "unused-player"),
        (table("x go x 1 0", "y go x 1 0", head="mdp\ndiscount 0.9\nstart y\n"), "unreachable-state"),
        (TOTAL + "horizon 3\nstate a = choose { r -> reward 1 then a }", "W"),
        (TOTAL + "state a = choose { idle -> a; quit -> (1) }", "W"),
        (TOTAL + "state a = choose { bet -> chance { 0.99 -> reward 1 then a; _ -> end } }", "W"),
        (
            TOTAL + "state a = choose { u -> reward 2 then b; l -> end }\nstate b = choose { d -> reward -2 then a }",
            "W",
        ),
        (DUEL + "start A { out -> (2, 5); in -> B { fight -> (1, 1); x -> (3, 1) } }", "dominated-action"),
        (GAME + "start n(2)\nnode n(k) = if k == 0 then end else A { for i in 1..k { i -> n(k - 1) } }", "H003"),
    ],
)
def test_a_rule_does_not_cry_wolf(lint, text, name):
    assert lint(text, select=name) == []


def test_a_parameter_can_be_used_by_a_table_in_a_file(lint, tmp_path):
    (tmp_path / "t.csv").write_text("s,a,next,p,r\nx,go,x,1,-cost\n")
    (found,) = lint('mdp\ndiscount 0.9\nparam cost = 1\nparam co = 2\ntable "t.csv"')
    assert found.span.text == "co"
    (found,) = lint('mdp\ndiscount 0.9\nparam cost = 1\nparam p = 2\ntable "t.csv"')
    assert found.span.text == "p"


def test_forgetting_says_who_and_shows_both_plays(lint):
    (found,) = lint(GAME + "node again = A knows (0) { x -> (1); y -> (2) }\nstart A { left -> again; right -> again }")
    assert (found.name, found.severity) == ("forgetting", "warning")
    told = " ".join([found.message, *(note.text for note in found.notes)])
    assert all(word in told for word in ("A", "left", "right"))


def test_many_unreachable_states_are_summed_up(lint):
    found = lint(table(*(f"s{k} go s0 1 0" for k in range(40))))
    assert len(found) == 10
    assert "29 other states" in found[-1].notes[0].text


def random_mdp(rng):
    rows = [
        [state, target, action, 1 / len(targets), rng.choice([-3, -1, 0, 0, 1, 2])]
        for state in range(3)
        for action in "ab"
        for targets in [rng.sample(range(4), rng.choice([1, 2]))]
        for target in targets
    ]
    return rows, gdl.Mdp.from_rows([*rows, [4, 3, "a", 1, 0]], discount=1, terminal=[3])


def best_gain(rows):
    """The greatest long-run reward a step, over every start and deterministic policy."""
    gains = []
    for policy in itertools.product("ab", repeat=3):
        step, reward = np.diag([0.0, 0, 0, 1]), np.zeros(4)
        for state, target, action, probability, paid in rows:
            if action == policy[state]:
                step[state, target] += probability
                reward[state] += probability * paid
        gains.append((np.linalg.matrix_power((step + np.eye(4)) / 2, 4096) @ reward).max())
    return max(gains)


def test_a_paying_loop_is_found_exactly_when_some_policy_gains_for_ever():
    rng = random.Random(3)
    answers = [
        (len(gdl.analysis.gaining_loop(mdp)) > 0, best_gain(rows) > 1e-9) for rows, mdp in map(random_mdp, [rng] * 150)
    ]
    assert set(answers) == {(True, True), (False, False)}


def test_dominated_actions_of_a_matrix_game_are_those_of_the_definition():
    rng, total = np.random.default_rng(4), 0
    for _ in range(60):
        pay = rng.integers(0, 6, (3, 2, 2))
        cells = "; ".join(f"r{r}, c{c} -> ({pay[r, c, 0]}, {pay[r, c, 1]})" for r, c in np.ndindex(3, 2))
        game = gdl.loads(f"{DUEL}start together A, B {{ {cells} }}")
        sides = {"r": pay[..., 0], "c": pay[..., 1].T}
        worse = {f"{s}{k}" for s, own in sides.items() for k, row in enumerate(own) if (own > row).all(axis=1).any()}
        assert {game.action_name(choice) for choice, _ in dominated(game)} == worse
        total += len(worse)
    assert total > 20


def calls_made(work):
    profile = cProfile.Profile()
    profile.runcall(work)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("payoff", ["i", "1", "i % 7"])
def test_dominance_among_many_actions_is_not_sought_pair_by_pair(payoff):
    game = gdl.loads(f"{GAME}start A {{ for i in 1..20000 {{ i -> ({payoff}) }} }}")
    paid = game.payoffs[game.ends, 0]
    assert [worse for worse, _ in dominated(game)] == np.flatnonzero(paid < paid.max()).tolist()
    assert calls_made(lambda: next(dominated(game), None)) < 1000


def test_thousands_of_errors_and_unused_names_take_linear_work(lint):
    def work(count):
        text = GAME + "".join(f"node rule{k} = A {{ a -> lost{k} }}\n" for k in range(count)) + "start end"
        assert len(lint(text, ignore="W")) == count
        return calls_made(lambda: list(map(str, lint(text))))

    assert work(800) < 4.5 * work(200)


def test_many_parameters_can_be_used_by_a_table(lint):
    head = "mdp\ndiscount 0.9\n" + "".join(f"param cost{k} = 1\n" for k in range(80))
    found = lint(table(*(f"x a{k} x 1 -cost{k}" for k in range(80) if k != 7), head=head))
    assert [each.span.text for each in found] == ["cost7"]


def test_the_rules_work_through_a_shared_lottery(monkeypatch):
    mdp = gdl.Mdp.from_rows([["a", "a", "slow", 1, 1], ["a", "a", "fast", 1, 2], ["b", "b", "stay", 1, 0]], discount=1)
    # Both actions at `a` now go by way of one shared lottery, which leads back to `a`.
    mdp = attrs.evolve(
        mdp,
        branch_start=range(5),
        branch_target=[2, 2, 1, 0],
        branch_probability=[1.0] * 4,
        branch_reward=[1.0, 2, 0, 0],
    )
    monkeypatch.setattr(gdl.Mdp, "flattened", None)
    rules = [rule(Subject(Source("a.csv", ""), None)) for rule in installed_rules() if isinstance(mdp, rule.accepts)]
    found = {each.name: each.message for rule in rules for each in rule.check(mdp)}
    assert "`slow` always pays less than `fast`" in found["dominated-action"]
    assert "`b`" in found["unreachable-state"] and "`a`" in found["state-cannot-end"]
    assert "`a`" in found["endless-reward"]
