import pickle
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl.diagnostics import Source
from gdl.loading import read_model

HEAD = 'EFG 2 R "Test" { "Ann" "Bo" }\n'
TREE = (
    HEAD
    + r""""A description
of two lines"
c "deal" 7 "" { "hi" 1/4 "lo \"w\"" .75 } 9 "ante" { -0.1, 1e-1 }
p "" 1 30 "" { "" "" } 0
t "" 4 "" { 0.4 2. } t "" 0
p "" 1 30 0
p "" 2 5 "reply" { "x" "x" } 4
t "" 4
t "" 12 "" { 1/3, +1 }
t "" 12
"""
)
TABLE = 'NFG 1 R "" { "Row" "Col" }\n'


def read(text):
    return read_model(Source("t.nfg" if text.startswith("NFG") else "t.efg", text), {})


def test_a_tree_with_every_liberty_the_format_allows():
    game = read(TREE)
    low = 'lo "w"'
    assert (game.title, game.players, game.infosets) == ("Test", ("Ann", "Bo"), ["Ann", "reply"])
    assert (game.actions("Ann"), game.actions("reply")) == (["1", "2"], ["x", "x (2)"])
    assert game.node_infoset[game.node("hi")] == game.node_infoset[game.node(low)]
    assert game.node_probability[game.node(low)] == 0.75
    assert game.payoff("hi", 1) == [0.3, 2.1]
    assert game.payoff("hi", 2) == [-0.1, 0.1]
    assert game.payoff(low, 1, "x") == [0.7, 4.1]
    assert pickle.loads(pickle.dumps(game)).exact().payoff(low, 2) == [Fraction(7, 30), Fraction(11, 10)]
    assert game.place(game.node(low, 1)).line == 8


@given(
    st.lists(st.from_regex(r"[-+]?[0-9]{1,20}(\.[0-9]{0,20}|/[1-9]|e-?[0-9])?", fullmatch=True), min_size=2, max_size=2)
)
def test_a_number_is_rounded_once(words):
    assert read(HEAD + f't "" 1 "" {{ {" ".join(words)} }}').payoff() == [float(Fraction(word)) for word in words]


def test_sixteen_digit_thirds_are_thirds():
    game = read(HEAD + 'c "" 1 "" {' + ' "" 0.3333333333333333' * 3 + " } 0" + ' t "" 0' * 3)
    assert (game.exact().node_probability[1], game.warnings) == (Fraction(1, 3), ())


def test_actions_go_by_position():
    game = read(TREE.replace('p "" 1 30 0', 'p "" 1 30 "" { "b" "a" } 0'))
    assert game.actions("Ann") == ["1", "2"]
    assert [warning.span.line for warning in game.warnings] == [7]


def test_a_deep_tree():
    levels = "".join(f'p "" 1 {k} "" {{ "stop" "go" }} 1 "" {{ 1 0 }} t "" 0\n' for k in range(1, 3001))
    assert read(HEAD + levels + 't "" 0').payoff(*["go"] * 3000) == [3000, 0]


@pytest.mark.parametrize("strategies", ["{ 3 2 }", '{ { "1" "2" "3" } { "1" "2" } } "about"'])
@pytest.mark.parametrize(
    "body", ["1 -1 2 -2 0 0 4 -4 5 -5 1/2 -6", '{ {"" 1/2, -6} {"" 1 -1} {"" 2 -2} {"" 4 -4} {"" 5 -5} } 2 3 0 4 5 1']
)
def test_the_first_players_strategy_changes_fastest(strategies, body):
    game = read(f"{TABLE}{strategies}\n{body}")
    assert [[game.payoff(row, column)[0] for column in (1, 2)] for row in (1, 2, 3)] == [[1, 4], [2, 5], [0, 0.5]]
    assert game.infosets == ["Row", "Col"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "ends too soon"),
        ('EFG 3 R "" { "A" } t "" 0', 1, "`3` is not expected"),
        (HEAD, 1, "ends too soon"),
        (TREE + "the end", 12, "`the` is not expected"),
        (TREE + 't "" 0', 12, "complete before"),
        (TREE.removesuffix('t "" 12\n'), 10, "1 branch leading nowhere"),
        (TREE.replace('"reply"', '"reply'), 8, "not expected"),
        (TREE + '"', 12, "never closed"),
        (TREE.replace("1/4", "1/5"), 4, "sum to 0.95"),
        (TREE.replace("1/4 ", ""), 4, "not expected"),
        (TREE.replace("1/3", "1/0"), 10, "not a number"),
        (TREE.replace("1/3", "1_0"), 10, "not a number"),
        (TREE.replace("1/3", "-inf"), 10, "not a number"),
        (TREE.replace("1/3", "1e999"), 10, "too large"),
        (TREE.replace("1/3", "0,5"), 10, "payoffs is 3"),
        (TREE.replace('p "" 2 5', 'p "" 3 5'), 8, "from 1 to 2"),
        (TREE.replace('p "" 1 30 0', 'p "" 1 31 0'), 7, "set 31 is never"),
        (TREE.replace('p "" 1 30 0', 'p "" 1 30 "" { "a" } 0'), 7, "numbers of actions"),
        (TREE.replace('t "" 4\n', 't "" 3\n'), 9, "outcome 3 is never"),
        (TREE.replace('t "" 4\n', 't "" 4 "" { 1 1 }\n'), 9, "other payoffs"),
        (TREE.replace('t "" 4\n', 't "" 0 "" { 1 1 }\n'), 9, "outcome 0"),
        (TABLE + "{ 1 2 }\n1 2 3", 3, "needs 4 payoffs"),
        (TABLE + "{ 1 1 }\n1 2\n3", 4, "needs 2 payoffs"),
        (TABLE + "{ 2 }\n1 2 3 4", 2, "1 of 2 players"),
        (TABLE + '{ 1 1 }\n{ { "" 1 2 } }\n2', 4, "from 0 to 1"),
        (TABLE + "{ 100000 100000 }\n1 2", 2, "max-size"),
    ],
)
def test_an_error_gives_its_line(text, line, words):
    with pytest.raises(gdl.GdlError, match=words) as caught:
        read(text)
    assert caught.value.diagnostics[0].span.line == line


@given(
    st.sampled_from([TREE, TABLE + '{ { "a" } { "b" "c" } } { { "" 1 2 } } 1 0', TABLE + "{ 1 2 } 1 2 3 4"]), st.data()
)
def test_a_damaged_file_gives_a_game_or_a_diagnostic(text, data):
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(text)))
        junk = data.draw(st.sampled_from(["", "{}", " t ", " p ", "李", *'"{}\\ 0-/.']))
        text = text[:at] + junk + text[at + data.draw(st.sampled_from([0, 1, 4, 999])) :]
    try:
        game = read(text)
    except gdl.GdlError as error:
        assert error.diagnostics[0].span.line >= 1
    else:
        assert game.child_start[-1] == game.node_count == len(game.exact().payoffs)
