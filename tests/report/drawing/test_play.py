"""Matrices, beliefs, solutions and written policies."""

from fractions import Fraction

import attrs
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import Rectangle

import gdl
from gdl.cli import main
from gdl.report.drawing.matrix import EQUILIBRIUM
from tests.report.drawing.test_drawing import assert_legible, texts
from tests.stochastic_games import dilemma

CHICKEN = gdl.GameTree.from_arrays([[0, -1], [1, -10]], [[3, 4], [2, -7]], actions=[["swerve", "straight"]] * 2)


def centre(text):
    return np.add(text.get_position(), (0, 4))


def underlined(figure):
    bars = [line.get_xydata().mean(0) for line in figure.axes[0].lines if len(line.get_xydata()) == 2]
    return sorted(min(figure.axes[0].texts, key=lambda t: np.hypot(*(centre(t) - bar))).get_text() for bar in bars)


def shaded(figure):
    axes = figure.axes[0]
    boxes = [p for p in axes.patches if isinstance(p, Rectangle) and to_hex(p.get_facecolor()) == EQUILIBRIUM]
    return ["".join(t.get_text() for t in axes.texts if box.get_bbox().contains(*centre(t))) for box in boxes]


def test_a_matrix_marks_best_responses_and_equilibria():
    figure = gdl.draw(CHICKEN)
    assert_legible(figure)
    assert underlined(figure) == ["1", "2", "4", "−1"] and shaded(figure) == ["−1,4", "1,2"]
    assert shaded(gdl.draw(CHICKEN, matrix=False)) == shaded(gdl.draw(CHICKEN, depth=2)) == []


def test_a_matrix_has_ties_and_near_ties_right():
    text = "game\nplayers A, B\nstart A { x -> (0.15, 0); y -> chance { 1/2 -> (0.1, 0); _ -> (0.2, 0) } }"
    assert len(shaded(gdl.draw(gdl.loads(text), matrix=True))) == 2
    assert shaded(gdl.draw(gdl.GameTree.from_arrays([[1], [1.00001]], [[0], [0]]))) == ["1.00001,0"]


def test_a_third_player_chooses_the_matrix():
    agree = np.zeros((2, 2, 2))
    agree[0, 0, 0], agree[1, 1, 1] = 1, 2
    figure = gdl.draw(gdl.GameTree.from_arrays(agree, agree, agree), matrix=True)
    assert_legible(figure)
    assert shaded(figure) == ["1,1,1", "2,2,2"] and {"P3: 0", "P3: 1"} <= set(texts(figure))


def test_any_listed_solution_can_be_drawn():
    policies = [gdl.ByChoice(CHICKEN, p) for p in ([1, 0, 0, 1], np.array([Fraction(1, 3), Fraction(2, 3), 1, 0]))]
    listed = [gdl.Solution(policy=policy, title=title) for policy, title in zip(policies, ["a", "b"], strict=True)]
    result = gdl.Result(model=CHICKEN, learner="mine", solutions=listed)
    assert any("solution 1 of 2 from mine: a" in text for text in texts(gdl.draw(result)))
    assert_legible(second := gdl.draw(result, solution=2))
    assert {"p = 1/3", "p = 2/3", "p = 1", "p = 0"} <= set(texts(second))
    with pytest.raises(gdl.GdlError, match="from 1 to 2"):
        gdl.draw(result, solution=3)


def test_beliefs_are_drawn_and_printed_where_a_set_has_several_nodes():
    beliefs = gdl.Beliefs(CHICKEN, [1, 0.25, 0.75, 0, 0, 0, 0])
    result = gdl.Result(model=CHICKEN, policy=gdl.ByChoice(CHICKEN, [0.25, 0.75, 1, 0]), beliefs=beliefs)
    assert_legible(figure := gdl.draw(result, matrix=False))
    assert [text for text in texts(figure) if "[" in text] == ["Column [0.25]", "Column [0.75]"]
    assert result.to_dict()["beliefs"] == {"Row": {"(the start)": 1}, "Column": {"swerve": 0.25, "straight": 0.75}}
    assert "0.25 after swerve; 0.75 after straight" in repr(result)


def test_a_written_policy_leaves_out_the_players_that_it_does_not_cover():
    game = attrs.evolve(CHICKEN, policies={"bold": np.array([0, 1, np.nan, np.nan])})
    widths = [line.get_linewidth() for line in gdl.draw(game, policy="bold", matrix=False).axes[0].lines]
    assert widths[0] < widths[2] == widths[3] < widths[1]


def test_the_command_takes_a_policy_of_the_file(tmp_path):
    file, out = tmp_path / "a.game", tmp_path / "a.dot"
    file.write_text("mdp\ndiscount 0.5\nstart s\nstate s = choose { a -> (1); b -> (2) }\npolicy lazy { s -> a }\n")
    assert main(["draw", str(file), "--with", "lazy", "--out", str(out)]) == 0
    assert "the written policy lazy" in out.read_text("utf-8")


@pytest.mark.parametrize(("rounds", "words"), [(25, []), (3000, ["2,977 moves"])])
def test_a_cut_tree_follows_the_play_to_its_end(rounds, words):
    step = f"if n == {rounds} then (777) else A {{ stop -> (0); go -> f(n + 1) }}"
    game = gdl.loads(f"game\nplayers A\nstart f(0)\nnode f(n) = {step}")
    assert_legible(figure := gdl.draw(gdl.run(game, "backward-induction"), depth=20))
    assert {"777", *words} <= set(texts(figure))


def test_a_stochastic_game_has_an_arrow_for_each_joint_action():
    game = dilemma()
    assert_legible(figure := gdl.draw(game))
    assert texts(figure).count("r = (0, 5)") == 4
    values = gdl.ByState(game, [[30, 30], [9, 14], [14, 9], [10, 10]])
    result = gdl.Result(model=game, values=values, policy=gdl.ByChoice(game, [0.5, 0.5, 0.2, 0.8] + [0, 1] * 6))
    assert sorted(text for text in texts(gdl.draw(result)) if "%" in text) == ["10%", "10%", "40%", "40%"]
    assert "V = (9, 14)" in texts(gdl.draw(result))


def test_costs_are_drawn_as_costs():
    words = texts(gdl.draw(gdl.run(gdl.Mdp.from_rows([[0, 0, "a", 1, 3]], discount=0.5, minimize=True), "bellman")))
    assert {"c = 3", "V = 6"} <= set(words) and any("a state's cost" in text for text in words)


@pytest.mark.parametrize(
    ("model", "settings", "words"),
    [
        (dilemma(), {"matrix": True}, "cannot be drawn as a matrix"),
        (gdl.GameTree.from_arrays(np.eye(33)), {"matrix": True}, "more than 32 strategies"),
        (CHICKEN, {"matrix": True, "depth": 1}, "no depth"),
        (CHICKEN, {"matrix": True, "path": "a.dot"}, "DOT"),
        (CHICKEN, {"policy": "bold"}, "no policy `bold`"),
        (CHICKEN, {"solution": 1}, "no solutions"),
    ],
)
def test_what_cannot_be_drawn_is_refused(model, settings, words):
    with pytest.raises(gdl.GdlError, match=words):
        gdl.draw(model, **settings)
