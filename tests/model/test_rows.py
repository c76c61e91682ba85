import pickle
from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl import Mdp

ROWS = [
    [0, 0, "X", 0.3, 5],
    [0, 1, "X", 0.7, -10],
    [0, 0, "Y", 1, 5],
    [1, 0, "Y", 1, 5],
    [1, 2, "X", 0.8, 100],
    [1, 1, "X", 0.2, -10],
]


def test_rows_come_back():
    mdp = Mdp.from_rows(ROWS, discount=0.8, terminal=[2])
    assert mdp.to_rows() == ROWS
    assert (mdp.states, mdp.actions(1), mdp.discount) == (["0", "1", "2"], ["Y", "X"], 0.8)
    assert mdp.transitions(1, "X") == {"2": 0.8, "1": 0.2}
    assert (mdp.reward(1, "X", 2), mdp.reward(2, "X")) == (100, 0)


def test_rows_may_be_an_array_or_a_data_frame():
    import polars as pl

    numeric = [[s, t, "XY".index(a), p, r] for s, t, a, p, r in ROWS]
    assert Mdp.from_rows(np.array(numeric), 0.8, terminal=2).to_rows() == numeric
    frame = pl.DataFrame(ROWS, ["State", "next_state", "a", "p", "reward"], orient="row").select(
        "reward", pl.exclude("reward")
    )
    assert Mdp.from_rows(frame, 0.8, terminal=[2]).to_rows() == ROWS


def test_fractions_are_kept_for_the_exact_model():
    third = Fraction(1, 3)
    mdp = Mdp.from_rows([["u", "u", "go", third, third], ["u", "u", "go", 1 - third, 0]], Fraction(2, 3))
    exact = pickle.loads(pickle.dumps(mdp)).exact()
    assert (exact.discount, exact.reward("u", "go")) == (Fraction(2, 3), Fraction(1, 9))


def test_float_thirds_are_exact_thirds():
    mdp = Mdp.from_rows([["u", "u", "go", 1 / 3, reward] for reward in range(3)], 0.5)
    assert mdp.exact().outcome_probability.tolist() == [Fraction(1, 3)] * 3


@st.composite
def shuffled_rows(draw):
    states, rows = draw(st.integers(1, 4)), []
    outcomes = st.lists(st.tuples(st.integers(0, states), st.integers(0, 3), st.integers(-1, 1)), max_size=5)
    for state in range(states):
        for action in draw(st.lists(st.sampled_from("abc"), min_size=1, unique=True)):
            drawn = [(states, 1, 0), *draw(outcomes)]
            total = sum(weight for _, weight, _ in drawn)
            rows += [[state, target, action, Fraction(weight, total), reward] for target, weight, reward in drawn]
    return states, draw(st.permutations(rows))


@given(shuffled_rows(), st.booleans())
def test_rows_are_grouped_and_merged_as_a_dict_would(case, as_floats):
    end, rows = case
    expected = defaultdict(lambda: defaultdict(lambda: defaultdict(Fraction)))
    for state, target, action, p, reward in rows:
        expected[state][action][target, reward] += p
    flat = [
        [state, target, action, p, reward]
        for state, actions in expected.items()
        for action, outcomes in actions.items()
        for (target, reward), p in outcomes.items()
        if p
    ]
    with pytest.MonkeyPatch.context() as patch:
        if as_floats:
            patch.setattr("gdl.io.records.FEW_ROWS", 0)
        mdp = Mdp.from_rows(rows, 0.5, terminal=[end])
    assert mdp.exact().to_rows() == flat
    assert mdp.outcome_probability == pytest.approx([float(row[3]) for row in flat], rel=1e-15 if as_floats else 0)


@pytest.mark.parametrize("states", [1, 1000])
def test_the_lottery_rule_is_the_same_for_few_rows_and_many(states):
    def thirds(p):
        return Mdp.from_rows([[s, s, "go", p, reward] for s in range(states) for reward in range(3)], 0.5)

    with pytest.warns(gdl.GdlWarning, match="sum to 0.99999, not 1") as caught:
        assert thirds(0.33333).outcome_probability == pytest.approx(1 / 3, rel=1e-15)
    assert len(caught) == 1
    with pytest.raises(gdl.GdlError, match=r"`go` at `0` sum to 0\.9999, not 1"):
        thirds(0.3333)


@pytest.mark.parametrize(
    ("rows", "settings", "words"),
    [
        ([["high", "low", "go", 1, 0], ["low", "hihg", "go", 1, 0]], {}, "did you mean `high`"),
        ([["a", "b", "go", 1, 0], ["b", "a", "go", 1, 0]], {"terminal": ["b"]}, "`b` is terminal.*leads to `a`"),
        ([["a", "a", "go", 1, 2]], {"terminal": "a"}, "pays a reward"),
        ([["a", "a", "go", 1.5, 0], ["a", "a", "go", -0.5, 1]], {}, "negative"),
        ([["a", "a", "go", 1, float("nan")]], {}, "reward in row 0 is nan"),
        ([["a", "a", "go", "all", 0]], {}, "probability in row 0"),
        ([["a", "a", "go", 1]], {}, "row 0 is"),
        ([[None, "a", "go", 1, 0]], {}, "None or NaN"),
        ([], {}, "no rows"),
        ([["a", "a", "go", 1, 0]], {"discount": 1.1}, "from 0 to 1"),
        ([["a", "a", "go", 1, 0]], {"discount": None}, "no discount"),
        ([["a", "a", "go", 1, 0]], {"horizon": 2.5}, "whole number"),
        ([["a", "a", "go", 1, 0]], {"start": "b"}, "no state `b`"),
        ([["a", "a", "go", 1, 0]], {"start": {"a": 0.5}}, "sum to 0.5"),
    ],
)
def test_bad_rows_are_named(rows, settings, words):
    with pytest.raises(gdl.GdlError, match=words):
        Mdp.from_rows(rows, **{"discount": 0.9} | settings)


def test_a_terminal_state_may_loop_at_no_reward():
    mdp = Mdp.from_rows([["a", "z", "go", 1, 1], ["z", "z", "go", 1, 0]], horizon=3, terminal=["z"])
    assert (mdp.is_terminal.tolist(), mdp.discount, mdp.horizon) == ([False, True], 1, 3)


def test_a_terminal_state_in_no_row_is_a_warning():
    with pytest.warns(gdl.GdlWarning, match="did you mean `done`"):
        Mdp.from_rows([["done", "done", "go", 1, 0]], 0.9, terminal=["dome"])
