import xml.etree.ElementTree as ET
from itertools import combinations
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import Circle

import gdl

EXAMPLES = sorted((Path(__file__).parents[3] / "examples").glob("*.game"))
AWKWARD = r"""game "$x^$ <b>&amp;"
players "_$a$", "<i>"
start "_$a$" { "$\\frac$" -> (1, 2); "</text>\\N" -> "<i>" { "a\"b" -> (3, 4); c -> (0, 0) } }
"""


def texts(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def assert_legible(figure):
    """Judged by the boxes that Matplotlib's renderer gives, not by the layout's own."""
    figure.set_dpi(144)
    renderer = FigureCanvasAgg(figure).get_renderer()
    axes = figure.axes[0]
    words = [(text.get_text(), text.get_window_extent(renderer).padded(-1)) for text in axes.texts if text.get_text()]
    dots = [("a node", patch.get_window_extent(renderer)) for patch in axes.patches if isinstance(patch, Circle)]
    assert [(a, b) for (a, first), (b, second) in combinations(words + dots, 2) if first.overlaps(second)] == []
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for _, box in words + dots)


def dashed(figure):
    return [line for line in figure.axes[0].lines if line.get_linestyle() == "--"]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_no_labels_overlap_in_any_example(path):
    assert_legible(gdl.draw(gdl.load(path)))


@pytest.mark.parametrize(
    ("name", "learner"), [("kuhn", "cfr-plus"), ("centipede", "backward-induction"), ("environment1", "bellman")]
)
def test_no_labels_overlap_with_a_policy(examples, name, learner):
    assert_legible(gdl.draw(gdl.run(gdl.load(examples / f"{name}.game"), learner)))


LABELS = st.lists(st.text("Wil", min_size=1, max_size=14), min_size=1, max_size=5, unique=True)


@st.composite
def steps(draw, depth):
    if depth == 0 or (depth < 3 and draw(st.booleans())):
        return f"({draw(st.sampled_from([0, -1, 1234567]))}, 1/3, 2, 3, 4, 5)"
    branches = "; ".join(f"{label} -> {draw(steps(depth - 1))}" for label in draw(LABELS))
    return f"{draw(st.sampled_from(['A', 'Wilhelmina_the_Great', 'uniform']))} {{ {branches} }}"


@settings(max_examples=20)
@given(steps(3))
def test_no_labels_overlap_in_random_trees(step):
    assert_legible(gdl.draw(gdl.loads(f"game\nplayers A, Wilhelmina_the_Great, C, D, E, F\nstart {step}")))


@pytest.mark.parametrize("seed", range(8))
def test_no_labels_overlap_in_random_mdps(seed):
    random, size = np.random.default_rng(seed), 1 + seed % 5
    rows = [
        [state, int(to), action, 1 / count, int(random.integers(-2, 3))]
        for state in range(size)
        for action in range(random.integers(1, 4))
        for count in [int(random.integers(1, min(size, 3) + 1))]
        for to in random.choice(size, count, replace=False)
    ]
    figure = gdl.draw(gdl.Mdp.from_rows(rows, discount=0.9))
    assert_legible(figure)
    assert not any("shown" in text for text in texts(figure))


def test_a_tree_shows_players_in_their_colours_and_payoffs_under_their_ends(examples):
    figure = gdl.draw(gdl.load(examples / "chain_store.game"))
    by_text = {text.get_text(): text for text in figure.axes[0].texts}
    assert by_text["2"].get_color() == by_text["Entrant"].get_color() != by_text["Incumbent"].get_color()
    assert by_text["5"].get_color() == by_text["Incumbent"].get_color()
    (x, y), (x_below, y_below) = by_text["2"].get_position(), by_text["5"].get_position()
    assert x == x_below and y > y_below
    assert dashed(figure) == []


def test_dashed_lines_join_the_nodes_of_each_information_set(examples):
    figure = gdl.draw(gdl.load(examples / "kuhn.game"))
    assert len(dashed(figure)) == 12  # twelve sets of two nodes
    assert texts(figure).count("1/3") == 3 and texts(figure).count("1/2") == 6


def test_sets_whose_lines_pass_one_another_are_numbered(examples):
    words = texts(gdl.draw(gdl.load(examples / "kuhn.game")))
    assert [words.count(f"Two{digit}") for digit in "₁₂₃₄₅₆"] == [2] * 6
    assert words.count("One") == 13  # twelve nodes, and the caption


def test_a_set_along_one_play_is_joined_beside_the_branch(examples):
    [line] = dashed(gdl.draw(gdl.load(examples / "absent_minded.game")))
    points = line.get_xydata()
    assert np.hypot(*(points[len(points) // 2] - (points[0] + points[-1]) / 2)) > 10


def test_a_policy_sets_widths_and_shares(examples):
    game = gdl.load(examples / "chain_store.game")
    figure = gdl.draw(gdl.Result(model=game, learner="mine", policy=gdl.ByChoice(game, [0.25, 0.75, 0, 1])))
    stay_out, enter, fight, share = (line.get_linewidth() for line in figure.axes[0].lines)
    assert fight < stay_out < enter < share
    assert {"25%", "75%"} <= set(texts(figure))


def test_a_state_diagram_shows_probabilities_rewards_and_values(examples):
    words = texts(gdl.draw(gdl.run(gdl.load(examples / "environment1.game"), "bellman")))
    assert {"A", "B", "End", "X", "Y", "0.3", "0.7", "r = −10", "r = 100", "V = 61.18", "V = 92.86"} <= set(words)


def test_a_large_model_is_cut_and_says_so(examples):
    game = gdl.load(examples / "tic_tac_toe.game")
    assert "Cut at depth 1: 10 of 549,946 nodes shown." in texts(gdl.draw(game))
    assert "Cut at depth 2: 82 of 549,946 nodes shown." in texts(gdl.draw(game, depth=2))
    with pytest.raises(gdl.GdlError, match="smaller depth"):
        gdl.draw(game, depth=9)


def test_a_deep_game_is_cut(examples):
    assert "Cut at depth 20: 41 of 6,001 nodes shown." in texts(
        gdl.draw(gdl.load(examples / "centipede.game", rounds=3000))
    )


def test_a_wide_move_keeps_the_branch_that_the_policy_plays():
    game = gdl.loads("game\nplayers A\nstart A { for i in 1..5000 { bid(i) -> (-abs(i - 4321)) } }")
    assert {"bid(4321)", "4,988 more"} <= set(texts(gdl.draw(gdl.run(game, "backward-induction"))))


def test_a_game_that_is_over_at_once():
    assert "7" in texts(gdl.draw(gdl.loads("game\nplayers A\nstart (7)")))


def test_names_stay_text_in_svg(tmp_path):
    gdl.draw(gdl.loads(AWKWARD), tmp_path / "a.svg")
    shown = {node.text for node in ET.parse(tmp_path / "a.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert {"$x^$ <b>&amp;", "_$a$", "<i>", r"$\frac$", r"</text>\N"} <= shown


def test_dot_has_each_node_and_edge_with_names_escaped(tmp_path):
    gdl.draw(gdl.loads(AWKWARD), tmp_path / "a.dot")
    text = (tmp_path / "a.dot").read_text("utf-8")
    assert (text.count(" -> "), text.count("shape=")) == (4, 5)
    assert r"&lt;/text&gt;\\N" in text and "<i>" not in text


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<?xml")])
def test_the_same_model_gives_the_same_file(examples, tmp_path, suffix, start):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        gdl.draw(gdl.load(examples / "environment1.game"), path)
    assert paths[0].read_bytes().startswith(start) and paths[0].read_bytes() == paths[1].read_bytes()


def test_characters_that_no_font_has_give_one_warning(examples, tmp_path):
    game = attrs.evolve(gdl.load(examples / "chain_store.game"), title="\U00013000\U00013001")
    with pytest.warns(gdl.GdlWarning, match="no installed font") as caught:
        gdl.draw(game, tmp_path / "a.png")
    assert len(caught) == 1
