import subprocess
import sys
import xml.etree.ElementTree as ET

import numpy as np
import pytest

import gdl
from gdl.cli import main

GRID = """mdp
discount 1
start cell(2, -1)
state cell(x, y) = if x == 4 then end else choose {
  right -> reward 1 then cell(x + 1, y)
  up -> cell(x, min(y + 1, 0))
  quit -> away
}
state away = choose { rest -> end }
"""


def curve(name, mean, se=None, **more):
    points = {"episodes": [1, 100, 10_000], "mean": mean} | ({"se": se} if se else {})
    return gdl.Result(learner=name, curves={"score": points}, **more)


def named(axes):
    return f"{axes.get_ylabel()} {axes.get_title()}".strip()


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def test_learners_share_a_log_axis_and_have_bands_of_two_standard_errors():
    [axes] = gdl.plot([curve("a", [1, 2, 3], [0.5, 0.5, 0.25]), curve("b", [0, 0, 1])]).axes
    assert axes.get_xscale() == "log" and legend(axes) == ["a", "b"]
    assert [line.get_ydata().tolist() for line in axes.lines] == [[1, 2, 3], [0, 0, 1]]
    [band] = axes.collections
    assert {y for x, y in band.get_paths()[0].vertices if x == 10_000} == {2.5, 3.5}


def test_results_of_one_learner_are_told_apart_by_their_options():
    results = [curve("a", [1, 2, 3], options={"rate": rate, "same": 1}) for rate in (1, 10)]
    assert legend(gdl.plot(results).axes[0]) == ["a, rate=1", "a, rate=10"]


def test_a_real_learner_has_a_panel_for_each_curve(examples):
    result = gdl.run(gdl.load(examples / "chain_store.game"), "a-cpr", episodes=100, runs=4, seed=1)
    panels = {named(axes): axes for axes in gdl.plot(result).axes}
    assert (
        panels["probability of the subgame-perfect path"].lines[0].get_ydata()[-1]
        == result.metrics["spe_path_probability"]["mean"]
    )
    assert len(result.groups) > 1 and len(panels["action values a-cpr, all groups together"].lines) == 4


def test_names_stay_text(tmp_path):
    names = ["_hidden", r"$\frac$", "<b>&", r"a\$b$"]
    gdl.plot([curve(name, [1, 2, 3]) for name in names], tmp_path / "a.svg")
    assert set(names) <= {node.text for node in ET.parse(tmp_path / "a.svg").iter("{http://www.w3.org/2000/svg}text")}


def test_a_grid_shows_each_value_at_its_place_and_counts_the_other_states():
    values, policy = gdl.plot(gdl.run(gdl.loads(GRID), "bellman")).axes
    assert values.images[0].get_array().tolist() == [[2, 1, 0], [2, 1, 0]]
    assert tuple(values.images[0].get_extent()) == (1.5, 4.5, -1.5, 0.5)
    assert (values.get_xlabel(), values.get_ylabel()) == ("x", "y")
    assert "without 1 other state" in values.get_title() and "terminal" in legend(policy)


def test_infinite_values_have_their_own_colours_and_leave_the_scale_alone(tmp_path):
    mdp = gdl.loads(GRID)
    numbers = np.arange(len(mdp.states), dtype=float)
    numbers[[mdp.point("cell(2, -1)"), mdp.point("cell(4, 0)")]] = np.inf, -np.inf
    [axes] = gdl.plot(gdl.Result(model=mdp, values=gdl.ByPoint(mdp, numbers)), tmp_path / "a.png").axes
    assert legend(axes) == ["∞", "−∞"] and np.isfinite(axes.images[0].get_clim()).all()


def arrows(axes):
    """The directions drawn in each cell."""
    [quiver] = axes.collections
    found = {}
    for x, y, u, v in zip(quiver.X, quiver.Y, quiver.U, quiver.V, strict=True):
        found.setdefault((round(x), round(y)), set()).add((np.sign(u), np.sign(v)))
    return found


def test_arrows_point_the_way_that_actions_lead(examples):
    ways = arrows(gdl.plot(gdl.run(gdl.load(examples / "slippery_grid.game", size=4), "bellman")).axes[1])
    assert ways[2, 3] == {(1, 0)} and ways[3, 2] == {(0, 1)} and (3, 3) not in ways


ROOM = """mdp
discount 0.5
start cell(1, 1)
state cell(x, y) = choose {
  left -> cell(max(x - 1, 0), y)
  right -> cell(min(x + 1, 2), y)
  down -> cell(x, max(y - 1, 0))
  up -> cell(x, min(y + 1, 2))
  wait -> reward -1 then chance { 0.9 -> cell(x, y); 0.1 -> cell(1, 1) }
}
"""


def test_a_tie_has_an_arrow_for_each_action_that_moves():
    policy = gdl.plot(gdl.run(gdl.loads(ROOM), "bellman")).axes[1]
    assert arrows(policy)[1, 1] == {(-1, 0), (1, 0), (0, -1), (0, 1)}
    assert arrows(policy)[0, 0] == {(1, 0), (0, 1)}
    assert legend(policy) == ["a tie"]


def test_an_action_that_stays_put_has_no_arrow():
    text = ROOM.replace("reward -1", "reward (if x == 0 then 1 else -1)")
    ways = arrows(gdl.plot(gdl.run(gdl.loads(text), "bellman")).axes[1])
    assert ways == {(x, y): {(-1, 0)} for x in (1, 2) for y in range(3)}


def test_far_flung_states_do_not_make_a_huge_image():
    text = (
        "mdp\ndiscount 0.5\nstart s(1, 1)\nstate s(a, b) = if a > 10^12 then end else choose { go -> s(3 * a, 2 * b) }"
    )
    assert gdl.plot(gdl.run(gdl.loads(text), "bellman")).axes[0].images[0].get_array().size <= 2001**2


def test_one_argument_gives_values_and_amounts_along_it(examples):
    # With a fair coin, the chance of reaching the goal is capital / goal.
    values, policy = gdl.plot(
        gdl.run(gdl.load(examples / "gambler.game", goal=8, heads=0.5), "bellman", exact=True)
    ).axes
    assert values.lines[0].get_xydata().tolist() == [[c, c / 8] for c in range(1, 8)]
    assert policy.get_ylabel() == "stake"
    assert {tuple(point) for line in policy.lines for point in line.get_xydata()} == {
        (c, stake) for c in range(1, 8) for stake in range(1, min(c, 8 - c) + 1)
    }


def test_a_horizon_gives_a_line_of_values_for_each_stage_and_the_policy_over_stages():
    text = "mdp\nhorizon 3\nstart tree(0)\nstate tree(h) = choose { wait -> tree(h + 1); cut -> (h) }"
    values, policy = gdl.plot(gdl.run(gdl.loads(text), "bellman")).axes
    # A tree grows by 1 a step, and is cut at the last stage.
    known = [line.get_ydata()[~np.isnan(line.get_ydata())].tolist() for line in values.lines]
    assert known == [[2], [1, 2], [0, 1, 2]] and legend(values)[2] == "bellman, stage 2"
    actions = policy.images[0].get_array()
    assert [legend(policy)[int(actions[stage, stage])] for stage in range(3)] == ["wait", "wait", "cut"]
    assert actions[0, 1] is np.ma.masked and policy.get_ylabel() == "stage"


def test_a_horizon_on_a_grid_shows_the_first_middle_and_last_stages():
    figure = gdl.plot(gdl.run(gdl.loads(GRID.replace("discount 1", "horizon 5")), "bellman"))
    assert [axes.get_title().split(")")[0][-7:] for axes in figure.axes[::2]] == ["stage 0", "stage 2", "stage 4"]


def test_legends_hide_no_data():
    figure = gdl.plot([curve(f"learner with a long name {number}", [1, 2, number]) for number in range(30)])
    figure.draw_without_rendering()
    [axes] = figure.axes
    box = axes.get_legend().get_window_extent()
    assert box.y0 >= 0 and box.y1 <= axes.xaxis.label.get_window_extent().y0
    assert axes.get_legend().get_title().get_text().endswith("of 30")


@pytest.mark.parametrize(
    ("name", "learner", "title"),
    [
        ("environment1", "bellman", "values (bellman)"),
        ("kuhn", "cfr-plus", "gain from deviating (NashConv)"),
        ("centipede", "backward-induction", "policy (backward-induction)"),
    ],
)
def test_other_results_have_something_to_show(examples, tmp_path, name, learner, title):
    figure = gdl.plot(gdl.run(gdl.load(examples / f"{name}.game"), learner), tmp_path / "a.pdf")
    assert title in [named(axes) for axes in figure.axes]


def test_a_result_of_tables_shows_them(examples, tmp_path):
    figure = gdl.plot(gdl.run(gdl.load(examples / "chain_store.game"), "nash"), tmp_path / "a.png")
    cells = [cell for axes in figure.axes for table in axes.tables for cell in table.get_celld().values()]
    assert "(2, 5)" in [cell.get_text().get_text() for cell in cells]


@pytest.mark.parametrize(("results", "path"), [([], None), ("text", None), (gdl.Result(), "plot.jpeg")])
def test_wrong_usage(results, path):
    with pytest.raises(gdl.UsageError):
        gdl.plot(results, path)


def test_pyplot_and_the_users_settings_are_left_alone(tmp_path):
    program = (
        "import sys, gdl, matplotlib as m; before = m.rcParams['svg.fonttype']; gdl.plot(gdl.Result(), 'a.svg');"
        "assert 'matplotlib.pyplot' not in sys.modules and m.rcParams['svg.fonttype'] == before"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0


def test_evenly_spaced_points_get_a_linear_axis_that_a_wild_start_does_not_flatten():
    episodes = np.arange(1, 101)
    points = {"episodes": episodes, "mean": np.where(episodes < 3, -2000, episodes - 120)}
    [axes] = gdl.plot(gdl.Result(curves={"score": points})).axes
    assert axes.get_xscale() == "linear" and axes.get_ylim()[0] > -130 and "off the scale" in axes.get_title()


def test_an_action_has_one_colour_in_every_policy(examples):
    game = gdl.load(examples / "battle_of_the_sexes.game")
    results = [gdl.Result(model=game, policy=gdl.ByChoice(game, shares)) for shares in ([1, 0, 0, 1], [0, 1, 1, 0])]
    first, second = ([bar.get_facecolor() for bar in axes.patches] for axes in gdl.plot(results).axes)
    assert first == second[::-1] != second


def test_only_the_curves_asked_for_are_plotted():
    points = {"episodes": [1, 10], "mean": [1, 2]}
    result = gdl.Result(curves=dict.fromkeys(["a", "b", "c d"], points))
    assert [named(axes) for axes in gdl.plot(result, curves=["b", "a"]).axes] == ["b", "a"]
    assert [named(axes) for axes in gdl.plot(result, curves="c d").axes] == ["c d"]
    with pytest.raises(gdl.UsageError, match="a, b, c d"):
        gdl.plot(result, curves="e")


def test_an_unknown_curve_does_not_lose_the_run(examples, tmp_path):
    files = ["--out", str(tmp_path / "a.json"), "--plot", str(tmp_path / "a.png")]
    assert main(["run", str(examples / "environment1.game"), "bellman", *files, "--curve", "e"]) == 2
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.json", "a.png"]


def test_a_family_of_probabilities_keeps_a_linear_scale_whatever_its_name():
    falling = [0.5, 1e-3, 1e-6]
    family = {"episodes": [1, 100, 10_000], "mean": [[p, 1 - p] for p in falling], "labels": ["a", "b"]}
    curves = {"play": family, "probability of error": {"episodes": [1, 100, 10_000], "mean": falling}}
    assert [axes.get_yscale() for axes in gdl.plot(gdl.Result(curves=curves)).axes] == ["linear", "log"]
