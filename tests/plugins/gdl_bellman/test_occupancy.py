"""Visits and long-run shares, against the limiting matrix in fractions and against theory."""

import csv
import math
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import gdl
from benchmarks import mdps
from tests.plugins.gdl_bellman import models
from tests.plugins.gdl_bellman.long_run import limiting_matrix, matrix_of, recurrent_classes, structured_spec


def true_visits(chain, discount):
    """A terminal state counts once, and at discount 1 a recurrent one that is reached counts without end."""
    moves, states = matrix_of(chain), range(len(chain))
    recurrent = {s for loop in recurrent_classes(moves) for s in loop if chain[s] and discount == 1}
    onward = [[0] * len(chain) if not chain[s] or s in recurrent else moves[s] for s in states]
    visits = models.gauss(
        [[(s == t) - discount * onward[s][t] for s in states] for t in states], [s == 0 for s in states]
    )
    share = limiting_matrix(moves)[0]
    return [math.inf if s in recurrent and share[s] else visits[s] for s in states]


@pytest.mark.parametrize("how", ["exact", "floats", "wide", "broad"])
def test_any_chain_structure(how, as_large, never_flattened):
    if how in ("wide", "broad"):
        as_large(how)
    random = Random(1)
    for number in range(80):
        spec, lotteries = models.random_shared(random) if number % 2 else (structured_spec(random), ())
        discount = random.choice([Fraction(9, 10), 1])
        mdp = models.exact_mdp(spec, discount, lotteries=lotteries)
        chain = models.following(models.written_out(spec, lotteries), mdp.uniform_policy())
        result = gdl.run(mdp if how == "exact" else mdp.rounded(), "occupancy", policy="uniform")
        wanted = [*true_visits(chain, discount), *limiting_matrix(matrix_of(chain))[0]]
        wanted = wanted if how == "exact" else pytest.approx(list(map(float, wanted)), rel=1e-8, abs=1e-10)
        assert [*result.visits.array, *result.long_run.array] == wanted, spec


def test_visits_times_rewards_make_the_optimal_value(environment1):
    result = gdl.run(environment1, "occupancy", exact=True)
    mdp = environment1.exact()
    earned = [result.visits[s] * p * mdp.reward(s, a) for s in result.policy for a, p in result.policy[s].items()]
    assert sum(earned) == Fraction(2325, 38)


def test_each_stage_of_a_plan(examples, tmp_path):
    """Puterman's inventory: order 3, meet a demand of 0, 1 or 2, and order nothing until the shelf is empty."""
    result = gdl.run(gdl.load(examples / "inventory.game"), "occupancy", exact=True)
    stages = [{state: 16 * p for state, p in stage.items()} for stage in result.distribution_by_stage]
    assert stages[:3] == [
        {"stock(0)": 16},
        {"stock(1)": 4, "stock(2)": 8, "stock(3)": 4},
        {"stock(0)": 5, "stock(1)": 6, "stock(2)": 4, "stock(3)": 1},
    ]
    assert result.visits["stock(0)"] == Fraction(21, 16)
    assert sum(result.long_run.values()) == 1
    result.save(tmp_path / "stages.csv")
    rows = list(csv.DictReader((tmp_path / "stages.csv").read_text().splitlines()))
    assert {row["stage"] for row in rows} == {"0", "1", "2", "3"}


def test_an_ending_keeps_its_share_and_is_visited_once():
    mdp = gdl.Mdp.from_rows([["a", "a", "go", 0.5, 0], ["a", "z", "go", 0.5, 0]], horizon=3, terminal="z")
    result = gdl.run(mdp, "occupancy")
    assert (dict(result.visits), dict(result.long_run)) == ({"a": 1.75, "z": 0.75}, {"a": 0.125, "z": 0.875})


@pytest.mark.parametrize("up", [0.3, 0.7])
def test_a_long_queue_is_geometric_from_the_end_that_it_drifts_to(up):
    target = np.clip(np.arange(20_000)[:, None, None] + np.array([-1, 1]), 0, 19_999)
    shares = gdl.run(mdps.assembled(target, np.array([1 - up, up]), np.zeros(1), 0.9), "occupancy").long_run.array
    assert (shares if up < 0.5 else shares[::-1])[:30] == pytest.approx(4 / 7 * (3 / 7) ** np.arange(30))


def test_a_wide_model_that_mixes_evenly():
    """Each move is a permutation, so in the long run every state has the same share."""
    random = np.random.default_rng(0)
    target = np.stack([random.permutation(20_000) for _ in range(4)], 1)[:, None]
    result = gdl.run(mdps.assembled(target, np.array(0.25), np.zeros(1), 0.99), "occupancy")
    assert result.long_run.array == pytest.approx(1 / 20_000, rel=1e-8)
    assert result.visits.array.sum() == pytest.approx(100)


def test_two_wells_with_rare_crossings():
    rare = Fraction(1, 10**30)
    spec = [
        [[(1, 1, 0)]],
        [[(1 - rare, 0, 0), (rare, 2, 0)]],
        [[(1, 3, 0)]],
        [[(1 - 3 * rare, 2, 0), (3 * rare, 0, 0)]],
    ]
    shares = gdl.run(models.mdp_of(spec, Fraction(1, 2)), "occupancy").long_run.array
    assert shares == pytest.approx([3 / 8, 3 / 8, 1 / 8, 1 / 8])


def test_one_policy_at_a_time(environment1):
    with pytest.raises(gdl.GdlError, match="one policy"):
        gdl.run(environment1, "occupancy", policy="always_x,coin")


test_conformance = gdl.testing.conformance("occupancy")
