"""Evenly spaced curves, logs, and uneven first weights."""

import csv

import attrs
import numpy as np
import pytest

import gdl
from gdl.io.plays import read_plays

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GdlWarning")


@attrs.frozen
class Plain(gdl.Reinforcement, gdl.StrategyLearner):
    @staticmethod
    def update(actions, chosen, payoff, opt):
        actions[chosen].weight += payoff


@pytest.mark.parametrize(
    ("learner", "room"),
    [("a-cpr", {}), ("s-cpr", {}), ("a-cpr", {"subjects": 3}), ("a-cpr", {"subjects": 3, "matching": "fixed"})],
)
def test_the_curves_are_those_of_the_log(chain_store, tmp_path, learner, room):
    path = tmp_path / "log.csv"
    result = gdl.run(chain_store, learner, episodes=10, runs=6, every=4, seed=1, log=path, debug=True, **room)
    with path.open() as file:
        rows = [(int(row["round"]), row["player"], row["action"]) for row in csv.DictReader(file)]
    assert all(curve["episodes"] == [4, 8, 10] for curve in result.curves.values())
    for point, rounds in enumerate([(1, 2, 3, 4), (5, 6, 7, 8), (9, 10)]):
        moves = [row[1:] for row in rows if row[0] in rounds]
        out, enters, fights, shares = (moves.count((who, what)) for who in chain_store.players for what in "SC")
        plays = out + enters
        assert plays == len(rounds) * 6 * room.get("subjects", 1)
        frequencies = [out / plays, enters / plays, fights / enters, shares / enters]
        assert result.curves["frequency"]["mean"][point] == pytest.approx(frequencies)
        payoffs = [(2 * out + fights + 3 * shares) / plays, (5 * out + fights + 3 * shares) / plays]
        assert result.curves["payoff"]["mean"][point] == pytest.approx(payoffs)


def test_a_point_is_what_a_run_of_that_length_ends_with(chain_store):
    curves = gdl.run(chain_store, "roth-erev", episodes=3000, runs=20, every=1, seed=1).curves
    for episodes in (1, 37, 2999):
        metric = gdl.run(chain_store, "roth-erev", episodes=episodes, runs=20, seed=1).metrics["nash_conv"]
        assert [curves["nash_conv"][key][episodes - 1] for key in metric] == pytest.approx(list(metric.values()))
    first = curves["frequency"]["mean"][0][0]
    assert curves["frequency"]["se"][0][0] == pytest.approx((first * (1 - first) / 19) ** 0.5)


@pytest.mark.parametrize("learner", ["roth-erev", Plain])
def test_watching_changes_no_result(examples, learner):
    game = gdl.load(examples / "kuhn.game")
    settings = {"episodes": 20, "runs": 3, "seed": 1, "shift": "auto", "debug": True}
    watched = gdl.run(game, learner, log=True, every=7, **settings)
    assert np.array_equal(watched.each_run["weight"], gdl.run(game, learner, **settings).each_run["weight"])
    assert len(watched.plays) == 60
    assert watched.curves["payoff"]["mean"][-1] == pytest.approx(
        game.payoffs[watched.plays.end[watched.plays.round > 14]].mean(axis=0)
    )


def test_a_log_with_chance_and_a_fixed_player_reads_back(tmp_path):
    text = """game
    players A, B
    param prize = 3
    start chance { 1/3 -> (1, 1); 2/3 -> B { l -> (1, 2); r -> A { x -> (prize, 0); y -> (2, 0) } } }
    policy mostly { B -> chance { 1/4 -> l; 3/4 -> r } }"""
    game, path = gdl.loads(text, prize=4).fix("mostly"), tmp_path / "log.csv"
    made = gdl.run(game, "a-cpr", subjects=2, episodes=9, runs=2, seed=1, log=path, debug=True).plays
    with pytest.raises(gdl.GdlError, match="name it with --fix"):
        read_plays(path, gdl.loads(text, prize=4))
    read = read_plays(path, game)
    assert np.array_equal(read.end, made.end)
    assert [read.subjects[each] for each in read.moves.subject] == [made.subjects[each] for each in made.moves.subject]


def test_an_mdp_has_even_points_and_frequencies():
    bandit = gdl.loads(
        "mdp\ndiscount 1\nstart a\nstate a = choose { bad -> reward 0 then end; good -> reward 1 then end }"
    )
    settings = {"epsilon": 0.2, "epsilon_halving": "never", "episodes": 3000, "runs": 50, "seed": 1}
    curves = gdl.run(bandit, "q-learning", every=1000, **settings).curves
    assert curves["optimality_gap"]["episodes"] == curves["episode_return"]["episodes"] == [1000, 2000, 3000]
    assert curves["frequency"]["mean"][1] == pytest.approx([0.1, 0.9], abs=0.005)
    assert curves["episode_return"]["mean"] == pytest.approx([good for _, good in curves["frequency"]["mean"]])


def test_the_frequencies_of_a_stochastic_game_follow_its_choices():
    text = """game
    players A, B
    start b
    state b = B { no -> end; yes -> reward (0, 1) then a }
    state a = A { up -> (1, 0); level -> end; down -> end }"""
    settings = {"epsilon": 0.6, "epsilon_halving": "never", "episodes": 2000, "runs": 40, "seed": 1}
    curve = gdl.run(gdl.loads(text), "q-learning", every=1000, **settings).curves["frequency"]
    found = {label.rpartition(" ")[2]: share for label, share in zip(curve["labels"], curve["mean"][-1], strict=True)}
    assert found == pytest.approx({"no": 0.3, "yes": 0.7, "up": 0.6, "level": 0.2, "down": 0.2}, abs=0.015)


def test_too_many_points_or_moves_are_refused(chain_store, tmp_path):
    with pytest.raises(gdl.GdlError, match=r"(?s)over 20,000 points.*--every 50000"):
        gdl.run(chain_store, "a-cpr", episodes=1e9, every=1)
    with pytest.raises(gdl.GdlError, match="the limit is 10,000,000"):
        gdl.run(chain_store, "a-cpr", episodes=1e9, log=tmp_path / "log.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("learner", ["a-cpr", "s-cpr"])
def test_first_play_follows_the_initial_proportions(learner):
    text = """game
    players A, B
    start A { out -> (1, 1); on -> B { l -> (1, 1); r -> A { x -> (4, 1); y -> (1, 2) } } }
    policy keen { B -> r }"""
    game = gdl.loads(text)
    initial = {game.points[0]: {"out": 1, "on": 4}, game.points[2]: {"x": 0.3, "y": 0.1}}
    for given, shares in [(initial, [0.2, 0.8, 0.5, 0.5, 0.75, 0.25]), ("keen", [0.5, 0.5, 0, 1, 0.5, 0.5])]:
        result = gdl.run(game, learner, initial=given, episodes=1, runs=20_000, every=1, seed=1)
        assert result.curves["frequency"]["mean"][0] == pytest.approx(shares, abs=0.02)


def test_bad_initial_proportions_are_named(chain_store):
    for given, message in [
        ("keen", "no policy `keen`"),
        ({"Entrant": {"S": -1}}, "`S` at `Entrant` has the proportion -1"),
    ]:
        with pytest.raises(gdl.GdlError, match=message):
            gdl.run(chain_store, "a-cpr", initial=given)


@pytest.mark.filterwarnings("error")
def test_a_rule_compiles_with_and_without_a_log_in_one_process(chain_store, rule_file, tmp_path):
    rule = rule_file(f"actions[chosen].weight += {hash(tmp_path) % 10**9}", choose="return 0")  # never cached
    assert gdl.run(chain_store, rule, episodes=1, runs=1).plays is None
    assert len(gdl.run(chain_store, rule, episodes=1, runs=1, log=True).plays) == 1


def test_ctrl_c_keeps_the_points_and_the_whole_rounds_so_far(chain_store):
    def progress(share):
        if share >= 0.35:
            raise KeyboardInterrupt

    result = gdl.run(
        chain_store, "a-cpr", subjects=3, episodes=20, runs=2, every=2, log=True, progress=progress, debug=True
    )
    assert (result.interrupted, result.episodes, len(result.plays)) == (True, 8, 2 * 8 * 3)
    assert result.curves["payoff"]["episodes"] == [2, 4, 6, 8]
    assert np.isfinite(result.curves["payoff"]["mean"]).all()
