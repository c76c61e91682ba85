"""Values of terminal states, final values, and discounts near 1."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import gdl
from gdl import Mdp

ROWS = [[0, 1, "go", 1, 0], [0, 2, "quit", 1, 1]]
R = np.array([[0, 1], [-np.inf, -np.inf], [-np.inf, -np.inf]])
Q = np.array([[[0, 1, 0], [0, 0, 1]], [[0, 1, 0]] * 2, [[0, 0, 1]] * 2])
TABLE = {0: {0: [(1, 1, 0, True)], 1: [(1, 2, 1, True)]}}


def from_csv(discount, folder, **settings):
    (folder / "t.csv").write_text("s,next,a,p,r\n0,1,go,1,0\n0,2,quit,1,1\n")
    return gdl.load(folder / "t.csv", discount=discount, **settings)


@pytest.fixture(params=["rows", "arrays", "gymnasium", "csv"])
def make(request, tmp_path):
    return {
        "rows": lambda discount, **settings: Mdp.from_rows(ROWS, discount, **settings),
        "arrays": lambda discount, **settings: Mdp.from_quantecon(R, Q, discount, **settings),
        "gymnasium": lambda discount, **settings: Mdp.from_gymnasium(TABLE, discount, **settings),
        "csv": lambda discount, **settings: from_csv(discount, tmp_path, **settings),
    }[request.param]


@pytest.mark.parametrize("horizon", [{}, {"horizon": 1}, {"horizon": 2}, {"horizon": 5}])
def test_a_terminal_state_has_its_value(make, horizon):
    mdp = pickle.loads(pickle.dumps(make(0.9, terminal={1: Fraction(10, 3), 2: 0}, **horizon)))
    assert gdl.run(mdp, "bellman").start_value == pytest.approx([3])
    assert gdl.run(mdp, "bellman", exact=True).start_value == [3]
    assert [mdp.place(state) for state in range(4)][3] is None


@pytest.mark.parametrize(("learner", "horizon"), [("rollout", 1), ("rollout", 2), ("q-learning", None)])
def test_learners_that_sample_earn_the_value(learner, horizon):
    mdp = Mdp.from_rows(ROWS[:1], 0.9, terminal={1: 10}, horizon=horizon)
    assert gdl.run(mdp, learner, episodes=20, seed=1).start_value == pytest.approx([9])


@pytest.mark.parametrize("value", [-np.inf, np.nan, "high", 10**400])
def test_a_value_must_be_a_finite_number(value):
    with pytest.raises(gdl.GdlError, match="the value of `1`"):
        Mdp.from_rows(ROWS, 0.9, terminal={1: value, 2: 0})


def test_the_added_state_takes_no_name_that_is_in_use():
    mdp = Mdp.from_rows([["end", "won", "next", 1, 0]], 0.5, terminal={"won": 4})
    assert mdp.to_rows() == [["end", "won", "next", 1, 0], ["won", "end_", "next", 1, 4]]


def test_the_advice_for_a_state_of_ruin_keeps_it_ruin():
    rewards, transitions = [[-1, 0], [-np.inf, -np.inf]], [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
    with pytest.raises(gdl.GdlError, match=r"terminal=\{1: VALUE\}.*loss"):
        Mdp.from_quantecon(rewards, transitions, 0.9)
    result = gdl.run(Mdp.from_quantecon(rewards, transitions, 0.9, terminal={1: -1000}), "bellman")
    assert (result.values[0], result.optimal_actions[0]) == (pytest.approx(-10), ["0"])


def test_a_file_keeps_the_values_of_terminal_states(tmp_path):
    gdl.save(Mdp.from_rows(ROWS, 0.9, terminal={1: 10, 2: 0}), tmp_path / "m.game")
    assert gdl.run(gdl.load(tmp_path / "m.game"), "bellman").start_value == pytest.approx([9])


@pytest.fixture
def finite():
    return Mdp.from_rows(ROWS, 0.9, terminal={1: 10, 2: 0}, horizon=1)


def test_a_game_file_keeps_final_values(finite, tmp_path):
    gdl.save(finite, tmp_path / "m.game")
    assert gdl.run(gdl.load(tmp_path / "m.game"), "bellman").start_value == pytest.approx([9])


def test_a_game_file_keeps_the_final_costs_of_states_first_reached_at_the_horizon(tmp_path):
    wear = """mdp
    minimize; discount 1/2; horizon 2; start age(0)
    state age(n) = choose { keep -> cost 1 then age(n + 1); renew -> cost 3 then age(0) }
    final { age(n) -> (8 * n - 4) }
    policy never { _ -> keep }
    """
    gdl.save(gdl.loads(wear), tmp_path / "m.game")
    copy = gdl.load(tmp_path / "m.game")
    assert gdl.run(copy, "bellman", exact=True).start_value == [1 + 3 / 2 - 4 / 4]
    assert gdl.run(copy, "bellman", exact=True, policy="never").start_value == [1 + 1 / 2 + 12 / 4]


def test_a_csv_table_refuses_final_values(finite, tmp_path):
    with pytest.raises(gdl.GdlError, match="worth at the horizon"):
        gdl.save(finite, tmp_path / "m.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("export", [Mdp.to_quantecon, Mdp.to_mdptoolbox])
def test_arrays_keep_final_values_or_refuse(finite, export):
    with pytest.raises(gdl.GdlError, match="final_values=True"):
        export(finite)
    with pytest.warns(gdl.GdlWarning, match="horizon"):
        assert export(finite, final_values=True)[-1].tolist() == [0, 10, 0, 0]


def test_an_environment_pays_the_final_value(finite):
    env = gdl.to_gymnasium(finite)
    env.reset(seed=1)
    assert env.step(0)[:4] == (1, 9, False, True)


def test_a_discount_below_one_stays_below_one(make):
    discount = 1 - Fraction(1, 10**17)
    mdp = make(discount, terminal=[1, 2])
    assert mdp.discount < 1 and mdp.exact().rounded().discount < 1 and mdp.to_quantecon()[2] < 1
    assert mdp.exact().discount == discount
    assert "discount just below 1" in repr(mdp)


def test_a_data_frame_names_the_column_that_was_left_out():
    import polars as pl

    frame = pl.DataFrame({"s": [0, 0], "a": [0, 0], "next": [0, 0], "sample": [0, 1], "p": [1, 1], "r": [1, 3]})
    with pytest.raises(gdl.GdlError, match="`sample` is not read"):
        Mdp.from_rows(frame, 0.5)


def test_a_pandas_series_is_read_by_its_index(make):
    import pandas as pd

    mdp = make(0.5, terminal=pd.Series({1: 10, 2: 0}), start=pd.Series({0: 0.5, 2: 0.5}))
    assert gdl.run(mdp, "bellman").start_value == pytest.approx([0.5 * 0.5 * 10])


def test_a_list_is_no_start():
    with pytest.raises(gdl.GdlError, match="there is no state"):
        Mdp.from_rows(ROWS, 0.9, terminal=[1, 2], start=[0.5, 0.5, 0])
