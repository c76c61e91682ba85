"""Criteria that learners declare, and results as costs."""

import csv
import warnings
from fractions import Fraction

import attrs
import numpy as np
import polars as pl
import pytest

import gdl

# Walking costs 3 and arrives half the time, so 6 in all.
COSTS = [["a", "z", "bus", 1, 7], ["a", "a", "walk", 0.5, 3], ["a", "z", "walk", 0.5, 3]]
TABLE = "state,action,next,prob,cost\na,bus,z,1,7\na,walk,a,1/2,3\na,walk,z,1/2,3\n"
LOOP = [["a", "b", "on", 1, 1], ["b", "a", "on", 1, 2]]


@pytest.fixture
def trip():
    return gdl.Mdp.from_rows(COSTS, discount=1, terminal="z", minimize=True)


@attrs.frozen
class Myopic(gdl.Learner):
    """An outsider's learner that has never heard of costs."""

    accepts = gdl.Mdp

    def run(self, model, context):
        rewards = gdl.analysis.expected_rewards(model)
        best = rewards.max()
        return gdl.Result(
            q_values=gdl.ByChoice(model, rewards),
            start_value=[best],
            groups=[gdl.Group(share=1, start_value=[best], metrics={"paid": {"mean": best, "se": 1}})],
            metrics={"paid": {"mean": best, "se": 1}},
            curves={"paid": {"episodes": [1, 2], "mean": [best, 0.0], "se": [1, 1]}},
            each_run={"paid": np.array([best])},
            extra={"log": [{"paid": best, "steps": 4}]},
        )


@attrs.frozen
class Declaring(Myopic):
    amounts = ("paid",)


def test_results_are_costs_and_the_best_action_is_the_cheapest(trip):
    result = gdl.run(trip, "bellman", exact=True)
    assert (result.start_value, dict(result.values)) == ([6], {"a": 6, "z": 0})
    assert result.q_values["a"] == {"bus": 7, "walk": 6}
    assert result.optimal_actions["a"] == ["walk"]
    assert result.to_dict()["costs"] == ["q_values", "start_value", "values"]
    assert "start cost: 6" in repr(result)
    assert "value" not in repr(result)
    assert trip.branch_reward.tolist() == [-7, -3, -3]


def test_the_cheapest_of_many_actions_are_printed():
    mdp = gdl.Mdp.from_rows([["a", "z", f"x{n}", 1, 9 - n] for n in range(8)], 1, terminal="z", minimize=True)
    assert "x4 5, x5 4, x6 3, x7 2, …" in repr(gdl.run(mdp, "bellman"))


def test_stages_and_terminal_values_are_costs():
    mdp = gdl.Mdp.from_rows([[0, 1, "go", 1, 2], [1, 2, "go", 1, 3]], horizon=2, terminal={2: 10}, minimize=True)
    result = gdl.run(mdp, "bellman")
    assert (result.start_value, result.values_by_stage[1]["1"]) == ([15], 13)
    assert result.policy_by_stage[1]["1"] == {"go": 1}


def test_compared_policies_are_costs_and_gaps_are_not_negative(trip):
    result = gdl.run(trip, "bellman", policy=[{"a": "bus"}, "optimal"], exact=True)
    assert [each["start_value"] for each in result.policies.values()] == [[7], [6]]
    assert result.gap == 1
    assert result.tables[0].header[1] == "start cost"
    assert [list(row[1:]) for row in result.tables[0].rows] == [[7, 1], [6, 0]]
    assert "optimal is better than policy 1." in result.notes


def test_samples_are_costs(trip):
    result = gdl.run(trip, "rollout", policy={"a": "bus"}, episodes=3, seed=1)
    assert result.metrics["return"]["mean"] == 7
    assert result.metrics["length"]["mean"] == 1
    assert list(result.returns) == list(result.each_run["return"]) == [7, 7, 7]
    assert "episode 1: cost 7" in repr(result)
    assert "return" not in repr(result)


def test_a_learner_of_episodes_needs_no_change(trip):
    result = gdl.run(trip, "q-learning", episodes=3000, runs=2, seed=1)
    assert result.start_value == [pytest.approx(6)]
    assert result.action_values["a"] == pytest.approx({"bus": 7, "walk": 6}, abs=0.7)


def test_declared_keys_are_turned_wherever_they_lie(trip):
    result = gdl.run(trip, Declaring)
    assert result.metrics == result.groups[0].metrics == {"paid": {"mean": 3, "se": 1}}
    assert result.curves == {"paid": {"episodes": [1, 2], "mean": [3, 0], "se": [1, 1]}}
    assert (result.log, list(result.each_run["paid"])) == ([{"paid": 3, "steps": 4}], [3])
    assert not result.notes


def test_undeclared_keys_are_said_to_be_rewards(trip):
    result = gdl.run(trip, Myopic)
    assert (result.start_value, result.groups[0].start_value) == ([3], [3])
    assert result.metrics["paid"]["mean"] == -3
    assert "`log`, `paid`" in result.notes[0]


def test_files_sweeps_and_plots_say_cost(trip, tmp_path):
    result = gdl.run(trip, "bellman")
    result.save(tmp_path / "out.csv")
    first = next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert (float(first["cost"]), float(first["q_cost"])) == (6, 7)
    assert "costs (bellman)" in [axes.get_title() or axes.get_title("left") for axes in gdl.plot(result).axes]
    assert gdl.sweep(trip, "bellman", jobs=1).table["start_cost"].to_list() == [6]


@pytest.mark.parametrize(
    ("settings", "criterion"), [({"average": True}, "average"), ({"horizon": 2, "terminal": {"z": 1}}, "final")]
)
def test_a_criterion_must_be_declared(settings, criterion):
    mdp = gdl.Mdp.from_rows([*LOOP, ["b", "z", "off", 1, 0]], **{"terminal": "z", **settings})
    with pytest.raises(gdl.GdlError, match="not made for"):
        gdl.run(mdp, Myopic)
    assert gdl.run(mdp, type("Knowing", (Myopic,), {"criteria": (criterion,)})).start_value == [2]


@pytest.mark.parametrize("slip", [{"criteria": "average"}, {"criteria": ("mean",)}, {"amounts": "paid"}])
def test_slips_in_declarations_are_named(trip, slip):
    with pytest.raises(gdl.GdlError, match="must be a tuple"):
        gdl.run(trip, type("Slipping", (Myopic,), slip))


def test_a_csv_file_with_costs_is_minimised(tmp_path):
    (path := tmp_path / "trip.csv").write_text(TABLE)
    assert gdl.run(gdl.load(path, discount=1, terminal="z"), "bellman").start_value == [6]
    assert gdl.run(gdl.load(path, discount=1, terminal="z", minimize=False), "bellman").start_value == [-6]
    assert gdl.load(path, average=True, terminal="z").exact().objective.criterion == "average"
    path.write_text(TABLE.replace("cost", "reward"))
    with pytest.raises(gdl.GdlError, match="never minimised"):
        gdl.load(path, discount=1, terminal="z", minimize=True)


def test_beside_rewards_a_cost_column_is_not_read(tmp_path):
    (path := tmp_path / "both.csv").write_text("state,action,next,prob,cost,reward\na,go,a,1,5,2\n")
    with pytest.warns(gdl.GdlWarning, match="`cost` is not read"):
        mdp = gdl.load(path, discount=0.5)
    assert (mdp.reward("a", "go"), mdp.objective.minimize) == (2, False)


def test_constructors_take_costs():
    frame = pl.DataFrame(COSTS, ["state", "next", "action", "prob", "cost"], orient="row")
    assert gdl.run(gdl.Mdp.from_rows(frame, 1, terminal="z"), "bellman").start_value == [6]
    with pytest.raises(gdl.GdlError, match="does not agree"):
        gdl.Mdp.from_rows(frame.rename({"cost": "reward"}), 1, terminal="z", minimize=True)
    arrays = gdl.Mdp.from_quantecon([[4, np.inf, 3]], [[[1], [1], [1]]], 0.5, minimize=True)
    assert gdl.run(arrays, "bellman").q_values["0"] == {"0": 7, "2": 6}
    paying = gdl.Mdp.from_gymnasium({0: {0: [(1, 0, -2, False)]}}, 0.5, minimize=True)
    assert gdl.run(paying, "bellman").start_value == [4]


@pytest.mark.parametrize(
    "settings",
    [{"discount": 0.9}, {"horizon": 3}, {"terminal": {"b": 1}}, {"minimize": "yes"}],
)
def test_settings_that_do_not_go_with_an_average(settings):
    with pytest.raises(gdl.GdlError, match="I006"):
        gdl.Mdp.from_rows(LOOP[:1], average=True, **{"terminal": "b", **settings})


def test_no_export_drops_the_objective_in_silence(tmp_path):
    mdp = gdl.Mdp.from_rows(LOOP, average=True, minimize=True)
    assert repr(mdp).endswith("long-run average, costs minimised")
    assert (mdp.facts()["criterion"], mdp.facts()["discount"]) == ("average", None)
    assert next(mdp.details([0]))["outcomes"][0]["cost"] == 1
    with pytest.warns(gdl.GdlWarning, match="--set average=true"):
        gdl.save(mdp, tmp_path / "loop.csv")
    again = gdl.load(tmp_path / "loop.csv", average=True)
    assert (again.objective.minimize, again.exact().reward("b", "on")) == (True, Fraction(-2))
    with pytest.raises(gdl.GdlError, match="no long-run average"):
        mdp.to_quantecon()
    with warnings.catch_warnings(record=True, action="always") as caught:
        _, rewards = mdp.to_mdptoolbox()
        mdp.to_rows()
    assert rewards.tolist() == [[-1], [-2]]
    assert ["cost is negated" in str(each.message) for each in caught] == [True, True]


def test_a_refusal_names_the_learners_that_take_the_criterion():
    loop = gdl.Mdp.from_rows(LOOP, average=True)
    with pytest.raises(gdl.GdlError, match="choose one that is: bellman, differential-sarsa") as refusal:
        gdl.run(loop, "q-learning")
    assert "criteria" not in str(refusal.value)
    with pytest.raises(gdl.GdlError, match="in its `criteria`"):
        gdl.run(loop, Myopic)


def test_q_learning_gives_every_amount_as_a_cost(trip):
    result = gdl.run(trip, "q-learning", episodes=200, runs=2, seed=1, debug=True)
    assert (result.each_run["value"] > 0).all() and (result.action_values.array > 0).all()
    assert "amounts" not in repr(result)


@pytest.mark.parametrize("learner", ["q-learning", "double-q"])
def test_a_first_value_is_a_cost_too(trip, learner):
    result = gdl.run(trip, learner, initial_value=50, step=1e-9, episodes=1, runs=1, seed=1, debug=True)
    assert result.action_values["a"] == pytest.approx({"bus": 50, "walk": 50})


def test_a_sweep_names_an_average_cost_as_a_run_does(tmp_path):
    (path := tmp_path / "rent.game").write_text("mdp\nparam c = 1\naverage\nminimize\nstart s\nstate s = cost c then s")
    done = gdl.sweep(path, "bellman", params={"c": [2, 3]}, jobs=1)
    assert done.table["start_average_cost"].to_list() == pytest.approx([2, 3])
