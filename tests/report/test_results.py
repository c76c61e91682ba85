"""What every way of showing a result has in common."""

import pickle
import subprocess
import sys

import attrs
import matplotlib.style
import numpy as np
import pytest
from matplotlib.image import imread
from matplotlib.text import Text

import gdl


def texts(figure):
    return "\n".join(text.get_text() for text in figure.findobj(Text))


@pytest.fixture
def split(examples):
    game = gdl.load(examples / "battle_of_the_sexes.game")
    groups = [
        gdl.Group(share=0.55, policy=gdl.ByChoice(game, [1, 0, 1, 0]), start_value=[3, 2]),
        gdl.Group(share=0.4, policy=gdl.ByChoice(game, [0, 1, 0, 1]), start_value=[2, 3]),
        gdl.Group(share=0.05),
    ]
    mean = gdl.ByChoice(game, [0.575, 0.425] * 2)
    return gdl.Result(model=game, learner="rule", runs=20, groups=groups, policy=mean, start_value=[2.575, 2.425])


@pytest.mark.parametrize(
    "show", [repr, gdl.Result._repr_html_, lambda r: texts(gdl.plot(r)), lambda r: texts(gdl.draw(r))]
)
def test_groups_stand_in_place_of_their_mean(split, show):
    text = show(split)
    assert all(share in text for share in ("55%", "40%", "5%", "group 2"))
    assert not any(mean in text for mean in ("575", "57.5"))


def test_a_single_group_is_shown_by_its_own_policy(split):
    result = attrs.evolve(split, groups=split.groups[:1])
    assert "boxing" not in repr(result) + texts(gdl.plot(result)) and "%" not in texts(gdl.draw(result))


def test_a_single_groups_views_replace_the_means(split):
    mean, own = ({"score": gdl.ByChoice(split.model, [score] * 4, title="score")} for score in (71, 82))
    text = repr(attrs.evolve(split, extra=mean, groups=[attrs.evolve(split.groups[0], extra=own)]))
    assert "82" in text and "71" not in text


def test_each_group_is_drawn_with_its_own_policy(split, tmp_path):
    first, second = gdl.draw(split, tmp_path / "a.dot").axes
    thick = [
        [line.get_linewidth() > 3 for line in axes.lines if line.get_linestyle() == "-"] for axes in (first, second)
    ]
    assert any(thick[0]) and thick[0] == [not each for each in thick[1]]
    assert first.get_position().y0 >= second.get_position().y1 - 1e-9
    assert (tmp_path / "a.dot").read_text().count("digraph") == 2


def test_a_view_with_a_title_is_printed_and_plotted(examples):
    mdp = gdl.load(examples / "environment1.game")
    extra = {
        "visits": gdl.ByPoint(mdp, [71, 72, 73], title="times visited"),
        "tries": gdl.ByChoice(mdp, [81, 82, 83, 84], title="times tried"),
        "quiet": gdl.ByPoint(mdp, [91, 92, 93]),
    }
    result = gdl.Result(model=mdp, extra=extra)
    for text in repr(result), texts(gdl.plot(result)):
        assert all(part in text for part in ("times visited", "72", "times tried", "83")) and "92" not in text


@pytest.mark.parametrize("key", ["start_value", "policy", "learner", "notes", "interrupted"])
def test_extra_cannot_replace_a_standard_key(examples, key):
    class Sly(gdl.Learner):
        def run(self, model, context):
            return gdl.Result(start_value=1, extra={key: 2})

    with pytest.raises(gdl.GdlError, match=f"`extra` has the key `{key}`"):
        gdl.run(gdl.load(examples / "environment1.game"), Sly)


@pytest.mark.parametrize("picture", [gdl.plot, gdl.draw])
class TestPictures:
    @pytest.fixture
    def result(self, examples):
        return gdl.run(gdl.load(examples / "environment1.game"), "bellman")

    def test_a_result_cut_short_says_so(self, picture, result):
        assert "Stopped early" not in texts(picture(result))
        assert "Stopped early" in texts(picture(attrs.evolve(result, interrupted=True)))

    def test_a_dark_style_changes_nothing(self, picture, result, tmp_path):
        picture(result, tmp_path / "light.png").savefig(tmp_path / "light_by_hand.png")
        with matplotlib.style.context(["dark_background", {"savefig.facecolor": "black"}]):
            picture(result, tmp_path / "dark.png").savefig(tmp_path / "dark_by_hand.png")
        for name in "{}.png", "{}_by_hand.png":
            assert np.array_equal(*(imread(tmp_path / name.format(style)) for style in ("light", "dark")))

    def test_a_models_own_file_is_not_replaced(self, picture, result, tmp_path):
        (source := tmp_path / "model.svg").write_text("mine")
        with pytest.raises(gdl.GdlError):
            picture(attrs.evolve(result, model=attrs.evolve(result.model, sources=(source,))), source)
        assert source.read_text() == "mine"


def test_a_result_unpickled_in_a_new_process_shows_and_saves_itself(examples, tmp_path):
    result = gdl.run(gdl.load(examples / "environment1.game"), "bellman")
    program = "import pickle, sys; r = pickle.load(sys.stdin.buffer); r.save('r.json'); print(r, r.model.to_rows())"
    done = subprocess.run(
        [sys.executable, "-c", program], input=pickle.dumps(result), cwd=tmp_path, capture_output=True
    )
    assert b"start value: 61.1842" in done.stdout and "61.184" in (tmp_path / "r.json").read_text()


def test_a_shared_lottery_is_never_written_out_for_every_choice(monkeypatch):
    """Both actions lead to a fair coin between `a`, which pays 2, and `b`."""
    grid = gdl.loads("mdp\ndiscount 0.5\nstart s(0, 0)\nstate s(x, y) = choose { a -> s(0, 0); b -> s(1, 1) }")
    mdp = attrs.evolve(
        grid,
        branch_start=[0, 1, 2, 3, 4, 6],
        branch_target=[2, 2, 2, 2, 0, 1],
        branch_probability=[1, 1, 1, 1, 0.5, 0.5],
        branch_reward=[1, 0, 1, 0, 2, 0],
    )
    monkeypatch.setattr(gdl.Mdp, "_outcomes", property(lambda self: pytest.fail("it was flattened")))
    [detail] = mdp.details([0])
    assert [(row["next"], row["prob"], row["reward"]) for row in detail["outcomes"][:2]] == [
        ("s(0, 0)", 0.5, 3),
        ("s(1, 1)", 0.5, 1),
    ]
    assert mdp.facts()["transitions"] == 6 and "r = 3" in texts(gdl.draw(mdp))
    gdl.plot(gdl.Result(model=mdp, policy=gdl.ByChoice(mdp, [1, 0, 1, 0])))


def test_each_players_mean_stops_at_its_own_error():
    result = gdl.Result(metrics={"return": {"mean": [12.3456, 0.123456], "se": [1.5, 0.002]}})
    assert "return: (12.3 ± 1.5, 0.1235 ± 0.002)" in repr(result)


def test_of_equally_likely_plays_the_first_are_shown():
    game = gdl.loads("game\nplayers A, B\nstart A hidden { for i in 1..5 { m(i) -> B { x -> end } } }")
    nodes = np.zeros(game.node_count)
    nodes[:6] = [1, *(0.2 + 1e-15 * np.arange(5))]
    result = gdl.Result(model=game, policy=gdl.ByChoice(game, [0.2] * 5 + [1]), beliefs=gdl.Beliefs(game, nodes))
    assert "0.2 after m(1); 0.2 after m(2)" in repr(result) and "after m(5)" not in repr(result)


def test_the_whole_text_has_every_state_in_order_and_every_action():
    rule = "state s(n) = if n == 0 then end else choose { for k in 1..6 { k -> reward k then s(n - 1) } }"
    result = gdl.run(gdl.loads(f"mdp\ndiscount 1\nstart s(20)\n{rule}"), "bellman")
    assert "--all" in repr(result) and "1: 115" not in repr(result)
    whole = result.to_string()
    assert [line.split()[0] for line in whole.splitlines() if "s(" in line][:21] == [f"s({n})" for n in range(21)]
    assert "1: 115, 2: 116, 3: 117, 4: 118, 5: 119, 6: 120" in whole and "…" not in whole and "--all" not in whole


def test_the_whole_text_has_every_stage(examples):
    """Puterman's inventory problem, section 4.6.1."""
    rows = [line.split() for line in gdl.run(gdl.load(examples / "inventory.game"), "bellman").to_string().splitlines()]
    assert ["1", "stock(0)", "order(2)", "2"] in rows and ["2", "stock(2)", "order(0)", "6"] in rows


def test_a_label_that_ends_in_a_number_stands_apart_from_its_value():
    mdp = gdl.Mdp.from_rows([["s", "t", "buy 5", 1, 20], ["s", "t", "buy 6", 1, 18]], discount=1, terminal=["t"])
    assert "buy 5: 20, buy 6: 18" in repr(gdl.run(mdp, "bellman"))


def test_beliefs_that_do_not_fit_get_their_own_table(examples):
    lines = repr(gdl.run(gdl.load(examples / "kuhn.game"), "equilibrium")).splitlines()
    assert max(map(len, lines)) <= 100
    assert "Two after card(2), bet 0.25 card(1), card(2), bet" in [" ".join(line.split()) for line in lines]


def test_a_mean_over_runs_stops_at_its_standard_error():
    values = np.array([[1.23456], [3.23456]])
    assert "start value: 2.2 ± 1" in repr(gdl.Result(start_value=2.23456, runs=2, each_run={"start_value": values}))
