import pickle
from fractions import Fraction

import attrs
import numpy as np
import pytest

import gdl
from gdl import analysis

ENTRY = gdl.loads("game\nplayers A, B\nstart A { S -> (2, 5); C -> B { S -> (1, 1); C -> (3, 3) } }")
NAMED = attrs.evolve(
    ENTRY, build_exact=None, policies={"tough": np.array([np.nan, np.nan, 1, 0]), "in": np.array([0, 1, 1 / 3, 2 / 3])}
)
ANALYSES = [
    analysis.nash_conv,
    analysis.deviation_gains,
    analysis.expected_payoffs,
    lambda game, policy: analysis.spe_path_probability(game, analysis.subgame_perfect(game), policy),
    lambda game, policy: analysis.path_probabilities(game, analysis.subgame_perfect(game), policy),
]


@pytest.mark.parametrize("game", [NAMED, NAMED.exact()])
@pytest.mark.parametrize("analyse", ANALYSES)
@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ([1, 2, 1, 2], "at `A` sum to 3"),
        ([1, 0, 2, -1], "`C` at `B after C` the probability -1"),
        ([1, 0, np.nan, 1], "probability nan"),
        ([1, 0, "x", 1], "not all numbers"),
        (np.array([[1, 0, 1, 0], [1, 0, 0.5, 0.4]]), "at `B after C` sum to 0.9"),
        (np.ones((2, 3)), "has 4 choices"),
        ({"A": "C"}, "(?s)what B should do.*--fix"),
        ("tough", "(?s)what A should do.*--fix tough"),
        ("tuogh", "did you mean `tough`"),
    ],
)
def test_what_is_no_policy_is_refused(game, analyse, policy, words):
    with pytest.raises(gdl.GdlError, match=words):
        analyse(game, policy)


def test_names_dicts_and_results_are_policies():
    assert analysis.nash_conv(ENTRY, {"A": "C", "B after C": "S"}) == 1 + 2
    assert list(analysis.expected_payoffs(ENTRY, {"A": {"S": "1/2", "C": 0.5}, "B after C": "C"})) == [2.5, 4]
    assert list(analysis.expected_payoffs(ENTRY, gdl.run(ENTRY, "backward-induction", exact=True))) == [3, 3]
    assert list(analysis.expected_payoffs(NAMED.exact(), "in")) == [Fraction(7, 3)] * 2


def test_a_best_response_needs_only_the_others():
    for game in NAMED, NAMED.exact(), pickle.loads(pickle.dumps(NAMED.exact().rounded())):
        assert list(analysis.best_response(game, "tough", "A")) == [1, 0, 1, 0]
    assert np.isnan(NAMED.policies["tough"][0])
