from fractions import Fraction

import pytest

import gdl
from tests.stochastic_games import RandomGame, dilemma


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("patience", [0.1, 0.499999, 0.5, 0.9, 0.9999])
def test_grim_trigger_holds_from_one_half(patience, exact):
    result = gdl.run(dilemma(patience), "evaluate", policy="grim", exact=exact)
    assert result.nash is result.subgame_perfect is (patience >= 0.5)
    assert result.gains == pytest.approx([max(5 + (patience - 3) / (1 - patience), 0)] * 2, abs=1e-9)


def test_a_failure_names_the_player_the_state_and_the_better_action():
    result = gdl.run(dilemma(0.4), "evaluate", policy="grim", exact=True)
    deviation = result.deviations["nash"]
    assert [deviation[key] for key in ("player", "state", "better")] == ["Row", "last(C, C)", {"D": 1}]
    assert deviation["gain"] == result.gains[0] == Fraction(2, 3)
    assert result.best_responses["Column"]["Column at last(C, C)"] == {"C": 0, "D": 1}
    assert "Row plays `C` and expects 5, but `D` gives 17/3" in repr(result)
    assert gdl.run(dilemma(0.4), "evaluate", policy="grim", tolerance=0.7).nash


def test_tit_for_tat_punishes_the_punisher():
    result = gdl.run(dilemma(), "evaluate", policy="tit_for_tat")
    assert (result.nash, result.subgame_perfect, list(result.deviations)) == (True, False, ["subgame_perfect"])
    deviation = result.deviations["subgame_perfect"]
    # After (D, D), one C starts the alternation 0, 5, 0, … in place of 1 for ever.
    assert (deviation["state"], deviation["better"]) == ("last(D, D)", {"C": 1})
    assert deviation["gain"] == pytest.approx(4.5 / 0.19 - 10)


def test_with_a_horizon_grim_trigger_fails_in_the_last_round():
    result = gdl.run(dilemma(1, horizon=4), "evaluate", policy="grim")
    assert (result.start_value, result.gains, result.deviations["nash"]["stage"]) == ([12, 12], [2, 2], 3)
    assert [each["Row"]["Row at last(C, C)"]["D"] for each in result.best_responses_by_stage] == [0, 0, 0, 1]


@pytest.mark.parametrize("seed", range(6))
def test_gains_and_best_responses_in_random_games(seed):
    drawn = RandomGame(seed, players=3, movers=2)
    result = gdl.run(drawn.game, "evaluate", policy="uniform")
    best = drawn.best_values(result.policy)
    assert result.gains == pytest.approx((best - drawn.values(result.policy))[0], abs=1e-9)
    assert drawn.values({**result.policy, **result.best_responses["P1"]})[:, 1] == pytest.approx(best[:, 1])
    assert gdl.run(drawn.game, "evaluate", policy=gdl.run(drawn.game, "equilibrium")).subgame_perfect


def test_only_a_tree_is_judged_perfect_bayesian(examples):
    result = gdl.run(gdl.load(examples / "endless_dilemma.game"), "evaluate", policy="grim")
    assert result.nash and result.subgame_perfect
    assert "perfect_bayesian" not in result.extra


@pytest.mark.parametrize("objective, won", [("discount 0.9", 0.5), ("horizon 2", 1 / 3 + 1 / 9)])
def test_it_says_where_play_ends_up(objective, won):
    """Each round is won, lost or played again, with equal probability."""
    rules = "state open = A { win -> won; lose -> lost; again -> open }\nstate won = end\nstate lost = end"
    result = gdl.run(gdl.loads(f"game\nplayers A, B\n{objective}\nstart open\n{rules}"), "evaluate", policy="uniform")
    assert dict(result.long_run) == pytest.approx({"open": 1 - 2 * won, "won": won, "lost": won})
    assert "won" in repr(result) and "won" in result.to_polars()["state"]
