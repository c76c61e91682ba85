"""Stochastic games in files, environments, plots, lint and the editor."""

import csv
from collections import Counter

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import gdl
from gdl.cli import main
from tests.stochastic_games import RandomGame, dilemma, make_game

TURNS = """game "Take 1 or 2"
players A, "B b"
start turn(4, A, "B b")
state turn(n, me, other) = if n == 0 then (me: -1, other: 1) else me {
  for k in 1..min(n, 2) { take(k) -> turn(n - k, other, me) }
}
"""
HEAD = "game\nplayers A, B\n"
TIMED = HEAD + (
    "discount 0.5\nhorizon 2\nstart s(0)\n"
    "state s(n) = if n == 2 then (8, 4) else together B, A { x, u -> s(n + 1); y, u -> reward (1/3, 0) then s(n) }"
)
FINAL = TIMED + "\nfinal { s(n) -> (n, 1) }"
SHARED = make_game(
    ["A", "B"],
    {
        "lottery1": ({"B": "xy"}, lambda action: [(1, (0, action == "x"), 0)]),
        "if": ({}, lambda: [(1, (0, 0), "end")]),
        "end": None,
    },
    0.5,
    shared=[[(0.25, (1, 2), "lottery1"), (0.75, (0, 0), "if")]],
)


def by_name(game):
    """All that a game says, apart from the order of its states."""
    final, described = game.objective.final_values, {}
    for state, name in enumerate(game.states):
        steps = {}
        for row in game.rows(state):
            steps[game.row_name(row)] = outcomes = Counter()
            for each in game.outcomes(row):
                paid = tuple(game.outcome_reward[each].round(12))
                outcomes[game.states[game.outcome_state[each]], paid] += round(game.outcome_probability[each], 12)
        described[name] = game.movers(name), steps, [0, 0] if final is None else final[state].tolist()
    return game.players, game.title, str(game.objective), game.facts()["start"], described


def copy_of(game, tmp_path):
    gdl.save(game, path := tmp_path / "copy.game")
    assert main(["fmt", "--check", str(path)]) == 0
    return gdl.load(path)


@pytest.mark.filterwarnings("ignore:.*has no")
@pytest.mark.parametrize(
    "game", [TURNS, TIMED, SHARED, FINAL, dilemma()], ids=["turns", "timed", "shared", "final", "policies"]
)
def test_a_saved_game_reads_back_the_same(game, tmp_path):
    game = gdl.loads(game) if isinstance(game, str) else game
    copy = copy_of(game, tmp_path)
    assert by_name(copy) == by_name(game)
    for name, policy in game.policies.items():
        np.testing.assert_equal(dict(gdl.ByChoice(copy, copy.policies[name])), dict(gdl.ByChoice(game, policy)))


@pytest.mark.filterwarnings("ignore::gdl.GdlWarning")
@pytest.mark.parametrize("seed", range(12))
def test_a_random_game_reads_back_the_same(seed, tmp_path):
    game = RandomGame(seed, players=2 + seed % 2, ties=seed % 3 == 0).game
    *head, states = by_name(game)
    *copied_head, copied = by_name(copy_of(game, tmp_path))
    assert copied_head == head and copied == {name: states[name] for name in copied}


@pytest.mark.parametrize("suffix", [".efg", ".nfg", ".csv"])
def test_other_formats_refuse_it(suffix, tmp_path):
    with pytest.raises(gdl.GdlError, match=r"(?s)cannot hold a stochastic game.*write a \.game file"):
        gdl.save(dilemma(), tmp_path / f"a{suffix}")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("game", [TURNS, TIMED, SHARED, dilemma()], ids=["turns", "timed", "shared", "endless"])
def test_pettingzoos_own_tests_pass(game):
    game = gdl.loads(game) if isinstance(game, str) else game
    parallel_api_test(gdl.to_pettingzoo(game), 50)
    parallel_seed_test(lambda: gdl.to_pettingzoo(dilemma()))  # it ignores masks, so all must move in every state


def test_an_environment_pays_each_step_and_the_final_values():
    env = gdl.to_pettingzoo(gdl.loads(TIMED), "ansi")
    env.reset()
    assert env.step({"A": 0, "B": 1})[1:4] == ({"A": 1 / 3, "B": 0}, *[{"A": False, "B": False}] * 2)
    env.reset()
    env.step({"A": 0, "B": 0})
    _, rewards, _, truncated, _ = env.step({"A": 0, "B": 0})
    assert (rewards, truncated["A"], env.agents, env.render()) == ({"A": 4, "B": 2}, True, [], "s(2)")
    with pytest.raises(gdl.UsageError, match="reset"):
        env.step({})


def test_only_movers_act_and_only_as_the_mask_allows():
    env = gdl.to_pettingzoo(gdl.loads(TURNS))
    seen, infos = env.reset()
    assert [each["action_mask"].tolist() for each in seen.values()] == [[1, 1], [1, 0]] and not infos["B b"]["moves"]
    env.step({"A": 1})
    env.step({"B b": 0})
    with pytest.raises(gdl.UsageError, match="A cannot take action 1"):
        env.step({"A": 1})


def test_an_environment_draws_through_shared_lotteries():
    env, paid = gdl.to_pettingzoo(SHARED), Counter()
    for seed in range(400):
        env.reset(seed)
        paid[tuple(env.step({"B": 0})[1].values())] += 1
    assert set(paid) == {(1, 3), (0, 1)} and 70 < paid[1, 3] < 130


def test_a_result_has_tables_of_states_and_of_decisions(tmp_path):
    game = dilemma()
    result = gdl.Result(
        model=game, values=gdl.ByState(game, np.arange(8).reshape(4, 2)), policy=gdl.ByChoice(game, [1, 0, 0, 1] * 4)
    )
    lines = [" ".join(line.split()) for line in repr(result).splitlines()]
    assert {"last(C, D) (2, 3)", "Column at last(D, C) D"} <= set(lines) and "last(C, D)" in result._repr_html_()
    result.save(tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines()))
    assert len(rows) == 16 and {"last(C, D)", "Row", "C"} <= set(rows[4].values())
    assert [axes.get_title() for axes in gdl.plot(result).axes][:2] == [
        "values of Row (result)",
        "values of Column (result)",
    ]
    assert "<img" in game._repr_html_()


def test_a_plot_has_each_players_values_and_play():
    game = gdl.loads(
        HEAD + "start s(3)\nstate s(n) = if n == 0 then end else together A, B { x, u -> s(n - 1); x, v -> (n, n) }"
    )
    heights = [game.states.arguments()["n"][state] or 0 for state in range(len(game.states))]
    values = gdl.ByState(game, np.outer(heights, [1, 10]))
    lines, first, second = gdl.plot(
        gdl.Result(model=game, values=values, policy=gdl.ByChoice(game, [1, 0, 1] * 3))
    ).axes
    assert [line.get_ydata().tolist() for line in lines.lines] == [[1, 2, 3], [10, 20, 30]]
    assert (first.get_title(), second.get_title()) == ("policy of A (result)", "policy of B (result)")
    assert second.get_yticklabels()[int(second.lines[0].get_ydata()[0])].get_text() == "v"


@pytest.mark.parametrize("name", ["turn(0, A, B b)", "B b at turn(3, B b, A)"])
def test_info_takes_a_state_or_a_decision(name, tmp_path, capsys):
    (file := tmp_path / "a.game").write_text(TURNS)
    assert main(["info", str(file), name]) == 0
    assert capsys.readouterr().out.splitlines()[0] == name.split(" at ")[-1]


def test_lint_finds_dominated_actions_and_idle_players(tmp_path):
    def findings(cells):
        (file := tmp_path / "a.game").write_text(
            f"game\nplayers A, B, C\ndiscount 0.5\nstart s\nstate s = together B, A {{ {cells} }}"
        )
        return [found.message for found in gdl.lint(file, select=["dominated-action", "unused-player"])]

    cells = "x, u -> (1, 1, 0); x, v -> (2, 0, 0); y, u -> (0, 0, 0); y, v -> (1, 1, 0)"
    assert findings(cells) == [
        "`C` never moves, and gets the same whatever happens",
        "at `A at s`, `u` always pays less than `v`",
    ]
    assert findings(cells.replace("(0, 0, 0)", "reward (0, 0, 1) then s")) == []
