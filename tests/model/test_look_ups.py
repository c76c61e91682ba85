import pickle
from fractions import Fraction

import attrs
import pytest

import gdl


def test_an_mdp_answers_by_name(examples):
    mdp = gdl.load(examples / "environment1.game")
    assert sorted(mdp.actions("B")) == ["X", "Y"]
    assert mdp.transitions("B", "X") == {"End": 0.8, "B": 0.2}
    assert mdp.reward("B", "X", "End") == 100
    assert mdp.reward("End", "X", "End") == 0
    assert mdp.exact().reward("A", "X") == Fraction(-11, 2)
    assert mdp.exact().rounded().transitions("B", "X") == {"End": 0.8, "B": 0.2}
    with pytest.raises(gdl.GdlError, match="did you mean `End`"):
        mdp.actions("end")


def test_a_game_answers_by_name(examples):
    game = gdl.load(examples / "chain_store.game")
    assert game.infosets == ["Entrant", "Incumbent after C"]
    assert game.actions("Incumbent after C") == ["S", "C"]
    assert game.player("Incumbent after C") == "Incumbent"
    assert game.payoff("C", "S") == [1, 1]
    with pytest.raises(gdl.GdlError, match="goes on"):
        game.payoff("C")


def test_a_model_cannot_be_changed(examples):
    game = gdl.load(examples / "chain_store.game")
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        game.title = "Other"
    with pytest.raises(ValueError, match="read-only"):
        game.payoffs[0] = 1


@pytest.mark.parametrize("name", ["kuhn", "gambler", "environment1"])
def test_a_model_survives_pickling(examples, name):
    model = gdl.load(examples / f"{name}.game")
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.points, repr(copy.exact()), str(copy.place(1))) == (
        model.points,
        repr(model.exact()),
        str(model.place(1)),
    )
