import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl.diagnostics import Source
from gdl.loading import read_model

CLEAN = ',left,right\nup,"3, 1.5","0, -2"\ndown,"1/3, 0","0.1, 4"\n'
A, B = [[3, 0], [Fraction(1, 3), Fraction(1, 10)]], [[Fraction(3, 2), -2], [0, 4]]


def read(text, **params):
    return read_model(Source("m.csv", text), params)


def tables(game):
    return [array.tolist() for array in game.exact().to_arrays()]


SAVED = {
    "clean": CLEAN,
    "no spaces": CLEAN.replace(", ", ","),
    "typed by hand": " , left, right\nup, (3,1.5), (0, -2)\ndown, (1/3, 0), (0.1,4)",
    "semicolons": ';left;right\nup;"(3; 1,5)";"(0; −2)"\ndown;(1/3; 0);"(0,1; 4)"\n',
    "decimal commas": ";left;right\nup;3, 1,5;0, -2\ndown;1/3, 0;0,1, 4\n",
    "tabs": "\tleft\tright\nup\t3 1.5\t0 -2\ndown\t1/3 0\t0.1 4\n",
    "markdown": "| | left | right |\n|--|--|--|\n| up | 3, 1.5 | 0, -2 |\n| down | 1/3, 0 | 0.1, 4 |\n",
    "title": "My game,,\nSaved,2024-01-31\n,,\n" + CLEAN + ",,\n# a note\n",
    "named corner": "Strategy" + CLEAN,
    "no corner": CLEAN[1:],
    "margins": "".join(f",{line},,\r\n" for line in CLEAN.splitlines()),
    "a cell for each payoff": ",left,,right,\nup,3,1.5,0,-2\ndown,1/3,0,0.1,4\n",
    "notes": CLEAN.replace("right", "right,Notes").replace('-2"', '-2",the best'),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_matrix_as_people_save_it(text):
    game = read(text)
    assert (game.players, game.actions("Row"), game.actions("Column")) == (
        ("Row", "Column"),
        ["up", "down"],
        ["left", "right"],
    )
    assert tables(game) == [A, B] and game.payoff("down", "left") == [1 / 3, 0]


@pytest.mark.parametrize(
    "text", ["Ann \\ Bob" + CLEAN, "Ann/Bob" + CLEAN, ',,Bob\n,,left,right\nAnn,up,"3, 1","0, 0"\n,down,"1, 1","2, 2"']
)
def test_the_players_may_be_named(text):
    assert read(text).players == ("Ann", "Bob")


def test_the_column_player_pays_a_single_number():
    assert tables(read(";1;2\n1;0,5;-2\n2;0;1/3")) == [
        [[0.5, -2], [0, Fraction(1, 3)]],
        [[-0.5, 2], [0, Fraction(-1, 3)]],
    ]


def test_rock_paper_scissors_is_not_reward_probability_and_state():
    assert read(",R,P,S\nR,0,-1,1\nP,1,0,-1\nS,-1,1,0").payoff("P", "R") == [1, -1]
    assert read(",s,a,next,p,r\n0,1,2,1,1,5", discount=0.5).reward(1, 2) == 5


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("1,2\n3,4\n", 1, "neither a payoff matrix nor"),
        ("", 1, "neither a payoff matrix nor"),
        ("year,price,cost\n2001,3,4\n2002,5,6", 1, "neither a payoff matrix nor"),
        ("state,action,next,prob\na,1,2,1\n", 1, "discount"),
        (";l;r\nu;3,1;0,5\nd;5,2;1,1", 2, "two payoffs or one number"),
        (",l,r\nu,3/1,0/0\nd,5/2,1/1", 2, "two payoffs or a fraction"),
        (',l,r\nu,"3,1","0,5"\nd,5,"1,1"', 3, "`5` is not a pair"),
        (",l,r\nu,3,1,0,5\nd,5,0,1,1", 2, "under no action"),
        (",l,r\nu,1,2\nd,3", 3, "payoff is missing"),
        (",l,r\nu,1,2\nd,3,x", 3, "`x` is not a number"),
        (",l,r\nu,x,2\nd,3,4", 2, "`x` is not a number"),
        (",l,m,r\nu,NaN,2,3\nd,3,4,5", 2, "`NaN` is not a number"),
        ('l,r\n"3, 1","0, 0"\n"1, 1","2, 2"', 1, "neither a payoff matrix nor"),
        (",l,r\n,1,2\nd,3,4", 2, "no action"),
        (",l,r\nu,1,2\nd,3,1/0", 3, "`1/0` is not a number"),
        (",l,r\nu,1,2\nd,3,01-Mar", 3, "looks like a date"),
        (",l,r\nu,1,2\nu,3,4", 3, "second time"),
        (",l,r\nu,1,2\n,3,4", 3, "no action"),
        (",l,r\nu,1,2\nTotal,1,2", 3, "summary"),
        (",l,r\nu,1,2\nFrom the book", 3, "no payoffs"),
    ],
)
def test_an_error_names_the_line_and_the_cause(text, line, words):
    with pytest.raises(gdl.GdlError) as caught:
        read(text)
    [error] = caught.value.diagnostics
    assert words in error.message and error.span.line == line and error.fix


def test_a_matrix_has_no_parameters_and_keeps_to_the_limit():
    with pytest.raises(gdl.GdlError, match="is a payoff matrix"):
        read(CLEAN, discount=0.9)
    with pytest.raises(gdl.GdlError, match="more than 6 nodes"):
        read_model(Source("m.csv", CLEAN), {}, max_size=6)


@given(st.text(',;\t\n"() /-0123ab#', max_size=40))
def test_any_text_gives_a_game_or_a_diagnostic(text):
    try:
        game = read(",a,b\n" + text)
    except gdl.GdlError as error:
        assert error.diagnostics[0].fix
    else:
        assert np.array_equal(game.exact().rounded().payoffs, game.payoffs)


@given(st.lists(st.integers(1, 3), min_size=1, max_size=4), st.integers(0, 99))
def test_arrays_of_any_number_of_players_come_back(shape, seed):
    arrays = np.random.default_rng(seed).normal(size=(len(shape), *shape))
    game = gdl.GameTree.from_arrays(*arrays)
    profile = tuple(seed % size for size in shape)
    assert game.payoff(*profile) == [array[profile] for array in arrays]
    assert np.array_equal(game.to_arrays(), arrays)


def test_arrays_keep_names_and_exact_numbers():
    names = {"players": ["Ann", "Bob"], "actions": [["u", "d"], ["l", "r"]], "title": "Mine"}
    game = pickle.loads(pickle.dumps(gdl.GameTree.from_arrays(A, B, **names)))
    assert tables(game) == [A, B] and (game.title, game.actions("Bob")) == ("Mine", ["l", "r"])
    assert tables(gdl.GameTree.from_arrays([[2**60 + 1]], [[0.1]])) == [[[2**60 + 1]], [[Fraction(1, 10)]]]
    assert tables(gdl.GameTree.from_arrays(np.array([[1, 2]], np.uint8))) == [[[1, 2]], [[-1, -2]]]


def test_a_data_frame_names_the_actions():
    frame = pytest.importorskip("pandas").DataFrame([[1, 2]], ["u"], ["l", "r"])
    assert gdl.GameTree.from_arrays(frame, 2 * frame).payoff("u", "r") == [2, 4]
    with pytest.raises(gdl.GdlError, match="different labels"):
        gdl.GameTree.from_arrays(frame, frame[["r", "l"]])


def test_a_tree_gives_its_normal_form():
    game = gdl.loads("game\nplayers E, M\nstart E { out -> (0, 2); enter -> M { fight -> (-1, -1); share -> (1, 1) } }")
    assert tables(game) == [[[0, 0], [-1, 1]], [[2, 2], [-1, 1]]]


@pytest.mark.parametrize(
    ("arrays", "names", "words"),
    [
        ([], {}, "0 arrays"),
        ([A, [[1, 2, 3]]], {}, r"\(2, 2\) and \(1, 3\)"),
        ([A, B, B], {}, "3 arrays"),
        ([[[1, 2], [3]]], {}, "array 1 is not"),
        ([A, [[1, np.nan], [1, 1]]], {}, "array 2 is not"),
        ([[["1", "2"]]], {}, "array 1 is not"),
        ([A], {"players": "AB"}, "2 names"),
        ([A], {"actions": ["u", "d"]}, "Row's actions"),
        ([A], {"actions": [[1, 1.0], [1, 2]]}, "more than once"),
    ],
)
def test_bad_arrays_are_refused(arrays, names, words):
    with pytest.raises(gdl.GdlError, match=words):
        gdl.GameTree.from_arrays(*arrays, **names)
