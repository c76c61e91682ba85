from collections import defaultdict
from fractions import Fraction
from itertools import permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from tests.builder.building import built, evaluating, refusal

PLAYERS = ["A", "B", "C"]
HEAD = "game\nplayers A, B, C\n"


def random_step(random, depth, seen, play, sets):
    """The text of a random step. `sets` gathers the plays to each decision, under its mover and all they have seen."""
    if not depth or random.random() < 0.1:
        return "(1, 2, 3)"
    if random.random() < 0.15:
        told = random.sample(PLAYERS, random.randint(1, 3))
        seen = {player: (*events, *["news"] * (player in told)) for player, events in seen.items()}
        return f"show news to {', '.join(told)} then {random_step(random, depth - 1, seen, play, sets)}"
    mover = random.choice([*PLAYERS, "uniform"])
    named = random.sample(PLAYERS, random.randint(0, 3))
    clause = "hidden" if not named else "" if len(named) == 3 else f"seen by {', '.join(named)}"
    if mover in PLAYERS:
        sets[mover, seen[mover]].add(play)
    branches = []
    for label in random.sample("lr", 2):
        after = {each: (*events, *[(mover, label)] * (each in [mover, *named])) for each, events in seen.items()}
        branches.append(f"{label} -> {random_step(random, depth - 1, after, (*play, label), sets)}")
    return f"{mover} {clause} {{ {'; '.join(branches)} }}"


def sets_of(game):
    plays, sets = {0: ()}, defaultdict(set)
    for node, infoset in enumerate(game.node_infoset.tolist()):
        for child in range(*game.child_start[node : node + 2]):
            plays[child] = (*plays[node], game.labels[game.node_label[child]])
        if infoset >= 0:
            sets[infoset].add(plays[node])
    return sorted(map(sorted, sets.values()))


@settings(max_examples=200)
@given(st.randoms(use_true_random=True))
def test_sets_follow_what_players_saw_and_nobody_forgets(random):
    expected = defaultdict(set)
    game = built(HEAD + "start " + random_step(random, 5, dict.fromkeys(PLAYERS, ()), (), expected))
    assert sets_of(game) == sorted(map(sorted, expected.values()))
    assert gdl.properties.perfect_recall.holds(game)
    assert len(set(game.infosets)) == len(game.infosets)


def test_moves_made_together_are_seen_only_afterwards():
    game = built(HEAD + "start together B, A { for x in 0..1, y in 0..1 { x, y -> C { go -> (x, y, 0) } } }")
    assert sets_of(game) == [[()], [("0",), ("1",)], [("0", "0")], [("0", "1")], [("1", "0")], [("1", "1")]]


def test_knows_joins_decisions_and_forgetting_is_a_warning():
    game = built(HEAD + "start A knows (1) { l -> end; r -> A knows (1) { r -> end; l -> (A: 1) } }")
    assert sets_of(game) == [[(), ("r",)]]
    assert [warning.code for warning in game.warnings] == ["G010"]


def test_rewards_add_up_along_a_play_and_are_rounded_once():
    game = built(HEAD + "start reward (B: 0.1) then A { l -> reward (1, 0.2, 0) then (C: 5) }")
    assert game.payoffs[-1].tolist() == [1, 0.3, 5]


def test_a_branch_of_probability_0_is_not_evaluated():
    assert len(built(HEAD + "start chance { 0 -> (1 / 0, 0, 0); _ -> end }").node_infoset) == 2


def test_an_error_shows_its_call_and_the_play_that_led_there():
    error = refusal(HEAD + "start turn(1)\nnode turn(n) = A { stop -> (1 / n, 0, 0); on -> turn(n - 1) }")
    said = " ".join(note.text for note in error.notes)
    assert error.code == "V004" and "`turn(0)`" in said and "on, stop" in said


@pytest.mark.parametrize(
    "text",
    [
        "start " + "A { l -> end; r -> " * 4000 + "end" + " }" * 4000,
        "start turn(4000)\nnode turn(n) = if n == 0 then end else A { l -> end; r -> turn(n - 1) }",
    ],
    ids=["written out", "recursive"],
)
def test_deep_games_need_no_recursion(text):
    assert len(built(HEAD + text).node_infoset) == 8001


CARDS = """start round([1, 2, 3], [1, 2, 3], C)
node round(a, b, judge) = if len(a) == 0 then (judge: 1 / 3) else together A, B seen by judge {
  for x in a, y in b {
    x, y -> reward (x / y, y / x, 0) then next([c for c in a if c != x], [c for c in b if c != y], x > y)
  }
}
node next(a, b, won) = show winner(won) to A then round(a, b, if won then B else C)
"""


def plays_of(game):
    return {tuple(game.play(end)): game.payoffs[end].tolist() for end in game.ends}


@pytest.mark.parametrize("way", ["single", "columns", "widened"])
def test_lists_and_players_in_variables(way):
    expected = {}
    for a, b in product(permutations([1, 2, 3]), repeat=2):
        paid = [sum(map(Fraction, a, b)), sum(map(Fraction, b, a)), 0]
        paid[1 if a[-1] > b[-1] else 2] += Fraction(1, 3)
        expected[tuple(str(card) for pair in zip(a, b, strict=True) for card in pair)] = paid
    with evaluating(way):
        game = built(HEAD + CARDS)
        assert plays_of(game.exact()) == expected
    assert game.actions("A after 3, winner(true)") == ["1", "2"]
    assert game.actions("B after 1, (2, 3)") == ["2"]


@pytest.mark.parametrize("way", ["single", "columns"])
@pytest.mark.parametrize(
    ("step", "code"),
    [
        ("together A, B { l, l -> end; r, r -> end }", "G008"),
        ("together A, B { for x in [k, 2] { x, l -> end } }", "G002"),
        ("A { on -> t(3 - k) }", "G004"),
        ("A { for x in 2..k { x -> end } }", "G001"),
    ],
)
def test_faults_in_moves(way, step, code):
    with evaluating(way):
        assert refusal(f"{HEAD}start uniform {{ a -> t(1); b -> t(2) }}\nnode t(k) = {step}").code == code


def test_a_cycle_through_wide_levels_is_found():
    start = "start uniform { for k in 0..999 { k -> t(k, 0) } }"
    assert refusal(f"{HEAD}{start}\nnode t(k, n) = A {{ stop -> end; on -> t(k, (n + 1) % 3) }}").code == "G004"


def test_a_range_of_players_is_told_to_be_a_count():
    assert "`P[4]`" in refusal("game\nplayers P[1..4]\nstart (1, 1, 1, 1)").fix
