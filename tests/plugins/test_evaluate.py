from fractions import Fraction

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from tests import brute_force
from tests.random_games import games, policies

ENTRY = gdl.loads("game\nplayers A, B\nstart A { out -> (2, 5); in -> B { fight -> (1, 1); share -> (3, 3) } }")
HORSE = gdl.loads("""game
    players One, Two, Three
    start One seen by Two {
      C -> Two hidden { c -> (1, 1, 1); d -> Three { L -> (4, 4, 0); R -> (0, 0, 1) } }
      D -> Three { L -> (3, 3, 2); R -> (0, 0, 0) }
    }""")


def flags(result):
    return [result.nash, result.subgame_perfect, result.perfect_bayesian]


def test_a_deviation_is_named():
    result = gdl.run(ENTRY, "evaluate", policy={"A": "out", "B after in": "share"})
    assert flags(result) == [False] * 3 and result.gains == [1, 0]
    assert result.best_responses["A"]["A"] == {"out": 0, "in": 1}
    assert result.notes[-1] == "At `A`, A plays `out` and expects 2, but `in` gives 3."
    assert result.outcomes == [{"play": ["out"], "probability": 1, "payoffs": [2, 5]}]


def test_an_empty_threat():
    result = gdl.run(ENTRY, "evaluate", policy={"A": "out", "B after in": "fight"})
    assert flags(result) == [True, False, False]
    assert result.to_dict()["deviations"]["subgame_perfect"]["better"] == {"share": 1}


def test_seltens_horse():
    down = gdl.run(HORSE, "evaluate", policy={"One": "D", "Two after C": "c", "Three": "L"})
    assert flags(down) == [True, True, False]
    assert "which play does not reach, `d` pays Two 3 more" in down.notes[-1]
    across = gdl.run(HORSE, "evaluate", policy={"One": "C", "Two after C": "c", "Three": "R"}, exact=True)
    assert flags(across) == [True] * 3
    assert across.beliefs["Three"]["D"] <= Fraction(1, 3)


@pytest.mark.parametrize(("safe", "is_justified"), [("0.15", True), ("0.149999", False)])
def test_an_action_that_only_a_mixture_beats(safe, is_justified):
    game = gdl.loads(f"""game
        players A, B
        node guess(x) = B {{ l -> (0, 0.3 * x); r -> (0, (0.1 + 0.2) * (1 - x)); safe -> (0, {safe}) }}
        start A hidden {{ out -> (1, 0); l -> guess(1); r -> guess(0) }}""")
    result = gdl.run(game, "evaluate", policy={"A": "out", "B": "safe"})
    assert flags(result) == [True, True, is_justified]
    assert is_justified or result.deviations["perfect_bayesian"]["better"] == pytest.approx({"l": 0.5, "r": 0.5})


def test_a_huge_penalty_hides_no_gain_and_tolerance_does():
    game = gdl.loads("game\nplayers A\nstart A { a -> (1); b -> (1.001); ruin -> (-1e15) }")
    assert not gdl.run(game, "evaluate", policy={"A": "a"}).nash
    assert gdl.run(game, "evaluate", policy={"A": "a"}, tolerance=0.01).nash


def test_a_solvers_result_passes(examples):
    game = gdl.load(examples / "kuhn.game")
    result = gdl.run(game, "evaluate", policy=gdl.run(game, "equilibrium"))
    assert flags(result) == [True] * 3 and result.start_value[0] == pytest.approx(-1 / 18)


def test_the_policy_must_be_clear_and_whole():
    with pytest.raises(gdl.GdlError, match="no policy to check"):
        gdl.run(ENTRY, "evaluate")
    with pytest.raises(gdl.GdlError, match=r"(?s)what A should do.*--fix tough"):
        gdl.run(attrs.evolve(ENTRY, policies={"tough": np.array([np.nan, np.nan, 1, 0])}), "evaluate")


def test_a_forgetful_player_gets_payoffs_alone(examples):
    result = gdl.run(gdl.load(examples / "absent_minded.game"), "evaluate", policy="uniform")
    assert result.start_value == [1.25] and "nash" not in result.extra and "perfect recall" in result.notes[0]


@settings(max_examples=60)
@given(games(decisions=6, payoffs=st.sampled_from(["0", "0.1", "0.2", "0.3"])), st.booleans(), st.data())
def test_against_the_definitions(game, exact, data):
    truth, known = game.exact(), gdl.run(game, "nash", exact=True).solutions
    # A random policy is seldom an equilibrium.
    if len(known) and data.draw(st.integers(0, 3)):
        policy = list(known[data.draw(st.integers(0, len(known) - 1))].policy.array)
    else:
        policy = data.draw(policies(game))
    result, gains = gdl.run(game, "evaluate", policy=policy, exact=exact), brute_force.gains(truth, policy)
    is_perfect = not any(any(brute_force.gains(truth, policy, root)) for root in brute_force.subgames(game))
    assert flags(result) == [not any(gains), is_perfect, brute_force.is_perfect_bayesian(truth, policy)]
    assert result.gains == (gains if exact else pytest.approx(gains))
    assert sum(each["probability"] for each in result.outcomes) == pytest.approx(1)
    assert repr(result) and result.to_dict()
