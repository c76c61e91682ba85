import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings

import gdl
from tests.open_spiel_games import matching_sets
from tests.random_games import games


@pytest.fixture(scope="module")
def kuhn(examples):
    return gdl.load(examples / "kuhn.game")


def test_the_default_solves_kuhn(kuhn):
    result = gdl.run(kuhn, "cfr-plus")
    assert result.start_value == pytest.approx([-1 / 18, 1 / 18], abs=1e-4)
    assert result.policy["Two after card(2), bet"]["call"] == pytest.approx(1 / 3, abs=1e-2)
    curve = result.curves["nash_conv"]
    assert curve["episodes"][-1] == result.episodes == 10_000
    assert curve["mean"][-1] == result.metrics["nash_conv"]["mean"] < 1e-4


@pytest.mark.parametrize(("name", "iterations"), [("kuhn", 50), ("leduc", 5)])
def test_iterations_match_open_spiel(examples, name, iterations):
    theirs = pyspiel.load_game(f"{name}_poker")
    solver = pyspiel.CFRPlusSolver(theirs)
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    game = gdl.load(examples / f"{name}.game")
    result, average = gdl.run(game, "cfr-plus", episodes=iterations), solver.average_policy()
    for state, (infoset, actions) in matching_sets(game, theirs.new_initial_state()).items():
        odds = dict(average.get_state_policy(state))
        assert list(result.policy.at(infoset).values()) == pytest.approx([odds[each] for each in actions], abs=1e-8)
    assert result.metrics["nash_conv"]["mean"] == pytest.approx(pyspiel.nash_conv(theirs, average))


@settings(max_examples=30)
@given(games(players=(1, 1)))
def test_one_player_finds_the_optimum(game):
    best = gdl.analysis.normal_form(game).payoffs.max()
    assert gdl.run(game, "cfr-plus", episodes=2000).start_value == pytest.approx([best], abs=1e-2)


@pytest.mark.parametrize("unit", ["1e-300", "1", "8e307"])
def test_the_unit_of_payoff_does_not_matter(unit):
    cells = "h, h -> (2*u, -2*u); h, t -> (-u, u); t, h -> (-u, u); t, t -> (u, -u)"
    game = gdl.loads(f"game\nplayers A, B\nlet u = {unit}\nstart together A, B {{ {cells} }}")
    assert gdl.run(game, "cfr-plus", episodes=1000).policy["A"]["h"] == pytest.approx(2 / 5, abs=1e-2)


def test_three_players_run_with_a_warning(examples):
    with pytest.warns(gdl.GdlWarning, match="nash_conv may not fall to 0.*`equilibrium`.*3 players"):
        result = gdl.run(gdl.load(examples / "public_goods.game", rounds=1), "cfr-plus", episodes=1000)
    assert result.start_value == pytest.approx([1, 1, 1], abs=1e-4)  # keeping is dominant


def test_forgetting_is_refused(examples):
    with pytest.raises(gdl.GdlError, match="needs perfect recall"):
        gdl.run(gdl.load(examples / "absent_minded.game"), "cfr-plus")


def test_tolerance(kuhn):
    *before, last = gdl.run(kuhn, "cfr-plus", tolerance=1e-2).curves["nash_conv"]["mean"]
    assert last <= 1e-2 < min(before)
    with pytest.warns(gdl.GdlWarning, match="after 10 iterations, above the tolerance"):
        gdl.run(kuhn, "cfr-plus", tolerance=1e-9, episodes=10)


def test_an_interrupt_gives_the_run_so_far(kuhn):
    def progress(share):
        if share > 0.25:
            raise KeyboardInterrupt

    stopped = gdl.run(kuhn, "cfr-plus", episodes=100, progress=progress)
    assert stopped.interrupted and stopped.episodes == 30
    whole = gdl.run(kuhn, "cfr-plus", episodes=30, debug=True)
    np.testing.assert_array_equal(stopped.policy.array, whole.policy.array)
    assert stopped.curves == whole.curves


def test_play_at_unreached_sets_is_undetermined(kuhn):
    game = gdl.loads("game\nplayers A, B\nstart A { out -> (1, -1); in -> B { l -> (0, 0); r -> (-1, 1) } }")
    result = gdl.run(game, "cfr-plus", episodes=200)
    assert dict(result.undetermined) == {"B after in": True}
    assert "undetermined" in repr(result) and "yes" in repr(result)
    assert "One after card(1)" not in gdl.run(kuhn, "cfr-plus", episodes=200).undetermined
