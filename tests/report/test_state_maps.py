"""Which argument goes where, and policies in words."""

import re
from fractions import Fraction

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from gdl.cli import main
from tests.report.test_plots import legend


def paying(arguments, ranges, step):
    """Every state can start, and lasts one step."""
    return gdl.loads(
        f"mdp\ndiscount 1\nstart uniform {{ for {ranges} {{ at({arguments}) -> s({arguments}) }} }}\n"
        f"state s({arguments}) = {step}"
    )


def plotted(model, **settings):
    return gdl.plot(gdl.run(model, "bellman"), **settings).axes


CUBE = paying(
    "ace, x, y",
    "ace in [true, false], x in 1..3, y in 1..4",
    "choose { a -> (10 * x + y); b -> (if ace then 99 else 0) }",
)


def test_a_third_argument_gives_panels_that_share_their_colours():
    plain, plain_policy, ace, ace_policy = plotted(CUBE)
    assert (plain.get_title(), ace.get_title()) == ("values (bellman), ace = false", "values (bellman), ace = true")
    assert plain.images[0].get_array().tolist() == [[10 * x + y for x in (1, 2, 3)] for y in (1, 2, 3, 4)]
    assert plain.images[0].get_clim() == ace.images[0].get_clim() == (11, 99)
    assert [set(axes.images[0].get_array().flat) for axes in (plain_policy, ace_policy)] == [{0}, {1}]


def test_too_many_panels_are_counted():
    figure = gdl.plot(gdl.run(paying("x, y, z", "x in 1..7, y in 1..7, z in 1..6", "choose { a -> (z) }"), "bellman"))
    assert len(figure.axes) == 8 and figure.get_supxlabel() == "4 of the 6 values of z are shown."


def test_the_user_chooses_the_axes():
    turned = plotted(CUBE, axes=["y", "x"])[0]
    assert (turned.get_xlabel(), turned.images[0].get_array()[0].tolist()) == ("y", [11, 12, 13, 14])
    along = plotted(CUBE, axes="x")[0]
    assert legend(along) == [f"y = {y}" for y in (1, 2, 3, 4)] and along.lines[1].get_ydata().tolist() == [12, 22, 32]


@pytest.mark.parametrize("axes", ["q", "x,x", "x,y,ace"])
def test_wrong_axes_are_refused(axes):
    with pytest.raises(gdl.UsageError):
        plotted(CUBE, axes=axes)


def test_the_command_refuses_wrong_axes_before_it_runs(examples, tmp_path, capsys):
    words = [
        "run",
        str(examples / "slippery_grid.game"),
        "--set",
        "size=3",
        "--plot",
        str(tmp_path / "a.png"),
        "--axes",
    ]
    assert main([*words, "z"]) == 2 and capsys.readouterr().out == ""
    assert main([*words, "y,x"]) == 0 and (tmp_path / "a.png").exists()


def test_fractions_are_a_numeric_axis():
    values, _ = plotted(paying("p", "p in [1, 1/3, 0.25]", "choose { a -> (12 * p) }"))
    assert values.lines[0].get_xydata().tolist() == [[0.25, 3], [1 / 3, 4], [1, 12]]
    grid, _ = plotted(paying("p, n", "p in [0.1, 0.2, 0.4], n in 1..2", "choose { a -> (10 * p) }"))
    assert grid.images[0].get_array()[0].tolist() == [1, 2, None, 4]
    assert grid.xaxis.get_major_formatter()(3, 0) == "0.4"


def test_a_second_argument_with_few_values_gives_lines():
    step = "choose { for k in 0..12 { take(k) -> (n - abs(k - n - m)) } }"
    values, policy = plotted(paying("m, n", "m in 0..1, n in 0..9", step))
    assert legend(values) == legend(policy) == ["m = 0", "m = 1"] and policy.get_ylabel() == "take"
    assert policy.lines[1].get_xydata().tolist() == [[n, n + 1] for n in range(10)]


def test_two_rules_with_one_argument_have_a_line_each():
    text = "mdp\ndiscount 0.5\nstart up(0)\nstate up(n) = choose { a -> up(min(n + 1, 5)); b -> down(n) }\n"
    values, _ = plotted(gdl.loads(text + "state down(n) = choose { a -> (n) }"))
    assert legend(values) == ["state = up", "state = down"]


def test_amounts_are_written_on_a_grid():
    step = "choose { for k in -3..3 { move(k) -> (-abs(k - a + b)) } }"
    _, policy = plotted(paying("a, b", "a in 0..3, b in 0..3", step))
    written = {text.get_position(): text.get_text() for text in policy.texts}
    assert written == {(a, b): str(a - b).replace("-", "−") for a in range(4) for b in range(4)}


def words(model, policy=None):
    result = (
        gdl.run(model, "bellman") if policy is None else gdl.Result(model=model, policy=gdl.ByChoice(model, policy))
    )
    return next(iter(re.findall("^  policy: (.*)", repr(result), re.MULTILINE)), None)


def test_a_policy_is_said_in_words():
    assert words(paying("n", "n in 0..20", "choose { admit -> (13.5); refuse -> (n) }")) == (
        "admit in s(0) to s(13); refuse in s(14) to s(20)"
    )
    step = "choose { for k in 0..9 { order(k) -> (-abs(k - (if n < 4 then 7 - n else 0))) } }"
    assert words(paying("n", "n in 0..9", step)) == "order(7 - n) in s(0) to s(3); order(0) in s(4) to s(9)"
    assert words(paying("n", "n in 0..9", "choose { a -> (1); b -> (0) }")) == "always a"


LINES = paying("k, n", "k in 0..1, n in [9, 3, 1, 0, 5, 7, 2, 1/2]", "choose { a -> (0); b -> (0) }")


@settings(max_examples=60)
@given(st.lists(st.integers(0, 9), max_size=4), st.integers(0, 9))
def test_the_words_give_the_policy_back(cuts, shift):
    def place(name):
        return tuple(map(Fraction, re.findall("[0-9/.]+", name)))

    played = {
        name: sum(place(name)[1] > cut + shift * place(name)[0] for cut in cuts) % 2
        for name in LINES.states
        if name != "end"
    }
    policy = [float(played[name] == action) for name in played for action in (0, 1)]
    if (said := words(LINES, policy)) is None:
        assert len(set(cuts)) > 2
        return
    read = dict.fromkeys(played, "ab".index(said[-1])) if said.startswith("always") else {}
    for action, ranges in re.findall("([ab]) in ([^;]*)", said):
        for ends in (each.split(" to ") for each in ranges.split(" and ")):
            read |= {name: "ab".index(action) for name in played if place(ends[0]) <= place(name) <= place(ends[-1])}
    assert read == played


def test_a_random_policy_has_no_words_and_dots_of_its_size():
    model = paying("n", "n in 0..9", "choose { a -> (1); b -> (0) }")
    policy = np.tile([0.75, 0.25], 10)
    assert words(model, policy) is None
    [axes] = gdl.plot(gdl.Result(model=model, policy=gdl.ByChoice(model, policy))).axes
    large, small = axes.collections[0].get_sizes()[:2]
    assert large == 3 * small


def test_costs_are_plotted_as_costs():
    model = paying("n", "n in 1..3", "choose { a -> (-n) }")
    values, _ = plotted(attrs.evolve(model, objective=attrs.evolve(model.objective, minimize=True)))
    assert values.get_title() == "costs" and values.lines[0].get_ydata().tolist() == [1, 2, 3]


def test_a_game_of_turns_shows_each_player_only_where_they_move():
    game = gdl.loads(
        "game\nplayers A, B\nstart s(9, A, B)\nstate s(n, me, you) = if n <= 0 then (me: 0, you: 1) else me {\n"
        "  1 -> s(n - 1, you, me)\n  2 -> s(n - 2, you, me)\n}"
    )
    result = gdl.Result(model=game, policy=gdl.ByChoice(game, np.tile([0.75, 0.25], len(game.points))))
    titles = [" ".join(axes.get_title().split()) for axes in gdl.plot(result).axes]
    assert titles == [f"policy of {me}, probability as area (result), me = {me}" for me in "AB"]
    assert "1: 0.75, 2: 0.25" in repr(result)


def test_a_view_with_a_title_is_plotted_as_values_are():
    model = paying("n", "n in 1..3", "choose { a -> (n) }")
    squares = [(n or 0) ** 2 for n in model.states.arguments()["n"]]
    [axes] = gdl.plot(gdl.Result(model=model, extra={"key": gdl.ByPoint(model, squares, title="squares")})).axes
    assert axes.get_title() == "squares" and axes.lines[0].get_ydata().tolist() == [1, 4, 9]
