"""`gdl fit` and `gdl.fit`: what they take, refuse, print and write."""

import json
import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import gdl
from benchmarks import ewa
from gdl.io.plays import write_plays
from gdl_reinforcement import Ewa
from tests.fitting.experiments import LOTTERY, fit, lottery, plays_of


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Three subjects choose `high` 9, 5 and 7 times in 10, and `low` from then on."""
    monkeypatch.chdir(tmp_path)
    Path("lottery.game").write_text(LOTTERY)
    rows = [
        f"{round + 1},{subject},{subject},A,{'high' if round < highs else 'low'}"
        for round in range(10)
        for subject, highs in enumerate([9, 5, 7], 1)
    ]
    Path("data.csv").write_text("\n".join(["round,group,subject,player,action", *rows, ""]))


HEIGHT = 21 * math.log(0.7) + 9 * math.log(0.3)


def run(cli, *words):
    return cli("fit", "lottery.game", "data.csv", *words)


def test_the_table_ranks_the_learners_beside_random_play(cli):
    status, out, err = run(cli, "fictitious-play", "qre", "-o", "fictitious-play.precision=9")
    lines = [line.split() for line in out.splitlines()]
    assert (status, err) == (0, "")
    assert [line[0] for line in lines[4:7]] == ["qre", "random", "fictitious-play"]
    assert lines[4] == ["qre", "1", f"{HEIGHT:.2f}", f"{2 - 2 * HEIGHT:.2f}", f"{math.log(30) - 2 * HEIGHT:.2f}"]
    # log(7 / 3), and sqrt(3 / 2 × 8) / (30 × 0.7 × 0.3)
    assert ["qre", "precision", "0.8", "0.5"] in [line[:4] for line in lines]
    assert "fictitious-play: held at precision=9." in out
    assert "With only 3 subjects" in out


def test_json_keeps_the_order_given_and_an_option_goes_to_those_that_have_it(cli):
    first, second, third = json.loads(run(cli, "ewa", "a-cpr", "qre", "-o", "precision=2", "-o", "rho=0", "--json").out)
    assert [list(each["estimates"]) for each in (first, second, third)] == [["phi", "delta"], ["initial"], []]
    assert third["log_likelihood"] == pytest.approx(21 * math.log(expit(2)) + 9 * math.log(expit(-2)))
    assert first["options"]["precision"] == 2


def test_set_gives_the_game_its_parameters(cli):
    [fitted] = json.loads(run(cli, "qre", "--set", "prize=4", "--json").out)
    assert fitted["estimates"]["precision"]["value"] == pytest.approx(math.log(7 / 3) / 4, rel=1e-4)


def test_an_impossible_choice_is_named_at_its_row_and_the_others_are_ranked(cli):
    """Subject 2 regrets the `low` of round 6, and repeats it on line 1 + 3 × 6 + 2."""
    status, out, err = run(cli, "regret-matching", "qre", "--json")
    assert status == 0
    assert "data.csv:21:" in err and "warning[FIT002]: regret-matching gives probability 0 to subject 2's `low`" in err
    assert [each["log_likelihood"] for each in json.loads(out)] == ["-inf", pytest.approx(HEIGHT)]
    assert "probability 0" in run(cli, "regret-matching", "qre").out


def test_an_impossible_choice_is_an_error_if_no_learner_is_left(cli):
    status, out, err = run(cli, "regret-matching")
    assert (status, out) == (1, "")
    assert "data.csv:21:" in err and "error[FIT002]" in err


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("nash", 1, "nash does not say how likely each choice is"),
        ("bellman", 1, "bellman: it takes an MDP"),
        ("qre --free precison", 2, "did you mean `precision`?"),
        ("qre --free precision -o precision=1", 2, "both set and freed"),
        ("qre ewa --free qre.phi", 2, "`qre.phi` is no option"),
        ("qre -o precision=-1", 2, "cannot be `-1`"),
        ("qre --cluster sesion", 2, "did you mean `session`?"),
        ("qre --out data.csv", 1, "data.csv"),
        ("qre --out fits.txt", 2, "end its name in .json, .csv or .tex"),
        ("qre --plot fits.txt", 2, "what kind of picture"),
        ("a-cpr --set prize=-1", 1, "a-cpr: a negative payoff"),
    ],
)
def test_what_cannot_be_done_is_refused(cli, words, status, message):
    ran = run(cli, *words.split())
    assert (ran.status, ran.out) == (status, "")
    assert message in ran.err


def test_only_a_tree_with_choices_can_be_fitted(examples):
    with pytest.raises(gdl.GdlError, match="fitted to play in a game tree, and this is an MDP"):
        gdl.fit(examples / "environment1.game", "data.csv", "qre")
    with pytest.raises(gdl.GdlError, match="no subject in the data had a choice"):
        fit(plays_of(gdl.loads("game\nplayers A\nstart A { wait -> (1) }"), ["wait"]), "qre")


def test_the_data_set_treatments_of_a_file_but_not_of_a_built_game():
    data = pl.read_csv("data.csv").with_columns(prize=pl.col("subject"))
    expected = sum(h * math.log(expit(p)) + (10 - h) * math.log(expit(-p)) for p, h in enumerate([9, 5, 7], 1))
    assert gdl.fit("lottery.game", data, "qre", precision=1).log_likelihood == pytest.approx(expected)
    with pytest.raises(gdl.UsageError, match="give its file's path"):
        gdl.fit(gdl.loads(LOTTERY), data, "qre")


def test_what_an_instance_sets_is_held_and_tells_it_apart():
    fits = gdl.fit("lottery.game", "data.csv", [Ewa(delta=0), Ewa(delta=1)])
    assert [each.free for each in fits] == [("phi", "rho", "precision")] * 2
    assert [each.fitted.delta for each in fits] == [0, 1]
    assert "ewa (delta=0)" in repr(fits) and "ewa (delta=1)" in fits._repr_html_()


def test_fits_are_written_as_json_csv_and_latex(cli):
    for name in "fits.json", "fits.csv", "fits.tex":
        printed = run(cli, "qre", "a-cpr", "-o", "initial=1", "--out", name, "--json").out
    assert json.loads(Path("fits.json").read_text()) == json.loads(printed)
    table = pl.read_csv("fits.csv")
    assert table.select("learner", "option").rows() == [("qre", "precision"), ("a-cpr", None)]
    assert table["value"][0] == pytest.approx(math.log(7 / 3), rel=1e-4)
    assert Path("fits.tex").read_text().count(r"\toprule") == 2


def test_fits_give_frames_and_spare_their_data():
    fits = gdl.fit("lottery.game", "data.csv", ["qre"])
    assert fits.to_pandas()["log_likelihood"].tolist() == fits["qre"].to_polars()["log_likelihood"].to_list()
    with pytest.raises(gdl.GdlError, match=r"data\.csv"):
        fits.save("data.csv")


def test_the_plot_has_the_observed_and_the_predicted_frequencies():
    [axes] = fit(lottery(*[4] * 20, *[2] * 20, rounds=4), "qre").plot("fit.png").axes
    observed, predicted = axes.lines
    assert observed.get_xydata().tolist() == [[1, 1], [2, 1], [3, 0.5], [4, 0.5]]
    assert predicted.get_ydata() == pytest.approx([0.75] * 4, rel=1e-4)
    assert Path("fit.png").stat().st_size


def test_the_plot_pools_the_seats_of_a_symmetric_game():
    experiment = ewa.simulate(4, 4, 0.9, 0.5, 0.2, 0.05)
    figure = fit(ewa.as_plays(experiment), "ewa").plot()
    assert [axes.get_title() for axes in figure.axes] == list("abcd")
    for action, axes in enumerate(figure.axes):
        assert axes.lines[0].get_ydata() == pytest.approx((experiment.actions == action).mean(axis=1))
        assert axes.lines[1].get_ydata()[0] == pytest.approx(0.25)


def test_many_numbers_are_shown_by_their_mean_and_treatments_by_name():
    text = "game\nparam top = 1\nplayers A\nstart A { for n in 1..20 { bid(n) -> (n * top) } }"
    plays = plays_of([gdl.loads(text, top=top) for top in (1, 2)], ["bid(3)", "bid(5)"], ["bid(20)", "bid(10)"])
    fitted = fit(plays, "qre", precision=0)
    assert len(fitted.plot().axes) == 9
    first, second = fitted.plot(panels="mean action").axes
    assert (first.get_title(), second.get_title()) == ("top=1, A: mean action", "top=2, A: mean action")
    assert np.array([line.get_ydata() for line in second.lines]) == pytest.approx(np.array([[20, 10], [10.5, 10.5]]))


def test_a_written_table_gives_the_fit_of_its_plays():
    plays = ewa.as_plays(ewa.simulate(2, 10, 0.9, 0.5, 0.2, 0.05))
    write_plays(plays, "log.csv")
    assert gdl.fit(plays.games[0], "log.csv", "ewa").log_likelihood == pytest.approx(fit(plays, "ewa").log_likelihood)


def test_a_warning_about_the_game_is_given_once_for_all_treatments():
    Path("lottery.game").write_text(
        LOTTERY.replace("(0)", "A knows (0) { high -> (0); low -> A knows (0) { high -> (0); low -> (1) } }")
    )
    data = pl.DataFrame({"round": 1, "subject": [1, 2], "group": [1, 2], "action": "high", "prize": [2, 3]})
    with pytest.warns(gdl.GdlWarning) as caught:
        gdl.fit("lottery.game", data, "a-cpr")
    assert len(caught) == 1
