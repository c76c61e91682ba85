from pathlib import Path

import numpy as np
import pytest
from gdl_calvano import Calvano

import gdl

PRICING = Path(__file__).parent.parent / "pricing.game"
DILEMMA = """game
players A, B
discount 1/2
start again
state again = together B, A {
  high, high -> reward (3, 3) then again
  high, low -> reward (5, 0) then again
  low, high -> reward (0, 6) then again
  low, low -> reward (1, 1) then again
}"""

test_conformance = gdl.testing.conformance(Calvano(beta=0.1, patience=10, max_steps=20), gdl.loads(DILEMMA))


def test_it_starts_from_the_discounted_profit_against_a_uniform_rival():
    values = gdl.run(gdl.loads(DILEMMA), Calvano, step=1e-12, patience=1, runs=1).action_values
    assert values["A at again"] == pytest.approx({"high": 3, "low": 6})
    assert values["B at again"] == pytest.approx({"high": 3, "low": 7})


def test_a_run_ends_once_nothing_has_changed_for_long_enough():
    frozen = gdl.run(gdl.loads(DILEMMA), Calvano, step=1e-12, patience=50, runs=1)
    assert (frozen.steps, frozen.metrics["profit"]["mean"]) == (50, 1)
    # With no exploration both play `low`, whose value falls towards 2, and so below the 3 of `high`.
    moving = gdl.run(gdl.loads(DILEMMA), Calvano, beta=100, patience=50, runs=5, seed=1).each_run
    assert (moving["episode_steps"] > 50).all()
    assert moving["quiet"].min(axis=1).tolist() == [50] * 5


def test_the_noted_actions_are_the_greedy_ones():
    game = gdl.load(PRICING, prices=5)
    each = gdl.run(game, Calvano, beta=1e-3, patience=1000, runs=4, seed=1).each_run
    assert np.array_equal(each["greedy"], each["value"].reshape(4, 25, 2, 5).argmax(axis=3).swapaxes(1, 2))


def test_profit_is_where_the_paper_found_it():
    profit = gdl.run(gdl.load(PRICING), Calvano, runs=20, seed=1).metrics["profit"]["mean"]
    assert (profit - 0.2229) / (0.3375 - 0.2229) == pytest.approx(0.849, abs=0.08)


def test_a_game_that_ends_is_refused():
    with pytest.raises(gdl.GdlError, match="never ends"):
        gdl.run(gdl.loads(DILEMMA.replace("(1, 1) then again", "(1, 1) then end")), Calvano)
