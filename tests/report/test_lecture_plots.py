"""Textbook grids, frequencies of play, and panels chosen by name or drawn small."""

from itertools import combinations

import attrs
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import gdl
from gdl.cli import main
from tests.report.test_plots import arrows

WINDY = """mdp
discount 1
let wind = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
start cell(0, 3)
state cell(x, y) = if x == 7 and y == 3 then end else choose {
  up -> go(x, y, 0, 1); down -> go(x, y, 0, -1); left -> go(x, y, -1, 0); right -> go(x, y, 1, 0)
}
node go(x, y, dx, dy) = reward -1 then cell(clamp(x + dx, 0, 9), clamp(y + dy + wind[x], 0, 6))
"""
CORNER = """mdp
discount 0.9
start cell(2, 3)
state cell(row, col) = if row + col == 0 then (1) else choose {
  north -> cell(max(row - 1, 0), col); south -> cell(min(row + 1, 2), col)
  west -> cell(row, max(col - 1, 0)); east -> cell(row, min(col + 1, 3))
}
"""


def solved(text):
    return gdl.run(gdl.loads(text), "bellman")


def test_an_action_against_the_wind_has_its_arrow():
    ways = arrows(gdl.plot(solved(WINDY)).axes[1])
    assert ways[9, 5] == {(0, -1)} and ways[0, 3] == {(1, 0)} and ways[8, 2] == {(-1, 0)}


def test_rows_run_down_and_columns_across():
    for axes in gdl.plot(solved(CORNER)).axes:
        assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_ylim()) == ("col", "row", (2.5, -0.5))


def test_values_and_legend_fit_small_axes():
    figure = Figure(figsize=(9, 3), layout="constrained")
    _, values, policy = figure.subplots(1, 3)
    gdl.plot(solved(CORNER), ax=[values, policy], style=gdl.Style(grey=True))
    FigureCanvasAgg(figure).draw()
    boxes = [text.get_window_extent() for text in values.texts]
    assert len(boxes) == 12 and not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert policy.get_legend().get_window_extent().width < figure.bbox.width / 3


def test_many_frequencies_are_shaded_rows(examples):
    game = gdl.load(examples / "trust.game")
    labels = [f"{game.points[point]}: {game.action_name(choice)}" for choice, point in enumerate(game.choice_point)]
    shares = np.random.default_rng(0).random((2, len(labels)))
    curves = {"frequency": {"episodes": [10, 20], "mean": shares, "labels": labels}}
    investor, trustee = gdl.plot(gdl.Result(model=game, learner="x", curves=curves)).axes
    assert not trustee.lines and np.array_equal(trustee.collections[0].get_array(), shares[:, 11:].T)
    assert investor.get_yticklabels()[0].get_text() == "Investor: keep"
    last = trustee.get_yticklabels()[-1]  # in the middle of the last 31 of 175 rows
    assert (last.get_text(), last.get_position()[1]) == ("Trustee after send(10)", 159)


def test_a_panel_is_found_by_the_key_of_its_curve():
    curves = {key: {"episodes": [1, 2], "mean": [1, 2]} for key in ("gap", "size")}
    [axes] = gdl.plot(gdl.Result(curves=curves, titles={"gap": "distance"}), panels="gap").axes
    assert axes.get_ylabel() == "distance"


@pytest.mark.parametrize("words", [["run", "--panel"], ["run", "--curve"], ["sweep", "--jobs", "1", "--panel"]])
def test_a_wrong_name_does_not_cost_the_plot(examples, tmp_path, capsys, words):
    path = tmp_path / "a.svg"
    assert main([*words, "regret", str(examples / "environment1.game"), "bellman", "--plot", str(path)]) == 2
    assert "has the whole plot" in capsys.readouterr().err and "value" in path.read_text("utf-8")


@attrs.frozen
class Looper(gdl.Learner):
    """Nine runs in ten loop. They all take about as many steps as the option says."""

    length: int = gdl.option(10, "Steps")

    def run(self, model, context):
        policy = gdl.ByChoice(model, model.uniform_policy())
        groups = [
            gdl.Group(share=share, policy=policy, start_value=[value], metrics={"taken": {"mean": self.length + more}})
            for share, value, more in ((0.9, -np.inf, -1), (0.1, -15, 9))
        ]
        return gdl.Result(policy=policy, start_value=[-15], metrics={"taken": {"mean": self.length}}, groups=groups)


def test_a_sweep_marks_infinite_groups_and_joins_means_that_are_typical():
    done = gdl.sweep(gdl.loads(CORNER), Looper, options={"length": [10, 60]}, jobs=1)
    value, taken = done.plot(panels=["start_value", "taken"]).axes
    [marks] = [dots for dots in value.collections if not dots.get_clip_on()]
    assert marks.get_offsets().tolist() == [[10, 0], [60, 0]] and "∞" in value.get_title()
    assert taken.lines[0].get_ydata().tolist() == [10, 60]


def test_the_share_of_a_group_has_its_value_without_brackets():
    [axes] = gdl.plot(gdl.run(gdl.loads(CORNER), Looper), panels="where the runs ended").axes
    assert axes.texts[1].get_text() == "10%, start value -15"


@pytest.mark.parametrize(("after", "panels"), [("(n + 1) % 3", 2), ("n", 3)])
def test_gains_have_a_panel_only_if_they_differ(after, panels):
    start = "start uniform { for n in 0..2 { n -> at(n) } }"
    result = solved(f"mdp\naverage\n{start}\nstate at(n) = choose {{ go -> reward n then at({after}) }}")
    assert len(gdl.plot(result).axes) == panels
