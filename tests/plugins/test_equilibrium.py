from fractions import Fraction

import pytest

import gdl


def test_backward_induction_on_the_chain_store(examples):
    result = gdl.run(gdl.load(examples / "chain_store.game"), "backward-induction")
    assert result.start_value == [3, 3]
    assert dict(result.values) == {"Entrant": [3, 3], "Incumbent after C": [3, 3]}
    assert dict(result.q_values) == {"Entrant": {"S": 2, "C": 3}, "Incumbent after C": {"S": 1, "C": 3}}
    assert result.metrics["nash_conv"]["mean"] == 0
    assert result.unique and not result.notes


def test_ties_are_reported_and_the_first_action_is_taken():
    game = gdl.loads("game\nplayers A, B\nstart A { out -> (1, 0); in -> B { x -> (0, 0); l -> (0, 2); r -> (3, 2) } }")
    result = gdl.run(game, "backward-induction")
    assert result.optimal_actions["B after in"] == ["l", "r"]
    assert result.start_value == [1, 0]
    assert "Other equilibria exist: B is indifferent at `B after in`." in result.notes[0]


@pytest.mark.parametrize("learner", ["backward-induction", "nash"])
def test_exact_answers_tell_apart_what_floats_cannot(learner):
    game = gdl.loads("game\nplayers A\nstart A { l -> (1/3); r -> uniform { x -> (2/3); y -> (1e-30) } }")
    assert gdl.run(game, learner).policy["A"] == {"l": 1, "r": 0}
    result = gdl.run(game, learner, exact=True).to_dict()
    assert result["policy"]["A"] == {"l": "0", "r": "1"}
    assert Fraction(result["start_value"][0]) == Fraction(1, 3) + Fraction(1, 2 * 10**30)
    assert result["metrics"]["nash_conv"]["mean"] == "0"


@pytest.mark.parametrize("learner", ["backward-induction", "nash"])
def test_a_game_with_no_decisions(learner):
    assert gdl.run(
        gdl.loads("game\nplayers A, B\nstart uniform { x -> (1, 2); y -> (3, 0) }"), learner
    ).start_value == [2, 1]
