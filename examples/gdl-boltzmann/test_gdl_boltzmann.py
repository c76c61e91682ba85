import math

import pytest
from gdl_boltzmann import Boltzmann, IndifferentPlayer

import gdl

test_conformance = gdl.testing.conformance(Boltzmann)


def test_the_odds_follow_the_payoff_gap():
    game = gdl.loads("game\nplayers A\nstart A { low -> (1); high -> (2) }")
    policy = gdl.run(game, Boltzmann(temperature=2), episodes=1000, runs=2, seed=1).policy["A"]
    assert policy["high"] / policy["low"] == pytest.approx(math.exp(1 / 2))


@pytest.mark.parametrize(("example", "codes"), [("bad", ["BOLTZ001"]), ("good", [])])
def test_the_lint_rule(example, codes, tmp_path):
    path = tmp_path / "example.game"
    path.write_text(getattr(IndifferentPlayer.problem, example))
    assert [finding.code for finding in gdl.lint(path, rules=[IndifferentPlayer])] == codes
