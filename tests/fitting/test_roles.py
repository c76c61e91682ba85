"""Rules and options for each player."""

import json
import math

import polars as pl
import pytest

import gdl

TEXT = """game
players Sender, Receiver
start Sender { out -> (2, 20); enter -> Receiver { share -> (5, 30); take -> (1, 60) } }"""
GAME = gdl.loads(TEXT)
pytestmark = pytest.mark.filterwarnings("ignore::gdl.GdlWarning")


def played(learner, runs=20, **options):
    return gdl.run(GAME, learner, subjects=6, episodes=40, runs=runs, seed=1, log=True, options=options).plays


def assert_recovered(fit, truths):
    assert fit.estimates.keys() == truths.keys()
    for option, truth in truths.items():
        assert abs(fit.estimates[option]["value"] - truth) < 3.5 * fit.estimates[option]["se"]


def test_a_log_made_with_the_defaults_gives_them_back():
    plays = played("roth-erev")
    truths = {"Sender.initial": 5, "Receiver.initial": 60, "forgetting": 0.01, "experimentation": 0.05}
    assert_recovered(gdl.fit(GAME, plays, "roth-erev"), truths)
    assert "initial" in gdl.fit(GAME, plays, "roth-erev", free="initial").estimates


def test_players_who_start_alike_keep_one_initial():
    assert_recovered(gdl.fit(GAME, played("a-cpr", initial=10), "a-cpr"), {"initial": 10})


def test_each_move_has_the_likelihood_of_its_movers_options():
    rows = {"round": [1, 1, 2, 2], "subject": [1, 2, 1, 2], "player": ["Sender", "Receiver"] * 2}
    frame = pl.DataFrame({**rows, "action": ["enter", "share", "enter", "take"]})
    fit = gdl.fit(GAME, frame, "a-cpr", options={"initial": 1, "Receiver.initial": 10})
    assert fit.log_likelihood == pytest.approx(math.log(1 / 2 * 1 / 2 * 6 / 7 * 10 / 50))
    assert "held at initial=1, Receiver.initial=10" in repr(fit)
    lines = [axes.lines[1].get_ydata().tolist() for axes in fit.plot().axes if axes.lines]
    assert lines == [pytest.approx([1 / 2, 1 / 7]), pytest.approx([1 / 2, 40 / 50])]


@pytest.mark.parametrize(
    ("free", "rest"), [(["Sender.forgetting"], "forgetting"), (["Sender.forgetting", "Receiver.forgetting"], None)]
)
def test_a_player_has_an_option_apart_and_shares_the_others(free, rest):
    plays = played("roth-erev", initial=10, forgetting=0.05, **{"Sender.forgetting": 0.3})
    fit = gdl.fit(GAME, plays, "roth-erev", initial=10, free=free)
    assert_recovered(fit, {"Sender.forgetting": 0.3, rest or "Receiver.forgetting": 0.05, "experimentation": 0.05})
    assert gdl.run(GAME, fit.fitted, episodes=1).options == fit.options


def test_each_player_may_have_another_rule(cli, tmp_path):
    game, log = tmp_path / "entry.game", tmp_path / "log.csv"
    game.write_text(TEXT)
    played({"Sender": "epsilon-greedy", "Receiver": "a-cpr"}, epsilon=0.3).save(log)
    (fit,) = json.loads(cli("fit", game, log, "Sender=epsilon-greedy", "Receiver=a-cpr", "--json").out)
    values = {name: each["value"] for name, each in fit["estimates"].items()}
    assert values == pytest.approx({"Sender.epsilon": 0.3, "Receiver.initial": 60}, rel=0.3)


@pytest.mark.parametrize(
    ("learner", "free", "message"),
    [("a-cpr", "Sendr.initial", "`Sendr` is not a player"), ({"Sender": "a-cpr"}, (), "no rule for Receiver")],
)
def test_players_must_be_the_games(learner, free, message):
    with pytest.raises(gdl.GdlError, match=message):
        gdl.fit(GAME, played("a-cpr", runs=1), learner, free=free)


def test_each_player_may_have_a_shift_where_both_need_one():
    game = gdl.loads(TEXT.replace("(2, 20)", "(-2, -2)"))
    plays = gdl.run(game, "a-cpr", initial=5, shift=6, subjects=6, episodes=40, runs=20, seed=1, log=True).plays
    fit = gdl.fit(game, plays, "a-cpr", initial=5, free=["Sender.shift", "Receiver.shift"])
    assert_recovered(fit, {"Sender.shift": 6, "Receiver.shift": 6})


def test_data_without_players_take_no_option_for_one():
    frame = pl.DataFrame({"round": [1, 1], "subject": [1, 2], "action": ["a", "b"]})
    game = gdl.loads('game\nplayers P[2]\nstart together P pick ["a", "b"] as xs then (1, 1)')
    with pytest.raises(gdl.GdlError, match="the data do not name the players"):
        gdl.fit(game, frame, "a-cpr", free="P[0].initial")
