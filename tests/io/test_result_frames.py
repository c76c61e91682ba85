"""Results as data frames and Parquet files. The numbers are worked by hand."""

import sys
from unittest import mock

import polars as pl
import pytest

import gdl

# Selling pays 100 p, and waiting pays 2 and ends. At p = 1/50 they tie.
SALE = """mdp
discount 1
start uniform { for p in [0.5, 0.01, 0.02] { p -> offer(p) } }
state offer(p) = choose { sell -> (100 * p); wait -> (2) }
"""
# Two days, at a cost of 1 a unit held and 3 for a day without stock.
STOCK = """mdp
minimize
horizon 2
start stock(0)
state stock(n) = choose { for k in 0..1 { k -> cost (if n + k == 0 then 3 else n + k) then stock(min(n + k, 1)) } }
"""


@pytest.fixture
def sale():
    return gdl.run(gdl.loads(SALE), "bellman", exact=True)


def test_an_mdp_has_a_sorted_row_for_each_state_with_numbers_and_ties(sale):
    assert sale.to_polars().to_dict(as_series=False) == {
        "state": ["offer(1/100)", "offer(1/50)", "offer(1/2)", "end"],
        "p": [0.01, 0.02, 0.5, None],
        "action": ["wait", "sell", "sell", None],
        "value": [2, 2, 50, 0],
        "tied_with": [None, "wait", None, None],
    }


def test_pandas_gets_the_same_without_pyarrow(sale, monkeypatch):
    pytest.importorskip("pandas")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert sale.to_pandas().set_index("p").loc[0.5, "value"] == 50
    assert sale.q_values.to_pandas()["q_value"].tolist() == [1, 2, 2, 2, 50, 2]


def test_a_view_converts_as_its_key_does(sale):
    for key, column in [("policy", "policy"), ("values", "value"), ("optimal_actions", "optimal")]:
        frame = getattr(sale, key).to_polars()
        assert frame.equals(sale.to_polars(key)) and frame.columns[-1] == column


def test_an_unknown_table_gets_a_near_match(sale):
    with pytest.raises(gdl.UsageError, match="did you mean `values`"):
        sale.to_polars("value")


def test_stages_costs_and_actions_that_are_numbers():
    result = gdl.run(gdl.loads(STOCK), "bellman")
    rows = result.to_polars().select("stage", "n", "action", "cost").rows()
    assert rows == [(0, 0, 1, 2), (1, 0, 1, 1), (1, 1, 0, 1)]
    assert result.values.to_polars().columns == ["state", "n", "cost"]


def test_an_action_with_a_number_has_an_amount():
    mdp = gdl.loads("mdp\ndiscount 1\nstart s\nstate s = choose { bid(0.25) -> (1); quit -> (0) }")
    assert gdl.run(mdp, "bellman").to_polars("policy")["action", "amount"].rows() == [
        ("bid(1/4)", 0.25),
        ("quit", None),
    ]


@pytest.mark.parametrize("names, wanted", [([10, 9, 2], [2, 9, 10]), (["s10", "s9", "low"], ["s9", "s10", "low"])])
def test_a_tables_states_are_sorted_by_their_numbers(names, wanted):
    mdp = gdl.Mdp.from_rows([[name, name, "go", 1, 0] for name in names], discount=0.5)
    assert gdl.run(mdp, "bellman").to_polars()["state"].to_list() == wanted


def test_a_large_model_is_sorted_and_named_without_making_names_in_python(monkeypatch):
    rule = "state at(x, y) = if x == 300 or y == 300 then end else choose { a -> at(x + 1, y); b -> at(x, y + 1) }"
    mdp = gdl.loads(f"mdp\ndiscount 1\nstart at(0, 0)\n{rule}")
    monkeypatch.setattr(type(mdp.states), "tolist", None)
    frame = gdl.ByPoint(mdp, range(len(mdp.states))).to_polars()
    assert frame["state", "x", "y"].rows() == [(f"at({x}, {y})", x, y) for x in range(301) for y in range(301)][:-1]
    assert all(mdp.states[number] == name for name, number in frame["state", "value"][::997].rows())


def test_a_game_has_a_row_for_each_action_and_its_beliefs(examples):
    result = gdl.run(gdl.load(examples / "kuhn.game"), "equilibrium")
    where = {"infoset": "Two after card(2), bet"}
    assert result.to_polars().filter(**where)["policy"].to_list() == pytest.approx([2 / 3, 1 / 3])
    assert result.to_polars("best").filter(**where)["action", "probability"].row(0) == ("fold", pytest.approx(2 / 3))
    assert result.beliefs.to_polars().filter(**where)["belief"].to_list() == pytest.approx([1 / 4, 3 / 4])


def test_a_stochastic_game_has_values_for_each_player(examples):
    result = gdl.run(gdl.load(examples / "big_match.game"), "equilibrium")
    assert result.to_polars("values").row(0) == ("open", pytest.approx(5), pytest.approx(-5))
    assert result.to_polars("best").filter(player="Column")["action", "tied_with"].row(0) in [
        ("heads", "tails"),
        ("tails", "heads"),
    ]


def test_curves_are_long_with_a_label_for_each_line():
    curves = {
        "error": {"episodes": [1, 10], "mean": [4, 2], "se": [1, None]},
        "share": {"episodes": [1], "mean": [[0.25, 0.75]], "labels": ["a", "b"]},
    }
    assert gdl.Result(curves=curves).to_polars("curves")["curve", "label", "episodes", "mean", "se"].rows() == [
        ("error", None, 1, 4, 1),
        ("error", None, 10, 2, None),
        ("share", "a", 1, 0.25, None),
        ("share", "b", 1, 0.75, None),
    ]


def test_parquet_holds_every_action(sale, tmp_path):
    sale.save(tmp_path / "sale.parquet")
    frame = pl.read_parquet(tmp_path / "sale.parquet").filter(p=0.5)
    assert frame["learner", "action", "q_value"].rows() == [("bellman", "sell", 50), ("bellman", "wait", 2)]


def test_a_failed_write_keeps_the_old_file(sale, tmp_path):
    (path := tmp_path / "sale.parquet").write_text("old")
    with mock.patch.object(pl.DataFrame, "write_parquet", side_effect=OSError), pytest.raises(gdl.GdlError):
        sale.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_large_text_file_brings_the_offer_of_parquet(sale, tmp_path):
    with mock.patch("gdl.io.results.saving.MOST_BYTES", 10), pytest.warns(gdl.GdlWarning, match="sale.parquet"):
        sale.save(tmp_path / "sale.csv")


@pytest.mark.parametrize("exact", [False, True])
def test_ties_at_later_stages_are_shown(exact):
    """A job costs 1 on any day, and 5 if it is left undone. So waiting ties with doing it, but on the last day."""
    rules = "state due = choose { do -> cost 1 then done; wait -> due }\nstate done = choose { rest -> done }"
    mdp = gdl.loads(f"mdp\nminimize\nhorizon 3\nstart due\n{rules}\nfinal {{ due -> (5); done -> (0) }}")
    frame = gdl.run(mdp, "bellman", exact=exact).to_polars().filter(state="due")
    assert frame["stage", "action", "tied_with"].rows() == [(0, "do", "wait"), (1, "do", "wait"), (2, "do", None)]


@pytest.mark.parametrize("exact", [False, True])
def test_every_stage_has_action_values_and_optimal_actions(exact, tmp_path):
    result = gdl.run(gdl.loads(STOCK), "bellman", exact=exact)
    result.save(tmp_path / "plan.csv")
    for frame in (result.to_polars("all"), pl.read_csv(tmp_path / "plan.csv")):
        assert frame["stage", "n", "action", "q_cost", "optimal"].rows() == [
            (0, 0, 0, 4, False),
            (0, 0, 1, 2, True),
            (1, 0, 0, 3, False),
            (1, 0, 1, 1, True),
            (1, 1, 0, 1, True),
            (1, 1, 1, 2, False),
        ]


def test_later_action_values_are_those_of_the_policy_that_is_valued():
    mdp = gdl.loads(STOCK.replace("horizon 2", "horizon 3") + "policy never { _ -> 0 }")
    frame = gdl.run(mdp, "bellman", policy="never").to_polars("q_values")
    assert frame.filter(stage=1)["q_cost"].to_list() == [3 + 3, 1 + 1, 1 + 1, 2 + 1]


@pytest.mark.parametrize(("names", "column"), [([2, -1, -10], [-10, -1, 2]), (["02", "01", "7"], ["01", "02", "7"])])
def test_states_are_numbers_only_if_that_loses_nothing(names, column):
    mdp = gdl.Mdp.from_rows([[name, name, "stay", 1, 0] for name in names], discount=0.5)
    assert gdl.run(mdp, "bellman").to_polars()["state"].to_list() == column


def test_a_list_of_numbers_has_a_column_for_each_item():
    rule = "state shelf(ages) = if ages[0] == 2 then (1) else shelf([ages[0] + 1, ages[1] / 2])"
    frame = gdl.run(gdl.loads(f"mdp\ndiscount 0.5\nstart shelf([1, 1])\n{rule}"), "bellman").to_polars()
    assert frame["ages", "ages_0", "ages_1"].rows() == [("[1, 1]", 1, 1), ("[2, 1/2]", 2, 0.5), (None, None, None)]
    assert frame["ages_0"].dtype == pl.Int64


def test_a_column_of_actions_can_be_edited_and_valued(sale):
    pytest.importorskip("pandas")
    actions = sale.to_pandas().set_index("state")["action"]
    actions["offer(1/2)"] = "wait"
    assert gdl.run(sale.model, "bellman", policy=actions, exact=True).start_value == [2]
    with pytest.raises(gdl.GdlError, match="a function is not a policy"):
        gdl.run(sale.model, "bellman", policy=lambda p: "sell")


def test_only_a_report_that_lacks_the_stages_points_to_them():
    result = gdl.run(gdl.loads(STOCK), "bellman")
    assert repr(result).count("--all") == 1
    assert "--all" not in result.to_string() + gdl.to_latex(result)
