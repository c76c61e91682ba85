"""`together … pick` against the written-out `together`."""

from unittest import mock

import pytest

from gdl.builder.picks import WrittenOut
from tests.builder.building import WAYS, built, evaluating, refusal

EFFORT = "game\nparam n = 3\nplayers P[n]\nstart together P pick 1..7 as es then ([2 * min(es) - e for e in es])"
PAIRS = [
    (
        'together A, B hidden pick [0..2, ["x", "y"]] as [a, b] then C { l -> (a, b == "x", 1); r -> (0, 0, a) }',
        'together A, B hidden { for a in 0..2, b in ["x", "y"] {\n'
        'a, b -> C { l -> (a, b == "x", 1); r -> (0, 0, a) } } }',
    ),
    (
        "let two = [C, A]; together two, B pick 1..5 as xs then (xs)",
        "together C, A, B { for a in 1..5, b in 1..5, c in 1..5 { a, b, c -> (a, b, c) } }",
    ),
    (
        "C { for k in 0..19 { k -> f(k) } }\nnode f(k) = together A, B pick [0..k % 3, 0..k] as [a, b] then (a, b, k)",
        "C { for k in 0..19 { k -> f(k) } }\n"
        "node f(k) = together A, B { for a in 0..k % 3, b in 0..k { a, b -> (a, b, k) } }",
    ),
    (
        "C { for k in 0..1 { k -> f([[A], [A, B]][k]) } }\n"
        "node f(who) = together who pick 1..2 as xs then (A: sum(xs))",
        "C { 0 -> A { 1 -> (A: 1); 2 -> (A: 2) }\n"
        "1 -> together A, B { for a in 1..2, b in 1..2 { a, b -> (A: a + b) } } }",
    ),
]


def contents(game):
    plays = {tuple(game.play(end)): game.payoffs[end].tolist() for end in game.ends}
    return plays, list(game.details(range(len(game.points))))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("short", "long"), PAIRS)
def test_it_means_the_written_out_move(way, short, long):
    head = "game\nplayers A, B, C\nstart "
    with evaluating(way):
        assert contents(built(head + short)) == contents(built(head + long))


@pytest.mark.parametrize("part", [7, 40, 122])
@pytest.mark.parametrize(("short", "long"), PAIRS)
def test_a_long_loop_goes_in_parts(part, short, long):
    head = "game\nplayers A, B, C\nstart "
    with mock.patch("gdl.builder.picks.COMBINATIONS_AT_ONCE", part), evaluating("columns"):
        assert contents(built(head + short)) == contents(built(head + long))


def test_many_players_take_one_pass():
    with mock.patch.object(WrittenOut, "_combination", autospec=True, side_effect=WrittenOut._combination) as spy:
        game = built(EFFORT, n=5)
    assert (len(game.ends), spy.call_count) == (7**5, 1)
    assert game.payoff(3, 7, 2, 2, 5) == [1, -3, 2, 2, -1]


def test_the_size_is_known_before_any_branch_is_evaluated():
    error = refusal(EFFORT.replace("2 * min(es)", "1 / 0"), n=14)
    assert f"{7**14:,}" in error.message
    assert "--max-size" in error.fix


@pytest.mark.parametrize(
    ("move", "name"),
    [
        ("A, B pick [] as xs", "no-branch"),
        ("A, B pick [1, 1] as xs", "repeated-label"),
        ("A, B pick [1..2, 1..2, 1..2] as xs", "label-count"),
        ("A, B pick 3 as xs", "wrong-value"),
        ("A, A pick 1..2 as xs", "repeated-player"),
        ("A, B pick 1..2 as [xs]", "unpack-count"),
        ("A, B pick [sqrt(2)] as xs", "inexact-value"),
    ],
)
def test_mistakes(move, name):
    assert refusal(f"game\nplayers A, B\nstart together {move} then (xs)").name == name


@pytest.mark.parametrize("way", WAYS)
def test_it_stands_in_a_state(way):
    text = "game\nplayers A, B\ndiscount 1/2\nstart s(1)\nstate s(k) = together A, B pick [0..k, 0..8] as [a, b] then\n"
    with evaluating(way):
        game = built(text + "cost (a, b) then s((a + b) % 9)")
    assert (len(game.states), game.row_count) == (9, 9 * sum(range(1, 10)))
    assert (game.reward("s(4)", 3, 8), game.transitions("s(4)", 3, 8)) == ([-3, -8], {"s(2)": 1})
