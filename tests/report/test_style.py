"""Figures for papers: sideways, grey, bare, in words, and on a user's axes."""

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import gdl
from gdl.cli import main
from tests.report.drawing.test_drawing import assert_legible, steps, texts

GREY, BARE = gdl.Style(grey=True), gdl.Style(title=False, caption=False)


def curve(name="a", episodes=(1, 10, 100), mean=(1, 2, 3), key="score", **more):
    return gdl.Result(learner=name, curves={key: {"episodes": list(episodes), "mean": list(mean)}}, **more)


def has_colour(figure):
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.ptp(np.asarray(canvas.buffer_rgba())[..., :3], axis=2).any()


@pytest.fixture
def store(examples):
    return gdl.load(examples / "chain_store.game")


def test_a_sideways_tree_runs_to_the_right_with_its_first_branch_on_top(store):
    at = {text.get_text(): text.get_position() for text in gdl.draw(store, sideways=True, style=BARE).axes[0].texts}
    assert at["Entrant"][0] < at["Incumbent"][0] < at["3,"][0]
    assert at["2,"][1] == at["5"][1] > at["1,"][1] > at["3,"][1]


@pytest.mark.parametrize("name", ["kuhn", "leduc", "horse", "spence", "chicken", "absent_minded"])
def test_no_labels_overlap_sideways(examples, name):
    assert_legible(gdl.draw(gdl.load(examples / f"{name}.game"), sideways=True))


@settings(max_examples=15)
@given(steps(3))
def test_no_labels_overlap_in_random_sideways_trees(step):
    game = gdl.loads(f"game\nplayers A, Wilhelmina_the_Great, C, D, E, F\nstart {step}")
    assert_legible(gdl.draw(game, sideways=True))


@pytest.mark.parametrize("name", ["beer_quiche", "chicken", "environment1"])
def test_a_grey_drawing_has_no_colour(examples, name):
    model = gdl.load(examples / f"{name}.game")
    assert has_colour(gdl.draw(model)) and not has_colour(gdl.draw(model, style=GREY))


def test_in_grey_players_differ_in_their_dots_or_arrows(examples, store):
    entrant, _, incumbent = [each for each in gdl.draw(store, style=GREY).axes[0].patches if each.zorder == 3][:3]
    assert type(entrant) is not type(incumbent)
    assert "Bob (dashed)" in texts(gdl.draw(gdl.load(examples / "alternating_offers.game"), style=GREY))


@pytest.mark.parametrize(
    ("name", "learner"), [("slippery_grid", "bellman"), ("gambler", "bellman"), ("beer_quiche", "equilibrium")]
)
def test_a_grey_plot_has_no_colour(examples, name, learner):
    assert not has_colour(gdl.plot(gdl.run(gdl.load(examples / f"{name}.game"), learner), style=GREY))


def test_grey_series_differ_in_dashes_and_markers_and_the_next_plot_has_colour_again():
    [axes] = gdl.plot([curve(name) for name in "abcd"], style=GREY).axes
    assert len({line.get_linestyle() for line in axes.lines}) == len({line.get_marker() for line in axes.lines}) == 4
    assert has_colour(gdl.plot(curve()))


def test_a_bare_figure_has_no_title_or_caption(examples, store, tmp_path):
    flags = ["--no-title", "--no-caption", "--out", str(tmp_path / "a.svg")]
    assert main(["draw", str(examples / "chain_store.game"), *flags]) == 0
    text = (tmp_path / "a.svg").read_text("utf-8")
    assert "Entrant" in text and "Chain store" not in text and "Payoffs" not in text
    result = curve(model=store, interrupted=True)
    assert len(gdl.plot(result).texts) == 2 and not gdl.plot(result, style=BARE).texts


def test_a_drawing_is_scaled_to_the_users_axes(examples):
    sizes = []
    for inches in (3, 9):
        figure = Figure(figsize=(inches, inches))
        assert gdl.draw(gdl.load(examples / "beer_quiche.game"), ax=figure.add_subplot()) is figure
        FigureCanvasAgg(figure).draw()
        assert_legible(figure)
        sizes.append(figure.axes[0].texts[0].get_fontsize())
    assert sizes[1] == pytest.approx(3 * sizes[0])


def test_several_panels_take_several_axes_or_a_choice(examples):
    result = gdl.run(gdl.load(examples / "slippery_grid.game"), "bellman")
    both, one = Figure().subplots(2), Figure().subplots()
    gdl.plot(result, ax=both)
    assert [axes.get_title() for axes in both] == ["values (bellman)", "policy (bellman)"]
    with pytest.raises(gdl.GdlError, match=r"2 panels(.|\n)*`policy \(bellman\)`"):
        gdl.plot(result, ax=one)
    gdl.plot(result, ax=one, panels="Policy")
    assert one.get_title() == "policy (bellman)"
    with pytest.raises(gdl.GdlError, match="no panel has the words `regret`"):
        gdl.plot(result, panels="regret")


def test_pdf_has_no_type_3_font_however_it_is_saved(store, tmp_path):
    gdl.draw(store, tmp_path / "a.pdf").savefig(tmp_path / "b.pdf")
    for path in tmp_path.iterdir():
        assert b"/FontFile2" in path.read_bytes() and b"/Type3" not in path.read_bytes()


def test_an_axis_has_words_for_a_key():
    result = curve(key="mean_regret")
    assert gdl.plot(result).axes[0].get_ylabel() == "mean regret"
    assert gdl.plot(attrs.evolve(result, titles={"mean_regret": "Regret"})).axes[0].get_ylabel() == "Regret"


@pytest.mark.parametrize(
    ("result", "scale"),
    [
        (curve(), "linear"),
        (curve(episodes=(1, 100, 10_000)), "log"),
        (curve(mean=(1, 1e-3, 1e-6)), "log"),
        (curve(episodes=(1000, 2000, 30_000), extra={"every": 1000}), "linear"),
    ],
)
def test_a_short_or_evenly_measured_run_has_a_linear_axis(result, scale):
    assert gdl.plot(result).axes[0].get_xscale() == scale


def test_many_frequencies_have_a_panel_for_each_player(examples):
    game = gdl.load(examples / "beer_quiche.game")
    shares = {"episodes": [1, 2], "mean": np.full((2, 8), 0.5), "labels": list("abcdefgh")}
    panels = gdl.plot(gdl.Result(model=game, learner="x", curves={"frequency": shares})).axes
    assert [(axes.get_title(), len(axes.lines)) for axes in panels] == [("Sender, x", 4), ("Receiver, x", 4)]
    assert panels[0].get_ylim() == (-0.02, 1.02)


def test_visits_that_are_all_infinite_get_no_panel():
    ring = gdl.loads("mdp\naverage\nstart at(0)\nstate at(n) = choose { go -> reward 1 then at((n + 1) % 5) }")
    figure = gdl.plot(gdl.run(ring, "occupancy"))
    assert not any("visits" in axes.get_title() for axes in figure.axes)
    assert "infinite everywhere: visits" in figure.get_supxlabel()


def test_a_negative_bar_keeps_its_text_off_its_name(store):
    figure = gdl.plot(gdl.Result(model=store, start_value=[-1234567.0, -1.0]))
    FigureCanvasAgg(figure).draw()
    [axes] = figure.axes
    assert len(axes.texts) == 2 and all(text.get_window_extent().x0 > axes.bbox.x0 for text in axes.texts)


def test_a_learner_words_its_own_keys_in_runs_and_sweeps(examples, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import gdl\n"
        "class Mine(gdl.Learner):\n"
        "    titles = {'gap': 'distance from the core'}\n"
        "    def run(self, model, context):\n"
        "        return gdl.Result(metrics={'gap': {'mean': 0.5}}, curves={'gap': {'step': [1], 'mean': [0.5]}})\n"
    )
    for command in (["run"], ["sweep", "--set", "rounds=2,4", "--jobs", "1"]):
        files = [str(examples / "centipede.game"), str(tmp_path / "mine.py"), "--plot", str(tmp_path / "a.svg")]
        assert main([*command, *files, "--grey", "--no-title", "--panel", "core"]) == 0
        text = (tmp_path / "a.svg").read_text("utf-8")
        assert ">distance from the core<" in text and ">Centipede<" not in text and "#0b62a4" not in text
